"""The sets of movers that leave room for a need, found by placing its pods as if they could push others out.

It goes by amounts alone, so each set is only a proposal. The greedy choice comes first in each domain, the
most promising first, and then the plans that depart from it once, twice and so on.
"""

from __future__ import annotations

import heapq
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, starmap
from typing import NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.amounts import IN_PARTS, UNLIMITED, WHOLE
from topoguard.placement.bounds import Bounds, start_of
from topoguard.placement.domains import Domain
from topoguard.placement.needs import Need
from topoguard.placement.nodes import Node
from topoguard.placement.pods import Shape
from topoguard.placement.remedies.movers import Mover, Movers
from topoguard.placement.remedies.ways import Amounts, Way, covers, given_back, holders_on, plus
from topoguard.placement.room import Gauge, Lens, Room, lens_of

# The GPUs that a node lacks for a pod, whether it lacks anything, and the node by its name.
_Rank = tuple[float, bool, str, Node]
_Free = Mapping[Node, Amounts]
# A greedy choice is among so many nodes.
_MOST_NODES = 24
# What it costs to look up a gang, and how many nodes or domains are ranked in one step.
_STEPS_PER_GANG, _RANKED_PER_STEP = 12, 48
_STEPS_PER_POD = 40


class _Task(NamedTuple):
    """So many copies are `left`, for the nodes or domains `within` that are not `closed`."""

    need: Need
    left: int
    within: Domain
    rest: _Task | None
    closed: frozenset[Node | Domain] = frozenset()
    # Of a yardstick: the nodes that it was held to, which get their room back.
    measured: tuple[Node, ...] | None = None


class Plan(NamedTuple):
    task: _Task | None
    movers: frozenset[Mover]
    gpus: int
    # What is free on the nodes that it changes.
    free: _Free
    # The first domain that it chose, and the nodes that it gave pods.
    domain: Domain | None = None
    nodes: frozenset[Node] = frozenset()


class _Sizes(NamedTuple):
    """Of one copy: the pod with the most GPUs, how many are as large, and the GPUs of all on its nodes."""

    largest: Shape
    size: int
    pods: int
    total: int


class Clearing:
    """`room` is as things are and `empty` with nothing running. Without `heeds_pods`, none bars a node.

    With `by_name`, the parts are taken in the order of a scheduler that goes by their names.
    """

    def __init__(
        self, need: Need, room: Room, empty: Room, movers: Movers, by_name: bool, heeds_pods: bool = True
    ) -> None:
        self.steps, self.ceiling = 0, UNLIMITED
        self._need, self._room, self._movers, self._heeds_pods = need, room, movers, heeds_pods
        self._ever, self._by_name = Bounds(empty, UNLIMITED), by_name
        self._may_move: Callable[[Mover], bool] = bool
        # The position of the GPUs in a vector.
        gpus = (i for i, each in enumerate(room.resources) if movers.site.is_accelerator(each))
        self.main = next((i for i in gpus if not room.resources[i].endswith(IN_PARTS)), None)
        self._sizes: dict[Need, _Sizes] = {}
        self._met: set[Mover] = set()
        self._gifts: dict[Mover, dict[Node, Amounts]] = {}
        self._gauges: dict[Shape, Gauge] = {}
        self._rows: dict[tuple[Lens, Domain], list[tuple[Node, Amounts]]] = {}
        self._ranks: dict[tuple[Shape, Domain], tuple[list[_Rank], _Free, _Free]] = {}
        self._floors: dict[object, list[tuple[float, int, Domain]]] = {}
        self._ways: dict[object, list[Way]] = {}

    def plans(self, steps: int, may_move: Callable[[Mover], bool]) -> Iterator[Plan | None]:
        """Those below the `ceiling`, which the caller lowers, as it may take `steps` too. None is a pause."""
        self.steps, self.ceiling, self._may_move, self._ways = steps, UNLIMITED, may_move, {}
        start = Plan(self._tasks(self._need, self._need.tree.cluster, None), frozenset(), 0, {})
        queue, order = [(0, 0.0, 0, start)], count(1)
        # However large the gang, there are the steps to finish one plan.
        overdraft = _STEPS_PER_POD * self._need.size
        while queue and self.steps > 0:
            detours, floor, _, plan = heapq.heappop(queue)
            if floor < self.ceiling and plan.task and plan.task.need.shape:
                floor = max(floor, plan.gpus + self._floor_of_pods(plan.task, plan))
            # For each domain that it is in, the plan that does without.
            elsewhere: list[tuple[float, Plan]] = []
            while (task := plan.task) and max(floor, plan.gpus) < self.ceiling and self.steps > -overdraft:
                self.steps -= 1
                yield None
                least, choices = (self._on_nodes if task.need.shape else self._in_domains)(task, plan)
                if not choices:
                    floor, plan = elsewhere.pop() if elsewhere and overdraft else (UNLIMITED, plan)
                    continue
                is_detour = bool(task.need.shape or plan.domain or plan.nodes)
                floor, (plan, *others) = max(floor, plan.gpus + least), choices
                for other in others:
                    heapq.heappush(queue, (detours + is_detour, floor, next(order), other))
                    if not task.need.shape:
                        elsewhere.append((floor, other))
            if not plan.task and plan.gpus < self.ceiling:
                overdraft = 0
                yield plan

    def _tasks(self, need: Need, within: Domain, rest: _Task | None) -> _Task | None:
        children = sorted(need.children, key=lambda each: each.name) if self._by_name else need.children
        for child in reversed(children):
            rest = _Task(child, child.copies, start_of(child, within), rest)
        return rest

    def _in_domains(self, task: _Task, plan: Plan) -> tuple[float, list[Plan]]:
        """The least that one copy adds; then the plan with it in the best domain, and that without this."""
        need = task.need
        depth = max(need.depth, task.within.depth)
        changed = {need.tree.leaves[node.name].at(depth) for node in plan.free}
        rows = [
            (self._floor(need, domain, plan) if domain in changed else floor, position, domain)
            for floor, position, domain in self._domains(need, task.within)
            if domain not in task.closed
        ]
        self.steps -= len(rows) // _RANKED_PER_STEP + len(changed)
        if not rows:
            return 0, []
        floor, _, domain = min(rows)
        passed = task._replace(closed=task.closed | {domain})
        again = (passed if need.exclusive else task)._replace(left=task.left - 1)
        inner = self._tasks(need, domain, again if again.left else task.rest)
        if need.yardstick and not need.is_summed:
            shape, pods = need.yardstick
            inner = _Task(Need(need.part, need.tree, pods, shape), pods, domain, inner, measured=())
        entered, rivals = plan._replace(task=inner, domain=plan.domain or domain), set[Mover | None]()
        if need.exclusive and not need.pin:
            keys = (key for node in domain.node_list() for key in self._room.rivals_on(node, need.exclusive))
            rivals = set(map(self._mover, keys))
        without = plan._replace(task=passed)
        if None in rivals:
            return floor, [without]
        return floor, [self._without(entered, filter(None, rivals)), without]

    def _on_nodes(self, task: _Task, plan: Plan) -> tuple[float, list[Plan]]:
        """Each way to put one pod on the best node, and the plan that puts no more there."""
        assert task.need.shape
        gauge, hopeless = self._gauge(task.need.shape), set[Node]()
        best: tuple[list[Way], Node] | None = None
        for looked, (lack, _, _, node) in enumerate(self._ranked(gauge, task, plan)):
            if best and (lack >= best[0][0].gpus or looked >= _MOST_NODES or self.steps <= 0):
                break
            if self.steps <= 0 and looked >= _MOST_NODES:
                break
            if not (ways := self._ways_on(node, gauge, plan)):
                hopeless.add(node)
            elif not best or ways[0][:2] < best[0][0][:2]:
                best = ways, node
        if not best:
            return 0, []
        (ways, node), task = best, task._replace(closed=task.closed | hopeless) if hopeless else task
        within = (way for way in ways if plan.gpus + way.gpus < self.ceiling)
        placed = [self._with_pod(self._without(plan, way.movers), task, node, gauge) for way in within]
        return 0, [*placed, plan._replace(task=task._replace(closed=task.closed | {node}))]

    def _with_pod(self, plan: Plan, task: _Task, node: Node, gauge: Gauge) -> Plan:
        free = dict(plan.free)
        free[node] = plus(self._free(node, plan), gauge.wants, -1)
        measured = None if task.measured is None else (*task.measured, node)
        if task.left > 1:
            after: _Task | None = task._replace(left=task.left - 1, measured=measured)
        else:
            after = task.rest
            for each in measured or ():
                free[each] = plus(free[each], gauge.wants)
        return plan._replace(task=after, free=free, nodes=plan.nodes | {node})

    def _without(self, plan: Plan, movers: Iterable[Mover]) -> Plan:
        if not (new := set(movers) - plan.movers):
            return plan
        free = dict(plan.free)
        for mover in new:
            for node, amounts in self._gifts_of(mover).items():
                free[node] = plus(free.get(node) or self._room.state(node).vector, enumerate(amounts))
        return plan._replace(movers=plan.movers | new, gpus=plan.gpus + sum(m.gpus for m in new), free=free)

    def _ways_on(self, node: Node, gauge: Gauge, plan: Plan) -> list[Way]:
        """To make room there for one pod, with no mover to spare. The cheapest comes first."""
        free = self._free(node, plan)
        lacks = {i: amount - free[i] for i, amount in gauge.wants if amount > free[i]}
        if not lacks:
            return [Way(0, 0, ())]
        gone = frozenset(each for each in plan.movers if node in self._gifts[each])
        if (key := (node, gone, *lacks.items())) not in self._ways:
            self.steps -= 3
            short = [self._room.resources[i] for i in lacks]
            holders = (
                self._mover(name) for name in holders_on(node, short) if name not in self._room.released
            )
            gifts = {
                each: [self._gifts_of(each)[node][i] for i in lacks]
                for each in holders
                if each and each not in gone and node in self._gifts_of(each)
            }
            self._ways[key] = sorted(covers(gifts, list(lacks.values())), key=lambda way: way[:2])
            self.steps -= len(self._ways[key]) // 4
        return self._ways[key]

    def _mover(self, key: Key) -> Mover | None:
        if (mover := self._movers.of(key)) and len(mover.pods) > 1 and mover not in self._met:
            self._met.add(mover)
            self.steps -= _STEPS_PER_GANG
        return mover if mover and self._may_move(mover) else None

    def _gifts_of(self, mover: Mover) -> dict[Node, Amounts]:
        """What it leaves on each of its nodes."""
        if mover not in self._gifts:
            gifts = self._gifts[mover] = {}
            for node, tenant in (each for key in mover.pods for each in self._movers.with_claims(key)):
                held = (given_back(node, tenant, name) for name in self._room.resources)
                gifts[node] = plus(gifts.get(node) or [0] * len(self._room.resources), enumerate(held))
        return self._gifts[mover]

    def _free(self, node: Node, plan: Plan) -> Amounts:
        return plan.free.get(node) or self._room.state(node).vector

    def _gauge(self, shape: Shape) -> Gauge:
        if shape not in self._gauges:
            lens = lens_of(frozenset([self._room.access(shape)]), self._room.resources, True)
            gauge = self._room.gauge(shape)
            self._gauges[shape] = gauge if self._heeds_pods or not shape.access else gauge._replace(lens=lens)
        return self._gauges[shape]

    def _nodes(self, lens: Lens, domain: Domain) -> list[tuple[Node, Amounts]]:
        if (lens, domain) not in self._rows:
            totals = self._room.totals(domain, lens)
            self._rows[lens, domain] = (
                [row for part in domain.parts for row in self._nodes(lens, part)]
                if totals.nodes is None
                else list(zip(totals.nodes, totals.vectors, strict=True))
            )
        return self._rows[lens, domain]

    def _ranked(self, gauge: Gauge, task: _Task, plan: Plan) -> Iterator[_Rank]:
        """The open nodes, by the GPUs that they lack for one pod, in parts."""
        size, main, domain = self._size(gauge.shape), self.main or 0, task.within

        def row(node: Node, free: Amounts) -> _Rank:
            if size > free[main]:
                return (size - free[main]) * WHOLE, True, node.name, node
            return 0, any(free[i] < amount for i, amount in gauge.wants), node.name, node

        if (key := (gauge.shape, domain)) not in self._ranks:
            usual: _Free = dict(self._nodes(gauge.lens, domain))
            self._ranks[key] = sorted(starmap(row, usual.items())), usual, {}
        rows, usual, last = self._ranks[key]
        # They are sorted for the plan that asked last, which is mostly this one but for a pod.
        changed = [node for node, free in plan.free.items() if last.get(node) is not free]
        for node in usual.keys() & [*changed, *(last.keys() - plan.free.keys())]:
            del rows[bisect_left(rows, row(node, last.get(node) or usual[node]))]
            insort(rows, row(node, plan.free.get(node) or usual[node]))
        self._ranks[key] = rows, usual, plan.free
        return (each for each in rows if each[3] not in task.closed)

    def _size(self, shape: Shape) -> int:
        return 0 if self.main is None else shape.wants(self._room.resources[self.main])

    def _domains(self, need: Need, within: Domain) -> list[tuple[float, int, Domain]]:
        """Those that might hold it if they were empty, each with the least that it costs as things are."""
        if (key := (need.likeness, within)) not in self._floors:
            untouched = Plan(None, frozenset(), 0, {})
            self._floors[key] = [
                (self._floor(need, domain, untouched), position, domain)
                for position, domain in enumerate(self._below(need, within))
            ]
        return self._floors[key]

    def _below(self, need: Need, domain: Domain) -> Iterator[Domain]:
        if domain.depth < need.depth:
            for part in domain.parts:
                yield from self._below(need, part)
        elif need.pin or self._could_hold(need, domain):
            yield domain

    def _could_hold(self, need: Need, domain: Domain) -> bool:
        shape, _, _, gpus = self._sizes_of(need)
        empty, nodes = self._ever.room, self._room.totals(domain, self._gauge(shape).lens).size
        gauge = empty.gauge(shape)
        most = empty.totals(domain, gauge.lens).most
        if nodes * gauge.times(most) < need.pods[shape] or nodes * most[self.main or 0] < gpus:
            return False
        return len(need.pods) == 1 or self._ever.are_met(self._ever.sums(need), domain)

    def _floor(self, need: Need, domain: Domain, plan: Plan) -> float:
        """No fewer GPUs must go for one copy: by its largest pods, and by their sum."""
        largest, size, pods, total = self._sizes_of(need)
        if not size:
            return 0
        main, changed = self.main or 0, plan.free
        free = [changed.get(node, own)[main] for node, own in self._nodes(self._gauge(largest).lens, domain)]
        return max(_to_vacate(free, size, pods), total - sum(free)) * WHOLE

    def _sizes_of(self, need: Need) -> _Sizes:
        if need not in self._sizes:
            size = self._size(largest := max(need.pods, key=self._size))
            alike = [(self._size(each), n) for each, n in need.pods.items() if each.access == largest.access]
            pods, total = sum(n for gpus, n in alike if gpus == size), sum(gpus * n for gpus, n in alike)
            self._sizes[need] = _Sizes(largest, size, pods, total)
        return self._sizes[need]

    def _floor_of_pods(self, task: _Task, plan: Plan) -> float:
        assert task.need.shape
        if not (size := self._size(task.need.shape)):
            return 0
        self.steps -= 1 + task.left // _RANKED_PER_STEP
        nodes = islice(self._ranked(self._gauge(task.need.shape), task, plan), task.left)
        free = [self._free(node, plan)[self.main or 0] for *_, node in nodes]
        # A node that is passed over may lack less for one more pod than these do, unless they all lack.
        return _to_vacate(free, size, task.left) * WHOLE if max(free, default=0) < 2 * size else 0


def _to_vacate(free: Sequence[float], size: int, pods: int) -> float:
    """The GPUs that must go for so many pods of this size, on nodes that have so many free."""
    if (lacking := pods - int(sum([each // size for each in free]))) <= 0:
        return 0
    return sum(sorted([size - each % size for each in free])[:lacking]) + size * max(lacking - len(free), 0)
