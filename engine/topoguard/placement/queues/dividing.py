"""A seat under a scheduler that divides the cluster among its queues, and lets a gang in before its pods."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from topoguard.core.tables import Key
from topoguard.placement.amounts import IN_PARTS, UNLIMITED, add, figure, is_single, shown
from topoguard.placement.obstacles import Cause, Raise
from topoguard.placement.pods import Shape
from topoguard.placement.queues.accounts import Account, Pair, amount_of, in_units, unit_of
from topoguard.placement.queues.ceilings import Seat
from topoguard.placement.queues.ledger import ALL, Reservation
from topoguard.placement.settings import Queues, Quota
from topoguard.placement.site import Site
from topoguard.problems import did_you_mean
from topoguard.wording import a_few_of


class _Limit(NamedTuple):
    account: Account
    amount: int
    # The accounts whose guarantees make it less than its own ceiling.
    guaranteed: Collection[str] = ()


class DividedSeat(Seat):
    def __init__(self, site: Site, queues: Queues, written: Quota) -> None:
        super().__init__(site, queues, written)
        assert queues.division
        self._division, self._tree = queues.division, self._accounts.accounts
        self._supplies: dict[bool, dict[str, int]] = {}
        # The groups whose pods wait, and which have been named as being in its way.
        self.blockers: dict[Key, None] = {}

    @property
    def is_known(self) -> bool:
        return len(self._tree) > 0 and not self._queues.fault

    @property
    def faults(self) -> list[str]:
        top = self._tree.chain(self.account)[-1]
        if top.parent or not (top.row or top.name in self._division.implied):
            return [f"the parents of {self._written.label} do not lead to the root"]
        if self._tree[self.account].row.get("isOrdered"):
            ahead = [key for key, (account, _) in self.ledger.waiting().items() if account == self.account]
            if ahead:
                return [
                    f"{self._written.label} goes strictly in order, and {self._names(ahead)} may be ahead"
                ]
        return super().faults

    def refusals(self) -> Iterator[Cause]:
        label, account = self._written.label, self._tree[self.account]
        if not (account.row or self.account in self._division.implied):
            names = self._tree.below("")[1:]
            hint = f"{did_you_mean(self.account, names)} create it, or name another queue".strip()
            yield Cause(f"{label} does not exist", hint, "", "queue", is_reported=True)
        elif state := account.row.get("closedAs"):
            yield Cause(
                f"{label} is {state}", "open it, or name another queue", "", "queue", is_reported=True
            )
        elif children := self._tree.children.get(self.account):
            hint = f"use one of its children, such as {min(children)}"
            yield Cause(f"{label} has child queues, and so takes no workloads", hint, "", "queue")

    def usage(self, pods: Mapping[Shape, int]) -> Counter[Pair]:
        """What comes through a claim is not charged."""
        usage: Counter[Pair] = Counter()
        for shape, count in pods.items():
            for name, _ in shape.requests:
                if not (is_single(name) or (shape.access and name in shape.access.claimed)):
                    usage[ALL, unit_of(name)] += shape.wants(unit_of(name)) * count
        return usage

    def beyond(self, label: str, pods: Mapping[Shape, int], gone: Collection[Key] | None) -> Iterator[Cause]:
        """Only the first resource that is short is named."""
        balance, now, usage = self.balance(gone), gone is not None, self.usage(pods)
        causes: list[Cause] = []
        for pair in _devices_first(usage) if self._division.has_limits else ():
            used = {each.name: balance.used(each.name, pair) for each in self._tree.chain(self.account)}
            needs = f"{label} needs {shown(pair[1], usage[pair])}"
            causes += self._over_limits(needs, pair, usage[pair], used, now)
            if now and self._division.is_by_weight and not causes:
                causes += self._over_share(needs, pair, usage[pair], used[self.account])
        yield from causes[:1] or list(self._not_let_in(label, now))[:1]

    def _over_limits(
        self, needs: str, pair: Pair, amount: int, used: Mapping[str, int], now: bool
    ) -> Iterator[Cause]:
        for limit in reversed(self._limits(self.account, pair, now)):
            taken = used[limit.account.name]
            if taken + amount > limit.amount and not self._is_only_the_cluster(limit, pair, amount, now):
                in_use = f", and {figure(pair[1], taken)} are in use" if taken else ""
                hint = self._queues.hints["guarantee" if limit.guaranteed else "ceiling"]
                message = f"{needs}, but {self._allows(limit, pair)}{in_use}"
                yield Cause(message, hint, "", "queue", raises=self._raise_to(taken + amount, limit, pair))

    def _raise_to(self, wanted: int, limit: _Limit, pair: Pair) -> Raise | None:
        is_ceiling = limit.amount == self._tree.allowance(limit.account.name, pair).ceiling
        return self.raise_of(limit.account, pair, wanted) if is_ceiling else None

    def _is_only_the_cluster(self, limit: _Limit, pair: Pair, amount: int, now: bool) -> bool:
        """A plain lack of nodes is better told by the search."""
        if limit.amount == self._tree.allowance(limit.account.name, pair).ceiling:
            return False
        return not limit.guaranteed or amount > self._supply(now).get(pair[1], 0)

    def _over_share(self, needs: str, pair: Pair, amount: int, used: int) -> Iterator[Cause]:
        waiting = {
            key: (account, asked[pair])
            for key, (account, asked) in self.ledger.waiting().items()
            if account != self.account and asked[pair] and self._tree[account].row
        }
        if not waiting or pair[1] not in self._supply(True):
            return
        wants = Counter({name: own[pair] for name, own in self._tree.own.items() if self._tree[name].row})
        for account, asked in waiting.values():
            wants[account] += asked
        wants[self.account] = UNLIMITED
        share = self._shares(wants, pair)[self.account]
        if used + amount > share and used + amount <= self._supply(True)[pair[1]]:
            self.blockers |= dict.fromkeys(waiting)
            in_use = f", and {figure(pair[1], used)} are in use" if used else ""
            message = (
                f"{needs}, but the share of {self._written.label} is {figure(pair[1], share)}{in_use}, "
                f"since the pods of {self._names(waiting)} wait in other queues{self._division.basis}"
            )
            yield Cause(message, self._queues.hints["share"], "", "queue")

    def _shares(self, wants: Mapping[str, int], pair: Pair) -> dict[str, int]:
        """In rounds, what is left goes by weight to those that want more. None gets below its guarantee."""
        most = {name: min(each, self._limits(name, pair, True)[-1].amount) for name, each in wants.items()}
        shares, left = dict.fromkeys(wants, 0), self._supply(True)[pair[1]]
        hungry = {name: max(self._tree[name].row.get("weight", 1), 1) for name in wants}
        while hungry and left > 0:
            before, weights = dict(shares), sum(hungry.values())
            for name, weight in hungry.items():
                due = min(shares[name] + -(-left * weight // weights), most[name])
                shares[name] = max(due, self._tree.allowance(name, pair).guarantee)
            left -= sum(shares.values()) - sum(before.values())
            hungry = {name: each for name, each in hungry.items() if shares[name] < most[name]}
        return shares

    def _not_let_in(self, label: str, now: bool) -> Iterator[Cause]:
        """What it reserves must fit beside what others have reserved, whether or not they can be placed."""
        asked = self._reserves if self._division.reserves else {}
        others = self.ledger.reservations() if now and asked else {}
        for pair in _devices_first(asked):
            needs = f"{label} must reserve {shown(pair[1], asked[pair])} before its pods can start"
            holding = {key: each for key, each in others.items() if each.amounts.get(pair)}
            for limit in reversed(self._limits(self.account, pair, now)) if self._division.has_limits else ():
                below = set(self._tree.below(limit.account.name)) if holding else ()
                inside = {key: each for key, each in holding.items() if each.account in below}
                waits = any(each.waits for each in inside.values())
                wanted = asked[pair] + sum(each.amounts[pair] for each in inside.values())
                if wanted > limit.amount and (
                    waits or not self._is_only_the_cluster(limit, pair, asked[pair], now)
                ):
                    cause = self._reserved(f"{needs}, but {self._allows(limit, pair)}", pair, inside)
                    yield cause._replace(raises=self._raise_to(wanted, limit, pair))
            waiting = {key: each for key, each in holding.items() if each.waits}
            if waiting and self._division.overcommit and pair[1] in self._supply(now):
                most = int(self._supply(now)[pair[1]] * self._division.overcommit) - self._in_use(pair)
                if asked[pair] + sum(each.amounts[pair] for each in waiting.values()) > most:
                    allows = f"only {figure(pair[1], max(most, 0))} can be reserved in the whole cluster"
                    yield self._reserved(f"{needs}, but {allows}", pair, waiting)

    def _reserved(self, start: str, pair: Pair, others: Mapping[Key, Reservation]) -> Cause:
        waiting = {key: each.amounts[pair] for key, each in others.items() if each.waits}
        if used := sum(each.amounts[pair] for each in others.values() if not each.waits):
            start += f", {figure(pair[1], used)} are in use"
        if not waiting:
            return Cause(start, self._queues.hints["ceiling"], "", "queue")
        self.blockers |= dict.fromkeys(waiting)
        held = f"{figure(pair[1], sum(waiting.values()))} are reserved for {self._names(waiting)}"
        return Cause(f"{start}, and {held}, whose pods wait", self._queues.hints["reserved"], "", "queue")

    def _limits(self, name: str, pair: Pair, now: bool) -> list[_Limit]:
        """From the root down. Each has what its parent has, less the guarantees of the others there."""
        found: list[_Limit] = []
        for account in reversed(self._tree.chain(name)):
            own, above = self._tree.allowance(account.name, pair), found[-1].amount if found else UNLIMITED
            if not found and self._division.is_flat:
                above = self._supply(now).get(pair[1], UNLIMITED)
            siblings = self._tree.children.get(account.parent, ()) if above < UNLIMITED else ()
            held = {each: self._tree.allowance(each, pair).guarantee for each in siblings}
            left = max(above - sum(held.values()), 0) + own.guarantee
            others = sorted(each for each, amount in held.items() if amount and each != account.name)
            found.append(
                _Limit(account, left, others) if left < own.ceiling else _Limit(account, own.ceiling)
            )
        return found

    def _allows(self, limit: _Limit, pair: Pair) -> str:
        label = self._written.label if limit.account.name == self.account else limit.account.label
        if limit.amount == self._tree.allowance(limit.account.name, pair).ceiling:
            return f"{label} allows {figure(pair[1], limit.amount)}"
        if not limit.guaranteed:
            return f"{label} can have no more than the {figure(pair[1], limit.amount)} that there are"
        return (
            f"{label} can have only {figure(pair[1], limit.amount)}, as the rest is guaranteed to "
            f"{a_few_of(list(limit.guaranteed))}, even when idle{self._division.basis}"
        )

    def _names(self, keys: Collection[Key]) -> str:
        return a_few_of([f"{self._division.group_kind} {'/'.join(key)}" for key in sorted(keys)])

    @cached_property
    def _reserves(self) -> dict[Pair, int]:
        amounts: Counter[Pair] = Counter()
        for each in self._written.reserves:
            try:
                for name, written in each["amounts"].items():
                    amounts[ALL, unit_of(name)] += amount_of(name, str(written)) * each["times"]
            except ValueError:
                # The pod spec that it comes from is reported as unreadable.
                return {}
        return +amounts

    def _supply(self, now: bool) -> dict[str, int]:
        """Of all the nodes, or of those that are ready now."""
        if now not in self._supplies:
            total: dict[str, int] = {}
            for node in (self._site.usage() if now else self._site.capacity()).nodes.values():
                if not (now and node.absence == "not ready"):
                    add(total, node.allocatable.items())
            self._supplies[now] = in_units(total.items())
        return self._supplies[now]

    def _in_use(self, pair: Pair) -> int:
        name = pair[1].removesuffix(IN_PARTS)
        nodes = (each for each in self._site.usage().nodes.values() if each.absence != "not ready")
        used = sum(each.allocatable.get(name, 0) - each.free(now=True).amounts.get(name, 0) for each in nodes)
        return in_units([(name, used)])[pair[1]]


def _devices_first(pairs: Collection[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: (not pair[1].endswith(IN_PARTS), pair))
