"""A made-up fleet: racks of 16 nodes, blocks of 16 racks, and sets that fit them."""

import random
import zlib

from tests.support.grove import KEYS
from tests.support.placement import GPU, members, pod

TRAY = "example.com/tray"


def fabric(*, tray=True, block_key=KEYS["block"]):
    levels = [("block", block_key), ("rack", KEYS["rack"]), ("tray", TRAY), ("host", KEYS["host"])]
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "ClusterTopologyBinding",
        "metadata": {"name": "grove-topology", "annotations": {"topoguard.io/allow-disruption": "true"}},
        "spec": {"levels": [{"domain": name, "key": key} for name, key in levels if tray or name != "tray"]},
    }


def node(number):
    name = f"gpu-{number:05}"
    labels = {f"example.com/feature-{feature}": f"value-{feature}" for feature in range(20)}
    labels |= {KEYS["host"]: name, TRAY: f"t{number // 2}", KEYS["rack"]: f"r{number // 16}"}
    labels[KEYS["block"]] = f"b{number // 256}"
    # Real nodes of one model differ a little in memory.
    amounts = {
        "cpu": "96",
        "memory": f"{1056000000 + number * 4}Ki",
        "nvidia.com/gpu": "8",
        "pods": "110",
    }
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {
            "allocatable": amounts,
            "capacity": amounts,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    }


def clique_set(number, cliques=8, preferred=None):
    """Every fourth clique starts a group of three. Sets come in 50 sizes."""

    def clique(position):
        resources = {
            "requests": {"cpu": str(4 + position % 2 * 4), "memory": f"{16 + number % 50}Gi"},
            "limits": {"nvidia.com/gpu": 1 + position % 2},
        }
        container = {
            "name": "engine",
            "image": "registry.example.com/engine:2.1",
            "args": ["--model", f"model-{number}", "--port", "8000"],
            "env": [{"name": "ROLE", "value": f"role-{position}"}, {"name": "LOG_LEVEL", "value": "info"}],
            "resources": resources,
        }
        pod = {"schedulerName": "kai-scheduler", "containers": [container]}
        spec = {"roleName": f"role-{position}", "replicas": 2, "minAvailable": 2, "podSpec": pod}
        packed = {"topologyConstraint": {"pack": {"required": "host"}}} if position % 2 else {}
        return {"name": f"c{position}", **packed, "spec": spec}

    groups = [
        {
            "name": f"g{first}",
            "cliqueNames": [f"c{position}" for position in range(first, min(first + 3, cliques))],
            "topologyConstraint": {"pack": {"required": "rack"}},
        }
        for first in range(0, cliques, 4)
    ]
    pack = {"required": "block", **({"preferred": preferred} if preferred else {})}
    template = {
        "topologyConstraint": {"topologyName": "grove-topology", "pack": pack},
        "podCliqueScalingGroups": groups,
        "cliques": [clique(position) for position in range(cliques)],
    }
    return {
        "apiVersion": "grove.io/v1alpha1",
        "kind": "PodCliqueSet",
        "metadata": {
            "name": f"set-{number}",
            "namespace": "default",
            "labels": {"kai.scheduler/queue": "bench"},
        },
        "spec": {"replicas": 1, "template": template},
    }


def deployment(number):
    labels = {"app": f"app-{number}"}
    pod = clique_set(number, cliques=1)["spec"]["template"]["cliques"][0]["spec"]["podSpec"]
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": f"app-{number}", "namespace": "default", "labels": labels},
        "spec": {
            "replicas": 1 + number % 5,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }


def running_set(number):
    """Four workers of 8 GPUs in one rack."""
    obj = clique_set(number, cliques=1)
    obj["metadata"]["name"], template = f"running-{number}", obj["spec"]["template"]
    template["podCliqueScalingGroups"], template["topologyConstraint"]["pack"] = [], {"required": "rack"}
    template["cliques"][0]["spec"] |= {"replicas": 4, "minAvailable": 4}
    template["cliques"][0]["spec"]["podSpec"]["containers"][0]["resources"]["limits"] = {GPU: 8}
    return obj


def busy(nodes, pods_per_node=30):
    """Sets and Pods. The sets fill a quarter of each rack, and other pods take GPUs of the rest at random."""
    rng = random.Random(0)
    for first in range(0, nodes - 3, 16):
        names = [f"gpu-{number:05}" for number in range(first, first + 4)]
        yield running_set(first // 16)
        yield from members(names, f"running-{first // 16}", "c0", requests={"cpu": "4", "memory": "70Gi"})
    for number in range(nodes):
        in_gang = number % 16 < 4
        for position in range(in_gang, pods_per_node):
            yield bystander(number, position, 0 if in_gang or position > 2 else rng.choice([0, 1, 2, 2]))


def bystander(number, position, gpus=0):
    """Ten on each node are of DaemonSets, and the rest of 5,000 Deployments."""
    app = f"agent-{position}" if position >= 20 else f"app-{(number * 31 + position * 977) % 5000}"
    revision = f"{zlib.crc32(app.encode()):010}"
    labels = {
        "app": app,
        "app.kubernetes.io/name": app,
        "team": f"team-{len(app) + position}",
        "pod-template-hash": revision,
    }
    kind = "DaemonSet" if position >= 20 else "ReplicaSet"
    owner = {
        "apiVersion": "apps/v1",
        "kind": kind,
        "name": f"{app}-{revision}",
        "uid": revision,
        "controller": True,
    }
    requests = {"cpu": f"{100 + int(revision) % 20 * 100}m", "memory": f"{128 + int(revision) % 64 * 128}Mi"}
    metadata = {"labels": labels, "ownerReferences": [owner]}
    return pod(
        f"{app}-{revision}-{number}-{position}",
        f"gpu-{number:05}",
        gpus,
        metadata=metadata,
        requests=requests,
        scheduler="default-scheduler",
    )


def unique_set(number):
    """No other has its template, or its size."""
    obj = clique_set(number)
    for clique in obj["spec"]["template"]["cliques"]:
        clique["spec"]["podSpec"]["containers"][0]["resources"]["requests"]["memory"] = f"{16384 + number}Mi"
    return obj


def as_stored(obj):
    """A Pod with all that an API server and a kubelet add to it, which makes it about 4 KB."""
    name, when = obj["metadata"]["name"], "2026-01-01T00:00:00Z"
    uid = f"{zlib.crc32(name.encode()):08x}-0000-4000-8000-000000000000"
    [container] = obj["spec"]["containers"]
    mount = {
        "name": "kube-api-access",
        "readOnly": True,
        "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
    }
    container |= {
        "env": [{"name": f"SETTING_{number}", "value": f"value-{number}"} for number in range(6)],
        "volumeMounts": [mount],
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "imagePullPolicy": "IfNotPresent",
    }
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "ca"}},
    ]
    obj["spec"] |= {
        "volumes": [{"name": mount["name"], "projected": {"sources": sources, "defaultMode": 420}}],
        "tolerations": [
            {
                "key": f"node.kubernetes.io/{each}",
                "operator": "Exists",
                "effect": "NoExecute",
                "tolerationSeconds": 300,
            }
            for each in ("not-ready", "unreachable")
        ],
        "restartPolicy": "Always",
        "dnsPolicy": "ClusterFirst",
        "serviceAccountName": "default",
        "securityContext": {},
        "priority": 0,
    }
    types = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    running = {
        "name": container["name"],
        "ready": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": when}},
    }
    obj["status"] |= {
        "conditions": [
            {"type": each, "status": "True", "lastProbeTime": None, "lastTransitionTime": when}
            for each in types
        ],
        "containerStatuses": [
            running | {"image": container["image"], "imageID": uid * 2, "containerID": uid * 2}
        ],
        "hostIP": "10.0.0.1",
        "podIP": "10.1.0.1",
        "startTime": when,
        "qosClass": "Burstable",
    }

    def owned(value):
        if isinstance(value, list):
            return {f'k:{{"name":"{number}"}}': owned(each) for number, each in enumerate(value)}
        return {f"f:{key}": owned(each) for key, each in value.items()} if isinstance(value, dict) else {}

    managed = [
        {
            "manager": manager,
            "operation": "Update",
            "apiVersion": "v1",
            "time": when,
            "fieldsType": "FieldsV1",
        }
        | {"fieldsV1": owned({part: obj[part]})}
        for manager, part in (("kube-controller-manager", "spec"), ("kubelet", "status"))
    ]
    obj["metadata"] |= {
        "uid": uid,
        "resourceVersion": "1",
        "creationTimestamp": when,
        "managedFields": managed,
    }
    return obj
