"""What lies in a repository beside its manifests: other tools' files, templates, and tests' Nodes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from topoguard.problems import Location, Notice, Problem
from topoguard.regexes import regex
from topoguard.sources.known_kinds import KnownKinds
from topoguard.yaml.boundary import is_allowed
from topoguard.yaml.folders import is_outside
from topoguard.yaml.objects import Manifests
from topoguard.yaml.source import Source

NO_OBJECTS = "no Kubernetes objects"
_KEY = r"""(?im)(?:^[ \t-]*|[{{,]\s{{0,99}})["']?{}["']?\s{{0,9}}:"""
_API_VERSION, _KIND, _BODY = (
    regex(_KEY.format(key)) for key in ("apiVersion", "kind", "(?:metadata|spec|items)")
)
_ACTION = regex(r"\{[{%#]|[$%]\{|<%")
_OWN_LINE_OR_BRACES = regex(r"\{[{%]|<%|%\{")
_OF_TESTS = regex(r"(?i)(?:^|[-_./])(?:tests?|testdata|testing|fixtures?|e2e|mocks?|fakes?)(?:[-_./]|$)")


def excuse(source: Source, first: int, manifests: Manifests, known: KnownKinds) -> None:
    """Takes back the problems from `first` on, if a file that was only found in a folder cannot matter."""
    text, problems = source.text, manifests.problems[first:]
    is_template = bool(_ACTION.search(text))
    if not (_API_VERSION.search(text) or (_KIND.search(text) and _BODY.search(text))):
        # YAML that no tool could read may be what is left of a manifest.
        is_broken = any(each.message.startswith("invalid YAML") for each in problems)
        if is_broken and not (is_template or source.name.lower().endswith(".json")):
            return
        manifests.pass_over(NO_OBJECTS, source.name)
        manifests.skipped.append(source.name)
    elif is_template and all(map(_is_at_an_action, problems)) and not known.are_mentioned(text):
        manifests.not_rendered(source.name, _unrendered(source), matters=False)
    else:
        return
    del manifests.problems[first:]


def is_plain_data(name: str) -> bool:
    """For a file that is no text: whether it is JSON with no object in it, as a log can be."""
    try:
        if not (name.lower().endswith(".json") and is_allowed(name)):
            return False
        with Path(name).open("rb") as file:
            return b"apiVersion" not in file.read(1 << 20).replace(b"\0", b"")
    except OSError:
        return False


def add_template(source: Source, manifests: Manifests, known: KnownKinds) -> None:
    """One that has only variables is read as it is."""
    (alone := Manifests()).add(source, named=False)
    if not (alone.problems or _OWN_LINE_OR_BRACES.search(source.text)):
        manifests.files += 1
        manifests.add(source, named=False)
    elif _API_VERSION.search(source.text):
        manifests.not_rendered(source.name, _unrendered(source), known.are_mentioned(source.text))
    else:
        manifests.pass_over(NO_OBJECTS, source.name)


def _is_at_an_action(problem: Problem) -> bool:
    return "template" in problem.message or "invalid YAML" in problem.message


def _unrendered(source: Source) -> Notice:
    action = _OWN_LINE_OR_BRACES.search(source.text) or _ACTION.search(source.text)
    where = source.locate(action.start(), action.end()) if action else Location(source.name)
    message = f"{source.name} is a template that topoguard cannot render, and so was not checked"
    return Notice(
        "not-rendered", message, "error", where, "pipe in its output, or leave it out with --exclude"
    )


def drop_sample_nodes(manifests: Manifests, paths: Sequence[str], is_all: bool) -> None:
    """Nodes stand for the whole cluster. If these are all there is, a single one is a sample too."""
    nodes = [
        each
        for each in manifests.documents
        if each.value["kind"] == "Node" and each.value["apiVersion"] == "v1"
    ]
    folders = [each for each in paths if Path(each).is_dir()] if nodes else []
    found = {}
    written = (each.file for each in nodes if each.source.on_disk or each.source.rendered_by)
    for file in set(map(os.path.normpath, written)).difference(map(os.path.normpath, paths)):
        inner = [name for each in folders if not is_outside(name := os.path.relpath(file, each))]
        if inner:
            found[file] = all(map(_OF_TESTS.search, inner))
    samples = {file for file, is_of_tests in found.items() if is_of_tests}
    if is_all and len(rest := [each for each in nodes if each.file not in samples]) == 1:
        samples.update({rest[0].file} & found.keys())
    if dropped := {each for each in nodes if each.file in samples}:
        manifests.documents = [each for each in manifests.documents if each not in dropped]
        for file in sorted(samples):
            manifests.pass_over("sample Nodes, which count only if you name their file", file)
