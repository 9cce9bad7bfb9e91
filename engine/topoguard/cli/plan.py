"""`topoguard plan`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace

import click

from topoguard.cli import options
from topoguard.cli.output import format_option, print_problems, progress
from topoguard.loading import Settings, load
from topoguard.report.plan import as_json, as_markdown, as_text
from topoguard.runs.planning import plan

_FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


@click.command("plan")
@options.paths_argument
@options.delete_option
@options.state_options
@options.settings_options
@click.option("--from-bundle", multiple=True, metavar="REF", help="The bundles before. Repeatable.")
@click.option(
    "--from-set", multiple=True, metavar="KEY=VALUE", help="A parameter before, and after unless --set."
)
@format_option(*_FORMATS)
def command(
    paths: Sequence[str],
    delete: Sequence[str],
    state: options.State,
    settings: Settings,
    from_bundle: Sequence[str],
    from_set: Sequence[str],
    output: str,
) -> None:
    """Show what a change does to what exists. Exit status 1 if anything gets worse.

    Before is the state under the config. The change is PATH, --delete, --set, -b and --feature-gates.
    Beside PATH or --delete, though, -b and --feature-gates choose the rules of both sides, unless
    --from-bundle is given.
    """
    if not state:
        raise click.UsageError("say what exists, with --state PATH or --live")
    chooses_rules = bool(settings.refs or settings.feature_gates)
    if not (paths or delete or chooses_rules or settings.params or from_bundle):
        raise click.UsageError("say what changes: a PATH, --delete, --set, -b or --feature-gates")
    before = Settings(settings.config, from_bundle, options.assignments(from_set, "--from-set"))
    after = replace(settings, params={**before.params, **settings.params})
    notes = []
    if paths or delete:
        if chooses_rules and not from_bundle:
            before = replace(after, params=before.params)
            notes.append("the bundles given apply to both sides; to compare bundles too, add --from-bundle")
        if settings.params and not from_set:
            notes.append("--set is part of the change; for a value that holds already, use --from-set")
    with state.open(paths, delete, progress("reading")) as workspace:
        rules = load(before, workspace.state).rules, load(after, workspace.everything).rules
        result = replace(plan(*rules, workspace, options.today(), progress("judging")), notes=notes)
    print_problems(result.after.problems)
    click.echo(_FORMATS[output](result))
    sys.exit(result.exit_status)
