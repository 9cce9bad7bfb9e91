"""The running pods that move together, as far as the pods themselves tell."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.access import Access, Toleration
from topoguard.placement.amounts import is_extended
from topoguard.placement.fleet import CLAIM, MARK, OWNER, tag_of
from topoguard.placement.needs import Need
from topoguard.placement.nodes import Node, Tenant
from topoguard.placement.pods import shape_of
from topoguard.placement.room import Room
from topoguard.placement.site import Site
from topoguard.records import record

# Kubernetes puts these labels on the pods of a DaemonSet, and on those of a Deployment.
_OF_DAEMON_SET, _OF_DEPLOYMENT = "pod-template-generation", "pod-template-hash"
ANYWHERE = Access(tolerations=(Toleration("", "Exists", "", ""),))


@record(frozen=True, eq=False)
class Mover:
    """A gang, or a pod that is in none."""

    name: str
    # The kind and name of what has just these pods, if anything does.
    whole: tuple[str, str] | None
    pods: tuple[Key, ...]
    # In parts. Pods that are terminating cost nothing, and need no other place.
    gpus: int
    is_leaving: bool = False


class Kin(NamedTuple):
    """What a pod shares with the rest of its gang. The `kind` of a mere owner is not known."""

    kind: str
    tags: Sequence[tuple[str, str]]


class Movers:
    def __init__(self, site: Site) -> None:
        self.site, self.fleet = site, site.usage()
        self._gpus = [each for each in self.fleet.suppliers if "/" in each and site.is_accelerator(each)]
        self._known: dict[Key, Mover | None] = {}

    def of(self, key: Key) -> Mover | None:
        """None for what stays on its node. A claim goes with its pod."""
        if key[1].startswith(CLAIM):
            key = key[0], self.fleet.tenants[key].owner
        if key not in self._known:
            pod = self.fleet.tenants.get(key)
            if pod and pod.leaving:
                return self._known.setdefault(key, Mover(_name(key), ("Pod", key[1]), (key,), 0, True))
            mover = self._around(key, pod) if pod and not self._stays(key, pod) else None
            for each in mover.pods if mover else [key]:
                self._known.setdefault(each, mover)
        return self._known[key]

    def needs(self, pods: Collection[Key], beside: Need) -> list[Need]:
        """To run again. Only their sizes are known here."""
        tenants = (self.fleet.tenants[key] for key in pods)
        shapes = Counter(shape_of(self._requests(each), ANYWHERE, each.share) for each in tenants)
        return [Need(beside.part, beside.tree, count, shape) for shape, count in shapes.items()]

    def is_sure(self, pods: Collection[Key], room: Room) -> bool:
        """Whether they would start where their `needs` were placed."""
        return False

    def with_claims(self, key: Key) -> Iterator[tuple[Node, Tenant]]:
        pod = self.fleet.tenants[key]
        if node := self.fleet.nodes.get(pod.node):
            yield node, pod
            for (namespace, name), each in node.tenants.items() if node.sliced or pod.has_claims else ():
                if (namespace, each.owner) == key and name.startswith(CLAIM):
                    yield node, each

    def gpus_of(self, key: Key) -> int:
        held = self.with_claims(key)
        return sum(
            node.held_by(each, name) for node, each in held for name in self._gpus if name in node.allocatable
        )

    def mover(self, name: str, whole: tuple[str, str] | None, pods: Collection[Key]) -> Mover:
        return Mover(name, whole, tuple(sorted(pods)), sum(map(self.gpus_of, pods)))

    def alone(self, key: Key) -> Mover:
        return self.mover(_name(key), ("Pod", key[1]), [key])

    def _requests(self, pod: Tenant) -> dict[str, int]:
        return dict(pod.requests)

    def _stays(self, key: Key, pod: Tenant) -> bool:
        """The owner of a static pod is its node."""
        return _OF_DAEMON_SET in pod.label_keys or pod.owner == pod.node

    def _around(self, key: Key, pod: Tenant) -> Mover:
        if not (kin := self._kin(pod)) or len(pods := self._sharing(key, kin)) == 1:
            return self.alone(key)
        (_, name), *copy = kin.tags
        label = f"{kin.kind or 'the pods of'} {key[0]}/{name}"
        return self.mover(f"replica {copy[0][1]} of {label}" if copy else label, None, pods)

    def _kin(self, pod: Tenant) -> Kin | None:
        settings = self.site.settings
        for each in (*settings.replicated, *settings.records, *settings.owners):
            if not (name := tag_of(pod, key := each.key if each.field == "labels" else MARK + each.key)):
                continue
            if not each.copy_key:
                return Kin(each.kind, [(key, name)])
            if copy := tag_of(pod, each.copy_key):
                return Kin(each.kind, [(key, name), (each.copy_key, copy)])
        return Kin("", [(OWNER, pod.owner)]) if pod.owner and _OF_DEPLOYMENT not in pod.label_keys else None

    def _sharing(self, key: Key, kin: Kin) -> list[Key]:
        fellows = self.site.pods(key[0], kin.tags[:1]).items()
        others = (
            each
            for each, pod in fellows
            if not pod.leaving and all(tag_of(pod, tag) == value for tag, value in kin.tags)
        )
        return list(dict.fromkeys([key, *others]))


class DevicesOnly(Movers):
    """Pods come in few sizes by this measure, so hundreds are soon placed, or shown not to fit."""

    def _requests(self, pod: Tenant) -> dict[str, int]:
        return {name: amount for name, amount in pod.requests if name == "pods" or is_extended(name)}


def _name(key: Key) -> str:
    return f"Pod {key[0]}/{key[1]}"
