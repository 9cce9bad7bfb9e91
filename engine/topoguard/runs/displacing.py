"""What a change of Nodes or Pods does to gangs: which lose pods, and whether all can be placed again."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from topoguard.core.tables import Key
from topoguard.engine import Engine
from topoguard.files import Document
from topoguard.placement.causes import Tracer, faults_of
from topoguard.placement.domains import Layout
from topoguard.placement.members import Copy, pods_of
from topoguard.placement.needs import Need, together
from topoguard.placement.questions import Attempt, fresh_room
from topoguard.placement.search import solve
from topoguard.report.changes import GangChange, Upheaval
from topoguard.runs.placing import Ask, Placing
from topoguard.wording import counted

_MOST_EXPLAINED = 50


@dataclass(frozen=True)
class _Displaced:
    """A gang as it ran before, with what its workload asks afterwards."""

    ask: Ask
    gang: Copy

    def needs(self, gone: Collection[Key]) -> list[Need]:
        return replace(self.ask.question.builder, goal="restored", gone=gone).needs(self.gang)


def upheaval(old_engine: Engine, new_engine: Engine, documents: Sequence[Document]) -> Upheaval:
    before, after = Placing(old_engine, documents), Placing(new_engine, documents)
    earlier = {workload.ref: before.asks(workload) for workload in before.workloads()}
    later = {workload.ref: after.asks(workload) for workload in after.workloads()}
    pairs = [pair for ref, asks in later.items() for pair in zip(earlier.get(ref, ()), asks, strict=False)]
    found = Upheaval(
        split=[change for pair in pairs for change in _new_splits(*pair)], blocked=list(_blocked(pairs))
    )
    if unread := [*after.problems, *before.problems]:
        return replace(
            found, replaceable=None, message=f"What is displaced is not known: {unread[0].message}."
        )
    if not pairs:
        return found
    if before.site.table("pods").forbidden:
        return replace(
            found, replaceable=None, message="What is displaced is not known: there is no right to list Pods."
        )
    if not before.has_pods:
        return _all_at_once(found, before, after, pairs)
    lost = before.fleet.tenants.keys() - after.fleet.tenants.keys()
    displaced = [
        _Displaced(new, gang)
        for old, new in pairs
        for gang in old.running
        if not (gang.surplus or lost.isdisjoint(gang.pods))
    ]
    # The pods of a workload that is deleted go with it.
    deleted = (ask for ref in earlier.keys() - later.keys() for ask in earlier[ref])
    gone = lost | {
        key for ask in deleted for key in pods_of(before.site, ask.gang, ask.workload.ref.namespace)
    }
    members = {key for asks in earlier.values() for ask in asks for gang in ask.running for key in gang.pods}
    if others := [key for key in lost - members if "/" not in key[1]]:
        found = replace(
            found,
            notes=[f"not counted, since they are in no gang: {counted(len(others), 'other displaced pod')}"],
        )
    return _placed_again(found, after, displaced, gone) if displaced else found


def _new_splits(old: Ask, new: Ask) -> Iterator[GangChange]:
    known = {(split.copy.route, split.copy.numbers): len(split.domains) for split in old.splits}
    for split in new.splits:
        if len(split.domains) > known.get((split.copy.route, split.copy.numbers), 0):
            yield GangChange(new.workload, f"split: {split}", pods=[name for _, name in split.copy.pods])


def _blocked(pairs: Sequence[tuple[Ask, Ask]]) -> Iterator[GangChange]:
    """Those that have no pods yet."""
    for old, new in pairs:
        if (
            not old.running
            and old.question.demand.root.copies
            and (verdict := new.question.now(new.running)).word in ("waits", "never")
        ):
            was = old.question.now(old.running).attempt
            if was and was.outcome == "found":
                yield GangChange(
                    new.workload,
                    f"could no longer start: {faults_of(new.question, verdict)[0].cause.message}",
                )


def _jointly(
    placing: Placing, asks: Sequence[Ask], needs: Sequence[Need], gone: Collection[Key] = ()
) -> tuple[bool | None, Attempt, str]:
    """Whether all have a place at once; the attempt; and why that is not known, if it is not."""
    trees = {need.tree for need in needs}
    tree = trees.pop() if len(trees) == 1 else placing.site.tree(Layout())
    need = together(asks[0].question.demand.root, tree, needs)
    room = fresh_room(placing.site, need, True, gone)
    attempt = Attempt(asks[0].question.builder, lambda _: needs, need, room, solve(room, need, tree.cluster))
    found = attempt.outcome == "found"
    doubts = (
        doubt
        for ask in asks
        for doubt in (ask.question.doubts(room) if found else ask.question.unproved(attempt))
    )
    doubt = next(doubts, "")
    return None if doubt else found, attempt, doubt


def _placed_again(
    found: Upheaval, after: Placing, displaced: Sequence[_Displaced], gone: set[Key]
) -> Upheaval:
    asks, needs = [each.ask for each in displaced], [each.needs(gone) for each in displaced]
    replaceable, attempt, doubt = _jointly(after, asks, [need for each in needs for need in each], gone)
    fates = (
        [""] * len(displaced) if attempt.outcome == "found" else list(_one_by_one(displaced, needs, attempt))
    )
    changes = []
    for each, fate in zip(displaced, fates, strict=True):
        pods = [key[1] for key in each.gang.pods if key in gone]
        message = f"displaced: {each.gang} loses {len(pods)} of its {counted(len(each.gang.pods), 'pod')}"
        changes.append(GangChange(each.ask.workload, message + fate, not fate, pods))
    message = "All can be placed again on what remains."
    if replaceable is None:
        message = f"Whether all can be placed again is not known: {doubt}."
    elif not replaceable:
        placed = f"{fates.count('')} of {len(fates)}"
        message = f"Not all can be placed again on what remains: room was found for {placed}."
        whole = gone | {key for each in displaced for key in each.gang.pods}
        if (
            whole != gone
            and _jointly(after, asks, [need for each in displaced for need in each.needs(whole)], whole)[0]
        ):
            message += " All would fit if restarted whole: their other pods hold them where they are."
    return replace(found, displaced=changes, replaceable=replaceable, message=message)


def _one_by_one(
    displaced: Sequence[_Displaced], needs: Sequence[Sequence[Need]], attempt: Attempt
) -> Iterator[str]:
    """For each, why it gets no place after those before it, or ''."""
    explained = 0
    for each, own in zip(displaced, needs, strict=True):
        need = together(each.gang.part, each.ask.question.builder.tree, own)
        outcome = solve(attempt.room, need, need.tree.cluster, thorough=explained < _MOST_EXPLAINED)
        explained += outcome != "found"
        if outcome == "impossible" and explained <= _MOST_EXPLAINED:
            yield f", and then {Tracer(attempt.room).faults(need)[0].cause.message}"
        else:
            yield ", and no place was found for them" * (outcome != "found")


def _all_at_once(
    found: Upheaval, before: Placing, after: Placing, pairs: Sequence[tuple[Ask, Ask]]
) -> Upheaval:
    """With no Pods to go by, every workload may be running."""

    def fits(placing: Placing, asks: Sequence[Ask]) -> tuple[bool | None, Attempt, str]:
        needs = (
            ask.question.builder.needs(Copy(root := ask.question.demand.root), root.copies) for ask in asks
        )
        return _jointly(placing, asks, [need for each in needs for need in each])

    found = replace(found, notes=["no Pods are in view, so which gangs are displaced or split is not known"])
    if fits(before, [old for old, _ in pairs])[1].outcome != "found":
        return found
    replaceable, attempt, doubt = fits(after, [new for _, new in pairs])
    if attempt.outcome == "found":
        return found
    message = f"The workloads could all run at once before, and {'may not' if doubt else 'cannot'} after."
    return replace(found, replaceable=replaceable, message=message)
