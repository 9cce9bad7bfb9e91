"""Verdicts against a search of every placement, and a fleet that is kept up to date against a fresh one."""

import random
import re
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from tests.placement import oracle
from tests.support import placement as made
from tests.support.engine import engine_of
from tests.support.grove import topology
from tests.support.made_up import write
from topoguard.core.engine import Engine
from topoguard.kube.kinds import kind_of
from topoguard.placement import domains, in_order, room, search
from topoguard.placement.api import Foresight, SearchDue, Searcher
from topoguard.placement.questions import Question

SETS = 40


@pytest.fixture(params=["as it is", "exhaustive only", "tiny spans"])
def variant(request, monkeypatch):
    """Small inputs would otherwise be settled greedily, and never reach what large ones rely on."""
    if request.param == "exhaustive only":
        monkeypatch.setattr(search._Search, "greedily", lambda *_: False)
    if request.param != "as it is":
        monkeypatch.setattr(room, "_FLAT", 1)
        monkeypatch.setattr(room, "_LEAST_REMEMBERING", 0)
    if request.param == "tiny spans":
        monkeypatch.setattr(domains, "_WIDEST", 2)
        monkeypatch.setattr(domains, "_SPAN", 2)


@pytest.mark.parametrize("seed", range(8))
def test_verdicts_agree_with_brute_force_and_every_witness_holds(seed, variant, cluster, tmp_path):
    rng, is_kai = random.Random(seed), seed % 4 > 0
    machines, scheduler = oracle.random_machines(rng), "kai-scheduler" if is_kai else "default-scheduler"
    cases = [oracle.random_set(rng, f"s{number}", scheduler, seed % 4 == 3) for number in range(SETS)]
    state = cluster([obj for machine in machines for obj in machine.objects()])
    # Grove would deny some of these sets, and the search must be right about them too.
    lenient = write(tmp_path / "lenient.yaml", {"enforcement": [{"mode": "warn"}]})
    command = ["fit", state.file(*(obj for obj, _ in cases)), "--config", lenient]
    answers = state.json(*command, "--set", "placement.kai.placesInOrder=false")["workloads"]
    ordered = state.json(*command)["workloads"] if is_kai else answers
    for (obj, root), answer, greedy in zip(cases, answers, ordered, strict=True):
        now, ever = (oracle.can_place(root, machines, now, is_kai) for now in (True, False))
        # KAI's own order may miss a place, and then says that there is one.
        if greedy["verdict"] == "fits":
            witness = {(each["podSet"], each["node"]): each["pods"] for each in greedy["placement"]}
            assert oracle.can_place(root, machines, True, is_kai, witness), (obj, greedy)
        elif greedy["verdict"] != answer["verdict"]:
            assert "there is room, but kai-scheduler" in greedy["message"], (obj, greedy)
        if now and not is_kai and "one at a time" in answer["message"]:
            assert answer["verdict"] == "unknown"
            continue
        assert answer["verdict"] == ("fits" if now else "waits" if ever else "never"), (obj, answer)
        witness = {(each["podSet"], each["node"]): each["pods"] for each in answer["placement"]}
        assert oracle.can_place(root, machines, True, is_kai, witness) == now, (obj, answer)
        assert answer["complete"] == now
    assert len(Counter(answer["verdict"] for answer in answers)) > 1


@pytest.mark.parametrize("seed", range(4))
def test_the_domains_that_kais_order_passes_over_would_not_have_done(seed, cluster, monkeypatch, tmp_path):
    rng = random.Random(seed)
    state = cluster([obj for machine in oracle.random_machines(rng) for obj in machine.objects()])
    sets = [oracle.random_set(rng, f"s{number}", "kai-scheduler", False)[0] for number in range(SETS)]
    lenient = write(tmp_path / "lenient.yaml", {"enforcement": [{"mode": "warn"}]})

    def answers():
        found = state.json("fit", state.file(*sets), "--config", lenient)["workloads"]
        return [(each["verdict"], each["placement"]) for each in found]

    with_bounds = answers()
    monkeypatch.setattr(in_order._InOrder, "of", lambda *_: [])
    assert answers() == with_bounds


def told(result):
    """The conditions, and apart from them the remedy."""
    parts = [each.message.partition(". Remedy: ") for each in result.conditions]
    conditions = [
        replace(each, message=cause) for each, (cause, *_) in zip(result.conditions, parts, strict=True)
    ]
    return conditions, "".join(remedy for *_, remedy in parts)


def check_remedy(remedy, fresh, obj, state):
    """One that was told stands while it works, so it may not be the one that a fresh search finds."""
    named = [state[name] for name in re.findall(r"Pod default/([\w-]+)", remedy)]
    ending = " ".join(re.findall(r"the end of [^;]*", remedy))
    for each in named:
        is_leaving = f"/{each['metadata']['name']}" in ending
        assert is_leaving == ("deletionTimestamp" in each["metadata"]), remedy
    left = Engine(fresh.rules, state=[each for each in state.values() if each not in named])
    assert "WaitingForCapacity" not in {each.reason for each in left.audit(obj).conditions}, remedy


def as_served(searcher, evaluate):
    while True:
        try:
            return searcher.evaluating(evaluate)
        except SearchDue as due:
            list(due.steps)


@pytest.mark.parametrize("seed", range(4))
def test_a_fleet_that_heard_every_change_answers_as_a_fresh_one(seed, variant):
    rng = random.Random(seed)
    sets = [oracle.random_set(rng, f"s{number}", "kai-scheduler", False)[0] for number in range(6)]
    state = {"topology": topology("block", "rack", "host")}
    engine = engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, list(state.values()))
    seen = set()
    for _ in range(25):
        machine = rng.choice(oracle.random_machines(rng))
        own = made.members([machine.name], rng.choice(sets)["metadata"]["name"], "c0", gpus=1)
        for obj in rng.sample(changes := [*machine.objects(), *own], rng.randint(1, len(changes))):
            if rng.random() < 0.15:
                engine.remove(state.pop(obj["metadata"]["name"], obj))
            else:
                state[obj["metadata"]["name"]] = obj
                engine.put(obj)
        fresh = Engine(engine.rules, state=list(state.values()))
        for obj in sets:
            (conditions, remedy), (expected, found) = told(engine.audit(obj)), told(fresh.audit(obj))
            assert (conditions, bool(remedy)) == (expected, bool(found))
            seen.update(each.reason for each in conditions)
    assert {"GangCannotFit", "WaitingForCapacity", "CapacitySufficient"} <= seen


@pytest.mark.parametrize("seed", range(4))
def test_what_was_made_ahead_of_an_edit_answers_as_a_fresh_engine(seed, variant, monkeypatch):
    rng = random.Random(seed)
    sets = [oracle.random_set(rng, f"s{number}", "kai-scheduler", False)[0] for number in range(6)]
    state = [obj for machine in oracle.random_machines(rng) for obj in machine.objects()]
    old, new = (topology("block", "rack", "host") for _ in range(2))
    new["spec"]["levels"][0]["key"] = "product"
    engine = engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, [old, *state])
    foresight = Foresight(engine, engine.rules.inputs)
    for obj in sets:
        engine.audit(obj)
    # A change between two steps ends the tree that was begun.
    for _ in foresight.steps(new):
        engine.put(late := made.node("late", labels={"product": "a"}))
    for obj in sets:
        engine.audit(obj)
    list(foresight.steps(new))
    engine.put(new)
    assert (foresight.steps(new), kind_of(new) in foresight.kinds) == (None, True)
    with monkeypatch.context() as patch:
        patch.setattr(Question, "ever", lambda *_: pytest.fail("a review had to search"))
        for obj in sets:
            engine.admit(obj)
    fresh = Engine(engine.rules, state=[new, late, *state])
    assert [told(engine.audit(obj))[0] for obj in sets] == [told(fresh.audit(obj))[0] for obj in sets]


@pytest.mark.parametrize("seed", range(4))
def test_a_told_remedy_always_works_and_after_a_quiet_round_none_is_lacking(seed):
    rng, searcher = random.Random(seed), Searcher()
    nodes = [each for name in ("r1", "r2") for each in made.rack(name, 2)]
    state = {each["metadata"]["name"]: each for each in [topology("block", "rack", "host"), *nodes]}
    engine = engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, list(state.values()))
    sets = [made.workload(made.clique(pods=2, gpus=gpus), required="rack") for gpus in (7, 8)]
    # Those of a DaemonSet never move, so a remedy can come and go while as many GPUs are free.
    kinds = [{}, {"labels": {"pod-template-generation": "1"}}, {"deletionTimestamp": "2026-01-01T00:00:00Z"}]
    seen = set()
    for _ in range(40):
        for name in rng.sample(["a", "b", "c"], 2):
            on = state[name]["spec"]["nodeName"] if name in state and rng.random() < 0.5 else ""
            on = on or rng.choice(nodes)["metadata"]["name"]
            state[name] = made.pod(name, on, rng.choice([1, 2, 2]), metadata=rng.choice(kinds))
            engine.put(state[name])
        if is_quiet := rng.random() < 0.5:
            for obj in sets:
                as_served(searcher, partial(engine.audit, obj))
            engine.view.touch(searcher.next_round())
        fresh = Engine(engine.rules, state=list(state.values()))
        for obj in sets:
            conditions, remedy = told(as_served(searcher, partial(engine.audit, obj)))
            expected, found = told(fresh.audit(obj))
            assert conditions == expected
            assert bool(remedy) == bool(found) or not is_quiet
            if remedy:
                check_remedy(remedy, fresh, obj, state)
            seen.add((bool(remedy), bool(found)))
    assert {(True, True), (False, False)} <= seen


def test_an_edit_that_removes_a_level_waits_for_no_verdict(monkeypatch):
    state = [topology("block", "rack", "host"), *made.rack("r1"), *made.rack("r2")]
    engine = engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, state)
    foresight = Foresight(engine, engine.rules.inputs)
    assert engine.admit(made.workload(made.clique(), required="rack")).findings == []
    monkeypatch.setattr(Question, "ever", lambda *_: pytest.fail("the edit had to wait"))
    assert list(foresight.steps(topology("block", "host")))
