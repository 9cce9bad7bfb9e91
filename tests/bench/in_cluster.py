"""`serve` with the default bundles, on a real API server that holds 5,000 Nodes and 10,000 sets."""

import asyncio
import contextlib
import os
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

from tests.bench import fleet, load
from tests.bench.figures import megabytes, row
from tests.support import ROOT, SHARED
from tests.support.apiserver import ApiServer, eventually, free_ports
from tests.support.crds import KAI, crds
from tests.support.grove import KEYS, definitions
from tests.support.serving import Installation, condition

NODES, SETS, AFFECTED = 5000, 10_000, 100
ARGUMENTS = ("-b", "grove@3", "-b", "grove-safety", "-b", "dynamo", "--set", "topology.enabled=true")
LEVELS = "TopologyLevelsUnavailable"
# The block level gets each in turn. None has a tree yet.
BLOCK_KEYS = [f"example.com/spine-{number}" for number in range(4)]
EMPTY = "empty aiohttp webhook"


def measure_latency():
    """Only the rows that need a quiet machine."""
    with ApiServer() as api:
        populate(api)
        unpaced = Installation(api, *ARGUMENTS, server={"writesPerSecond": 1000})
        with unpaced as installation, empty_webhook(installation) as peer:
            (server := installation.start()).settle(quiet=3, timeout=1800)
            yield from steady_rates(api, server, peer)
            yield from node_joins(api, server, peer)


def measure():
    with ApiServer() as api:
        populate(api)
        # The first pass writes every set's conditions, and need not keep to the rate limit.
        with Installation(api, *ARGUMENTS, server={"writesPerSecond": 1000}) as first_pass:
            first_pass.start().settle(quiet=3, timeout=1800)
        with Installation(api, *ARGUMENTS) as installation, empty_webhook(installation) as peer:
            server = installation.start()
            server.settle(quiet=2, timeout=600)
            yield from through_the_api(api, installation, server, peer)
            yield from webhook_alone(api, server, peer)
            yield from steady_rates(api, server, peer)
            yield from node_joins(api, server, peer)
            yield from topology_edit(api, server)
            yield from memory(api, server, peer)


def populate(api, sets=SETS):
    files = [*definitions("binding"), crds(KAI)]
    if not all(file.is_relative_to(SHARED) for file in files):
        print("With stand-in CRDs the API server does less work than with the real ones.", file=sys.stderr)
    api.install_crds(files)
    api.create(fleet.fabric())
    waiting = (
        fleet.clique_set(number, preferred="tray" if number < AFFECTED else None) for number in range(sets)
    )
    in_parallel(api.create, [*map(node, range(NODES)), *waiting])


def node(number):
    labels = (made := fleet.node(number))["metadata"]["labels"]
    labels |= dict.fromkeys(BLOCK_KEYS, labels[KEYS["block"]])
    return made


def in_parallel(call, items):
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(call, items):
            pass


@contextlib.contextmanager
def empty_webhook(installation):
    (port,) = free_ports(1)
    arguments = [str(port), installation.cert_file, installation.key_file]
    with subprocess.Popen(
        [sys.executable, "-m", "tests.bench.empty_webhook", *arguments], cwd=ROOT
    ) as process:
        try:
            yield SimpleNamespace(url=f"https://127.0.0.1:{port}", process=process)
        finally:
            process.kill()


def through_the_api(api, installation, server, peer):
    taken = {server.url: [], peer.url: []}
    # They take turns, so that a slow spell of the machine falls on both.
    for webhook in [server, peer] * 5:
        installation.register(webhook)
        for number in range(150):
            new = fleet.clique_set(SETS + number)
            started = time.perf_counter()
            api.create(new, dry_run=True)
            taken[webhook.url].append(time.perf_counter() - started)
    ours, theirs = map(statistics.median, taken.values())
    yield row("Dry-run create through the API server, median", ours, EMPTY, theirs)


@contextlib.contextmanager
def on_separate_cores(*servers, others=()):
    """The servers get one core. This process, those that it starts and the `others` share the rest."""

    def pin(pids, allowed):
        for thread in (task.name for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()):
            os.sched_setaffinity(int(thread), allowed)

    cores, own, rest = os.sched_getaffinity(0), [each.process.pid for each in servers], [os.getpid(), *others]
    pin(own, {min(cores)})
    pin(rest, cores - {min(cores)})
    yield
    pin(own + rest, cores)


def webhook_alone(api, server, peer):
    with on_separate_cores(server, peer):
        for work, change in (
            ("Most reviews a second on one core: creates", None),
            ("The same: updates of a label", load.new_label),
            ("The same: updates of the image", load.new_image),
        ):
            rates = [asyncio.run(load.most_per_second(each.url, change)) for each in [server, peer] * 5]
            ours, theirs = statistics.median(rates[::2]), statistics.median(rates[1::2])
            yield row(work, ours, EMPTY, theirs, "{:.0f}".format)


def steady_rates(api, server, peer):
    # Every set uses the block level, so each new key for it re-evaluates them all.
    keys = iter(BLOCK_KEYS)

    def turn(rate):
        calm, theirs = (asyncio.run(load.p99_at(each.url, rate)) for each in (server, peer))
        before = server.evaluations(kind="PodCliqueSet")
        with after_a_second(api.apply, fleet.fabric(block_key=next(keys))):
            busy = asyncio.run(load.p99_at(server.url, rate))
        server.settle(quiet=2, timeout=600)
        return calm, busy, theirs, server.evaluations(kind="PodCliqueSet") - before

    with on_separate_cores(server, peer):
        for rate, turns in ((250, 3), (500, 1)):
            taken = [turn(rate) for _ in range(turns)]
            calm, busy, theirs, total = map(statistics.median, zip(*taken, strict=True))
            yield row(f"p99 at {rate} reviews a second", calm, EMPTY, theirs)
            yield row(f"The same while {total:,.0f} sets are re-evaluated", busy, EMPTY, theirs)


@contextlib.contextmanager
def after_a_second(change, obj):
    """So that it falls among the reviews, and not before the first."""
    (timer := threading.Timer(1, change, [obj])).start()
    yield
    timer.join()


def node_joins(api, server, peer):
    def longest(webhook, number):
        with after_a_second(api.create, node(NODES + number)):
            taken = asyncio.run(load.latencies_at(webhook.url, 100, 3))[-1]
        server.settle(quiet=2, timeout=600)
        return taken

    with on_separate_cores(server, peer):
        taken = [longest(each, number) for number, each in enumerate([server, peer] * 5)]
    ours, theirs = statistics.median(taken[::2]), statistics.median(taken[1::2])
    yield row("The longest review as a Node joins, at 100 a second", ours, EMPTY, theirs)


def topology_edit(api, server):
    affected = [fleet.clique_set(number) for number in range(AFFECTED)]
    evaluations, writes = server.evaluations(kind="PodCliqueSet"), server.writes(kind="PodCliqueSet")
    started = time.perf_counter()
    api.apply(fleet.fabric(tray=False, block_key=BLOCK_KEYS[-1]))
    eventually(lambda: server.writes(kind="PodCliqueSet") >= writes + AFFECTED, 60)
    taken = time.perf_counter() - started
    # A write is counted as it is sent, so the last may not be stored yet.
    server.settle(quiet=2, timeout=600)
    stored = [api.get(each) for each in affected]
    assert all(condition(each, LEVELS)["status"] == "True" for each in stored)
    evaluated = server.evaluations(kind="PodCliqueSet") - evaluations

    for each in stored:
        each["status"]["replicas"] = 1
    started = time.perf_counter()
    in_parallel(api.replace_status, stored)
    work = f"An edit that affects {AFFECTED} sets, until all are right ({evaluated:.0f} evaluations)"
    yield row(work, taken, "those status writes alone", time.perf_counter() - started)


def resident(process):
    with open(f"/proc/{process.pid}/statm") as status:  # noqa: PTH123
        return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def memory(api, server, peer):
    def churn(turn):
        numbers = range(SETS + turn * 500, SETS + (turn + 1) * 500)
        in_parallel(lambda number: api.delete(api.create(fleet.clique_set(number))), numbers)
        relabel = {"metadata": {"labels": {"example.com/turn": str(turn)}}}
        in_parallel(lambda number: api.patch(fleet.node(number), relabel), range(500))
        server.settle(quiet=2, timeout=600)
        return resident(server.process)

    before = resident(server.process)
    yield row("Memory of `serve`", before, EMPTY, resident(peer.process), megabytes)
    after = [churn(turn) for turn in range(4)]
    yield row("After 2,000 sets came and went and 2,000 Node edits", after[-1], "before", before, megabytes)
