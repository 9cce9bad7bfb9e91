"""What is free while a search goes on: the fleet's totals, under the pods that the search has placed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.access import Access
from topoguard.placement.amounts import IN_PARTS, UNLIMITED, WHOLE, devices_first
from topoguard.placement.demands import Rivals
from topoguard.placement.domains import Domain
from topoguard.placement.needs import Need
from topoguard.placement.neighbours import Neighbours
from topoguard.placement.nodes import Node, Vector, after_sharing
from topoguard.placement.pods import Shape
from topoguard.placement.site import Site
from topoguard.records import record

# A domain of no more nodes is summed from them, and not from its parts. A smaller one remembers nothing.
_FLAT, _LEAST_REMEMBERING = 64, 2
_MOST_LENSES = 48
_NONE: dict[Any, Any] = {}


@record(frozen=True, eq=False)
class Lens:
    """Some resources, on the nodes that any of some pods may use. None may use all."""

    accesses: frozenset[Access | None]
    resources: tuple[str, ...]
    now: bool
    # To see what they miss: all the nodes that they select count.
    selects_only: bool = False

    def admits(self, node: Node) -> bool:
        if self.selects_only:
            return any(access is None or access.selects(node) for access in self.accesses)
        for access in self.accesses:  # noqa: SIM110 (a generator costs as much as the test)
            if access is None or access.admits(node, self.now):
                return True
        return False


lens_of = lru_cache(maxsize=1024)(Lens)


class Totals(NamedTuple):
    """Of the nodes of a domain. With the least and the most, nodes that differ a little need no visit."""

    size: int
    total: Vector
    least: Vector
    most: Vector
    # Each node with its amounts, where there are few.
    nodes: Sequence[Node] | None
    vectors: Sequence[Vector]


class Gauge(NamedTuple):
    """A shape in one room. It `wants` these amounts at these positions of a vector."""

    shape: Shape
    lens: Lens
    wants: tuple[tuple[int, int], ...]

    def times(self, vector: Vector) -> int:
        """For a pod that shares devices, no more than this."""
        most = UNLIMITED
        for position, amount in self.wants:
            if (count := vector[position] // amount) < most:
                if not count:
                    return 0
                most = count
        return most


class _State(NamedTuple):
    vector: Vector
    leftovers: tuple[int, ...]


class Placed(NamedTuple):
    need: Need
    node: Node
    pods: int
    before: _State


class Room:
    """With `now` false, the cluster is empty and every node is back. `released` tenants count as gone.

    With `presumes`, pods get the tolerations that an API server may add.
    """

    def __init__(self, site: Site, need: Need, now: bool, released: Collection[Key], presumes: bool) -> None:
        self._site, self.now, self.presumes, self.released = site, now, presumes, released
        fleet = site.usage() if now else site.capacity()
        self.neighbours = Neighbours(site, {self.access(shape) for shape in need.pods}, now, released)
        self.placed: list[Placed] = []
        # What a scheduler that places in order found no room for, and the part that it had placed first.
        self.missed: tuple[Need, Need | None] | None = None
        parts = need.walk()
        names = {resource for shape in need.pods for resource, _ in shape.requests}
        for summed, _ in (each.yardstick for each in parts if each.yardstick and each.is_summed):
            names.update(dict(summed.requests))
        for share in (shape.share for shape in need.pods if shape.share):
            names |= {share.resource, share.resource + IN_PARTS}
        self.resources = tuple(sorted(names, key=devices_first))
        self.trees = list(dict.fromkeys(each.tree for each in parts))
        self.rivals = {each.exclusive for each in parts if each.exclusive}
        self._marks: Counter[tuple[Node, Rivals]] = Counter()
        self._gauges: dict[Shape, Gauge] = {}
        self._states: dict[Node, _State] = {}
        # The totals of the domains that remember none, and the nodes of a domain that a lens admits.
        self._small: defaultdict[Domain, dict[object, object]] = defaultdict(dict)
        self._admitted: dict[tuple[Domain, Lens], Sequence[Node]] = {}
        # For the domains that differ from the fleet's: what has been worked out since they last changed.
        self.changed: dict[Domain, dict[object, object]] = {}
        for name in {fleet.tenants[key].node for key in released} & fleet.nodes.keys() if released else ():
            node = fleet.nodes[name]
            free = node.free_beside({key: each for key, each in node.tenants.items() if key not in released})
            self._set(node, _State(free.vector(self.resources), free.leftovers))

    def with_more(self, need: Need) -> Room:
        """A room for a larger need, with the same pods placed."""
        room = Room(self._site, need, self.now, self.released, self.presumes)
        for each in self.placed:
            room.fill(each.need, [each.node], each.pods)
        return room

    def access(self, shape: Shape) -> Access:
        access = shape.access or Access()
        return access._replace(presumed=()) if access.presumed and not self.presumes else access

    def reach(self, shape: Shape) -> Access:
        """With the nodes that running pods keep it from."""
        access = self.access(shape)
        return access._replace(barred=self.neighbours.barred[access]) if access.peers.namespace else access

    def is_coupled(self, shape: Shape) -> bool:
        """Whether its places depend on where the other pods go."""
        return bool(self.neighbours.coupled) and self.access(shape) in self.neighbours.coupled

    def lens(self, shapes: Collection[Shape]) -> Lens:
        return lens_of(
            frozenset([shape.access and self.reach(shape) for shape in shapes]), self.resources, self.now
        )

    def gauge(self, shape: Shape) -> Gauge:
        if shape not in self._gauges:
            wants = tuple(each for each in enumerate(map(shape.wants, self.resources)) if each[1])
            self._gauges[shape] = Gauge(shape, self.lens([shape]), wants)
        return self._gauges[shape]

    def state(self, node: Node) -> _State:
        if node not in self._states:
            free = node.free(self.now)
            self._states[node] = _State(free.vector(self.resources), free.leftovers)
        return self._states[node]

    def holds(self, node: Node, rivals: Rivals) -> bool:
        """Whether one of them runs there, or has been placed there."""
        return bool(self._marks[node, rivals]) or any(self.rivals_on(node, rivals))

    def rivals_on(self, node: Node, rivals: Rivals) -> Iterator[Key]:
        for key, pod in node.tenants.items() if self.now else ():
            if (
                rivals.label in pod.label_keys
                and rivals.namespace in ("", key[0])
                and key not in self.released
            ):
                yield key

    def totals(self, domain: Domain, lens: Lens) -> Totals:
        known = self.changed.get(domain, domain.totals[self.now])
        if not (known and lens in known):
            known = self._shelf(domain)
            if lens not in known:
                known[lens] = self._sum(domain, lens)
        return known[lens]  # type: ignore[return-value]

    def _shelf(self, domain: Domain) -> dict[object, object]:
        """Where to put its totals."""
        if domain in self.changed:
            return self.changed[domain]
        if domain.size < _LEAST_REMEMBERING:
            return self._small[domain]
        shelf = domain.totals[self.now]
        if shelf is None or len(shelf) >= _MOST_LENSES:
            shelf = domain.totals[self.now] = {}
        return shelf

    def slots(self, domain: Domain, gauge: Gauge, enough: int) -> int:
        """How many such pods it has room for. It may stop counting at `enough`."""
        totals = self.totals(domain, gauge.lens)
        if not totals.size or not (most := gauge.times(totals.most)):
            return 0
        if not gauge.shape.share:
            least = gauge.times(totals.least)
            if least == most or least * totals.size >= enough:
                return least * totals.size
            if totals.nodes is not None:
                return sum(map(gauge.times, totals.vectors))
        elif totals.nodes is not None:
            return sum(self.slots_on(node, gauge) for node in totals.nodes)
        count = 0
        for part in domain.parts:
            if (count := count + self.slots(part, gauge, enough - count)) >= enough:
                break
        return count

    def slots_on(self, node: Node, gauge: Gauge) -> int:
        """Of a node that the pod may use. For a share of several devices, no more than this."""
        vector, leftovers = self.state(node)
        if not (share := gauge.shape.share):
            return gauge.times(vector)
        parts, fresh = share.parts_on(node.labels) or 1, vector[self.resources.index(share.resource)]
        if parts > WHOLE or fresh + sum(left >= parts for left in leftovers) < share.devices:
            return 0
        places = fresh * (WHOLE // parts) + sum(left // parts for left in leftovers)
        return min(gauge.times(vector), places // share.devices)

    def nodes_for(self, domain: Domain, gauge: Gauge) -> Iterator[Node]:
        """Those that may have room for one. Among neighbours the fullest come first, to keep others whole."""
        totals = self.totals(domain, gauge.lens)
        if not totals.size or not gauge.times(totals.most):
            return
        if totals.nodes is not None:
            roomy = zip(map(gauge.times, totals.vectors), range(totals.size), totals.nodes, strict=True)
            yield from (node for times, _, node in sorted(roomy) if times)
            return
        for part in domain.parts:
            yield from self.nodes_for(part, gauge)

    def slots_by_node(self, domain: Domain, gauge: Gauge) -> dict[Node, int]:
        return {
            node: count for node in self.nodes_for(domain, gauge) if (count := self.slots_on(node, gauge))
        }

    def fill(self, need: Need, nodes: Iterable[Node], most: int) -> int:
        """As `take`, over these nodes in turn, and again while that makes room for more."""
        count, before, nodes = 0, -1, list(nodes)
        while before < count < most:
            before = count
            for node in nodes:
                if (count := count + self.take(need, node, most - count)) == most:
                    break
        return count

    def take(self, need: Need, node: Node, most: int) -> int:
        """Places as many of its pods as fit, up to `most`, and says how many."""
        assert need.shape
        gauge, before = self.gauge(need.shape), self.state(node)
        count, (vector, leftovers) = min(most, self.slots_on(node, gauge)), before
        if count and self.is_coupled(need.shape):
            count = int(self.neighbours.allows(self.access(need.shape), node))
        amounts = list(vector)
        if share := need.shape.share:
            position, parts = self.resources.index(share.resource), share.parts_on(node.labels) or 1
            for done in range(count):
                after = after_sharing(leftovers, parts, share.devices)
                if len(after) - len(before.leftovers) > vector[position]:
                    count = done
                    break
                leftovers = after
            amounts[position] -= len(leftovers) - len(before.leftovers)
        for index, amount in gauge.wants:
            amounts[index] -= amount * count
        if share:
            amounts[self.resources.index(share.resource + IN_PARTS)] = amounts[position] * WHOLE + sum(
                leftovers
            )
        if count:
            self.placed.append(placed := Placed(need, node, count, before))
            self._count(placed, 1)
            self._set(node, _State(tuple(amounts), leftovers))
        return count

    def undo(self, kept: int) -> None:
        """Takes back all but the first so many placings."""
        while len(self.placed) > kept:
            placed = self.placed.pop()
            self._count(placed, -1)
            self._set(placed.node, placed.before)

    def _count(self, placed: Placed, change: int) -> None:
        for mark in placed.need.marks:
            self._marks[placed.node, mark] += change
        if self.neighbours.coupled and (shape := placed.need.shape) and self.is_coupled(shape):
            self.neighbours.add(self.access(shape), placed.node, placed.pods * change)

    def _set(self, node: Node, state: _State) -> None:
        self._states[node] = state
        for tree in self.trees:
            domain: Domain | None = tree.leaves[node.name]
            while domain:
                self.changed[domain] = {}
                domain = domain.holder

    def _sum(self, domain: Domain, lens: Lens) -> Totals:
        if domain.size <= _FLAT:
            if (nodes := self._admitted.get((domain, lens))) is None:
                if known := (domain.totals[self.now] or _NONE).get(lens):
                    nodes = known.nodes
                else:
                    nodes = list(filter(lens.admits, [domain.node] if domain.node else domain.node_list()))
                self._admitted[domain, lens] = nodes
            states = self._states
            vectors = [(states.get(node) or self.state(node)).vector for node in nodes]
            if len(vectors) == 1:
                return Totals(1, vectors[0], vectors[0], vectors[0], nodes, vectors)
            return Totals(len(nodes), *self._columns(vectors, vectors, vectors), nodes, vectors)
        parts = [totals for part in domain.parts if (totals := self.totals(part, lens)).size]
        columns = self._columns(*([part[index] for part in parts] for index in (1, 2, 3)))
        return Totals(sum(part.size for part in parts), *columns, None, ())

    def _columns(self, *rows: Sequence[Any]) -> tuple[Vector, Vector, Vector]:
        """The sums of the first vectors, the least of the second and the most of the third."""
        if not rows[0]:
            return (nothing := (0,) * len(self.resources)), nothing, nothing
        total, least, most = [zip(*each, strict=True) for each in rows]
        return tuple(map(sum, total)), tuple(map(min, least)), tuple(map(max, most))
