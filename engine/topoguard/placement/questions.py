"""One gang against one cluster: could it ever start, and can it now?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from operator import lt
from typing import Literal, NamedTuple

from msgspec import structs

from topoguard.core.tables import Key
from topoguard.kube.fields import Json
from topoguard.placement.attempts import Attempt, Build, search
from topoguard.placement.autoscalers import Growth, growth_for
from topoguard.placement.demands import Demand, Part, Pods
from topoguard.placement.domains import Layout, layout_of
from topoguard.placement.doubts import about_failure, about_placed, users_of
from topoguard.placement.members import Copy
from topoguard.placement.needs import Builder, together
from topoguard.placement.nodes import Tenant
from topoguard.placement.obstacles import Cause
from topoguard.placement.one_by_one import may_strand
from topoguard.placement.pods import Shape
from topoguard.placement.queues.ceilings import Seat
from topoguard.placement.queues.dividing import DividedSeat
from topoguard.placement.quotas import beyond_namespace, beyond_queue
from topoguard.placement.room import Room
from topoguard.placement.settings import Queues, Quota, Scheduler
from topoguard.placement.site import Site
from topoguard.records import record

Word = Literal["fits", "waits", "never", "unknown"]
# Replicas that are partly running fail in much the same way, so only the fullest few are tried.
_MOST_TRIED = 5


class Eviction(NamedTuple):
    """What the scheduler would evict for a gang: the objects, and the names of their workloads."""

    objects: Sequence[Json]
    names: Sequence[str]
    reason: str
    # Why it only may.
    doubt: str


@record(frozen=True)
class Verdict:
    word: Word
    # What it rests on. None if no search was needed.
    attempt: Attempt | None = None
    # The causes that lie in no shortage of room.
    refusals: Sequence[Cause] = ()
    # Why it is `unknown`.
    doubts: Sequence[str] = ()
    # The replica that has a place, and the running pods that do not count towards it.
    replica: Copy | None = None
    outdated: Collection[Key] = ()
    # Of one that the present nodes could never hold.
    growth: Growth = field(default_factory=Growth)
    eviction: Eviction | None = None
    # Whether a queue would give it just these places, and fewer than it asks for.
    is_given: bool = False
    is_reduced: bool = False


def levels_of(demand: Demand, topologies: Sequence[Json]) -> tuple[Json | None, dict[str, str]]:
    """Its topology if that is in view, and the label of each level."""
    if not (named := demand.topology):
        return None, {}
    topology = next((each for each in topologies if (each["kind"], each["name"]) == named[:2]), None)
    if named.levels:
        levels = [{"name": name, "nodeLabel": label} for name, label in named.levels]
        topology = {"name": named.name, "nodeSelector": {}, **(topology or {}), "levels": levels}
    return topology, {level["name"]: level["nodeLabel"] for level in topology["levels"]} if topology else {}


class Question:
    def __init__(
        self,
        site: Site,
        demand: Demand,
        topologies: Sequence[Json],
        quotas: Sequence[Quota],
        queues: Sequence[Queues] = (),
    ) -> None:
        self.site, self.demand, self.quotas = site, demand, quotas
        self.scheduler = site.settings.schedulers.get(demand.scheduler) or Scheduler()
        self.topology, self.levels = levels_of(demand, topologies)
        self._listing = site.listing(self.topology)
        labels = [level["name"] for level in self.topology["levels"]] if self.topology else []
        self.depths = {name: labels.index(name) for name in self.levels}
        self.parts = list(demand.root.walk())
        self.is_of_sample = self._is_of_sample()
        if self.is_of_sample:
            self.scheduler = structs.replace(self.scheduler, needs_breadth=False)
        # How many of its pods exist, and wait for a node. Rules do not see those.
        self.created: int | None = None
        # Its workload, as `Kind namespace/name`, where that is known.
        self.owner = ""
        self.queues = {each.name: each for each in queues}
        seated = next((each for each in quotas if each.queues in self.queues), None)
        self.seat = self._seat_in(self.queues[seated.queues], seated) if seated else None

    def _seat_in(self, queues: Queues, written: Quota) -> Seat | None:
        """What its scheduler's configuration leaves open becomes a part of the demand."""
        if not queues.division:
            return Seat(self.site, queues, written)
        seat, demand = DividedSeat(self.site, queues, written), self.demand
        is_seated = seat.is_known and bool(written.account)
        assumes = [each for each in demand.assumes if not (is_seated and each == self.scheduler.unchecked)]
        faults = (queues.fault,) if queues.fault else ()
        self.demand = demand._replace(
            assumes=(*assumes, *queues.assumes),
            doubts=(*faults, *queues.doubts, *demand.doubts),
            hopes=(*faults, *demand.hopes),
        )
        return seat if is_seated else None

    def _is_of_sample(self) -> bool:
        """Whether it would be refused only for want of a second Node, which may just have been left out."""
        if not self.scheduler.needs_breadth:
            return False
        broad = list(self.depths)[:-1]
        asks = any(part.required in broad and not part.preferred for part in self.parts)
        is_lone = asks and len(self.site.roster().nodes) == 1
        return is_lone and not self.site.listed_from(self.scheduler.topologies)

    @property
    def unseen_preemption(self) -> str:
        """Why it may evict pods of a lower priority, though that cannot be worked out."""
        return ""

    def replicas_admitted(self, gangs: Sequence[Copy]) -> int | None:
        """How many have been or would be, where a queue decides that before there are pods."""
        return None

    def again(self, gangs: Sequence[Copy]) -> Verdict:
        """Whether its quotas would let it start again, if its pods stopped."""
        if refusals := list(self._refusals()):
            return Verdict("never", refusals=refusals)
        own = [key for gang in gangs for key in gang.pods]
        spent = list(self._over_quota(_least_pods(self.demand.root), own))
        return Verdict("waits" if spent else "fits", refusals=spent)

    @property
    def is_packed(self) -> bool:
        return self.demand.is_packed(self.depths)

    @cached_property
    def builder(self) -> Builder:
        layout = layout_of(self.topology) if self.topology else Layout()
        tree = self.site.tree(layout)
        if (joiner := self.scheduler.joins_paths_with) and self.is_packed and tree.has_namesakes(joiner):
            joined = sorted(
                {self.depths[part.required] for part in self.parts if part.required in self.depths}
            )
            tree = self.site.tree(layout._replace(joiner=joiner, joined=tuple(joined)))
        return Builder(tree, self.depths, self.scheduler, self.demand.pool)

    def attempt(self, builder: Builder, build: Build, now: bool, label: str = "") -> Attempt:
        """`label` is what to call it all, if not the gang's own."""
        root = self.demand.root
        need = together(root._replace(label=label or root.label), builder.tree, build(builder))
        return Attempt(builder, build, need, *search(self.site, need, now, builder.gone, builder))

    def ever(self, build: Build | None = None) -> Verdict:
        """On the empty cluster. `fits` says only that it is not `never`, and `waits` is for new nodes."""
        if refusals := list(self._refusals()):
            return Verdict("never", refusals=refusals)
        if not self.site.has_capacity():
            return Verdict("unknown", doubts=["no Node reports its capacity"])
        attempt = self.attempt(
            replace(self.builder, goal="all") if build else self.builder,
            build or lacking(Copy(self.demand.root)),
            False,
            "all of it" if build and self.demand.root.copies > 1 else "",
        )
        if build and (spent := self.over_quota(attempt)):
            return Verdict("never", refusals=spent)
        if attempt.outcome == "found":
            return Verdict(
                "unknown" if (doubts := self.doubts(attempt.room)) else "fits", attempt, doubts=doubts
            )
        return self.beyond_the_nodes(attempt)

    def beyond_the_nodes(self, attempt: Attempt) -> Verdict:
        """Of an attempt that failed on the empty cluster."""
        if doubts := self.unproved(attempt):
            return Verdict("unknown", attempt, doubts=doubts)
        room, pods = attempt.room, attempt.need.pods
        short = [
            each
            for each in pods
            if room.slots(attempt.need.tree.cluster, room.gauge(each), pods[each]) < pods[each]
        ]
        growth = growth_for(self.site, pods, short)
        word: Word = "waits" if growth.pools else "unknown" if growth.doubts else "never"
        return Verdict(word, attempt, doubts=growth.doubts, growth=growth)

    def now(self, gangs: Sequence[Copy]) -> Verdict:
        """Of one replica, with as few pods as it can start with. One that runs is not held to `ever`."""
        outdated = self.outdated(gangs)
        replicas = replicas_of(gangs, outdated)
        if replicas and has_started(replicas[0], outdated):
            return Verdict("fits", replica=replicas[0], outdated=outdated)
        if self.demand.holds and self.ever().word != "never":
            return Verdict("waits", refusals=self.demand.holds)
        if not self.site.has_capacity() or next(self._refusals(), None):
            return self.ever()
        fresh = [Copy(self.demand.root)] if len(replicas) < max(self.demand.root.copies, 1) else []
        builder, attempts = replace(self.builder, gone=outdated), []
        for copy in replicas[:_MOST_TRIED] + fresh:
            attempts.append(attempt := self.attempt(builder, lacking(copy), now=True))
            if attempt.outcome == "found":
                return self._with_room(attempt, [copy], copy)
        doubts = ["only some of its replicas were tried"] * (len(replicas) > _MOST_TRIED)
        return self._without_room(attempts, self.ever(), doubts)

    def in_full(self, gangs: Sequence[Copy]) -> Verdict:
        """Of all that it asks for and does not have."""
        root, builder = self.demand.root, replace(self.builder, goal="all", gone=self.outdated(gangs))
        attempt = self.attempt(
            builder, whole(root, gangs), True, "the rest" if gangs else "all of it" * (root.copies > 1)
        )
        if attempt.outcome == "found":
            return self._with_room(attempt, gangs, None)
        return self._without_room([attempt], self.ever(whole(root, [])), [])

    def is_short(self, gangs: Sequence[Copy]) -> bool:
        """Whether it lacks any pod that it asks for."""
        root, builder = self.demand.root, replace(self.builder, goal="all", gone=self.outdated(gangs))
        return root.copies > 0 and bool(builder.everything(root, gangs))

    def _with_room(self, attempt: Attempt, gangs: Sequence[Copy], replica: Copy | None) -> Verdict:
        if spent := [*self.over_quota(attempt), *self._volumes_in_use(attempt.room)]:
            return Verdict("waits", refusals=spent)
        astray = (doubt for each in gangs for doubt in attempt.builder.astray(each))
        doubts = [
            *self.doubts(attempt.room),
            *astray,
            *self.stranding(attempt, self.demand.start != "together"),
        ]
        return Verdict("unknown" if doubts else "fits", attempt, (), doubts, replica, attempt.builder.gone)

    def _without_room(self, attempts: Sequence[Attempt], ever: Verdict, doubts: Sequence[str]) -> Verdict:
        if not ever.attempt or ever.attempt.outcome != "found":
            return ever
        doubts = list(
            dict.fromkeys([*(doubt for each in attempts for doubt in self.unproved(each)), *doubts])
        )
        spent = self.over_quota(attempts[0])
        return Verdict("unknown" if doubts and not spent else "waits", attempts[0], spent, doubts)

    def outdated(self, gangs: Sequence[Copy]) -> frozenset[Key]:
        """The running pods that are smaller, or elsewhere, than the gang now asks. They will be replaced."""
        leaves = ((copy.part.pods, copy.pods) for gang in gangs for copy in gang.walk() if copy.part.pods)
        return frozenset(
            key for asked, pods in leaves for key, pod in pods.items() if not self._suits(pod, asked)
        )

    def over_quota(self, attempt: Attempt) -> list[Cause]:
        """Pods that are gone, or about to be replaced, give back what they hold."""
        return list(self._over_quota(attempt.need.pods, attempt.builder.gone if attempt.room.now else None))

    def _over_quota(self, pods: Mapping[Shape, int], gone: Collection[Key] | None) -> Iterator[Cause]:
        """With None, nothing is in use."""
        label, tenants = self.demand.root.label, self.site.usage().tenants if gone else {}
        freed = None if gone is None else [tenants[key] for key in gone if key in tenants]
        own = None if freed is None else len(freed) + (self.created or 0)
        yield from beyond_namespace(label, pods, self.site, own, may_have_more=self.created is None)
        yield from beyond_queue(label, pods, self.quotas, freed)
        yield from self.seat.beyond(label, pods, gone) if self.seat else ()

    def doubts(self, room: Room) -> list[str]:
        """Why what was placed there might still not start."""
        return list(dict.fromkeys([*self.own_doubts(), *about_placed(self.site, room)]))

    def own_doubts(self) -> list[str]:
        """Wherever it is placed."""
        return [*self._unresolved(), *self.demand.doubts]

    def unproved(self, attempt: Attempt) -> list[str]:
        """Why a search that found nothing does not show that there is nothing."""
        hopes = self._listing.hopes if self._listing else ()
        return [*hopes, *about_failure(self.site, self.demand, attempt)]

    def stranding(self, attempt: Attempt, is_in_turn: bool) -> Iterator[str]:
        if (is_in_turn or attempt.room.neighbours.coupled) and may_strand(attempt.room, attempt.need):
            yield (
                "there is room for all its pods, but the scheduler places them one at a time, "
                "and where the first go may leave no place for the last"
            )

    def _volumes_in_use(self, room: Room) -> Iterator[Cause]:
        for pods in filter(None, {each.need.part.pods: None for each in room.placed}):
            for mount in (each for each in pods.mounts if each.sole):
                for name in users_of(self.site, mount, room)[:1]:
                    message = f"only one pod can use the PersistentVolumeClaim {mount.name}, and {name} does"
                    yield Cause(
                        message, "it starts when that pod is gone", pods.path and f"{pods.path}.volumes"
                    )

    def _unresolved(self) -> Iterator[str]:
        yield from self.seat.faults if self.seat else ()
        yield from self._listing.faults if self._listing else ()
        for part in self.parts:
            for name in {part.required, part.preferred} - {"", *self.levels}:
                if self.topology:
                    yield f"{part.label} asks for '{name}', which is not a level of {self.topology['name']}"
                else:
                    named = self.demand.topology
                    yield f"the topology {named.name} was not found" if named else "it names no topology"

    def _refusals(self) -> Iterator[Cause]:
        yield from self.demand.refusals
        yield from (Cause(each.refusal, each.hint, "", "queue") for each in self.quotas if each.refusal)
        if self.seat and not any(each.gate == "queue" for each in self.demand.refusals):
            yield from self.seat.refusals()
        yield from self._over_quota(_least_pods(self.demand.root), None)
        for part in self.parts if self.scheduler.refuses_broader_preference else ():
            if self.depths.get(part.preferred, len(self.depths)) < self.depths.get(part.required, 0):
                message = f"{part.label} requires one {part.required}, but prefers a broader {part.preferred}"
                hint = self.lifted("refusesBroaderPreference", "remove the preferred level")
                yield Cause(f"{message}; {self.demand.scheduler} never starts that", hint, part.path)

    def lifted(self, option: str, advice: str) -> str:
        """A hint for an obstacle that is the scheduler's own."""
        parameter = f"{self.scheduler.parameters}.{option}"
        return f"{advice}. If your {self.demand.scheduler} no longer has this rule, set {parameter} to false"

    def _suits(self, pod: Tenant, asked: Pods) -> bool:
        has, access = dict(pod.requests), asked.shape.access
        assert access
        for resource, amount in asked.shape.requests:
            is_device = resource in asked.shape.extended
            if resource not in access.claimed and has.get(resource, 0 if is_device else amount) < amount:
                return False
        if (share := asked.shape.share) and pod.share and any(map(lt, pod.share[1:4], share[1:4])):
            return False
        node = self.site.node(pod.node, access.label_keys) if access.selector or access.terms else None
        return not node or access.selects(node)


def lacking(copy: Copy) -> Build:
    return lambda builder: builder.needs(copy) if copy.pods else builder.from_nothing(copy.part)


def whole(root: Part, gangs: Sequence[Copy]) -> Build:
    return lambda builder: replace(builder, goal="all").everything(root, gangs)


def replicas_of(gangs: Sequence[Copy], gone: Collection[Key]) -> list[Copy]:
    """Those that have started come first, and then the fullest."""
    replicas = (each for each in gangs if not (each.route or each.surplus))
    return sorted(replicas, key=lambda each: (not has_started(each, gone), -len(each.pods)))


def has_started(copy: Copy, gone: Collection[Key]) -> bool:
    part = copy.part
    if part.pods:
        return sum(key not in gone for key in copy.pods) >= part.pods.least
    started = Counter(position for (position, _), inner in copy.inner.items() if has_started(inner, gone))
    return all(started[i] >= child.min_copies or not _least_pods(child) for i, child in enumerate(part.parts))


def _least_pods(part: Part) -> dict[Shape, int]:
    """Of one copy."""
    pods = {part.pods.shape: part.pods.least} if part.pods and part.pods.least > 0 else {}
    for child in (each for each in part.parts if each.min_copies > 0):
        for shape, count in _least_pods(child).items():
            pods[shape] = pods.get(shape, 0) + count * child.min_copies
    return pods
