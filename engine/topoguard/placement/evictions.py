"""Whether a scheduler would make room for a gang that waits, and at whose cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.amounts import add, is_extended, is_single
from topoguard.placement.attempts import Attempt
from topoguard.placement.fleet import CLAIM
from topoguard.placement.gangs import parts_of
from topoguard.placement.members import Copy
from topoguard.placement.questions import Eviction, lacking, replicas_of, whole
from topoguard.placement.queues.accounts import Pair, in_units
from topoguard.placement.queues.ceilings import Seat
from topoguard.placement.queues.dividing import DividedSeat
from topoguard.placement.queues.ledger import Holding, charged
from topoguard.placement.queues.shares import Shares
from topoguard.placement.remedies.known_movers import KnownMovers
from topoguard.placement.remedies.moves import Moves, placed_again
from topoguard.placement.steps import finished
from topoguard.placement.workloads import Ask

_MOST_TRIES, _MOST_MOVED = 300, 16


class Victim(NamedTuple):
    """Pods that go together."""

    pods: tuple[Key, ...]
    holding: Holding | None = None


Accepts = Callable[[Sequence[Victim], Attempt], bool]


def eviction_for(movers: KnownMovers, ask: Ask, in_full: bool) -> Eviction | None:
    if isinstance(ask.question.seat, DividedSeat):
        return None
    placing, question, vacating = movers.placing, ask.question, Vacating(movers, ask, in_full)
    if question.seat:
        victims, how = _by_queue(vacating, question.seat)
        chains = (
            question.seat.ledger.accounts.chain(each.holding.account) for each in victims if each.holding
        )
        doubt = next(
            (each.row["protection"] for chain in chains for each in chain if each.row.get("protection")), ""
        )
    else:
        doubt = question.unseen_preemption
        is_by_pod = bool(doubt) or (question.scheduler.one_by_one and not question.demand.starts_together)
        victims, how = _by_priority(vacating, ask) if is_by_pod else [], "of a lower priority"
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "namespace": key[0], "name": key[1]}
        for each in victims
        for key in each.pods
    ]
    names = [placing.holder_of(key, placing.fleet.tenants[key]) for each in victims for key in each.pods]
    return Eviction(pods, list(dict.fromkeys(names)), how, doubt) if victims else None


class Vacating:
    """What becomes of one gang when some pods go."""

    def __init__(self, movers: KnownMovers, ask: Ask, in_full: bool) -> None:
        self.movers, self.placing, self.question = movers, movers.placing, ask.question
        root, self._gone = ask.question.demand.root, ask.question.outdated(ask.running)
        begun = next(iter(replicas_of(ask.running, self._gone)), Copy(root))
        self._build = whole(root, ask.running) if in_full else lacking(begun)
        self._builder = replace(ask.question.builder, goal="all" if in_full else "least")
        self.own = {key for gang in ask.running for key in gang.pods}
        self.first, self._tries = self.attempt([]), _MOST_TRIES

    def attempt(self, victims: Sequence[Victim]) -> Attempt:
        gone = self._gone.union(*(each.pods for each in victims))
        return self.question.attempt(replace(self._builder, gone=gone), self._build, now=True)

    def starts(self, victims: Sequence[Victim]) -> Attempt | None:
        self._tries -= 1
        attempt = self.attempt(victims)
        return attempt if attempt.outcome == "found" and not self.question.over_quota(attempt) else None

    def fewest(self, victims: Sequence[Victim], accepts: Accepts = lambda *_: True) -> list[Victim]:
        """The earliest that make room, with none to spare. If those will not do, the same in each domain."""
        if not victims or not self.starts(victims):
            return []
        for some in (victims, *self._by_domain(victims)):
            if self._tries <= 0:
                break
            if (found := self._among(some)) and accepts(*found):
                return found[0]
        return []

    def can_move(self, victims: Sequence[Victim], attempt: Attempt) -> bool:
        """Whether their pods have a place beside the gang."""
        pods = [key for each in victims for key in each.pods]
        return placed_again(self.movers, pods, attempt)[0] is not False

    def consolidating(self, victims: Sequence[Victim]) -> list[Victim]:
        """The cheapest move of whole gangs that loses nothing, or else one of pods above their minimum."""
        if not victims or self.first.outcome == "found":
            return []
        by_pod = {key: each for each in victims for key in each.pods}

        def all_move(some: Sequence[Victim], attempt: Attempt) -> bool:
            return len({each.holding for each in some}) <= _MOST_MOVED and self.can_move(some, attempt)

        moves = Moves(self.question, self.first, self.movers, lambda each: by_pod.keys() >= set(each.pods))
        if (move := finished(moves.lossless())) and len(move.movers) <= _MOST_MOVED:
            return list(dict.fromkeys(by_pod[key] for key in move.pods if key in by_pod))
        is_elastic = any(each.holding and len(each.pods) < len(each.holding.pods) for each in victims)
        return self.fewest(victims, all_move) if is_elastic else []

    def _among(self, victims: Sequence[Victim]) -> tuple[list[Victim], Attempt] | None:
        size = 1
        while not (attempt := self.starts(victims[:size])):
            if size >= len(victims):
                return None
            size = size + 1 if size < _MOST_MOVED else size * 2
        chosen, tenants = list(victims[:size]), self.placing.fleet.tenants
        used = {each.node.name for each in attempt.room.placed}
        near = [each for each in chosen if any(tenants[key].node in used for key in each.pods)]
        if len(near) < len(chosen) and (better := self.starts(near)):
            chosen, attempt = near, better
        for spared in reversed(list(chosen)):
            fewer = [each for each in chosen if each is not spared]
            if self._tries > 0 and (better := self.starts(fewer)):
                chosen, attempt = fewer, better
        return chosen, attempt

    def _by_domain(self, victims: Sequence[Victim]) -> Iterator[list[Victim]]:
        tree, tenants = self.first.need.tree, self.placing.fleet.tenants
        depth = min(
            (each.depth for each in self.first.need.walk() if each.depth >= 0), default=len(tree.layout.keys)
        )
        found: dict[object, list[Victim]] = {}
        for victim in victims:
            for domain in {
                tree.domain_of(tenants[key].node, depth) or tenants[key].node for key in victim.pods
            }:
                found.setdefault(domain, []).append(victim)
        yield from sorted(
            found.values(), key=lambda some: (sum(len(each.pods) for each in some), some[0].pods)
        )


def _by_queue(vacating: Vacating, seat: Seat) -> tuple[list[Victim], str]:
    """It first moves others, then takes back its share from other queues, and then evicts in its own."""
    question, ledger, nodes = vacating.question, seat.ledger, vacating.placing.fleet.nodes
    seen = {
        name: node
        for name, node in nodes.items()
        if all(each.holds(node.labels) for each in question.demand.pool)
    }
    holdings = [
        each
        for each in ledger.holdings.values()
        if each.is_preemptible
        and vacating.own.isdisjoint(each.pods)
        and any(pod.node in seen for pod in each.pods.values())
    ]
    holdings.sort(key=lambda each: (each.row.get("since", ""), each.key), reverse=True)
    victims = [
        victim for each in sorted(holdings, key=lambda each: each.priority) for victim in _in_units(each)
    ]
    is_within = not question.over_quota(vacating.first)

    if seat.is_preemptible and is_within and (moved := vacating.consolidating(victims)):
        return moved, "to place them elsewhere"
    supply: dict[str, int] = {}
    for node in (each for each in seen.values() if each.absence != "not ready"):
        add(supply, in_units(node.allocatable.items()).items())
        others = (pod for pod in node.tenants.values() if pod.scheduler != ledger.queues.scheduler)
        add(
            supply,
            (
                (pair[1], amount)
                for pod in others
                for pair, amount in charged(pod, nodes, True).items()
                if pair[1] in supply
            ),
            -1,
        )
    shares = Shares(seat, seat.usage(vacating.first.need.pods), supply)

    def is_fair(some: Sequence[Victim], attempt: Attempt) -> bool:
        moving: list[Victim] = []
        losses = []
        for victim in some:
            assert victim.holding
            # A pod that moves gives back no quota.
            if is_within and vacating.can_move([*moving, victim], attempt):
                moving.append(victim)
            else:
                lost = sum(
                    (charged(victim.holding.pods[key], nodes, True) for key in victim.pods), Counter[Pair]()
                )
                losses.append((victim.holding.account, lost))
        return shares.allows(losses)

    accounts = {each.name for each in ledger.accounts.chain(seat.account)}
    foreign = [each for each in victims if each.holding and each.holding.account not in ("", *accounts)]
    # A cycle of accounts has no share, and the scheduler does not see it.
    foreign = [
        each
        for each in foreign
        if each.holding and not ledger.accounts.chain(each.holding.account)[-1].parent
    ]
    foreign.sort(key=lambda each: -shares.excess(each.holding.account) if each.holding else 0)
    if foreign and shares.is_owed() and (reclaimed := vacating.fewest(foreign, is_fair)):
        return reclaimed, "to get its queue's fair share"
    lower = [
        each
        for each in victims
        if each.holding and each.holding.account == seat.account and each.holding.priority < seat.priority
    ]
    return vacating.fewest(lower), "of a lower priority in its queue"


def _in_units(holding: Holding) -> list[Victim]:
    """The pods above its minimum go first, one by one."""
    keys, least = sorted(holding.pods), max(holding.row["least"], 1)
    return [
        *(Victim((key,), holding) for key in reversed(keys[least:])),
        Victim(tuple(keys[:least]), holding),
    ]


def _by_priority(vacating: Vacating, ask: Ask) -> list[Victim]:
    site, priorities = vacating.placing.site, []
    for spec in (each["pods"]["spec"] for each in parts_of(ask.gang) if "pods" in each):
        named = (
            each
            for each in site.listed("priority_classes")
            if each["name"] == spec.get("priorityClassName", each["name"] * each["isDefault"])
        )
        own = next(named, {}) | spec
        priorities.append(
            own.get("priority", own.get("value", 0)) if own.get("preemptionPolicy") != "Never" else None
        )
    if not priorities or None in priorities:
        return []
    room = vacating.first.room
    lens, wanted = room.lens(list(vacating.first.need.pods)), set(room.resources) - {"pods"}
    lower = [
        (
            pod.priority,
            not any(is_extended(name) or is_single(name) for name in wanted.intersection(dict(pod.requests))),
            node.name,
            key,
        )
        for node in filter(lens.admits, site.usage().nodes.values())
        for key, pod in node.tenants.items()
        if pod.priority < min(filter(None, priorities), default=0)
        and not (key[1].startswith(CLAIM) or key in vacating.own)
    ]
    return vacating.fewest([Victim((each[-1],)) for each in sorted(lower)])
