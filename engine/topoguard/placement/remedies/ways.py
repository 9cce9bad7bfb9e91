"""The ways to make room for one more pod on one node."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import lt
from typing import NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.amounts import IN_PARTS, WHOLE
from topoguard.placement.nodes import Node, Tenant
from topoguard.placement.remedies.movers import Mover

# Shares of a device make fractions.
Amounts = Sequence[float]
# A mover, what it gives, and what it and those after it could give together.
_Offer = tuple[Mover, Amounts, Amounts]
_MOST_WAYS = 24


class Way(NamedTuple):
    gpus: int
    pods: int
    movers: tuple[Mover, ...]


def plus(amounts: Amounts, changes: Iterable[tuple[int, float]], sign: int = 1) -> Amounts:
    result = list(amounts)
    for position, amount in changes:
        result[position] += amount * sign
    return result


def given_back(node: Node, tenant: Tenant, resource: str) -> float:
    parts = node.held_by(tenant, resource.removesuffix(IN_PARTS))
    if resource.endswith(IN_PARTS):
        return parts
    if tenant.share and tenant.share.resource == resource and (shared := node.free(now=True).leftovers):
        # Those that share devices free them only together. A little more makes up for rounding.
        return parts * len(shared) / max(len(shared) * WHOLE - sum(shared), 1) + 1e-9
    return parts / WHOLE


def holders_on(node: Node, resources: Sequence[str]) -> list[Key]:
    """Those that may have some of these."""
    names = {each.removesuffix(IN_PARTS) for each in resources}
    return [
        key
        for key, each in node.tenants.items()
        if each.share or each.claimed or not names.isdisjoint(dict(each.requests))
    ]


def covers(gifts: Mapping[Mover, Amounts], lacks: Amounts) -> Iterator[Way]:
    """Some of the sets whose gifts make up for the lacks. Those with the best bargains come first."""

    def price(mover: Mover) -> tuple[float, float, tuple[Key, ...]]:
        use = sum(min(gift / lack, 1) for gift, lack in zip(gifts[mover], lacks, strict=True))
        return mover.gpus / use, -use, mover.pods

    def is_enough(movers: Iterable[Mover]) -> bool:
        given = [sum(column) for column in zip(*(gifts[each] for each in movers), strict=True)]
        return bool(given) and all(gift >= lack for gift, lack in zip(given, lacks, strict=True))

    offers: list[_Offer] = []
    ahead: Amounts = [0] * len(lacks)
    for each in sorted((each for each in gifts if any(gifts[each])), key=price, reverse=True):
        offers.insert(0, (each, gifts[each], ahead := plus(ahead, enumerate(gifts[each]))))
    found: dict[tuple[Mover, ...], None] = {}
    for movers in islice(_extended((), lacks, offers), _MOST_WAYS):
        for spared in sorted(movers[:-1], key=lambda each: -each.gpus):
            fewer = tuple(each for each in movers if each is not spared)
            movers = fewer if is_enough(fewer) else movers
        found[movers] = None
    for movers in found:
        yield Way(sum(each.gpus for each in movers), sum(len(each.pods) for each in movers), movers)


def _extended(chosen: tuple[Mover, ...], left: Amounts, offers: list[_Offer]) -> Iterator[tuple[Mover, ...]]:
    if max(left) <= 0:
        yield chosen
        return
    for after, (mover, gives, ahead) in enumerate(offers, 1):
        if any(map(lt, ahead, left)):
            return
        if any(gift and lack > 0 for gift, lack in zip(gives, left, strict=True)):
            yield from _extended((*chosen, mover), plus(left, enumerate(gives), -1), offers[after:])
