"""`topoguard init`."""

from __future__ import annotations

from pathlib import Path

import click

from topoguard.authoring.scaffolding import start_project
from topoguard.report.terminal import printable


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Start a bundle: one rule, its test and a config.

    DIR is this folder by default. If one of the files exists with other content, nothing is written.
    """
    for file in start_project(folder):
        click.echo(f"wrote {printable(str(file))}")
    click.echo(f"next: topoguard test {printable(str(folder))}")
    click.echo("then, there and before each commit: topoguard check . --base HEAD --strict")
