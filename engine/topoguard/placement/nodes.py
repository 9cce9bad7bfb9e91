"""A node with what runs on it: what it could ever give, and what it has free."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import TYPE_CHECKING, NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.amounts import IN_PARTS, UNLIMITED, WHOLE, Amounts, add, is_single
from topoguard.records import record

if TYPE_CHECKING:
    from topoguard.placement.affinity import PodTerm

Vector = tuple[int, ...]
# Every real node reports these, so where a manifest leaves one out it is not known to be short.
_ALWAYS_REPORTED = ("cpu", "memory", "pods", "ephemeral-storage")


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}{self.value and '='}{self.value}:{self.effect}"


class Share(NamedTuple):
    """The same part of each of some devices: so many `parts`, or else so much of its `memory`."""

    resource: str
    devices: int
    parts: int = 0
    memory: int = 0
    memory_label: str = ""

    def parts_on(self, labels: Mapping[str, str]) -> int | None:
        """None if the node does not say how much memory a device has."""
        if self.parts:
            return self.parts
        size = labels.get(self.memory_label, "")
        return -(-self.memory * WHOLE // int(size)) if size.isdecimal() and int(size) else None


class Tenant(NamedTuple):
    """A bound Pod, or the devices of a claim. There are many, so its parts are shared with its likes."""

    node: str
    requests: Amounts
    # The name of its owner, which for a claim is a Pod.
    owner: str = ""
    label_keys: tuple[str, ...] = ()
    label_values: tuple[str, ...] = ()
    share: Share | None = None
    # Which shared devices it is on, if that is known.
    devices: tuple[str, ...] = ()
    leaving: bool = False
    has_claims: bool = False
    # Of a claim: the names of the devices that it holds.
    claimed: tuple[str, ...] = ()
    # Its required anti-affinity, and the PersistentVolumeClaims that it mounts.
    repels: tuple[PodTerm, ...] = ()
    volumes: tuple[str, ...] = ()
    # Whether it shows that the API server adds tolerations for devices. None if it shows nothing.
    got_toleration: bool | None = None
    scheduler: str = ""
    priority: int = 0
    # The annotations that tell of its queue.
    marks: tuple[tuple[str, str], ...] = ()

    @property
    def labels(self) -> dict[str, str]:
        return dict(zip(self.label_keys, self.label_values, strict=True))

    def label(self, key: str) -> str | None:
        return self.label_values[self.label_keys.index(key)] if key in self.label_keys else None


class Free(NamedTuple):
    amounts: Mapping[str, int]
    # The parts that are left of each device that is being shared.
    leftovers: tuple[int, ...] = ()
    # The single resources that are in use.
    taken: frozenset[str] = frozenset()

    def vector(self, resources: tuple[str, ...]) -> Vector:
        return tuple(
            [self.amounts[each] if each in self.amounts else self._other(each) for each in resources]
        )

    def _other(self, resource: str) -> int:
        if resource.endswith(IN_PARTS):
            return self.vector((resource.removesuffix(IN_PARTS),))[0] * WHOLE + sum(self.leftovers)
        if is_single(resource):
            return int(resource not in self.taken)
        return UNLIMITED if not self.amounts or resource in _ALWAYS_REPORTED else 0


class Device(NamedTuple):
    """A whole device of a ResourceSlice. Its partitions count as the same one."""

    resource: str
    name: str


@record(slots=True, eq=False)
class Node:
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    # With the devices of its ResourceSlices. Empty if its manifest does not say.
    allocatable: Mapping[str, int] = field(default_factory=dict)
    # The resources that it has through ResourceSlices, and those that it has in no other way.
    sliced: frozenset[str] = frozenset()
    only_sliced: frozenset[str] = frozenset()
    taints: tuple[Taint, ...] = ()
    passing_taints: tuple[Taint, ...] = ()
    # Why it takes no pods for now, such as `cordoned`.
    absence: str = ""
    tenants: dict[Key, Tenant] = field(default_factory=dict)
    # By each name that its slices list, the whole device which that takes, if any; and those with a taint.
    devices: Mapping[str, Device | None] | None = None
    tainted: frozenset[Device] = frozenset()
    _free: Free | None = None

    def forget_free(self) -> bool:
        """Whether it was known. If not, no total can rest on it."""
        known, self._free = self._free is not None, None
        return known

    def free(self, now: bool) -> Free:
        """Now, or else with nothing running."""
        if not now:
            return Free(self.allocatable)
        if self._free is None:
            self._free = self.free_beside(self.tenants)
        return self._free

    def free_beside(self, tenants: Mapping[Key, Tenant]) -> Free:
        left, sharers, taken, held = dict(self.allocatable), [], set(), set(self.tainted)
        for tenant in tenants.values():
            requests = tenant.requests
            if tenant.claimed and self.devices:
                held.update(self._claimed(tenant))
                requests = tuple(each for each in requests if is_single(each[0]))
            for resource, amount in requests:
                if resource in left:
                    left[resource] -= amount
                elif is_single(resource):
                    taken.add(resource)
            if tenant.share:
                sharers.append(tenant)
        add(left, ((each.resource, -1) for each in held))
        leftovers = self._leftovers(sharers) if sharers else ()
        if sharers and sharers[0].share and sharers[0].share.resource in left:
            left[sharers[0].share.resource] -= len(leftovers)
        return Free(
            {resource: max(amount, 0) for resource, amount in left.items()}, leftovers, frozenset(taken)
        )

    def held_by(self, tenant: Tenant, resource: str) -> int:
        """In parts of a device, since it may share them."""
        share = tenant.share if tenant.share and tenant.share.resource == resource else None
        shared = share.devices * (share.parts_on(self.labels) or WHOLE) if share else 0
        if tenant.claimed and self.devices and not is_single(resource):
            return WHOLE * sum(each.resource == resource for each in self._claimed(tenant))
        return shared + WHOLE * dict(tenant.requests).get(resource, 0)

    def _claimed(self, tenant: Tenant) -> set[Device]:
        return set(filter(None, map((self.devices or {}).get, tenant.claimed)))

    def _leftovers(self, sharers: list[Tenant]) -> tuple[int, ...]:
        """Pods that do not say which devices they are on are taken to be packed tightly, largest first."""
        named, unnamed = dict[str, int](), []
        for tenant in sharers:
            assert tenant.share
            parts = min(tenant.share.parts_on(self.labels) or WHOLE, WHOLE)
            if tenant.devices:
                add(named, ((device, parts) for device in tenant.devices))
            else:
                unnamed.append((parts, tenant.share.devices))
        leftovers = tuple(sorted(max(WHOLE - used, 0) for used in named.values()))
        for parts, devices in sorted(unnamed, reverse=True):
            leftovers = after_sharing(leftovers, parts, devices)
        return leftovers


def after_sharing(leftovers: tuple[int, ...], parts: int, devices: int) -> tuple[int, ...]:
    """It takes the fullest devices that have room, and then fresh ones, which make the result longer."""
    result = []
    for left in leftovers:
        takes = devices > 0 and left >= parts
        result.append(left - parts * takes)
        devices -= takes
    return tuple(sorted(result + [WHOLE - parts] * devices))
