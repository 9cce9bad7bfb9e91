"""The cluster as one evaluation sees it: the fleet, its bundle's settings, and a note of what it reads."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from fnmatch import translate
from functools import cache
from typing import TYPE_CHECKING, Any

from topoguard.cel import CelError
from topoguard.core.definitions import Input
from topoguard.core.frame import Frame
from topoguard.core.inputs import read_all, read_indexed, read_one, table_of
from topoguard.core.tables import AllObjects, DerivedPart, Key, Table
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind
from topoguard.kube.labels import NAME_LABEL
from topoguard.placement.domains import Layout, Tree, layout_of
from topoguard.placement.fleet import (
    ANY_TENANT,
    CAPACITY,
    CLAIM,
    EVIDENCE,
    LABEL,
    LABELLED,
    PLACE,
    REPELLERS,
    ROSTER,
    USAGE,
    Fleet,
)
from topoguard.placement.nodes import Node, Tenant
from topoguard.placement.settings import Settings

if TYPE_CHECKING:
    from topoguard.placement.affinity import PodTerm
    from topoguard.placement.listings import Listing


@cache
def any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Of patterns as a shell has them."""
    return re.compile("|".join(map(translate, patterns)) or "(?!)")


class Site:
    def __init__(self, scope: Frame, settings: Settings) -> None:
        self.settings, self.scope = settings, scope
        nodes = table_of(scope, settings.nodes)
        key = (Fleet, settings.pods, settings.passing_taints)
        if key not in nodes.derived:
            nodes.derived[key] = Fleet(settings.passing_taints)
        self._fleet: Fleet = nodes.derived[key]

    def roster(self) -> Fleet:
        self._read("nodes", self._fleet.node_changed, ROSTER)
        self._read("slices", self._fleet.slice_changed, ROSTER)
        return self._fleet

    def capacity(self) -> Fleet:
        self._read("nodes", self._fleet.node_changed, CAPACITY)
        self._read("slices", self._fleet.slice_changed, CAPACITY)
        return self._fleet

    def usage(self) -> Fleet:
        self._read("nodes", self.capacity().node_changed, USAGE)
        self.read_labels(each["memoryLabel"] for each in self.settings.sharing.values())
        self._read("pods", self._fleet.pod_changed, USAGE)
        self._read("claims", self._fleet.claim_changed, USAGE)
        return self._fleet

    def tree(self, layout: Layout) -> Tree:
        self.read_labels([*layout.keys, *(each.key for each in layout.selector)])
        return self.capacity().tree(layout)

    def tree_of(self, topology: Json) -> Tree:
        self.listing(topology)
        return self.tree(layout_of(topology))

    def listing(self, topology: Json | None) -> Listing | None:
        """If it lists its domains, the nodes have the labels of its levels only after this."""
        return self._fleet.listing(topology) if topology and "domains" in topology else None

    def read_labels(self, keys: Iterable[str]) -> None:
        self._fleet.keys_in_use.update(keys := list(keys))
        self._read("nodes", self._fleet.node_changed, *((LABEL, key) for key in keys))

    def node(self, name: str, keys: Iterable[str]) -> Node | None:
        """To read these of its labels."""
        self._fleet.keys_in_use.update(keys)
        self._read("nodes", self._fleet.node_changed, (PLACE, name))
        return self._fleet.nodes.get(name)

    def pods(self, namespace: str, labels: Iterable[tuple[str, str]]) -> dict[Key, Tenant]:
        """Those with the rarest of these labels, which include all that have every one."""
        self._read("pods", self._fleet.pod_changed)
        if self.is_forbidden("pods"):
            return {}
        found = {
            label: self._fleet.labelled(namespace, *label) for label in reversed(list(labels) or [("", "")])
        }
        rarest = min(found, key=lambda label: len(found[label]))
        self._read("pods", self._fleet.pod_changed, (LABELLED, namespace, *rarest))
        return {key: self._fleet.tenants[key] for key in sorted(found[rarest])}

    def pods_matching(self, term: PodTerm) -> dict[Key, Tenant]:
        first = term.selectors[0]
        if first.namespace_selector is None:
            exact = [
                (each.key, each.values[0])
                for each in first.labels
                if each.operator == "In" and len(each.values) == 1
            ]
            pods = {key: pod for name in first.namespaces for key, pod in self.pods(name, exact).items()}
        else:
            self._read("pods", self._fleet.pod_changed)
            self.scope.read(table := self.table("pods"), AllObjects(table))
            pods = {key: pod for key, pod in self._fleet.tenants.items() if not key[1].startswith(CLAIM)}
        return {
            key: pod for key, pod in pods.items() if term.matches(key[0], pod.labels, self.namespace_labels)
        }

    def repellers(self, namespace: str) -> dict[PodTerm, set[Key]]:
        """The anti-affinity that may be aimed at pods there, with the running Pods that have it."""
        self._read("pods", self._fleet.pod_changed, (REPELLERS, namespace), (REPELLERS, ""))
        return self._fleet.repellers.get(namespace, {}) | self._fleet.repellers.get("", {})

    def namespace_labels(self, name: str) -> Mapping[str, str]:
        return {NAME_LABEL: name, **(self.get("namespaces", name) or {})}

    def adds_tolerations(self) -> bool | None:
        """Whether a pod that requests a device gets to tolerate its taint. None if nothing shows it."""
        if self.settings.tolerates_extended is not None:
            return self.settings.tolerates_extended
        self._read("pods", self._fleet.pod_changed, EVIDENCE)
        if self._fleet.evidence[False]:
            return False
        self.read_labels(keys := self.settings.tolerating_labels)
        is_provided = (key in node.labels for node in self.roster().nodes.values() for key in keys)
        return True if self._fleet.evidence[True] or any(is_provided) else None

    def has_capacity(self) -> bool:
        return any(self.capacity().suppliers.values())

    def has_pods(self) -> bool:
        self._read("pods", self._fleet.pod_changed, ANY_TENANT)
        return bool(self.table("pods").rows)

    def table(self, name: str) -> Table:
        return self.table_of(getattr(self.settings, name))

    def table_of(self, source: Input) -> Table:
        self.scope.read(table := table_of(self.scope, source))
        return table

    def get(self, name: str, *key: str) -> Any:
        return self.get_from(getattr(self.settings, name), *key)

    def get_from(self, source: Input | None, *key: str) -> Any:
        return source and read_one(self.scope, source, *key).value

    def listed(self, name: str) -> list[Any]:
        return self.listed_from(getattr(self.settings, name))

    def listed_from(self, source: Input | None) -> list[Any]:
        return read_all(self.scope, source) if source else []

    def lookup(self, name: str, index: str, entry: str) -> list[Any]:
        return (
            read_indexed(self.scope, source, index, entry) if (source := getattr(self.settings, name)) else []
        )

    def names(self, name: str, namespace: str = "") -> list[str]:
        rows = self.table(name).rows if self.listed(name) else {}
        return [own for space, own in rows if space == namespace]

    def is_forbidden(self, name: str) -> bool:
        return bool(getattr(self.settings, name)) and self.table(name).forbidden

    @property
    def fleet_kinds(self) -> set[Kind]:
        sources = self.settings.nodes, self.settings.slices, self.settings.pods, self.settings.claims
        return {each.query.resource.kind for each in sources if each and each.query}

    @property
    def is_cluster(self) -> bool:
        return self.scope.view.is_cluster

    def is_accelerator(self, resource: str) -> bool:
        return bool(any_of(self.settings.accelerators).match(resource))

    def _read(self, name: str, follower: Any, *parts: Hashable) -> None:
        self.follow(getattr(self.settings, name), follower, *parts)

    def follow(self, source: Input | None, follower: Any, *parts: Hashable) -> None:
        """The reader is told of a change to these parts of what the follower keeps."""
        if not source:
            return
        table = table_of(self.scope, source)
        self.scope.read(table, *(DerivedPart(table, part) for part in parts), whole=True)
        try:
            table.follow(follower)
        except KeyError as error:
            hint = "if it is from a copy of a built-in bundle, copy that again"
            raise CelError(f"the projection of inputs.{table.input.name} lacks {error}", hint) from None


def with_site(call: Callable[..., Any] | None, scope: Frame, settings: Settings, *arguments: Any) -> Any:
    if not isinstance(settings, Settings):
        raise ValueError("the first argument must come from placing.settings()")
    return call(Site(scope, settings), *arguments) if call else Site(scope, settings)
