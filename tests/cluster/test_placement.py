"""Placement on a real API server: watching Pods, missing rights, and Kubernetes' own scheduler as a judge."""

import json
import os
import random
import re
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.apiserver import ApiServer, eventually, find_binary
from tests.support.cli import run, run_json
from tests.support.grove import KEYS, definitions, topology
from tests.support.made_up import document, write
from tests.support.placement import ENABLED, GPU, clique, dump, members, node, pod, rack, workload
from tests.support.plain import job, made
from tests.support.relay import Relay
from tests.support.serving import Installation, condition
from topoguard.cluster.client.live import LiveCluster
from topoguard.kube.fields import REST, whole
from topoguard.kube.kinds import Query, Resource

pytestmark = pytest.mark.cluster
GROVE = ("-b", "grove@3", "-b", "grove-safety", *ENABLED)
WITH_PODS = (*GROVE, "--set", "placement.pods=true")
FIT, SPLIT = "TopologyUnsatisfiable", "TopologyPlacementViolated"
CHAT = workload(clique(pods=2), required="rack")


@pytest.fixture(scope="module")
def api():
    """Its own, as these tests fill it with Nodes and Pods. No controller would lift a new Node's taint."""
    flags = (
        "--disable-admission-plugins=TaintNodesByCondition",
        "--enable-admission-plugins=ExtendedResourceToleration",
    )
    with ApiServer(*flags) as server:
        server.install_crds(definitions("binding"))
        server.create(topology("block", "rack", "host"))
        yield server


@pytest.fixture
def create(api):
    yield lambda *objects: [api.create(obj) for obj in objects]
    for version, kind in (("grove.io/v1alpha1", "PodCliqueSet"), ("v1", "Pod"), ("v1", "Node")):
        api.request("DELETE", api.collection_path(version, kind, "default"), gracePeriodSeconds="0").checked()


def reaches(api, type, reason):
    eventually(lambda: condition(api.get(CHAT), type).get("reason") == reason)


def test_conditions_follow_pods_and_labels(api, create):
    create(*rack("r1", 2), node("r2-0", "r2"), CHAT)
    with (
        Installation(api, *WITH_PODS, server={"mergeSeconds": 0.1}) as installation,
        Relay(api, installation.kubeconfig) as relay,
    ):
        server = installation.start(kubeconfig=relay.kubeconfig)
        reaches(api, FIT, "CapacitySufficient")
        [other] = create(pod("other", "r1-0", 1))
        reaches(api, FIT, "WaitingForCapacity")
        api.replace_status({**other, "status": {"phase": "Succeeded"}})
        reaches(api, FIT, "CapacitySufficient")
        eventually(lambda: server.metric("topoguard_cache_objects", kind="Pod") == 0)

        create(*members(["r1-0", "r1-1"]))
        reaches(api, SPLIT, "PlacementHolds")
        server.settle()
        before = server.evaluations()
        api.patch(node("r1-0"), {"metadata": {"labels": {"example.com/unread": "yes"}}})
        create(pod("elsewhere", "r2-0", 1))
        server.settle()
        assert (server.evaluations(), condition(api.get(CHAT), FIT)["reason"]) == (
            before,
            "CapacitySufficient",
        )

        api.patch(node("r1-0"), {"metadata": {"labels": {KEYS["rack"]: "r2"}}})
        reaches(api, SPLIT, "GangSplit")
        listings = [unquote(path) for _, path in relay.requests if path.startswith("/api/v1/pods")]
        assert listings and all("status.phase!=Succeeded,status.phase!=Failed" in path for path in listings)


def test_the_page_and_the_metrics_say_the_same_of_a_fragmented_cluster(api, create):
    sets = [
        workload(clique(pods=2), name="scattered", required="rack"),
        workload(clique(pods=4), name="crowded-out"),
        workload(clique(pods=3), name="too-large", required="rack"),
        workload(clique(priorityClassName="absent"), name="no-class"),
        workload(clique(), name="running"),
    ]
    [notebook, *_] = create(pod("notebook", "r1-0", 2), *members(["r2-0"], "running"))
    create(*rack("r1", 2), *rack("r2", 2), *sets)
    result = run("tree", "--live", "-o", "html", *GROVE, "--kubeconfig", api.kubeconfig)
    page = json.loads(re.search(r'"application/json">(.*?)</script>', result.stdout)[1])
    assert (page["isLive"], page["gaps"], "127.0.0.1" in page["cluster"]) == (True, [], True)
    answers = {each["name"].partition("/")[2]: each for each in page["answers"]}
    assert {name: each["verdict"] for name, each in answers.items()} == {
        "scattered": "waits",
        "crowded-out": "waits",
        "too-large": "never",
        "no-class": "never",
    }
    assert "Pod default/notebook" in answers["scattered"]["remedy"]
    names = {
        "domains": "domains",
        "freeDomains": "free_domains",
        "free": "free_gpus",
        "largestGang": "largest_gang_gpus",
        "largestGangOfWholeNodes": "largest_whole_node_gang_gpus",
        "stranded": "stranded_gpus",
    }
    row = page["topologies"][0]["fragmentation"][1]
    assert [row[key] for key in names] == [2, 0, 22, 14, 8, 22]

    with Installation(api, *WITH_PODS, server={"mergeSeconds": 0.1, "watchSeconds": 1}) as installation:
        server = installation.start()

        def waiting(**labels):
            return server.metric("topoguard_waiting_workloads", **labels)

        def racks():
            labels = {"topology": "grove-topology", "level": "rack", "resource": GPU}
            return [server.metric(f"topoguard_{name}", **labels) for name in names.values()]

        eventually(lambda: (waiting(), racks()) == (4, [row[key] for key in names]))
        assert [
            waiting(verdict="waits", gate="nodes", fragmented="true"),
            waiting(verdict="waits", gate="nodes", fragmented="false"),
            waiting(verdict="never", gate="nodes"),
            waiting(verdict="never", gate="pods"),
        ] == [1, 1, 1, 1]
        api.replace_status({**notebook, "status": {"phase": "Succeeded"}})
        eventually(lambda: (waiting(), racks()) == (3, [2, 1, 24, 16, 16, 8]))
        assert server.warnings() == []
        # Without Pods the cluster would look idle.
        installation.revoke("pods")
        eventually(lambda: (waiting(), racks()) == (0, [0] * 6))


def test_a_waiting_set_says_why_and_is_not_reworded_at_every_change(api, create):
    create(*rack("r1", 2), node("r2-0", "r2"), CHAT, pod("first", "r1-0", 1))
    with Installation(api, *WITH_PODS, server={"mergeSeconds": 0.1}) as installation:
        server = installation.start()
        reaches(api, FIT, "WaitingForCapacity")
        assert condition(api.get(CHAT), FIT)["message"] == (
            "the set needs 16 nvidia.com/gpu in one rack; the closest, r1, has 15 free. "
            "Remedy: moving Pod default/first (1 GPU) frees rack r1"
        )
        assert server.metric("topoguard_conditions", reason="WaitingForCapacity", healthy="false") == 1
        server.settle()
        before = server.evaluations()
        create(pod("elsewhere", "r2-0", 1), pod("no-gpu", "r1-1", 0))
        server.settle()
        assert server.evaluations() == before

        writes = server.metric("topoguard_writes_total", kind="PodCliqueSet")
        for number in range(6):
            before = server.evaluations()
            create(pod(f"more-{number}", "r1-1", 1))
            eventually(lambda before=before: server.evaluations() > before)
        eventually(lambda: "has 9 free" in condition(api.get(CHAT), FIT)["message"])
        assert server.metric("topoguard_writes_total", kind="PodCliqueSet") - writes < 6


def test_a_remedy_that_comes_to_exist_is_told_once_all_is_quiet(api, create):
    create(
        *rack("r1", 2), CHAT, pod("first", "r1-0", 1, metadata={"labels": {"pod-template-generation": "1"}})
    )
    with Installation(api, *WITH_PODS, server={"mergeSeconds": 0.05}) as installation:
        installation.start()
        reaches(api, FIT, "WaitingForCapacity")
        assert "Remedy" not in condition(api.get(CHAT), FIT)["message"]
        create(pod("second", "r1-1", 1))
        api.request("DELETE", api.path(pod("first", "r1-0")), gracePeriodSeconds="0").checked()
        eventually(lambda: "Remedy: moving Pod default/second" in condition(api.get(CHAT), FIT)["message"])


def test_a_remedy_that_no_longer_works_is_withdrawn_before_the_next_rewording(api, create):
    def message():
        return condition(api.get(CHAT), FIT)["message"]

    create(*rack("r1", 2), CHAT, pod("first", "r1-0", 1))
    with Installation(api, *WITH_PODS) as installation:
        installation.start()
        reaches(api, FIT, "WaitingForCapacity")
        create(pod("second", "r1-1", 1))
        eventually(lambda: "Pod default/second" in message())
        create(pod("third", "r1-1", 1))
        eventually(lambda: message().endswith("has 14 free"))


def test_a_waiting_job_gets_one_event_for_each_cause(api, create):
    def told():
        events = api.request("GET", api.collection_path("v1", "Event", "default")).checked()["items"]
        return sorted(each["message"] for each in events if each["involvedObject"]["name"] == "train")

    train = job(name="train")
    train["metadata"]["namespace"], train["spec"]["template"]["spec"]["restartPolicy"] = "default", "Never"
    quota = made("v1", "ResourceQuota", "gpus", "default", spec={"hard": {f"requests.{GPU}": "9"}})
    create(node("a"), pod("first", "a", 1), train)
    options = "-b", "kai", "-b", "workloads", "--set", "placement.pods=true"
    with Installation(api, *options, server={"mergeSeconds": 0.1}) as installation:
        server = installation.start()
        [event] = eventually(told)
        assert "Remedy: moving Pod default/first (1 GPU) frees node a" in event
        create(pod("second", "a", 1))
        server.settle()
        assert told() == [event]
        used = {"hard": quota["spec"]["hard"], "used": {f"requests.{GPU}": "2"}}
        api.replace_status({**api.create(quota), "status": used})
        eventually(lambda: any("in the ResourceQuota gpus from 9 to 10" in each for each in told()))
    for each in (train, quota):
        api.request("DELETE", api.path(each), propagationPolicy="Background").checked()


def test_fit_takes_a_workload_as_kubectl_names_it(api, create, tmp_path):
    waiting = pod("lone", "", 8, scheduler="default-scheduler")
    create(*rack("r1", 2), CHAT, workload(clique(pods=3), name="other"), pod("first", "r1-0", 1), waiting)
    live = "--live", *ENABLED, "--kubeconfig", api.kubeconfig
    for name in ("pcs/chat", "PodCliqueSet/chat", "podcliquesets.grove.io/chat"):
        [answer] = run_json("fit", name, "-n", "default", *live)["workloads"]
        assert (answer["object"]["name"], answer["remedy"]["domain"]) == ("chat", "b1/r1")
    answers = run_json("fit", "po/lone", "pod/first", *live)["workloads"]
    assert [each["message"] for each in answers] == [
        "it can start now, on 1 node",
        "it has started, on 1 node",
    ]
    for arguments, error in (
        (["pcs/chat", "-n", "elsewhere"], "PodCliqueSet elsewhere/chat was not found"),
        (["widgets/chat"], "the cluster has no kind 'widgets'"),
        (["node/r1-0"], "is no workload that asks for GPUs"),
        (["pcs/chat", tmp_path], "cannot be given beside files"),
    ):
        refused = run("fit", *arguments, *live)
        assert (refused.exit_code, error in refused.stderr) == (2, True)


def test_a_pod_that_is_listed_as_an_outline_is_filled_in_with_the_same(api, create):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "1"}
    create(pod("owned", "r1-0", metadata={"ownerReferences": [owner]}), pod("lone", "r1-0"))
    pods = Resource.of("v1", "Pod")
    with LiveCluster(str(api.kubeconfig)) as cluster:
        eventually(lambda: [REST in each for each in cluster(Query(pods, outlined=True))] == [False, True])
        assert list(map(whole, cluster(Query(pods, outlined=True)))) == cluster(Query(pods))


def test_kubectl_runs_it_as_a_plug_in(tmp_path):
    scripts = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["scripts"]
    module, function = scripts["kubectl-topoguard"].split(":")
    script = tmp_path / "kubectl-topoguard"
    script.write_text(f"#!{sys.executable}\nfrom {module} import {function}\n{function}()\n")
    script.chmod(0o755)
    command, environment = [find_binary("kubectl"), "topoguard", "fit", "--help"], {"PATH": str(tmp_path)}
    printed = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )
    assert printed.stdout.startswith("Usage: kubectl topoguard fit ")


def test_without_the_parameter_only_the_commands_read_pods(api, create):
    create(*rack("r1", 2), CHAT, pod("other", "r1-0", 1))
    with Installation(api, *GROVE) as installation:
        assert '"pods"' not in str([obj.get("rules") for obj in installation.objects]).replace("'", '"')
        server = installation.start()
        assert server.metric("topoguard_domains") == 0
        reaches(api, FIT, "CapacitySufficient")
        live = "--live", *ENABLED, "-b", "grove@3", "--kubeconfig"
        [answer] = run_json("fit", *live, api.kubeconfig)["workloads"]
        assert (answer["verdict"], answer["closest"][0]["holders"]) == (
            "waits",
            [{"name": "Pod default/other", "amount": 1}],
        )

        assert (server.metric("topoguard_domains"), server.warnings()) == (0, [])

        blind = run_json("fit", *live, installation.kubeconfig)
        [unread] = [note for note in blind["notes"] if "does not let you list them" in note]
        assert (blind["workloads"][0]["verdict"], " Pod," in unread) == ("unknown", True)
        drained = run("plan", "--drain", KEYS["rack"], *live, installation.kubeconfig)
        assert (drained.exit_code, "no right to list Pods" in drained.stdout) == (1, True)


def test_it_serves_under_the_rights_of_an_earlier_install_and_takes_up_new_ones(api, create):
    served = {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "DeviceClass",
        "metadata": {"name": "any"},
        "spec": {},
    }
    create(*rack("r1", 2), CHAT, pod("other", "r1-0", 1))
    with Installation(api, *WITH_PODS) as installation:
        role = next(obj for obj in installation.objects if obj["kind"] == "ClusterRole")
        earlier = [
            rule
            for rule in role["rules"]
            if rule["resources"][0] in ("nodes", "events") or "grove" in rule["apiGroups"][0]
        ]
        api.apply({**role, "rules": earlier})
        eventually(
            lambda: (
                api.request("GET", api.path(served, named=False), token=installation.new_token()).status
                == 403
            )
        )
        server = installation.start()
        assert (
            "needs 24 nvidia.com/gpu"
            in server.review(workload(clique(pods=3), required="rack"))["warnings"][0]
        )
        reaches(api, FIT, "PlacementUnknown")
        api.apply(role)
        reaches(api, FIT, "WaitingForCapacity")


def test_a_split_gang_is_not_forgotten_with_the_right_to_list_pods(api, create):
    create(*rack("r1", 2), node("r2-0", "r2"), CHAT, *members(["r1-0", "r2-0"]))
    with Installation(api, *WITH_PODS, server={"watchSeconds": 1}) as installation:
        server = installation.start()
        reaches(api, SPLIT, "GangSplit")
        installation.revoke("pods")
        reaches(api, SPLIT, "InputForbidden")
        assert server.metric("topoguard_held", kind="PodCliqueSet", forbidden="Pod") == 1
        installation.grant()
        reaches(api, SPLIT, "GangSplit")


def test_optional_kinds_that_are_forbidden_or_not_served_delay_nothing_and_warn_of_nothing(api, create):
    create(*rack("r1", 2), CHAT)
    with Installation(api, *WITH_PODS) as installation:
        added = "runtimeclasses priorityclasses limitranges resourcequotas namespaces persistentvolumeclaims"
        added += " persistentvolumes storageclasses resourceslices resourceclaims deviceclasses configmaps"
        installation.revoke(*added.split(), "resourceclaimtemplates", "nodepools", "computedomains")
        server = installation.start(wait=False)
        eventually(lambda: server.logs("listening"), 60)
        started = time.monotonic()
        server.wait_until_ready()
        assert time.monotonic() - started < 5
        eventually(lambda: condition(api.get(CHAT), FIT))
        assert {"ConfigMap", "LimitRange"} <= {line["kind"] for line in server.logs("cannot watch")}
        assert "NodePool.karpenter.sh" in [line["kind"] for line in server.logs("not served")]
        assert (server.warnings(), server.metric("topoguard_held")) == ([], 0)


def test_one_denial_rereads_a_bounded_number_of_objects(api, create, tmp_path):
    create(*(pod(f"p{number}", f"n{number // 2}", 0) for number in range(300)))
    pods = {
        "name": "pods",
        "resource": {"apiVersion": "v1", "kind": "Pod"},
        "projection": "1",
        "indexes": {"node": "object.spec.nodeName"},
    }
    rule = {
        "id": "idle",
        "expression": "lists.range(150).map(n, size(inputs.pods.lookup('node', 'n' + string(n)))).sum() == 0",
    }
    spec = {"match": {"resources": [{"apiVersion": "v1", "kind": "Node"}]}, "inputs": [pods], "rules": [rule]}
    with (
        Installation(api, "-b", write(tmp_path / "p.yaml", document("Policy", "idle", spec))) as installation,
        Relay(api, installation.kubeconfig) as relay,
    ):
        assert not installation.start(kubeconfig=relay.kubeconfig).review(node("new"))["allowed"]
        assert 0 < sum("/pods/p" in path for _, path in relay.requests) <= 100


def random_pod_fields(rng):
    def one_of(*choices):
        return rng.choice([{}] * len(choices) + list(choices))

    def affinity(*requirements):
        terms = [
            {"matchExpressions": [dict(zip(("key", "operator", "values"), each, strict=True))]}
            for each in requirements
        ]
        return {
            "affinity": {
                "nodeAffinity": {
                    "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}
                }
            }
        }

    def init(name, cpu, **more):
        return {"name": name, "image": "init", "resources": {"requests": {"cpu": cpu}}, **more}

    sidecar, tolerations = (
        init("sidecar", "1500m", restartPolicy="Always"),
        [{"key": "reserved", "operator": "Exists"}, {"key": "reserved", "value": "x"}],
    )
    return (
        {"gpus": rng.choice([0, 0, 2, 4, 5]), "requests": {"cpu": rng.choice(["500m", "2", "3", "5"])}}
        | one_of({"nodeSelector": {"slot": "1"}}, {"nodeSelector": {"slot": "3"}})
        | one_of(
            affinity(("slot", "Gt", ["1"])), affinity(("slot", "NotIn", ["0", "1"]), ("spot", "Exists", []))
        )
        | one_of(
            {"initContainers": [sidecar, init("setup", "3")]},
            {"initContainers": [init("setup", "4"), sidecar]},
        )
        | one_of(*({"tolerations": [each]} for each in tolerations))
    )


def test_kubernetes_own_scheduler_binds_just_the_pods_that_fit(api, create, tmp_path):
    options = [{"taints": [GPU]}, {"cpu": 4}, {"taints": ["reserved"], "cpu": 8}, {"cordoned": True}]
    nodes = [
        node(f"n{slot}", gpus=4, labels={"slot": str(slot)}, **{"cpu": 6} | each)
        for slot, each in enumerate(options)
    ]
    create(*nodes, pod("other", "n1", 1, requests={"cpu": "1"}))
    rng = random.Random(0)
    sets = [
        workload(clique(scheduler="default-scheduler", **random_pod_fields(rng)), name=f"s{number}")
        for number in range(60)
    ]
    answers = run_json("fit", dump(tmp_path / "sets.json", sets), "--live", "--kubeconfig", api.kubeconfig)[
        "workloads"
    ]
    command = [
        find_binary("kube-scheduler"),
        f"--kubeconfig={api.kubeconfig}",
        "--leader-elect=false",
        "--secure-port=0",
    ]
    bound = []
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            for obj in sets:
                asked = pod(obj["metadata"]["name"], "") | {
                    "spec": obj["spec"]["template"]["cliques"][0]["spec"]["podSpec"]
                }
                api.create(asked)
                bound.append(
                    eventually(lambda asked=asked: condition(api.get(asked), "PodScheduled"))["status"]
                    == "True"
                )
                api.request("DELETE", api.path(asked), gracePeriodSeconds="0").checked()
        finally:
            scheduler.kill()
    assert bound == [answer["verdict"] == "fits" for answer in answers]
    assert 10 < sum(bound) < 50
