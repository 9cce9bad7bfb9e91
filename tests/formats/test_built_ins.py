"""What users stored while the built-in bundles were at an earlier version works with those of today."""

import functools
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.core.kennel import document, write
from tests.support.cli import run, run_json
from tests.support.placement import ENABLED
from topoguard.authoring.contents import open_bundle
from topoguard.bundle import builtin
from topoguard.bundle.namespaces import Namespace
from topoguard.bundle.sources import load_bundle
from topoguard.fields import value_at

STORED = Path(__file__).with_name("v1") / "built-ins"
COPIES = {f"grove-{major}": f"grove@{major}" for major in "123"} | {
    name: name for name in ("grove-safety", "grove-upgrade", "grove-import", "slinky", "cluster-api")
}
# What `bundle copy` wrote for each built-in bundle, oldest first.
RELEASES = ["copies.tar.xz", "copies-1.tar.xz", "copies-2.tar.xz"]
NO_FIT = "the set needs 16 nvidia.com/gpu in one rack; the largest, r1, has 8"
PLATFORM = [
    ("gang-fits", "error", NO_FIT),
    ("leaves-gpus-for-others", "error", "worker would take every GPU of example.com/rack"),
]


@pytest.fixture(scope="module")
def copies_of(tmp_path_factory):
    @functools.cache
    def unpacked(release):
        folder = tmp_path_factory.mktemp("copies")
        with tarfile.open(STORED / release) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        return folder

    return unpacked


@pytest.fixture
def copies(copies_of):
    return copies_of(RELEASES[0])


def check(*options):
    return run_json("check", "objects.yaml", *options, cwd=STORED)


def findings(report):
    found = (finding for result in report["results"] for finding in result["findings"])
    return [(finding["rule"], finding["severity"], finding["message"]) for finding in found]


def test_the_config_of_an_install_takes_what_supersedes_its_pins():
    report = check("--config", "installed.yaml")
    assert ("gang-fits", "warning", NO_FIT) in findings(report)
    assert [bundle["version"].partition(".")[0] for bundle in report["bundles"]] == ["3", "1"]
    assert report["notes"] == [
        f"took {bundle['name']}@{bundle['version']}, which supersedes the one that is pinned"
        for bundle in report["bundles"]
    ]


@pytest.mark.parametrize("options", ["-b platform", "-b platform-1.0.0.zip", "--config by-digest.yaml"])
def test_a_bundle_that_imports_and_overrides_gives_its_verdict(options):
    assert findings(check(*options.split())) == PLATFORM


@pytest.mark.parametrize("names", ["grove-3", "grove-safety", "grove-3 grove-safety", "grove-upgrade"])
def test_a_copy_works_beside_the_built_ins_of_today(copies, names):
    options = [part for name in names.split() for part in ("-b", copies / name)]
    found = findings(check("-b", "platform", *options))
    assert (found[:2], found) == (PLATFORM, findings(check("-b", "platform", "-b", COPIES[names.split()[0]])))


def test_an_archive_of_a_built_in_keeps_the_very_rules_that_were_pinned(copies, tmp_path):
    run("bundle", "pack", copies / "grove-3", tmp_path / "grove.zip")
    report = check("-b", "platform", "-b", tmp_path / "grove.zip")
    assert (findings(report), report["bundles"][0]["version"]) == (PLATFORM, "3.0.0")


def test_a_renamed_copy_works_beside_the_built_in_that_it_came_from(copies, tmp_path):
    manifest = shutil.copytree(copies / "grove-3", tmp_path / "ours") / "bundle.yaml"
    manifest.write_text(manifest.read_text().replace("{name: grove}", "{name: ours}"))
    options = ("-b", "grove-safety", "--set", "topology.enabled=true")
    assert findings(check("-b", manifest, *options)) == findings(check("-b", "grove@3", *options))


@pytest.mark.parametrize("step", [1, -1])
def test_a_copy_works_beside_a_fresh_copy_that_shares_libraries_with_it(copies, tmp_path, step):
    run("bundle", "copy", "grove-import", tmp_path)
    first, second = [copies / "grove-3", tmp_path][::step]
    assert findings(check("-b", "platform", "-b", first, "-b", second)) == PLATFORM


@pytest.mark.parametrize("imports", [["grove-sets", "grove-topologies"], ["grove-topologies", "grove-sets"]])
def test_a_library_that_a_user_took_along_is_imported_beside_built_in_ones(copies, tmp_path, imports):
    shutil.copy(copies / "grove-3/policies/grove/lib/sets.yaml", tmp_path)
    rule = {
        "id": "mine",
        "expression": "false",
        "message": "${variables.cliqueNames} ${variables.levelNames[0]}",
    }
    spec = {"imports": imports, "match": {"resources": ["podCliqueSet"]}, "rules": [rule]}
    write(tmp_path / "mine.yaml", document("Policy", "mine", spec))
    assert ("mine", "error", "worker rack") in findings(check("-b", "platform", "-b", tmp_path))


@pytest.mark.parametrize(
    "command", ["show grove@3.0.0", "diff grove@3.0.0 grove@3", "pack grove@3.0.0", "copy grove@3.0.0 ."]
)
def test_a_bundle_command_says_that_it_took_a_later_version(tmp_path, command):
    result = run("bundle", *command.split(), cwd=tmp_path)
    assert (result.exit_code, "supersedes the one that is pinned" in result.stderr) == (0, True)


def test_a_users_library_keeps_a_name_that_a_built_in_has_taken_since(tmp_path):
    names = ["cluster-nodes", "provided"]
    libraries = [
        document("Library", name, {"variables": [{"name": name[0], "expression": "1"}]}) for name in names
    ]
    rule = {"id": "mine", "expression": "false", "message": "${variables.c + variables.p}"}
    spec = {"imports": names, "match": {"resources": [{"apiVersion": "v1", "kind": "Node"}]}, "rules": [rule]}
    own = write(tmp_path / "own.yaml", *libraries, document("Policy", "mine", spec))
    assert set(findings(check("-b", "platform", "-b", own))) == {*PLATFORM, ("mine", "error", "2")}


@pytest.mark.parametrize("name", COPIES)
def test_the_tests_of_a_copy_pass(copies, name):
    result = run("test", copies / name)
    assert result.exit_code == 0, result.output


def public_names(ref):
    """What a flat import of each library gives, and what overrides, configs and alerts can name."""
    bundle, compiled = open_bundle(str(ref))
    linked = {unit.name: each for unit, each in compiled.namespaces.items() if unit.model.kind == "Library"}
    libraries = {}
    for unit in (unit for unit in bundle.units if unit.model.kind == "Library"):
        importer = Namespace(compiled.libraries.provided.site, compiled.linker)
        importer.include(linked[unit.name], None)
        functions = {name: function.arity for name, (_, function) in importer.functions.items()}
        libraries[unit.name] = (
            set(importer.variables),
            set(importer.inputs),
            set(importer.resources),
            functions,
        )
    conditions = {condition.type for policy in compiled.rules.policies for condition in policy.conditions}
    return libraries, {
        *(rule.id for rule in compiled.rules.rules),
        *compiled.parameters.declared,
        *conditions,
    }


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize(("name", "ref"), COPIES.items())
def test_no_public_name_is_lost_and_a_flat_import_gains_none(copies_of, release, name, ref):
    """A name gained could clash with one of the importer's own."""
    copies = copies_of(release)
    (old_libraries, old_names), (libraries, names) = public_names(copies / name), public_names(ref)
    assert old_libraries and old_names <= names
    assert {name: libraries.get(name) for name in old_libraries} == old_libraries


def test_each_released_version_is_superseded_with_its_digest(copies_of):
    stored = [load_bundle(copy) for release in RELEASES for copy in copies_of(release).iterdir()]
    pins = {
        (bundle.name, *pin)
        for bundle in map(load_bundle, builtin.all_manifests())
        for pin in (*bundle.spec.supersedes.items(), (bundle.spec.version, bundle.digest))
    }
    assert {(old.name, old.spec.version, old.digest) for old in stored} <= pins


@pytest.mark.parametrize(
    ("pin", "said"),
    [
        ({"ref": "grove@3.0.1"}, "grove has no such version"),
        ({"ref": "grove@3", "digest": f"sha256:{'0' * 64}"}, "grove is pinned to"),
        ({"ref": "liar.yaml", "digest": f"sha256:{'0' * 64}"}, "liar is pinned to"),
    ],
)
def test_other_pins_are_still_refused(tmp_path, pin, said):
    spec = {"version": "1.1.0", "supersedes": {"1.0.0": f"sha256:{'0' * 64}"}}
    write(tmp_path / "liar.yaml", document("Bundle", "liar", spec))
    write(tmp_path / "topoguard.yaml", {"bundles": [pin]})
    result = run("check", STORED / "objects.yaml", cwd=tmp_path)
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("release", RELEASES[1:])
@pytest.mark.parametrize("names", ["grove-3", "grove-safety", "grove-3 grove-safety", "grove-import"])
def test_a_later_copy_works_beside_the_built_ins_of_today(copies_of, release, names):
    options = [part for name in names.split() for part in ("-b", copies_of(release) / name)]
    assert findings(check("-b", "platform", *options)) == PLATFORM
    [answer] = run_json("fit", "objects.yaml", "-b", "platform", *options, cwd=STORED)["workloads"]
    assert answer["message"] == NO_FIT


@pytest.mark.parametrize("release", RELEASES)
def test_a_copy_of_the_safety_rules_works_beside_generation_4(copies_of, release, tmp_path):
    objects = list(yaml.safe_load_all((STORED / "objects.yaml").read_text()))
    for clique in (each for obj in objects for each in value_at(obj, ("spec", "template", "cliques")) or ()):
        clique["spec"]["minAvailable"] = clique["spec"]["replicas"]
    write(tmp_path / "objects.yaml", *objects)
    bundles = ("-b", "grove@4", "-b", copies_of(release) / "grove-safety")
    found = findings(run_json("check", tmp_path, *bundles, *ENABLED))
    assert ("gang-fits", "warning", NO_FIT) in found
