"""Signs that a run did not look at what its user meant. They are notes, since each can be intended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from unicodedata import normalize

from topoguard.bundle import builtin
from topoguard.core.results import Request
from topoguard.core.rules import RuleSet
from topoguard.engine import Engine
from topoguard.fields import Json
from topoguard.files import Document
from topoguard.kinds import OWN_KINDS, Kind, kind_of, ref_of
from topoguard.loading import Settings, load
from topoguard.wording import a_few_of


def misspelt_kinds(engine: Engine, documents: Iterable[Document]) -> Iterator[str]:
    known = {resource.kind for resource in engine.rules.resources.values()}
    judged = [resource.kind for policy in engine.rules.policies for resource in policy.resources]
    examples = {kind_of(document.value): document for document in documents}
    for kind, document in examples.items():
        if kind in known or kind.name in OWN_KINDS.get(kind.group, ()) or engine.concerns(document.value):
            continue
        if meant := next((other for other in judged if _resembles(kind, other)), None):
            yield f"no policy applies to {kind} at {document.locate(('kind',))}; did you mean {meant}?"


def absent_deletions(engine: Engine, documents: Iterable[Document]) -> Iterator[str]:
    objects = (document.value for document in documents)
    absent = [engine.deleting(obj).ref for obj in objects if engine.concerns(obj) and not engine.stored(obj)]
    if absent:
        more = f", nor {len(absent) - 1} more" if absent[1:] else ""
        yield f"the state has no {absent[0]} to delete{more}"


def unselected_bundles(rules: RuleSet, passed_over: Iterable[Document]) -> Iterator[str]:
    objects: dict[Kind, list[Json]] = {}
    for document in passed_over:
        objects.setdefault(kind_of(document.value), []).append(document.value)
    selected = {bundle.name for bundle in rules.bundles}
    for name, kinds in builtin.suggestions().items():
        candidates = [obj for kind, alike in objects.items() if str(kind) in kinds for obj in alike]
        if name in selected or not candidates:
            continue
        other = Engine(load(Settings(refs=[name])).rules)
        if judged := {str(ref_of(obj)) for obj in candidates if other.policies_for(Request("AUDIT", obj))}:
            yield f"add the bundle {name} to judge {a_few_of(sorted(judged))}"


def withheld_kinds(engine: Engine) -> Iterator[str]:
    if kinds := sorted(map(str, engine.view.withheld)):
        yield f"not in view, since the cluster does not let you list them: {', '.join(kinds)}"


def _resembles(written: Kind, known: Kind) -> bool:
    from difflib import SequenceMatcher  # Most runs have no unknown kind.

    def likeness(first: str, second: str) -> float:
        return SequenceMatcher(None, normalize("NFKC", first).lower(), second.lower()).ratio()

    same_group = not written.group or likeness(written.group, known.group) >= 0.7
    return same_group and likeness(written.name, known.name) >= 0.9
