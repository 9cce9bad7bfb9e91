"""Which running Pods belong to which copy of which part of a gang, and whether they keep its constraints."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import field
from functools import cache

from topoguard.cel import CelError
from topoguard.cel.library.regex import compiled
from topoguard.core.tables import Key
from topoguard.kube.fields import Json
from topoguard.placement.demands import Demand, Part
from topoguard.placement.nodes import Tenant
from topoguard.placement.site import Site
from topoguard.records import record
from topoguard.wording import a_few_of, counted

_LITERAL, _ESCAPE = re.compile(r"(?:[^\\.+*?()|\[\]{}^$]|\\\W)*"), re.compile(r"\\(.)")
# The positions that lead from the root to a part.
Route = tuple[int, ...]


@record(eq=False)
class Copy:
    """One copy of a part. A copy beyond its part's minimum is a gang of its own, and no other's `inner`."""

    part: Part
    route: Route = ()
    # The values of the labels that tell copies apart, from the root down.
    numbers: tuple[str, ...] = ()
    # Whether its part no longer asks for a copy of this number.
    surplus: bool = False
    pods: dict[Key, Tenant] = field(default_factory=dict)
    inner: dict[tuple[int, tuple[str, ...]], Copy] = field(default_factory=dict)

    def walk(self) -> Iterator[Copy]:
        yield self
        for copy in self.inner.values():
            yield from copy.walk()

    def __str__(self) -> str:
        if not self.numbers:
            return self.part.label
        replica = f"replica {'.'.join(self.numbers)}"
        return replica if self.part.label == "each replica" else f"{self.part.label} ({replica})"


def on_its_own(part: Part, above: Part | None) -> Part:
    """A copy that starts apart from the rest takes the constraint above it, if it has none."""
    if above and not (part.required or part.preferred):
        return part._replace(required=above.required, preferred=above.preferred)
    return part


def literals_of(gang: Json) -> dict[str, str]:
    """The labels of its pods that can have only one value."""
    return {
        key: _ESCAPE.sub(lambda each: each[1], text)
        for key, text in gang["podLabels"].items()
        if _LITERAL.fullmatch(text)
    }


def pods_of(site: Site, gang: Json, namespace: str) -> dict[Key, Tenant]:
    """None for a gang that does not say which labels they have."""
    pods = site.pods(namespace, literals_of(gang).items()) if gang["podLabels"] else {}
    return {name: pod for name, pod in pods.items() if is_member(gang, pod.label, pod.owner)}


def is_member(gang: Json, label: Callable[[str], str | None], owner: str) -> bool:
    if owner and "podOwner" in gang and not _matches(gang["podOwner"], owner):
        return False
    return bool(gang["podLabels"]) and all(
        _matches(text, label(key)) for key, text in gang["podLabels"].items()
    )


def gangs_running(site: Site, gang: Json, demand: Demand, pods: Mapping[Key, Tenant]) -> list[Copy]:
    """Each gang that has a running Pod. One that is terminating has left its gang."""
    matches, dealer = cache(_matches), _Dealer(site, demand)
    found: dict[tuple[Route, tuple[str, ...]], Copy] = {}

    def has(pod: Tenant, written: Json) -> bool:
        return all(matches(pattern, pod.label(key)) for key, pattern in written["podLabels"].items())

    for key, pod in pods.items():
        if pod.leaving:
            continue
        steps = [(gang, demand.root, -1)]
        while steps[-1][1].parts:
            children = zip(
                steps[-1][0]["parts"], steps[-1][1].parts, range(len(steps[-1][1].parts)), strict=True
            )
            if not (step := next((each for each in children if has(pod, each[0])), None)):
                break
            steps.append(step)
        for copy in _copies_of(pod, steps, found, dealer):
            copy.pods[key] = pod
    return [found[key] for key in sorted(found)]


class _Dealer:
    """Copies that no label tells apart are filled one after another, from the pods of one domain."""

    def __init__(self, site: Site, demand: Demand) -> None:
        self._site, self._levels = site, dict((demand.topology and demand.topology.levels) or ())
        self._dealt: Counter[Hashable] = Counter()
        self._numbers: dict[Hashable, dict[Hashable, int]] = {}

    def number(self, pod: Tenant, part: Part, place: Hashable) -> tuple[str, ...]:
        if part.copies <= 1 or part.required not in self._levels:
            return ()
        keys = list(self._levels.values())[: list(self._levels).index(part.required) + 1]
        node = self._site.node(pod.node, keys)
        domain = place, tuple(node and node.labels.get(key) for key in keys)
        copy, numbers = (domain, self._dealt[domain] // _size(part)), self._numbers.setdefault(place, {})
        self._dealt[domain] += 1
        return (str(numbers.setdefault(copy, len(numbers))),)


def _size(part: Part) -> int:
    return max(part.pods.most if part.pods else sum(each.copies * _size(each) for each in part.parts), 1)


def _copies_of(
    pod: Tenant,
    steps: list[tuple[Json, Part, int]],
    found: dict[tuple[Route, tuple[str, ...]], Copy],
    dealer: _Dealer,
) -> list[Copy]:
    """From the gang that it is in, down to its pod set."""
    chain: list[Copy] = []
    route: Route = ()
    numbers: tuple[str, ...] = ()
    constraint, surplus = None, False
    for written, part, position in steps:
        own = tuple(pod.label(key) or "" for key in written["copyLabels"])
        own = own or dealer.number(pod, part, (route, position, numbers))
        number = int(own[-1]) if own and own[-1].isdecimal() and len(own[-1]) < 19 else -1
        route, numbers = route + (position,) * (position >= 0), numbers + own
        constraint, surplus = on_its_own(part, constraint), surplus or number >= max(part.copies, 1)
        if not chain or number >= part.min_copies:
            chain = [found.setdefault((route, numbers), Copy(constraint, route, numbers, surplus))]
        else:
            chain.append(chain[-1].inner.setdefault((position, own), Copy(part, route, numbers, surplus)))
    return chain


def _matches(pattern: str, value: str | None) -> bool:
    if value is None or _LITERAL.fullmatch(pattern):
        return value == _ESCAPE.sub(lambda each: each[1], pattern)
    try:
        return bool(compiled(pattern).fullmatch(value.encode(errors="replace")))
    except (CelError, ValueError):
        # A library has put a name into it as it is. No label can have such a value.
        return False


@record(frozen=True)
class Split:
    """A copy whose pods are in several domains of the level that it requires."""

    copy: Copy
    # By the name of each domain, its pods.
    domains: Mapping[str, list[Key]]

    def __str__(self) -> str:
        return f"{self.copy} requires one {self.copy.part.required}, but has {self.places}"

    @property
    def places(self) -> str:
        return a_few_of([f"{counted(len(pods), 'pod')} {name}" for name, pods in self.domains.items()])


def splits(site: Site, gangs: list[Copy], levels: Mapping[str, str]) -> tuple[list[Split], list[str]]:
    """And the nodes that pods are on which are not in view. `levels` gives each name's label, in order."""
    keys, found, unseen = list(levels.values()), [], set()
    for copy in (copy for gang in gangs for copy in gang.walk() if copy.part.required in levels):
        wanted = keys[: list(levels).index(copy.part.required) + 1]
        places: dict[tuple[str, ...], list[Key]] = {}
        on_one_node = len({pod.node for pod in copy.pods.values()}) == 1
        for key, pod in () if on_one_node else copy.pods.items():
            if not (node := site.node(pod.node, wanted)):
                unseen.add(pod.node)
            elif missing := [label for label in wanted if label not in node.labels]:
                places.setdefault((f"on {node.name}, which lacks {missing[0]}",), []).append(key)
            else:
                places.setdefault(("in ", *(node.labels[label] for label in wanted)), []).append(key)
        if len(places) > 1:
            # The last names will do, unless they are what the domains have in common.
            start = -1 if len({place[-1] for place in places}) == len(places) else 1
            names = {
                place[0] + "/".join(place[1:][start:] if start < 0 else place[1:]): pods
                for place, pods in sorted(places.items())
            }
            found.append(Split(copy, names))
    return found, sorted(unseen)
