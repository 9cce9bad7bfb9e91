"""Configuration that is no object of its own: the text in a ConfigMap, and files that name no kind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from topoguard.cel import CelError
from topoguard.core.engine import Engine
from topoguard.core.results import Request, Unreadable
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot, Source
from topoguard.kube.fields import Json
from topoguard.kube.kinds import CONFIG_MAPS, Kind, kind_of
from topoguard.problems import Problem
from topoguard.sources.workspace import Workspace
from topoguard.yaml.documents import Document
from topoguard.yaml.embedded import Embedded, held_in, place_in
from topoguard.yaml.objects import Manifests


def recognized(workspace: Workspace, rules: RuleSet) -> Workspace:
    """With a document for each piece of configuration that the rules know, and pruned. Twice adds nothing."""
    kinds = [kind for kind, resource in rules.resources.items() if resource.scope == "File"]
    if not kinds or workspace.recognized:
        return workspace.pruned(rules)
    given, deleted, stored, beside = (
        _with_typed(_with_embedded(manifests, kinds), rules)
        for manifests in (workspace.given, workspace.deleted, workspace.state_files, workspace.beside)
    )
    found = list(_in_cluster(workspace.live, rules, kinds)) if workspace.live else []
    objects = [each.value for each in found if isinstance(each, Document)]
    objects += [each.value for each in stored.documents if kind_of(each.outline) in kinds]
    problems = [*stored.problems, *(each for each in found if isinstance(each, Problem))]
    return replace(
        workspace,
        given=given,
        deleted=deleted,
        state_files=replace(stored, problems=problems),
        state=Snapshot(objects, base=workspace.state),
        beside=beside,
        recognized=True,
    ).pruned(rules)


def _with_embedded(manifests: Manifests, kinds: Sequence[Kind]) -> Manifests:
    if not any(each.outline["kind"] == CONFIG_MAPS.kind.name for each in manifests.documents):
        return manifests
    documents, problems = [], list(manifests.problems)
    for holder in manifests.documents:
        documents.append(holder)
        for key, found in _held(holder.outline, kinds):
            if isinstance(found, Problem):
                problems.append(replace(found, location=place_in(holder, ("data", key), found.location)))
            else:
                documents.append(
                    Embedded(
                        found.value, holder.piece, holder.item, holder=holder, key=("data", key), inner=found
                    )
                )
    return replace(manifests, documents=documents, problems=problems)


def _in_cluster(cluster: Source, rules: RuleSet, kinds: Sequence[Kind]) -> Iterator[Document | Problem]:
    """Only the ConfigMaps that parameters may follow are searched."""
    for query in {each.query for each in rules.observed_inputs}:
        if query and query.resource.kind == CONFIG_MAPS.kind:
            # Whatever reads the input says that it could not.
            with suppress(Unreadable):
                yield from (found for obj in cluster(query) or () for _, found in _held(obj, kinds))


def _held(obj: Json, kinds: Sequence[Kind]) -> Iterator[tuple[str, Document | Problem]]:
    if kind_of(obj) == CONFIG_MAPS.kind:
        yield from (found for kind in kinds for found in held_in(obj, kind))


def _with_typed(manifests: Manifests, rules: RuleSet) -> Manifests:
    if not (manifests.untyped and rules.recognizers):
        return manifests
    engine = Engine(rules)
    documents, problems, skipped = [*manifests.documents], [*manifests.problems], [*manifests.skipped]
    for document, refusal in manifests.untyped:
        for resource, recognizer in rules.recognizers:
            identity = {"apiVersion": resource.api_version, "kind": resource.kind.name}
            typed = {**document.value, **identity, "metadata": {"name": document.file}}
            # Any YAML can come here, and what the expression cannot read is not what it looks for.
            with suppress(CelError):
                if engine.compute(recognizer, Request("AUDIT", typed)) is True:
                    documents.append(replace(document, value=typed))
                    problems.remove(refusal) if refusal else skipped.remove(document.file)
                    break
    return replace(manifests, documents=documents, problems=problems, skipped=skipped, untyped=[])
