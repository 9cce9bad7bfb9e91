"""Reading a pod: its size, and what it holds once it is on a node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import NamedTuple, TypeVar

import msgspec

from topoguard.kube.fields import ALIKE, Json
from topoguard.placement.access import Access
from topoguard.placement.affinity import repelled_by
from topoguard.placement.amounts import (
    IN_PARTS,
    WHOLE,
    Amounts,
    amounts_of,
    devices_first,
    is_extended,
    is_single,
    requests_of,
    shown,
)
from topoguard.placement.nodes import Share, Tenant
from topoguard.records import record

T = TypeVar("T")
# A Tenant's requests, and its fields from `volumes` to `priority`.
_Use = tuple[Amounts, tuple[tuple[str, ...], bool | None, str, int]]
# No node has more, and a pod's number decides how long a list grows.
_MOST_SHARED_DEVICES = 1024


class Charge(NamedTuple):
    """What a pod takes of one limit of a ResourceQuota."""

    namespace: str
    quota: str
    key: str
    amount: int


@record(frozen=True, eq=False)
class Shape:
    """All that placing a pod depends on. From `shape_of`, so that pods which are alike have the same one."""

    requests: Amounts
    # None for a yardstick that is held against every node.
    access: Access | None
    share: Share | None
    charges: tuple[Charge, ...]

    @cached_property
    def extended(self) -> frozenset[str]:
        shared = [self.share.resource] if self.share else []
        return frozenset([*shared, *filter(is_extended, dict(self.requests))])

    @cached_property
    def bulk(self) -> tuple[int, ...]:
        """To sort by."""
        requests = dict(self.requests)
        devices = WHOLE * sum(amount for resource, amount in self.requests if is_extended(resource))
        devices += self.share.devices * (self.share.parts or 1) if self.share else 0
        return devices, requests.get("cpu", 0), requests.get("memory", 0)

    @cached_property
    def _digest(self) -> str:
        return blake2b(
            ascii((self.requests, self.access, self.share, self.charges)).encode(), digest_size=12
        ).hexdigest()

    def __repr__(self) -> str:
        return self._digest

    def __str__(self) -> str:
        parts = [
            name if is_single(name) else shown(name, amount)
            for name, amount in self.requests
            if name != "pods"
        ]
        if share := self.share:
            each = f"{share.parts / WHOLE:g}" if share.parts else f"{share.memory}Mi"
            parts.insert(
                0, f"{each} of {'a' if share.devices == 1 else f'each of {share.devices}'} {share.resource}"
            )
        return " + ".join(parts)

    def wants(self, resource: str) -> int:
        """A share that is given as memory has no fixed size, and so counts for nothing here."""
        whole = resource.removesuffix(IN_PARTS)
        amount = dict(self.requests).get(whole, 0)
        if whole == resource:
            return amount
        share = self.share if self.share and self.share.resource == whole else None
        return amount * WHOLE + (share.devices * share.parts if share else 0)


def shape_of(
    requests: Mapping[str, int], access: Access | None, share: Share | None, charges: tuple[Charge, ...] = ()
) -> Shape:
    return _shape(_listed(tuple(requests.items())), access, share, charges)


_shape = lru_cache(maxsize=4096)(Shape)


@lru_cache(maxsize=4096)
def _listed(requests: Amounts) -> Amounts:
    return tuple(sorted((each for each in requests if each[1]), key=lambda each: devices_first(each[0])))


def share_of(annotations: Json, sharing: Mapping[str, str]) -> Share | None:
    """`sharing` names the resource, and the annotations that ask for part of it. Raises ValueError."""
    fraction, memory = annotations.get(sharing["fraction"]), annotations.get(sharing["memory"])
    # Or each container may ask for a quantity of its memory.
    own = [each for key, each in annotations.items() if fnmatchcase(key, sharing.get("containerMemory", ""))]
    if fraction is None and memory is None and not own:
        return None
    try:
        if own and fraction is None and memory is None:
            memory = max(amounts_of({"memory": each})["memory"] for each in own) >> 20
        devices = int(annotations.get(sharing["devices"], 1))
        parts, size = round(float(fraction or 0) * WHOLE), int(memory or 0)
    except (ValueError, OverflowError):
        devices = parts = size = 0
    if not (
        0 < devices <= _MOST_SHARED_DEVICES and (0 < parts < WHOLE) != (size > 0) and not (parts and size)
    ):
        names = [sharing[key] for key in ("fraction", "memory", "devices") if sharing[key] in annotations]
        names += [key for key in annotations if fnmatchcase(key, sharing.get("containerMemory", ""))]
        raise ValueError(
            f"{', '.join(f'{name}={annotations[name]}' for name in names)} is not a share of a device"
        )
    return Share(sharing["resource"], devices, parts, size, sharing["memoryLabel"] if size else "")


def host_ports(spec: Json) -> Iterator[tuple[str, Json]]:
    """Each as a single resource, and as it is written."""
    sidecars = (each for each in spec.get("initContainers", ()) if each.get("restartPolicy") == "Always")
    field = "containerPort" if spec.get("hostNetwork") else "hostPort"
    for container in (*spec.get("containers", ()), *sidecars):
        for port in container.get("ports", ()):
            if port.get(field):
                yield f"host port {port[field]} ({port.get('protocol') or 'TCP'})", port


def tenant_of(pod: Json, sharing: Mapping[str, Mapping[str, str]], marks: Sequence[str] = ()) -> Tenant:
    """`sharing` is by the name of a scheduler. `marks` are the annotations to keep."""
    spec, metadata = pod["spec"], pod["metadata"]
    labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
    if ALIKE in pod:
        # An outline stays in memory, so there is nothing to gain from sharing its texts.
        requests, rest = _known_use(pod[ALIKE], "creationTimestamp" in metadata)
        node, values = spec["nodeName"], tuple(labels.values())
    else:
        requests, rest = _use(spec, pod.get("status"), "creationTimestamp" in metadata)
        node, values = _one(str(spec["nodeName"])), _texts(tuple(labels.values()))
    share, devices, keys = None, (), _one(tuple(labels))
    if annotations and (rules := sharing.get(spec.get("schedulerName", ""))):
        try:
            share = share_of(annotations, rules)
        except ValueError:
            # Anyone can spoil an annotation of a running pod. That must not break the verdicts of all others.
            share = Share(rules["resource"], 1, WHOLE)
    for each in sharing.values():
        if named := _starting_with(each["deviceLabel"], keys):
            devices = tuple(map(labels.get, named))
            # A pod that is on a shared device with no share of it only reserves it for those that have.
            requests = _listed(tuple(pair for pair in requests if pair[0] != each["resource"]))
    fields = (
        node,
        requests,
        _one(str(owners[0].get("name"))) if (owners := metadata.get("ownerReferences")) else "",
        keys,
        values,
        share,
        devices,
        "deletionTimestamp" in metadata,
        bool(spec.get("resourceClaims")),
        (),
        _one(repelled_by(spec, metadata.get("namespace", ""), labels)) if "affinity" in spec else (),
        *rest,
        _one(tuple([(key, str(annotations[key])) for key in marks if key in annotations]))
        if annotations
        else (),
    )
    return tuple.__new__(Tenant, fields)


def _use(spec: Json, status: Json | None, is_stored: bool) -> _Use:
    requests = requests_of(spec, status)
    got_toleration = _got_toleration(spec, is_stored, [*filter(is_extended, requests)])
    requests.update((name, 1) for name, _ in host_ports(spec))
    claims = filter(None, (each.get("persistentVolumeClaim") for each in spec.get("volumes", ())))
    volumes, scheduler = tuple([each["claimName"] for each in claims]), _one(spec.get("schedulerName", ""))
    return _listed(tuple(requests.items())), (
        volumes,
        got_toleration,
        scheduler,
        int(spec.get("priority", 0)),
    )


@lru_cache(maxsize=4096)
def _known_use(alike: bytes, is_stored: bool) -> _Use:
    spec, status = msgspec.json.decode(alike)
    return _use(spec, status, is_stored)


@lru_cache(maxsize=4096)
def _starting_with(start: str, keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key.startswith(start)]


def waiting_pod(pod: Json, marks: Sequence[str]) -> Tenant:
    """One with no node. If it cannot be read it asks for nothing, and its own verdict says why."""
    annotations = pod["metadata"].get("annotations", {})
    kept = tuple([(key, str(annotations[key])) for key in marks if key in annotations])
    try:
        return Tenant("", _listed(tuple(requests_of(pod["spec"]).items())), marks=kept)
    except (AttributeError, KeyError, TypeError, ValueError):
        return Tenant("", (), marks=kept)


def _got_toleration(spec: Json, is_stored: bool, devices: list[str]) -> bool | None:
    """The API server adds it after its own for a node's health, which come after those of the manifest."""
    if not devices:
        return None
    tolerations = spec.get("tolerations", [])
    own = [i for i, each in enumerate(tolerations) if each.get("key") == "node.kubernetes.io/unreachable"]
    added = [{"key": key, "operator": "Exists", "effect": "NoSchedule"} for key in devices]
    if not all(each in tolerations for each in added):
        return False if own or is_stored else None
    return True if own and added[0] in tolerations[own[0] :] else None


@lru_cache(maxsize=16384)
def _one(value: T) -> T:
    """The first of those that are equal. Unlike sys.intern, it lets go of them."""
    return value


@lru_cache(maxsize=16384)
def _texts(values: tuple[object, ...]) -> tuple[str, ...]:
    return tuple([_one(str(value)) for value in values])
