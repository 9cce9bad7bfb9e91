"""What would let a workload start. Each remedy is applied, and the question is asked again."""

import itertools
import random

import pytest

import topoguard
from tests.support import volcano
from tests.support.engine import engine_of
from tests.support.grove import topology
from tests.support.placement import GPU, clique, members, node, pod, rack, workload
from tests.support.plain import HOST, apart, deployment, job, made, owned
from tests.support.queues import (
    cluster_queue,
    fabric,
    flavor,
    kai_group,
    kai_queue,
    priority_class,
    queued_job,
    record,
)
from topoguard.core.results import Request
from topoguard.placement.api import Placement
from topoguard.placement.remedies.known_movers import KnownMovers
from topoguard.placement.remedies.moves import placed_again, without
from topoguard.placement.workloads import Placing

SEEDS = 80
# In these the search takes many steps, or one move makes the room for another.
HARD_SEEDS = [1444, 1499, 1504, 1519, 1884, 1992]
TWO = workload(clique(pods=2), required="rack")


def flat(*parts):
    return [obj for part in parts for obj in (part if isinstance(part, list) else [part])]


def moved(answer):
    return sorted(f"{each['kind']} {each['name']}" for each in answer["remedy"]["move"])


def belongs(obj, names):
    metadata = obj["metadata"]
    wholes = [
        *(f"{each['kind']} {each['name']}" for each in metadata.get("ownerReferences", ())),
        f"PodCliqueSet {metadata.get('labels', {}).get('app.kubernetes.io/part-of')}",
        f"PodGroup {metadata.get('annotations', {}).get('pod-group-name')}",
    ]
    return not {f"{obj['kind']} {metadata['name']}", *wholes}.isdisjoint(names)


@pytest.fixture
def remedied(cluster):
    """The answer, once it has been shown that the workload fits without what is to move."""

    def ask(obj, *parts):
        answer = cluster(*parts).fit(obj)
        assert answer["verdict"] == "waits"
        left = [each for each in flat(*parts) if not belongs(each, moved(answer))]
        assert cluster(left).fit(obj)["verdict"] == "fits"
        return answer

    return ask


def test_the_rack_with_the_fewest_gpus_to_vacate(cluster, remedied):
    state = rack("r1", 2), rack("r2", 2), pod("large", "r1-0", 5), pod("notebook", "r2-1", 2)
    answer = remedied(TWO, *state)
    assert answer["remedy"] == {
        "domain": "b1/r2",
        "move": [{"kind": "Pod", "namespace": "default", "name": "notebook"}],
        "replaceable": True,
    }
    message = "moving Pod default/notebook (2 GPUs) frees rack r2; it fits on r1-0"
    assert (answer["remedyMessage"], answer["raises"]) == (message, [])
    commands = cluster(*state)
    assert f"\n  remedy: {message}\n" in commands.run("fit", commands.file(TWO)).stdout
    engine = topoguard.Engine(
        ["grove@3"], params={"topology.enabled": True}, state=flat(topology("block", "rack", "host"), *state)
    )
    assert engine.fit(TWO)["remedy"] == answer["remedy"]


def test_a_move_that_loses_nothing_comes_before_a_cheaper_one(remedied):
    tied = pod("tied", "r1-0", 1, nodeSelector={HOST: "r1-0"})
    answer = remedied(TWO, rack("r1", 2), rack("r2", 2), tied, pod("free", "r2-0", 4))
    assert (moved(answer), answer["remedy"]["replaceable"]) == (["Pod free"], True)


def test_where_nothing_has_another_place_it_says_so(remedied):
    answer = remedied(TWO, rack("r1", 2), pod("notebook", "r1-0", 1))
    assert answer["remedy"]["replaceable"] is False
    assert answer["remedyMessage"].endswith("(1 GPU) frees rack r1, but it does not fit elsewhere now")


@pytest.mark.parametrize(("spare", "replaceable"), [(80, None), (64, False)])
def test_where_very_many_move_only_their_gpus_are_placed_again(remedied, spare, replaceable):
    pods = [pod(f"p{number}", f"r1-{number // 8}", 1) for number in range(72)]
    asked = workload(clique(pods=9), required="rack")
    answer = remedied(asked, rack("r1", 9), [node(f"s{i}", f"s{i}", gpus=spare // 2) for i in range(2)], pods)
    assert (len(moved(answer)), answer["remedy"]["replaceable"]) == (72, replaceable)


def test_a_gang_moves_whole_and_keeps_its_own_constraint(remedied):
    old = workload(clique(pods=2, gpus=4), name="old", required="rack")
    running = [old, *members(["r1-0", "r1-1"], "old", gpus=4)]
    scattered = [node("r2-0", "r2", gpus=4), node("r3-0", "r3", gpus=4)]
    answer = remedied(TWO, rack("r1", 2), scattered, running)
    assert (moved(answer), answer["remedy"]["replaceable"]) == (["PodCliqueSet old"], False)
    answer = remedied(TWO, rack("r1", 2), rack("r2", 2, gpus=4), running)
    assert (
        answer["remedyMessage"]
        == "moving PodCliqueSet default/old (8 GPUs) frees rack r1; it fits on r2-0, r2-1"
    )


@pytest.mark.parametrize(
    ("gang", "name"),
    [
        (kai_group("old", ["r1-0", "far"], gpus=2), "PodGroup old"),
        ([owned(f"old-{on}", on, ("batch/v1", "Job", "old"), gpus=2) for on in ("r1-0", "far")], "Job old"),
    ],
)
def test_a_gang_costs_all_its_gpus(remedied, gang, name):
    nodes = [*rack("r1", 2), *rack("r2", 2), node("far", "r3")]
    assert moved(remedied(TWO, nodes, gang, pod("single", "r2-0", 3))) == ["Pod single"]
    assert moved(remedied(TWO, nodes, gang, pod("single", "r2-0", 5))) == [name]


def test_of_several_replicas_only_one_moves(remedied):
    old = workload(clique(pods=2, gpus=1), name="old", replicas=2)
    pods = [*members(["r1-0", "r1-1"], "old", gpus=1), *members(["far", "far"], "old", replica=1, gpus=1)]
    answer = remedied(TWO, rack("r1", 2), node("far", "r2"), old, pods)
    assert moved(answer) == ["Pod old-0-worker-0", "Pod old-0-worker-1"]
    assert "(replica 0) of PodCliqueSet default/old (2 GPUs)" in answer["remedyMessage"]


def test_the_pods_of_a_deployment_move_one_by_one(remedied):
    owner, labels = ("apps/v1", "ReplicaSet", "web-abc"), {"pod-template-hash": "abc"}
    pods = [owned(f"web-{on}", on, owner, labels, gpus=1) for on in ("r1-0", "far")]
    assert moved(remedied(TWO, rack("r1", 2), node("far", "r2"), pods)) == ["Pod web-r1-0"]


def test_a_pod_with_no_gpu_moves_if_it_strands_them_but_not_that_of_a_daemon_set(cluster, remedied):
    asked, busy = workload(clique(requests={"cpu": "40"})), {"gpus": 0, "requests": {"cpu": "60"}}
    small = owned("small", "a", gpus=0, requests={"cpu": "1"})
    answer = remedied(asked, node("a"), node("cpu", gpus=0), owned("build", "a", **busy), small)
    assert answer["remedyMessage"] == "moving Pod default/build (no GPU) frees node a; it fits on cpu"
    agent = owned("agent", "a", ("apps/v1", "DaemonSet", "agent"), **busy)
    above = made("apps/v1", "DaemonSet", "agent", "default", spec={})
    above["metadata"]["ownerReferences"] = [{"apiVersion": "example.com/v1", "kind": "Operator", "name": "o"}]
    for owners in ([], [above]):
        assert cluster(node("a"), agent, owners).fit(asked)["remedy"] is None


def test_a_pod_that_repels_it_moves(remedied):
    shy = owned("shy", "a", gpus=1, affinity=apart(HOST))
    assert moved(remedied(deployment(gpus=1), node("a"), shy, owned("other", "a", gpus=1))) == ["Pod shy"]


def test_a_pod_that_is_terminating_costs_nothing(remedied):
    leaving = pod("leaving", "r2-0", metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})
    answer = remedied(TWO, rack("r1", 2), rack("r2", 2), pod("small", "r1-0", 1), leaving)
    assert answer["remedyMessage"] == "the end of Pod default/leaving, now terminating, frees rack r2"


def test_shares_of_a_gpu_count_as_fractions(remedied):
    halves = [pod(name, "a", 0, metadata={"annotations": {"gpu-fraction": "0.25"}}) for name in "xy"]
    answer = remedied(workload(clique()), node("a"), node("b"), halves, pod("whole", "b", 2))
    assert (moved(answer), "(0.5 GPUs)" in answer["remedyMessage"]) == (["Pod x", "Pod y"], True)


def test_it_frees_as_much_as_kai_counts(remedied):
    mixed = workload(clique("large"), clique("small", gpus=1), required="rack")
    assert moved(remedied(mixed, rack("r1", 2), pod("a", "r1-0", 2))) == ["Pod a"]


def test_its_own_pods_stay_and_hold_it_to_their_rack(remedied):
    running = [TWO, *members(["r1-0"]), pod("large", "r1-1", 7), pod("small", "r2-0", 1)]
    assert moved(remedied(TWO, rack("r1", 2), rack("r2", 2), running)) == ["Pod large"]


@pytest.mark.parametrize("nodes", [rack("r1", 2), rack("r1", 1), rack("r1", 2, cordoned=True)])
def test_there_is_none_if_it_fits_never_can_or_waits_for_nodes(cluster, nodes):
    answer = cluster(nodes, pod("idle", "r1-0", 0)).fit(TWO)
    assert (answer["remedy"], answer["raises"], answer["remedyMessage"]) == (None, [], None)


def raises(answer):
    return [(each["queue"], each["resource"], each["from"], each["to"]) for each in answer["raises"]]


def under_kai(own, top):
    queues = [kai_queue("top", limit=top), kai_queue("serving", "top", limit=own)]
    return [*rack("r1", 4), *queues, *kai_group("old", ["r1-3"], gpus=6)]


def test_each_kai_queue_on_the_way_is_raised_by_the_least(cluster):
    answer = cluster(under_kai(16, 20)).fit(TWO)
    assert raises(answer) == [("the KAI queue serving", GPU, 16, 22), ("the KAI queue top", GPU, 20, 22)]
    assert answer["remedy"] is None
    verdicts = [cluster(under_kai(*each)).fit(TWO)["verdict"] for each in ((22, 22), (21, 22), (22, 21))]
    assert verdicts == ["fits", "waits", "waits"]


def test_what_cannot_be_preempted_needs_its_quota_raised_too(cluster):
    asked = workload(clique(pods=2))
    asked["spec"]["template"]["priorityClassName"] = "inference"
    state = [
        *rack("r1", 3),
        priority_class("inference", 125),
        *kai_group("old", ["r1-0"], priority="inference"),
    ]
    assert cluster(state, kai_queue(quota=16, limit=20)).fit(asked)["remedyMessage"] == (
        "raising the limit of the KAI queue serving from 20 to 24 nvidia.com/gpu and "
        "the quota of the KAI queue serving from 16 to 24 nvidia.com/gpu lets it start"
    )
    assert cluster(state, kai_queue(quota=24, limit=24)).fit(asked)["verdict"] == "fits"


def test_a_raise_and_a_move_together(cluster):
    state = [*rack("r1", 2), node("far", "r2"), *kai_group("old", ["r1-0"], gpus=2)]
    assert cluster(state, kai_queue(limit=16)).fit(TWO)["remedyMessage"] == (
        "raising the limit of the KAI queue serving from 16 to 18 nvidia.com/gpu admits it, "
        "and moving Pod default/old-0 (2 GPUs) frees rack r1; it fits on far"
    )


@pytest.mark.parametrize(("used", "wanted"), [(4, 20), (24, 40)])
def test_kueues_quota_is_raised_by_what_is_lacking(cluster, used, wanted):
    def answer(quota):
        state = cluster(rack("r1", 8), flavor(), cluster_queue(quota=quota), record("old", gpus=used))
        return state.fit(queued_job())

    assert raises(answer(16)) == [("the ClusterQueue team", GPU, 16, wanted)]
    assert [answer(each)["verdict"] for each in (wanted, wanted - 1)] == ["fits", "waits"]


def test_under_kueue_only_the_nodes_of_its_flavor_are_freed(remedied):
    nodes = [*rack("r1", 2, labels={"pool": "a"}), *rack("r2", 2)]
    queue = [fabric(), flavor(topologyName="fabric", nodeLabels={"pool": "a"}), *cluster_queue()]
    pods = [owned("inside", "r1-0", gpus=4), owned("outside", "r2-0", gpus=1)]
    assert moved(remedied(queued_job(required="rack"), nodes, queue, pods)) == ["Pod inside"]


def test_the_capability_of_a_volcano_queue(cluster):
    def answer(most):
        state = cluster(rack("r1", 4), volcano.queue(gpus=most), volcano.gang("old", ["r1-0"]))
        return state.fit(volcano.job(volcano.task(2, requests=True)))

    assert [each[1:] for each in raises(answer(16))] == [(GPU, 16, 24)]
    assert [answer(each)["verdict"] for each in (24, 23)] == ["fits", "waits"]


def test_a_hyper_node_is_freed(remedied):
    tiers = [volcano.hyper_node("r1"), volcano.hyper_node("r2"), volcano.configuration(), volcano.queue()]
    running = [*volcano.gang("old", ["r1-0"]), pod("notebook", "r2-0", 2)]
    answer = remedied(volcano.job(volcano.task(2), tier=1), rack("r1", 2), rack("r2", 2), tiers, running)
    assert (moved(answer), answer["remedy"]["domain"]) == (["Pod notebook"], "r2")


def test_a_resource_quota(cluster):
    def answer(limit):
        quota = made("v1", "ResourceQuota", "gpus", "default", spec={"hard": {f"requests.{GPU}": limit}})
        return cluster(rack("r1", 4), quota, owned("old", "r1-0", gpus=3)).fit(job(2))

    assert raises(answer(16)) == [("the ResourceQuota gpus", GPU, 16, 19)]
    assert [answer(each)["verdict"] for each in (19, 18)] == ["fits", "waits"]


def test_the_condition_of_a_waiting_set_has_the_cause_and_the_remedy(cluster):
    running = [*members(["r1-0", "r1-1"], "old", gpus=1), pod("notebook", "r2-0", 3)]
    findings, conditions = cluster(rack("r1", 2), rack("r2", 2), running).audit(TWO)
    assert (findings, conditions["TopologyUnsatisfiable"]) == (
        [],
        {
            "type": "TopologyUnsatisfiable",
            "status": "False",
            "reason": "WaitingForCapacity",
            "message": "the set needs 16 nvidia.com/gpu in one rack; the closest, r1, has 14 free. "
            "Remedy: moving replica 0 of PodCliqueSet default/old (2 GPUs) frees rack r1",
            "healthy": False,
        },
    )


@pytest.mark.parametrize(("beside", "is_healthy"), [([], True), ([pod("notebook", "r2-0", 3)], False)])
def test_a_set_does_not_wait_for_the_quota_that_its_own_new_pods_take(cluster, beside, is_healthy):
    amounts = {f"requests.{GPU}": 16}
    quota = made("v1", "ResourceQuota", "gpus", "default", spec={"hard": amounts}, status={"used": amounts})
    other = pod("tool", "r2-1", 0)
    conditions = cluster(rack("r1", 2), rack("r2", 2), quota, other, beside).audit(TWO)[1]
    assert conditions["TopologyUnsatisfiable"]["healthy"] is is_healthy


def test_a_waiting_workload_of_another_kind_gets_a_note_unless_it_is_suspended(cluster):
    state, suspended = cluster(node("a"), node("b"), owned("x", "a", gpus=1), owned("y", "b", gpus=2)), job()
    [finding] = state.audit(job(), "-b", "kai")[0]
    assert (finding["rule"], finding["severity"]) == ("gang-waits", "info")
    assert finding["message"].endswith(". Remedy: moving Pod default/x (1 GPU) frees node a")
    suspended["spec"]["suspend"] = True
    assert [state.audit(each, "-b", "kai")[0] for each in (suspended, job(gpus=1))] == [[], []]


def test_a_remedy_that_was_told_stands_while_it_works():
    pods = [pod("x", "r1-0", 3), pod("y", "r2-0", 4), pod("z", "r2-1", 1)]
    state = flat(topology("block", "rack", "host"), rack("r1", 2), rack("r2", 2), pods)
    engine = topoguard.Engine(["grove@3", "grove-safety"], params={"topology.enabled": True}, state=state)

    def told():
        [found] = [each for each in engine.audit(TWO).conditions if each.type == "TopologyUnsatisfiable"]
        return found.message.partition("moving ")[2]

    assert told() == "Pod default/x (3 GPUs) frees rack r1"
    engine.remove(pods[1])
    assert told() == "Pod default/x (3 GPUs) frees rack r1"
    engine.put(pod("late", "r1-1", 1))
    assert told() == "Pod default/z (1 GPU) frees rack r2"


def small_cluster(rng):
    """Racks of up to three nodes, and what runs there by the name that a remedy would give it."""
    nodes = [each for name in ("r1", "r2", "r3") for each in rack(name, rng.randint(2, 3), cpu=16)]
    free, running = {each["metadata"]["name"]: [8, 16] for each in nodes}, {}
    for number in range(rng.randint(6, 8)):
        gpus, cpu, name = rng.choice([0, 1, 2, 3, 4, 6]), rng.choice([1, 1, 4, 9]), f"w{number}"
        roomy = [each for each, left in free.items() if left[0] >= gpus and left[1] >= cpu]
        hosts = rng.sample(roomy, min(rng.choice([1, 1, 2, 3]), len(roomy)))
        for host in hosts:
            free[host] = [free[host][0] - gpus, free[host][1] - cpu]
        owner = ("batch/v1", "Job", name) if len(hosts) > 1 else None
        running[f"{'Job' if owner else 'Pod'} {name}"] = [
            owned(name + f"-{i}" * len(hosts[1:2]), on, owner, gpus=gpus, requests={"cpu": str(cpu)})
            for i, on in enumerate(hosts)
        ]
    return nodes, running


def small_workload(rng):
    levels = rng.choice([("rack", None), ("rack", None), (None, "rack"), ("block", "rack"), (None, None)])
    cliques = [
        clique(name, rng.randint(1, 3), rng.choice([4, 6, 8]), levels[1], requests={"cpu": rng.choice("18")})
        for name in "ab"[: rng.randint(1, 2)]
    ]
    return workload(*cliques, required=levels[0])


def gpus_of(pods):
    return sum(int(each["spec"]["containers"][0]["resources"]["limits"].get(GPU, 0)) for each in pods)


@pytest.mark.parametrize("is_tight", [False, True])
def test_it_costs_what_brute_force_finds(is_tight):
    """Unless it is tight, all that moves has a place on a spare node that the workload cannot use."""
    spare = [] if is_tight else [node("spare", None, None, gpus=99, cpu=999, taints=["spare"])]
    engine = engine_of(
        ["grove@3", "grove-safety"], {"topology.enabled": True}, [topology("block", "rack", "host")]
    )
    compared = 0
    for seed in [*range(SEEDS), *HARD_SEEDS]:
        nodes, running = small_cluster(rng := random.Random(seed))
        asked, pods = Request("AUDIT", small_workload(rng)), flat(*running.values())
        for each in pods:
            each["spec"]["tolerations"] = [{"key": "spare", "operator": "Exists"}]
        for each in [*nodes, *spare, *pods]:
            engine.put(each)
        [answer] = Placement(engine).fit(asked)
        if answer.verdict == "waits":
            names = [f"{each['kind']} {each['name']}" for each in answer.remedy.move]
            cost = gpus_of(flat(*map(running.get, names)))
            assert fits_without(engine, asked, flat(*map(running.get, names))), seed
            assert answer.remedy.replaceable or is_tight, seed
            assert (not answer.remedy.replaceable, cost) <= min(all_moves(engine, asked, running)), seed
            compared += 1
        for each in [*nodes, *pods]:
            engine.remove(each)
    assert compared > SEEDS // 4


def all_moves(engine, asked, running):
    """Of each with nothing to spare: whether it loses anything, and its GPUs."""
    [ask], enough = (placing := Placing(engine)).asks(asked), []
    failed, movers = ask.question.now([]).attempt, KnownMovers(placing)
    for size in range(1, len(running) + 1):
        for names in map(set, itertools.combinations(running, size)):
            if any(each <= names for each in enough):
                continue
            pods = flat(*map(running.get, sorted(names)))
            keys = [("default", each["metadata"]["name"]) for each in pods]
            if (after := without(ask.question, failed, keys)).outcome == "found":
                enough.append(names)
                yield not placed_again(movers, keys, after)[0], gpus_of(pods)


def fits_without(engine, asked, pods):
    for each in pods:
        engine.remove(each)
    [ask] = Placing(engine).asks(asked)
    verdict = ask.question.now([]).word
    for each in pods:
        engine.put(each)
    return verdict == "fits"
