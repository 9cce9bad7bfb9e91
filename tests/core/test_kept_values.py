"""Values that outlast an evaluation are those that a new engine would give."""

import gc
import pickle
import random
from datetime import date

import pytest

from tests.support.made_up import bowl, dog, rules_of
from topoguard import cel
from topoguard.core.engine import Engine
from topoguard.core.frame import Frame
from topoguard.core.reads import Trace
from topoguard.core.results import Request

BOWLS = "resource: {apiVersion: pets.example/v1, kind: Bowl, scope: Cluster}"
POLICY = f"""
parameters: [{{name: least, type: integer, default: 1, description: Of bowls.}}]
inputs: [{{name: bowls, {BOWLS}}}]
functions: [{{name: same, cached: true, parameters: [a, b], expression: "[a, b]"}}]
variables:
  - {{name: least, expression: params.least + 1}}
  - {{name: bowls, expression: size(inputs.bowls.list())}}
  - {{name: spare, expression: variables.bowls - variables.least}}
  - {{name: own, expression: "[variables.spare, same(object.spec.a, object.spec.b)]"}}
  - {{name: again, expression: variables.own}}
rules: [{{id: told, expression: "false", message: "${{variables.again}}"}}]
outputs:
  - {{name: bowl, {BOWLS}, when: object.spec.a == 'a', expression: "{{'metadata': {{'name': 'made'}}}}"}}
"""
VALUES = ["a", "b", "", [], ["a"], ["a", "b"], ["ab"], [["a"]], [1], [True], {}, 1, True]


class Everything:
    def __contains__(self, _):
        return True


@pytest.mark.parametrize("seed", range(3))
def test_across_edits_to_objects_and_the_state(tmp_path, seed):
    rng, rules, state = random.Random(seed), rules_of(tmp_path, POLICY), {}
    [message] = rules.rules[0].message
    engine = Engine(rules)
    engine.handed_on = Everything()

    def edit():
        name = rng.choice("xyz")
        if state.pop(name, None):
            engine.remove(bowl(name))
        else:
            engine.put(state.setdefault(name, bowl(name)))

    for _ in range(100):
        specs = ({key: rng.choice(VALUES) for key in "ab"} for _ in range(2))
        requests = [Request("AUDIT", dog(f"d{at}", spec=each)) for at, each in enumerate(specs)]
        engine.run(requests, date.min, settled=True)
        if rng.random() < 0.5:
            edit()
        for request in requests:
            fresh = Engine(rules, state.values())
            assert repr(engine.compute(message, request)) == repr(fresh.compute(message, request))


def test_a_trace_has_them_too_in_a_frame_of_its_own(tmp_path):
    engine = Engine(rules_of(tmp_path, POLICY))
    [message], request = engine.rules.rules[0].message, Request("AUDIT", dog(spec={"a": "a", "b": "b"}))
    engine.compute(message, request)
    [constant] = engine.view.constants
    with Frame(engine.view, request, Trace(Everything())) as outer, outer.about(request) as inner:
        assert inner[constant] == 2
    assert [step.program for step in inner.trace.steps] == [constant.program]


def test_a_small_input_does_not_shelter_garbage(tmp_path, monkeypatch):
    rules = rules_of(tmp_path, POLICY)
    monkeypatch.setattr(gc, "freeze", lambda: pytest.fail("it was made old"))
    monkeypatch.setattr(gc, "get_freeze_count", lambda: 0)
    assert Engine(rules, [bowl("x")]).audit(dog(spec={"a": "b", "b": "b"})).findings


def test_a_program_that_was_never_used_is_kept_again():
    kept = pickle.loads(pickle.dumps(cel.compile("1 + 1")))
    assert pickle.loads(pickle.dumps(kept)).evaluate() == 2
