"""Verdicts and `fit` on 5,000 Nodes with 150,000 Pods, and how often the answer is `unknown`."""

import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.bench import fleet
from tests.bench.commands import ENABLED, TOPOGUARD, timed
from tests.bench.figures import row
from tests.placement import realistic
from tests.support.engine import engine_of
from tests.support.grove import topology
from tests.support.placement import GPU
from topoguard.core.results import Request
from topoguard.placement.remedies.known_movers import KnownMovers
from topoguard.placement.workloads import Placing

NODES = 5000
PARSE = "import sys; from topoguard.sources.reading import read_manifests; read_manifests(sys.argv[1:])"


def measure():
    state = [fleet.fabric(), *map(fleet.node, range(NODES)), *fleet.busy(NODES)]
    with tempfile.TemporaryDirectory() as scratch:
        dump, given = Path(scratch, "state.json"), Path(scratch, "set.json")
        dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": state}))
        given.write_text(json.dumps(fleet.clique_set(0, cliques=40)))
        ours = timed([*TOPOGUARD, "fit", given, "--state", dump, *ENABLED], 3)
        yield row(
            "`fit` on a dump of 5,000 Nodes and 150,000 Pods",
            ours,
            "parsing it",
            timed([sys.executable, "-c", PARSE, dump], 3),
        )
    yield from verdicts(placing := placing_on(state))
    yield from remedies(placing)
    yield unknown_share()


def placing_on(state):
    return Placing(engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, state))


def verdict_of(placing, obj):
    """From the set as it is written."""
    [ask] = placing.asks(Request("AUDIT", obj))
    return ask.question.now(ask.running).word


def sized(number, gpus, pods):
    obj = fleet.clique_set(number, cliques=40)
    for clique in obj["spec"]["template"]["cliques"][::4]:
        clique["spec"] |= {"replicas": pods, "minAvailable": pods}
        clique["spec"]["podSpec"]["containers"][0]["resources"]["limits"] = {GPU: gpus}
    return obj


def in_one_rack(number, pods):
    obj = fleet.running_set(number + 1000)
    obj["spec"]["template"]["cliques"][0]["spec"] |= {"replicas": pods, "minAvailable": pods}
    return obj


def verdicts(placing):
    """Each set asks for other amounts than the last, and a Pod has changed in between."""

    def seconds(word, obj):
        started = time.perf_counter()
        assert verdict_of(placing, obj) == word
        return time.perf_counter() - started

    for word, gpus, pods in (("fits", 1, 2), ("waits", 8, 6), ("never", 8, 17)):
        first, taken = seconds(word, sized(0, gpus, pods)), []
        for number in range(1, 50):
            placing.engine.put(fleet.bystander(number * 100, 99))
            taken.append(seconds(word, sized(number, gpus, pods)))
        yield row(
            f"One verdict of `{word}` for a 40-clique set, median",
            statistics.median(taken),
            "the first",
            first,
        )


def remedies(placing):
    """From the verdict on. Each is for other amounts than the last, and a Pod has changed in between."""

    def seconds(obj):
        [ask] = placing.asks(Request("AUDIT", obj))
        verdict, started = ask.question.now(ask.running), time.perf_counter()
        assert KnownMovers(placing).move_for(ask, verdict.attempt)
        return time.perf_counter() - started

    # Which workload each Pod belongs to is a part of loading.
    assert placing.members
    for name, make in (
        ("8 whole nodes in one rack", lambda number: in_one_rack(number, 8)),
        ("a whole rack, where a gang must move", lambda number: in_one_rack(number, 16)),
        ("a 40-clique set", lambda number: sized(number, 8, 6)),
    ):
        taken = []
        for number in range(10):
            placing.engine.put(fleet.bystander(number * 100, 98))
            taken.append(seconds(make(number)))
        yield row(f"One remedy for {name}, median", statistics.median(taken), "the first", taken[0])


def unknown_share(clusters=100, sets=30):
    words = Counter()
    for seed in range(clusters):
        objects, *sizes = realistic.cluster(rng := random.Random(seed))
        placing = placing_on([topology("block", "rack", "host"), *objects])
        words.update(verdict_of(placing, realistic.workload(rng, "a", *sizes)) for _ in range(sets))
    others = ", ".join(f"{words[word]} {word}" for word in ("fits", "waits", "never"))
    return row(
        f"`unknown` verdicts on made-up serving workloads ({others})",
        words["unknown"],
        "all",
        words.total(),
        str,
    )
