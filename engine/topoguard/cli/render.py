"""`topoguard render`."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence

import click

from topoguard.cli import options
from topoguard.cli.output import format_option, print_problems, progress
from topoguard.files import dump_yaml
from topoguard.loading import Settings
from topoguard.problems import Problem, TopoguardError
from topoguard.report.summary import bundles_of
from topoguard.report.terminal import show_finding
from topoguard.runs.rendering import failed, only_file, render


@click.command("render")
@options.paths_argument
@options.file_options
@options.state_options
@options.settings_options
@format_option("yaml", "text", "json", "raw")
def command(paths: Sequence[str], state: options.State, settings: Settings, output: str) -> None:
    """Print the objects that the bundles' outputs ask for.

    -o json prints a v1 List, and text is yaml. When the output is a ConfigMap with one data key,
    -o raw prints just that file. Findings go to standard error.
    """
    with state.open(settings.config, paths, progress=progress("reading")) as workspace:
        # Outputs from part of the input would look complete to whatever they are piped into.
        if workspace.problems:
            raise TopoguardError(workspace.problems)
        objects, report = render(workspace.load(settings).rules, workspace, options.today())
    for entry, finding in report.findings():
        click.echo(show_finding(entry, finding), err=True)
    notes = [*report.rules.notes, *(f"skipped {skip.rule}: {skip.reason}" for skip in report.skipped())]
    if not objects:
        notes.append(f"nothing to render: no output of {bundles_of(report.rules)} applies to what is in view")
    print_problems([Problem(note) for note in notes], "note")
    if output == "json":
        click.echo(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=2))
    elif objects:
        click.echo(only_file(objects) if output == "raw" else dump_yaml(objects), nl=False)
    sys.exit(int(failed(report)))
