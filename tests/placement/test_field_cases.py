"""The small inputs in ../shared/cases/field that are about placement, each run as its `cmd` says."""

import shlex

import pytest

from tests.support import shared
from tests.support.cli import run

# What each command's output must hold, and what it must not.
CASES = {
    "fit-blames-wrong-label": (["the nodeSelector of clique w matches no node"], ["label x.io/rack"]),
    "fit-gpu-fractions": (["GangCannotFit: the set needs 50 nvidia.com/gpu in one rack", "has 32"], []),
    "fit-gpu-taint": (["CapacitySufficient"], ["warning"]),
    "fit-gpus-through-dra": (["Unknown / PlacementUnknown"], ["warning"]),
    "fit-merges-same-named-racks": (["GangCannotFit"], []),
    "fit-message-hides-cpu-clique": (["clique frontend can run only", "from the set to clique worker"], []),
    "fit-node-being-drained": (["False / WaitingForCapacity"], ["warning"]),
    "nodes-warning-cpu-pool": (["no findings"], ["skipped nodes-have-level-key"]),
    "one-stray-node": (["inverted.yaml:9:13: warning[levels-nest", "but 1 in z0: n0"], ["right.yaml:9"]),
    "unlabelled-gpu-node-hidden": (["x.io/rack: gpu-unlabelled"], ["cpu0"]),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    folder, (present, absent) = shared(f"cases/field/{name}"), CASES[name]
    results = [
        run(*shlex.split(command)[1:], cwd=folder) for command in (folder / "cmd").read_text().split(";")
    ]
    output = "".join(result.output for result in results)
    assert {result.exit_code for result in results} == {0}
    assert [words in output for words in present + absent] == [True] * len(present) + [False] * len(absent), (
        output
    )
