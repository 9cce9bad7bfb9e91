"""`topoguard check`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from topoguard.cli import options
from topoguard.cli.output import print_report, progress, report_options
from topoguard.loading import Settings
from topoguard.report.model import FailOn
from topoguard.runs.judging import check


@click.command("check")
@options.paths_argument
@options.delete_option
@options.state_options
@options.settings_options
@report_options
def command(
    paths: Sequence[str],
    delete: Sequence[str],
    state: options.State,
    settings: Settings,
    output: str,
    fail_on: FailOn,
) -> None:
    """Would these objects be admitted?

    PATH is a file, a folder, or - for standard input. An object that is also in the state is judged
    as an update of it.
    """
    if not paths and not delete:
        raise click.UsageError("give a PATH to check, or --delete PATH")
    with state.open(paths, delete, progress("reading")) as workspace:
        rules = workspace.load(settings).rules
        report = check(rules, workspace, options.today(), progress("judging"))
    print_report(report, output, fail_on)
