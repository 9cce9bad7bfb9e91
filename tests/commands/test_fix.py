import json
import os
import random
import subprocess

import pytest
import yaml

from tests.support.cli import run
from tests.support.widgets import BUNDLE, policy, widget
from topoguard.core.evaluator import Evaluator

WRITTEN = """\
# Two widgets.
apiVersion: depot.example/v1
kind: Widget
metadata: {name: 'fine'}
spec: {size: 3}
---
apiVersion: depot.example/v1
kind: Widget
metadata:
  name: large
spec:
  size: 12  # for the launch
"""


@pytest.fixture
def file(project):
    path = project.folder / "w.yaml"
    path.write_text(WRITTEN)
    return path


@pytest.mark.parametrize("text", [WRITTEN, WRITTEN.replace("\n", "\r\n"), WRITTEN.rstrip()])
def test_the_diff_applies_and_is_what_write_does(project, file, text):
    file.write_bytes(text.encode())
    fixed = text.replace("12", "10").encode()
    preview = project.run("fix", "w.yaml")
    assert (preview.exit_code, file.read_bytes()) == (1, text.encode())
    subprocess.run(["git", "apply"], input=preview.stdout_bytes, cwd=project.folder, check=True)
    assert file.read_bytes() == fixed
    file.write_bytes(text.encode())
    assert project.run("fix", "w.yaml", "--write").exit_code == 0
    assert file.read_bytes() == fixed


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("w.yaml", WRITTEN.replace("launch", "launch\u00a0\u200b\tday").encode()),
        ("w.yaml", b"\xef\xbb\xbfspec: {size: 12}\napiVersion: depot.example/v1\nkind: Widget\n"),
        ("w.yaml", WRITTEN.encode("utf-16")),
        ("w.yaml", WRITTEN.replace("\n", "\r").encode()),
        ("./a b.yaml", WRITTEN.encode()),
        ('a"\u00e9\t.yaml', WRITTEN.encode()),
    ],
)
def test_a_redirected_diff_is_exact(project, name, data):
    (file := project.folder / name).write_bytes(data)
    project.run("fix", name, "--write")
    fixed = file.read_bytes()
    file.write_bytes(data)
    diff = project.run("fix", name).stdout_bytes
    subprocess.run(["git", "apply"], input=diff, cwd=project.folder, check=True)
    assert data != file.read_bytes() == fixed


def test_a_read_only_file_is_left_alone(project, file):
    file.chmod(0o444)
    result = project.run("fix", "w.yaml", "--write")
    assert (result.exit_code, "is read-only" in result.stderr, file.read_text()) == (2, True, WRITTEN)


@pytest.mark.skipif(os.getuid() != 0, reason="only root can make a file that another user owns")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_the_owner_stays(project, file, monkeypatch, may_give_away):
    os.chown(file, 1234, 5678)
    if not may_give_away:
        monkeypatch.setattr(os, "chown", lambda *_: None)
    assert project.run("fix", "w.yaml", "--write").exit_code == 0
    assert (file.stat().st_uid, file.stat().st_gid, file.read_text()) == (
        1234,
        5678,
        WRITTEN.replace("12", "10"),
    )


def test_a_manifest_without_a_namespace_takes_one_step_in_the_one_that_is_given(project):
    stored, written = widget(legacy="x"), widget(legacy="x")
    stored["metadata"]["namespace"] = "chat"
    del written["metadata"]["namespace"]
    files = project.write("w.yaml", written), "--state", project.write("state.yaml", stored)
    assert "warning[namespace-missing]" in project.run("fix", *files).stdout
    assert "namespace-missing" not in project.run("fix", *files, "--write", "--namespace", "chat").stdout
    assert project.read("w.yaml") == [written | {"spec": {"legacy": "x", "owner": "platform"}}]


def test_a_second_run_changes_nothing(project, file):
    project.run("fix", "w.yaml", "--write")
    written = file.stat().st_mtime_ns
    result = project.run("fix", "w.yaml", "--write")
    assert (result.exit_code, file.stat().st_mtime_ns) == (0, written)
    assert "Nothing to fix in 2 checked objects." in result.stdout


def test_with_no_stored_object_it_goes_to_the_final_form(project):
    project.run("fix", "--write", project.write("w.yaml", widget(legacy="x")))
    assert project.read("w.yaml") == [widget(modern="x", owner="platform")]


def test_with_a_stored_object_it_takes_one_step_and_says_that_another_follows(project):
    project.write("w.yaml", widget(legacy="x"))
    project.write("state.yaml", widget(legacy="x"))
    for _ in range(2):
        result = project.run("fix", "--write", "w.yaml", "--state", "state.yaml")
        assert project.read("w.yaml") == [widget(legacy="x", owner="platform")]
        assert "another step follows" in result.stdout
    project.write("state.yaml", *project.read("w.yaml"))
    result = project.run("fix", "--write", "w.yaml", "--state", "state.yaml")
    assert project.read("w.yaml") == [widget(modern="x", owner="platform")]
    assert "another step follows" not in result.stdout


def test_an_object_of_a_new_kind_gets_that_kinds_fixes(project):
    project.write("w.yaml", widget(kind="Gadget", size=12))
    project.run("fix", "--write", "w.yaml", "--state", project.write("state.yaml", widget(kind="Gadget")))
    assert project.read("w.yaml") == [widget(size=10)]


def test_a_fix_does_not_define_an_object_twice(project):
    objects = [widget(kind="Gadget"), widget()]
    result = project.run("fix", "--write", project.write("w.yaml", *objects))
    assert (result.exit_code, "the files define already" in result.stdout) == (1, True)
    assert project.read("w.yaml") == objects


def test_a_shared_anchor_is_left_and_reported(project, file):
    anchored = WRITTEN.replace("spec: {size: 3}", "spec: &shared {size: 30}\nstatus: *shared")
    file.write_text(anchored)
    result = project.run("fix", "w.yaml", "--write")
    assert result.exit_code == 1
    assert "left: Widget fine" in result.stdout
    assert file.read_text() == anchored.replace("12", "10")


def test_what_no_fix_mends_remains_and_fails(project):
    result = project.run("fix", "--write", project.write("w.yaml", widget(size=12, divisor=0)))
    assert result.exit_code == 1
    assert "Made 1 change. Remaining: 1 broken rule." in result.stdout


def at_most(limit):
    return {
        "id": f"at-most-{limit}",
        "expression": f"object.spec.size <= {limit}",
        "fix": f"{{'set': 'spec.size', 'value': {limit}}}",
    }


def test_fixes_of_one_field_do_not_overwrite_each_other(project):
    project.write("policy.yaml", policy("limits", at_most(5), at_most(8)))
    project.run("fix", "--write", "-b", "policy.yaml", project.write("w.yaml", widget(size=12)))
    assert project.read("w.yaml") == [widget(size=5)]


def removing(expression):
    return {
        "id": "parts",
        "forEach": "i in lists.range(size(object.spec.parts))",
        "expression": expression.replace("PARTS", "object.spec.parts"),
        "fix": "{'remove': 'spec.parts[' + string(i) + ']'}",
    }


# Each with the same test in Python.
REMOVALS = {
    "PARTS[i] >= 2": lambda parts, i: parts[i] >= 2,
    "PARTS.filter(part, part == PARTS[i]).size() == 1": lambda parts, i: parts.count(parts[i]) == 1,
    "i == 0 || PARTS[i - 1] <= PARTS[i]": lambda parts, i: i == 0 or parts[i - 1] <= parts[i],
    "i + 1 == size(PARTS) || PARTS[i] + 1 != PARTS[i + 1]": lambda parts, i: (
        [parts[i] + 1] != parts[i + 1 : i + 2]
    ),
    "size(PARTS) <= 3": lambda parts, i: len(parts) <= 3,
}


@pytest.mark.parametrize("expression", REMOVALS)
def test_each_removal_from_a_list_goes_by_what_the_last_one_left(project, expression):
    rng, holds = random.Random(1), REMOVALS[expression]
    lists = [[rng.randrange(5) for _ in range(rng.randrange(60))] for _ in range(12)]
    project.write("w.yaml", *(widget(f"w{number}", parts=parts) for number, parts in enumerate(lists)))
    project.write("policy.yaml", policy("parts", removing(expression)))
    project.run("fix", "--write", "-b", "policy.yaml", "w.yaml")
    for parts in lists:
        while faulty := [i for i in range(len(parts)) if not holds(parts, i)]:
            del parts[faulty[0]]
    assert [each["spec"]["parts"] for each in project.read("w.yaml")] == lists


def test_removals_from_one_list_do_not_each_judge_the_whole_object(project, monkeypatch):
    judged, evaluate = [], Evaluator.evaluate
    monkeypatch.setattr(Evaluator, "evaluate", lambda *given: judged.append(1) or evaluate(*given))
    project.write("policy.yaml", policy("parts", removing("PARTS[i] >= 0")))
    project.run("fix", "--write", "-b", "policy.yaml", project.write("w.yaml", widget(parts=[1, -1] * 100)))
    assert project.read("w.yaml") == [widget(parts=[1] * 100)]
    assert len(judged) < 10


@pytest.mark.parametrize(
    ("fix", "said"),
    [
        ("{'set': 'spec.size', 'value': object.spec.size + 1}", "the fixes of bad never settle"),
        ("{'set': 'spec.size.inner', 'value': 1}", "the fix of bad does not apply"),
        ("{'remove': 'kind'}", "the fix of bad leaves no valid apiVersion, kind or metadata"),
    ],
)
def test_a_faulty_fix_changes_nothing(project, fix, said):
    project.write("policy.yaml", policy("faulty", {"id": "bad", "expression": "false", "fix": fix}))
    result = project.run("fix", "--write", "-b", "policy.yaml", project.write("w.yaml", widget(size=1)))
    assert (result.exit_code, said in result.stdout) == (1, True)
    assert project.read("w.yaml") == [widget(size=1)]


def test_standard_input_gives_a_diff_but_cannot_be_written(project):
    text = yaml.safe_dump(widget(size=12))
    [fix] = project.json("fix", "-", input=text)["fixes"]
    assert (fix["outcome"], fix["rules"]) == ("would fix", ["size-limit"])
    assert "-  size: 12\n+  size: 10\n" in fix["diff"]
    assert project.run("fix", "-", "--write", input=text).exit_code == 2


def test_nothing_is_written_while_the_state_is_unreadable(project, file):
    result = project.run("fix", "w.yaml", "--state", "missing.yaml", "--write")
    assert (result.exit_code, file.read_text()) == (2, WRITTEN)


@pytest.mark.parametrize("layout", ["documents", "list", "json", "one line"])
def test_the_diff_of_many_objects_applies(project, file, layout):
    items = [widget(f"w{n}", size=12 if n % 5 in (0, 1) else 1) for n in range(40)]
    items[3]["spec"]["legacy"] = items[39]["spec"]["legacy"] = "x"
    listing = {"apiVersion": "v1", "kind": "List", "items": items}
    text = {
        "documents": yaml.safe_dump_all(items),
        "list": yaml.safe_dump(listing),
        "json": json.dumps(listing, indent=1),
        "one line": json.dumps(listing),
    }[layout]
    file.write_text(text)
    (fix,) = project.json("fix", "w.yaml", "--write")["fixes"]
    written = file.read_text()
    file.write_text(text)
    subprocess.run(["git", "apply"], input=fix["diff"].encode(), cwd=project.folder, check=True)
    assert file.read_text() == written != text
    if layout != "one line":
        assert sum(line.startswith("- ") and "name" in line for line in fix["diff"].splitlines()) == 0


@pytest.mark.parametrize(
    ("run_in", "path", "applied_in"), [("a", ".", "a"), ("a", ".", "."), ("b", "../a", ".")]
)
def test_the_diff_applies_from_anywhere_above_the_file(project, run_in, path, applied_in):
    top = project.folder
    subprocess.run(["git", "init", "-q", top], check=True)
    for name in "ab":
        (top / name).mkdir()
    (top / "a/w.yaml").write_text(WRITTEN)
    diff = run("fix", path, "-b", BUNDLE, cwd=top / run_in).stdout_bytes
    subprocess.run(["git", "apply"], input=diff, cwd=top / applied_in, check=True)
    assert (top / "a/w.yaml").read_text() == WRITTEN.replace("12", "10")


def test_the_diff_keeps_away_from_a_secret(project, file):
    file.write_text(f"{WRITTEN}  colour: red\n  password: CANARY\n")
    diff = project.run("fix", "w.yaml").stdout_bytes
    subprocess.run(["git", "apply"], input=diff, cwd=project.folder, check=True)
    assert (b"CANARY" in diff, "10" in file.read_text()) == (False, True)


@pytest.mark.parametrize("path", [".", "w.yaml", "linked", "linked/w.yaml"])
def test_a_file_outside_is_written_only_if_it_is_named(project, tmp_path_factory, path):
    (outside := tmp_path_factory.mktemp("outside") / "w.yaml").write_text(WRITTEN)
    (project.folder / "w.yaml").symlink_to(outside)
    (project.folder / "linked").symlink_to(outside.parent)
    result = project.run("fix", path, "--write")
    assert (result.exit_code, "outside the repository" in result.stderr) == (2, True)
    assert outside.read_text() == WRITTEN
    project.run("fix", outside, "--write")
    assert outside.read_text() == WRITTEN.replace("12", "10")
