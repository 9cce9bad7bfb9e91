"""`topoguard plan`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from topoguard.bundle.config import Config
from topoguard.bundle.settings import Settings
from topoguard.commands import options
from topoguard.commands.output import format_option, in_turn, print_problems, progress, verbose_option
from topoguard.commands.plan.comparison import Comparison
from topoguard.commands.plan.node_edits import NodeEdits
from topoguard.problems import Notice
from topoguard.report.joining import joined_plans
from topoguard.report.plan import as_json, as_markdown, as_text

_FORMATS = {"text": as_text, "json": as_json, "markdown": as_markdown}


@click.command("plan")
@options.paths_argument
@options.delete_option
@options.file_options
@options.change_options
@options.strict_option
@options.state_options
@options.settings_options
@click.option(
    "--from-config",
    type=click.Path(path_type=Path),
    help="The config before. Default: that of --base, or --config.",
)
@click.option("--from-bundle", multiple=True, metavar="REF", help="The bundles before. Repeatable.")
@click.option(
    "--from-set", multiple=True, metavar="KEY=VALUE", help="A parameter before, and after unless --set."
)
@click.option(
    "--cordon", multiple=True, metavar="SELECTOR", help="Cordon the Nodes that it matches. Repeatable."
)
@click.option(
    "--drain", multiple=True, metavar="SELECTOR", help="Cordon them, and evict their pods. Repeatable."
)
@click.option(
    "--relabel",
    multiple=True,
    nargs=2,
    metavar="SELECTOR KEY=VALUE",
    help="Label them; KEY- removes one. Repeatable.",
)
@format_option(*_FORMATS)
@verbose_option
def command(
    paths: Sequence[str],
    delete: Sequence[str],
    state: options.State,
    settings: Settings,
    from_config: Path | None,
    from_bundle: Sequence[str],
    from_set: Sequence[str],
    cordon: Sequence[str],
    drain: Sequence[str],
    relabel: Sequence[tuple[str, str]],
    strict: bool,
    output: str,
    verbose: bool,
) -> None:
    """Show what a change does to what exists. Exit status 1 if anything gets worse.

    Before is the state under the config, that of --base, or --from-config. The change is PATH, --delete,
    --cordon, --drain, --relabel, --set, -b and --feature-gates. Beside a change of objects or of the config,
    though, -b and --feature-gates choose the rules of both sides, unless --from-bundle is given.
    """
    if not state:
        raise click.UsageError("say what exists, with --state PATH, --base REF or --live")
    chooses_rules = bool(settings.refs or settings.feature_gates)
    edits = NodeEdits(cordon, drain, relabel)
    changes_objects = paths or delete or edits
    if not (changes_objects or chooses_rules or settings.params or from_bundle or from_config):
        raise click.UsageError(
            "say what changes: a PATH, --delete, --cordon, --drain, --relabel, --set, -b, --feature-gates "
            "or --from-config"
        )
    earlier = Config.load(from_config) if from_config else settings.config
    before = Settings(
        earlier, from_bundle, options.assignments(from_set, "--from-set"), {}, settings.plain_http
    )
    after = replace(settings, params={**before.params, **settings.params})
    notes = []
    if changes_objects or from_config:
        if chooses_rules and not from_bundle:
            before = replace(before, refs=after.refs, feature_gates=after.feature_gates)
            notes.append("the bundles given apply to both sides; to compare bundles too, add --from-bundle")
        if settings.params and not from_set:
            notes.append("--set is part of the change; for a value that holds already, use --from-set")
    with (
        state.open_base(settings.config, paths) as base,
        state.open_each(settings.config, paths, delete, progress("reading"), base=base) as workspaces,
    ):
        configs = None
        if base and not from_config:
            from topoguard.commands.base_config import BothConfigs  # It imports the compiler.

            configs = BothConfigs(base, after)
        at_base = replace(before, config=configs.earlier.config) if configs and configs.earlier else before
        comparison = Comparison(before, at_base, after, configs, edits, strict, bool(from_config))
        plans = [comparison.of(each, shown) for each, shown in in_turn(workspaces)]
    result = joined_plans(plans)
    result = replace(
        result,
        notices=[*(Notice("sides", each) for each in notes), *result.notices],
        after=replace(result.after, verbose=verbose),
    )
    print_problems(result.after.problems)
    click.echo(_FORMATS[output](result))
    sys.exit(result.exit_status)
