"""What makes a large cluster quick changes no result: outlines of Pods, and one answer for those alike."""

import json
import random

import msgspec
import pytest

from tests.bench import fleet
from tests.support.cli import run
from tests.support.grove import KEYS
from tests.support.mutations import mutated, mutations
from tests.support.placement import ENABLED, GPU, Cluster, clique, dump, members, pod, rack, workload
from topoguard.commands.plan import changes
from topoguard.core.evaluator import Evaluator
from topoguard.kube.fields import ALIKE
from topoguard.kube.kinds import ref_of
from topoguard.kube.outlines import FIELDS, outliner, suffices_for
from topoguard.placement.pods import tenant_of, waiting_pod
from topoguard.placement.stored_pods import StoredPods
from topoguard.placement.workloads import Ask, Placing
from topoguard.yaml import documents, dumps

DRAIN = ["plan", "--drain", f"{KEYS['rack']}=r0", "--from-set", ENABLED[1]]
COMMANDS = [["fit"], ["tree"], ["audit"], DRAIN]
SHARING = {"fraction": "part", "memory": "mem", "devices": "count", "resource": GPU, "deviceLabel": "device"}


@pytest.fixture(autouse=True)
def every_list_is_a_dump(monkeypatch):
    monkeypatch.setattr(documents, "_LEAST_DUMP", 0)


def owned(name, kind="ReplicaSet"):
    return {"ownerReferences": [{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}]}


def busy_pod():
    """It has all that takes room."""
    term = {"topologyKey": "host", "labelSelector": {"matchLabels": {"a": "b"}}, "matchLabelKeys": ["app"]}
    metadata = {"labels": {"app": "x", "device-0": "d"}, "annotations": {"part": "0.5"}, **owned("x")}
    obj = fleet.as_stored(pod("p", "n", 1, metadata=metadata | {"deletionTimestamp": "now"}))
    del obj["metadata"]["managedFields"]
    sidecar = {"name": "s", "restartPolicy": "Always", "ports": [{"containerPort": 80, "hostPort": 80}]}
    obj["spec"] |= {
        "initContainers": [sidecar | {"resources": {"requests": {"cpu": "1"}}}],
        "hostNetwork": True,
        "overhead": {"cpu": "1"},
        "resources": {"requests": {"memory": "1Gi"}},
        "resourceClaims": [{"name": "c"}],
        "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
        "priority": 7,
    }
    granted = {"resources": {"requests": {"cpu": "3"}}, "allocatedResources": {"cpu": "4"}}
    obj["status"]["containerStatuses"][0] |= granted
    obj["status"] |= {"initContainerStatuses": [{"name": "s", **granted}], "conditions": [{"reason": "x"}]}
    return obj


def test_an_outline_has_all_that_a_tenant_is_made_from():
    def made(obj):
        try:
            sharing = {"kai-scheduler": SHARING | {"memoryLabel": ""}}
            return tenant_of(obj, sharing, ["part"]), waiting_pod(obj, ["part"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            return repr(error)

    obj, compared, outline_of = busy_pod(), 0, outliner(json.loads)
    assert not isinstance(made(obj), str)
    for path, value in [*mutations(obj), (("status", "conditions", 0, "reason"), "Infeasible")]:
        changed = mutated(obj, path, value)
        if outline := outline_of(msgspec.Raw(json.dumps(changed))):
            assert made(outline) == made(changed), (path, value)
            compared += 1
    assert compared > 1000


def test_a_tenant_is_made_from_no_field_that_outlines_lack():
    def watched(value, path):
        class Watched(dict):
            def __contains__(self, key):
                asked.add((*path, key))
                return super().__contains__(key)

            def __getitem__(self, key):
                return watched(super().__getitem__(key), (*path, key)) if key in self else {}[key]

            def get(self, key, default=None):
                return self[key] if key in self else default  # noqa: SIM401

        if type(value) is list:
            return [watched(each, path) for each in value]
        return Watched(value) if type(value) is dict else value

    asked = set()
    tenant_of(watched(busy_pod(), ()), {})
    for path in asked - {(ALIKE,)}:
        kept = FIELDS
        for key in path:
            kept = kept[0] if type(kept) is list else kept
            if type(kept) is dict:
                assert key in kept, path
                kept = kept[key]


@pytest.mark.parametrize(
    ("expression", "suffices"),
    [
        ("object.metadata.labels['a'] + object.?spec.?nodeName.orValue('')", True),
        ("object.metadata.annotations.exists(key, has(object.status.phase))", True),
        ("reads(object, 1)", True),
        ("other(object, 1)", False),
        ("reads(object.spec, 1)", False),
        ("reads(1, object)", False),
        ("object", False),
        ("[object][0].spec.nodeName", False),
        ("object['spec'].hostname", False),
        ("object.spec.hostname", False),
        ("object.metadata.uid", False),
        ("object.spec.size()", False),
        ("object.spec.priority ()", False),
        ("object.spec\n.hostname", False),
        ("object.spec.containers.all(each, has(each.env))", False),
        ("has(object.status.conditions)", False),
    ],
)
def test_an_outline_suffices_only_for_the_fields_that_it_has_in_full(expression, suffices):
    assert suffices_for(expression, ["reads"]) is suffices


def made_up(rng):
    nodes = [each for name in ("r0", "r1", "r2") for each in rack(name)]
    names, pods = [each["metadata"]["name"] for each in nodes], []
    for number in range(rng.randrange(10, 30)):
        app = f"app-{rng.randrange(4)}"
        metadata = owned(f"{app}-h", rng.choice(["ReplicaSet"] * 3 + ["DaemonSet", "Job"]))
        metadata["labels"] = rng.choice(
            [{}, {"pod-template-hash": "h"}, {"pod-template-hash": "h", "a": "b"}]
        )
        metadata["annotations"] = rng.choice([{}, {}, {}, {"pod-group-name": app}, {"pod-group-name": "g"}])
        metadata["namespace"] = rng.choice(["default", "default", "other"])
        on, phase = rng.choice([*names, ""]), rng.choice(["Running"] * 9 + ["Failed"])
        pods.append(
            pod(f"p{number}", on, rng.randrange(3), phase, metadata, requests={"cpu": str(number % 3)})
        )
    pods += members(rng.sample(names, 2), "w0", gpus=2, metadata=owned("w0-0-worker", "PodClique"))
    sets = [
        workload(
            clique(pods=rng.choice([2, 3]), gpus=rng.choice([2, 8])),
            name=f"w{number}",
            required=rng.choice(["rack", "rack", "host"]),
            queue=rng.choice(["a", "b"]),
        )
        for number in range(16)
    ]
    return [fleet.fabric(tray=False), *nodes, *map(fleet.as_stored, pods), *sets]


def without_short_cuts(monkeypatch):
    def subject_of(stored, obj):
        return ref_of(stored.record_of(obj) or stored.top_of(obj))

    def run_twice(engine, requests, today, progress=None, traced=(), settled=False):
        results = [engine.evaluate(each, today, True) for each in requests]
        assert not engine.settle(results, traced, today if settled else None)
        return results

    monkeypatch.setattr(dumps, "outliner", lambda _: lambda _: None)
    monkeypatch.setattr(changes, "keep_gangs", lambda _: None)
    monkeypatch.setattr(Placing, "_gangs", property(lambda _: {}, lambda *_: None), raising=False)
    monkeypatch.setattr(Ask, "likeness", None)
    monkeypatch.setattr(StoredPods, "subject_of", subject_of)
    monkeypatch.setattr(Evaluator, "run", run_twice)


@pytest.mark.parametrize("seed", range(6))
def test_the_commands_print_the_same_without_them(seed, tmp_path, monkeypatch):
    def printed():
        return [cluster.json(*each) for each in COMMANDS]

    cluster = Cluster(tmp_path, *made_up(random.Random(seed)))
    quick = printed()
    without_short_cuts(monkeypatch)
    assert quick == printed()


@pytest.mark.parametrize("command", COMMANDS, ids=lambda each: each[0])
@pytest.mark.parametrize("label", ["a", "kai.scheduler/a", "kueue.x-k8s.io/a", "volcano.sh/a"])
def test_no_command_reads_all_of_a_pod_that_only_takes_room(command, label, tmp_path, monkeypatch):
    monkeypatch.setattr(dumps.Dump, "_rest", lambda *_: pytest.fail("it was read"))
    idle = fleet.as_stored(pod("p", "r1-0", 0, metadata=owned("a") | {"labels": {label: "b"}}))
    objects = [*rack("r0"), *rack("r1"), *members(["r0-0"]), workload(clique(pods=2, required="rack"))]
    assert Cluster(tmp_path, fleet.fabric(tray=False), idle, *objects).json(*command)


@pytest.mark.parametrize("spec", [{}, {"spec": "x"}, {"spec": {}}], ids=repr)
def test_a_drain_passes_over_a_pod_that_is_on_no_node(spec, tmp_path):
    odd = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "odd", **owned("a")}, **spec}
    odd["status"] = {"phase": "Failed"}
    objects = [fleet.fabric(tray=False), *rack("r0"), *rack("r1"), pod("p", "r0-0", 1, metadata=owned("a"))]
    assert Cluster(tmp_path, *objects, odd).json(*DRAIN) == Cluster(tmp_path, *objects).json(*DRAIN)


IMAGE = "object.spec.containers[0].image"


@pytest.mark.parametrize(
    "parts",
    [
        {"inputs": [{"projection": IMAGE}]},
        {
            "inputs": [{"projection": "variables.image"}],
            "variables": [{"name": "image", "expression": IMAGE}],
        },
        {"inputs": [{"projection": "'engine'", "filter": f"{IMAGE} == 'engine'"}]},
        {"inputs": [{}], "listed": "inputs.pods.list().map(each, each.spec.containers[0].image)"},
        {"resources": [{"only": "object.spec.containers[0].?image.hasValue()"}], "listed": f"[{IMAGE}]"},
    ],
    ids=["projection", "variable", "filter", "whole", "only"],
)
def test_a_rule_sees_every_field_of_a_pod(parts, tmp_path):
    kind, spec = {"apiVersion": "v1", "kind": "Pod"}, dict(parts)
    listed = spec.pop("listed", "inputs.pods.list()")
    spec["inputs"] = [{"name": "pods", "resource": kind, **each} for each in parts.get("inputs", ())]
    spec["resources"] = [{"name": "pod", **kind, **each} for each in parts.get("resources", ())]
    spec |= {"match": {"resources": ["pod"]}} if spec["resources"] else {}
    spec["rules"] = [{"id": "images", "expression": "false", "message": f"it runs ${{{listed}}}"}]
    policy = {"apiVersion": "topoguard.io/v1", "kind": "Policy", "metadata": {"name": "own"}, "spec": spec}
    (tmp_path / "own.yaml").write_text(json.dumps(policy))
    state = dump(tmp_path / "state.json", [fleet.as_stored(pod("p", "n", metadata=owned("a")))])
    assert "it runs engine" in run("audit", "--state", state, "-b", tmp_path / "own.yaml").output
