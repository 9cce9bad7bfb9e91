"""What `check` and `audit` share: from requests to a report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date

from topoguard.commands.notices import (
    about_documents,
    absent_deletions,
    misplaced,
    not_understood,
    unselected_bundles,
    unselected_policies,
)
from topoguard.core.defaulting import unsaid
from topoguard.core.engine import Engine
from topoguard.core.results import FILE_RULES, SCHEMA_RULES, Request, Result
from topoguard.kube.kinds import ref_of
from topoguard.problems import PASSED_OVER, Notice
from topoguard.report.entries import Entry, Subject, entries_of, locate, notices_as_findings
from topoguard.report.joining import with_one_summary
from topoguard.report.model import Report
from topoguard.report.secrets import conceal
from topoguard.sources.workspace import Progress, Workspace
from topoguard.wording import a_few_of
from topoguard.yaml.documents import Document
from topoguard.yaml.embedded import Embedded


def report_on(
    engine: Engine,
    workspace: Workspace,
    subjects: Sequence[Subject],
    today: date,
    progress: Progress | None,
    strict: bool,
) -> Report:
    results = engine.run([request for request, _ in subjects], today, progress)
    entries = [
        each for each in entries_of(engine, subjects, results, today) if workspace.judges(each.document)
    ]
    read = [workspace.given, workspace.deleted]
    if not any(manifests.requested for manifests in read):
        read = [workspace.state_files]
    documents = [each for manifests in read for each in workspace.judged(manifests)]
    for entry in entries if workspace.access else ():
        assert workspace.access
        unseen = workspace.access.account_for(engine, entry.result, strict)
        locate(unseen, entry.document)
        engine.enforce(unseen, entry.result.request, today)
        entry.result.findings += unseen
    twins = _add_suspicions(engine, workspace, entries, today)
    conceal(entries, workspace.documents)
    unchecked = [*engine.rules.notices, *workspace.notices, *(workspace.excused if strict else ())]
    entries += notices_as_findings(unchecked, engine.rules, today, strict)
    judged = {entry.document for entry in entries}
    judged.update([each.holder for each in judged if isinstance(each, Embedded)])
    rule_ids = [*SCHEMA_RULES, *FILE_RULES, *(rule.id for rule in engine.rules.rules)]
    ignored = [each for each in documents if each not in judged]
    notices = [
        *unselected_bundles(engine.rules, documents, workspace.met()),
        *_strangers(engine, documents),
        *unselected_policies(engine.rules, workspace.given),
        *engine.view.notices(),
        *(workspace.access.notices() if workspace.access else ()),
        *absent_deletions(engine, workspace.deleted.documents),
        *workspace.notices,
        *twins,
        *engine.rules.notices,
    ]
    return Report(
        rules=engine.rules,
        notices=with_one_summary(each for each in notices if not each.is_finding),
        entries=entries,
        problems=workspace.problems,
        stale_exceptions=engine.rules.enforcement.stale_waivers(
            [each.result for each in entries], rule_ids, today
        ),
        files=sum(manifests.files for manifests in read),
        unmatched_objects=0 if workspace.repeats else len(ignored),
        company=workspace.company,
        guess=workspace.guess,
        skipped_documents=sum(len(manifests.skipped) for manifests in read),
        strict=strict,
    )


def _strangers(engine: Engine, documents: Sequence[Document]) -> Iterator[Notice]:
    if names := sorted({str(ref_of(each.value)) for each in not_understood(engine.rules, documents)}):
        yield Notice(
            "not-understood",
            f"these ask for GPUs, but no selected bundle knows their pods: {a_few_of(names)}",
        )


def _add_suspicions(engine: Engine, workspace: Workspace, entries: list[Entry], today: date) -> list[Notice]:
    """To the entry of each document concerned, which gets one if it has none. The harmless are only noted."""
    given, stored = workspace.given.documents, workspace.judged(workspace.state_files)
    is_given = workspace.given.requested or workspace.deleted.requested
    found = [*about_documents(engine, given if is_given else stored, is_given), *misplaced(engine, given)]
    own = {
        each.source.cluster for each in (*given, *workspace.beside.documents, *workspace.deleted.documents)
    }
    merged = [each for each in stored if each.source.cluster not in (None, *own)] if is_given else []
    if len({each.source.cluster for each in merged}) > 1:
        found += [each for each in about_documents(engine, merged, True) if each[1].rule == "defined-twice"]
    pruned = set(stored if workspace.deleted.documents else ())
    found += about_documents(
        engine, [each for each in workspace.deleted.documents if each not in pruned], False
    )
    by_document = {entry.document: entry for entry in entries}
    twins = set()
    for document, finding in found:
        if finding.rule == "defined-twice" and not (
            document in by_document or workspace.known.is_setup(document.value)
        ):
            twins.add(str(ref_of(document.value)))
            continue
        if document not in by_document:
            request = Request("CREATE" if is_given else "AUDIT", engine.view.placed(document.value))
            entries.append(by_document.setdefault(document, Entry(Result(request, matched=True), document)))
        result = by_document[document].result
        if finding.rule != "unknown-kind" or unsaid([finding], result.findings):
            locate([finding], document)
            engine.enforce([finding], result.request, today)
            result.findings.append(finding)
    message = f"defined twice, but judged by no rule: {a_few_of(sorted(twins))}"
    return [Notice(PASSED_OVER, message)] if twins else []
