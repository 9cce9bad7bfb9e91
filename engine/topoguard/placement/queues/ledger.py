"""One scheduler's accounts and who holds what of them, kept up to date one change at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from functools import partial
from typing import Any, NamedTuple

from topoguard.core.tables import Key
from topoguard.kube.fields import Json
from topoguard.placement.amounts import amounts_of
from topoguard.placement.nodes import Node, Tenant
from topoguard.placement.queues.accounts import Account, Accounts, Pair, Usage, in_units, unit_of, usage_of
from topoguard.placement.settings import Queues
from topoguard.placement.site import Site
from topoguard.records import record

# The classes under a scheduler that counts pods. What cannot be evicted is charged to both.
ALL, GUARANTEED = "", "guaranteed"
# A class and the path of a domain in it, or '' and the name of a host.
Leaf = tuple[str, tuple[str, ...]]
_ACCOUNTS, _USE = "accounts", "use"


@record(frozen=True, eq=False)
class Holding:
    """A workload that has quota, or waits for it."""

    key: Key
    account: str
    priority: int
    usage: Usage
    row: Json
    # The room that it was given, whether or not its pods are there.
    seats: Sequence[tuple[Leaf, Mapping[str, int]]] = ()
    pods: Mapping[Key, Tenant] = field(default_factory=dict)
    is_preemptible: bool = True


class Reservation(NamedTuple):
    """What a group that has been let in counts for. One that `waits` has it though it does not run."""

    account: str
    amounts: Usage
    waits: bool


class Ledger:
    def __init__(self, queues: Queues) -> None:
        self.queues, self.accounts = queues, Accounts(queues.is_pooled)
        self.holdings: dict[Key, Holding] = {}
        self.by_account: dict[str, dict[Key, Holding]] = {}
        self.by_owner: dict[str, dict[Key, Holding]] = {}
        self.seated: dict[Leaf, Counter[str]] = {}
        # What each account reports that it runs and waits for.
        self.wanted: dict[str, Usage] = {}
        # For those who work out something from the holdings.
        self.memo: dict[Any, Any] = {}
        self._names: dict[tuple[int, Key], str] = {}
        self._rows: dict[Key, Json] = {}
        self._members: dict[Key, dict[Key, Tenant]] = {}
        self._groups: dict[Key, Key] = {}
        self._classes: dict[str, Json] = {}
        self._unbound: dict[Key, Tenant] = {}
        self._stale: set[Key] = set()
        self._followers = [partial(self._account_changed, number) for number in range(len(queues.accounts))]

    @classmethod
    def of(cls, site: Site, queues: Queues, now: bool) -> Ledger:
        """With `now` false, only its accounts are read."""
        shelf = site.table_of(queues.accounts[0]).derived
        if (ledger := shelf.get(site.settings.pods)) is None:
            ledger = shelf[site.settings.pods] = cls(queues)
        assert isinstance(ledger, Ledger)
        for source, follower in zip(queues.accounts, ledger._followers, strict=True):
            site.follow(source, follower, _ACCOUNTS)
        site.follow(queues.priorities, ledger._class_changed, _ACCOUNTS)
        if now:
            site.follow(queues.reported, ledger._report_changed, _USE)
            site.follow(queues.holdings, ledger._row_changed, _USE)
            site.follow(site.settings.pods if queues.scheduler else None, ledger._pod_changed, _USE)
            site.follow(queues.division.waiting if queues.division else None, ledger._unbound_changed, _USE)
            nodes = site.usage().nodes
            while ledger._stale:
                ledger._renew(ledger._stale.pop(), nodes)
        return ledger

    def rank(self, classes: Sequence[str], is_preemptible: bool | None) -> tuple[int, bool]:
        """A priority and whether it is evictable, by the first class that exists. '' is the default."""
        known = {name: each["value"] for name, each in self._classes.items()} or self.queues.usual_priorities
        default = next((each["value"] for each in self._classes.values() if each["isDefault"]), None)
        values = (known.get(name) if name else default for name in (*classes, ""))
        priority = next((each for each in values if each is not None), self.queues.default_priority)
        return priority, priority < self.queues.guaranteed_from if is_preemptible is None else is_preemptible

    def holding_of(self, pod: Key) -> Holding | None:
        return self.holdings.get(self._groups[pod]) if pod in self._groups else None

    def waiting(self) -> dict[Key, tuple[str, Counter[Pair]]]:
        """By group, its account and what its pods with no node ask for."""
        if "waiting" not in self.memo:
            found = self.memo["waiting"] = {}
            for key, pod in self._unbound.items():
                if row := self._rows.get(group := self._group_of(key, pod)):
                    found.setdefault(group, (row["account"], Counter()))[1].update(charged(pod, {}, True))
        waiting: dict[Key, tuple[str, Counter[Pair]]] = self.memo["waiting"]
        return waiting

    def reservations(self) -> dict[Key, Reservation]:
        """A group that runs counts for what it reserved, as far as it uses that."""
        if "reservations" not in self.memo:
            found = self.memo["reservations"] = {}
            for key, row in self._rows.items():
                with suppress(ValueError):
                    amounts, holding = usage_of(row["reserved"]), self.holdings.get(key)
                    if not row["waits"]:
                        amounts &= Counter(holding.usage if holding else ())
                    found[key] = Reservation(row["account"], amounts, row["waits"])
        reservations: dict[Key, Reservation] = self.memo["reservations"]
        return reservations

    def _group_of(self, key: Key, pod: Tenant) -> Key:
        return key[0], dict(pod.marks).get(self.queues.group_annotation, f"/{key[1]}")

    def _unbound_changed(self, key: Key, pod: Tenant | None) -> list[Hashable]:
        _put(self._unbound, key, pod)
        self.memo.clear()
        return [_USE]

    def _account_changed(self, number: int, key: Key, row: Json | None) -> list[Hashable]:
        if (old := self._names.pop((number, key), None)) is not None:
            self.accounts.put(old, None)
        if row:
            self.accounts.put(self._names.setdefault((number, key), row["name"]), Account.of(row))
        return [_ACCOUNTS]

    def _class_changed(self, key: Key, row: Json | None) -> list[Hashable]:
        _put(self._classes, key[1], row)
        self._stale.update(self._members)
        return [_ACCOUNTS]

    def _report_changed(self, key: Key, row: Json | None) -> list[Hashable]:
        name = self._names.pop((-1, key), "")
        self.accounts.reported.pop(name, None)
        self.wanted.pop(name, None)
        self.accounts.forget_use(name)
        # A status that cannot be read says nothing.
        with suppress(ValueError):
            if row:
                name = self._names[-1, key] = row["account"]
                self.accounts.reported[name] = usage_of(row["usage"])
                self.wanted[name] = usage_of(row.get("wanted", ()))
        self.accounts.forget_use(name)
        return [_USE]

    def _row_changed(self, key: Key, row: Json | None) -> list[Hashable]:
        _put(self._rows, key, row)
        self._stale.add(key)
        return [_USE]

    def _pod_changed(self, key: Key, pod: Tenant | None) -> list[Hashable]:
        if old := self._groups.pop(key, None):
            del self._members[old][key]
            self._stale.add(old)
        if is_ours := bool(pod and pod.scheduler == self.queues.scheduler):
            assert pod
            group = self._groups[key] = self._group_of(key, pod)
            self._members.setdefault(group, {})[key] = pod
            self._stale.add(group)
        return [_USE] if old or is_ours else []

    def _renew(self, key: Key, nodes: Mapping[str, Node]) -> None:
        if old := self.holdings.pop(key, None):
            self._count(old, -1)
        if not self._members.get(key):
            self._members.pop(key, None)
        new = self._of_pods(key, nodes) if self.queues.scheduler else self._of_row(key)
        if new:
            self._count(self.holdings.setdefault(key, new), 1)
        self.memo.clear()

    def _count(self, holding: Holding, sign: int) -> None:
        _add(self.accounts.own, holding.account, holding.usage, sign)
        self.accounts.forget_use(holding.account)
        for leaf, amounts in holding.seats:
            _add(self.seated, leaf, amounts, sign)
        owners = [
            (self.by_owner, f"{each['kind']} {holding.key[0]}/{each['name']}")
            for each in holding.row.get("owners", ())
        ]
        for index, name in ((self.by_account, holding.account), *owners):
            _put(index.setdefault(name, {}), holding.key, holding if sign > 0 else None)
            if not index[name]:
                del index[name]

    def _of_row(self, key: Key) -> Holding | None:
        if not (row := self._rows.get(key)):
            return None
        try:
            seats = [seat for each in row["seats"] for seat in _seats_of(each)]
            return Holding(key, row["account"], row["priority"], usage_of(row["usage"]), row, seats)
        except ValueError:
            # What it holds is then known only from its account's report.
            return None

    def _of_pods(self, key: Key, nodes: Mapping[str, Node]) -> Holding | None:
        if not (pods := dict(self._members.get(key, {}))):
            return None
        first, row = next(iter(pods.values())), self._rows.get(key)
        if not row:
            row = {"account": first.label(self.queues.queue_label) or "", "least": len(pods)}
            priority = first.priority or self.queues.default_priority
            rank = priority, priority < self.queues.guaranteed_from
        else:
            rank = self.rank([row["priorityClass"]], row.get("isPreemptible"))
        usage = sum((charged(pod, nodes, rank[1]) for pod in pods.values()), Counter[Pair]())
        return Holding(key, row["account"], rank[0], usage, row, (), pods, rank[1])


def charged(pod: Tenant, nodes: Mapping[str, Node], is_preemptible: bool) -> Counter[Pair]:
    amounts = in_units(pod.requests)
    if pod.share:
        amounts[unit_of(pod.share.resource)] = nodes.get(pod.node, Node("")).held_by(pod, pod.share.resource)
    return in_classes(amounts, is_preemptible)


def in_classes(amounts: Mapping[str, int], is_preemptible: bool) -> Counter[Pair]:
    classes = [ALL] if is_preemptible else [ALL, GUARANTEED]
    return Counter(
        {(name, resource): amount for name in classes for resource, amount in amounts.items() if amount}
    )


def _seats_of(written: Json) -> list[tuple[Leaf, Mapping[str, int]]]:
    each = {
        name: amount // max(written["pods"], 1) for name, amount in amounts_of(written["amounts"]).items()
    } | {"pods": 1}
    return [
        ((written["class"], tuple(path)), {name: amount * pods for name, amount in each.items()})
        for path, pods in written["domains"]
    ]


def _put(index: dict[Any, Any], key: Hashable, value: object) -> None:
    if value:
        index[key] = value
    else:
        index.pop(key, None)


def _add(index: dict[Any, Counter[Any]], key: Hashable, amounts: Mapping[Any, int], sign: int) -> None:
    total = index.setdefault(key, Counter())
    (total.update if sign > 0 else total.subtract)(amounts)
    if not any(total.values()):
        del index[key]
