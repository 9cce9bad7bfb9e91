"""`topoguard audit`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import click

from topoguard.cli import options
from topoguard.cli.output import print_report, progress, report_options
from topoguard.kinds import Ref
from topoguard.loading import Settings
from topoguard.report.model import FailOn
from topoguard.runs.clusters import joined_reports
from topoguard.runs.judging import audit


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
            audit(each.load(settings).rules, each, options.today(), progress("judging"), strict, chosen)
            for each in workspaces
        ]
    print_report(replace(joined_reports(reports), shows_healthy=healthy), output, fail_on)
