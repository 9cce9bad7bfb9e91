"""A scheduler that places parts by name, each in the fullest domain that holds it, and never moves one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice
from operator import truediv

from topoguard.placement.access import Access
from topoguard.placement.amounts import UNLIMITED
from topoguard.placement.bounds import Bounds, OutOfSteps, start_of
from topoguard.placement.domains import NODE, TOPOLOGY, Domain
from topoguard.placement.needs import Builder, Need
from topoguard.placement.nodes import Node
from topoguard.placement.room import Gauge, Lens, Room, lens_of
from topoguard.placement.search import Outcome, steps_for


def in_order(room: Room, need: Need, builder: Builder) -> Outcome | None:
    """None where the order is not known: beyond a gang's minimum, and for pods that share or heed others."""
    if not builder.scheduler.places_in_order or builder.goal != "least":
        return None
    if room.neighbours.coupled or room.rivals or any(shape.share for shape in need.pods):
        return None
    try:
        return "found" if _InOrder(room, need, builder).children(need, need.tree.cluster) else "impossible"
    except OutOfSteps:
        room.undo(0)
        return None


def narrowest_shared(room: Room, builder: Builder, within: Domain) -> Domain:
    """The domain that has all the nodes there which the scheduler sees, whether or not they take pods."""
    lens = _seen(room, builder)
    while True:
        children = within.children.values()
        sizes = (room.totals(each, lens).size if builder.pool else each.size for each in children)
        seen = list(islice(compress(children, sizes), 2))
        if len(seen) != 1 or seen[0].depth == NODE:
            return within
        [within] = seen


def _seen(room: Room, builder: Builder) -> Lens:
    return lens_of(frozenset([Access(builder.pool)]), room.resources, room.now, True)


class _InOrder(Bounds):
    def __init__(self, room: Room, need: Need, builder: Builder) -> None:
        super().__init__(room, steps_for(need))
        self._builder, self._seen = builder, _seen(room, builder)

    def children(self, need: Need, within: Domain) -> bool:
        kept, children = len(self.room.placed), sorted(need.children, key=lambda each: each.name)
        for child in children:
            if not (self._pods if child.shape else self._copies)(child, start_of(child, within)):
                if child is not children[0] or not self.room.missed:
                    self.room.missed = child, None if child is children[0] else children[0]
                self.room.undo(kept)
                return False
        return True

    def _copies(self, need: Need, start: Domain) -> bool:
        return all(self._copy(need, start) for _ in range(need.copies))

    def _copy(self, need: Need, start: Domain) -> bool:
        # The first domain mostly holds it. After that, bounds are cheaper than a try in vain.
        for tried, domain in enumerate(self._domains(need, start)):
            if (not tried or self.are_met(self.of(need), domain)) and self.children(need, domain):
                return True
        return False

    def _domains(self, need: Need, start: Domain) -> Iterator[Domain]:
        """From the level that it prefers up to the one that it requires."""
        narrowest, broadest = (
            max(need.depth, need.depth if need.preferred is None else need.preferred),
            need.depth,
        )
        if self._builder.scheduler.needs_breadth and not (
            need.pin or need.tree.layout.joined or need.depth < TOPOLOGY
        ):
            shared = narrowest_shared(self.room, self._builder, start).depth
            broadest = max(broadest, shared if need.preferred is None else min(shared, need.preferred))
        for depth in range(narrowest, broadest - 1, -1):
            inside = start if start.parent or depth < TOPOLOGY else need.tree.inside
            yield from self._at(need if depth == need.depth else replace(need, depth=depth), inside)

    def _at(self, need: Need, start: Domain) -> Iterator[Domain]:
        sums = [each for each in self.sums(need) if self.room.resources[each.position] != "pods"]
        positions, amounts = [each.position for each in sums], [each.amount for each in sums]
        totals, seen = self.room.totals, self._seen

        def roominess(child: Domain) -> tuple[float, str]:
            free = totals(child, seen).total
            return min(map(truediv, map(free.__getitem__, positions), amounts), default=0), child.name

        # A stack, with the fullest on top. The start has just changed, so its totals would cost the most.
        waiting = [start]
        while waiting:
            domain = waiting.pop()
            if domain.depth >= need.depth:
                if self.may_lie_in(need, domain):
                    yield domain
            elif domain is start or self.may_lie_in(need, domain):
                self.step(len(children := domain.children.values()) // 8)
                waiting += sorted(children, key=roominess, reverse=True) if len(children) > 1 else children

    def _pods(self, need: Need, start: Domain) -> bool:
        assert need.shape
        gauge, left, resources = self.room.gauge(need.shape), need.copies, self.room.resources
        position = (
            gauge.wants[0][0] if need.shape.extended or "cpu" not in resources else resources.index("cpu")
        )
        while left and (node := self._fullest(start, gauge, position, (UNLIMITED + 1, "", None))[2]):
            left -= self.room.take(need, node, left)
        return not left

    def _fullest(
        self, domain: Domain, gauge: Gauge, position: int, best: tuple[int, str, Node | None]
    ) -> tuple[int, str, Node | None]:
        """The node with room that has the least free at this position, and then the first name. Or `best`."""
        totals = self.room.totals(domain, gauge.lens)
        if not totals.size or not gauge.times(totals.most):
            return best
        wanted = dict(gauge.wants).get(position, 0)
        if best[2] and (max(totals.least[position], wanted), domain.first_name) >= best[:2]:
            return best
        self.step()
        if totals.nodes is None:
            for part in domain.parts:
                best = self._fullest(part, gauge, position, best)
            return best
        for node, vector in zip(totals.nodes, totals.vectors, strict=True):
            if (
                vector[position] >= wanted
                and (vector[position], node.name) < best[:2]
                and gauge.times(vector)
            ):
                best = vector[position], node.name, node
        return best
