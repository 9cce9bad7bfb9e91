"""Quota as a tree of accounts. Each has a guarantee, a ceiling and what it lends, by class and resource."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import field, replace
from math import ceil
from typing import Any, NamedTuple

from topoguard.kube.fields import Json
from topoguard.placement.amounts import IN_PARTS, UNLIMITED, WHOLE, amounts_of, is_extended
from topoguard.records import record

# A class, and a resource as `unit_of` names it.
Pair = tuple[str, str]
Usage = Mapping[Pair, int]


def unit_of(resource: str) -> str:
    """Devices are counted in parts, since they may be shared."""
    return resource + IN_PARTS if is_extended(resource) else resource


def in_units(amounts: Iterable[tuple[str, int]]) -> dict[str, int]:
    return {unit_of(name): amount * (WHOLE if is_extended(name) else 1) for name, amount in amounts}


def amount_of(resource: str, written: Any) -> int:
    """Of a quantity. Below zero there is no limit. Raises ValueError."""
    if isinstance(written, int | float) and written < 0:
        return UNLIMITED
    if is_extended(resource):
        return amounts_of({"cpu": written})["cpu"] * (WHOLE // 1000)
    return ceil(amounts_of({resource: written})[resource])


def usage_of(written: list[Json]) -> Counter[Pair]:
    usage: Counter[Pair] = Counter()
    for each in written:
        usage[each["class"], unit_of(each["resource"])] += amount_of(each["resource"], each["amount"])
    return usage


class Allowance(NamedTuple):
    guarantee: int = 0
    # The most that it may use, take from its parent, and leave to its parent.
    ceiling: int = UNLIMITED
    borrows: int = UNLIMITED
    lends: int = UNLIMITED
    # Its part of what is left when all guarantees are met.
    weight: float = 0


@record(frozen=True)
class Account:
    name: str
    label: str
    parent: str = ""
    allowances: Mapping[Pair, Allowance] = field(default_factory=dict)
    # As its bundle gave it, with the policies of its scheduler.
    row: Json = field(default_factory=dict)
    fault: str = ""

    @classmethod
    def of(cls, row: Json) -> Account:
        allowances = {}
        try:
            for each in row["allowances"]:
                amounts = {
                    key: amount_of(each["resource"], each[key])
                    for key in Allowance._fields[:4]
                    if key in each
                }
                allowances[each["class"], unit_of(each["resource"])] = Allowance(
                    **amounts, weight=each.get("weight", 0)
                )
        except ValueError as error:
            return cls(
                row["name"], row["label"], row["parent"], {}, row, f"{row['label']} cannot be read: {error}"
            )
        return cls(row["name"], row["label"], row["parent"], allowances, row)


class Accounts:
    """Where they are pooled, there is only the sum of the guarantees. Otherwise only ceilings limit."""

    def __init__(self, is_pooled: bool) -> None:
        self.is_pooled = is_pooled
        self.children: dict[str, set[str]] = {}
        # What each uses by itself, and what each reports of itself and all below it.
        self.own: dict[str, Counter[Pair]] = {}
        self.reported: dict[str, Usage] = {}
        self._named: dict[str, Account] = {}
        self._totals: dict[tuple[str, Pair], int] = {}
        self._used: dict[str, dict[Pair, int]] = {}

    def __getitem__(self, name: str) -> Account:
        """A parent needs no object of its own."""
        return self._named.get(name) or Account(name, name)

    def __len__(self) -> int:
        return len(self._named)

    def put(self, name: str, account: Account | None) -> None:
        if old := self._named.pop(name, None):
            self.children[old.parent].discard(name)
        if account:
            self._named[name] = account
            self.children.setdefault(account.parent, set()).add(name)
        self._totals.clear()
        self._used.clear()

    @contextmanager
    def raising(self, name: str, pair: Pair, amount: int) -> Iterator[None]:
        """For a while, the account is allowed so much more."""
        account, old = self[name], self.allowance(name, pair)
        if self.is_pooled:
            new = old._replace(guarantee=old.guarantee + amount)
        else:
            new = old._replace(ceiling=old.ceiling + amount)
        self.put(name, replace(account, allowances={**account.allowances, pair: new}))
        try:
            yield
        finally:
            self.put(name, account)

    def forget_use(self, name: str) -> None:
        for each in self.chain(name) if self._used else ():
            self._used.pop(each.name, None)

    def chain(self, name: str) -> list[Account]:
        """From it to its root. In a cycle, the last still has a parent."""
        found: dict[str, Account] = {}
        while name and name not in found:
            name = found.setdefault(name, self[name]).parent
        return list(found.values())

    def below(self, name: str) -> list[str]:
        """It and all its descendants, each after its parent."""
        found = [name]
        for each in found:
            found += self._inner(each, name)
        return found

    def _inner(self, name: str, top: str) -> Iterator[str]:
        """Its children, in a walk down from `top`. That is the only one which a cycle could bring back."""
        return (each for each in self.children.get(name, ()) if each != top)

    def allowance(self, name: str, pair: Pair) -> Allowance:
        return self[name].allowances.get(pair, _NOTHING)

    def total(self, name: str, pair: Pair) -> int:
        """Its guarantee, with what those below it lend."""
        if (name, pair) not in self._totals:
            for each in reversed(self.below(name)):
                lent = (self._totals[one, pair] - self.kept(one, pair) for one in self._inner(each, name))
                self._totals[each, pair] = self.allowance(each, pair).guarantee + sum(lent)
        return self._totals[name, pair]

    def kept(self, name: str, pair: Pair) -> int:
        """What it lends to nobody."""
        lends = self.allowance(name, pair).lends
        return 0 if lends == UNLIMITED else max(self.total(name, pair) - lends, 0)

    def used(self, name: str, pair: Pair) -> int:
        stale = [name] * (pair not in self._used.get(name, ()))
        for each in stale:
            stale += (one for one in self._inner(each, name) if pair not in self._used.get(one, ()))
        for each in reversed(stale):
            over = (max(self._used[one][pair] - self.kept(one, pair), 0) for one in self._inner(each, name))
            seen = self.own.get(each, _UNUSED).get(pair, 0) + sum(over)
            self._used.setdefault(each, {})[pair] = max(seen, self.reported.get(each, _UNUSED).get(pair, 0))
        return self._used[name][pair]


_NOTHING, _UNUSED = Allowance(), dict[Pair, int]()


class Balance:
    """The accounts as they would be after some changes. With `now` false, nothing else is in use."""

    def __init__(self, accounts: Accounts, now: bool) -> None:
        self.accounts, self._now = accounts, now
        self._changed: dict[tuple[str, Pair], int] = {}

    def used(self, name: str, pair: Pair) -> int:
        if (name, pair) in self._changed:
            return self._changed[name, pair]
        return self.accounts.used(name, pair) if self._now else 0

    def charge(self, name: str, usage: Usage, sign: int = 1) -> None:
        chain = self.accounts.chain(name)
        for pair, amount in usage.items():
            change = amount * sign
            for each in chain:
                before, kept = self.used(each.name, pair), self.accounts.kept(each.name, pair)
                self._changed[each.name, pair] = before + change
                change = max(before + change - kept, 0) - max(before - kept, 0)

    def free(self, name: str, pair: Pair) -> tuple[int, Account]:
        """And the account whose bound that is."""
        slack, bound = self.slack(name, pair)
        return max(slack, 0), bound

    def slack(self, name: str, pair: Pair) -> tuple[int, Account]:
        """Below zero where more is in use than is allowed."""
        accounts, (*inner, root) = self.accounts, self.accounts.chain(name)
        free = (
            accounts.total(root.name, pair) - self.used(root.name, pair) if accounts.is_pooled else UNLIMITED
        )
        bound = root
        for each in (root, *reversed(inner)):
            allowance, used, kept = (
                accounts.allowance(each.name, pair),
                self.used(each.name, pair),
                accounts.kept(each.name, pair),
            )
            if allowance.borrows < UNLIMITED and each is not root:
                most = accounts.total(each.name, pair) - max(used, kept) + allowance.borrows
                free, bound = (most, each) if most <= free else (free, bound)
            free += max(kept - used, 0) * (each is not root)
            if allowance.ceiling < UNLIMITED and allowance.ceiling - used <= free:
                free, bound = allowance.ceiling - used, each
        return free, bound

    def holds(self, name: str, usage: Usage) -> bool:
        return all(amount <= self.free(name, pair)[0] for pair, amount in usage.items())

    def is_within(self, name: str, usage: Usage) -> bool:
        """Whether it would borrow nothing."""
        return all(
            self.used(name, pair) + amount <= self.accounts.total(name, pair)
            for pair, amount in usage.items()
        )
