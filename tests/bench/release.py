"""CPU time beside the released commit, in turns."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench import fleet
from tests.bench.commands import ENABLED, write
from tests.bench.figures import megabytes, row
from tests.bench.growth import dump
from tests.bench.in_cluster import in_parallel
from tests.support import ROOT
from tests.support.apiserver import ApiServer
from tests.support.crds import KAI, crds
from tests.support.grove import KEYS, definitions

RELEASE, NODES = "bc3c468", 2000
DRAIN = ["--drain", f"{KEYS['rack']}=r0", "--from-set", "topology.enabled=true"]
# The work, the arguments, a word of the output, and the number of turns.
JOBS = {
    "one": ("`check` of one file", ["check", "sets/0.yaml", "--state", "fabric.yaml"], "no findings", 11),
    "many": ("`check` of 1,000 files", ["check", "sets", "--state", "fabric.yaml"], "no findings", 15),
    "fit": ("`fit`, 2,000 Nodes and 60,000 Pods", ["fit", "--state", "state.json"], "set-0", 3),
    "tree": ("`tree`, the same", ["tree", "--state", "state.json"], "block b0", 3),
    "plan": ("`plan --drain` of a rack, the same", ["plan", *DRAIN, "--state", "state.json"], "running-0", 5),
}
LIVE = "`fit --live`, the same, with the time of the API server and etcd"
REVIEWS = {
    "create": ("A review of a set never seen before, of one of 50 sizes", fleet.clique_set),
    "size": ("The same, of a new size", fleet.unique_set),
    "update": ("A review of an update", fleet.clique_set),
}
# Through a small parent, because a child's peak starts from that of the process that forked it.
# What the processes of its first argument spend meanwhile counts too.
MEASURING = """
import os, resource, subprocess, sys
def spent():
    stats = (open(f"/proc/{pid}/stat").read().split() for pid in sys.argv[1].split())
    return sum(int(each[13]) + int(each[14]) for each in stats) / os.sysconf("SC_CLK_TCK")
before = spent()
subprocess.run(sys.argv[2:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime + spent() - before, used.ru_maxrss * 1024)
"""


def prepare(folder):
    (folder / "release").mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder / "release", check=True)
    (folder / "sets").mkdir()
    for number in range(1000):
        write(folder / f"sets/{number}.yaml", [fleet.unique_set(number)])
    write(folder / "fabric.yaml", [fleet.fabric()])
    nodes = [fleet.fabric(), *map(fleet.node, range(NODES))]
    busy = (fleet.as_stored(each) if each["kind"] == "Pod" else each for each in fleet.busy(NODES))
    dump(folder / "state.json", [*nodes, *busy, *map(fleet.clique_set, range(NODES // 10))])
    dump(folder / "nodes.json", nodes)
    for name, (_, make) in REVIEWS.items():
        dump(folder / f"{name}.json", map(make, range(400)))


def fill(api):
    """With what the dump has. The server writes the managedFields itself."""

    def create(obj):
        if obj["kind"] != "Pod":
            return api.create(obj)
        pod = fleet.as_stored(obj)
        for field in ("managedFields", "resourceVersion", "uid"):
            del pod["metadata"][field]
        return api.replace_status(api.create(pod) | {"status": pod["status"]})

    api.install_crds([*definitions("binding"), crds(KAI)])
    in_parallel(create, [fleet.fabric(), *map(fleet.node, range(NODES)), *fleet.busy(NODES)])
    in_parallel(create, map(fleet.clique_set, range(NODES // 10)))


def by_each(folder, arguments, turns):
    """What ours and the release's print in each turn, after one to fill the caches."""
    printed = [[], []]
    for _ in range(turns + 1):
        for root, lines in zip((ROOT, folder / "release"), printed, strict=True):
            environment = os.environ | {"PYTHONPATH": str(root / "engine")}
            lines.append(
                subprocess.check_output([sys.executable, *arguments], cwd=folder, env=environment, text=True)
            )
    return [each[1:] for each in printed]


def command(folder, arguments, wanted, turns, servers=()):
    """The usual seconds and peak memory of ours, and of the release's."""
    measuring = ["-c", MEASURING, " ".join(str(each.pid) for each in servers)]
    printed = by_each(folder, [*measuring, sys.executable, "-m", "topoguard", *arguments, *ENABLED], turns)
    assert all(wanted in text for each in printed for text in each), printed[0][0][-2000:]
    # An API server collects its garbage in about every other turn, which doubles its time there.
    middle = statistics.fmean if servers else statistics.median
    return [[middle(float(text.split()[i]) for text in each) for i in (-2, -1)] for each in printed]


def rows(folder, names):
    for name in names:
        if name in JOBS:
            work, *job = JOBS[name]
            ours, theirs = command(folder, *job)
            yield row(work, ours[0], RELEASE, theirs[0])
            if name in ("fit", "tree"):
                yield row("Its peak memory", ours[1], RELEASE, theirs[1], megabytes)
        elif name == "live":
            # No kubelet would take the taint off a new Node.
            with ApiServer("--disable-admission-plugins=TaintNodesByCondition") as api:
                fill(api)
                arguments = ["fit", "--live", "--kubeconfig", api.kubeconfig]
                ours, theirs = command(folder, arguments, "set-0", 6, api._processes.values())
            yield row(LIVE, ours[0], RELEASE, theirs[0])
        else:
            printed = by_each(folder, [ROOT / "tests/bench/reviews.py", folder, name], 3)
            ours, theirs = (statistics.median(map(float, each)) for each in printed)
            yield row(REVIEWS[name][0], ours, RELEASE, theirs)


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        yield from rows(Path(scratch), [*JOBS, "live", *REVIEWS])
