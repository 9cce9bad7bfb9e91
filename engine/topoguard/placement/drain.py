"""What a change of Nodes or Pods does to gangs: which lose pods, and whether all can be placed again."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from topoguard.core.results import Request
from topoguard.core.tables import Key
from topoguard.kube.kinds import kind_of, ref_of
from topoguard.placement.attempts import Attempt
from topoguard.placement.blocked import all_at_once, with_blocked, with_shut_out
from topoguard.placement.budgets import BUDGETS, blocks
from topoguard.placement.explain.causes import Tracer
from topoguard.placement.fleet import CLAIM
from topoguard.placement.groups import Group
from topoguard.placement.links import out_of_reach
from topoguard.placement.members import Copy, pods_of
from topoguard.placement.needs import Need, together
from topoguard.placement.results import GangChange, Upheaval
from topoguard.placement.search import solve
from topoguard.placement.stored_pods import PODS
from topoguard.placement.workloads import Ask, Placing
from topoguard.problems import Notice
from topoguard.records import record
from topoguard.wording import a_few_of, counted

_MOST_EXPLAINED = 50


@record(frozen=True)
class _Displaced:
    """A gang as it ran before, with what its workload asks afterwards."""

    ask: Ask
    gang: Copy

    def needs(self, gone: Collection[Key]) -> list[Need]:
        return replace(self.ask.question.builder, goal="restored", gone=gone).needs(self.gang)


def upheaval(before: Placing, after: Placing, moves_pods: bool) -> Upheaval:
    """Unless it `moves_pods`, the change is one of queues or quotas alone."""
    earlier = {workload.ref: before.asks(workload) for workload in before.workloads}
    later = {workload.ref: after.asks(workload) for workload in after.workloads}
    pairs = [pair for ref, asks in later.items() for pair in zip(earlier.get(ref, ()), asks, strict=False)]
    found = Upheaval(split=[change for pair in pairs for change in _new_splits(*pair)])
    blind = [problem.message for problem in (*after.problems, *before.problems)]
    found = with_shut_out(found, pairs)
    if before.site.is_forbidden("pods"):
        blind.append("there is no right to list Pods")
    if blind:
        return replace(found, replaceable=None, message=f"What is displaced is not known: {blind[0]}.")
    if not before.has_pods:
        found = all_at_once(found, before, after, pairs) if pairs and moves_pods else found
        return with_blocked(found, after, pairs, {}, ())
    lost = before.fleet.tenants.keys() - after.fleet.tenants.keys()
    evicted = {key for key in lost if not (key[1].startswith(CLAIM) or before.fleet.tenants[key].leaving)}
    claimed = {
        key for asks in earlier.values() for ask in asks for key in ask.waiting
    } | before.members.keys()
    groups = before.groups((evicted | before.pods.waiting.keys()) - claimed)
    # A pod that is deleted on purpose needs no place.
    groups = [each for each in groups if each.record or not _is_deleted(each, before, after)]
    pairs += [(before.ask_of(each), after.ask_of(each, before)) for each in groups]
    displaced = [
        _Displaced(new, gang) for old, new in pairs for gang in old.running if not lost.isdisjoint(gang.pods)
    ]
    # The pods of a workload that is deleted go with it.
    deleted = (ask for ref in earlier.keys() - later.keys() for ask in earlier[ref])
    gone = lost | {
        key for ask in deleted for key in pods_of(before.site, ask.gang, ask.workload.ref.namespace)
    }
    if displaced:
        found = _placed_again(found, after, displaced, gone)
    counts = claimed.union(*(each.pods for each in groups))
    found = _with_budgets(found, before, after, evicted, counts)
    if others := evicted - counts:
        message = f"not counted, with no GPU and in no gang: {counted(len(others), 'other displaced pod')}"
        found = replace(found, notices=[*found.notices, Notice("not-counted", message)])
    return with_blocked(found, after, pairs, {each.gang: each.needs(gone) for each in displaced}, gone)


def _is_deleted(group: Group, before: Placing, after: Placing) -> bool:
    """Whether it is one Pod with no owner, gone from a node that is as it was."""
    tenant = (
        before.fleet.tenants.get(ref_of(group.subject)[1:]) if kind_of(group.subject) == PODS.kind else None
    )
    old, new = (tenant and side.fleet.nodes.get(tenant.node) for side in (before, after))
    return bool(
        old
        and new
        and not new.absence
        and (old.taints, old.passing_taints) == (new.taints, new.passing_taints)
    )


def _with_budgets(
    found: Upheaval, before: Placing, after: Placing, evicted: set[Key], counts: set[Key]
) -> Upheaval:
    """Only a drain asks them. One that covers no GPU pod and no gang is just noted."""
    nodes = {key: after.fleet.nodes.get(before.fleet.tenants[key].node) for key in evicted}
    drained = {key for key, node in nodes.items() if node and node.absence}
    stranded = {
        (each.workload.ref.namespace, name)
        for each in found.displaced
        if not each.placed
        for name in each.pods
    }
    grave, slight = [], []
    for budget, pods, message in blocks(before, drained, stranded):
        if counts.isdisjoint(pods):
            slight.append(str(ref_of(budget)))
        else:
            grave.append(GangChange(Request("AUDIT", budget), message, pods=[name for _, name in pods]))
    notices = [Notice("budgets", f"the drain would also wait for {a_few_of(slight)}")] * bool(slight)
    if drained and BUDGETS.kind in before.engine.view.withheld:
        notices.append(
            Notice("forbidden", "there is no right to see whether a PodDisruptionBudget blocks the drain")
        )
    return replace(found, budgets=grave, notices=[*found.notices, *notices])


def _new_splits(old: Ask, new: Ask) -> Iterator[GangChange]:
    known = {(split.copy.route, split.copy.numbers): len(split.domains) for split in old.splits}
    for split in new.splits:
        if len(split.domains) > known.get((split.copy.route, split.copy.numbers), 0):
            yield GangChange(new.workload, f"split: {split}", pods=[name for _, name in split.copy.pods])


def _placed_again(
    found: Upheaval, after: Placing, displaced: Sequence[_Displaced], gone: set[Key]
) -> Upheaval:
    asks, needs = [each.ask for each in displaced], [each.needs(gone) for each in displaced]
    replaceable, attempt, doubt = after.jointly(asks, [need for each in needs for need in each], gone)
    fates = (
        [""] * len(displaced) if attempt.outcome == "found" else list(_one_by_one(displaced, needs, attempt))
    )
    changes = []
    for each, fate in zip(displaced, fates, strict=True):
        pods = [key[1] for key in each.gang.pods if key in gone]
        message = f"displaced: {each.gang} loses {len(pods)} of its {counted(len(each.gang.pods), 'pod')}"
        changes.append(GangChange(each.ask.workload, message + fate, not fate, pods))
    assumes = list(dict.fromkeys(each for ask in asks for each in ask.question.demand.assumes))
    message = f"All can be placed again on what remains{f', if {a_few_of(assumes)}' * bool(assumes)}."
    if replaceable is None:
        message = f"Whether all can be placed again is not known: {doubt}."
    elif not replaceable:
        placed = f"{fates.count('')} of {len(fates)}"
        message = f"Not all can be placed again on what remains: room was found for {placed}."
        whole = gone | {key for each in displaced for key in each.gang.pods}
        if (
            whole != gone
            and after.jointly(asks, [need for each in displaced for need in each.needs(whole)], whole).fits
        ):
            message += " All would fit if restarted whole: their other pods hold them where they are."
    split = [*found.split, *(change for each in displaced if replaceable for change in _unlinked(each, gone))]
    return replace(found, displaced=changes, replaceable=replaceable, message=message, split=split)


def _unlinked(displaced: _Displaced, gone: set[Key]) -> Iterator[GangChange]:
    question = displaced.ask.question
    for copy in out_of_reach(question, displaced.gang, gone):
        message = f"split: no one {question.site.settings.link.name} has room for the linked pods of {copy}"
        yield GangChange(displaced.ask.workload, message, pods=[name for _, name in copy.pods])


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
