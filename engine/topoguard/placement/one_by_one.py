"""A scheduler that takes pods one at a time can strand the last, where there was room for all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from topoguard.placement.domains import CLUSTER, Domain
from topoguard.placement.needs import Need
from topoguard.placement.neighbours import by_labels, is_one_per_node
from topoguard.placement.nodes import Node
from topoguard.placement.room import Gauge, Room
from topoguard.records import record

# States times nodes, in the walk through every order.
_MOST_VISITS = 150_000


@record(eq=False)
class _Group:
    """So many pods that are alike, in one domain."""

    need: Need
    gauge: Gauge
    domain: Domain
    pods: int


class Fates(NamedTuple):
    """What some order of placing comes to. None if that is not known."""

    finishes: bool | None
    strands: bool | None


def may_strand(room: Room, need: Need) -> bool:
    """Of a need that is placed in the room. Each constrained part keeps the domain that it got."""
    depths, groups = dict(_depths(need, CLUSTER)), dict[Hashable, _Group]()
    for leaf, node, pods, _ in room.placed:
        assert leaf.shape
        domain = leaf.tree.leaves[node.name].at(depths[leaf])
        groups.setdefault((leaf.shape, domain), _Group(leaf, room.gauge(leaf.shape), domain, 0)).pods += pods
    every = list(groups.values())
    with _emptied(room):
        return (
            not all(_is_safe(room, each, every) for each in every)
            and _Walk(room, every).fates().strands is not False
        )


def cannot_finish(room: Room, need: Need) -> bool:
    """Whether no order places them all, even with no regard to the topology."""
    return _Walk(room, _groups_of(room, need)).fates().finishes is False


def first_come(room: Room, need: Need) -> list[tuple[Need, int]]:
    """The pods that get a node if each takes the first that it can."""
    for group in _groups_of(room, need):
        room.fill(group.need, room.slots_by_node(group.domain, group.gauge), group.pods)
    placed = [(each.need, each.pods) for each in room.placed]
    room.undo(0)
    return placed


def _groups_of(room: Room, need: Need) -> list[_Group]:
    leaves = {each.shape: each for each in need.walk() if each.shape}
    return [
        _Group(leaves[shape], room.gauge(shape), need.tree.cluster, pods) for shape, pods in need.pods.items()
    ]


def _depths(need: Need, above: int) -> Iterator[tuple[Need, int]]:
    yield need, above
    for child in need.children:
        yield from _depths(child, max(above, need.depth))


@contextmanager
def _emptied(room: Room) -> Iterator[None]:
    placed = list(room.placed)
    room.undo(0)
    yield
    for each in placed:
        room.take(each.need, each.node, each.pods)


def _is_safe(room: Room, group: _Group, groups: Sequence[_Group]) -> bool:
    """Whether it has room, whatever the others take first and wherever its own first pod goes."""
    neighbours, access = room.neighbours, room.access(group.gauge.shape)
    others = [each for each in groups if each is not group and _overlap(each.domain, group.domain)]
    if any(each.gauge.shape.share for each in others) or (others and group.gauge.shape.share):
        return False
    lost = sum(each.pods * _most_lost(each.gauge, group.gauge) for each in others)
    if (
        access not in neighbours.coupled
        and room.slots(group.domain, group.gauge, group.pods + lost) >= group.pods + lost
    ):
        return True
    slots = room.slots_by_node(group.domain, group.gauge)
    wide = neighbours.apart(access, slots)[1]
    rivals = {
        each: neighbours.repel(access, room.access(each.gauge.shape)) for each in groups if each is not group
    }
    nodes = [node for each in groups for node in each.domain.node_list()] if any(rivals.values()) else []
    if len(wide) + bool(rivals) > 1 and wide:
        return False
    if not all(is_one_per_node(term.key, set(nodes)) for terms in rivals.values() for term in terms):
        return False

    def lost_on(node: Node) -> int:
        vector = list(room.state(node).vector)
        for other in (each for each in others if each.gauge.lens.admits(node)):
            if (pods := min(other.pods, room.slots_on(node, other.gauge))) and rivals[other]:
                return neighbours.most_apart(access, {node: slots[node]})
            for position, amount in other.gauge.wants:
                vector[position] = max(vector[position] - amount * pods, 0)
        before, after = ({node: count} for count in (slots[node], group.gauge.times(tuple(vector))))
        return neighbours.most_apart(access, before) - neighbours.most_apart(access, after)

    def holds(own: dict[Node, int]) -> bool:
        worst = (
            sum(sorted(map(lost_on, own), reverse=True)[: sum(each.pods for each in others)]) if others else 0
        )
        return (
            neighbours.most_apart(access, own) - (worst if any(rivals.values()) else min(worst, lost))
            >= group.pods
        )

    if not (opening := neighbours.opening(access)):
        return holds(
            {node: count for node, count in slots.items() if wide or neighbours.allows(access, node)}
        )
    keys, firsts = [term.key for term in opening], neighbours.selected_by(opening[0])
    domains = by_labels(slots, keys)
    starts = (
        room.slots_by_node(each.domain, each.gauge)
        for each in groups
        if room.access(each.gauge.shape) in firsts
    )
    return all(
        holds(domains.get(values, {})) for values in {each for one in starts for each in by_labels(one, keys)}
    )


def _overlap(first: Domain, second: Domain) -> bool:
    return first.at(second.depth) is second or second.at(first.depth) is first


def _most_lost(taker: Gauge, loser: Gauge) -> int:
    """How many places of the loser one pod can cost."""
    taken = dict(taker.wants)
    return max(-(-taken.get(position, 0) // amount) for position, amount in loser.wants)


class _Walk:
    """Through every order, taking nodes that no pod could tell apart for one."""

    def __init__(self, room: Room, groups: Sequence[_Group]) -> None:
        self._room, self._groups = room, groups
        self._nodes = [list(room.slots_by_node(each.domain, each.gauge)) for each in groups]
        members = list(map(set, self._nodes))
        every = set[Node]().union(*members)
        keys = {term.key for each in groups for term in room.access(each.gauge.shape).peers.terms()}
        shared = [key for key in keys if not is_one_per_node(key, groups[0].need.tree.cluster.node_list())]
        self._likeness = {
            node: (
                room.state(node),
                tuple(node in each for each in members),
                tuple(map(node.labels.get, shared)),
                room.neighbours.counts_at(node),
            )
            for node in every
        }
        self._held = {node: [0] * len(groups) for node in every}

    def fates(self) -> Fates:
        finishes = strands = False
        kept = len(self._room.placed)
        seen, wanted = set[Hashable](), sum(each.pods for each in self._groups)
        # A stack of its own, since there can be more pods than Python has room for calls.
        stack, has_moved = [self._moves()], False
        while stack and not (finishes and strands) and len(seen) * len(self._held) < _MOST_VISITS:
            if next(stack[-1], None) is None:
                strands |= not has_moved
                stack.pop()
                has_moved = True
            elif len(stack) == wanted:
                finishes = has_moved = True
            elif (state := frozenset(Counter(map(self._sign, self._held)).items())) in seen:
                has_moved = True
            else:
                seen.add(state)
                stack.append(self._moves())
                has_moved = False
        self._room.undo(kept)
        return Fates(finishes or (None if stack else False), strands or (None if stack else False))

    def _sign(self, node: Node) -> Hashable:
        return self._likeness[node], tuple(self._held[node])

    def _moves(self) -> Iterator[Node]:
        """Places one more pod in each way in turn."""
        room, kept = self._room, len(self._room.placed)
        for position, (group, nodes) in enumerate(zip(self._groups, self._nodes, strict=True)):
            if sum(self._held[node][position] for node in nodes) == group.pods:
                continue
            for node in {self._sign(each): each for each in nodes}.values():
                if room.take(group.need, node, 1):
                    self._held[node][position] += 1
                    yield node
                    self._held[node][position] -= 1
                    room.undo(kept)
