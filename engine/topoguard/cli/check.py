"""`topoguard check`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from topoguard.cli import options
from topoguard.cli.output import print_report, progress, report_options
from topoguard.loading import Settings
from topoguard.report.model import FailOn
from topoguard.runs.clusters import joined_reports
from topoguard.runs.judging import check


@click.command("check")
@options.paths_argument
@options.delete_option
@options.file_options
@options.change_options
@options.strict_option
@options.state_options
@options.settings_options
@report_options
def command(
    paths: Sequence[str],
    delete: Sequence[str],
    state: options.State,
    settings: Settings,
    strict: bool,
    output: str,
    fail_on: FailOn,
) -> None:
    """Would these objects be admitted?

    PATH is a file, a folder, or - for standard input. An object that is also in the state is judged
    as an update of it. Helm charts are rendered, and each Kustomize overlay is judged as its own cluster.
    """
    if not paths and not delete:
        raise click.UsageError("give a PATH to check, or --delete PATH")
    with state.open_each(settings.config, paths, delete, progress("reading"), makes_do=True) as workspaces:
        reports = [
            check(each.load(settings).rules, each, options.today(), progress("judging"), strict)
            for each in workspaces
        ]
    print_report(joined_reports(reports), output, fail_on)
