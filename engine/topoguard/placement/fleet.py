"""The nodes, their devices and their tenants, kept up to date one change at a time.

Each change names what it touches, as a reader names what it reads, so that only its readers look again.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from operator import attrgetter
from typing import TYPE_CHECKING

from topoguard.core.tables import Key
from topoguard.kube.fields import Json
from topoguard.placement.amounts import add, is_extended
from topoguard.placement.domains import Layout, Tree
from topoguard.placement.nodes import Device, Node, Taint, Tenant

if TYPE_CHECKING:
    from topoguard.placement.affinity import PodTerm
    from topoguard.placement.listings import Listing

# What nodes could ever give, and what they have free.
CAPACITY, USAGE = "capacity", "usage"
# Which nodes there are and which resources each has, whatever the amounts.
ROSTER = "roster"
# Whether there is any Pod at all.
ANY_TENANT = "any"
# With a key: that label of any node. With a name: the labels in use, of that node.
LABEL, PLACE = "label", "place"
# With a namespace, a key and a value: the Pods that have that label. The key '' is on all of them.
LABELLED = "labelled"
# With a namespace: the anti-affinity of running Pods towards it. '' is for that which selects namespaces.
REPELLERS = "repellers"
# What the Pods show of added tolerations.
EVIDENCE = "evidence"
_MOST_TREES, _MOST_COLUMNS = 24, 64
# A claim is a tenant too, under a name that no Pod can have.
CLAIM = "claim/"
# Keys that no label can have: for the name of a Pod's owner, and the start of one for an annotation.
OWNER, MARK = "<owner>", "@"


class Fleet:
    def __init__(self, passing_taints: Sequence[str]) -> None:
        self.nodes: dict[str, Node] = {}
        self.tenants: dict[Key, Tenant] = {}
        self.leaving: set[Key] = set()
        # By resource, how many nodes have it; and how many have it through ResourceSlices.
        self.suppliers: Counter[str] = Counter()
        self.slicers: Counter[str] = Counter()
        # By key, how many nodes have a lasting taint with it.
        self.taints: Counter[str] = Counter()
        self.repellers: dict[str, dict[PodTerm, set[Key]]] = {}
        # How many Pods show that tolerations are added, and how many that they are not.
        self.evidence: Counter[bool] = Counter()
        # It rises with each change to a Pod, and each to a Node that touches anything.
        self.version = 0
        self._pods = 0
        # The label keys that anything has read. A change of another touches nothing.
        self.keys_in_use: set[str] = set()
        self._passing_taints = passing_taints
        self._rows: dict[str, Json] = {}
        self._slices: dict[str, dict[Key, Json]] = {}
        self._slice_nodes: dict[Key, str] = {}
        # By node, even one that is not in view.
        self._tenants_on: defaultdict[str, dict[Key, Tenant]] = defaultdict(dict)
        self._labelled: dict[str, dict[tuple[str, str], set[Key]]] = {}
        # By label key and node, in the order of `nodes`.
        self._columns: dict[str, dict[str, str]] = {}
        self.trees: dict[Layout, Tree] = {}
        self._listings: dict[tuple[str, str], Listing] = {}

    def listing(self, topology: Json) -> Listing:
        """Labels the nodes by it. Whoever reads those labels has read the topology, and hears of a change."""
        from topoguard.placement.listings import Listing

        listing = self._listings.get(key := (topology["kind"], topology["name"]))
        if listing and listing.written["domains"] is topology["domains"]:
            return listing
        if listing and listing.written == topology:
            listing.written = topology
            return listing
        listing = self._listings[key] = Listing(topology)
        for name in self._rows:
            self._renew(name)
        return listing

    def tree(self, layout: Layout) -> Tree:
        if not (tree := self.trees.pop(layout, None)):
            tree = Tree(layout)
            for node in self.nodes.values():
                tree.add(node)
        self.trees[layout] = tree
        if len(self.trees) > _MOST_TREES:
            del self.trees[next(iter(self.trees))]
        return tree

    def while_at(self, version: int, steps: Iterator[None]) -> Iterator[None]:
        """Work that went on after a change would fill the totals that all share with what is no longer so."""
        while self.version == version and next(steps, True) is None:
            yield

    def column(self, key: str) -> list[str]:
        """That label of each of `nodes`, or ''."""
        if not (column := self._columns.pop(key, None)):
            column = {name: node.labels.get(key, "") for name, node in self.nodes.items()}
        self._columns[key] = column
        if len(self._columns) > _MOST_COLUMNS:
            del self._columns[next(iter(self._columns))]
        return list(column.values())

    def labelled(self, namespace: str, key: str, value: str) -> set[Key]:
        if key not in self._labelled:
            index = self._labelled[key] = {}
            is_label = key and key != OWNER and key[0] != MARK
            for name, tenant in self.tenants.items():
                if (not is_label or key in tenant.label_keys) and (entry := _entry(name, tenant, key)):
                    index.setdefault(entry, set()).add(name)
        return self._labelled[key].get((namespace, value), set())

    def node_changed(self, key: Key, row: Json | None) -> list[Hashable]:
        name = key[1]
        if row:
            self._rows[name] = row
        else:
            self._rows.pop(name, None)
            for listing in self._listings.values():
                listing.contested.pop(name, None)
        return self._renew(name)

    def slice_changed(self, key: Key, row: Json | None) -> list[Hashable]:
        names = []
        if (old := self._slice_nodes.pop(key, None)) is not None:
            names.append(old)
            del self._slices[old][key]
            if not self._slices[old]:
                del self._slices[old]
        if row:
            names.append(self._slice_nodes.setdefault(key, row["node"]))
            self._slices.setdefault(row["node"], {})[key] = row
        return [part for name in dict.fromkeys(names) for part in self._renew(name)]

    def claim_changed(self, key: Key, row: Json | None) -> list[Hashable]:
        tenant = None
        if row:
            requests = ((row["resource"], row["count"]), *((each, 1) for each in row.get("singles", ())))
            tenant = Tenant(row["node"], requests, row["pod"], claimed=tuple(row.get("devices", ())))
        return self.pod_changed((key[0], CLAIM + key[1]), tenant)

    def pod_changed(self, key: Key, new: Tenant | None) -> list[Hashable]:
        self.version += 1
        old = self.tenants.pop(key, None)
        moved = not (old and new) or _footprint(old) != _footprint(new)
        touched: list[Hashable] = [USAGE] if moved else []
        if old:
            del self._tenants_on[old.node][key]
            self._drop_if_unused(old.node)
            self.leaving.discard(key)
            self._count(key, old, -1, moved, touched)
        if new:
            if new.leaving:
                self.leaving.add(key)
            self.tenants[key] = self._tenants_on[new.node][key] = new
            self._count(key, new, 1, moved, touched)
        return touched

    def _count(self, key: Key, tenant: Tenant, change: int, moved: bool, touched: list[Hashable]) -> None:
        if tenant.got_toleration is not None:
            self.evidence[tenant.got_toleration] += change
            touched += [EVIDENCE] * (self.evidence[tenant.got_toleration] <= 1)
        if tenant.repels:
            touched += self._repel(key, tenant, change)
        if not key[1].startswith(CLAIM):
            self._pods += change
        if self._pods <= 1:
            touched.append(ANY_TENANT)
        if self._labelled:
            touched += self._index(key, tenant, change)
        if moved and (node := self.nodes.get(tenant.node)) and node.forget_free():
            self._forget_totals(node.name, lasting=False)

    def _index(self, name: Key, tenant: Tenant, change: int) -> Iterator[Hashable]:
        for key, index in self._labelled.items():
            if (entry := _entry(name, tenant, key)) is not None:
                names = index.setdefault(entry, set())
                (names.add if change > 0 else names.discard)(name)
                if not names:
                    del index[entry]
                yield LABELLED, entry[0], key, entry[1]

    def _repel(self, name: Key, tenant: Tenant, change: int) -> Iterator[Hashable]:
        for term in set(tenant.repels):
            [selector] = term.selectors
            for namespace in set(selector.namespaces) if selector.namespace_selector is None else [""]:
                terms = self.repellers.setdefault(namespace, {})
                names = terms.setdefault(term, set())
                (names.add if change > 0 else names.discard)(name)
                if not names:
                    del terms[term]
                if len(names) <= 1:
                    yield REPELLERS, namespace

    def _drop_if_unused(self, name: str) -> None:
        if name not in self.nodes and not self._tenants_on.get(name):
            self._tenants_on.pop(name, None)

    def _forget_totals(self, name: str, lasting: bool) -> None:
        for tree in self.trees.values():
            tree.leaves[name].forget_totals(lasting)

    def _renew(self, name: str) -> list[Hashable]:
        old, new = self.nodes.get(name), self._node(name) if name in self._rows else None
        for node, change in ((old, -1), (new, 1)):
            if node:
                add(self.suppliers, ((resource, 1) for resource in node.allocatable), change)
                add(self.taints, ((taint.key, 1) for taint in node.taints), change)
                add(self.slicers, ((resource, 1) for resource in node.sliced), change)
        for key, column in self._columns.items():
            if new:
                column[name] = new.labels.get(key, "")
            else:
                column.pop(name, None)
        if old and new:
            return self._update(old, new)
        if not (old or new):
            return []
        self.version += 1
        if new:
            self.nodes[name] = new
        else:
            del self.nodes[name]
            self._drop_if_unused(name)
        for tree in self.trees.values():
            tree.add(new) if new else tree.remove(name)
        return [ROSTER, CAPACITY, USAGE, (PLACE, name)]

    def _update(self, node: Node, new: Node) -> list[Hashable]:
        """In place, so that the trees need not hear of what does not concern them."""
        keys = {key for key in self.keys_in_use if node.labels.get(key) != new.labels.get(key)}
        touched: list[Hashable] = [*((LABEL, key) for key in keys), (PLACE, node.name)] if keys else []
        moving = [
            tree
            for layout, tree in self.trees.items()
            if keys and layout.path_of(node) != layout.path_of(new)
        ]
        node.labels = new.labels
        if node.allocatable.keys() != new.allocatable.keys():
            touched.append(ROSTER)
        for part, fields in ((CAPACITY, _LASTING), (USAGE, _PASSING)):
            for field in fields:
                if getattr(node, field) != (value := getattr(new, field)):
                    setattr(node, field, value)
                    touched.append(part)
        for tree in moving:
            tree.remove(node.name)
            tree.add(node)
        if touched:
            self.version += 1
            node.forget_free()
            self._forget_totals(node.name, lasting=set(touched) != {USAGE})
        return touched

    def _node(self, name: str) -> Node:
        row = self._rows[name]
        allocatable = {resource: int(amount) for resource, amount in row["allocatable"].items() if amount > 0}
        if row["allocatable"]:
            # A zero of these is a shortage, and not a gap in the manifest.
            allocatable |= {
                key: 0 for key, amount in row["allocatable"].items() if amount <= 0 and "/" not in key
            }
        # The devices of a node that is not ready may drop out of what it can allocate until it is back.
        allocatable |= {
            key: int(amount) for key, amount in row.get("capacity", {}).items() if amount and is_extended(key)
        }
        slices, devices = (
            _latest(self._slices[name].values()) if name in self._slices else (),
            dict[str, int](),
        )
        add(devices, ((each["resource"], each["count"]) for each in slices if each["count"]))
        lasting, passing = list[Taint](), list[Taint]()
        for written in (*row["taints"], *row.get("passingTaints", ())):
            taint = Taint(written["key"], str(written["value"]), written["effect"])
            passes = any(fnmatchcase(taint.key, pattern) for pattern in self._passing_taints)
            (passing if passes or written not in row["taints"] else lasting).append(taint)
        labels = row["labels"]
        for listing in self._listings.values():
            labels = labels | listing.labels_of(name, row["labels"])
        return Node(
            name,
            labels,
            devices | allocatable,
            frozenset(devices) if devices else _NONE,
            frozenset(devices.keys() - allocatable.keys()) if devices else _NONE,
            tuple(lasting),
            tuple(passing),
            row["absence"],
            self._tenants_on[name],
            *(_devices(slices) if slices else ()),
        )


_NONE: frozenset[str] = frozenset()
_LASTING = ("allocatable", "sliced", "only_sliced", "taints")
_PASSING = ("passing_taints", "absence", "devices", "tainted")
_footprint = attrgetter("node", "requests", "share", "devices", "claimed", "repels", "leaving")


def tag_of(tenant: Tenant, key: str) -> str | None:
    if key == OWNER:
        return tenant.owner or None
    return dict(tenant.marks).get(key[1:]) if key[0] == MARK else tenant.label(key)


def _entry(name: Key, tenant: Tenant, key: str) -> tuple[str, str] | None:
    value = tag_of(tenant, key) if key else ""
    return None if value is None or name[1].startswith(CLAIM) else (name[0], value)


def _latest(slices: Iterable[Json]) -> list[Json]:
    """Only the latest generation of each pool counts."""
    latest, ordered = dict[str, int](), sorted(slices, key=lambda each: -each["generation"])
    return [
        each for each in ordered if latest.setdefault(each["pool"], each["generation"]) == each["generation"]
    ]


def _devices(slices: Sequence[Json]) -> tuple[dict[str, Device | None], frozenset[Device]]:
    """A partition takes the whole device that draws on the same counters."""
    listed = [(each["resource"], device) for each in slices for device in each.get("devices", ())]
    whole = {
        device["unit"]: Device(resource, device["name"]) for resource, device in listed if device["isWhole"]
    }
    tainted = (whole[device["unit"]] for _, device in listed if device["isWhole"] and device["isTainted"])
    return {device["name"]: whole.get(device["unit"]) for _, device in listed}, frozenset(tainted)
