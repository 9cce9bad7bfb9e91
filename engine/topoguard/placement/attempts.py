"""One search for a place, in a room of its own."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from topoguard.core.tables import Key
from topoguard.placement.fleet import CLAIM, Fleet
from topoguard.placement.in_order import in_order
from topoguard.placement.needs import Builder, Need
from topoguard.placement.room import Room
from topoguard.placement.search import Outcome, solve
from topoguard.placement.site import Site
from topoguard.records import record

Build = Callable[[Builder], Sequence[Need]]


@record(frozen=True)
class Attempt:
    """To place what a builder makes of some copies."""

    builder: Builder
    build: Build
    need: Need
    room: Room
    outcome: Outcome


def search(
    site: Site, need: Need, now: bool, gone: Collection[Key], builder: Builder | None = None
) -> tuple[Room, Outcome]:
    """If it is not known whether tolerations are added, a place that needs none comes first.

    With the `builder` of one gang, its scheduler's own order is followed if it has one.
    """
    taints = site.capacity().taints
    matters = any(taints[key] for shape in need.pods if shape.access for key in shape.access.presumed)
    adds = matters and site.adds_tolerations()
    for presumes in (False, True) if adds is None else (adds,):
        room = fresh_room(site, need, now, gone, presumes)
        ordered = in_order(room, need, builder) if builder else None
        if (outcome := ordered or solve(room, need, need.tree.cluster)) == "found":
            break
    return room, outcome


def fresh_room(site: Site, need: Need, now: bool, gone: Collection[Key], presumes: bool) -> Room:
    for shape in need.pods:
        site.read_labels(shape.access.label_keys if shape.access else ())
        site.read_labels([shape.share.memory_label] if shape.share and shape.share.memory else ())
    return Room(site, need, now, _with_claims(site.usage(), gone) if now else (), presumes)


def _with_claims(fleet: Fleet, pods: Collection[Key]) -> set[Key]:
    nodes = (fleet.nodes.get(fleet.tenants[key].node) for key in pods if key in fleet.tenants)
    tenants = (pair for node in set(filter(None, nodes)) for pair in node.tenants.items())
    claims = {key for key, each in tenants if key[1].startswith(CLAIM) and (key[0], each.owner) in pods}
    return claims | (fleet.tenants.keys() & pods)
