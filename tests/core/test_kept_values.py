"""Values that outlast an evaluation are those that a new engine would give."""

import random
from datetime import date

import pytest

from tests.support.made_up import bowl, dog, rules_of
from topoguard.core.engine import Engine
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
