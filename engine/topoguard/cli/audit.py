"""`topoguard audit`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from topoguard.cli import options
from topoguard.cli.output import print_report, progress, report_options
from topoguard.loading import Settings
from topoguard.report.model import FailOn
from topoguard.runs.judging import audit


@click.command("audit")
@options.paths_argument
@options.state_options
@options.settings_options
@report_options
def command(
    paths: Sequence[str], state: options.State, settings: Settings, output: str, fail_on: FailOn
) -> None:
    """Show the findings and conditions of objects that exist.

    With a PATH, only those objects are audited, and the state is what they see around them. Without
    one, the whole state is.
    """
    if not paths and not state:
        raise click.UsageError("give a PATH to audit, or --state PATH, or --live")
    with state.open(paths, progress=progress("reading")) as workspace:
        rules = workspace.load(settings).rules
        report = audit(rules, workspace, options.today(), progress("judging"))
    print_report(report, output, fail_on)
