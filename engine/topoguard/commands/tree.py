"""`topoguard tree`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from topoguard.bundle.settings import Settings
from topoguard.commands import options
from topoguard.commands.notices import about_documents
from topoguard.commands.output import format_option, print_problems, progress
from topoguard.core.engine import Engine
from topoguard.placement.api import Placement
from topoguard.placement.overview_results import Overview
from topoguard.placement.results import Answer
from topoguard.problems import Problem, TopoguardError
from topoguard.report.entries import finder
from topoguard.report.page import Page, as_html
from topoguard.report.tree import as_json, as_text, depth_in
from topoguard.sources.workspace import Workspace
from topoguard.wording import a_few_of


@click.command("tree")
@options.paths_argument
@click.option(
    "--depth",
    metavar="LEVEL",
    default="",
    help="The last level to show: its name, or a number from 1. Text stops by itself where it gets long.",
)
@options.file_options
@options.state_options
@options.settings_options
@format_option("text", "json", "html")
def command(paths: Sequence[str], depth: str, state: options.State, settings: Settings, output: str) -> None:
    """Show each topology's domains, with their GPUs, who holds them, and how fragmented the rest is.

    A PATH is applied to the state first. -o html prints one page that needs nothing else, and that also says
    why workloads wait.
    """
    if not paths and not state:
        raise click.UsageError("say what exists, with a PATH, --state PATH or --live")
    time = datetime.now(UTC)
    with state.cluster() as live:
        workspace = state.read(live, settings.config, paths, progress=progress("reading"))
        rules = workspace.rules(settings, places=True)
        placement = Placement(engine := workspace.engine(rules), workspace.documents)
        result = placement.tree(with_workloads=output == "html")
        _check_depth(depth, result)
        answers, troubles = _waiting(engine, placement, workspace) if output == "html" else ([], [])
        problems = list(dict.fromkeys([*workspace.problems, *placement.problems, *troubles]))
        result = replace(result, notices=[*rules.notices, *result.notices], problems=problems)
        if output == "html":
            name = str(live or "") or a_few_of([Path(each).resolve().name for each in state.paths or paths])
            unread = _passed_over(engine, workspace)
            text = as_html(Page(name, state.live, time, result, answers, placement.has_pods, unread), depth)
        else:
            text = (as_json if output == "json" else as_text)(result, depth)
    print_problems(result.problems)
    click.echo(text)
    sys.exit(2 if result.problems else 0)


def _check_depth(depth: str, overview: Overview) -> None:
    if depth and overview.topologies and not any(depth_in(each, depth) for each in overview.topologies):
        levels = a_few_of(list({level: None for each in overview.topologies for level in each.levels}))
        raise TopoguardError(
            Problem(f"--depth {depth} is not a level", hint=f"give a number from 1, or one of {levels}")
        )


def _waiting(
    engine: Engine, placement: Placement, workspace: Workspace
) -> tuple[list[Answer], Sequence[Problem]]:
    """If these cannot be told, the rest of the page is still worth having."""
    try:
        return placement.waiting(finder(engine, workspace.documents), progress("placing")), []
    except TopoguardError as error:
        return [], error.problems


def _passed_over(engine: Engine, workspace: Workspace) -> list[Problem]:
    typos = about_documents(engine, workspace.documents, given=False)
    return [
        *(Problem(each.message, each.location) for each in workspace.notices if each.is_finding),
        *(Problem(finding.message, document.locate(finding.field_path)) for document, finding in typos),
    ]
