"""How what is free is spread over the domains of each level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from topoguard.placement.amounts import number
from topoguard.placement.domains import NO_DOMAIN, Layout
from topoguard.placement.nodes import Node
from topoguard.placement.overview_results import Fragmentation
from topoguard.records import record

# Where one of these has run out, no pod can get at the devices.
_VITAL = ("cpu", "memory", "pods")


@record(slots=True)
class _Sum:
    total: int = 0
    free: int = 0
    usable: int = 0
    on_whole_nodes: int = 0


class Tally:
    """It takes one node at a time, so that a server can do other things in between."""

    def __init__(self, layout: Layout, levels: Sequence[str], resources: Sequence[str]) -> None:
        self._layout, self._levels = layout, levels
        self._sums = {resource: [dict[tuple[str, ...], _Sum]() for _ in levels] for resource in resources}

    def add(self, node: Node) -> None:
        path = tuple(self._layout.path_of(node) or ())
        for resource, levels in self._sums.items():
            if not (path and (total := node.allocatable.get(resource))):
                continue
            left = node.free(now=True).amounts
            free = 0 if node.absence or node.passing_taints else left[resource]
            usable = 0 if 0 in map(left.get, _VITAL) else free
            for depth, sums in enumerate(levels):
                if path[depth] != NO_DOMAIN:
                    domain = sums.get(name := path[: depth + 1]) or sums.setdefault(name, _Sum())
                    domain.total += total
                    domain.free += free
                    domain.usable += usable
                    domain.on_whole_nodes += total if usable == total else 0

    def rows(self) -> Iterator[Fragmentation]:
        for resource, levels in self._sums.items():
            for level, sums in zip(self._levels, levels, strict=True):
                if domains := sums.values():
                    whole = [each.free for each in domains if each.usable == each.total]
                    free = sum(each.free for each in domains)
                    yield Fragmentation(
                        level,
                        resource,
                        domains=len(domains),
                        free_domains=len(whole),
                        free=number(resource, free),
                        largest_gang=number(resource, max(each.usable for each in domains)),
                        largest_gang_of_whole_nodes=number(
                            resource, max(each.on_whole_nodes for each in domains)
                        ),
                        stranded=number(resource, free - sum(whole)),
                    )
