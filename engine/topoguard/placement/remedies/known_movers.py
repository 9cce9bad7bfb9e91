"""The running pods that move together and what they ask for, where their workloads and specs are in view."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from topoguard.cel import CelError
from topoguard.core.results import Request
from topoguard.core.tables import Key
from topoguard.kube.fields import value_at
from topoguard.kube.kinds import ref_of
from topoguard.placement.attempts import Attempt
from topoguard.placement.doubts import about_placed
from topoguard.placement.fleet import OWNER
from topoguard.placement.groups import Group, is_independent
from topoguard.placement.needs import Need
from topoguard.placement.nodes import Tenant
from topoguard.placement.remedies.movers import Kin, Mover, Movers
from topoguard.placement.remedies.moves import Move, Moves, likeness_of
from topoguard.placement.room import Room
from topoguard.placement.steps import finished
from topoguard.placement.workloads import Ask, Placing


class KnownMovers(Movers):
    def __init__(self, placing: Placing) -> None:
        super().__init__(placing.site)
        self.placing, self._bound = placing, cache(placing.pods.bound)
        self._moves: dict[object, Move | None] = {}
        self._groups: dict[Key, Group] = {}
        self._asks: dict[Key, Ask | None] = {}
        self._by_workload: dict[str, list[Ask]] = {}

    def move_for(self, ask: Ask, attempt: Attempt) -> Move | None:
        """Gangs that ask alike share it."""
        own = frozenset(key for gang in ask.running for key in gang.pods)
        if (key := likeness_of(ask.question, attempt, own)) not in self._moves:
            moves = Moves(ask.question, attempt, self, lambda each: own.isdisjoint(each.pods))
            self._moves[key] = finished(moves.best())
        return self._moves[key]

    def needs(self, pods: Collection[Key], beside: Need) -> list[Need]:
        asks = {id(ask): ask for key in pods if (ask := self._ask_of(key))}.values()
        needs = super().needs([key for key in pods if not self._ask_of(key)], beside)
        gone = frozenset(pods)
        for ask in asks:
            builder = replace(ask.question.builder, goal="restored", gone=gone)
            needs += (need for gang in ask.running for need in builder.needs(gang))
        return needs

    def is_sure(self, pods: Collection[Key], room: Room) -> bool:
        return not any(about_placed(self.site, room)) and all(
            ask
            and not (ask.question.demand.refusals or ask.question.demand.holds or ask.question.own_doubts())
            for ask in {id(ask): ask for ask in map(self._ask_of, pods)}.values()
        )

    def _stays(self, key: Key, pod: Tenant) -> bool:
        """By its own owner, since an operator may own a DaemonSet in turn."""
        owner = pod.owner and value_at(self._bound(key), ("metadata", "ownerReferences", 0, "kind"))
        return owner in ("DaemonSet", "Node")

    def _around(self, key: Key, pod: Tenant) -> Mover:
        if key in self.placing.members and (ask := self._ask_of(key)):
            gang, ref = next(each for each in ask.running if key in each.pods), ask.workload.ref
            pods = [key] if ask.gang.get("start") == "independent" else list(gang.pods)
            if len(pods) == sum(
                len(one.pods) for each in self._by_workload[str(ref)] for one in each.running
            ):
                return self.mover(str(ref), (ref.kind.name, ref.name), pods)
            return self.mover(f"{gang} of {ref}", None, pods) if len(pods) > 1 else self.alone(key)
        if not (group := self._group_of(key)) or len(group.pods) == 1:
            return self.alone(key)
        ref = ref_of(group.subject)
        return self.mover(str(ref), (ref.kind.name, ref.name), group.pods.keys() & self.fleet.tenants.keys())

    def _group_of(self, key: Key) -> Group | None:
        """As `Placing.groups`, which looks at every pod, and so is left for those that no index finds."""
        if key in self._groups or not (pod := self._bound(key)):
            return self._groups.get(key)
        stored, tenant = self.placing.pods, self.fleet.tenants[key]
        record, kin = stored.record_of(pod), self._kin(tenant)
        if record and not (kin and kin.kind == record["kind"]):
            group = next(iter(self.placing.groups([key])), Group(pod, None, {key: pod}))
        elif kin and (top := stored.top_of(pod)) and (record or not is_independent(top)):
            keys = [each for each in self._sharing(key, kin) if each not in self.placing.members]
            pods = {each: one for each in keys if (one := stored.bound(each))} | {key: pod}
            is_all = tenant.owner and pods.keys() >= {*self._sharing(key, Kin("", [(OWNER, tenant.owner)]))}
            group = Group(top if is_all or not record else record, record, pods)
        else:
            group = Group(pod, None, {key: pod})
        self._groups |= dict.fromkeys(group.pods, group)
        return group

    def _ask_of(self, key: Key) -> Ask | None:
        """None if what it asks for cannot be read."""
        if key not in self._asks:
            asks = self._translated(self.placing.members[key]) if key in self.placing.members else []
            with suppress(CelError):
                if key not in self.placing.members and (group := self._group_of(key)):
                    asks = [self.placing.ask_of(group)]
            self._asks |= {each: ask for ask in asks for gang in ask.running for each in gang.pods}
        return self._asks.setdefault(key, None)

    def _translated(self, name: str) -> list[Ask]:
        if name not in self._by_workload:
            told = len(self.placing.problems)
            self._by_workload[name] = self.placing.asks(self._workloads[name])
            # It is not the one that was asked about.
            del self.placing.problems[told:]
        return self._by_workload[name]

    @cached_property
    def _workloads(self) -> dict[str, Request]:
        return {str(each.ref): each for each in self.placing.workloads}
