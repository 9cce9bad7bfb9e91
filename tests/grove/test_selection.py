"""Which generation `grove` means, and how its parameters are checked."""

import pytest

from tests.support import ROOT
from tests.support.cli import run, run_json
from tests.support.grove import BUNDLES, clique_set, definitions, topology, write

NEW, OLD = clique_set("new", "rack"), clique_set("old", "rack", generation="multi")


def taken(*args):
    return {bundle["name"]: bundle["version"] for bundle in run_json("check", *args)["bundles"]}


@pytest.mark.parametrize(
    ("objects", "version"),
    [
        ([topology("rack")], "3.2.0"),
        ([NEW, OLD], "3.2.0"),
        ([topology("rack", generation="multi"), NEW], "3.2.0"),
        ([topology("rack"), OLD], "3.2.0"),
        ([topology("rack", generation="multi")], "2.2.0"),
        ([OLD], "2.2.0"),
        ([{**NEW, "spec": {"template": {"cliques": []}}}], "3.2.0"),
        ([{**NEW, "spec": {"template": {"cliques": ["a"], "topologyConstraint": "rack"}}}], "3.2.0"),
    ],
)
def test_the_objects_choose_the_generation(objects, version, tmp_path):
    assert taken(write(tmp_path / "objects.yaml", objects)) == {"grove": version, "grove-safety": "1.2.0"}


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("generation", BUNDLES)
def test_either_definition_outranks_the_objects(generation, which, tmp_path):
    given = write(tmp_path / "objects.yaml", [OLD if generation == "binding" else NEW])
    version = taken(given, "--state", definitions(generation)[which])["grove"]
    assert f"grove@{version}".startswith(BUNDLES[generation])


def test_the_choice_is_said(tmp_path):
    assert "took grove@2.2.0" in run("check", write(tmp_path / "set.yaml", [OLD])).output


def test_safety_follows_the_generation_that_is_named(tmp_path):
    state = write(tmp_path / "state.yaml", [topology("rack"), topology("rack", generation="multi"), OLD])
    doomed = write(tmp_path / "doomed.yaml", [topology("rack", generation="multi")])
    report = run_json("check", "--delete", doomed, "--state", state, "-b", "grove-safety", "-b", "grove@2")
    assert [finding["rule"] for finding in report["results"][0]["findings"]] == ["topology-in-use"]


def test_a_blank_name_is_an_error_only_while_enabled(tmp_path):
    arguments = ["check", write(tmp_path / "topology.yaml", [topology("rack")]), "--set", "topology.name="]
    assert run(*arguments).exit_code == 0
    refused = run(*arguments, "--set", "topology.enabled=true")
    assert refused.exit_code == 2
    assert "topology.name: must not be blank" in refused.stderr


def test_the_example_repository_shows_its_mistakes():
    report = run_json("check", ".", cwd=ROOT / "docs/examples/cluster-repo")
    found = [(f["file"], f["line"], f["rule"]) for result in report["results"] for f in result["findings"]]
    assert found == [
        ("serving/chat.yaml", 12, "domain-is-a-level"),
        ("serving/embeddings.yaml", 13, "constraint-in-place"),
        ("serving/reasoning.yaml", 14, "gang-fits"),
    ]
