"""Grove objects, and the cases in tests/grove/cases, for tests of the Grove bundles."""

import pytest
import yaml

from tests.support import ROOT
from tests.support.cli import run_json
from tests.support.crds import crds

BUNDLES = {"single": "grove@1", "multi": "grove@2", "binding": "grove@3"}
KEYS = {
    "zone": "topology.kubernetes.io/zone",
    "block": "example.com/block",
    "rack": "example.com/rack",
    "host": "kubernetes.io/hostname",
}


def all_cases():
    files = sorted((ROOT / "tests/grove/cases").glob("*.yaml"))
    return [case for file in files for case in yaml.load_all(file.read_bytes(), yaml.CSafeLoader)]


def case_parameters(wanted):
    return [pytest.param(case, id=case["name"]) for case in all_cases() if wanted(case)]


def definitions(generation):
    """The files of the topology's CRD and of the set's, in that order."""
    return sorted(crds(f"grove/crds/{generation}").glob("*.yaml"))


def topology(*domains, name="grove-topology", generation="binding", **spec):
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding" if generation == "binding" else "ClusterTopology",
        "metadata": {"name": name},
        "spec": {"levels": [{"domain": domain, "key": KEYS[domain]} for domain in domains], **spec},
    }


def clique_set(name, domain, topology="grove-topology", generation="binding", pods=2):
    """One clique of `pods` pods with 8 GPUs each, packed into one `domain`."""
    packing = {"pack": {"required": domain}} if generation == "binding" else {"packDomain": domain}
    container = {"name": "main", "image": "engine", "resources": {"limits": {"nvidia.com/gpu": "8"}}}
    pod = {"schedulerName": "kai-scheduler", "containers": [container]}
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": name, "namespace": "default", "labels": {"kai.scheduler/queue": "research"}},
        "spec": {
            "template": {
                "topologyConstraint": {"topologyName": topology, **packing},
                "cliques": [
                    {"name": "worker", "spec": {"roleName": "worker", "replicas": pods, "podSpec": pod}}
                ],
            }
        },
    }


def write(path, objects):
    path.write_text(yaml.safe_dump_all(objects))
    return path


def case_options(case):
    return ["-b", BUNDLES[case["generation"]], "--set", f"topology.enabled={str(case['tasEnabled']).lower()}"]


def judge_case(case, folder):
    """The result that `check`, or for a condition case `audit`, prints for the case's object."""
    operation = case.get("operation")
    stored = (
        [case["object"]] if operation == "DELETE" else [case["oldObject"]] if operation == "UPDATE" else []
    )
    state = write(folder / "state.yaml", case["cluster"] + stored)
    given = write(folder / "object.yaml", [case["object"]])
    command = {None: ["audit"], "DELETE": ["check", "--delete"]}.get(operation, ["check"])
    [result] = run_json(*command, given, "--state", state, *case_options(case))["results"]
    return result
