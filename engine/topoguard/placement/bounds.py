"""What a domain must offer before a need can fit in it. A shortfall in any of these proves that it cannot."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from topoguard.placement.amounts import UNLIMITED, is_extended
from topoguard.placement.domains import Domain
from topoguard.placement.needs import Need, pods_of
from topoguard.placement.pods import Shape, shape_of
from topoguard.placement.room import Gauge, Lens, Room
from topoguard.records import record


class OutOfSteps(Exception):
    pass


@record(slots=True)
class Sum:
    """So much of the resource at this position."""

    amount: int
    lens: Lens
    position: int


@record(slots=True)
class Slots:
    """Room for so many whole pods."""

    amount: int
    gauge: Gauge
    # Whether they are only runs of devices, of which a pod may take several.
    of_devices: bool = False


@record(slots=True)
class Copies:
    """Room for so many copies, each in a domain of its own level."""

    amount: int
    need: Need


Bound = Sum | Slots | Copies


class Bounds:
    """It counts its steps, and raises OutOfSteps when it has none left."""

    def __init__(self, room: Room, steps: int) -> None:
        self.room, self.steps = room, steps
        self._sums: dict[Hashable, list[Sum]] = {}
        self._all: dict[Hashable, list[Bound]] = {}

    def step(self, count: int = 1) -> None:
        self.steps -= count
        if self.steps < 0:
            raise OutOfSteps

    def sums(self, need: Need) -> list[Sum]:
        """Those of one copy that take no walk through a domain."""
        if need.likeness not in self._sums:
            self._sums[need.likeness] = list(self._sums_for(need.pods))
        return self._sums[need.likeness]

    def of(self, need: Need) -> list[Bound]:
        if need.likeness not in self._all:
            self._all[need.likeness] = self.of_all([(child, child.copies) for child in need.children])
        return self._all[need.likeness]

    def of_all(self, needs: Sequence[tuple[Need, int]]) -> list[Bound]:
        self.step(len(needs))
        pods, nested = pods_of(needs), dict[Hashable, Copies]()
        for need, copies in needs:
            if not need.shape:
                nested.setdefault(need.likeness, Copies(0, need)).amount += copies
        return [*self._sums_for(pods), *self._slots_for(pods), *self._blocks_for(pods), *nested.values()]

    def yardstick(self, need: Need) -> Sequence[Bound]:
        if not need.yardstick:
            return []
        gauge, count = self.room.gauge(need.yardstick[0]), need.yardstick[1]
        if need.is_summed:
            return [Sum(amount * count, gauge.lens, position) for position, amount in gauge.wants]
        return [Slots(count, gauge)]

    def offer(self, bound: Bound, domain: Domain, enough: int = UNLIMITED) -> int:
        """It may stop counting at `enough`."""
        if isinstance(bound, Sum):
            return self.room.totals(domain, bound.lens).total[bound.position]
        self.step()
        if isinstance(bound, Slots):
            room, shape = self.room, bound.gauge.shape
            # Pods in other domains may let a spread put more into this one.
            if (
                shape.access
                and room.is_coupled(shape)
                and (not domain.parent or not shape.access.peers.spreads)
            ):
                return room.neighbours.most(room.access(shape), room.slots_by_node(domain, bound.gauge))
            return room.slots(domain, bound.gauge, enough)
        return self.most_copies(bound.need, start_of(bound.need, domain), enough)

    def ceiling(self, bound: Bound, domain: Domain, depth: int) -> int:
        """None of its domains at this depth offers more."""
        if isinstance(bound, Sum):
            totals = self.room.totals(domain, bound.lens)
            return min(totals.total[bound.position], domain.widest(depth) * totals.most[bound.position])
        if isinstance(bound, Slots):
            totals = self.room.totals(domain, bound.gauge.lens)
            return min(domain.widest(depth), totals.size) * bound.gauge.times(totals.most)
        return UNLIMITED

    def are_met(self, bounds: Iterable[Bound], domain: Domain) -> bool:
        return all(self.offer(bound, domain, bound.amount) >= bound.amount for bound in bounds)

    def may_lie_in(self, need: Need, domain: Domain) -> bool:
        """Quickly, for a domain at the need's depth or above it."""
        self.step()
        # As `ceiling`, with one look at the totals for the sums that share a lens.
        lens, widest = None, domain.widest(need.depth)
        for bound in self.sums(need):
            if bound.lens is not lens:
                lens, totals = bound.lens, self.room.totals(domain, bound.lens)
            if min(totals.total[bound.position], widest * totals.most[bound.position]) < bound.amount:
                return False
        if domain.depth < need.depth:
            return all(self.ceiling(each, domain, need.depth) >= each.amount for each in self.yardstick(need))
        rivals = None if need.pin else need.exclusive
        if rivals and any(self.room.holds(node, rivals) for node in domain.node_list()):
            return False
        return not need.yardstick or self.are_met(self.yardstick(need), domain)

    def most_copies(self, need: Need, domain: Domain, enough: int) -> int:
        if not self.may_lie_in(need, domain):
            return 0
        count = 0
        if domain.depth < need.depth:
            for part in domain.parts:
                if (count := count + self.most_copies(need, part, enough - count)) >= enough:
                    break
            return count
        enough = min(enough, 1) if need.exclusive else enough
        for bound in self.of(need):
            if not (enough := min(enough, self.offer(bound, domain, enough * bound.amount) // bound.amount)):
                break
        return enough

    def _sums_for(self, pods: Mapping[Shape, int]) -> Iterator[Sum]:
        """Over the nodes that any user of the resource may use; then for each rule of access on its own."""
        by_access: dict[object, list[Shape]] = {}
        for shape in pods:
            by_access.setdefault(shape.access, []).append(shape)
        seen = set()
        for shapes in [list(pods), *(by_access.values() if len(by_access) > 1 else ())]:
            users: dict[int, dict[Shape, int]] = {}
            for shape in shapes:
                for position, amount in self.room.gauge(shape).wants:
                    users.setdefault(position, {})[shape] = amount * pods[shape]
            for position, amounts in sorted(users.items()):
                lens = self.room.lens(amounts)
                if (lens, position) not in seen:
                    seen.add((lens, position))
                    yield Sum(sum(amounts.values()), lens, position)

    def _slots_for(self, pods: Mapping[Shape, int]) -> Iterator[Slots]:
        """A pod cannot be split, so each takes a place on one node, and so does any that is no smaller."""
        self.step(len(pods) ** 2 // 8)
        amounts = {shape: dict(self.room.gauge(shape).wants) for shape in pods}
        for shape in sorted(pods, key=lambda shape: shape.bulk, reverse=True):
            wants = amounts[shape].items()
            larger = (
                other
                for other in pods
                if (other.access, other.share) == (shape.access, shape.share)
                and all(amounts[other].get(position, 0) >= amount for position, amount in wants)
            )
            yield Slots(sum(pods[other] for other in larger), self.room.gauge(shape))

    def _blocks_for(self, pods: Mapping[Shape, int]) -> Iterator[Slots]:
        """Pods that differ in all else still compete for runs of devices on one node."""
        resource = self.room.resources[0]
        sizes = {shape: size for shape in pods if (size := shape.wants(resource))}
        for run in sorted(set(sizes.values()) - {1}, reverse=True) if is_extended(resource) else ():
            if len(users := [shape for shape, size in sizes.items() if size >= run]) > 1:
                gauge = Gauge(shape_of({resource: run}, None, None), self.room.lens(users), ((0, run),))
                yield Slots(
                    sum(pods[shape] * (sizes[shape] // run) for shape in users), gauge, of_devices=True
                )


def start_of(need: Need, within: Domain) -> Domain:
    """Where to look for a need whose parent is in `within`."""
    if need.pin:
        return need.pin
    if within.parent:
        return within
    return need.tree.cluster if need.depth == need.tree.cluster.depth else need.tree.inside
