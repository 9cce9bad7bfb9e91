"""Objects from files are prepared, and refused, as a real API server does it in a dry run."""

import json
import random

import pytest
import yaml

from tests.kube.schemas import CASES, DEFINITION, machine
from tests.support import SHARED, shared
from tests.support.apiserver import custom_resource_definition
from tests.support.engine import engine_of
from tests.support.grove import definitions
from tests.support.mutations import mutated, paths
from tests.support.widgets import policy
from topoguard.cel import Scope
from topoguard.kube.own_types import own_types
from topoguard.kube.validations import refusals

CONTAINER = {
    "name": "main",
    "image": "engine:1",
    "stdin": False,
    "args": [],
    "ports": [{"containerPort": 80}],
    "env": [
        {"name": "A", "value": ""},
        {"name": "B", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
        {"name": "C", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}},
    ],
    "resources": {"limits": {"cpu": 1.5, "memory": "1024Mi", "nvidia.com/gpu": 8}, "requests": {"cpu": 0.25}},
    "livenessProbe": {"httpGet": {"port": 80}, "initialDelaySeconds": 0},
    "readinessProbe": {"grpc": {"port": 80}, "periodSeconds": 5},
}
IMAGES = ["engine", "engine:latest", "host:5000/engine", "host:5000/engine:1", f"engine@sha256:{'0' * 64}"]
POD = {
    "containers": [CONTAINER],
    "initContainers": [{"name": f"c{i}", "image": image} for i, image in enumerate(IMAGES)],
    "hostNetwork": True,
    "hostPID": False,
    "serviceAccountName": "default",
    "volumes": [
        {"name": "a"},
        {"name": "b", "hostPath": {"path": "/b"}},
        {"name": "c", "configMap": {"name": "c"}},
        {"name": "d", "emptyDir": {"sizeLimit": 1000}},
        {"name": "e", "projected": {"sources": [{"serviceAccountToken": {"path": "e"}}]}},
    ],
}
LABELS = {"app": "a"}
TEMPLATE = {"metadata": {"labels": LABELS}, "spec": POD}
RUNS = {"selector": {"matchLabels": LABELS}, "template": TEMPLATE}
JOB = {"template": {"spec": POD | {"restartPolicy": "Never"}}}
PORTS = {"ports": [{"name": "a", "port": 80}, {"name": "b", "port": 81, "targetPort": "web"}]}
SPECS = [
    ("v1", "Pod", POD),
    ("v1", "ReplicationController", {"template": TEMPLATE}),
    ("apps/v1", "ReplicaSet", RUNS),
    ("apps/v1", "Deployment", RUNS),
    ("apps/v1", "Deployment", RUNS | {"replicas": 0, "strategy": {"type": "Recreate"}}),
    ("apps/v1", "Deployment", RUNS | {"strategy": {"rollingUpdate": {"maxSurge": 1}}}),
    ("apps/v1", "DaemonSet", RUNS),
    ("apps/v1", "DaemonSet", RUNS | {"updateStrategy": {"type": "OnDelete"}}),
    ("apps/v1", "StatefulSet", RUNS),
    ("apps/v1", "StatefulSet", RUNS | {"updateStrategy": {"type": "RollingUpdate"}}),
    ("batch/v1", "Job", JOB),
    ("batch/v1", "Job", JOB | {"parallelism": 4}),
    ("batch/v1", "CronJob", {"schedule": "@daily", "jobTemplate": {"spec": JOB}}),
    ("v1", "Service", PORTS),
    ("v1", "Service", PORTS | {"type": "LoadBalancer", "sessionAffinity": "ClientIP"}),
    ("v1", "Service", {"type": "ExternalName", "externalName": "example.com"}),
]
# What a cluster allocates, or its admission plugins add.
ALLOCATED = {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "nodePort", "healthCheckNodePort"}
OF_PLUGINS = {"priority", "preemptionPolicy", "tolerations", "serviceAccount", "serviceAccountName"}


def comparable(obj):
    ignored = ALLOCATED | (OF_PLUGINS if obj["kind"] == "Pod" else set())
    spec = json.loads(
        json.dumps(obj.get("spec") or obj["template"]),
        object_hook=lambda each: {k: each[k] for k in each.keys() - ignored},
    )
    if obj["kind"] == "Job":
        spec.pop("selector", None)
        spec["template"].pop("metadata")
    for claim in spec.get("volumeClaimTemplates", ()):
        for key in ("apiVersion", "kind", "status"):
            claim.pop(key, None)
    return spec


def prepared(obj):
    return own_types()[f"{obj['apiVersion']}/{obj['kind']}"].defaulted(obj)


def dry_run(apiserver, obj):
    return apiserver.request(
        "POST", apiserver.path(obj, named=False), obj, dryRun="All", fieldValidation="Strict"
    )


@pytest.mark.parametrize(("api_version", "kind", "spec"), SPECS, ids=[kind for _, kind, _ in SPECS])
def test_own_kinds_get_the_servers_defaults(apiserver, api_version, kind, spec):
    obj = {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": "a", "namespace": "default"},
        "spec": spec,
    }
    assert comparable(prepared(obj)) == comparable(apiserver.create(obj, dry_run=True))


def test_the_objects_of_the_published_cases_get_the_servers_defaults(apiserver):
    shared("cases/vap")
    files = sorted(SHARED.glob("cases/vap/*/cases.yaml"))
    compared = 0
    for obj in (
        case["object"] for file in files for case in yaml.load_all(file.read_bytes(), yaml.CSafeLoader)
    ):
        obj["metadata"]["namespace"] = "default"
        if (
            f"{obj['apiVersion']}/{obj['kind']}" in own_types()
            and (answer := dry_run(apiserver, obj)).status == 201
        ):
            ours, theirs = (yaml.safe_dump(comparable(each)) for each in (prepared(obj), answer.body))
            assert ours == theirs
            compared += 1
    assert compared > 250


def lacking(schema, written, resolve, place="PodSpec"):
    """The fields of an OpenAPI schema that ours would refuse."""
    written = resolve(written)
    names = {"string": str, "integer": int, "boolean": bool, "array": list, "object": dict}
    if names.get(written.get("type"), schema.types[0]) not in schema.types:
        yield place
    if "items" in written:
        yield from lacking(schema.each, written["items"], resolve, place)
    for name, child in written.get("properties", {}).items() if schema.closed else ():
        below = f"{place}.{name}"
        yield from lacking(schema.fields[name], child, resolve, below) if name in schema.fields else [below]


def test_the_pod_spec_has_every_field_that_the_server_and_groves_definition_have(apiserver):
    published = apiserver.request("GET", "/openapi/v3/api/v1").checked()["components"]["schemas"]

    def resolve(written):
        reference = written.get("allOf", [written])[0].get("$ref")
        return published[reference.rpartition("/")[2]] if reference else written

    pod = yaml.load(definitions("binding")[1].read_bytes(), yaml.CSafeLoader)["spec"]["versions"][0][
        "schema"
    ]["openAPIV3Schema"]
    for step in ("spec", "template", "cliques", "spec", "podSpec"):
        pod = pod.get("items", pod)["properties"][step]
    for written in (published["io.k8s.api.core.v1.PodSpec"], pod):
        assert list(lacking(own_types()["PodSpec"], written, resolve)) == []


@pytest.fixture
def engine(tmp_path, install):
    install(DEFINITION)
    match = {"resources": [{"apiVersion": DEFINITION["spec"]["group"] + "/v1", "kind": "Machine"}]}
    (tmp_path / "rules.yaml").write_text(
        json.dumps(policy("any", {"id": "any", "expression": "true"}, match=match))
    )
    return engine_of(tmp_path / "rules.yaml", state=[DEFINITION])


def test_a_definition_refuses_what_the_server_refuses(apiserver, engine):
    whole = machine()
    changes = [
        (path, value)
        for path in paths(whole)
        if path[0] == "spec"
        for value in ("", "x", 0, 99, 2.5, True, [], {})
    ]
    objects = [machine(**spec) for spec, _ in CASES]
    objects += [mutated(whole, *change) for change in random.Random(0).sample(changes, 120)]
    verdicts = [(obj["spec"], engine.admit(obj).allowed) for obj in objects]
    assert verdicts == [(obj["spec"], dry_run(apiserver, obj).status == 201) for obj in objects]
    assert engine.view.preparer.held(whole)["spec"] == apiserver.create(whole, dry_run=True)["spec"]


TEXTS = {
    "uri": ["https://example.com/a?b", "/path", "example.com", ""],
    "email": ["a@example.com", "A <a@example.com>", "example.com"],
    "hostname": ["gpu1", "gpu-1.example.com", "a b", "-a", "https://example.com", ""],
    "ipv4": [
        *["10.0.0.1", "010.0.0.1", "::ffff:10.0.0.1", "10.0.0.256", "10.0.0", "::1", "10.0.0.0/8"],
        *["10.0.0.1:6443", "https://10.0.0.1"],
    ],
    "ipv6": ["::1", "fd00::A", "::ffff:10.0.0.1", "::ffff:a00:1", "10.0.0.1", "fd00:::1", "10.0.0.1:80"],
    "cidr": [
        *["10.0.0.0/8", "10.0.0.1/32", "fd00::/64", "10.0.0.0/33", "10.0.0.0", "fd00::", "fd00::/129"],
        *["https://example.com/x", "::ffff:10.0.0.0/104"],
    ],
    "date-time": ["2030-01-31T00:00:00Z", "2030-01-31t00:00:00z", "2030-01-31"],
    "mac": ["02:00:5e:10:00:01", "02-00-5E-10-00-01", "0200.5e10.0001", "02:00:5e", "gg:00:5e:10:00:01"],
    "duration": ["1h30m", "3 days", "0", "90", "soon", "1w2d", "5 bananas", "2 Hours"],
    "uuid": ["123e4567-e89b-12d3-a456-426614174000", "123e4567e89b12d3a456426614174000", "123e4567"],
    "uuid4": ["123e4567-e89b-42d3-a456-426614174000", "123e4567-e89b-12d3-a456-426614174000"],
    "date": ["2030-01-31", "2030-02-31"],
    "byte": ["aGk=", "h i"],
    "unheard-of": ["anything"],
}


def test_formats_are_those_of_the_server(apiserver, install):
    fields = {name: {"type": "string", "format": name} for name in TEXTS}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    install(custom_resource_definition("formats.example/v1", "Text", "texts", "Cluster", schema=schema))
    empty = {"apiVersion": "formats.example/v1", "kind": "Text", "metadata": {"name": "a"}}
    cases = [(name, text) for name, texts in TEXTS.items() for text in texts]
    ours = [(name, text, not refusals(Scope(), text, fields[name])) for name, text in cases]
    assert ours == [
        (name, text, dry_run(apiserver, empty | {"spec": {name: text}}).status == 201) for name, text in cases
    ]
