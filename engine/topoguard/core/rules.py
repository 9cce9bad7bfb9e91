"""Policies once compiled: what the core evaluates."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from topoguard.cel import CelError, Program
from topoguard.core.definitions import Input
from topoguard.core.enforcement import Enforcement
from topoguard.core.frame import Frame, Template
from topoguard.core.outcomes import Outcomes
from topoguard.core.results import Finding, Forbidden, Operation, Request, Result, Severity, Unreadable
from topoguard.core.snapshot import Snapshot
from topoguard.kube.fields import Json
from topoguard.kube.fitting import fits
from topoguard.kube.kinds import Kind, Query, Resource, kind_of
from topoguard.kube.schema import Schema
from topoguard.kube.shapes import misfits
from topoguard.problems import Location, Notice
from topoguard.records import record

# Finding a position means parsing the file again, so it waits until one is shown.
Locator = Callable[[], Location]


@record(slots=True, eq=False)
class Rule:
    id: str
    severity: Severity
    expression: Program
    message: Template
    locate: Locator
    message_expression: Program | None = None
    description: str = ""
    operations: frozenset[Operation] = frozenset()
    ratchet: bool = False
    when: Program | None = None
    skip_when: Program | None = None
    skip_reason: str = ""
    skip_hint: str = ""
    skip_reason_expression: Program | None = None
    for_each: Program | None = None
    field_path: Template = ()
    hint: Template = ()
    fix: Program | None = None
    key: Template | None = None
    measure: Program | None = None
    names: Program | None = None
    url: str = ""
    event: str = ""
    reads_requester: bool = False
    # Whether nothing but an object's type and spec decides it.
    reads_only_spec: bool = False


def reads_requester(programs: Iterable[Program]) -> bool:
    return any(path[:2] == ("request", "userInfo") for each in programs for path, _ in each.paths)


@record(slots=True, eq=False)
class Case:
    when: Program | None
    status: str
    reason: str
    message: Template
    transient: bool = False


@record(slots=True, eq=False)
class ConditionRule:
    type: str
    healthy: str
    when: Program | None
    cases: Sequence[Case]
    locate: Locator


@record(slots=True, eq=False)
class OutputRule:
    """Computes objects of `query`, or fields of the subject's status when there is no query."""

    name: str
    query: Query | None
    owned: bool
    update: Literal["Patch", "Recreate"]
    when: Program | None
    expression: Program
    locate: Locator


@record(eq=False, kw_only=True)
class Policy(ABC):
    """A policy in any format. A standalone one is evaluated once, on its inputs alone."""

    name: str
    bundle: str
    locate: Locator
    match_conditions: Sequence[Program]
    rules: Sequence[Rule]
    standalone: bool = False
    # Whether its rules take for granted the field types that libraries declare.
    assumes_shapes: bool = False
    # Whether it is given files without their defaults.
    as_written: bool = False
    # The kinds that it names, and the requests that it asks for as `rules` of a webhook configuration.
    resources: Sequence[Resource] = ()
    patterns: Sequence[Json] = ()
    preflight: Sequence[Rule] = ()
    conditions: Sequence[ConditionRule] = ()
    outputs: Sequence[OutputRule] = ()
    # The inputs that its rules and preflight can reach, and those that its conditions and outputs can.
    judging_inputs: frozenset[Input] = frozenset()
    reconciling_inputs: frozenset[Input] = frozenset()
    preflight_inputs: frozenset[Input] = frozenset()

    @abstractmethod
    def concerns(self, resource: Resource) -> bool:
        """Whether it is about this kind at all."""

    @abstractmethod
    def selects(self, request: Request, resource: Resource) -> bool:
        """Whether it has a say in a request about this kind."""

    @abstractmethod
    def judge(self, scope: Frame, result: Result) -> None:
        """Adds what each rule comes to."""

    @abstractmethod
    def audited(self, in_view: Iterable[Resource]) -> Iterable[Resource]:
        """The kinds whose existing objects it judges, each in the version that it wants."""

    def discover(self, world: Snapshot, guess: Callable[[Json], Resource]) -> dict[Kind, Resource]:
        """The kinds that its patterns could name, for when no API server tells."""
        return {}

    @cached_property
    def goes_by_kind(self) -> bool:
        """Whether it selects every request about the kinds that it names, but for subresources."""
        return False

    @cached_property
    def reconciles(self) -> bool:
        return bool(self.conditions or self.outputs)

    def broken(self, name: str, locate: Locator, error: CelError, severity: Severity = "error") -> Finding:
        message = f"could not be evaluated: {error.message}"
        finding = Finding(name, self.bundle, severity, message, hint=error.hint, broken=True, origin=locate())
        finding.unreadable = isinstance(error, Unreadable)
        finding.forbidden = error.kind if isinstance(error, Forbidden) else ""
        return finding


@record(frozen=True, slots=True)
class BundleId:
    name: str
    version: str
    digest: str


@record(frozen=True, slots=True)
class Observation:
    """The values, by dotted name, that some object in view has for parameters."""

    bundle: str
    source: str
    params: Mapping[str, Any]
    note: str = ""


class Exposed(NamedTuple):
    """A library that a plug-in asks directly."""

    variables: Mapping[str, Program]
    resources: Mapping[str, Sequence[Resource]]


@record(eq=False, frozen=True)
class RuleSet:
    """The selected bundles with their parameters filled in."""

    bundles: Sequence[BundleId] = ()
    policies: Sequence[Policy] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    resources: Mapping[Kind, Resource] = field(default_factory=dict)
    shapes: Mapping[Kind, Sequence[Schema]] = field(default_factory=dict)
    # Kubernetes' own types by name, and its kinds as in `Deployment.apps`.
    own_types: Mapping[str, Schema] = field(default_factory=dict)
    # The versions that a kind has had, where a bundle says; and the kinds that a webhook writes anew.
    versions: Mapping[Kind, Collection[str]] = field(default_factory=dict)
    # With the fields that its webhook takes for absent if they are zero or empty.
    reencoded: Mapping[Kind, Collection[str]] = field(default_factory=dict)
    # By name, as far as they are selected.
    libraries: Mapping[str, Exposed] = field(default_factory=dict)
    # By kind, the objects that a controller makes of one.
    parents: Mapping[Kind, Program] = field(default_factory=dict)
    # What tells a file with no kind to be of one, and an update to change nothing but defaults.
    recognizers: Sequence[tuple[Resource, Program]] = ()
    comparers: Sequence[tuple[Resource, Program]] = ()
    # What parameters follow: each expression with its bundle, what they read, and what they gave at load.
    observers: Mapping[Program, str] = field(default_factory=dict)
    observed_inputs: Collection[Input] = ()
    observed: Sequence[Observation] = ()
    enforcement: Enforcement = field(default_factory=Enforcement)
    # Such as which version was detected, or a parameter that was set against what was observed.
    notices: Sequence[Notice] = ()

    def candidates(self, resource: Resource) -> list[Policy]:
        """Without those that name only other kinds."""
        return [policy for policy in self.policies if not policy.resources or policy.concerns(resource)]

    def fits_exactly(self, obj: Json | None, outcomes: Outcomes) -> bool:
        shapes = self._but_for_spec if self in outcomes else self.shapes
        if obj and not all(fits(shape, obj, strictly=True) for shape in shapes.get(kind_of(obj), ())):
            return False
        outcomes[self] = True
        return True

    @cached_property
    def _but_for_spec(self) -> dict[Kind, list[Schema]]:
        return {kind: [each.taking_any("spec") for each in shapes] for kind, shapes in self.shapes.items()}

    def shape_findings(self, obj: Json | None) -> list[Finding]:
        shapes = self.shapes.get(kind_of(obj), ()) if obj else ()
        return [
            Finding.of(each) for shape in shapes if not fits(shape, obj) for each in misfits(shape.parts(obj))
        ]

    @property
    def rules(self) -> list[Rule]:
        return [rule for policy in self.policies for rule in (*policy.rules, *policy.preflight)]

    @property
    def inputs(self) -> set[Input]:
        """Only those that something can read."""
        return self.judging_inputs.union(*(each.reconciling_inputs for each in self.policies))

    @property
    def judging_inputs(self) -> set[Input]:
        """Those that a verdict can depend on."""
        own = {*self.observed_inputs, *filter(None, [self.enforcement.namespaces])}
        return own.union(*(each.judging_inputs for each in self.policies))

    @cached_property
    def groups(self) -> set[str]:
        """The API groups that inputs are declared by."""
        return {group for each in self.inputs for group in each.groups}
