"""What a part needs against what the closest domains offer, in words."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from topoguard.placement.amounts import figure, shown
from topoguard.placement.bounds import Bound, Bounds, Copies, Slots, Sum
from topoguard.placement.domains import CLUSTER, Domain
from topoguard.placement.needs import Need
from topoguard.placement.nodes import Node
from topoguard.placement.obstacles import Gate
from topoguard.placement.room import Lens, lens_of
from topoguard.records import record
from topoguard.wording import a_few_of, counted


@record(frozen=True)
class Shortfall:
    """A need that fits in no domain of `start`."""

    need: Need
    start: Domain
    bounds: Bounds

    def closest(self, bound: Bound, count: int) -> list[tuple[int, Domain]]:
        """The domains that offer the most, with how much."""
        best: list[tuple[int, Domain]] = []
        stack = [self.start]
        while stack:
            domain = stack.pop()
            if len(best) == count and self.bounds.ceiling(bound, domain, self.need.depth) <= best[-1][0]:
                continue
            if domain.depth < self.need.depth:
                stack += reversed(domain.parts)
            else:
                best.append((self.bounds.offer(bound, domain), domain))
                best = sorted(best, key=lambda pair: -pair[0])[:count]
        return best

    def tightest(self) -> tuple[Bound, bool]:
        """The first bound that no domain meets, and True; or else the first of all."""
        bounds = [*self.bounds.of(self.need), *self.bounds.yardstick(self.need)]
        unmet = (each for each in bounds if all(offer < each.amount for offer, _ in self.closest(each, 1)))
        bound = next(unmet, None)
        return bound or bounds[0], bool(bound)

    def __str__(self) -> str:
        """To follow the label of the part."""
        bound, is_unmet = self.tightest()
        if not (closest := self.closest(bound, 1)):
            return f"needs {self.wanted(bound)} {self.where}, but no node is inside the topology"
        [(offer, domain)] = closest
        if is_unmet:
            offered = self.offered(bound, offer, domain) + self._barred(bound)
            is_of_all = self.need.is_summed and bound not in self.bounds.of(self.need)
            why = ", since all its pods count here and not only its minimum" if is_of_all else ""
            return f"needs {self.wanted(bound)} {self.where}{why}; {offered}"
        name = self.need.tree.name_of(domain) if domain.depth >= 0 else "the cluster"
        summed = self.bounds.yardstick(self.need) if self.need.is_summed else ()
        for other in (*self.bounds.of(self.need), *summed):
            if (offer := self.bounds.offer(other, domain)) < other.amount:
                return (
                    f"must be {self.where}, but none has all of its resources at once: {name} has the "
                    f"{self.wanted(bound)}, but of {self.wanted(other)} it {self._has(other, offer)}"
                )
        packing = "has that in all, but not on nodes that hold its pods whole"
        return f"needs {self.wanted(bound)} {self.where}; {name} {packing}"

    @property
    def where(self) -> str:
        need = self.need
        if need.pin:
            return f"in {self.level} {need.tree.name_of(need.pin)}, where its other pods run"
        if need.depth >= 0:
            return f"in one {self.level}"
        return "at once" if need.depth == CLUSTER else "inside the topology"

    @property
    def gate(self) -> Gate:
        bound, room = self.tightest()[0], self.bounds.room
        claimed = {resource for shape in self.need.pods for resource in room.access(shape).claimed}
        is_short = isinstance(bound, Sum) and room.resources[bound.position]
        return "devices" if is_short in claimed else "nodes"

    @property
    def level(self) -> str:
        return self.need.part.required

    def wanted(self, bound: Bound) -> str:
        more = " more" * bool(self.need.pin)
        if isinstance(bound, Sum):
            return shown(self.bounds.room.resources[bound.position], bound.amount, more)
        if isinstance(bound, Copies):
            part = bound.need.part
            alike = [each.part.label for each in self.need.children if each.likeness == bound.need.likeness]
            room = (
                f"room for {bound.amount} replicas of {a_few_of(list(dict.fromkeys(alike)))}"
                if bound.amount > 1
                else f"room for {part.label}"
            )
            return room + (
                f" ({'each ' * (bound.amount > 1)}in one {part.required})" if part.required else ""
            )
        if bound.of_devices:
            return f"{bound.amount}{more} times {bound.gauge.shape} (each on one node)"
        leaves = [each for each in self.need.walk() if each.shape]
        names = list(dict.fromkeys(each.part.label for each in leaves if each.shape is bound.gauge.shape))
        whose = f" ({a_few_of(names)})" if names and len(leaves) > 1 else ""
        size = str(bound.gauge.shape)
        return counted(bound.amount, f"{more} whole pod".strip()) + (size and f" of {size}") + whose

    def offered(self, bound: Bound, offer: int, domain: Domain) -> str:
        if self.need.pin or domain.depth < 0:
            return f"{'the cluster' if domain.depth == CLUSTER else 'it'} {self._has(bound, offer)}"
        which = "closest" if self.bounds.room.now else "largest"
        return f"the {which}, {self.need.tree.name_of(domain)}, {self._has(bound, offer)}"

    def _has(self, bound: Bound, offer: int) -> str:
        room = self.bounds.room
        if isinstance(bound, Sum):
            return f"has {figure(room.resources[bound.position], offer)}{' free' * room.now}"
        return f"has room for {offer}"

    def _barred(self, bound: Bound) -> str:
        """The nodes that they select and that would make up for it, if the pods could use them."""
        tree = self.need.tree
        if isinstance(bound, Copies):
            return ""
        lens = bound.lens if isinstance(bound, Sum) else bound.gauge.lens
        selected = lens_of(lens.accesses, lens.resources, lens.now, True)
        unbarred: Bound = (
            replace(bound, lens=selected)
            if isinstance(bound, Sum)
            else Slots(bound.amount, bound.gauge._replace(lens=selected))
        )
        [(offer, domain)] = self.closest(unbarred, 1)
        if offer >= bound.amount and (reasons := barred_nodes(domain.node_list(), lens)):
            name = f"{self.level.capitalize()} {tree.name_of(domain)}"
            return (
                f". {name} would do, but for {reasons}" if domain.depth >= 0 else f", not counting {reasons}"
            )
        if self.need.depth > CLUSTER and not self.need.pin and self.bounds.offer(bound, tree.outside, 1):
            names = [
                name
                for name, leaf in sorted(tree.outside.children.items())
                if self.bounds.offer(bound, leaf, 1)
            ]
            return f". Outside the topology, and so not counted: {a_few_of(names)}"
        return ""


def barred_nodes(nodes: list[Node], lens: Lens) -> str:
    """Such as `2 nodes cordoned`."""
    accesses = sorted(filter(None, lens.accesses), key=repr)
    refusals = (
        [each.refusal(node, lens.now) for each in accesses if each.selects(node)]
        for node in nodes
        if not lens.admits(node)
    )
    reasons = Counter(each[0] for each in refusals if each)
    return a_few_of([f"{counted(count, 'node')} {reason}" for reason, count in reasons.most_common()])
