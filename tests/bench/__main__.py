import os
import platform

import click

from tests.bench import (
    busy_cluster,
    commands,
    expressions,
    growth,
    in_cluster,
    placement,
    queues,
    release,
    scheduler,
)

PARTS = {
    "expressions": expressions.measure,
    "check": commands.measure_check,
    "release": release.measure,
    "growth": growth.measure,
    "placement": placement.measure,
    "queues": queues.measure,
    "latency": in_cluster.measure_latency,
    "scheduler": scheduler.measure,
    "cluster": in_cluster.measure,
    "pods": busy_cluster.measure,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    """Print a Markdown table of these PARTS, or of all. The last three take a quarter of an hour each."""
    # An installed package has its bytecode, so a checkout may write its own.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | topoguard | Peer | Ratio |\n|---|---|---|---|")
    for part in parts or [each for each in PARTS if each != "latency"]:
        for row in PARTS[part]():
            print("| " + " | ".join(row) + " |", flush=True)


main()
