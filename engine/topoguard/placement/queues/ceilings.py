"""A gang's seat in a queue, and the words for an account that does not allow what it needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from topoguard.core.tables import Key
from topoguard.placement.amounts import IN_PARTS, figure, shown
from topoguard.placement.obstacles import Cause, Raise
from topoguard.placement.pods import Shape
from topoguard.placement.queues.accounts import Account, Balance, Pair
from topoguard.placement.queues.ledger import GUARANTEED, Ledger, charged, in_classes
from topoguard.placement.settings import Queues, Quota
from topoguard.placement.site import Site


class Seat:
    """Under a scheduler that charges an account for pods as it places them."""

    def __init__(self, site: Site, queues: Queues, written: Quota) -> None:
        self._site, self._queues, self._written, self.account = site, queues, written, written.account
        self._accounts = Ledger.of(site, queues, now=False)
        self.priority, self.is_preemptible = self._accounts.rank(
            written.priority_classes, written.is_preemptible
        )

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger.of(self._site, self._queues, now=True)

    def refusals(self) -> Iterator[Cause]:
        """Why its account takes no gang at all, where its bundle has not said that already."""
        yield from ()

    @property
    def faults(self) -> list[str]:
        return [each.fault for each in self._accounts.accounts.chain(self.account) if each.fault]

    def usage(self, pods: Mapping[Shape, int]) -> Counter[Pair]:
        resources = {resource for _, resource in self._accounts.accounts[self.account].allowances}
        amounts = {
            name: sum(shape.wants(name) * count for shape, count in pods.items()) for name in resources
        }
        return in_classes(amounts, self.is_preemptible)

    def balance(self, gone: Collection[Key] | None) -> Balance:
        """With None, nothing is in use."""
        balance = Balance(self._accounts.accounts, now=gone is not None and bool(self.ledger))
        for key in gone or ():
            fleet, holding = self._site.usage(), self.ledger.holding_of(key)
            if key in fleet.tenants:
                # A pod that shows no account is one of its own.
                holder = holding if holding and holding.account else self
                balance.charge(
                    holder.account, charged(fleet.tenants[key], fleet.nodes, holder.is_preemptible), -1
                )
        return balance

    def beyond(self, label: str, pods: Mapping[Shape, int], gone: Collection[Key] | None) -> Iterator[Cause]:
        balance, told = self.balance(gone), set()
        for (kind, resource), amount in sorted(
            self.usage(pods).items(),
            key=lambda each: (each[0][0], not each[0][1].endswith(IN_PARTS), each[0]),
        ):
            free, tightest = balance.free(self.account, pair := (kind, resource))
            if amount <= free or resource in told:
                continue
            told.add(resource)
            hint = self._queues.hints.get(kind, "").replace(
                "{}", self._queues.hints.get(resource.removesuffix(IN_PARTS), resource)
            )
            bounds = {
                each.label: (
                    balance.accounts.allowance(each.name, pair).ceiling,
                    balance.used(each.name, pair),
                    each,
                )
                for each in balance.accounts.chain(self.account)
            }
            # The scheduler itself names the nearest.
            nearest = next(name for name, (limit, used, _) in bounds.items() if used + amount > limit)
            for name in dict.fromkeys([nearest, tightest.label]):
                limit, used, account = bounds[name]
                allows = f"{name} allows {figure(resource, limit)}"
                allows += " for what cannot be preempted" * (kind == GUARANTEED)
                allows += f", and {figure(resource, used)} are in use" * (used > 0)
                message = f"{label} needs {shown(resource, amount)}, but {allows}"
                yield Cause(message, hint, "", "queue", raises=self.raise_of(account, pair, used + amount))

    def raise_of(self, account: Account, pair: Pair, wanted: int) -> Raise:
        what = f"the {'quota' if pair[0] == GUARANTEED else 'limit'} of {account.label}"
        limit = self._accounts.accounts.allowance(account.name, pair).ceiling
        return Raise(account.label, what, pair[1], limit, wanted, self._queues.name, account.name, pair)
