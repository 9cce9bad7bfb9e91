"""Dropping, blanking or retyping any one field of a manifest gives findings, not broken rules."""

import json
import random
from datetime import date
from pathlib import Path

import pytest
import yaml

from tests.support import shared
from tests.support.cli import run_json
from tests.support.grove import BUNDLES, definitions, write
from tests.support.mutations import mutated, mutations
from topoguard.bundle.load import load
from topoguard.bundle.settings import Settings
from topoguard.core.engine import Engine
from topoguard.core.snapshot import Snapshot
from topoguard.plugins import PLUGINS

SPECIMENS = yaml.safe_load(Path(__file__).with_name("specimens.yaml").read_text())
SAMPLE = 80


def findings(rules, given, state):
    engine = Engine(rules, state=Snapshot.proposing(Snapshot(state), given))
    results = engine.run([engine.applying(obj) for obj in given if engine.concerns(obj)], date.today())
    return [finding for result in results for finding in result.findings]


@pytest.fixture(scope="module", params=BUNDLES)
def generation(request):
    settings = Settings(refs=[BUNDLES[request.param], "grove-safety"], params={"topology.enabled": True})
    return load(settings, PLUGINS).rules, SPECIMENS[request.param]


def test_the_specimens_are_valid(generation):
    rules, specimens = generation
    assert {finding.rule for finding in findings(rules, [*specimens.values()], [])} == {"config-key-current"}


@pytest.mark.parametrize("name", ["set", "topology", "configuration", "node"])
def test_no_mutation_breaks_a_rule(generation, name):
    rules, specimens = generation
    # In generation 1 the configuration would stand in for the topology.
    valid = {key: obj for key, obj in specimens.items() if (key, name) != ("configuration", "topology")}
    for path, value in random.Random(name).sample(mutations(valid[name]), SAMPLE):
        given = [*{**valid, name: mutated(valid[name], path, value)}.values()]
        found = findings(rules, given, []) + findings(rules, given, valid.values())
        # No rule judges a Node, so one that cannot be read is reported by its readers, by name.
        broken = [f.message for f in found if f.broken and "cannot read Node gpu-1" not in f.message]
        assert broken == [], (path, value)


@pytest.mark.parametrize("generation", BUNDLES)
def test_no_real_field_is_taken_for_a_stray_constraint(generation, tmp_path):
    def properties(schema, *steps):
        for step in steps:
            schema = schema["properties"][step]
            schema = schema.get("items", schema)
        return schema["properties"]

    shared("data/grove/crds")
    definition = yaml.load(definitions(generation)[1].read_bytes(), yaml.CSafeLoader)
    schema = definition["spec"]["versions"][-1]["schema"]["openAPIV3Schema"]
    obj = json.loads(json.dumps(SPECIMENS[generation]["set"]))
    pod = obj["spec"]["template"]["cliques"][1]["spec"]["podSpec"]
    blanks = {"string": "", "integer": 0, "boolean": False, "array": [], "object": {}}
    for name, field in properties(schema, "spec", "template", "cliques", "spec", "podSpec").items():
        pod.setdefault(name, blanks[field["type"]])
    given = write(tmp_path / "set.yaml", [obj])
    [result] = run_json("check", given, "-b", BUNDLES[generation], "-b", "grove-safety")["results"]
    assert {finding["rule"] for finding in result["findings"]} == {
        "topology-enabled",
        "no-spread-constraints",
    }
