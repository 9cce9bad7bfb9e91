"""What is to be placed: the pods that a gang still lacks, under its constraints, in one topology's tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Literal

from topoguard.core.tables import Key
from topoguard.kube.labels import Requirement
from topoguard.placement.access import Term
from topoguard.placement.amounts import add, is_single, largest
from topoguard.placement.demands import Part, Rivals
from topoguard.placement.domains import CLUSTER, NO_DOMAIN, TOPOLOGY, Domain, Tree
from topoguard.placement.members import Copy, Route, on_its_own
from topoguard.placement.pods import Shape, shape_of
from topoguard.placement.settings import Scheduler
from topoguard.placement.volumes import Tie
from topoguard.records import once, record

# Enough to start; all that it asks for; or the pods that it had.
Goal = Literal["least", "all", "restored"]
_MOST_KEPT, _MOST_APART = 256, 32


@record(eq=False)
class Need:
    """So many `copies` of a pod, or of its `children` together in one domain at `depth`."""

    part: Part
    tree: Tree
    copies: int = 1
    shape: Shape | None = None
    children: Sequence[Need] = ()
    depth: int = CLUSTER
    # The domain that its running pods hold it to.
    pin: Domain | None = None
    # The scheduler first wants room in the domain for so many pods of this size.
    yardstick: tuple[Shape, int] | None = None
    # Or else for as much as that in all, on whichever nodes.
    is_summed: bool = field(default=False, kw_only=True)
    # How many of its pods must start together.
    least: int = 0
    # The pods that a copy shares no domain with; and, of a pod, those that it is one of.
    exclusive: Rivals | None = None
    marks: tuple[Rivals, ...] = ()
    # For a scheduler that places in order: what it sorts by, and the depth that it tries first.
    name: str = ""
    preferred: int | None = None

    @once
    def pods(self) -> dict[Shape, int]:
        """In one copy."""
        return {self.shape: 1} if self.shape else pods_of([(each, each.copies) for each in self.children])

    @property
    def size(self) -> int:
        return sum(self.pods.values())

    @once
    def likeness(self) -> Hashable:
        """The same for those whose copies could swap places."""
        children = tuple((child.likeness, child.copies) for child in self.children)
        return self.shape or _Hashed(
            (self.tree, self.depth, self.pin, self.yardstick, self.is_summed, self.exclusive, children)
        )

    @once
    def is_measured(self) -> bool:
        return bool(self.yardstick) or any(child.is_measured for child in self.children)

    def walk(self) -> list[Need]:
        found = [self]
        for child in self.children:
            found += child.walk() if child.children else [child]
        return found


class _Hashed(tuple[object, ...]):
    """It is hashed at every step of a search."""

    @once
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash


def pods_of(needs: Iterable[tuple[Need, int]]) -> dict[Shape, int]:
    total: dict[Shape, int] = {}
    for need, copies in needs:
        for shape, count in need.pods.items():
            total[shape] = total.get(shape, 0) + count * copies
    return total


def together(part: Part, tree: Tree, needs: Iterable[Need]) -> Need:
    """All of them, anywhere in the cluster."""
    return Need(part, tree, children=hardest_first(needs))


def hardest_first(needs: Iterable[Need]) -> list[Need]:
    """Those alike end up side by side. What is held to a yardstick goes first, which is its best chance."""
    alike: dict[Hashable, list[Need]] = {}
    for need in needs:
        alike.setdefault(need.likeness, []).append(need)

    def hardness(group: list[Need]) -> tuple[object, ...]:
        need = group[0]
        bulk = max(shape.bulk for shape in need.pods)
        return need.is_measured, bool(need.pin), bulk[0], need.depth, need.size, bulk

    return [need for group in sorted(alike.values(), key=hardness, reverse=True) for need in group]


@record(frozen=True)
class Builder:
    tree: Tree
    # By the name of each level, its depth.
    depths: Mapping[str, int]
    scheduler: Scheduler
    # The nodes that the scheduler sees.
    pool: tuple[Requirement, ...] = ()
    goal: Goal = "least"
    # Running pods that do not count, since they are gone or to be replaced.
    gone: Collection[Key] = frozenset()
    # Whether a preferred level is taken as required.
    prefers: bool = False
    # Whether exclusive parts may share a domain after all.
    shares: bool = False
    # Depths that stand in for the required ones, by the label of the part.
    instead: Mapping[str, int | None] = field(default_factory=dict)
    # What keeps pods off the nodes that are in no domain of the level that they require.
    ties: tuple[Tie, ...] = ()

    def needs(self, copy: Copy, copies: int = 1, within: Domain | None = None) -> list[Need]:
        """Empty if nothing is lacking. A part with no constraint dissolves into its children."""
        part = copy.part
        required = self.instead.get(part.label, self.depths.get(part.required))
        preferred = self.depths.get(part.preferred)
        depth = max(preferred, required or 0) if self.prefers and preferred is not None else required
        pin = self._pin(copy, depth, within) if depth is not None and depth >= 0 and copy.pods else None
        children = list(self._inside(depth)._children(copy, pin or within))
        if not children or not copies:
            return []
        yardstick = self._yardstick(children) if (required, preferred) != (None, None) else None
        if summed := self._all_pods(copy) if part.counts_all else None:
            yardstick = summed, 1
        if depth is None and preferred is not None and self.scheduler.preferred_confines:
            depth = TOPOLOGY
        if depth is None and not yardstick:
            return self._dissolved(part, children, copies)
        depth = CLUSTER if depth is None else depth
        least = copies * sum(child.least for child in children)
        need = Need(part, self.tree, copies, None, hardest_first(children), depth, pin, yardstick, least)
        need.is_summed = bool(summed)
        need.name, need.preferred = part.name + "-0" * bool(part.parts), preferred
        if part.exclusive and depth >= 0 and not self.shares:
            need.exclusive = part.exclusive
            for inner in need.walk():
                inner.marks += (part.exclusive,)
        return [need]

    def _inside(self, depth: int | None) -> Builder:
        if not self.tree.layout.is_listed or depth is None or depth < 0:
            return self
        term = Term((Requirement(self.tree.layout.keys[depth], "NotIn", (NO_DOMAIN,)),))
        return replace(self, ties=((f"in no {list(self.depths)[depth]}", (term,)),))

    def _tied(self, shape: Shape) -> Shape:
        if not (self.ties and shape.access):
            return shape
        access = shape.access._replace(ties=(*shape.access.ties, *self.ties))
        return shape_of(dict(shape.requests), access, shape.share, shape.charges)

    def _all_pods(self, copy: Copy) -> Shape | None:
        """What the pods that its leaves lack ask for in all. None if it needs them all anyway."""
        leaves = {position: each.pods for position, each in enumerate(copy.part.parts) if each.pods}
        if self.goal != "least" or all(each.least == each.most for each in leaves.values()):
            return None
        lacking, total = {position: each.most for position, each in leaves.items()}, dict[str, int]()
        for (position, _), inner in copy.inner.items():
            if position in lacking:
                lacking[position] -= sum(key not in self.gone for key in inner.pods)
        for position, pods in leaves.items():
            add(
                total,
                (each for each in pods.shape.requests if not is_single(each[0])),
                max(lacking[position], 0),
            )
        return shape_of(total, None, None)

    def _dissolved(self, part: Part, children: list[Need], copies: int) -> list[Need]:
        if not (self.scheduler.places_in_order and part.parts and part.name):
            return [
                replace(each, copies=each.copies * copies, least=each.least * copies) for each in children
            ]
        # The parts of one copy come before those of the next.
        apart = copies if len(children) > 1 and copies <= _MOST_APART else 1
        times = copies // apart
        return [
            replace(
                each,
                copies=each.copies * times,
                least=each.least * times,
                name=f"{part.name}-{number}-{each.name}",
            )
            for number in range(apart)
            for each in children
        ]

    def from_nothing(self, root: Part) -> list[Need]:
        """Of one copy with no pods. It is kept, as any change to the nodes has the search run again."""
        options = self.scheduler, self.pool, self.goal, self.prefers, self.shares, *self.instead.items()
        if (key := (root, *self.depths.items(), None, *options)) not in self.tree.needs:
            if len(self.tree.needs) >= _MOST_KEPT:
                self.tree.needs.clear()
            self.tree.needs[key] = self.needs(Copy(root))
        needs: list[Need] = self.tree.needs[key]
        return needs

    def everything(self, root: Part, gangs: Sequence[Copy]) -> list[Need]:
        """Of all its replicas, and of the copies that start apart from them."""
        running = [gang for gang in gangs if not gang.surplus]
        present = Counter(gang.route for gang in running)
        absent = (
            self.needs(Copy(part), max(wanted - present[route], 0))
            for route, part, wanted in gangs_wanted(root)
        )
        return [need for needs in (*map(self.needs, running), *absent) for need in needs]

    def astray(self, gang: Copy) -> Iterator[str]:
        """The copies that no further pod could join, since their running pods are in no one domain."""
        for copy in (each for each in gang.walk() if each.part.required in self.depths):
            nodes = {pod.node for key, pod in copy.pods.items() if key not in self.gone}
            places = {self.tree.domain_of(node, self.depths[copy.part.required]) for node in nodes}
            if len(places) > 1 or None in places:
                yield f"the running pods of {copy} are not in one {copy.part.required} of the topology"

    def _children(self, copy: Copy, within: Domain | None) -> Iterator[Need]:
        part, restoring = copy.part, self.goal == "restored"
        if pods := part.pods:
            staying = sum(key not in self.gone for key in copy.pods)
            wanted = len(copy.pods) if restoring else pods.most if self.goal == "all" else pods.least
            if wanted > staying:
                least = max(min(pods.least, wanted) - staying, 0)
                yield Need(
                    part, self.tree, wanted - staying, self._tied(pods.shape), least=least, name=part.name
                )
        present: dict[int, int] = {}
        for position, _ in copy.inner:
            present[position] = present.get(position, 0) + 1
        for inner in copy.inner.values():
            yield from self.needs(inner, 1, within)
        for position, child in enumerate(() if restoring else part.parts):
            yield from self.needs(Copy(child), max(child.min_copies - present.get(position, 0), 0))

    def _pin(self, copy: Copy, depth: int, within: Domain | None) -> Domain | None:
        """Of a gang that is split already, where most of it is."""
        places = (
            self.tree.domain_of(pod.node, depth) for key, pod in copy.pods.items() if key not in self.gone
        )
        counts = Counter(
            place for place in places if place and (not within or place.at(within.depth) is within)
        )
        return counts.most_common(1)[0][0] if counts else None

    def _yardstick(self, children: Sequence[Need]) -> tuple[Shape, int] | None:
        """Only pods that all ask for the same kinds of device are counted so."""
        starting = [child for child in children if child.least]
        shapes = {shape for child in starting for shape in child.pods}
        if not self.scheduler.counts_as_largest or len({shape.extended for shape in shapes}) != 1:
            return None
        sizes = {
            (tuple(each for each in shape.requests if not is_single(each[0])), shape.share)
            for shape in shapes
        }
        if len(sizes) == 1:
            return None
        requests = largest(dict(requests) for requests, _ in sizes)
        share = max((shape.share for shape in shapes if shape.share), default=None)
        share = None if share and share.resource in requests else share
        return shape_of(requests, None, share), sum(child.least for child in starting)


def gangs_wanted(
    part: Part, route: Route = (), above: Part | None = None, times: int = 1
) -> Iterator[tuple[Route, Part, int]]:
    """Each part whose copies can be gangs of their own, and how many such it asks for in all."""
    constraint, copies = on_its_own(part, above), max(part.copies, part.min_copies, not route)
    if apart := times * (copies - part.min_copies * bool(route)):
        yield route, constraint, apart
    for position, child in enumerate(part.parts):
        yield from gangs_wanted(child, (*route, position), constraint, times * copies)
