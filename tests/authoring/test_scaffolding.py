import pytest

from tests.support.cli import run, run_json
from topoguard.bundle import builtin

BUILT_IN = [f"{name}@{next(iter(found.values()))[0]}" for name, found in builtin.manifests().items()]


def test_init_gives_a_tested_bundle_and_never_overwrites(tmp_path):
    (tmp_path / "topoguard.yaml").write_text("mine")
    assert "exists already" in run("init", tmp_path).stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("topoguard.yaml", "mine")]
    assert run("init", tmp_path / "topoguard.yaml/below").exit_code == 2
    run("init", tmp_path / "new")
    assert run("test", tmp_path / "new", "--min-coverage", 100).exit_code == 0
    assert "grove" in run_json("bundle", "show", tmp_path / "new")["extends"]


@pytest.mark.parametrize("ref", BUILT_IN)
def test_a_copy_is_the_same_bundle_and_its_tests_pass(tmp_path, ref):
    run("bundle", "copy", ref, tmp_path)
    assert run_json("bundle", "show", tmp_path) == run_json("bundle", "show", ref)
    result = run("test", tmp_path)
    assert result.exit_code == 0, result.output


def test_an_edited_copy_is_what_its_tests_and_other_bundles_see(tmp_path):
    copy = tmp_path / "copy"
    run("bundle", "copy", "grove@3", copy)
    manifest = copy / "bundle.yaml"
    manifest.write_text(manifest.read_text() + "  overrides: {topology-has-levels: {severity: 'off'}}\n")
    assert "no rule 'topology-has-levels'" in run("test", copy / "policies/grove/topologies").stdout
    top = tmp_path / "top.yaml"
    spec = "{version: 1.0.0, extends: [grove@3]}"
    top.write_text(f"{{apiVersion: topoguard.io/v1, kind: Bundle, metadata: {{name: top}}, spec: {spec}}}")
    report = run_json("audit", copy / "policies/grove/fixtures", "-b", "grove-safety", "-b", top, "-b", copy)
    digests = [bundle["digest"] for bundle in report["bundles"] if bundle["name"] == "grove"]
    assert digests == [run_json("bundle", "show", copy)["digest"]]


def test_a_library_edited_in_a_copy_is_the_one_that_other_built_ins_use(tmp_path):
    run("bundle", "copy", "grove@3", tmp_path)
    library = tmp_path / "policies/grove/lib/parameters.yaml"
    library.write_text(library.read_text().replace("default: grove-topology", "default: fabric"))
    result = run("eval", "params.topology.name", "-b", "grove-upgrade", "-b", tmp_path, "-b", "grove-safety")
    assert result.stdout == '"fabric"\n', result.output
