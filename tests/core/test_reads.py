"""A change of an input touches exactly those that read it."""

import random
from datetime import date

import pytest

from tests.support.made_up import bowl, dog, rules_of
from topoguard.core import dependencies
from topoguard.core.dependencies import Readers
from topoguard.core.engine import Engine
from topoguard.core.results import Request, Unreadable
from topoguard.core.snapshot import Snapshot
from topoguard.kube.kinds import ref_of

# Each dog reads the bowls in the way that its name says.
POLICY = """
inputs:
  - name: bowls
    resource: {apiVersion: pets.example/v1, kind: Bowl, scope: Cluster}
    filter: "!has(object.spec.cracked)"
    projection: object.spec.size
    indexes: {room: object.spec.room}
variables:
  - {name: biggest, expression: inputs.bowls.list().max()}
  - {name: roomy, expression: variables.biggest > 0}
functions:
  - {name: inRoom, cached: true, parameters: [room], expression: "size(inputs.bowls.lookup('room', room))"}
  - name: read
    expression: >-
      object.metadata.name == 'get' ? inputs.bowls.get('red').orValue(0)
      : object.metadata.name == 'miss' ? inputs.bowls.get('new').orValue(0)
      : object.metadata.name == 'lookup' ? size(inputs.bowls.lookup('room', 'hall'))
      : object.metadata.name == 'list' ? size(inputs.bowls.list())
      : object.metadata.name == 'shared' ? variables.biggest
      : object.metadata.name == 'cached' ? inRoom('hall')
      : object.metadata.name == 'nested' && variables.roomy ? 1 : 0
rules: [{id: reads, expression: read() >= 0}]
conditions: [{type: Read, cases: [{status: "True", reason: Read, message: "${read()}"}]}]
"""
NAMES = ["get", "miss", "lookup", "list", "shared", "cached", "nested", "nothing"]
RED, BLUE = bowl("red", size=1, room="hall"), bowl("blue", size=5, room="shed")


class Kennel:
    def __init__(self, folder, source):
        self.engine = Engine(rules_of(folder, POLICY), state=Snapshot(base=source))
        self.view = self.engine.view
        self.readers = Readers(self.view)
        self.seen = {name: self.evaluate(name) for name in NAMES}

    def evaluate(self, name):
        result = self.engine.evaluate(Request("AUDIT", dog(name)), None, desires=True)
        self.readers.record(name, result.reads)
        return [(condition.reason, condition.message) for condition in result.conditions]

    def put(self, obj):
        return self.engine.store(ref_of(obj), obj)

    def requeued(self, touched):
        """Whoever is not requeued must still have the right answer."""
        stale = {name for name in self.readers.touch(touched) if not self.readers.is_current(name)}
        self.seen |= {name: self.evaluate(name) for name in stale}
        assert self.seen == {name: self.evaluate(name) for name in NAMES}
        return stale


@pytest.fixture
def kennel(tmp_path):
    return Kennel(tmp_path, Snapshot([RED, BLUE]))


@pytest.mark.parametrize(
    ("changed", "stale"),
    [
        pytest.param(bowl("red", size=1, room="hall", colour="x"), "", id="outside the projection"),
        pytest.param(bowl("new", cracked=True), "", id="filtered out"),
        pytest.param(bowl("red", size=2, room="hall"), "get lookup list", id="shared values stay the same"),
        pytest.param(bowl("blue", size=6, room="shed"), "list shared", id="a shared value changes"),
        pytest.param(bowl("new", size=1, room="attic"), "miss list", id="a miss is filled"),
        pytest.param(bowl("other", size=1, room="hall"), "lookup list cached", id="an index entry grows"),
        pytest.param(bowl("red", size=1, room="shed"), "get lookup list cached", id="an index entry empties"),
        pytest.param(bowl("blue", size=5.0, room="shed"), "list shared", id="only the type changes"),
        pytest.param(bowl("other"), "get miss lookup list shared cached nested", id="cannot be projected"),
    ],
)
def test_a_change_requeues_exactly_its_readers(kennel, changed, stale):
    assert kennel.requeued(kennel.put(changed)) == set(stale.split())


def test_a_removal_requeues_exactly_its_readers(kennel):
    assert kennel.requeued(kennel.engine.store(ref_of(BLUE), None)) == {"list", "shared"}
    assert kennel.requeued(kennel.engine.store(ref_of(BLUE), None)) == set()


def test_a_reader_that_was_spared_is_still_followed(kennel):
    for size, requeued in [(2, False), (9, True)]:
        touched = kennel.put(bowl("red", size=size, room="hall"))
        stale = {name for name in kennel.readers.touch(touched) if not kennel.readers.is_current(name)}
        assert ("shared" in stale) == requeued


def test_an_outdated_reader_stays_so_until_it_is_evaluated(kennel):
    readers, names = kennel.readers, ["list", "shared"]
    for changed in (bowl("blue", size=6, room="shed"), BLUE):
        readers.touch(kennel.put(changed))
        assert not any(map(readers.is_current, names))
    for name in names:
        kennel.evaluate(name)
    assert all(map(readers.is_current, NAMES))


def test_a_shared_value_is_computed_once_per_change(kennel):
    [first] = kennel.engine.audit(dog("shared")).reads.memos
    definition = first.definition
    kennel.evaluate("shared")
    assert kennel.view.memo(definition, ()) is first
    kennel.put(bowl("blue", size=7, room="shed"))
    assert (first.value, kennel.view.memo(definition, ()).value) == (5, 7)


@pytest.mark.parametrize(
    ("projection", "pick"), [("object.spec", "['size']"), ("object", "'spec', ['size']")]
)
def test_only_the_picked_keys_are_followed(tmp_path, projection, pick):
    policy = """
    inputs: [{name: bowls, resource: {apiVersion: pets.example/v1, kind: Bowl}, projection: PROJECTION}]
    conditions:
      - {type: Read, cases: [{status: "True", reason: Read, message: "${inputs.bowls.pick(PICK)}"}]}
    """.replace("PROJECTION", projection).replace("PICK", pick)
    engine = Engine(rules_of(tmp_path, policy), state=[RED, bowl("plain")])
    result = engine.audit(dog())
    assert result.conditions[0].message == '{"red": {"size": 1}}'

    def is_touched(name, obj):
        return bool(result.reads.all_keys() & engine.store(ref_of(bowl(name)), obj))

    assert not is_touched("red", bowl("red", size=1, room="shed")) and not is_touched("plain", None)
    assert is_touched("blue", BLUE) and is_touched("red", bowl("red")) and is_touched("blue", None)

    rng, state = random.Random(0), {"red": bowl("red")}
    for name in rng.choices(["red", "blue", "plain"], k=30):
        state[name] = rng.choice([None, bowl(name), bowl(name, size=rng.randint(1, 3))])
        engine.store(ref_of(bowl(name)), state[name])
        fresh = Engine(engine.rules, state=list(filter(None, state.values())))
        assert engine.audit(dog()).conditions == fresh.audit(dog()).conditions


def test_a_kind_is_listed_once(tmp_path):
    queries = []
    Kennel(tmp_path, lambda query: queries.append(query) or [RED])
    assert [query.resource.plural for query in queries if not query.name] == ["bowls"]


def unreadable(query):
    raise Unreadable("forbidden")


@pytest.mark.parametrize("name", NAMES[:-1])
def test_unreadable_is_not_empty(tmp_path, name):
    kennel = Kennel(tmp_path, unreadable)
    result = kennel.engine.evaluate(Request("CREATE", dog(name)), date.today(), desires=True)
    (finding,), desired = result.findings, result.desired
    assert finding.broken and "forbidden" in finding.message
    assert (desired.conditions, desired.removed_conditions) == ([], [])


def test_readers_recover_when_a_kind_becomes_readable(tmp_path):
    kennel = Kennel(tmp_path, unreadable)
    (declared,) = kennel.engine.rules.inputs
    touched = kennel.put(RED) | kennel.view.listed(declared.query, [ref_of(RED)])
    assert kennel.requeued(touched) == set(NAMES) - {"nothing"}
    assert kennel.seen["shared"] == [("Read", "1")]


def test_an_honest_rule_over_fifty_thousand_nodes_runs(tmp_path):
    text = """
    inputs:
      - name: nodes
        resource: {apiVersion: v1, kind: Node}
        projection: "{'rack': object.metadata.labels.rack, 'cpu': object.status.cpu}"
        indexes: {rack: object.metadata.labels.rack}
    variables:
      - {name: racks, expression: "inputs.nodes.list().map(n, n.rack).distinct()"}
    rules:
      - {id: each, forEach: node in inputs.nodes.list(), expression: "node.rack.matches('^r[0-9]+$')"}
      - id: racks
        expression: "variables.racks.all(r, inputs.nodes.lookup('rack', r).map(n, n.cpu).sum() == 400)"
    """
    metadata = ({"name": f"n{i}", "labels": {"rack": f"r{i % 500}"}} for i in range(50_000))
    nodes = [
        {"apiVersion": "v1", "kind": "Node", "metadata": each, "status": {"cpu": 4}} for each in metadata
    ]
    result = Engine(rules_of(tmp_path, text), state=Snapshot(nodes)).admit(dog())
    assert (result.findings, result.passed) == ([], ["each", "racks"])


def test_readers_that_keep_an_equal_shared_value_hear_of_the_next_change(tmp_path, monkeypatch):
    monkeypatch.setattr(dependencies, "_MOST_MOVED", 0)
    kennel = Kennel(tmp_path, Snapshot([RED, BLUE]))
    assert "shared" not in kennel.requeued(kennel.put(bowl("red", size=2, room="hall")))
    assert "shared" in kennel.requeued(kennel.put(bowl("red", size=9, room="hall")))
