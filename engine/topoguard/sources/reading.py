"""From the paths of a command to manifests."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from topoguard.garbage import no_collections
from topoguard.problems import Location, Notice, TopoguardError
from topoguard.regexes import regex
from topoguard.sources import foreign_files
from topoguard.sources.git_facts import ignored_in
from topoguard.sources.reading_options import DEPLOYER_GROUPS
from topoguard.sources.reading_options import Reading as Reading
from topoguard.wording import a_few_of
from topoguard.yaml.folders import Listing, folders_above
from topoguard.yaml.objects import Manifests
from topoguard.yaml.source import Source, read_source

if TYPE_CHECKING:
    from topoguard.sources.repository import Repository

_MARKERS = {"Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"}
# Between the objects that `kubectl cluster-info dump` prints.
_LOGS = regex(r"^==== START logs for .*?(?:==== END logs for [^\n]*|\Z)", re.M | re.S)


def read_manifests(
    paths: Iterable[str],
    reading: Reading | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> Manifests:
    """`progress` gets the files done and their total."""
    paths, reading = list(map(str, paths)), reading or Reading()
    listing = Listing(reading.exclusions)
    for path in paths:
        listing.ignored |= ignored_in(path)
        listing.add(path)
    manifests = Manifests(problems=listing.problems, requested=bool(paths))
    for name in listing.dangling:
        message = f"{name} is a link to {Path(name).readlink()}, which leads nowhere"
        hint = "fix it, or leave it out with --exclude"
        manifests.notices.append(Notice("dangling-link", message, "warning", Location(name), hint))
    if listing.excluded:
        manifests.notices.append(Notice("excluded", f"excluded {a_few_of(sorted(listing.excluded))}", "info"))
    with no_collections():
        repository = (
            _repository(listing, paths, reading, manifests) if _may_need_rendering(listing, paths) else None
        )
        for done, name in enumerate(listing.files, 1):
            _read_file(name, listing, manifests, reading)
            if progress:
                progress(done, len(listing.files))
        for name in (each for each in listing.templates if each not in listing.files):
            try:
                foreign_files.add_template(read_source(name), manifests, reading.known)
            except TopoguardError as error:
                manifests.problems += error.problems
        versions = {each.outline["apiVersion"] for each in manifests.documents}
        if reading.renders and (repository or any(map(DEPLOYER_GROUPS.match, versions))):
            (repository or _repository(listing, paths, reading, manifests)).render(progress)
    manifests.place(reading.namespace)
    return manifests


def _repository(listing: Listing, paths: Sequence[str], reading: Reading, manifests: Manifests) -> Repository:
    from topoguard.sources.repository import Repository  # Plain files need none of it.

    repository = Repository(listing, paths, reading, manifests)
    repository.take() if reading.renders else repository.keep_as_written()
    return repository


def _may_need_rendering(listing: Listing, paths: Sequence[str]) -> bool:
    above = (Path(folder, name) for folder in folders_above(paths) for name in _MARKERS)
    return any(name.rpartition(os.sep)[2] in _MARKERS for name in listing.files) or any(
        map(os.path.isfile, above)
    )


def _read_file(name: str, listing: Listing, manifests: Manifests, reading: Reading) -> None:
    named, unlisted = listing.files[name], name in listing.unlisted
    manifests.files += 1
    try:
        source = read_source(name, name in listing.within_bounds)
    except TopoguardError as error:
        if not named and foreign_files.is_plain_data(name):
            manifests.pass_over(foreign_files.NO_OBJECTS, name)
        else:
            manifests.problems += error.problems
        return
    if reading.renders and "\n==== START logs for " in source.text:
        source = replace(source, text=_LOGS.sub(lambda logs: "\n" * logs[0].count("\n"), source.text))
    source.unlisted, source.outlines, first = unlisted, reading.outlines, len(manifests.problems)
    if source.on_disk or not reading.renders:
        manifests.add(source, named)
        if not named and manifests.problems[first:]:
            foreign_files.excuse(source, first, manifests, reading.known)
    elif source.text.strip():
        _add_piped(source, manifests)
    else:
        message, hint = f"{source.name} is empty", "did the command before it fail?"
        manifests.notices.append(Notice("empty-input", message, "error", Location(source.name), hint))


def _add_piped(source: Source, manifests: Manifests) -> None:
    """What helm and kustomize print can say where it comes from."""
    first, sources = len(manifests.documents), [source]
    if "\n# Source: " in source.text:
        from topoguard.sources.helm import by_template

        sources = list(by_template(source))
    for each in sources:
        manifests.add(each, named=True)
    if "config.kubernetes.io/origin" in source.text:
        from topoguard.sources.kustomize import start_of, traced

        manifests.documents[first:] = traced(
            manifests.documents[first:], start_of(manifests.documents[first:])
        )
