"""A queue's decision: a class of nodes by quota, then room there, then victims, then fewer pods."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import field
from functools import cache, partial
from typing import NamedTuple

from topoguard.kube.fields import Json
from topoguard.placement.amounts import IN_PARTS, WHOLE, devices_first, figure, shown
from topoguard.placement.demands import Admission, PodSet
from topoguard.placement.obstacles import Cause, Raise
from topoguard.placement.queues.accounts import Balance, Pair, unit_of
from topoguard.placement.queues.classes import NodeClass
from topoguard.placement.queues.ledger import Holding, Leaf, Ledger
from topoguard.placement.queues.tightest import Share, Space, seats_of
from topoguard.placement.queues.victims import Preemptor
from topoguard.placement.site import Site
from topoguard.records import record
from topoguard.wording import a_few_of, counted

# How well a class serves, the best first.
_FITS, _RECLAIMS, _PREEMPTS, _NO_VICTIMS = range(4)


@record()
class Unit:
    """A pod set, or the two of a group, with what it was given."""

    workers: PodSet
    leader: PodSet | None
    classes: list[NodeClass] = field(default_factory=list)
    # In the class that has a topology, if one does and room was looked for.
    shares: Sequence[Share] = ()

    @property
    def sets(self) -> list[PodSet]:
        return [self.workers, *filter(None, [self.leader])]

    @property
    def placed_in(self) -> list[NodeClass]:
        return [each for each in self.classes if each.keys]


@record()
class Decision:
    units: Sequence[Unit] = ()
    usage: Counter[Pair] = field(default_factory=Counter)
    seats: list[tuple[Leaf, dict[str, int]]] = field(default_factory=list)
    victims: Sequence[Holding] = ()
    # Why it is not admitted, and whether that is for lack of room.
    causes: Sequence[Cause] = ()
    lacks_room: bool = False


class _Offer(NamedTuple):
    grade: int
    # How far up the tree it has to borrow.
    height: int
    position: int


class Reserving:
    """`own` are the holdings that count as gone. With `now` false, all do."""

    def __init__(
        self,
        site: Site,
        ledger: Ledger,
        admission: Admission,
        now: bool,
        created: str = "",
        own: Collection[Holding] = (),
    ) -> None:
        self._site, self._ledger, self._admission = site, ledger, admission
        self._account, self._name = ledger.accounts[admission.account], ledger.queues.name
        self._balance, self._empty = Balance(ledger.accounts, now), Balance(ledger.accounts, False)
        self._space = Space(site, ledger, now)
        self._preemptor = Preemptor(
            ledger, self._balance, self._space, admission.account, admission.priority, created
        )
        self._class = cache(partial(_class_of, site, ledger))
        for holding in own:
            self._evict(holding)

    def decide(self) -> Decision:
        sets, least = self._admission.sets, self._admission.least
        best = first = self._decide(sets)
        low, high = least, sets[0].count - 1
        while first.causes and 0 < low <= high:
            fewer = self._decide([sets[0].of_size(middle := (low + high + 1) // 2)])
            low, high = (low, middle - 1) if fewer.causes else (middle + 1, high)
            best = best if fewer.causes and not best.causes else fewer
        return best

    def turn_to(self, admission: Admission) -> None:
        """The next is another's, beside all that was admitted."""
        self._admission, self._account = admission, self._ledger.accounts[admission.account]

    def admit(self, decision: Decision) -> None:
        """So that the next is decided beside it."""
        for holding in decision.victims:
            self._evict(holding)
        self._balance.charge(self._account.name, decision.usage)
        self._space.change(decision.seats, 1)

    def _evict(self, holding: Holding) -> None:
        self._preemptor.remove(holding)
        self._preemptor.spared.add(holding)

    def _decide(self, sets: Sequence[PodSet]) -> Decision:
        """Each try goes on from the class after the last, for all pod sets at once."""
        starts, seen, failure = dict[tuple[int, int], int](), set(), None
        while (state := frozenset(starts.items())) not in seen:
            seen.add(state)
            decision = Decision(list(_units(sets)))
            if causes := self._choose(decision, starts):
                return failure or Decision(causes=causes)
            if self._settle(decision):
                return decision
            failure = failure if failure and failure.lacks_room else decision
            if not any(starts.values()):
                break
        assert failure
        return failure

    def _choose(self, decision: Decision, starts: dict[tuple[int, int], int]) -> list[Cause]:
        groups = self._account.row["groups"]
        covered = {name for group in groups for name in group["resources"]}
        for number, unit in enumerate(decision.units):
            label, wanted = unit.workers.part.label, Counter[str]()
            for each in unit.sets:
                wanted.update(
                    {
                        name: amount * each.count
                        for name, amount in each.requests.items()
                        if name in covered or not (name == "pods" or self._admission.skips_uncovered)
                        if not name.startswith(self._admission.uncounted)
                    }
                )
            if missing := sorted(wanted.keys() - covered):
                message = f"{label} requests {a_few_of(missing)}, which {self._account.label} does not cover"
                return [
                    Cause(
                        message,
                        "add it to a resource group there, or drop the request",
                        unit.workers.part.path,
                        "queue",
                    )
                ]
            for position, group in enumerate(groups):
                amounts = {
                    unit_of(name): wanted[name] * (1 if unit_of(name) == name else WHOLE)
                    for name in sorted(wanted.keys() & group["resources"], key=devices_first)
                }
                if amounts and (
                    causes := self._choose_in(
                        group, unit, amounts, decision.usage, starts, (number, position)
                    )
                ):
                    return causes
            if cause := self._unplaceable(unit):
                return [cause]
        return []

    def _choose_in(
        self,
        group: Json,
        unit: Unit,
        amounts: dict[str, int],
        usage: Counter[Pair],
        starts: dict[tuple[int, int], int],
        key: tuple[int, int],
    ) -> list[Cause]:
        policy, names, offers, causes = self._account.row, group["classes"], list[_Offer](), list[Cause]()
        position = 0
        for position in range(starts.get(key, 0), len(names)):
            nodes = self._class(names[position])
            asks = {(nodes.name, name): amount + usage[nodes.name, name] for name, amount in amounts.items()}
            if why := self._mismatch(unit, nodes, group):
                message = f"{unit.workers.part.label} cannot have the flavor {nodes.name}"
                message += f" of {self._account.label}: {why}"
                causes.append(Cause(message, "change the one or the other", unit.workers.part.path, "queue"))
            elif (offer := self._offer(asks, position)) is None:
                causes[:0] = self._short(asks)
            else:
                offers.append(offer)
                goes_on = (offer.height and policy["triesNextIfBorrowing"]) or (
                    offer.grade != _FITS and policy["triesNextIfPreempting"]
                )
                if offer.grade != _NO_VICTIMS and not goes_on:
                    offers = [offer]
                    break
        if not offers:
            return causes
        starts[key] = (position + 1) % len(names)
        by_height = policy["prefersPreempting"]
        best = min(offers, key=lambda each: (each.grade == _NO_VICTIMS, each.height * by_height, *each))
        unit.classes.append(nodes := self._class(names[best.position]))
        usage.update({(nodes.name, name): amount for name, amount in amounts.items()})
        return []

    def _mismatch(self, unit: Unit, nodes: NodeClass, group: Json) -> str:
        workers, groups = unit.workers, self._account.row["groups"]
        if workers.asks_topology:
            is_beside = not nodes.keys and not any(
                name != "pods" for name in workers.requests.keys() & group["resources"]
            )
            if not (is_beside or (nodes.keys and workers.keys.issubset(nodes.keys))):
                lacking = a_few_of(sorted(workers.keys.difference(nodes.keys)))
                return f"it has no topology{lacking and ' with '}{lacking}"
        elif nodes.keys and not all(self._class(name).keys for each in groups for name in each["classes"]):
            return "that is only for pods that ask for a topology"
        return next(filter(None, (nodes.refusal(each.access) for each in unit.sets)), "")

    def _unplaceable(self, unit: Unit) -> Cause | None:
        workers, count = unit.workers, len(unit.placed_in)
        groups = self._account.row["groups"]
        is_placed = workers.asks_topology or all(
            self._class(name).keys for each in groups for name in each["classes"]
        )
        if idle := next((each for each in unit.sets if is_placed and each.requests.keys() <= {"pods"}), None):
            message = f"{idle.part.label} requests nothing, and {self._name} finds no place for such pods"
            return Cause(message, "give it a request, such as for cpu", idle.part.path, "queue")
        if is_placed and count != 1:
            message = f"{workers.part.label} needs one flavor with a topology"
            message += f", and would get {count} from {self._account.label}"
            hint = "cover its resources with one resource group"
            return Cause(message, hint, workers.part.path, "queue", workers.asks_topology and count > 1)
        return None

    def _offer(self, asks: dict[Pair, int], position: int) -> _Offer | None:
        grade, name, chain = _FITS, self._account.name, self._ledger.accounts.chain(self._account.name)
        for pair, amount in asks.items():
            if self._balance.holds(name, {pair: amount}):
                continue
            is_owed = amount <= self._ledger.accounts.total(name, pair)
            is_owed |= any(self._balance.is_within(each.name, {pair: amount}) for each in chain[1:-1])
            if not (
                self._empty.holds(name, {pair: amount}) and (is_owed or self._account.row["preemptsToBorrow"])
            ):
                return None
            victims = self._preemptor.victims({pair: amount}, [pair])
            is_own = any(each.account == name for each in victims)
            grade = max(grade, _PREEMPTS if is_own else _RECLAIMS if victims else _NO_VICTIMS)
        within = (self._balance.is_within(each.name, asks) for each in chain)
        return _Offer(
            grade, next((height for height, each in enumerate(within) if each), len(chain) - 1), position
        )

    def _short(self, asks: dict[Pair, int]) -> list[Cause]:
        causes, account = [], self._account
        for (nodes, resource), amount in asks.items():
            (free, bound), (most, _) = (
                each.free(account.name, (nodes, resource)) for each in (self._balance, self._empty)
            )
            if amount > free:
                allows = f"{account.label} allows {figure(resource, most)} in the flavor {nodes}"
                allows += f" with what it may borrow{f' in {bound.label}' * (bound is not account)}" * (
                    most > self._ledger.accounts.total(account.name, (nodes, resource))
                )
                allows += f", and {figure(resource, most - free)} are in use" * (amount <= most)
                name = resource.removesuffix(IN_PARTS)
                hint = (
                    "it starts when enough is free"
                    if amount <= most
                    else f"raise the quota of {name}, or ask for less"
                )
                causes.append(
                    Cause(
                        f"{self._admission.demand.root.label} needs {shown(resource, amount)}, but {allows}",
                        hint,
                        "",
                        "queue",
                        raises=self._raise_for((nodes, resource), amount),
                    )
                )
        return causes

    def _raise_for(self, pair: Pair, amount: int) -> Raise:
        """Its own guarantee lifts every bound above it by as much."""
        account = self._account
        own = self._ledger.accounts.allowance(account.name, pair).guarantee
        wanted = own + amount - self._balance.slack(account.name, pair)[0]
        what = f"the quota of {account.label} in the flavor {pair[0]}"
        return Raise(account.label, what, pair[1], own, wanted, self._name, account.name, pair)

    def _settle(self, decision: Decision) -> bool:
        """Whether it is admitted, if need be at the cost of victims. If not, it gets its causes."""
        name, usage = self._account.name, decision.usage
        short = {pair for pair, amount in usage.items() if not self._balance.holds(name, {pair: amount})}
        if not short and self._has_room(decision):
            return True
        causes = self._short(dict(usage)) or decision.causes
        if self._preemptor.may_preempt and self._space.now:
            self._space.is_vacated = True
            could = self._has_room(decision)
            self._space.is_vacated = False
            placed = {nodes.name for unit in decision.units for nodes in unit.placed_in}
            contested = short | {pair for pair in usage if pair[0] in placed}
            decision.victims = (
                self._preemptor.victims(usage, contested, partial(self._has_room, decision)) if could else ()
            )
        decision.causes, decision.lacks_room = (() if decision.victims else causes), not short
        return bool(decision.victims)

    def _has_room(self, decision: Decision) -> bool:
        decision.seats, decision.causes = [], ()
        deferring = [each.classes for each in self._admission.checks if each.defers]
        units = [each for each in decision.units if each.placed_in and self._site.has_capacity()]
        earlier: list[str] = []
        for unit in sorted(units, key=lambda each: each.placed_in[0].name):
            [nodes] = unit.placed_in
            if any(nodes.name in each or not each for each in deferring):
                continue
            tally = self._space.tally(unit.workers, unit.leader, nodes)
            if not (shares := tally.is_in_order and tally.place()):
                decision.causes = [
                    self._no_room(unit, nodes, tally.most() if tally.is_in_order else None, earlier)
                ]
                break
            unit.shares = shares
            self._space.change(seats := seats_of(tally, shares, unit.workers, unit.leader), 1)
            decision.seats += seats
            earlier.append(unit.workers.part.label)
        self._space.change(decision.seats, -1)
        return not decision.causes

    def _no_room(self, unit: Unit, nodes: NodeClass, most: int | None, earlier: Sequence[str]) -> Cause:
        workers = unit.workers
        label, path = workers.part.label, workers.part.path
        if most is None:
            return Cause(
                f"the slices of {label} do not go from broad to narrow",
                "put them in order",
                path,
                "queue",
                True,
            )
        where = f"in one {workers.required}" if workers.required else "inside the topology"
        beside = f" beside {unit.leader.part.label}, on nodes that suit these" if unit.leader else ""
        message = f"{label} needs room for {counted(workers.count, 'pod')} {where}"
        message += f" of the flavor {nodes.name}{beside}"
        message += (
            f", and {self._name} finds room for {most}"
            + f" once it has placed {a_few_of(earlier)}" * bool(earlier)
        )
        hint = "it places pod sets in their order, so put the largest first" if earlier else ""
        waiting = "it starts when enough is free; an admitted workload holds its room even with no pods"
        return Cause(
            message,
            hint or (waiting if self._space.now else "add nodes to the flavor, or ask for less"),
            path,
        )


def _units(sets: Sequence[PodSet]) -> Iterator[Unit]:
    """Of a group, the smaller leads, or else the second."""
    groups: dict[object, list[PodSet]] = {}
    for position, each in enumerate(sets):
        if each.count:
            groups.setdefault(each.group or position, []).append(each)
    for members in groups.values():
        workers, *others = sorted(members, key=lambda each: -each.count)
        yield Unit(workers, others[0] if others else None)


def _class_of(site: Site, ledger: Ledger, name: str) -> NodeClass:
    row = site.get_from(ledger.queues.classes, name)
    levels = row["topology"] and site.get_from(ledger.queues.levels, row["topology"])
    return NodeClass.of(row, tuple(levels["keys"]) if levels else ())
