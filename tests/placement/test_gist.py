"""A verdict that is looked up by the gist of a gang or a workload is the one that the whole gang gets."""

import random

import pytest

from tests.placement.scenarios import scenario
from tests.support import placement
from tests.support.cli import run
from tests.support.grove import topology
from topoguard import Engine
from topoguard.cel import Environment, to_json
from topoguard.placement.cel_values import ever
from topoguard.placement.functions import FUNCTIONS


@pytest.mark.parametrize("first", range(0, 32, 8))
def test_across_workloads_and_edits_to_the_state(first):
    cases = [scenario(seed) for seed in range(first, first + 8)]
    engine, rng, held = Engine()._engine, random.Random(first), []
    variables = engine.rules.libraries["gang-placement"].variables
    for case in cases:
        for obj in rng.sample(held, len(held) // 2):
            engine.remove(obj)
        for obj in (held := case.state):
            engine.put(obj)
        for other in cases:
            request = engine.auditing(other.workload)
            [asked] = engine.compute(variables["questions"], request)
            assert to_json(engine.compute(variables["ever"], request)) == ever(asked["question"])


def some_set(rng):
    """Each choice but that of the name and the image changes the verdict of some."""
    name = rng.choice(["chat", "code"])
    apart = {
        "labelSelector": {"matchLabels": rng.choice([{"app.kubernetes.io/part-of": "chat"}, {"tier": "a"}])}
    }
    terms = {"requiredDuringSchedulingIgnoredDuringExecution": [apart | {"topologyKey": "example.com/block"}]}
    fields = {"affinity": {"podAntiAffinity": terms}} if rng.random() < 0.3 else {}
    scheduler = rng.choice(["kai-scheduler", "default-scheduler"])
    clique = placement.clique(pods=2, gpus=rng.choice([4, 4, 16]), scheduler=scheduler, **fields)
    clique["spec"]["podSpec"]["containers"][0]["image"] = f"engine:{rng.random()}"
    obj = placement.workload(clique, name=name, required="rack")
    obj["metadata"]["labels"] = {}
    for field, key, values in [
        ("labels", "tier", "ab"),
        ("labels", "kai.scheduler/queue", ["serving", "nowhere"]),
        ("labels", "kai.scheduler/node-pool", ["", "other"]),
        ("annotations", "kai.scheduler/queue", ["serving", "nowhere"]),
        ("annotations", "kai.scheduler/something-new", "a"),
        ("annotations", "grove.io/mnnvl-group", ["none", "one"]),
    ]:
        if rng.random() < 0.3:
            rng.choice([obj["metadata"], clique]).setdefault(field, {})[key] = rng.choice(values)
    return obj


@pytest.mark.parametrize("seed", range(2))
def test_across_sets_that_differ_in_their_metadata(seed):
    queue = {"apiVersion": "scheduling.run.ai/v2", "kind": "Queue", "metadata": {"name": "serving"}}
    queue["spec"] = {"resources": {each: {"quota": -1, "limit": -1} for each in ("gpu", "cpu", "memory")}}
    nodes = [*placement.rack("r1", 2), *placement.rack("r2", 2)]
    state = [topology("block", "rack", "host"), queue, *nodes]
    engine, rng = Engine(None, {"topology.enabled": True}, state)._engine, random.Random(seed)
    variables, verdicts = engine.rules.libraries["gang-placement"].variables, set()
    for _ in range(200):
        if rng.random() < 0.05:
            rng.choice([engine.put, engine.remove])(rng.choice([queue, *nodes[1:]]))
        request = engine.auditing(some_set(rng))
        [asked] = engine.compute(variables["questions"], request)
        answer = to_json(engine.compute(variables["ever"], request))
        assert answer == ever(asked["question"])
        verdicts.add(answer["verdict"])
    assert verdicts >= {"fits", "never", "unknown"}


def test_an_edited_copy_sees_the_whole_set(tmp_path):
    run("bundle", "copy", "grove@3", tmp_path)
    [library] = tmp_path.rglob("lib/provider.yaml")
    asked = "'count': math.greatest(clique.replicas, 0)", "'minCount': math.greatest(clique.minAvailable, 0)"
    text = library.read_text()
    for each in asked:
        text = text.replace(each, f"{each.partition(':')[0]}: int(object.metadata.labels.pods)")
    library.write_text(text)
    obj = placement.workload(placement.clique(), required="rack")
    obj["metadata"]["labels"]["pods"] = "5"
    state = [topology("block", "rack", "host"), *placement.rack("r1")]
    engine = Engine([str(tmp_path), "grove-safety"], {"topology.enabled": True}, state)
    assert [(each.rule, each.broken) for each in engine.admit(obj).findings] == [("gang-fits", False)]


@pytest.mark.parametrize(("value", "found"), [("{'a': 'b'}", True), ("{1: 'b'}", True), ("{1: 'c'}", False)])
def test_a_mention_is_found_under_any_key(value, found):
    assert Environment(functions=FUNCTIONS).compile(f"placing.mentions({value}, ['b'])").evaluate() is found
