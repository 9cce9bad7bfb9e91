"""What `fit` tells beyond the verdict, and which workloads it takes."""

import random
from collections import Counter

import pytest

from tests.placement import realistic
from tests.support.placement import GPU, clique, group, members, node, pod, rack, workload
from tests.support.plain import job

BATCH = {"ownerReferences": [{"kind": "Job", "name": "train"}]}


def test_it_shows_needed_against_free_and_who_holds_the_rest(cluster):
    running = workload(clique(pods=2), name="old"), members(["r1-0", "r1-1"], "old")
    others = [pod(f"train-{n}", f"r2-{n}", metadata=BATCH) for n in range(2)]
    state = cluster(rack("r1", 6), rack("r2", 5), node("r2-5", "r2", cordoned=True), *running, others)
    obj = workload(clique(pods=6), required="rack")
    answer = state.fit(obj)
    assert (answer["verdict"], answer["placement"], answer["complete"]) == ("waits", [], False)
    assert [
        (each["name"], each["needed"][GPU], each["free"][GPU], each["holders"], each["barred"])
        for each in answer["closest"]
    ] == [
        ("r1", 48, 32, [{"name": "PodCliqueSet default/old", "amount": 16}], ""),
        ("r2", 48, 24, [{"name": "Job default/train", "amount": 16}], "1 node cordoned"),
    ]
    assert answer["narrowestLevel"] == {"name": "block", "parts": ["the set"], "now": True}
    result = state.run("fit", state.file(obj))
    assert result.exit_code == 1
    assert (
        "rack r2 has 24 nvidia.com/gpu free, of 48 needed; held by Job default/train (16); 1 node cordoned"
        in result.stdout
    )


def test_free_gpus_that_are_scattered_are_told_from_too_few(cluster):
    state = cluster(rack("r1"), [pod(f"other-{n}", f"r1-{n}", 1) for n in range(3)])
    answer = state.fit(workload(clique(pods=2), required="rack"))
    assert (
        answer["message"]
        == "the set needs 2 whole pods of 8 nvidia.com/gpu in one rack; the closest, r1, has room for 1"
    )


def test_the_clique_at_fault_is_named_at_its_line(cluster):
    state = cluster(rack("r1"), rack("r2"))
    obj = workload(clique("prefill", 2, 8, "rack"), clique("decode", 5, 8, "rack"), required="block")
    answer = state.fit(obj)
    [cause] = answer["causes"]
    assert cause["message"].startswith("clique decode needs 40")
    lines = state.file(obj).read_text().splitlines()
    assert (
        '"required": "rack"' in lines[cause["line"] - 1],
        '"decode"' in "".join(lines[: cause["line"]]),
    ) == (True, True)
    assert answer["narrowestLevel"] == {"name": "block", "parts": ["clique decode"], "now": True}


@pytest.mark.parametrize(
    ("obj", "running", "complete", "replicas"),
    [
        (workload(clique(pods=3), required="rack", replicas=2), [], True, (2, 0, 2)),
        (workload(clique(pods=3), required="rack", replicas=5), [], False, (5, 0, 2)),
        (workload(clique(pods=3), required="rack", replicas=10**9), [], False, (10**9, 0, 2)),
        (
            workload(clique(pods=3), required="rack", replicas=3),
            members(["r1-0", "r1-1", "r1-2"]),
            False,
            (3, 1, 2),
        ),
        (workload(clique(pods=5, least=3), required="rack"), [], False, (1, 0, 1)),
        (workload(clique(pods=4), group("worker", copies=2, least=1), required="rack"), [], True, (1, 0, 1)),
        (workload(clique(pods=3), group("worker", copies=3, least=1), required="rack"), [], False, (1, 0, 1)),
    ],
)
def test_how_much_of_it_fits(cluster, obj, running, complete, replicas):
    answer = cluster(rack("r1"), rack("r2"), running).fit(obj)
    assert (answer["verdict"], answer["complete"], tuple(answer["replicas"].values())) == (
        "fits",
        complete,
        replicas,
    )
    assert (
        sum(each["pods"] for each in answer["placement"])
        == obj["spec"]["template"]["cliques"][0]["spec"]["minAvailable"]
    )
    assert bool(answer["causes"]) != complete


def test_a_preferred_level_is_met_where_it_can_be(cluster):
    state = cluster(rack("r1", 2), rack("r2", 3))
    assert state.fit(workload(clique(pods=3), preferred="rack"))["message"] == "it can start now, in rack r2"
    assert (
        "too little is free for the level that it prefers"
        in state.fit(workload(clique(pods=4), preferred="rack"))["message"]
    )


def test_with_no_path_it_takes_those_that_are_not_fully_running(cluster):
    sets = [workload(clique(pods=2, least=1), name=name) for name in ("running", "half", "pending")]
    pods = members(["r1-0", "r1-1"], "running") + members(["r1-2"], "half")
    state = cluster(rack("r1", 3), sets, workload(clique(), name="off", replicas=0), pods)
    answers = state.json("fit")["workloads"]
    assert [(each["object"]["name"], each["verdict"], each["complete"]) for each in answers] == [
        ("half", "fits", False),
        ("pending", "waits", False),
    ]
    result = cluster(rack("r1", 3), sets[0], pods).run("fit")
    assert (result.exit_code, "Nothing waits: 1 workload, with" in result.stdout) == (0, True)


def test_each_is_judged_alone_and_with_any_bundles(cluster):
    state = cluster(rack("r1", 1))
    result = state.run(
        "fit", state.file(workload(clique(), name="a"), workload(clique(), name="b")), "-b", "grove@3"
    )
    assert (result.exit_code, "2 can start" in result.stdout, "no Pods were given" in result.stdout) == (
        0,
        True,
        True,
    )


def test_a_malformed_workload_is_an_error_at_its_line_and_hides_no_other(cluster):
    state, bad = cluster(rack("r1")), workload(clique(), name="bad")
    bad["spec"]["replicas"] = "2"
    result = state.run("fit", state.file(bad, workload(clique())))
    assert (result.exit_code, "default/chat: fits" in result.stdout) == (2, True)
    assert (
        "given.json:16:17: error: PodCliqueSet default/bad: spec.replicas must be an integer" in result.stderr
    )


@pytest.mark.parametrize("command", ["fit", "tree"])
def test_a_pod_that_cannot_be_read_is_named_with_its_place(cluster, command):
    result = cluster(rack("r1"), pod("odd", "r1-0", requests={"memory": "16GB"})).run(command)
    assert result.exit_code == 2
    assert all(
        words in result.stderr
        for words in ("state.json:", "Pod default/odd", 'must be a quantity, not "16GB"')
    )


def test_a_number_that_is_an_unfilled_variable_makes_the_verdict_unknown(cluster):
    state, asked, plain = cluster(rack("r1")), workload(clique(gpus="${GPUS}")), job("${PODS}")
    asked["spec"]["replicas"] = "${replicas}"
    result = state.run("fit", state.file(asked))
    assert (result.exit_code, "no value here is in spec.replicas" in result.stdout) == (1, True)
    assert [state.fit(each)["verdict"] for each in (asked, plain)] == ["unknown", "unknown"]
    asked["spec"]["replicas"] = "many"
    assert state.run("fit", state.file(asked)).exit_code == 2


def test_names_cannot_steer_the_terminal(cluster):
    state = cluster(
        node("a\x1b[2J", "r\x1b[2J"),
        pod("p\x1b[2J", "a\x1b[2J"),
        workload(clique("w\x1b[2J"), required="rack"),
    )
    for command in ("fit", "tree"):
        assert "p\\x1b[2J" in state.run(command).stdout


def test_unknown_is_under_one_percent_on_serving_workloads(cluster):
    words = Counter()
    for seed in range(8):
        objects, *sizes = realistic.cluster(rng := random.Random(seed))
        state, sets = (
            cluster(objects),
            [realistic.workload(rng, f"s{number}", *sizes) for number in range(40)],
        )
        results = state.json("audit", state.file(*sets), "-b", "grove-safety")["results"]
        words.update(each["reason"] for result in results for each in result["conditions"])
    assert min(words[reason] for reason in ("CapacitySufficient", "WaitingForCapacity", "GangCannotFit")) > 20
    assert words["PlacementUnknown"] < words.total() / 100


def test_a_rest_that_could_never_fit_is_not_told_to_wait(cluster):
    [cause] = cluster(rack("r1")).fit(workload(clique(pods=8, least=1), required="rack"))["causes"]
    assert ("the largest, r1, has 32" in cause["message"], cause["hint"].startswith("add nodes")) == (
        True,
        True,
    )
