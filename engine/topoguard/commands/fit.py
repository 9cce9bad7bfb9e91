"""`topoguard fit`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

import click

from topoguard.bundle.settings import Settings
from topoguard.commands import options
from topoguard.commands.check import check
from topoguard.commands.names import is_name, looked_up
from topoguard.commands.notices import about_documents, not_understood, unselected_bundles
from topoguard.commands.output import format_option, print_problems, progress
from topoguard.core.engine import Engine
from topoguard.core.results import FILE_RULES, Finding, Request
from topoguard.core.rules import RuleSet
from topoguard.kube.fields import Json, format_path
from topoguard.kube.kinds import Kind, Resource, kind_of
from topoguard.placement import workload_kinds
from topoguard.placement.api import Placement
from topoguard.placement.results import Answer
from topoguard.problems import Problem
from topoguard.report.entries import finder
from topoguard.report.fit import Fit, as_json, as_text
from topoguard.sources.workspace import Progress, Workspace
from topoguard.wording import UNRENDERED, a_few_of
from topoguard.yaml.documents import Document

_FORMATS = {"text": as_text, "json": as_json}


@click.command("fit")
@options.paths_argument
@options.file_options
@options.state_options
@options.settings_options
@format_option(*_FORMATS)
def command(paths: Sequence[str], state: options.State, settings: Settings, output: str) -> None:
    """Say whether workloads can start, where, and if not why.

    Each is checked on its own against the state, after the checks of `check`. Without a PATH, all in the
    state that lack pods are. With --live, a PATH may be a KIND/NAME as kubectl takes it, such as pcs/chat.
    Exit status 0 only if every one can start now.
    """
    if not paths and not state:
        raise click.UsageError("give a PATH with workloads, or --state PATH, or --live")
    names = [each for each in paths if state.live and is_name(each)]
    if names and len(names) < len(paths):
        raise click.UsageError(f"there is no file {names[0]}, and a KIND/NAME cannot be given beside files")
    with state.cluster() as live:
        named = [looked_up(live, each, state.namespace) for each in dict.fromkeys(names)] if live else []
        workspace = state.read(live, settings.config, () if names else paths, progress=progress("reading"))
        result = fit(workspace.rules(settings, places=True), workspace, progress("placing"), named)
    print_problems([*result.problems, *result.denied])
    click.echo(_FORMATS[output](result))
    sys.exit(result.exit_status)


def _test_for(resources: Sequence[Resource]) -> Callable[[Json], bool]:
    by_kind: dict[Kind, list[Resource]] = {}
    for resource in resources:
        by_kind.setdefault(resource.kind, []).append(resource)
    return lambda obj: any(each.covers(obj) for each in by_kind.get(kind_of(obj), ()))


def fit(
    rules: RuleSet, workspace: Workspace, progress: Progress | None = None, named: Sequence[Json] = ()
) -> Fit:
    """Of the workloads that are given or `named` or, with none, of all in the state that lack pods."""
    engine, given = workspace.engine(rules), workspace.given.requested
    placement = Placement(engine, workspace.documents)
    read = (workspace.given if given else workspace.state_files).documents
    is_workload = _test_for(workload_kinds(rules))
    documents = [each for each in read if is_workload(each.value)] if given else []
    # Where the pods are known, they account for a workload of any kind.
    strangers = not_understood(rules, read) if given or not placement.has_pods else []
    denied: list[Problem] = []
    if given:
        if not (documents or strangers):
            kinds = {each.kind for each in workload_kinds(rules)}
            documents = [each for each in read if kind_of(each.value) in kinds]
        answers, denied = _of_given(engine, placement, workspace, documents, progress)
    elif named:
        answers = [answer for each in named for answer in placement.fit_stored(each)]
    else:
        answers = placement.waiting(finder(engine, read, is_workload), progress)
    for each in strangers:
        message = f"it asks for GPUs, but no selected bundle knows the pods of a {each.value['kind']}"
        request = Request("AUDIT", engine.view.placed(each.value))
        answers.append(Answer(request, "unknown", message, None, rendered_by=each.source.rendered_by))
    notices = [
        *rules.notices,
        *(each for each in workspace.notices if not each.is_finding),
        *unselected_bundles(rules, read, workspace.met()),
        *placement.notices(),
    ]
    typos = [
        Problem(finding.message, document.locate(finding.field_path), finding.hint)
        for document, finding in about_documents(engine, read, given=False)
    ]
    unread = [
        Problem(each.message, each.location, each.hint) for each in workspace.notices if each.is_finding
    ]
    return Fit(
        answers,
        workloads=len(documents if given else placement.workloads()),
        has_pods=placement.has_pods and not (given or named),
        notices=notices,
        problems=workspace.problems + typos + placement.problems,
        unread=unread,
        denied=denied,
    )


def _of_given(
    engine: Engine,
    placement: Placement,
    workspace: Workspace,
    documents: Sequence[Document],
    progress: Progress | None,
) -> tuple[list[Answer], list[Problem]]:
    """And why other objects that are given would be denied."""
    denials: dict[Document | None, list[Finding]] = {}
    for entry, finding in check(engine.rules, workspace, options.today()).findings():
        if finding.blocks and entry.document:
            denials.setdefault(entry.document, []).append(finding)
    # One that is defined twice is checked twice.
    written = {
        id(request): (request, each) for each in documents for request in [engine.auditing(each.value)]
    }
    workloads, answers = placement.workloads([request for request, _ in written.values()]), []
    for done, each in enumerate(workloads, 1):
        document = written[id(each)][1]
        if unknown := _for_want_of_values(engine, each, denials.get(document, ())):
            answers.append(Answer(each, "unknown", unknown, None, rendered_by=document.source.rendered_by))
        else:
            answers += placement.fit(each, document, denials.pop(document, ()))
        if progress:
            progress(done, len(workloads))
    others = (each for findings in denials.values() for each in findings if each.rule not in FILE_RULES)
    return answers, [Problem(f"{each.message} [{each.rule}]", each.location, each.hint) for each in others]


def _for_want_of_values(engine: Engine, workload: Request, denials: Sequence[Finding]) -> str:
    """Why it cannot be read, if only for variables that `check` takes to be filled in later."""
    faults = engine.rules.shape_findings(workload.object)
    if any(each.hint != UNRENDERED for each in faults) or any(each.rule == "field-type" for each in denials):
        return ""
    paths = [format_path(each.field_path) for each in faults]
    return f"a variable that has no value here is in {a_few_of(paths)}" if paths else ""
