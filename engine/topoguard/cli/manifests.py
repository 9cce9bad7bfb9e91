"""`topoguard manifests`."""

from __future__ import annotations

import click

from topoguard.cli.options import State, namespace_name, settings_options, state_options
from topoguard.cluster.manifests import Installation
from topoguard.cluster.needs import NAME
from topoguard.files import dump_yaml
from topoguard.loading import Settings
from topoguard.problems import TopoguardError
from topoguard.report.terminal import printable
from topoguard.version import __version__

# kubectl apply keeps a copy of each object in an annotation, and those are limited to 256 KiB.
_MAX_APPLIED = 220_000


@click.command("manifests")
@settings_options
@state_options
@click.option(
    "-n",
    "--namespace",
    default=NAME,
    show_default=True,
    callback=namespace_name,
    help="Its own, which it never gates.",
)
@click.option("--image", default=f"{NAME}:{__version__}", show_default=True, help="The image that you built.")
@click.option(
    "--certificate",
    default="",
    metavar="NAME",
    help="A cert-manager Certificate whose Secret has the same name. Default: self-managed TLS.",
)
def command(settings: Settings, state: State, namespace: str, image: str, certificate: str) -> None:
    """Print what to kubectl apply to run topoguard in a cluster.

    RBAC and webhook rules follow from the bundles. A bundle named without a version is pinned to the one
    that fits --live or --state.
    """
    with state.open(settings.config) as workspace:
        if workspace.problems:
            raise TopoguardError(workspace.problems)
        compiled = workspace.load(settings)
    objects = Installation(namespace, image, certificate).objects(settings, compiled)
    notes = [
        *compiled.rules.remarks,
        "pinned " + (", ".join(f"{b.name}@{b.version}" for b in compiled.rules.bundles) or "nothing"),
    ]
    if compiled.selection.detected and not state:
        notes.append("no objects were in view: add --live to take the version that fits the cluster")
    if any(len(text) > _MAX_APPLIED for obj in objects for text in obj.get("data", {}).values()):
        notes.append("a bundle is too large for a client-side apply: use kubectl apply --server-side")
    for note in notes:
        click.echo(f"note: {printable(note)}", err=True)
    click.echo(dump_yaml(objects), nl=False)
