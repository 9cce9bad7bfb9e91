"""The README and the manual say what is so."""

import pkgutil
import re

import pytest
import yaml

from tests.core.kennel import document, write
from tests.support import ROOT, placement
from tests.support.cli import run
from topoguard import Engine

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_first_command_prints_what_is_shown():
    result = run("check", ".", cwd=ROOT / re.search(r"\(cd (\S+) &&", README)[1])
    assert result.exit_code == 1
    for excerpt in re.search(r"```text\n(.*?)```", README, re.DOTALL)[1].split("\n\n"):
        assert excerpt in result.stdout


@pytest.mark.parametrize(
    ("command", "shown"), re.findall(r"^\$ topoguard (.*)\n((?:[^$`].*\n)+)", README, re.MULTILINE)
)
def test_the_questions_about_the_example_get_the_answers_shown(command, shown):
    assert shown in run(*command.split(), cwd=ROOT / "docs/examples/cluster-repo").stdout


def test_the_documented_rule_about_placement_works(tmp_path):
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/placement.md").read_text(), re.DOTALL)
    policy = write(tmp_path / "p.yaml", document("Policy", "example", yaml.safe_load(example)["spec"]))
    engine = Engine(["grove@3", "gang-placement", policy], state=[placement.node("a")])
    obj = placement.workload(placement.clique())
    assert engine.admit(obj).allowed
    engine.put(placement.pod("other", "a"))
    assert [each.rule for each in engine.admit(obj).findings] == ["starts-now"]


def test_a_kind_of_ones_own_works_as_its_page_says():
    page, folder = (ROOT / "docs/own-kind.md").read_text(), ROOT / "docs/examples/own-kind"
    assert (folder / "pytorch.yaml").read_text() in page
    steps = re.findall(r"^\$ topoguard (.*)\n(.*)", page, re.MULTILINE)
    assert len(steps) == 2
    for command, shown in steps:
        assert shown in run(*command.split(), cwd=folder).stdout


def test_ci_runs_the_test_command():
    [command] = re.findall(r"^python3 .*pytest$", README, re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text().splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_architecture_page_names_real_classes():
    page = (ROOT / "docs/architecture.md").read_text()
    names = re.findall(r"`((?:loading|bundle|cel|cluster|core|placement|vap)(?:\.\w+)+)`", page)
    assert len(names) > 20
    for name in names:
        assert callable(pkgutil.resolve_name(f"topoguard.{name}")), name


@pytest.mark.parametrize(("pack", "allowed"), [({"example.com/pack": "rack"}, True), ({}, False)])
def test_the_documented_provider_works(tmp_path, pack, allowed):
    [example] = re.findall(
        r"```yaml\n(kind: Library.*?)```", (ROOT / "docs/policies.md").read_text(), re.DOTALL
    )
    documents = [document(each["kind"], "example", each["spec"]) for each in yaml.safe_load_all(example)]
    metadata, spec = {"name": "a", "annotations": pack}, {"template": {"spec": {}}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}
    result = Engine([write(tmp_path / "p.yaml", *documents)]).admit(job)
    assert (result.allowed, [each for each in result.findings if each.broken]) == (allowed, [])
