"""Overlays, and the releases of one chart, are each a cluster of their own. What is in neither is in all."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from topoguard.core.rules import RuleSet
from topoguard.files import Document, Manifests
from topoguard.files.source import Source
from topoguard.report.changes import Plan, Upheaval
from topoguard.report.model import Entry, Report
from topoguard.runs.workspace import Workspace

T = TypeVar("T")


def clusters(whole: Workspace) -> list[Workspace]:
    """What is common is judged once, with all overlays in view. Each overlay sees only itself and that."""
    stored = whole.state_files.documents
    subjects = whole.given.documents if whole.given.requested or whole.deleted.requested else stored
    subjects = [*subjects, *(each for each in stored if each.source in whole.replaced)]
    keys = list(dict.fromkeys(each.source.cluster for each in subjects))
    named = [key for key in keys if key is not None]
    others = any(each.source.cluster not in (None, *named) for each in stored)
    if len(named) < 2 and not (named and (others or any(each.source.unlisted for each in subjects))):
        return [whole]

    def only(manifests: Manifests, wanted: Callable[[Source], bool], first: bool) -> Manifests:
        # What could not be read, and the counts, are reported once.
        rest = manifests if first else Manifests(requested=manifests.requested)
        return replace(rest, documents=[each for each in manifests.documents if wanted(each.source)])

    def part(key: str | None, first: bool) -> Workspace:
        def is_in_view(source: Source) -> bool:
            return key is None or (source.cluster in (None, key) and not source.unlisted)

        # An overlay of the state that has a counterpart belongs to that alone, which sees no other.
        is_paired = any(each.source.cluster == key for each in stored)
        state = only(
            whole.state_files,
            lambda each: is_in_view(each) or not (is_paired or each.cluster in (None, *named)),
            first,
        )
        deleted = only(whole.deleted, lambda _: key is None, first)
        return replace(
            Workspace.of(
                only(whole.given, lambda each: each.cluster == key, first), deleted, state, whole.live
            ),
            beside=only(whole.given, lambda each: each.cluster != key and is_in_view(each), first=False),
            evicted=[each.value for each in whole.deleted.documents if key is not None],
            replaced=whole.replaced,
            sight=whole.sight,
            elsewhere=frozenset(each.source for each in subjects if each.source.cluster != key),
            whole=None if key is None else whole,
        )

    has_common = None in keys or whole.deleted.documents or whole.given.untyped
    return [part(key, not position) for position, key in enumerate([None] * bool(has_common) + named)]


def joined_reports(reports: Sequence[Report]) -> Report:
    first, *others = reports
    if not others:
        return first
    return replace(
        first,
        rules=_joined_rules([each.rules for each in reports]),
        entries=_telling(_once((entry for each in reports for entry in each.entries), _gist)),
        problems=list(dict.fromkeys(problem for each in reports for problem in each.problems)),
        stale_exceptions=[
            one for one in first.stale_exceptions if all(one in each.stale_exceptions for each in others)
        ],
        unmatched_objects=sum(each.unmatched_objects for each in reports),
    )


def joined_plans(plans: Sequence[Plan]) -> Plan:
    if len(plans) == 1:
        return plans[0]
    upheavals = [each.upheaval for each in plans]
    gravest = min(upheavals, key=lambda each: [False, None, True].index(each.replaceable))
    lists = {
        name: _once((one for each in upheavals for one in getattr(each, name)), repr)
        for name in ("displaced", "split", "blocked", "doubts", "notes")
    }
    effects = (effect for each in plans for effect in each.effects)
    return replace(
        plans[0],
        before=_joined_rules([each.before for each in plans]),
        after=joined_reports([each.after for each in plans]),
        applied=sum(each.applied for each in plans),
        deleted=sum(each.deleted for each in plans),
        upheaval=Upheaval(replaceable=gravest.replaceable, message=gravest.message, **lists),
        params={name: pair for each in plans for name, pair in each.params.items()},
        admission=_telling(_once((entry for each in plans for entry in each.admission), _gist)),
        effects=_once(effects, lambda each: (_gist(each.entry), repr((each.findings, each.conditions)))),
        outputs=_once((output for each in plans for output in each.outputs), repr),
        notes=[note for each in plans for note in each.notes],
        unread=[finding for each in plans for finding in each.unread],
    )


def _joined_rules(rule_sets: Sequence[RuleSet]) -> RuleSet:
    return replace(
        rule_sets[0],
        bundles=list(dict.fromkeys(bundle for each in rule_sets for bundle in each.bundles)),
        policies=[policy for each in rule_sets for policy in each.policies],
        notes=list(dict.fromkeys(note for each in rule_sets for note in each.notes)),
    )


def _telling(entries: list[Entry]) -> list[Entry]:
    """A deletion that one cluster objects to is not also reported as harmless."""
    faulted = {each.document for each in entries if each.result.findings}
    return [
        each
        for each in entries
        if each.result.findings or each.document not in faulted or each.result.request.operation != "DELETE"
    ]


def _gist(entry: Entry) -> tuple[Document | None, object, str]:
    result = entry.result
    return entry.document, result.request.ref, repr((result.findings, result.conditions))


def _once(items: Iterable[T], gist: Callable[[T], Hashable]) -> list[T]:
    """What is stored is in every cluster, and most come to the same verdict on it."""
    return list({gist(item): item for item in items}.values())
