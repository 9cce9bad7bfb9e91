"""The Policy, Library and Bundle formats. The descriptions become the JSON Schemas that editors show."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    model_validator,
)

from topoguard.bundle.formats import Cel, Identifier, M, Model, Name, or_else
from topoguard.core.results import Severity
from topoguard.kube.kinds import Scope

_StatusText = Literal["True", "False", "Unknown"]
Status = Annotated[
    _StatusText,
    BeforeValidator(
        lambda v: str(v) if isinstance(v, bool) else v, json_schema_input_type=_StatusText | bool
    ),
]
Import = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._/-]*( +as +[A-Za-z_][A-Za-z0-9_]*)?$"),
    or_else("write a library's name, or 'NAME as ALIAS' with an alias of letters, digits and _"),
]
QualifiedName = Annotated[
    str,
    StringConstraints(pattern=r"^([A-Za-z_][A-Za-z0-9_]*\.)?[A-Za-z_][A-Za-z0-9_]*$"),
    or_else("write a resource's name, or {apiVersion: ..., kind: ...}"),
]
Version = Annotated[
    str,
    StringConstraints(pattern=r"^(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)$"),
    or_else("write three numbers, as in 1.0.0"),
]
ParameterType = Literal["string", "boolean", "integer", "number", "list", "map"]
Url = Annotated[
    str, StringConstraints(pattern=r"^(https?://\S+)?$"), or_else("write an http or https address")
]
ParameterName = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)*$"),
    or_else("write names of letters, digits and _, joined by dots"),
]
# The API's own rules for a condition's type and reason.
ConditionType = Annotated[
    str,
    StringConstraints(
        pattern=r"^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$",
        max_length=316,
    ),
    or_else("write a name such as Ready or example.com/Ready"),
]
ConditionReason = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$", max_length=1024),
    or_else("write one word, such as NotReady"),
]


class Metadata(Model):
    name: Name
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class ResourceSpec(Model):
    """A kind of object. Files match in any version; a cluster is asked for this one."""

    api_version: str = Field(min_length=1)
    kind: str = Field(min_length=1)
    plural: str | None = Field(None, description="Needed only if it is irregular.")
    scope: Scope | None = Field(None, description="File: configuration that no API server stores.")


class NamedResource(ResourceSpec):
    name: Identifier
    shape: dict[str, Any] | None = Field(None, description="The field types that rules assume.")
    closed: bool = Field(False, description="The shape lists every field, so any other in a file is a typo.")
    reencoded: bool = Field(False, description="A webhook writes absent required fields as zero or empty.")
    blanks: list[str] = Field([], description="If reencoded: the fields that it takes for absent if 0 or ''.")
    versions: list[str] = Field([], description="All that it has had. Any other in a file is a typo.")
    only: Cel | None = Field(None, description="Over object alone, in the API server's CEL: which are meant.")
    templates: Cel | None = Field(None, description="The same, of a workload: a list of its templates.")
    optional: bool = Field(False, description="Without the right to list them, they are ignored.")
    recognize: Cel | None = Field(
        None, description="Over object: whether a file with no kind is one of these."
    )
    unchanged: Cel | None = Field(None, description="Whether object's spec is oldObject's, but for defaults.")

    @model_validator(mode="after")
    def _only_files_lack_a_kind(self) -> Self:
        if self.recognize and self.scope != "File":
            raise ValueError("recognize needs scope: File")
        return self


class SubsetSpec(Model):
    """Some of the objects of several kinds. It stands wherever a resource does."""

    name: Identifier
    among: QualifiedName = Field(description="The name of a resource, or of several.")
    only: Cel = Field(description="Over object and its templates, in the API server's CEL: which are meant.")
    optional: bool = Field(False, description="Without the right to list them, they are ignored.")


ResourceRef = Annotated[
    Annotated[QualifiedName, Tag("by name")] | Annotated[ResourceSpec, Tag("in full")],
    Discriminator(lambda value: "by name" if isinstance(value, str) else "in full"),
]


class Target(Model):
    name: Identifier
    description: str = ""
    resource: ResourceRef | None = None
    namespace: str = Field("", description="Only this namespace. May hold ${params...}.")
    object_name: str = Field("", description="Only the object of this name. May hold ${params...}.")
    enabled: Cel | None = Field(None, description="Over params. While false, nothing is watched or granted.")


class InputSpec(Target):
    """Other objects that expressions read, as inputs.NAME."""

    groups: list[str] = Field([], description="Instead of a resource: any kind of these API groups.")
    filter: Cel | None = Field(None, description="Leaves out each object for which it is false.")
    projection: Cel | None = Field(None, description="What is kept of each object. Default: all of it.")
    indexes: dict[Identifier, Cel] = Field({}, description="Each gives an object's key, or a list of keys.")
    field_selector: str = Field("", description="Spares the API server sending what the filter leaves out.")
    optional: bool = Field(False, description="Without the right to read it, it is empty and forbidden().")
    watched: Cel | None = Field(None, description="Over params. While false it is empty in serve alone.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        return _exactly_one(self, resource=self.resource, groups=self.groups)


class OutputSpec(Target):
    """Objects, or fields of the matched object's status, that the reconciler keeps true."""

    when: Cel | None = Field(None, description="While false, whatever exists is left as it is.")
    expression: Cel | None = Field(None, description="An object of the resource, or a list of them.")
    status: Cel | None = Field(None, description="Instead of an object: a map of status fields.")
    owned: bool = Field(False, description="Owned by the matched object; any other one is never touched.")
    update: Literal["Patch", "Recreate"] = Field("Patch", description="Recreate is for immutable kinds.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.resource is None) != (self.expression is None):
            raise ValueError("resource and expression go together")
        if self.update == "Recreate" and not self.owned:
            raise ValueError("only an owned output may be recreated")
        return _exactly_one(self, expression=self.expression, status=self.status)


class VariableSpec(Model):
    """Computed on first use, as variables.NAME."""

    name: Identifier
    description: str = ""
    expression: Cel


class FunctionSpec(VariableSpec):
    """A named expression. It may call the functions defined before it."""

    parameters: list[Identifier] = []
    cached: bool = Field(False, description="Remember each result until an input that it read changes.")


class MatchCondition(Model):
    name: Name
    expression: Cel


class SkipSpec(Model):
    """When the rule cannot tell, and should say so."""

    when: Cel
    reason: str
    hint: str = Field("", description="What would let the rule run. It goes with `reason` alone.")
    reason_expression: Cel | None = Field(None, description="A more exact reason, unless it gives ''.")


class RuleSpec(Model):
    id: Name
    description: str = ""
    severity: Severity = "error"
    operations: list[Literal["CREATE", "UPDATE", "DELETE", "AUDIT"]] = Field(
        ["CREATE", "UPDATE", "AUDIT"], min_length=1
    )
    when: Cel | None = Field(None, description="While false, the rule does not apply.")
    skip: SkipSpec | None = None
    for_each: Cel | None = Field(None, description="'NAME in LIST', or a list whose items are called item.")
    expression: Cel = Field("false", description="True when all is well. Without it, each item is a finding.")
    message: str = Field("", description="What is wrong. May hold ${expression}.")
    message_expression: Cel | None = Field(None, description="The message as one expression.")
    names: Cel | None = Field(None, description="A list to end the message with: a few, or in JSON all.")
    field_path: str = Field("", description="The field at fault. May hold ${expression}.")
    hint: str = Field("", description="How to fix it. May hold ${expression}.")
    url: Url = Field("", description="A page that explains the rule.")
    event: ConditionReason | None = Field(None, description="The reason of its Events, at any severity.")
    fix: Cel | None = Field(None, description="A list of {set, value}, {remove} and {move, to} steps.")
    ratchet: bool | None = Field(None, description="Deny an update only for what that update introduces.")
    key: str | None = Field(None, description="What tells its findings apart. May hold ${expression}.")
    measure: Cel | None = Field(None, description="How bad a finding is, as a number. Larger is worse.")

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if self.for_each is None and "expression" not in self.model_fields_set:
            raise ValueError("'expression' is required here")
        return self


class CaseSpec(Model):
    when: Cel | None = None
    status: Status
    reason: ConditionReason
    message: str = Field("", description="May hold ${expression}.")
    transient: bool = Field(False, description="Unhealthy whatever its status, but only for a time.")


class ConditionSpec(Model):
    """The first case that holds sets the condition. If none does, it is removed."""

    type: ConditionType
    description: str = ""
    healthy: Status = Field("True", description="The status that means all is well.")
    when: Cel | None = Field(None, description="While false, the condition is removed.")
    cases: list[CaseSpec] = Field(min_length=1)


class ParameterValidation(Model):
    expression: Cel
    message: str


class ParameterSpec(Model):
    name: ParameterName
    type: ParameterType
    items: ParameterType | None = Field(None, description="The type of a list's items or a map's values.")
    default: Any = Field(description="null is for one that rules work out unless it is set.")
    description: str = ""
    validations: list[ParameterValidation] = []


PROVIDED = ("workload", "children", "gangs", "topologies", "queues")


class ProviderSpec(Model):
    """What the library `provided` gives for one kind."""

    resource: ResourceRef
    workload: Cel | None = Field(None, description="Over object: its pod sets, for any scheduler to read.")
    children: Cel | None = Field(None, description="Over object: the workloads that it turns into.")
    gangs: Cel | None = Field(None, description="Over object: its gang, or a list of them.")
    topologies: Cel | None = Field(None, description="Over inputs: a list of all topologies of this kind.")
    queues: Cel | None = Field(
        None, description="Over inputs: the accounts of a scheduler, and who holds what."
    )
    fallback: bool = Field(False, description="For any object of the kind that no other gives gangs for.")
    heeds: list[str] | None = Field(
        None,
        description="For built-in bundles: how the keys start of the labels and annotations that it reads.",
    )

    @property
    def what(self) -> str:
        return next(key for key in PROVIDED if getattr(self, key))

    @model_validator(mode="after")
    def _gives_one_thing(self) -> Self:
        if self.heeds is not None and not self.gangs:
            raise ValueError("heeds goes only with gangs")
        return _exactly_one(self, **{key: getattr(self, key) for key in PROVIDED})


class Definitions(Model):
    description: str = ""
    imports: list[Import] = Field([], description="Libraries, each as 'NAME as ALIAS' or just NAME.")
    parameters: list[ParameterSpec] = []
    resources: list[NamedResource] = []
    subsets: list[SubsetSpec] = []
    inputs: list[InputSpec] = []
    variables: list[VariableSpec] = []
    functions: list[FunctionSpec] = []


class LibrarySpec(Definitions):
    provides: list[ProviderSpec] = []
    observes: Cel | None = Field(None, description="Over inputs: {source, params} for parameters to follow.")
    exports: list[Name] = Field(
        [], description="Libraries that come along when it is imported with no alias."
    )
    deprecated: bool = Field(
        False, description="Another library of its name is used instead, if there is one."
    )


class Match(Model):
    resources: list[ResourceRef] = Field(min_length=1)


class PolicySpec(Definitions):
    match: Match | None = Field(None, description="Without it the policy runs once, on its inputs alone.")
    match_conditions: list[MatchCondition] = []
    ratchet: bool = Field(False, description="The default for its rules.")
    as_written: bool = Field(False, description="Its rules see a file without the defaults of its schema.")
    rules: list[RuleSpec] = []
    conditions: list[ConditionSpec] = []
    outputs: list[OutputSpec] = []
    preflight: list[RuleSpec] = Field([], description="Rules that must hold before the server starts.")

    @model_validator(mode="after")
    def _has_a_subject(self) -> Self:
        if not self.match and (self.conditions or any(out.status or out.owned for out in self.outputs)):
            raise ValueError("conditions, status outputs and owned outputs need a match")
        return self


class Detect(Model):
    """Whether this version of the bundle suits the objects."""

    imports: list[Import] = []
    expression: Cel


class Override(Model):
    severity: Literal["error", "warning", "info", "off"]


class MetBy(Model):
    """Of a built-in: it turns on when the pattern is in an object of a kind that it is suggested for."""

    pattern: str
    listing: list[ResourceSpec] = Field([], description="The kinds to look through in a cluster.")
    in_workloads: bool = Field(False, description="The pattern counts in a workload of any kind, too.")
    lends: bool = Field(False, description="Its libraries are then there even if other bundles are named.")


class BundleSpec(Model):
    version: Version
    supersedes: dict[Version, str] = Field(
        {}, description="Versions that it stands in for, with their digests."
    )
    description: str = ""
    engine: str = Field("", description="The versions of topoguard that it runs on, such as '>=0.1'.")
    extends: list[str] = Field([], description="Bundles whose policies are included.")
    uses: list[str] = Field([], description="Bundles whose libraries and parameters are, without the rules.")
    policies: list[str] = Field([], description="Files and folders, relative to this file.")
    parameters: list[ParameterSpec] = []
    params: dict[str, Any] = Field({}, description="New defaults for the parameters of other bundles.")
    overrides: dict[Name, Override] = Field({}, description="By rule id.")
    feature_gate: Identifier | None = Field(None, description="The bundle is off unless this gate is on.")
    detect: Detect | None = None
    suggested_for: list[str] = Field([], description="Of a built-in: kinds for which the summary names it.")
    met_by: MetBy | None = None


class Envelope(Model):
    api_version: Literal["topoguard.io/v1"]
    metadata: Metadata


class Library(Envelope):
    """Definitions that policies share."""

    kind: Literal["Library"]
    spec: LibrarySpec


class Policy(Envelope):
    """Rules, conditions and outputs for some kinds of object."""

    kind: Literal["Policy"]
    spec: PolicySpec


class Manifest(Envelope):
    """A versioned set of policies."""

    kind: Literal["Bundle"]
    spec: BundleSpec


def _exactly_one(model: M, **fields: Any) -> M:
    if sum(map(bool, fields.values())) != 1:
        raise ValueError(f"give either {' or '.join(fields)}")
    return model
