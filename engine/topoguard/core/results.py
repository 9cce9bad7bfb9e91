"""What is asked of the core, and what it answers."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import field
from typing import Literal

from topoguard.cel import CelAbort
from topoguard.core.reads import Reads, Trace
from topoguard.kube.fields import Edit, FieldPath, Json
from topoguard.kube.kinds import API_VERSION, Kind, Query, Ref, Resource, ref_of
from topoguard.kube.refusals import Refusal
from topoguard.problems import Location, Notice
from topoguard.records import record
from topoguard.wording import a_few_of

Operation = Literal["CREATE", "UPDATE", "DELETE", "CONNECT", "AUDIT"]
Severity = Literal["error", "warning", "info"]
Mode = Literal["enforce", "warn", "audit"]
MODES = ("enforce", "warn", "audit")
SEVERITIES = ("info", "warning", "error")
INHERITED = "it was already so before this update"
_POLICIES = Kind(API_VERSION.partition("/")[0], "Policy")


class Unreadable(CelAbort):
    """A kind cannot be read just now, which is never the same as having no objects."""


class Forbidden(Unreadable):
    """The cluster does not grant the right to read a kind."""

    kind = ""
    # Whether a right in one namespace could help.
    namespaced = False


@record(frozen=True, slots=True)
class Request:
    """As in admission, a DELETE has only `old_object`. `review` is the AdmissionRequest, if there is one."""

    operation: Operation
    object: Json | None = None
    old_object: Json | None = None
    review: Json | None = None
    # The name of a policy that is evaluated on its inputs alone, with no object.
    policy: str = ""

    @property
    def subject(self) -> Json:
        return self.object or self.old_object or {}

    @property
    def ref(self) -> Ref:
        return Ref(_POLICIES, "", self.policy) if self.policy else ref_of(self.subject)

    def as_review(self, resource_of: Callable[[Json], Resource]) -> Json:
        """What the API server sent, or would have, as far as files can tell."""
        review = {"operation": self.operation, "userInfo": {"username": "topoguard", "groups": []}}
        if self.review or not self.subject:
            return self.review or review
        (group, name), ref = self.ref.kind, self.ref
        served = {"group": group, "version": self.subject["apiVersion"].rpartition("/")[2]}
        kind, resource = served | {"kind": name}, served | {"resource": resource_of(self.subject).plural}
        names = {"name": ref.name, "namespace": ref.name if ref.kind == ("", "Namespace") else ref.namespace}
        kinds = {"kind": kind, "resource": resource, "requestKind": kind, "requestResource": resource}
        return {**review, **kinds, **{key: name for key, name in names.items() if name}, "dryRun": True}

    @property
    def only_releases_finalizer(self) -> bool:
        new, old = self.object, self.old_object
        if not new or not old or "deletionTimestamp" not in old.get("metadata", {}):
            return False
        before, after = (obj.get("metadata", {}).get("finalizers") or [] for obj in (old, new))
        if not isinstance(before, list) or not isinstance(after, list) or len(after) >= len(before):
            return False
        # Without its last finalizer the object is gone at once, so whatever else changed has no effect.
        ignored = dict.fromkeys(("metadata", "status"))
        return not after or new | ignored == old | ignored


@record(slots=True)
class Finding:
    """A failed rule, or a broken one. `location` is the field's; `origin` is a broken rule's own."""

    rule: str
    bundle: str
    severity: Severity
    message: str
    field_path: FieldPath = ()
    hint: str = ""
    fix: Sequence[Edit] = ()
    broken: bool = False
    origin: Location | None = None
    location: Location | None = None
    # The reason of the exception that covers it.
    waived: str = ""
    # Why an error is only a warning here.
    softened: str = ""
    # Which of its rule's findings it is, and how bad, if the rule says.
    key: str | None = None
    measure: float | None = None
    # Of a broken match condition: the rules that could have denied, had they run.
    behind: frozenset[str] = frozenset()
    # All that it is about. The message ends with a few of them.
    names: Sequence[str] = ()
    # Where its rule is documented.
    url: str = ""
    # The reason of its Event, if its rule has one of its own.
    event: str = ""
    # Of a broken rule: whether a kind could not be read, and which if that was for lack of the right.
    unreadable: bool = False
    forbidden: str = ""
    # How its rule is enforced on this object, and the positions of the exceptions that cover it.
    mode: Mode = "enforce"
    waivers: Sequence[int] = field(default=(), repr=False, compare=False)

    @classmethod
    def of(cls, refusal: Refusal) -> Finding:
        finding = cls(
            refusal.rule, "", "error", refusal.message, refusal.path, refusal.hint, broken=refusal.broken
        )
        if refusal.inherited:
            finding.soften(INHERITED)
        return finding

    @classmethod
    def of_notice(cls, notice: Notice, strict: bool = False) -> Finding:
        severity: Severity = "error" if strict or notice.severity == "error" else "warning"
        finding = cls(notice.code, notice.bundle, severity, notice.message, hint=notice.hint)
        finding.location, finding.key = notice.location, notice.parameter
        return finding

    @property
    def whole_message(self) -> str:
        return self.message.removesuffix(a_few_of(self.names)) + ", ".join(self.names)

    @property
    def identity(self) -> Hashable:
        """Without a key the words have to do: paths shift as lists are edited."""
        return (self.rule, self.key, self.message if self.key is None else None)

    def exceeds(self, earlier: Finding) -> bool:
        return self.measure is not None and earlier.measure is not None and self.measure > earlier.measure

    @property
    def blocks(self) -> bool:
        return self.severity == "error" and not self.waived

    @property
    def label(self) -> str:
        """What to call it in a report: its severity, unless it is broken or waived."""
        return "broken" if self.broken else "waived" if self.waived else self.severity

    @property
    def gravity(self) -> int:
        return ("waived", "info", "warning", "error", "broken").index(self.label)

    @property
    def fixable(self) -> bool:
        return bool(self.fix) and not self.waived

    def soften(self, why: str) -> None:
        if self.severity == "error":
            self.severity, self.softened = "warning", why


def gravest(severities: Iterable[Severity]) -> Severity:
    return max(severities, key=SEVERITIES.index)


def counterparts(
    findings: Sequence[Finding],
    earlier: Sequence[Finding],
    identity: Callable[[Finding], Hashable] = lambda finding: finding.identity,
) -> list[Finding | None]:
    """For each finding, the earlier one that it continues. Of several alike, the worst go together."""
    waiting: dict[Hashable, deque[Finding]] = {}
    for finding in sorted(earlier, key=lambda each: -(each.measure or 0)):
        waiting.setdefault(identity(finding), deque()).append(finding)
    found: list[Finding | None] = [None] * len(findings)
    for position, finding in sorted(enumerate(findings), key=lambda each: -(each[1].measure or 0)):
        if alike := waiting.get(identity(finding)):
            found[position] = alike.popleft()
    return found


@record(frozen=True, slots=True)
class Skip:
    rule: str
    reason: str
    # What would let it run.
    hint: str = ""


CONTRADICTED = "parameter-contradicted"
NOT_VISIBLE = "not-visible"
# No config can name it, or a change could silence it.
WEAKENED = "config-weakened"
# What the engine reports itself, of an object's fields and of the files that it is given.
SCHEMA_RULES = (
    "field-type",
    "required-field",
    "unknown-field",
    "field-value",
    "crd-rule",
    "version-not-served",
)
FILE_RULES = (
    "unknown-kind",
    "defined-twice",
    "namespace-missing",
    "not-rendered",
    "not-compared",
    "dangling-link",
    "empty-input",
    NOT_VISIBLE,
)
# Why a rule is skipped in an audit. The user that it would be given is made up.
NO_REQUESTER = "a stored object has no request.userInfo"
MALFORMED = Skip("all rules", "a field is missing or has the wrong type")


@record(frozen=True, slots=True)
class Condition:
    """`case` is the position of the case that matched, or None if the condition is broken."""

    type: str
    status: str
    reason: str
    message: str
    healthy: bool
    case: int | None
    # Whether it is unhealthy only for a time, as while a workload waits.
    transient: bool = False

    @property
    def is_fault(self) -> bool:
        return not (self.healthy or self.transient)


@record(frozen=True, slots=True)
class Output:
    """An object that should exist. With an `owner`, one that exists without that owner is left alone."""

    name: str
    query: Query
    object: Json
    owner: Json | None
    update: Literal["Patch", "Recreate"]


@record(slots=True)
class Desired:
    """What the reconciler should leave. Whatever is not mentioned stays as it is."""

    conditions: list[Condition] = field(default_factory=list)
    removed_conditions: list[str] = field(default_factory=list)
    # A field whose value is None is removed.
    status: Json = field(default_factory=dict)
    outputs: list[Output] = field(default_factory=list)
    broken: list[Finding] = field(default_factory=list)
    trace: Trace | None = field(default=None, repr=False)


@record(slots=True)
class Withheld:
    """What each part of a Desired could not read: by type and healthy status, by field, and by object."""

    conditions: dict[tuple[str, str], set[Query]] = field(default_factory=dict)
    fields: dict[str, set[Query]] = field(default_factory=dict)
    outputs: dict[Ref, set[Query]] = field(default_factory=dict)


@record(slots=True)
class Result:
    request: Request
    findings: list[Finding] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    desired: Desired = field(default_factory=Desired)
    # Whether any policy applies to the request.
    matched: bool = False
    # What would have to change for the answer to change.
    reads: Reads = field(default_factory=Reads, repr=False, compare=False)
    trace: Trace | None = field(default=None, repr=False)

    @property
    def conditions(self) -> list[Condition]:
        return self.desired.conditions

    @property
    def allowed(self) -> bool:
        return not any(finding.blocks for finding in self.findings)
