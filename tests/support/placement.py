"""Nodes, Pods and sets in a few words, and the commands that ask about them."""

import json

from tests.support.cli import run, run_json
from tests.support.grove import KEYS

GPU = "nvidia.com/gpu"
ENABLED = ("--set", "topology.enabled=true")


def node(name, rack="r1", block="b1", gpus=8, labels=(), taints=(), cordoned=False, ready=True, **amounts):
    """None leaves a level's label out."""
    placed = {KEYS["block"]: block, KEYS["rack"]: rack, KEYS["host"]: name} | dict(labels)
    allocatable = {"cpu": 96, "memory": "1Ti", "pods": 110} | ({GPU: gpus} if gpus else {}) | amounts
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": {key: value for key, value in placed.items() if value is not None},
        },
        "spec": {
            "taints": [{"key": key, "effect": "NoSchedule"} for key in taints],
            "unschedulable": cordoned,
        },
        "status": {
            "allocatable": {resource: str(amount) for resource, amount in allocatable.items()},
            "conditions": [{"type": "Ready", "status": str(ready)}],
        },
    }


def rack(name, size=4, block="b1", **options):
    return [node(f"{name}-{number}", name, block, **options) for number in range(size)]


def pod_spec(gpus=8, requests=(), scheduler="kai-scheduler", **fields):
    resources = {"limits": {GPU: str(gpus)} if gpus else {}, "requests": dict(requests)}
    container = {"name": "main", "image": "engine", "resources": resources}
    return {"schedulerName": scheduler, "containers": [container], **fields}


def constraint(required=None, preferred=None):
    pack = {key: level for key, level in (("required", required), ("preferred", preferred)) if level}
    return {"topologyConstraint": {"topologyName": "grove-topology", "pack": pack}} if pack else {}


def clique(
    name="worker", pods=1, gpus=8, required=None, preferred=None, least=None, annotations=None, **spec
):
    amounts = {"replicas": pods, "minAvailable": least or pods}
    written = {"name": name, "spec": {"roleName": name, **amounts, "podSpec": pod_spec(gpus, **spec)}}
    return written | constraint(required, preferred) | ({"annotations": annotations} if annotations else {})


def group(*cliques, name="model", copies=1, least=None, required=None, preferred=None):
    amounts = {"replicas": copies, "minAvailable": least or copies}
    return {"name": name, "cliqueNames": list(cliques), **amounts} | constraint(required, preferred)


def workload(*members, name="chat", required=None, preferred=None, replicas=1, queue="serving"):
    """Its members are cliques and groups."""
    cliques, groups = ([each for each in members if ("spec" in each) == wanted] for wanted in (True, False))
    template = {"cliques": cliques, "podCliqueScalingGroups": groups} | constraint(required, preferred)
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {"name": name, "namespace": "default", "labels": {"kai.scheduler/queue": queue}},
        "spec": {"replicas": replicas, "template": template},
    }


def pod(name, on, gpus=8, phase="Running", metadata=(), **spec):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "default", **dict(metadata)},
        "spec": pod_spec(gpus, nodeName=on, **spec),
        "status": {"phase": phase},
    }


def members(nodes, of="chat", clique="worker", replica=0, group=None, **options):
    """A clique's pods as Grove labels them, one on each of these nodes. `group` is a name and a number."""
    labels = {
        "app.kubernetes.io/managed-by": "grove-operator",
        "app.kubernetes.io/part-of": of,
        "grove.io/podcliqueset-replica-index": str(replica),
    }
    prefix = f"{of}-{replica}"
    if group:
        labels["grove.io/podcliquescalinggroup"] = f"{prefix}-{group[0]}"
        labels["grove.io/podcliquescalinggroup-replica-index"] = str(group[1])
        prefix += f"-{group[0]}-{group[1]}"
    labels["grove.io/podclique"] = f"{prefix}-{clique}"
    metadata = {"labels": labels, **options.pop("metadata", {})}
    return [pod(f"{prefix}-{clique}-{i}", on, metadata=metadata, **options) for i, on in enumerate(nodes)]


def dump(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}, indent=1))
    return path


class Cluster:
    """The commands, on a state of these objects."""

    def __init__(self, folder, *objects):
        self._folder, self.options = folder, ["--state", dump(folder / "state.json", list(objects)), *ENABLED]

    def file(self, *objects):
        return dump(self._folder / "given.json", list(objects))

    def run(self, *arguments):
        return run(*arguments, *self.options)

    def json(self, *arguments):
        return run_json(*arguments, *self.options)

    def fit(self, obj, *options):
        [answer] = self.json("fit", self.file(obj), *options)["workloads"]
        return answer

    def audit(self, obj, *options):
        """Its findings, and its conditions by type."""
        [result] = self.json("audit", self.file(obj), *options)["results"]
        return result["findings"], {each["type"]: each for each in result["conditions"]}
