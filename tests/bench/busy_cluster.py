"""`serve` with `placement.pods`, on a real API server with 5,000 Nodes and 150,000 Pods that change."""

import asyncio
import contextlib
import itertools
import multiprocessing
import os
import time
from pathlib import Path

from tests.bench import fleet, load
from tests.bench.figures import megabytes, row
from tests.bench.in_cluster import (
    ARGUMENTS,
    EMPTY,
    NODES,
    empty_webhook,
    in_parallel,
    on_separate_cores,
    populate,
    resident,
)
from tests.bench.placement import in_one_rack, sized
from tests.support.apiserver import ApiServer
from tests.support.serving import Installation

WAITING, SECONDS = 1000, 30
PODS, NODE_EDITS = 100, 20


def measure():
    with ApiServer() as api:
        fill(api)
        yield from measure_on(api)


def fill(api):
    populate(api, sets=0)
    in_parallel(api.create, [*map(waiting_set, range(WAITING)), *fleet.busy(NODES)])


def waiting_set(number):
    """Each has a remedy. They come in 50 sizes, and one in a hundred has 40 cliques."""
    return in_one_rack(number, 8) if number % 100 else sized(number, 8, 6)


def measure_on(api):
    with (
        Installation(api, *ARGUMENTS, "--set", "placement.pods=true") as installation,
        empty_webhook(installation) as peer,
    ):
        server = installation.start(wait=False)
        server.wait_until_ready(900)
        server.settle(quiet=3, timeout=900)
        with changing(api, (edit_unread_label, NODE_EDITS)):
            ours = cpu_share(server.process)
        yield row(
            "CPU of `serve` while an unread label changes 20 times a second",
            ours,
            "one core",
            1,
            "{:.0%}".format,
        )
        control_plane = [process.pid for process in api._processes.values()]
        with (
            on_separate_cores(server, peer, others=control_plane),
            changing(api, (replace_pod, PODS), (edit_node, NODE_EDITS)) as rates,
        ):
            ours, theirs = (asyncio.run(load.p99_at(each.url, 100, SECONDS)) for each in (server, peer))
        work = "p99 at 100 reviews a second, while {:.0f} Pods and {:.0f} Nodes change each second"
        yield row(work.format(*rates), ours, EMPTY, theirs)
        yield row(
            "Memory of `serve` with 150,000 Pods",
            resident(server.process),
            EMPTY,
            resident(peer.process),
            megabytes,
        )


def cpu_share(process):
    def used():
        return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf(
            "SC_CLK_TCK"
        )

    before = used()
    time.sleep(SECONDS)
    return (used() - before) / SECONDS


def replace_pod(api, turn):
    """One that holds a GPU comes, or goes."""
    obj = fleet.bystander(turn // 2 * 37 % NODES, 1000 + os.getpid() % 9000, gpus=1)
    api.request("DELETE", api.path(obj), gracePeriodSeconds="0").checked() if turn % 2 else api.create(obj)


def edit_unread_label(api, turn):
    api.patch(fleet.node(turn % NODES), {"metadata": {"labels": {"example.com/turn": str(time.time())}}})


def edit_node(api, turn):
    """In turn a label, a cordon, its end, and a change of allocatable memory."""
    memory = {"status": {"allocatable": {"memory": f"{1056000000 + time.time_ns() % 99999}Ki"}}}
    node = fleet.node(turn // 4 * 41 % NODES)
    if turn % 4 == 0:
        edit_unread_label(api, turn)
    elif turn % 4 == 3:
        api.request(
            "PATCH", f"{api.path(node)}/status", memory, content_type="application/merge-patch+json"
        ).checked()
    else:
        api.patch(node, {"spec": {"unschedulable": turn % 4 == 1}})


@contextlib.contextmanager
def changing(api, *changes):
    """Each change at its rate, in a process of its own. Afterwards it holds the rates that were reached."""

    def repeat(change, rate, done):
        api._connections.clear()
        started = time.perf_counter()
        for turn in itertools.count():
            time.sleep(max(0, started + turn / rate - time.perf_counter()))
            change(api, turn)
            done.value += 1

    forking, rates, started = multiprocessing.get_context("fork"), [], time.perf_counter()
    counts = [forking.Value("i") for _ in changes]
    processes = [
        forking.Process(target=repeat, args=(*each, done)) for each, done in zip(changes, counts, strict=True)
    ]
    try:
        for process in processes:
            process.start()
        yield rates
    finally:
        rates += [done.value / (time.perf_counter() - started) for done in counts]
        for process in processes:
            process.kill()
            process.join()
