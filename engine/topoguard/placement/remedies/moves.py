"""The move that makes room for a gang: one that loses nothing if there is any, and with the fewest GPUs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.amounts import UNLIMITED, WHOLE
from topoguard.placement.attempts import Attempt, fresh_room
from topoguard.placement.bounds import Bounds, start_of
from topoguard.placement.domains import TOPOLOGY, Domain, Layout
from topoguard.placement.needs import together
from topoguard.placement.pods import shape_of
from topoguard.placement.questions import Question
from topoguard.placement.remedies.clearing import Clearing, Plan
from topoguard.placement.remedies.movers import ANYWHERE, DevicesOnly, Mover, Movers
from topoguard.placement.search import solve
from topoguard.placement.steps import Steps

# For each of the two searches. A try of a plan costs more in a larger cluster.
_STEPS = 600
# In a cluster of no more nodes, a search can usually be finished, so it gets the steps for that.
_SMALL, _STEPS_IF_SMALL = 32, 4000
_STEPS_PER_TRY, _NODES_PER_STEP = 6, 50
# What amounts do not tell is found by trial, for so many plans and among the pods of so many nodes.
_MOST_REPAIRED, _MOST_EMPTIED, _MOST_TRIALS = 2, 256, 60
# What each workload that moves asks for is read, which takes too long for more than these.
_MOST_READ = 64
_ANY_POD = shape_of({}, ANYWHERE, None)


class Move(NamedTuple):
    movers: Sequence[Mover]
    # Where the gang then goes, if that is one domain or node.
    domain: Domain | None
    # Whether all that moves has another place, and on which nodes. None if that is not known.
    replaceable: bool | None = False
    nodes: Sequence[str] = ()

    @property
    def gpus(self) -> int:
        return sum(each.gpus for each in self.movers)

    @property
    def pods(self) -> list[Key]:
        return _pods(self.movers)


class Moves:
    """For an `attempt` that failed beside what runs."""

    def __init__(
        self, question: Question, attempt: Attempt, movers: Movers, may_move: Callable[[Mover], bool]
    ) -> None:
        self._question, self._failed, self._movers, self._may_move = question, attempt, movers, may_move
        self._site, self._need, self._trials = question.site, attempt.need, _MOST_TRIALS
        # Terminating pods cost nothing, so the search takes them to be gone.
        gone = movers.fleet.leaving.union(attempt.builder.gone)
        self._room, self._empty = (
            fresh_room(self._site, self._need, now, gone, attempt.room.presumes) for now in (True, False)
        )
        by_name = attempt.builder.scheduler.places_in_order and attempt.builder.goal == "least"
        self._new_clearing = partial(Clearing, self._need, self._room, self._empty, movers, by_name)
        self._clearing = self._new_clearing()
        self._is_small = self._need.tree.cluster.size <= _SMALL
        self._tried: dict[frozenset[Mover], Attempt | None] = {}

    def best(self) -> Steps[Move | None]:
        if (cheapest := (yield from self._cheapest())) and cheapest.replaceable is False:
            return (yield from self.lossless()) or cheapest
        return cheapest

    def _cheapest(self) -> Steps[Move | None]:
        best, failed = None, list[Plan]()
        for plan in self._plans(self._clearing, self._may_move):
            yield
            if plan and self._starts(plan.movers):
                best, self._clearing.ceiling = plan, plan.gpus
            elif plan:
                failed.append(plan)
        if not (best or failed) and any(self._room.neighbours.barred.values()):
            for plan in self._plans(self._new_clearing(heeds_pods=False), self._may_move):
                yield
                failed += [plan] if plan else []
        for plan in sorted(failed, key=lambda each: each.gpus)[:_MOST_REPAIRED]:
            repaired = (yield from self._repaired(plan)) if not best or plan.gpus < best.gpus else None
            best = repaired if repaired and (not best or repaired.gpus < best.gpus) else best
        return (yield from self._move(best)) if best else None

    def lossless(self) -> Steps[Move | None]:
        """The cheapest after which all that moved has a place again."""
        if (main := self._clearing.main) is None:
            most_free = None
        else:
            everywhere = self._room.totals(self._need.tree.cluster, self._room.lens([_ANY_POD]))
            name, most_free = self._room.resources[main], everywhere.most[main] * WHOLE
            if everywhere.total[main] < sum(shape.wants(name) * n for shape, n in self._need.pods.items()):
                return None

        def may_move(mover: Mover) -> bool:
            """Not if each of its pods is too large for all that is free, though other moves may free more."""
            sizes = filter(None, map(self._movers.gpus_of, mover.pods)) if mover.gpus else ()
            return self._may_move(mover) and (most_free is None or min(sizes, default=0) <= most_free)

        best, seen = None, set[frozenset[Mover]]()
        for plan in self._plans(self._clearing, self._may_move if self._is_small else may_move):
            yield
            if plan and plan.movers not in seen and self._starts(plan.movers):
                seen.add(plan.movers)
                if (move := (yield from self._move(plan))).replaceable is not False:
                    best, self._clearing.ceiling = move, move.gpus
        return best

    def _plans(self, clearing: Clearing, may_move: Callable[[Mover], bool]) -> Iterator[Plan | None]:
        leaving = self._movers.fleet.leaving
        for plan in clearing.plans(_STEPS_IF_SMALL if self._is_small else _STEPS, may_move):
            keys = (
                key for node in (plan.nodes if plan else ()) for key in leaving.intersection(node.tenants)
            )
            yield plan and plan._replace(movers=plan.movers.union(filter(None, map(self._movers.of, keys))))

    def _starts(self, movers: Iterable[Mover]) -> Attempt | None:
        """By the scheduler's own rules."""
        if (key := frozenset(movers)) not in self._tried:
            self._charge()
            attempt = without(self._question, self._failed, _pods(key)) if key else self._failed
            self._tried[key] = attempt if attempt.outcome == "found" else None
        return self._tried[key]

    def _charge(self) -> None:
        size = self._need.tree.cluster.size // _NODES_PER_STEP + self._need.size
        self._clearing.steps -= _STEPS_PER_TRY + size

    def _repaired(self, plan: Plan) -> Steps[Plan | None]:
        """With as few more as it takes, from its own nodes or else from around them."""
        leaves, own = self._need.tree.leaves, sorted(plan.movers, key=lambda each: (each.gpus, each.pods))
        around = dict.fromkeys(_around(leaves[name]) for name in sorted(node.name for node in plan.nodes))
        near = [node for each in around for node in each.node_list()]
        for nodes, has_gpus in ((plan.nodes, True), (near[:_MOST_EMPTIED], True), (plan.nodes, False)):
            keys = (key for node in nodes for key in node.tenants if key not in self._failed.room.released)
            found = (self._movers.of(key) for key in keys if not has_gpus or self._movers.gpus_of(key))
            others = {each for each in found if each and self._may_move(each)} - plan.movers
            yield
            if self._trials > 0 and self._starts(others | plan.movers):
                more = yield from self._needed(own, sorted(others, key=lambda each: (each.gpus, each.pods)))
                # Without the trials to tell which are needed, it would move far too many.
                if self._trials <= 0:
                    return None
                needed = more + (yield from self._needed(more, own))
                return plan._replace(movers=frozenset(needed), gpus=sum(each.gpus for each in needed))
        return None

    def _needed(self, sure: list[Mover], doubtful: list[Mover]) -> Steps[list[Mover]]:
        """All together make room. The last of the doubtful are the first to be spared."""
        if not doubtful or self._trials <= 0:
            return doubtful
        self._trials -= 1
        yield
        if self._starts(sure):
            return []
        if len(doubtful) == 1:
            return doubtful
        first, last = doubtful[: len(doubtful) // 2], doubtful[len(doubtful) // 2 :]
        last = yield from self._needed(sure + first, last)
        return (yield from self._needed(sure + last, first)) + last

    def _move(self, plan: Plan) -> Steps[Move]:
        # What has no GPUs cost the search nothing, so it may have taken too many.
        movers = sorted(plan.movers, key=lambda each: (-each.gpus, each.pods))
        dear = [each for each in movers if each.gpus]
        movers = dear + (yield from self._needed(dear, movers[len(dear) :]))
        attempt = self._starts(movers)
        assert attempt
        self._charge()
        yield
        return move_of(self._movers, movers, attempt)


def move_of(known: Movers, movers: Sequence[Mover], attempt: Attempt) -> Move:
    """The `attempt` found a place without them."""
    if not (pods := _pods(each for each in movers if not each.is_leaving)):
        return Move(movers, domain_of(attempt), True)
    known = known if len(movers) <= _MOST_READ else DevicesOnly(known.site)
    return Move(movers, domain_of(attempt), *placed_again(known, pods, attempt))


def likeness_of(question: Question, failed: Attempt, own: frozenset[Key]) -> Hashable:
    """The same for gangs that the same moves would start. A scheduler may go by the order of names."""
    need, builder = failed.need, failed.builder
    order = (each.likeness for part in need.walk() for each in sorted(part.children, key=attrgetter("name")))
    return need.likeness, *order, question.demand.scheduler, builder.goal, failed.room.presumes, own


def without(question: Question, failed: Attempt, pods: Collection[Key]) -> Attempt:
    builder = replace(failed.builder, gone=frozenset([*failed.builder.gone, *pods]))
    return question.attempt(builder, failed.build, now=True)


def placed_again(movers: Movers, pods: Collection[Key], attempt: Attempt) -> tuple[bool | None, list[str]]:
    """Whether pods that are gone have a place beside the gang of this attempt, and their nodes."""
    site, gang = movers.site, attempt.need
    needs = movers.needs(pods, gang)
    trees = {need.tree for need in needs}
    others = together(gang.part, trees.pop() if len(trees) == 1 else site.tree(Layout()), needs)
    presumes = attempt.room.presumes or bool(site.capacity().taints and site.adds_tolerations())
    both = together(gang.part, gang.tree, [*gang.children, *needs])
    room = fresh_room(site, both, True, attempt.builder.gone, presumes)
    for placed in attempt.room.placed:
        room.fill(placed.need, [placed.node], placed.pods)
    kept, bounds = len(room.placed), Bounds(room, UNLIMITED)
    # A search would try the gangs in one domain after another before it came to these.
    for each in (need for need in needs if not need.shape):
        if not bounds.most_copies(each, start_of(each, each.tree.cluster), 1):
            return False, []
    if (outcome := solve(room, others, others.tree.cluster)) != "found":
        return None if outcome == "undecided" and movers.is_sure(pods, room) else False, []
    nodes = sorted({each.node.name for each in room.placed[kept:]})
    return movers.is_sure(pods, room) or None, nodes


def domain_of(attempt: Attempt) -> Domain | None:
    """Of the level that the whole gang requires, or else the narrowest around the vacated nodes it takes."""
    need, room = attempt.need, attempt.room
    [outer, *others] = need.children
    is_one = not others and outer.copies == 1 and outer.depth > TOPOLOGY
    nodes = [each.node for each in room.placed]
    if not is_one:
        nodes = [each for each in nodes if not each.tenants.keys().isdisjoint(room.released)] or nodes
    domain: Domain | None = need.tree.leaves[nodes[0].name]
    domain = domain.at(outer.depth) if domain and is_one else domain
    while domain and any(need.tree.leaves[each.name].at(domain.depth) is not domain for each in nodes):
        domain = domain.parent
    return domain if domain and domain.depth > TOPOLOGY else None


def _around(domain: Domain) -> Domain:
    """The broadest that is small enough to be emptied."""
    while domain.parent and domain.parent.size <= _MOST_EMPTIED:
        domain = domain.parent
    return domain


def _pods(movers: Iterable[Mover]) -> list[Key]:
    return [key for each in movers for key in each.pods]
