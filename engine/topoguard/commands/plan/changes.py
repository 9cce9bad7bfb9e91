"""`plan`: an audit before and after a change, and the difference between the two."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from topoguard.commands.check import check
from topoguard.commands.plan.node_edits import NodeEdits, concerns_nodes
from topoguard.core.engine import Engine
from topoguard.core.outputs import manifest_of
from topoguard.core.results import Condition, Finding, Request, Result, counterparts
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Ref, kind_of, ref_of
from topoguard.kube.secrets import without_secrets
from topoguard.placement import PROVIDED, workload_kinds
from topoguard.placement.api import Placement, keep_gangs
from topoguard.placement.results import Upheaval
from topoguard.report.changes import Change, ConditionChange, Effect, FindingChange, Plan
from topoguard.report.entries import Entry, everything_in, judge_all, locate, notices_as_findings
from topoguard.report.model import Report
from topoguard.report.secrets import conceal
from topoguard.sources.embedded_configs import recognized
from topoguard.sources.workspace import Progress, Workspace
from topoguard.yaml.embedded import Embedded

_ADMITTING = ("ResourceQuota", "LimitRange", "PriorityClass")


def plan(
    before: RuleSet,
    after: RuleSet,
    workspace: Workspace,
    edits: NodeEdits,
    today: date,
    progress: Progress | None = None,
    strict: bool = False,
    recreates: bool = False,
) -> Plan:
    """With `recreates`, an audit also has the errors that only creating an object again would give."""
    workspace, edited = edits.applied_to(recognized(workspace, after))
    stored, given = workspace.state_files.documents, workspace.given.documents
    old_engine, new_engine = Engine(before, state=Snapshot(base=workspace.state)), workspace.engine(after)
    changed = (*given, *workspace.deleted.documents)
    if not any(each.value.get("kind") == "CustomResourceDefinition" for each in changed):
        old_engine.share_work(new_engine)
    moves_pods = bool(edits) or concerns_nodes(workspace)
    if places := moves_pods or _concerns_queues(workspace, after):
        keep_gangs(old_engine)
        keep_gangs(new_engine)
    old_params, new_params = dict(_leaves(before.params)), dict(_leaves(after.params))
    params = {
        name: (old_params[name], value)
        for name, value in new_params.items()
        if old_params.get(name, value) != value
    }
    # A parameter that the plan changes stands for changing what it follows, and so contradicts nothing.
    old, new = (
        judge_all(engine, everything_in(engine, documents), today, progress, settled=True)
        + notices_as_findings(
            (each for each in engine.rules.notices if each.parameter not in params), engine.rules, today
        )
        for engine, documents in ((old_engine, stored), (new_engine, workspace.documents))
    )
    for engine, entries in ((old_engine, old), (new_engine, new)) if recreates else ():
        _add_errors_of_recreating(engine, entries, today)
    conceal([*old, *new], workspace.documents)
    notes = [each for each in after.notices if not each.is_finding]
    admission = check(replace(after, notices=notes), workspace, today, progress, strict)
    unread = [finding for entry, finding in admission.findings() if entry.about_files]
    admission = replace(admission, entries=[entry for entry in admission.entries if not entry.about_files])
    old, new = ([entry for entry in side if workspace.judges(entry.document)] for side in (old, new))
    old_by_ref, new_by_ref = _by_ref(old), _by_ref(new)
    for entry in admission.entries:
        _drop_known_warnings(entry.result, old_by_ref.get(entry.result.request.ref))
    effects = (_effect(old_by_ref.get(ref), new_by_ref.get(ref)) for ref in new_by_ref | old_by_ref)
    old_outputs, new_outputs = _outputs(old), _outputs(new)
    upheaval = Upheaval()
    if places:
        documents = workspace.documents
        upheaval = Placement(old_engine, documents).compare(Placement(new_engine, documents), moves_pods)
    return Plan(
        before=before,
        after=Report(after, new, workspace.problems, admission.notices, strict=strict),
        applied=sum(not isinstance(each, Embedded) for each in given) * (not workspace.repeats),
        deleted=sum(each.source not in workspace.elsewhere for each in workspace.deleted.documents)
        * (not workspace.repeats),
        edited=edited,
        upheaval=upheaval,
        params=params,
        notices=before.notices,
        admission=admission.entries,
        unread=unread,
        effects=[effect for effect in effects if effect.findings or effect.conditions or effect.status],
        outputs=[
            Change(without_secrets(old_outputs.get(ref)), without_secrets(new_outputs.get(ref)))
            for ref in new_outputs | old_outputs
            if old_outputs.get(ref) != new_outputs.get(ref)
        ],
    )


def _concerns_queues(workspace: Workspace, rules: RuleSet) -> bool:
    """Any kind in the API group of a scheduler's queues may decide who starts."""
    groups = {each.kind.group for each in rules.libraries[PROVIDED].resources["queueKinds"]}
    workloads = {each.kind for each in workload_kinds(rules)}
    kinds = {kind_of(each.value) for each in (*workspace.given.documents, *workspace.deleted.documents)}
    return any(kind.group in groups or kind.name in _ADMITTING for kind in kinds - workloads)


def _add_errors_of_recreating(engine: Engine, entries: Sequence[Entry], today: date) -> None:
    rules = engine.rules.rules
    unaudited = {rule.id for rule in rules if rule.operations & {"CREATE", "AUDIT"} == {"CREATE"}}
    for entry in (each for each in entries if unaudited and not each.standalone):
        found = engine.evaluate(Request("CREATE", entry.result.request.object), today).findings
        for finding in (each for each in found if each.blocks and each.rule in unaudited):
            finding.message = f"if it were created again: {finding.message}"
            locate([finding], entry.document)
            entry.result.findings.append(finding)


def _by_ref(entries: Sequence[Entry]) -> dict[Ref, Entry]:
    return {entry.result.request.ref: entry for entry in entries}


def _drop_known_warnings(result: Result, earlier: Entry | None) -> None:
    known = counterparts(result.findings, earlier.result.findings if earlier else ())
    result.findings = [
        item
        for item, old in zip(result.findings, known, strict=True)
        if item.blocks or item.broken or not old or item.exceeds(old)
    ]


def _effect(before: Entry | None, after: Entry | None) -> Effect:
    entry = after or before
    assert entry
    old, new = (side.result if side else Result(entry.result.request) for side in (before, after))
    old_status, new_status = _status(old), _status(new)
    # An object that is gone, or no longer judged, has no status to speak of.
    status = Change(old_status or None, new_status or None) if after and old_status != new_status else None
    conditions = _condition_changes(old.desired.conditions, new.desired.conditions)
    return Effect(entry, _finding_changes(old.findings, new.findings), conditions, status)


def _status(result: Result) -> Json:
    # A manifest has no generation yet, so that field would differ for every object that is applied.
    fields = result.desired.status.items()
    return {key: value for key, value in fields if value is not None and key != "observedGeneration"}


def _finding_changes(before: Sequence[Finding], after: Sequence[Finding]) -> list[FindingChange]:
    keyed = set.intersection(
        *({each.rule for each in side if each.key is not None} for side in (before, after))
    )
    # Without a key on both sides, a finding is the same if it says the same, or else is at the same field.
    identities: list[Callable[[Finding], Hashable]] = [
        lambda each: each.identity if each.rule in keyed else (each.rule, each.message),
        lambda each: each.identity if each.rule in keyed else (each.rule, each.field_path),
    ]
    changes = []
    for identity in identities:
        pairs = list(zip(counterparts(after, before, identity), after, strict=True))
        changes += [
            FindingChange(old, new)
            for old, new in pairs
            if old
            and (new.broken or (old.label, old.message, old.measure) != (new.label, new.message, new.measure))
        ]
        paired = {id(old) for old, _ in pairs}
        before, after = (
            [old for old in before if id(old) not in paired],
            [new for old, new in pairs if not old],
        )
    gained = [FindingChange(None, finding) for finding in after]
    return gained + changes + [FindingChange(finding, None) for finding in before]


def _condition_changes(before: Sequence[Condition], after: Sequence[Condition]) -> list[ConditionChange]:
    def gist(condition: Condition | None) -> object:
        return condition and (condition.status, condition.reason, condition.is_fault and condition.message)

    old, new = ({condition.type: condition for condition in side} for side in (before, after))
    changes = (ConditionChange(old.get(name), new.get(name)) for name in new | old)
    return [change for change in changes if gist(change.before) != gist(change.after)]


def _outputs(entries: Sequence[Entry]) -> dict[Ref, Json]:
    outputs = (output for entry in entries for output in entry.result.desired.outputs)
    return {ref_of(output.object): manifest_of(output) for output in outputs}


def _leaves(values: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{above}{key}.")
        else:
            yield above + key, value
