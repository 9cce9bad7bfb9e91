"""`check` and `audit`: requests from the workspace, and findings back at their lines."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from topoguard.cel import Program
from topoguard.core.results import Request, Result
from topoguard.core.rules import RuleSet
from topoguard.engine import Engine
from topoguard.files import Document
from topoguard.files.embedded import Embedded
from topoguard.kinds import Ref, ref_of
from topoguard.report.model import Entry, Report
from topoguard.runs.doubts import absent_deletions, misspelt_kinds, unselected_bundles, withheld_kinds
from topoguard.runs.recognizing import recognized
from topoguard.runs.workspace import Progress, Workspace

Subject = tuple[Request, Document | None]


def check(rules: RuleSet, workspace: Workspace, today: date, progress: Progress | None = None) -> Report:
    """Would the given objects, and the deletions, be admitted?"""
    workspace = recognized(workspace, rules)
    engine = workspace.engine(rules)
    subjects: list[Subject] = [
        (request_for(document.value), document)
        for manifests, request_for in (
            (workspace.given, engine.applying),
            (workspace.deleted, engine.deleting),
        )
        for document in manifests.documents
        if engine.concerns(document.value)
    ]
    return _report(engine, workspace, subjects, today, progress)


def audit(rules: RuleSet, workspace: Workspace, today: date, progress: Progress | None = None) -> Report:
    """The given objects, or with none given the whole state, as things that exist."""
    workspace = recognized(workspace, rules)
    engine = workspace.engine(rules)
    if workspace.given.requested:
        documents = [document for document in workspace.given.documents if engine.concerns(document.value)]
        subjects: list[Subject] = [(engine.auditing(document.value), document) for document in documents]
        subjects += [(request, None) for request in engine.auditing_standalone()]
    else:
        stored = workspace.state_files.documents
        subjects = everything_in(engine, stored)
        # An object that is defined again later is not in view, but its file can still be wrong.
        in_view = {document for _, document in subjects}
        hidden = [item for item in stored if item not in in_view and engine.concerns(item.value)]
        subjects[:0] = [(engine.auditing(document.value), document) for document in hidden]
    return replace(_report(engine, workspace, subjects, today, progress), audit=True)


def everything_in(engine: Engine, documents: Sequence[Document]) -> list[Subject]:
    """An audit of each object that exists, with the last of `documents` that defines it."""
    sources: dict[Ref, Document] = {
        ref_of(engine.view.placed(document.value)): document for document in documents
    }
    return [(request, sources.get(request.ref)) for request in engine.auditing_everything()]


def judge_all(
    engine: Engine,
    subjects: Sequence[Subject],
    today: date,
    progress: Progress | None = None,
    traced: Collection[Program] = (),
    settled: bool = False,
) -> list[Entry]:
    """An entry for each subject that a policy applies to."""
    results = engine.run([request for request, _ in subjects], today, progress, traced, settled)
    entries = [Entry(result, document) for result, (_, document) in zip(results, subjects, strict=True)]
    for entry in entries:
        if entry.document:
            for finding in entry.result.findings:
                finding.location = entry.document.locate(finding.field_path or ("metadata", "name"))
    return [entry for entry in entries if entry.result.matched]


def contradictions(rules: RuleSet, today: date, exempt: Collection[str] = ()) -> list[Entry]:
    """As the findings of a standalone policy, since they are about no object."""
    findings = [replace(each) for each in rules.contradictions if each.key not in exempt]
    result = Result(Request("AUDIT", policy="parameters"), findings, matched=True)
    rules.enforcement.apply(findings, result.request, today)
    return [Entry(result, None)] if findings else []


def _report(
    engine: Engine, workspace: Workspace, subjects: Sequence[Subject], today: date, progress: Progress | None
) -> Report:
    entries = judge_all(engine, subjects, today, progress) + contradictions(engine.rules, today)
    read = [workspace.given, workspace.deleted]
    if not any(manifests.requested for manifests in read):
        read = [workspace.state_files]
    judged = {entry.document for entry in entries}
    judged.update([each.holder for each in judged if isinstance(each, Embedded)])
    results, rule_ids = [entry.result for entry in entries], [rule.id for rule in engine.rules.rules]
    passed_over = [each for manifests in read for each in manifests.documents if each not in judged]
    doubts = [
        *misspelt_kinds(engine, (document for manifests in read for document in manifests.documents)),
        *absent_deletions(engine, workspace.deleted.documents),
        *withheld_kinds(engine),
        *unselected_bundles(engine.rules, passed_over),
    ]
    return Report(
        rules=replace(engine.rules, notes=list(dict.fromkeys([*engine.rules.notes, *doubts]))),
        entries=entries,
        problems=workspace.problems,
        stale_exceptions=engine.rules.enforcement.stale_waivers(results, rule_ids, today),
        files=sum(manifests.files for manifests in read),
        unmatched_objects=len(passed_over),
        skipped_documents=sum(len(manifests.skipped) for manifests in read),
    )
