"""The cluster in a few numbers, for a server. Each step is short, and the state may change between two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from typing import get_args

from topoguard.cel import CelError
from topoguard.core.definitions import Input
from topoguard.core.engine import Engine
from topoguard.core.results import Request
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Ref
from topoguard.placement import PLACEMENT, USERS, workload_kinds
from topoguard.placement.attempts import Attempt
from topoguard.placement.explain.causes import faults_of
from topoguard.placement.fit import is_short
from topoguard.placement.fragmentation import Tally
from topoguard.placement.obstacles import Gate
from topoguard.placement.overview import accelerators_of, topologies_of
from topoguard.placement.overview_results import Fragmentation
from topoguard.placement.pods import shape_of
from topoguard.placement.stored_pods import PODS
from topoguard.placement.workloads import Ask, Placing

_WORST_FIRST = ("never", "waits", "unknown")
_UNKNOWN = ("unknown", "none", False)


class Census:
    """Its steps raise CelError or TopoguardError if the Nodes, Pods or topologies cannot be read."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._alike: dict[object, tuple[str, str, bool] | None] = {}
        # With the name of the topology.
        self.fragmentation: list[tuple[str, Fragmentation]] = []
        # By verdict, gate, and whether as many devices are free as they need, only not together.
        self.waiting = Counter(
            {(word, gate, False): 0 for word in ("waits", "never") for gate in get_args(Gate)}
        )
        self.waiting.update({_UNKNOWN: 0, ("waits", "nodes", True): 0})

    def is_possible(self, watched: Container[Input]) -> bool:
        """Only if it is known which Pods there are."""
        library = self._engine.rules.libraries.get(PLACEMENT)
        if not (library and (program := library.variables.get("site"))):
            return False
        site = self._engine.compute(program)
        return site.settings.pods in watched and not site.is_forbidden("pods")

    def steps(self, refs: Iterable[Ref], get: Callable[[Ref], Json | None]) -> Iterator[None]:
        """`refs` are the stored objects, among which the workloads are."""
        placing = Placing(self._engine)
        for topology, levels in topologies_of(placing):
            tally = Tally(placing.site.tree_of(topology).layout, levels, accelerators_of(placing))
            for node in list(placing.fleet.nodes.values()):
                tally.add(node)
                yield
            self.fragmentation += [(topology["name"], row) for row in tally.rows()]
        resources = [each for each in workload_kinds(self._engine.rules) if each.kind != PODS.kind]
        kinds = {each.kind for each in resources}
        names = {str(ref): ref for ref in refs if ref.kind in kinds}
        for ref in names.values():
            if (obj := get(ref)) and any(each.covers(obj) for each in resources):
                self._count(Request("AUDIT", obj), names)
            yield

    def _count(self, workload: Request, names: Container[str]) -> None:
        """By the worst off of its gangs."""
        try:
            found = [self._standing(ask) for ask in self._asks(workload, names) if is_short(ask)]
        except CelError:
            found = [_UNKNOWN]
        self.waiting.update(sorted(filter(None, found), key=lambda each: _WORST_FIRST.index(each[0]))[:1])

    def _standing(self, ask: Ask) -> tuple[str, str, bool] | None:
        if (key := ask.likeness) is None:
            return _standing(ask)
        if key not in self._alike:
            self._alike[key] = _standing(ask)
        return self._alike[key]

    def _asks(self, workload: Request, names: Container[str]) -> Iterator[Ask]:
        """None for what is part of another workload."""
        engine, libraries = self._engine, self._engine.rules.libraries
        with suppress(CelError):
            if engine.compute(libraries[USERS].variables["owner"], workload) in names:
                return
        for each in engine.compute(libraries[PLACEMENT].variables["questions"], workload):
            if each["gang"].get("partOf", "") not in names:
                each["question"].owner = str(workload.ref)
                yield Ask(workload, each["gang"], each["question"], each["running"], {}, is_translated=True)


def _standing(ask: Ask) -> tuple[str, str, bool] | None:
    """Of what it needs to start, and then of the rest. None if all of it can start."""
    question = ask.question
    if (verdict := question.now(ask.running)).word == "fits":
        verdict = question.in_full(ask.running)
    if verdict.word in ("fits", "unknown"):
        return _UNKNOWN if verdict.word == "unknown" else None
    # With no fault, its queue would first evict others.
    gate = next((each.cause.gate for each in faults_of(question, verdict)), "queue")
    attempt = verdict.attempt if gate == "nodes" else None
    return verdict.word, gate, bool(attempt and attempt.room.now and _is_enough_free(ask, attempt))


def _is_enough_free(ask: Ask, attempt: Attempt) -> bool:
    """Of each kind of device, on the nodes that its pods may use."""
    room, pods = attempt.room, attempt.need.pods
    wanted = [
        (
            shape_of({resource: 1}, shape.access, None),
            sum(each.wants(resource) * n for each, n in pods.items()),
        )
        for shape in pods
        for resource, _ in shape.requests
        if ask.question.site.is_accelerator(resource)
    ]
    return bool(wanted) and all(
        room.slots(attempt.need.tree.cluster, room.gauge(one), total) >= total for one, total in wanted
    )
