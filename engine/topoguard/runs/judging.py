"""`check` and `audit`: requests from the workspace, and findings back at their lines."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from topoguard.cel import Program
from topoguard.core.preparing import unsaid
from topoguard.core.results import FILE_RULES, SCHEMA_RULES, Finding, Request, Result
from topoguard.core.rules import RuleSet
from topoguard.engine import Engine
from topoguard.files import Document
from topoguard.files.embedded import Embedded
from topoguard.kinds import Ref, ref_of
from topoguard.report.model import Entry, Report
from topoguard.runs.cores import run_in_shares
from topoguard.runs.doubts import (
    about_documents,
    about_files,
    absent_deletions,
    misplaced,
    unselected_bundles,
    unselected_policies,
    withheld_kinds,
)
from topoguard.runs.recognizing import recognized
from topoguard.runs.workspace import Progress, Workspace
from topoguard.wording import counted

Subject = tuple[Request, Document | None]


def check(
    rules: RuleSet, workspace: Workspace, today: date, progress: Progress | None = None, strict: bool = False
) -> Report:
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
    return _report(engine, workspace, subjects, today, progress, strict)


def audit(
    rules: RuleSet,
    workspace: Workspace,
    today: date,
    progress: Progress | None = None,
    strict: bool = False,
    wanted: Callable[[Ref], bool] | None = None,
) -> Report:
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
    report = replace(_report(engine, workspace, subjects, today, progress, strict), audit=True)
    if not wanted:
        return report
    # All were judged, since a condition can depend on what another object's outputs leave.
    entries = [each for each in report.entries if each.about_files or wanted(each.result.request.ref)]
    hidden_count = report.objects - sum(not each.standalone for each in entries)
    notes = [f"the filters leave out {counted(hidden_count, 'object')}"] * bool(hidden_count)
    return replace(report, entries=entries, rules=replace(report.rules, notes=[*report.rules.notes, *notes]))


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
    return _entries(
        subjects, engine.run([request for request, _ in subjects], today, progress, traced, settled)
    )


def _entries(subjects: Sequence[Subject], results: Sequence[Result]) -> list[Entry]:
    entries = [Entry(result, document) for result, (_, document) in zip(results, subjects, strict=True)]
    for entry in entries:
        locate(entry.result.findings, entry.document)
    return [entry for entry in entries if entry.result.matched]


def locate(findings: Iterable[Finding], document: Document | None) -> None:
    for finding in findings if document else ():
        assert document
        path = finding.field_path or ("metadata", "name")
        finding.location = document.locate(path, key=finding.rule == "unknown-field")
        # `fix` edits neither a template nor a patch.
        if document.source.rendered_by and (
            document.file == document.source.name or document.file != finding.location.file
        ):
            finding.fix = ()


def contradictions(rules: RuleSet, today: date, exempt: Collection[str] = ()) -> list[Entry]:
    """As the findings of a standalone policy, since they are about no object."""
    findings = [replace(each) for each in rules.contradictions if each.key not in exempt]
    result = Result(Request("AUDIT", policy="parameters"), findings, matched=True)
    rules.enforcement.apply(findings, result.request, today)
    return [Entry(result, None)] if findings else []


def _report(
    engine: Engine,
    workspace: Workspace,
    subjects: Sequence[Subject],
    today: date,
    progress: Progress | None,
    strict: bool,
) -> Report:
    run = engine.run if workspace.live else partial(run_in_shares, engine)
    results = run([request for request, _ in subjects], today, progress)
    entries = [each for each in _entries(subjects, results) if workspace.judges(each.document)]
    read = [workspace.given, workspace.deleted]
    if not any(manifests.requested for manifests in read):
        read = [workspace.state_files]
    documents = [each for manifests in read for each in manifests.documents if workspace.judges(each)]
    for entry in entries if workspace.sight else ():
        assert workspace.sight
        unseen = workspace.sight.account_for(engine, entry.result, strict)
        locate(unseen, entry.document)
        engine.enforce(unseen, entry.result.request, today)
        entry.result.findings += unseen
    _add_doubts(engine, workspace, entries, today)
    entries += contradictions(engine.rules, today) + about_files(
        workspace.doubts, engine.rules, strict, today
    )
    judged = {entry.document for entry in entries}
    judged.update([each.holder for each in judged if isinstance(each, Embedded)])
    rule_ids = [*SCHEMA_RULES, *FILE_RULES, *(rule.id for rule in engine.rules.rules)]
    passed_over = [each for each in documents if each not in judged]
    notes = [
        *engine.rules.notes,
        *workspace.notes,
        *absent_deletions(engine, workspace.deleted.documents),
        *withheld_kinds(engine),
        *(workspace.sight.notes() if workspace.sight else ()),
        *unselected_bundles(engine.rules, passed_over),
        *unselected_policies(engine.rules, workspace.given),
    ]
    return Report(
        rules=replace(engine.rules, notes=list(dict.fromkeys(notes))),
        entries=entries,
        problems=workspace.problems,
        stale_exceptions=engine.rules.enforcement.stale_waivers(
            [each.result for each in entries], rule_ids, today
        ),
        files=sum(manifests.files for manifests in read),
        unmatched_objects=len(passed_over),
        skipped_documents=sum(len(manifests.skipped) for manifests in read),
        strict=strict,
    )


def _add_doubts(engine: Engine, workspace: Workspace, entries: list[Entry], today: date) -> None:
    """To the entry of each document concerned, which gets one if no policy applies to it."""
    given, stored = workspace.given.documents, list(filter(workspace.judges, workspace.state_files.documents))
    is_given = workspace.given.requested or workspace.deleted.requested
    doubts = [*about_documents(engine, given if is_given else stored, is_given), *misplaced(engine, given)]
    own = {
        each.source.cluster for each in (*given, *workspace.beside.documents, *workspace.deleted.documents)
    }
    merged = [each for each in stored if each.source.cluster not in (None, *own)]
    if is_given and len({each.source.cluster for each in merged}) > 1:
        doubts += [each for each in about_documents(engine, merged, True) if each[1].rule == "defined-twice"]
    pruned = set(stored)
    doubts += about_documents(
        engine, [each for each in workspace.deleted.documents if each not in pruned], False
    )
    by_document = {entry.document: entry for entry in entries}
    for document, finding in doubts:
        if document not in by_document:
            request = Request("CREATE" if is_given else "AUDIT", engine.view.placed(document.value))
            entries.append(by_document.setdefault(document, Entry(Result(request, matched=True), document)))
        result = by_document[document].result
        if finding.rule != "unknown-kind" or unsaid([finding], result.findings):
            locate([finding], document)
            engine.enforce([finding], result.request, today)
            result.findings.append(finding)
