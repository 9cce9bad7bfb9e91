"""Whole processes: `check` beside Conftest and Kyverno."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench import fleet
from tests.bench.figures import row
from topoguard.files import dump_yaml

TOPOGUARD = [str(Path(sys.executable).with_name("topoguard"))]
ENABLED = ["--set", "topology.enabled=true"]


def timed(command, runs):
    """Median seconds, after one run to fill the caches."""
    taken = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        taken.append(time.perf_counter() - started)
    return statistics.median(taken[1:])


def peak_memory(command):
    # Through a small parent, because a child's peak starts from that of the process that forked it.
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL)"
    script += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return 1024 * int(subprocess.check_output([sys.executable, "-c", script, *command]))


def write(path, objects):
    path.write_text(dump_yaml(objects))
    return path


def measure_check():
    conftest = shutil.which("conftest") or sys.exit("needs conftest on PATH")
    peer = [conftest, "test", "--policy", Path(__file__).with_name("conftest.rego")]
    with tempfile.TemporaryDirectory() as scratch:
        (sets := Path(scratch, "sets")).mkdir()
        files = [write(sets / f"{number}.yaml", [fleet.clique_set(number)]) for number in range(1000)]
        check = [
            *TOPOGUARD,
            "check",
            *ENABLED,
            "--state",
            write(Path(scratch, "state.yaml"), [fleet.fabric()]),
        ]
        for work, path in (("`check` of 1,000 files", sets), ("`check` of one file, second run", files[0])):
            yield row(work, timed([*check, path], 5), "Conftest, 4 rules", timed([*peer, path], 5))
