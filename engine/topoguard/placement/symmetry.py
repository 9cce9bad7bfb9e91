"""Which domains are interchangeable for one gang. Memory that no pod could use makes no difference."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from fractions import Fraction
from math import gcd

from topoguard.placement.amounts import IN_PARTS
from topoguard.placement.domains import Domain
from topoguard.placement.needs import Need
from topoguard.placement.nodes import Node, Vector
from topoguard.placement.room import Room


class Symmetry:
    def __init__(self, room: Room, need: Need) -> None:
        self._room = room
        self._pins = {each.pin for each in need.walk()}
        pods = Counter(need.pods) + Counter(dict(each.yardstick for each in need.walk() if each.yardstick))
        self._lenses = list(dict.fromkeys(room.gauge(shape).lens for shape in pods))
        self._shares = {shape.share for shape in pods if shape.share}
        wants = {shape: tuple(map(shape.wants, room.resources)) for shape in pods}
        self._units = [gcd(*column) or 1 for column in zip(*wants.values(), strict=True)]
        # The first resource, a device if there is one, limits the others: by so much for each of it, and so
        # much for the pods that take none of it.
        self._ratios, self._extras = [], []
        for position in range(len(room.resources)):
            ratio = max(
                (Fraction(each[position], each[0]) for each in wants.values() if each[0]), default=Fraction()
            )
            self._ratios.append(ratio.as_integer_ratio())
            self._extras.append(
                sum(each[position] * pods[shape] for shape, each in wants.items() if not each[0])
            )
        self._is_exact = [
            bool(self._shares) and (name.endswith(IN_PARTS) or f"{name}{IN_PARTS}" in room.resources)
            for name in room.resources
        ]
        self._numbers: dict[Hashable, int] = {}
        self._unchanged: dict[Domain, dict[object, object]] = {}

    def of(self, domain: Domain) -> Hashable:
        """The same for siblings that could swap all that is yet to be placed in them."""
        if len(self._room.trees) > 1:
            # What one topology cannot tell apart, another may.
            return domain
        known = self._room.changed.get(domain)
        known = self._unchanged.setdefault(domain, {}) if known is None else known
        if self not in known:
            if domain in self._pins or not domain.parent or not domain.parent.parent:
                content: Hashable = domain
            elif domain.node:
                content = self._of_node(domain.node)
            else:
                content = domain.depth, frozenset(Counter(map(self.of, domain.parts)).items())
            known[self] = self._numbers.setdefault(content, len(self._numbers))
        return known[self]

    def _of_node(self, node: Node) -> Hashable:
        vector, leftovers = self._room.state(node)
        admitted = tuple(lens.admits(node) for lens in self._lenses)
        shares = tuple(share.parts_on(node.labels) for share in self._shares)
        held = tuple(self._room.holds(node, rivals) for rivals in self._room.rivals)
        return (self._usable(vector), leftovers, admitted, shares, held) if any(admitted + held) else None

    def _usable(self, vector: Vector) -> Vector:
        limits = zip(vector, self._ratios, self._extras, self._units, self._is_exact, strict=True)
        return tuple(
            amount if is_exact else min(amount, vector[0] * above // below + extra) // unit
            for amount, (above, below), extra, unit, is_exact in limits
        )
