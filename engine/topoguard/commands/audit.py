"""`topoguard audit`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase

import click

from topoguard.bundle.settings import Settings
from topoguard.commands import options
from topoguard.commands.findings import report_on
from topoguard.commands.output import in_turn, print_report, progress, report_options
from topoguard.core.results import Request
from topoguard.core.rules import RuleSet
from topoguard.kube.kinds import Ref
from topoguard.problems import Notice
from topoguard.report.entries import Subject, everything_in
from topoguard.report.joining import joined_reports
from topoguard.report.model import FailOn, Report
from topoguard.sources.embedded_configs import recognized
from topoguard.sources.workspace import Progress, Workspace
from topoguard.wording import counted


@click.command("audit")
@options.paths_argument
@options.file_options
@options.strict_option
@options.state_options
@options.settings_options
@click.option(
    "--name", "names", multiple=True, metavar="GLOB", help="Show only objects of this name. Repeatable."
)
@click.option("--healthy", is_flag=True, help="Show the healthy conditions too.")
@report_options
def command(
    paths: Sequence[str],
    state: options.State,
    settings: Settings,
    names: Sequence[str],
    healthy: bool,
    strict: bool,
    output: str,
    fail_on: FailOn,
    verbose: bool,
) -> None:
    """Show the findings and conditions of objects that exist.

    With a PATH, only those objects are audited, and the state is what they see around them. Without
    one, the whole state is. With --namespace, only the objects in it are shown.
    """
    if not paths and not state:
        raise click.UsageError("give a PATH to audit, or --state PATH, or --live")

    def wanted(ref: Ref) -> bool:
        return state.namespace in ("", ref.namespace) and any(
            fnmatchcase(ref.name, each) for each in names or "*"
        )

    chosen = wanted if names or state.namespace else None
    with state.open_each(settings.config, paths, progress=progress("reading")) as workspaces:
        reports = [
            audit(each.rules(settings), each, options.today(), shown, strict, chosen)
            for each, shown in in_turn(workspaces)
        ]
    print_report(replace(joined_reports(reports), shows_healthy=healthy), output, fail_on, verbose)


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
        others = ((item, engine.view.placed(item.outline)) for item in stored if item not in in_view)
        hidden = [item for item, obj in others if engine.policies_for(Request("AUDIT", obj))]
        subjects[:0] = [(engine.auditing(document.value), document) for document in hidden]
    report = replace(report_on(engine, workspace, subjects, today, progress, strict), audit=True)
    if not wanted:
        return report
    # All were checked, since a condition can depend on what another object's outputs leave.
    entries = [each for each in report.entries if each.about_files or wanted(each.result.request.ref)]
    notices = list(report.notices)
    if left_out := report.objects - sum(not each.standalone for each in entries):
        notices.append(Notice("filtered", f"the filters leave out {counted(left_out, 'object')}"))
    return replace(report, entries=entries, notices=notices)
