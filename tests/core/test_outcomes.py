"""What is remembered about a spec never changes a result."""

import random
from datetime import date

import pytest
import yaml

from tests.support import ROOT
from tests.support.engine import load_rules
from tests.support.made_up import BOWL, DOG, bowl, document, dog, policy, rules_of, write
from tests.support.mutations import mutated, mutations
from topoguard.core.engine import Engine
from topoguard.core.outcomes import KnownOutcomes
from topoguard.core.results import Request

POLICY = """
inputs: [{name: bowls, resource: {apiVersion: pets.example/v1, kind: Bowl, scope: Cluster}}]
variables: [{name: age, expression: object.spec.age}, {name: all, expression: object}]
functions: [{name: tagOf, parameters: [pet], expression: pet.metadata.labels.tag}]
rules:
  - {id: spec, expression: variables.age == 1}
  - {id: spec-when, when: object.spec.age != 2, expression: object.spec.age != 3}
  - {id: name, expression: "object.metadata.name == 'rex'"}
  - {id: status, when: has(object.status), expression: "false"}
  - {id: function, expression: "tagOf(object) == 'a'"}
  - {id: variable, expression: "variables.all.metadata.labels.tag == 'a'"}
  - {id: index, forEach: "key in ['metadata']", expression: "object[key].name == 'rex'"}
  - {id: keys, expression: size(object) == 4}
  - {id: old, expression: oldObject == null || oldObject.spec.age == 1}
  - {id: operation, expression: "request.operation == 'CREATE'"}
  - {id: input, expression: size(inputs.bowls.list()) == 0}
"""


def told(engine, request):
    result = engine.evaluate(request, date.min)
    return result.findings, result.passed, result.skipped


def assert_as_if_new(engine, request):
    remembering, known = told(engine, request), engine._outcomes
    engine._outcomes = KnownOutcomes()
    assert remembering == told(engine, request)
    engine._outcomes = known


def request_about(rng, obj, old):
    operation = rng.choice(["CREATE", "UPDATE", "AUDIT"])
    return Request(operation, obj, old if operation == "UPDATE" else None)


def test_only_rules_about_the_spec_are_remembered(tmp_path):
    rules = rules_of(tmp_path, POLICY).rules
    assert [rule.id for rule in rules if rule.reads_only_spec] == ["spec", "spec-when"]


@pytest.mark.parametrize("seed", range(3))
def test_across_edits_to_objects_and_the_state(tmp_path, seed):
    rng, engine = random.Random(seed), Engine(rules_of(tmp_path, POLICY))

    def some_dog():
        age, tag = rng.choice([1, 1, 2, 3, 1.0, True, "1", 2**70]), rng.choice("ab")
        status = rng.choice([{}, {"status": {"fed": True}}])
        return dog(
            rng.choice(["rex", "fido"]), spec={"age": age}, metadata={"labels": {"tag": tag}}, **status
        )

    for _ in range(150):
        rng.choice([engine.put, engine.remove])(bowl("red"))
        assert_as_if_new(engine, request_about(rng, some_dog(), some_dog()))


@pytest.mark.parametrize("enabled", [True, False])
def test_with_the_rules_of_grove(enabled):
    specimens = yaml.safe_load((ROOT / "tests/policies/grove/specimens.yaml").read_text())["binding"]
    workload, state = specimens["set"], [specimens["node"], specimens["topology"]]
    engine = Engine(load_rules(refs=["grove@3", "grove-safety"], params={"topology.enabled": enabled}), state)
    rng, edits = random.Random(enabled), mutations(workload)
    of_spec = rng.sample([each for each in edits if each[0][0] == "spec"], 12)
    of_metadata = [each for each in edits if each[0][0] == "metadata"]
    specs = [workload] * 4 + [mutated(workload, *each) for each in of_spec]
    for _ in range(150):
        rng.choice([engine.put, engine.put, engine.remove])(rng.choice(state))
        obj = rng.choice(specs)
        edited = mutated(obj, *rng.choice(of_metadata)) if rng.random() < 0.5 else obj
        assert_as_if_new(engine, request_about(rng, edited, rng.choice([obj, workload])))


def test_gangs_of_a_spec_alone_can_still_rest_on_inputs(tmp_path):
    gangs = "{'label': 'it', 'copies': size(inputs.bowls.list())}"
    spec = {"inputs": [{"name": "bowls", "resource": BOWL}], "provides": [{"resource": DOG, "gangs": gangs}]}
    asked = "provided.gangsOf({'apiVersion': object.apiVersion, 'kind': object.kind})[0].copies == 0"
    rules = {"imports": ["provided as provided"], "rules": [{"id": "none", "expression": asked}]}
    file = write(tmp_path / "own.yaml", document("Library", "own", spec), policy(rules))
    engine = Engine(load_rules(refs=[str(file)]))
    assert engine.admit(dog()).allowed
    engine.put(bowl("red"))
    assert not engine.admit(dog()).allowed
