"""The way into the core: rules over a world. Every request is evaluated here."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import lru_cache, partial
from itertools import compress, count
from typing import Any

from topoguard.cel import NONE, CelError, Program, to_json
from topoguard.core.children import Child, children_in
from topoguard.core.defaulting import unsaid
from topoguard.core.definitions import Definition
from topoguard.core.dependencies import Readers
from topoguard.core.desired_state import desire, withheld
from topoguard.core.frame import Frame
from topoguard.core.inputs import read_one
from topoguard.core.outcomes import KnownOutcomes
from topoguard.core.outputs import next_step, with_owner
from topoguard.core.policy import run_rules
from topoguard.core.reads import ReadKey, Reads, Trace
from topoguard.core.results import (
    INHERITED,
    MALFORMED,
    Finding,
    Output,
    Request,
    Result,
    Skip,
    Withheld,
    counterparts,
)
from topoguard.core.rules import Observation, Policy, RuleSet
from topoguard.core.snapshot import World
from topoguard.core.view import View
from topoguard.kube.fields import Json, merged, value_at
from topoguard.kube.kinds import Ref, kind_of, ref_of

# Outputs can feed other outputs; a chain longer than this is a loop.
_MAX_ROUNDS = 25
_MAX_KINDS = 1000


class Evaluator:
    """Wherever `traced` names some programs, each result has a trace of their runs."""

    def __init__(self, rules: RuleSet, world: World) -> None:
        self.rules, self.world = rules, world
        self.view = View(rules, world)
        self._candidates = lru_cache(_MAX_KINDS)(rules.candidates)
        self._outcomes = KnownOutcomes()
        # The variables that `compute` takes over from the audit of an object, while what that read holds.
        self.handed_on: Collection[Program] = ()
        self._audited: dict[int, tuple[Json, dict[Definition, Any], Reads]] = {}

    def store(self, ref: Ref, obj: Json | None) -> set[ReadKey]:
        """An object changed, or with None is gone. Returns the read keys that this touches."""
        self.world.store(ref, obj)
        self._audited.clear()
        return self.view.store(ref, obj)

    def share_work(self, other: Evaluator) -> None:
        """For two that have nearly the same objects, under the same definitions."""
        self.view.share_projections(other.view)
        if other.rules is self.rules:
            other._outcomes = self._outcomes

    def policies_for(self, request: Request) -> list[Policy]:
        if request.policy:
            return [each for each in self.rules.policies if each.standalone and each.name == request.policy]
        resource = self.view.resource(request.subject)
        candidates = self._candidates(resource)
        if request.review and request.review.get("subResource"):
            return [each for each in candidates if each.selects(request, resource)]
        return [each for each in candidates if each.goes_by_kind or each.selects(request, resource)]

    def evaluate(
        self, request: Request, today: date | None, desires: bool = False, traced: Collection[Program] = ()
    ) -> Result:
        """The rules' verdict as of `today`, if it is given, and if asked what the reconciler should leave."""
        policies = self.policies_for(request)
        shaped = any(policy.assumes_shapes for policy in policies)
        prepared = self.view.preparer.prepared(request) if policies else request
        # A new object in a file is judged only once.
        recurs = policies and not (traced or (desires and request.operation == "CREATE"))
        outcomes = self._outcomes.of(prepared.object) if recurs and prepared.object else {}
        # Most objects pass this one walk, which spares them the two that say what is wrong.
        is_exact = bool(policies) and self.rules.fits_exactly(prepared.object, outcomes)
        malformed = self.rules.shape_findings(prepared.object) if shaped and not is_exact else []
        with Frame(self.view, prepared, Trace(traced) if traced else None) as frame:
            frame.outcomes = outcomes
            result = Result(request, matched=bool(policies), reads=frame.reads, trace=frame.trace)
            refusals = (
                self.view.preparer.refusals(request, prepared, result, is_exact) if policies and today else []
            )
            children = self._children(frame) if shaped and not malformed else []
            for child in children:
                malformed += map(child.lifted, self.rules.shape_findings(child.object))
            if malformed:
                # Such an object is never stored, so nothing is reconciled for it either.
                result.skipped.append(MALFORMED)
                policies = [policy for policy in policies if not policy.assumes_shapes]
            if today:
                result = self._judge(policies, frame, result)
                if children and not malformed:
                    self._judge_children(children, policies, frame, result)
                result.findings += unsaid(refusals, result.findings + malformed)
                labels_of = partial(self._namespace_labels, frame)
                self.rules.enforcement.apply(result.findings, request, today, labels_of)
                self.rules.enforcement.apply_to_malformed(malformed, request, labels_of)
            if desires and request.operation != "DELETE":
                result.desired = desire(policies, frame)
                result.desired.trace = frame.trace
            if self.handed_on and request.operation == "AUDIT" and request.object:
                values = frame.variables_among(self.handed_on)
                self._audited[id(request.object)] = request.object, values, frame.reads
        # No exception covers these: it would let through an object that no rule has seen.
        result.findings += malformed
        if result.findings and request.only_releases_finalizer:
            for finding in result.findings:
                finding.soften("nothing blocks the removal of a finalizer from a terminating object")
        if request.review and not result.allowed and self._changes_nothing(request):
            for finding in result.findings:
                finding.soften("the stored object is written back unchanged")
        return result

    def withheld_from(self, request: Request) -> Withheld:
        """What the conditions and outputs of a request had to do without."""
        return withheld(self.policies_for(request), self.view, self.view.preparer.prepared(request))

    def enforce(self, findings: Iterable[Finding], request: Request, today: date) -> None:
        """Applies the exceptions and modes to findings that no policy made."""
        with Frame(self.view, request) as frame:
            self.rules.enforcement.apply(findings, request, today, partial(self._namespace_labels, frame))

    def run(
        self,
        requests: Sequence[Request],
        today: date,
        progress: Callable[[int, int], None] | None = None,
        traced: Collection[Program] = (),
        settled: bool = False,
    ) -> list[Result]:
        """One result per request, in order, with the conditions that reconciling would leave.

        The findings are about what is, or with `settled` about what reconciling would leave too.
        """
        results, done = [Result(request) for request in requests], count(1)

        def judge(positions: Iterable[int]) -> None:
            for position in positions:
                results[position] = self.evaluate(requests[position], today, True, traced)
                if progress:
                    progress(next(done), len(requests))

        # What can have no outputs waits for those of the others, and so is judged only once.
        waits = [settled and not any(each.outputs for each in self.policies_for(one)) for one in requests]
        judge(position for position, later in enumerate(waits) if not later)
        rest = partial(judge, compress(count(), waits))
        loops = self.settle(results, traced, today if settled else None, rest)
        for position, result in enumerate(results):
            for finding in result.desired.broken + loops.get(position, []):
                if result.request.operation != "AUDIT":
                    finding.soften("conditions and outputs have no say in admission")
                result.findings.append(finding)
        return results

    def settle(
        self,
        results: Sequence[Result],
        traced: Collection[Program] = (),
        today: date | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> dict[int, list[Finding]]:
        """Makes each result desire, and with `today` find, what it would once all outputs were written.

        Returns, by position, a finding for each whose outputs would never stop changing.
        `then` is called at the end, while the outputs are still taken to be written.
        """
        # Of two definitions of one object, the later counts.
        latest = {each.request.ref: i for i, each in enumerate(results) if each.desired.outputs}
        readers: Readers[int] = Readers(self.view)
        pending = list(latest.values())
        try:
            for number in range(_MAX_ROUNDS):
                writers = [i for i in sorted(pending) if latest.get(results[i].request.ref, i) == i]
                due, touched = self._suppose_outputs(results, writers)
                if due and number == 0:
                    for position, result in enumerate(results):
                        readers.record(position, result.reads)
                if not (pending := [each for each in readers.touch(touched) if not readers.is_current(each)]):
                    due = {}
                    break
                for position in pending:
                    again = self.evaluate(results[position].request, today, True, traced)
                    results[position].desired = again.desired
                    if today:
                        results[position].findings = again.findings
                    readers.record(position, again.reads)
            then()
        finally:
            touched = self.view.retract()
            for key, (*_, reads) in list(self._audited.items()) if touched else ():
                if not touched.isdisjoint(reads.all_keys()):
                    del self._audited[key]
        return {position: [self._loop(results[position].request, output)] for position, output in due.items()}

    def preflight(self, traced: Collection[Program] = ()) -> list[Result]:
        """For each policy that has some, the rules that must hold before the server starts."""
        results = []
        for policy in filter(lambda policy: policy.preflight, self.rules.policies):
            request = Request("AUDIT", policy=policy.name)
            with Frame(self.view, request, Trace(traced) if traced else None) as frame:
                results.append(Result(request, matched=True, trace=frame.trace))
                run_rules(policy, policy.preflight, frame, results[-1])
        return results

    def compute(self, program: Program, request: Request | None = None) -> Any:
        """The value of one expression. Raises CelError."""
        with Frame(self.view, self.view.preparer.prepared(request or Request("AUDIT"))) as frame:
            if request and request.operation == "AUDIT" and (known := self._audited.get(id(request.object))):
                frame.update(known[1])
            return program.run(frame)

    def observe(self) -> dict[Program, Observation]:
        """What parameters should follow. Raises CelError."""
        found = {}
        for program, bundle in self.rules.observers.items():
            match value := to_json(self.compute(program)):
                case {"source": str(source), "params": dict(params)}:
                    found[program] = Observation(bundle, source, params, str(value.get("note", "")))
                case _ if value != {}:
                    raise CelError("observes must give {'source': TEXT, 'params': MAP}, or {}")
        return found

    def _namespace_labels(self, frame: Frame, name: str) -> Json | None:
        with suppress(CelError):
            found = read_one(frame, self.rules.enforcement.namespaces, name)
            if found is not NONE:
                labels = value_at(found.value, ("metadata", "labels"))
                return labels if isinstance(labels, dict) else {}
        return None

    def _changes_nothing(self, request: Request) -> bool:
        """As in a storage migration. A defaulting webhook may have filled in the spec on the way here."""
        if not (request.object and request.old_object) or (request.review or {}).get("subResource"):
            return False
        new, old = (
            {**obj, "metadata": {**obj.get("metadata", {}), "managedFields": None, "generation": None}}
            for obj in (request.object, request.old_object)
        )
        comparers = (program for each, program in self.rules.comparers if each.kind == request.ref.kind)
        with suppress(CelError):
            return new | {"spec": None} == old | {"spec": None} and (
                new == old or any(self.compute(program, request) is True for program in comparers)
            )
        return False

    def _judge(self, policies: Sequence[Policy], frame: Frame, result: Result) -> Result:
        request = frame.request
        for policy in policies:
            if policy.as_written and request is not result.request:
                with frame.about(result.request) as written:
                    policy.judge(written, result)
            else:
                policy.judge(frame, result)
        broke = request.operation == "UPDATE" and any(finding.broken for finding in result.findings)
        if not (broke and (faults := self.rules.shape_findings(request.old_object))):
            return result
        # A stored object that rules cannot read must not block the update that mends it.
        skip = Skip("comparisons with the stored object", f"in it, {faults[0].message}")
        with frame.about(replace(request, old_object=request.object)) as unchanged:
            result = replace(result, findings=[], passed=[], skipped=[skip], trace=unchanged.trace)
            for policy in policies:
                policy.judge(unchanged if policy.assumes_shapes else frame, result)
        return result

    def _children(self, frame: Frame) -> list[Child]:
        if not (frame.request.object and (program := self.rules.parents.get(kind_of(frame.request.object)))):
            return []
        # What is wrong here also breaks the rules that read its gangs, and they say so.
        with suppress(CelError):
            return children_in(frame, frame.run(program))
        return []

    def _judge_children(
        self, children: Sequence[Child], done: Sequence[Policy], frame: Frame, result: Result
    ) -> None:
        """By the policies that have not judged the parent. An update is denied only for what it brings."""

        def judged(some: Sequence[Child], into: Result) -> list[Finding]:
            findings: list[Finding] = []
            for child in some:
                own = replace(into, request=child.request(frame.request), findings=[])
                with frame.about(own.request) as inner:
                    for policy in self.policies_for(own.request):
                        if policy not in done:
                            policy.judge(inner, own)
                findings += map(child.lifted, own.findings)
            return findings

        findings, old = judged(children, result), frame.request.old_object
        if findings and old and not self.rules.shape_findings(old):
            with frame.about(Request("AUDIT", old), traced=False) as before:
                earlier = judged(self._children(before), Result(before.request))
            for finding, same in zip(findings, counterparts(findings, earlier), strict=True):
                if same and not finding.broken:
                    finding.soften(INHERITED)
        # Children that are alike have the same faults.
        result.findings += {(each.identity, each.field_path): each for each in findings}.values()

    def _suppose_outputs(
        self, results: Sequence[Result], positions: Sequence[int]
    ) -> tuple[dict[int, Output], set[ReadKey]]:
        """By position, the last output that needed writing; and the read keys that all of them touch."""
        due, touched = {}, set[ReadKey]()
        for position in positions:
            for output in results[position].desired.outputs:
                if written := self._once_written(output):
                    due[position] = output
                    touched |= self.view.suppose(written)
        return due, touched

    def _once_written(self, output: Output) -> Json | None:
        """None if no write is due."""
        ref = ref_of(output.object)
        existing = self.view.supposed.get(ref) or self.world.get(ref, output.query)
        step = next_step(output, existing)
        if step in ("Nothing", "NotOwned") or not self.world.serves(output.query):
            return None
        written: Json = merged(existing, output.object) if step == "Patch" else with_owner(output)
        return written

    def _loop(self, request: Request, output: Output) -> Finding:
        policies = self.policies_for(request)
        policy, rule = next((p, rule) for p in policies for rule in p.outputs if rule.query is output.query)
        error = CelError(
            f"outputs do not settle: {ref_of(output.object)} still changes after {_MAX_ROUNDS} rounds",
            "look for outputs that read what they, or each other, write",
        )
        return policy.broken(rule.name, rule.locate, error)
