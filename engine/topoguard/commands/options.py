"""The options that commands share, gathered into the objects that the engine takes."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from topoguard.bundle.config import Config
from topoguard.bundle.settings import Settings
from topoguard.commands.confinement import config_for, confined_by
from topoguard.core import engine
from topoguard.core.results import Unreadable
from topoguard.problems import Problem, TopoguardError
from topoguard.records import record
from topoguard.report.terminal import printable, show_problems
from topoguard.sources.inputs import Inputs
from topoguard.sources.known_kinds import KnownKinds
from topoguard.sources.overlays import clusters, count_clusters
from topoguard.sources.workspace import Progress, Workspace
from topoguard.yaml.documents import parse_value

if TYPE_CHECKING:
    from topoguard.cluster.client.live import LiveCluster
    from topoguard.sources.base import Base

Command = Callable[..., Any]


def today() -> date:
    return engine.today()


def assignments(written: Sequence[str], option: str) -> dict[str, Any]:
    """From KEY=VALUE, where the value is YAML."""
    values = {}
    for assignment in written:
        key, equals, value = assignment.partition("=")
        if not key or not equals:
            raise click.BadParameter(f"{assignment!r} is not KEY=VALUE", param_hint=option)
        try:
            values[key.strip()] = parse_value(value) if value else ""
        except TopoguardError as error:
            raise click.BadParameter(f"{key!r}: {error.problems[0].message}", param_hint=option) from None
    return values


plain_http_option = click.option("--plain-http", is_flag=True, help="For a registry without TLS.")
config_option = click.option(
    "--config", type=click.Path(path_type=Path), help="Default: the nearest topoguard.yaml or .yml, upward."
)


def settings_options(command: Command) -> Command:
    """Passes `settings`."""

    @click.option(
        "-b",
        "--bundle",
        "refs",
        multiple=True,
        metavar="REF",
        help="NAME, NAME@VERSION, a path or oci://HOST/NAME:TAG. Repeatable.",
    )
    @click.option(
        "--set", "params", multiple=True, metavar="KEY=VALUE", help="A parameter; the value is YAML."
    )
    @click.option(
        "--feature-gates", "gates", multiple=True, metavar="GATE=BOOL,...", help="Turn gates on or off."
    )
    @config_option
    @plain_http_option
    @functools.wraps(command)
    def wrapper(
        refs: Sequence[str],
        params: Sequence[str],
        gates: Sequence[str],
        config: Path | None,
        plain_http: bool,
        **others: Any,
    ) -> Any:
        switches = assignments([gate for group in gates for gate in group.split(",")], "--feature-gates")
        if not all(isinstance(value, bool) for value in switches.values()):
            raise click.BadParameter("each gate is true or false", param_hint="--feature-gates")
        loaded = Config.load(config_for({**others, "config": config}))
        settings = Settings(loaded, refs, assignments(params, "--set"), switches, plain_http)
        if "state" in others:
            others["state"] = replace(others["state"], known=KnownKinds(settings))
        return command(settings=settings, **others)

    return wrapper


def cluster_options(command: Command) -> Command:
    """Passes `kubeconfig` and `context`."""
    command = click.option("--context", metavar="NAME", help="The kubeconfig context.")(command)
    return click.option("--kubeconfig", metavar="FILE", help="Default: $KUBECONFIG or ~/.kube/config.")(
        command
    )


_NEED_A_PATH = "--base and --prune need a PATH"
_ONE_CLUSTER = "give the folder of one overlay, or pipe in the output of helm template for one release"


@record(frozen=True)
class State:
    """Where the objects that exist already come from."""

    paths: Sequence[str]
    live: bool
    kubeconfig: str | None
    context: str | None
    exclude: Sequence[str] = ()
    namespace: str = ""
    base: str | None = None
    prune: bool = False
    known: KnownKinds = field(default_factory=KnownKinds)

    def __bool__(self) -> bool:
        return bool(self.paths or self.live or self.base is not None)

    def inputs(
        self, live: LiveCluster | None, config: Config, paths: Sequence[str], delete: Sequence[str] = ()
    ) -> Inputs:
        if self.prune and not paths:
            raise click.UsageError(_NEED_A_PATH)
        namespace = self.namespace or (live.namespace if live and live.namespace != "default" else "")
        inputs = Inputs(paths, delete, self.paths, config, self.exclude, namespace, prune=self.prune)
        return replace(inputs, known=self.known, kube_version=lambda: live.version if live else "")

    @contextmanager
    def open_base(self, config: Config, paths: Sequence[str]) -> Iterator[Base | None]:
        if self.base is None:
            yield None
            return
        if not paths:
            raise click.UsageError(_NEED_A_PATH)
        from topoguard.sources.base import opened

        with opened(self.base, paths, config) as base:
            yield base

    @contextmanager
    def open(
        self,
        config: Config,
        paths: Sequence[str] = (),
        delete: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Iterator[Workspace]:
        with self.cluster() as live:
            yield self.read(live, config, paths, delete, progress)

    def read(
        self,
        live: LiveCluster | None,
        config: Config,
        paths: Sequence[str] = (),
        delete: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> Workspace:
        """All as one cluster, for a command whose report has no place for what was not read."""
        workspace = self.inputs(live, config, paths, delete).read(live, progress)
        warnings = [
            Problem(each.message, each.location, each.hint) for each in workspace.notices if each.is_finding
        ]
        if (count := count_clusters(workspace)) > 1:
            message = f"{count} overlays or releases are taken as one cluster"
            warnings.append(Problem(message, hint=_ONE_CLUSTER))
        if warnings:
            click.echo(show_problems(warnings, "warning"), err=True)
        return workspace

    @contextmanager
    def open_each(
        self,
        config: Config,
        paths: Sequence[str],
        delete: Sequence[str] = (),
        progress: Progress | None = None,
        makes_do: bool = False,
        base: Base | None = None,
    ) -> Iterator[list[Workspace]]:
        with self.cluster() as live:
            inputs = replace(self.inputs(live, config, paths, delete), makes_do=makes_do, base=base)
            yield clusters(inputs.read(live, progress))

    @contextmanager
    def cluster(self) -> Iterator[LiveCluster | None]:
        if not self.live:
            yield None
            return
        # The Kubernetes client takes longer to import than a whole offline run.
        from topoguard.cluster.client.live import LiveCluster

        try:
            with LiveCluster(self.kubeconfig, self.context) as cluster:
                click.echo(f"cluster: {printable(str(cluster))}", err=True)
                yield cluster
        except Unreadable as error:
            raise TopoguardError(error.message) from None


def state_options(command: Command) -> Command:
    """Passes `state`, with the options of `file_options` and `change_options` if the command has those."""

    @click.option("--state", "stored", multiple=True, metavar="PATH", help="What exists already. Repeatable.")
    @click.option("--live", is_flag=True, help="Read what exists from the cluster.")
    @cluster_options
    @click.option(
        "--allow-path",
        multiple=True,
        metavar="PATH",
        help="A place outside the repository to read. Repeatable.",
    )
    @functools.wraps(command)
    def wrapper(
        stored: Sequence[str],
        live: bool,
        kubeconfig: str | None,
        context: str | None,
        allow_path: Sequence[str],
        **others: Any,
    ) -> Any:
        if (kubeconfig or context) and not live:
            raise click.UsageError("--kubeconfig and --context need --live")
        if others.get("prune") and not stored:
            raise click.UsageError("--prune needs --state PATH")
        further: dict[str, Any] = {
            key: others.pop(key) for key in ("exclude", "files_namespace", "base", "prune") if key in others
        }
        further["namespace"] = further.pop("files_namespace", "")
        with confined_by(click.get_current_context().params):
            return command(state=State(stored, live, kubeconfig, context, **further), **others)

    return wrapper


def namespace_name(_: click.Context, __: click.Parameter, name: str | None) -> str:
    if name is not None and not re.fullmatch("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise click.BadParameter(f"{name!r} is not a namespace's name")
    return name or ""


def file_options(command: Command) -> Command:
    exclude = click.option(
        "--exclude", multiple=True, metavar="GLOB", help="Files to leave out, as in .gitignore. Repeatable."
    )
    namespace = click.option(
        "-n",
        "--namespace",
        "files_namespace",
        callback=namespace_name,
        metavar="NAME",
        help="Of the objects that have none.",
    )
    return exclude(namespace(command))


def change_options(command: Command) -> Command:
    base = click.option(
        "--base", metavar="REF", help="PATH at this git revision is the state; what is gone is deleted."
    )
    prune = click.option("--prune", is_flag=True, help="What is in --state and not in PATH is deleted.")
    return base(prune(command))


strict_option = click.option(
    "--strict",
    is_flag=True,
    help="Fail if nothing is checked, or if any chart, overlay or template is not rendered.",
)
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...")
delete_option = click.option("--delete", multiple=True, metavar="PATH", help="Objects to delete. Repeatable.")
