"""Whether an autoscaler could add the nodes that a gang lacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from topoguard.kube.fields import Json
from topoguard.kube.labels import Requirement, equal_to, requirements_in
from topoguard.placement.access import Term
from topoguard.placement.amounts import amounts_of, figure, shown
from topoguard.placement.nodes import Taint
from topoguard.placement.pods import Shape
from topoguard.placement.site import Site, any_of
from topoguard.wording import a_few_of


class Growth(NamedTuple):
    # The pools that could add nodes for it.
    pools: Sequence[str] = ()
    # What may or may not add some.
    doubts: Sequence[str] = ()
    # The limit that keeps those that suit it from adding enough.
    limit: str = ""


def growth_for(site: Site, pods: Mapping[Shape, int], homeless: Sequence[Shape]) -> Growth:
    """`homeless` are the pods that lack room even alone. If there are none, nodes for any pod may help."""
    pools = {
        shape: [each for each in site.listed("node_pools") if _suits(each, shape, site)]
        for shape in homeless or pods
    }
    if not (all if homeless else any)(pools.values()):
        return Growth(doubts=_unshaped(site))
    if limit := next(
        (each for shape in pools for each in _limits(site, pools[shape], shape, pods[shape])), ""
    ):
        return Growth(doubts=_unshaped(site), limit=limit)
    return Growth(list(dict.fromkeys(each["label"] for suited in pools.values() for each in suited)))


def _unshaped(site: Site) -> list[str]:
    doubts = [
        f"{a_few_of(each['groups'])} may grow, and {each['label']} does not say which nodes that adds"
        for each in site.listed("node_groups")
        if each["groups"]
    ]
    # Only a cluster with such an autoscaler has the kind. That cannot be said of where the groups are listed.
    if site.is_forbidden("node_pools"):
        doubts.append("there is no right to see whether an autoscaler could add nodes")
    return doubts


def _suits(pool: Json, shape: Shape, site: Site) -> bool:
    access = shape.access
    assert access
    taints = tuple(Taint(each["key"], each.get("value", ""), each["effect"]) for each in pool["taints"])
    if access.node_name or access.untolerated(taints):
        return False
    if any(_limit(pool, resource) == 0 for resource, _ in shape.requests):
        return False
    offers = (*equal_to(pool["labels"]), *requirements_in(pool["requirements"]))

    def may_hold(wanted: Requirement) -> bool:
        own = [each for each in offers if each.key == wanted.key]
        if listed := [value for each in own if each.operator == "In" for value in each.values]:
            return any(all(each.holds({wanted.key: value}) for each in (wanted, *own)) for value in listed)
        if not (own or any_of(site.settings.provider_labels).match(wanted.key)):
            return wanted.holds({})
        values = wanted.values if wanted.operator == "In" else ()
        return not values or any(all(each.holds({wanted.key: value}) for each in own) for value in values)

    def may_match(term: Term) -> bool:
        return not term.on_fields and all(map(may_hold, term.on_labels))

    choices = (each for each in (access.terms, *(terms for _, terms in access.ties)) if each)
    return all(map(may_hold, access.selector)) and all(any(map(may_match, terms)) for terms in choices)


def _limits(site: Site, pools: Sequence[Json], shape: Shape, count: int) -> Iterator[str]:
    """The pools at their limits, with the nodes of no such pool, must hold what these pods ask for."""
    assert shape.access
    site.read_labels(each["nodeLabel"] for each in pools)
    others = [
        node
        for node in site.capacity().nodes.values()
        if shape.access.admits(node, False)
        and not any(node.labels.get(each["nodeLabel"]) == each["name"] for each in pools)
    ]
    for resource, amount in shape.requests if pools else ():
        if all(resource in each["limits"] for each in pools):
            limit = sum(_limit(each, resource) or 0 for each in pools)
            if limit + sum(node.allocatable.get(resource, 0) for node in others) < amount * count:
                names = a_few_of([each["label"] for each in pools])
                needed = figure(resource, amount * count)
                yield f"{names} may grow only to {shown(resource, limit)}, of {needed} needed"


def _limit(pool: Json, resource: str) -> int | None:
    return amounts_of(pool["limits"]).get(resource)
