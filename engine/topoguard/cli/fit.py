"""`topoguard fit`."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from topoguard.cli import options
from topoguard.cli.output import format_option, print_problems, progress
from topoguard.loading import Settings
from topoguard.report.fit import as_json, as_text
from topoguard.runs.fitting import fit

_FORMATS = {"text": as_text, "json": as_json}


@click.command("fit")
@options.paths_argument
@options.file_options
@options.state_options
@options.settings_options
@format_option(*_FORMATS)
def command(paths: Sequence[str], state: options.State, settings: Settings, output: str) -> None:
    """Say whether workloads can start, where, and if not why.

    Each is judged on its own against the state. Without a PATH, those of the state that are not fully
    running are. Exit status 0 only if every one can start now.
    """
    if not paths and not state:
        raise click.UsageError("give a PATH with workloads, or --state PATH, or --live")
    with state.open(settings.config, paths, progress=progress("reading")) as workspace:
        result = fit(workspace.load(settings, places=True).rules, workspace, progress("placing"))
    print_problems(result.problems)
    click.echo(_FORMATS[output](result))
    sys.exit(result.exit_status)
