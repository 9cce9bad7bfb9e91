"""The workloads that exist and what each asks for, as the library of placement reads them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, NamedTuple

from topoguard.cel import CelError, Program
from topoguard.core.engine import Engine
from topoguard.core.results import Request
from topoguard.core.tables import Key
from topoguard.kube.fields import Json, value_at, whole
from topoguard.kube.kinds import Ref, ref_of
from topoguard.placement import PLACEMENT, PROVIDED, USERS, workload_kinds
from topoguard.placement.amounts import is_single
from topoguard.placement.attempts import Attempt, search
from topoguard.placement.domains import Layout
from topoguard.placement.fleet import CLAIM
from topoguard.placement.groups import Group, as_one_pod, gang_of, groups_of, running_of, tenants_of
from topoguard.placement.members import Copy, Split, gangs_running, is_member, pods_of, splits
from topoguard.placement.needs import Need, together
from topoguard.placement.nodes import Node, Tenant
from topoguard.placement.questions import Question
from topoguard.placement.reader import demand_of
from topoguard.placement.settings import Quota
from topoguard.placement.site import Site
from topoguard.placement.stored_pods import PODS, StoredPods, scheduler_says
from topoguard.problems import Notice, Problem, TopoguardError
from topoguard.records import record
from topoguard.yaml.documents import Document


@record(frozen=True)
class Ask:
    """One gang of a workload."""

    workload: Request
    gang: Json
    question: Question
    running: list[Copy]
    # Its pods that have no node.
    waiting: Mapping[Key, Json]
    # False for one that is made of pods alone.
    is_translated: bool = False

    @property
    def likeness(self) -> Hashable:
        """The same for those that differ only in name. None if it has pods, or a place in a queue's line."""
        question = self.question
        if self.running or self.waiting or not self.is_translated or question.demand.admission:
            return None
        return question.demand, repr(question.quotas), self.gang.get("start")

    @property
    def splits(self) -> list[Split]:
        return splits(self.question.site, self.running, self.question.levels)[0]


class Joint(NamedTuple):
    # None if that is not known, and then `doubt` says why.
    fits: bool | None
    attempt: Attempt
    doubt: str


class Placing:
    def __init__(self, engine: Engine, documents: Sequence[Document] = ()) -> None:
        self.engine, self.problems = engine, list[Problem]()
        library = engine.rules.libraries.get(PLACEMENT)
        if absent := {"site", "questions"}.difference(library.variables if library else ()):
            raise TopoguardError(f"the selected copy of {PLACEMENT} has no variable '{min(absent)}'")
        self.site: Site = self._value("site")
        self._documents = documents
        # By the record that they name, the Pods that are asked about.
        self._given: dict[Ref, dict[Key, Json]] = {}
        # Those that have been asked about, with their gangs. Requests cannot be hashed, so it is by their id.
        self._gangs: dict[int, tuple[Request, list[Json]]] = {}
        with self.reading():
            self.fleet = self.site.usage()

        self.pods = StoredPods(engine.world, self.site)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """An object of the state that cannot be read is told with its place."""
        try:
            yield
        except CelError as error:
            refs = (
                (each, ref_of(self.engine.view.placed(each.outline))) for each in reversed(self._documents)
            )
            named = (each for each, ref in refs if f"read {ref}:" in error.message)
            place = next((document.locate(("metadata", "name")) for document in named), None)
            raise TopoguardError(Problem(error.message, place, error.hint)) from None

    @cached_property
    def has_pods(self) -> bool:
        """Whether it is known which pods there are."""
        if self.site.is_forbidden("pods"):
            return False
        return self.site.is_cluster or self.site.has_pods() or bool(self.pods.waiting)

    def notices(self) -> Iterator[Notice]:
        yield from self.engine.view.notices()
        if not self.has_pods and not self.site.is_forbidden("pods"):
            yield Notice("no-pods", "no Pods were given, so every node is taken to be empty")

    @cached_property
    def workloads(self) -> list[Request]:
        """Those that a library has gangs for. Pods speak for themselves."""
        kinds = (each for each in workload_kinds(self.engine.rules) if each.kind != PODS.kind)
        found = [Request("AUDIT", obj) for obj in self.engine.existing(kinds)]
        return sorted(self.once(found), key=lambda request: request.ref)

    def groups(self, keys: Collection[Key]) -> list[Group]:
        """The workloads that these pods make up by themselves."""
        return groups_of(self.pods, self.site, keys, self.members) if keys else []

    def ask_of(self, group: Group, source: Placing | None = None) -> Ask:
        """`source` is where the group was found and asked about, if not here."""
        gang, parts = gang_of(group, (source or self).pods, self.site)
        workload, pod = Request("AUDIT", group.subject), next(iter(group.pods.values()))
        record = group.record and (source or self).pods.stored(group.record)
        for each in () if source and source.engine.rules is self.engine.rules else group.pods.values():
            for fault in self.engine.rules.shape_findings(each)[:1]:
                raise CelError(f"cannot read {ref_of(each)}: {fault.message}")
        waiting = {key: pod for key, pod in group.pods.items() if key in self.pods.waiting}
        if group.record and (
            asks := self._optional("questions", Request("AUDIT", as_one_pod(group, gang, record)))
        ):
            own = asks[0]
            own["question"].created, own["question"].owner = len(waiting), str(ref_of(group.record))
            running = gangs_running(
                self.site, own["gang"], own["question"].demand, tenants_of(parts, self.site)
            )
            return Ask(workload, own["gang"], own["question"], running, waiting)
        seat = self._optional("seatOfPod", Request("AUDIT", pod, record)) or {}
        demand = demand_of(self.site, gang | seat.get("fields", {}), workload.ref.namespace)
        question = Question(
            self.site, demand, (), list(map(Quota.read, seat.get("quotas", ()))), seat.get("queues", ())
        )
        question.created = len(waiting)
        return Ask(workload, gang, question, running_of(demand, parts, self.site), waiting)

    def scheduler_says(self, ask: Ask) -> str:
        """Nothing of a manifest that asks for something else than what is stored."""
        words = [
            *map(scheduler_says, ask.waiting.values()),
            *(self._optional("schedulerSays", ask.workload) or ()),
        ]
        if not (said := next(filter(None, words), "")):
            return ""
        stored = ask.is_translated and self.engine.stored(ask.workload.subject)
        if stored and stored != ask.workload.subject:
            earlier = self._optional("questions", Request("AUDIT", stored)) or ()
            return said if any(each["question"].demand == ask.question.demand for each in earlier) else ""
        return said

    def topologies(self) -> list[Json]:
        return list(self._run(self.engine.rules.libraries[PROVIDED].variables["topologies"], None))

    def once(self, workloads: Sequence[Request]) -> list[Request]:
        """Without those that are part of another of them."""
        names = {str(workload.ref) for workload in workloads}
        kept = []
        for workload in workloads:
            record = self._record_of(workload)
            fellows = self._given.setdefault(ref_of(record), {}) if record else {}
            if not fellows and self._owner_of(workload) not in names:
                kept.append(workload)
            fellows[workload.ref[1:]] = workload.subject
        return kept

    def _record_of(self, workload: Request) -> Json | None:
        is_pod = workload.ref.kind == PODS.kind and not self.engine.rules.shape_findings(workload.object)
        return self.pods.record_of(workload.subject) if is_pod else None

    def _group_around(self, pod: Request, record: Json) -> Group:
        """With the pods that are given beside it, and those that exist."""
        keys = (key for key in (*self.pods.waiting, *self.fleet.tenants) if key[0] == pod.ref.namespace)
        stored = {
            key: whole(each)
            for key in keys
            if (each := self.pods.outline(key)) and self.pods.record_of(each) == record
        }
        given = self._given.get(ref_of(record), {pod.ref[1:]: pod.subject})
        return Group(record, record, dict(sorted((stored | given).items())))

    def asks(self, workload: Request, document: Document | None = None) -> list[Ask]:
        """`document` is where it is written, if it is."""
        faults = [
            (each.message, each.field_path, each.hint)
            for each in self.engine.rules.shape_findings(workload.object)
        ]
        try:
            if record := self._record_of(workload):
                return [self.ask_of(self._group_around(workload, record))]
            if not faults:
                asks = [self._ask(workload, **each) for each in self._value("questions", workload)]
                self._gangs[id(workload)] = workload, [each.gang for each in asks]
                return [each for each in asks if self._speaks(each.gang)]
        except TopoguardError as error:
            faults = [(each.message, (), each.hint) for each in error.problems]
        for message, path, hint in faults:
            self.problems.append(
                Problem(f"{workload.ref}: {message}", document.locate(path) if document else None, hint)
            )
        return []

    def _ask(self, workload: Request, gang: Json, question: Question, running: list[Copy]) -> Ask:
        key = workload.ref[1:]
        beside = self._waiting_in.get(key[0], {}).items()
        waiting = {each: pod for each, pod in beside if is_member(gang, partial(_label, pod), _owner(pod))}
        if workload.ref.kind == PODS.kind and key in self.pods.waiting:
            waiting[key] = self.pods.waiting[key]
        question.created, question.owner = len(waiting), str(workload.ref)
        return Ask(workload, gang, question, running, waiting, is_translated=True)

    def _speaks(self, gang: Json) -> bool:
        return "partOf" not in gang or gang["partOf"] not in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {str(each.ref) for each in self.workloads}

    @cached_property
    def _waiting_in(self) -> dict[str, dict[Key, Json]]:
        found: dict[str, dict[Key, Json]] = {}
        for key, pod in self.pods.waiting.items():
            found.setdefault(key[0], {})[key] = pod
        return found

    def jointly(self, asks: Sequence[Ask], needs: Sequence[Need], gone: Collection[Key] = ()) -> Joint:
        """Whether what these gangs need has a place all at once."""
        trees, first = {need.tree for need in needs}, asks[0].question
        tree = trees.pop() if len(trees) == 1 else self.site.tree(Layout())
        need = together(first.demand.root, tree, needs)
        room, outcome = search(self.site, need, True, gone)
        attempt = Attempt(first.builder, lambda _: needs, need, room, outcome)
        found = attempt.outcome == "found"
        # What is in doubt about the room is the same for all.
        doubts = (
            (ask.question.own_doubts() if at else ask.question.doubts(room))
            if found
            else ask.question.unproved(attempt)
            for at, ask in enumerate(asks)
        )
        demands = (ask.question.demand for ask in asks if found)
        held = (each.message for demand in demands for each in (*demand.refusals, *demand.holds))
        doubt = next(held, "") or next((each[0] for each in doubts if each), "")
        return Joint(None if doubt else found, attempt, doubt)

    def holder_of(self, key: Key, tenant: Tenant) -> str:
        """The workload that a Pod or claim belongs to, or else its topmost controller, or itself."""
        namespace, name = key
        if name.startswith(CLAIM):
            pod = self.fleet.tenants.get(owner := (namespace, tenant.owner))
            return (
                self.holder_of(owner, pod) if pod else f"ResourceClaim {namespace}/{name.removeprefix(CLAIM)}"
            )
        if key in self.members:
            return self.members[key]
        stored = self.pods.bound_outline(key)
        return str(ref_of(self.pods.top_of(stored))) if stored else f"Pod {namespace}/{name}"

    def holders(self, nodes: Iterable[Node], resources: Sequence[str]) -> Counter[str]:
        """What each holds of these resources together, counted in parts."""
        held: Counter[str] = Counter()
        for node in nodes:
            for resource in (each for each in resources if node.allocatable.get(each) or is_single(each)):
                for key, tenant in node.tenants.items():
                    if amount := node.held_by(tenant, resource):
                        held[self.holder_of(key, tenant)] += amount
        return held

    @cached_property
    def members(self) -> dict[Key, str]:
        """By each running pod that a library has a gang for, its workload."""
        return {key: str(workload.ref) for workload in self.workloads for key in self._pods_of(workload)}

    def _owner_of(self, workload: Request) -> str:
        # Whichever of the two is malformed is reported when it is asked about.
        with suppress(CelError):
            return str(self.engine.compute(self.engine.rules.libraries[USERS].variables["owner"], workload))
        return ""

    def _pods_of(self, workload: Request) -> Iterator[Key]:
        for gang in filter(self._speaks, self._gangs_of(workload)):
            with suppress(CelError):
                yield from pods_of(self.site, gang, workload.ref.namespace)

    def _gangs_of(self, workload: Request) -> list[Json]:
        if known := self._gangs.get(id(workload)):
            return known[1]
        # What is malformed is reported when it is asked about.
        with suppress(CelError):
            if not self.engine.rules.shape_findings(workload.object):
                program = self.engine.rules.libraries[PROVIDED].variables["gangs"]
                return list(self.engine.compute(program, workload))
        return []

    def _optional(self, name: str, request: Request) -> Any:
        """None if it is from a copy of the library that lacks it, or if it cannot be told."""
        with suppress(CelError):
            program = self.engine.rules.libraries[PLACEMENT].variables.get(name)
            return program and self.engine.compute(program, request)
        return None

    def _value(self, name: str, workload: Request | None = None) -> Any:
        return self._run(self.engine.rules.libraries[PLACEMENT].variables[name], workload)

    def _run(self, program: Program, workload: Request | None) -> Any:
        try:
            return self.engine.compute(program, workload)
        except CelError as error:
            raise TopoguardError(Problem(error.message, hint=error.hint)) from None


def _owner(pod: Json) -> str:
    return str(value_at(pod, ("metadata", "ownerReferences", 0, "name"), ""))


def _label(pod: Json, key: str) -> str | None:
    value = value_at(pod, ("metadata", "labels", key))
    return None if value is None else str(value)
