"""`topoguard tree`."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import click

from topoguard.cli import options
from topoguard.cli.output import format_option, print_problems, progress
from topoguard.loading import Settings
from topoguard.report.tree import as_html, as_json, as_text
from topoguard.runs.charting import chart

_FORMATS = {"text": as_text, "json": as_json, "html": as_html}


@click.command("tree")
@options.paths_argument
@options.file_options
@options.state_options
@options.settings_options
@format_option(*_FORMATS)
def command(paths: Sequence[str], state: options.State, settings: Settings, output: str) -> None:
    """Show each topology's domains, with their GPUs and who holds them.

    Any PATH lies over the state. -o html prints one page that needs nothing else.
    """
    if not paths and not state:
        raise click.UsageError("say what exists, with a PATH, --state PATH or --live")
    with state.open(settings.config, paths, progress=progress("reading")) as workspace:
        result = chart(workspace.load(settings, places=True).rules, workspace, output == "html")
    print_problems(result.problems)
    click.echo(_FORMATS[output](result))
    sys.exit(2 if result.problems else 0)
