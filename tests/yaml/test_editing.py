"""Editing in place changes the lines concerned, or refuses."""

import contextlib
import difflib
import io
import json
import random
import re
import sys
from pathlib import Path

import pytest

from tests.yaml import generated
from topoguard.kube.fields import Edit, apply_edits, parse_path
from topoguard.problems import TopoguardError
from topoguard.sources.reading import read_manifests
from topoguard.yaml.editing import edit_file
from topoguard.yaml.hunks import hunks
from topoguard.yaml.splicing import Splicer

HEAD = "apiVersion: v1\nkind: K\n"


def put(path, value):
    return Edit("set", parse_path(path), value)


def remove(path):
    return Edit("remove", parse_path(path))


def move(source, path):
    return Edit("move", parse_path(path), source=parse_path(source))


NEST = move("a.old", "a.pack.new")
CASES = {
    "a scalar keeps its quotes": ("a:   'x'  # c\n", [put("a", "it's")], "a:   'it''s'  # c\n"),
    "an ambiguous word is quoted": ("a: x\n", [put("a", "n")], 'a: "n"\n'),
    "an equal value stays": ("a: 0x10\n", [put("a", 16), remove("b"), move("c", "d")], "a: 0x10\n"),
    "a blank field": ("a:  # c\nb:\n", [put("a.x", 1), put("b", 2)], "a:  # c\n  x: 1\nb: 2\n"),
    "new blocks follow the indentation": (
        "a:\n    l:\n        - 1\n\n# next\nb: {}\n",
        [put("a.m.l", [2]), put("a.l[1]", 3), put("b.c", "x\ny\n")],
        "a:\n    l:\n        - 1\n        - 3\n    m:\n        l:\n            - 2\n\n"
        "# next\nb:\n    c: |\n        x\n        y\n",
    ),
    "a map is set by its differences": (
        "a:\n  x: 1  # c\n  z: 2\n",
        [put("a", {"x": 1, "w": 3})],
        "a:\n  x: 1  # c\n  w: 3\n",
    ),
    "a list is too": ("a:\n- p # 1\n- q # 2\n", [put("a", ["q"])], "a:\n- q # 2\n"),
    "the first key of an item": ("a:\n- x: 1\n  # c\n  z: 2\n", [remove("a[0].x")], "a:\n- # c\n  z: 2\n"),
    "the only key": (
        "a:  # c\n  x: 1\nb:\n- x: 1\n",
        [remove("a.x"), remove("b[0].x")],
        "a: {}  # c\nb:\n- {}\n",
    ),
    "a duplicate key": ("a: 1\nb: 2\na: 3\n", [remove("a")], "b: 2\n"),
    "a flow item that is empty for a moment": (
        "a: [{old: 1}]\n",
        [remove("a[0].old"), put("a[0].new", 2)],
        "a: [{new: 2}]\n",
    ),
    "lines in an item, with no line break at the end": (
        "a:\n- x: 1\n      # c\nb: 1",
        [put("a[0].x", "p\nq\n")],
        'a:\n- x: "p\\nq\\n"\n      # c\nb: 1',
    ),
    "a rename": ("'a':  x # c\nb: 1\n", [move("a", "z")], "'z':  x # c\nb: 1\n"),
    "nesting in place": (
        "a:\n  # above\n  old: 'x'  # c\n  z: 1\n",
        [NEST],
        "a:\n  # above\n  pack:\n    new: 'x'  # c\n  z: 1\n",
    ),
    "nesting a block, first in an item": (
        "l:\n- old: # c\n  - x # d\n  z: 1\n",
        [move("l[0].old", "l[0].pack.new")],
        "l:\n- pack:\n    new: # c\n    - x # d\n  z: 1\n",
    ),
    "joining a map": (
        "a:\n  old: x # c\n  pack:\n    p: 1\n",
        [NEST],
        "a:\n  pack:\n    p: 1\n    new: x # c\n",
    ),
    "joining a flow map": (
        "a:\n  old: 'x' # c\n  pack: {p: 1}\n",
        [NEST],
        "a:\n  pack: {p: 1, new: 'x'}  # c\n",
    ),
    "nesting over a blank": ("a:\n  old: x\n  pack:\n", [NEST], "a:\n  pack:\n    new: x\n"),
    "nesting in flow": ("a: { old: x, z: 1 } # c\n", [NEST], "a: { pack: {new: x}, z: 1 } # c\n"),
    "flow entries": ("a: [1, 2, 3]\n", [remove("a[0]"), remove("a[1]"), put("a[1]", "x,")], "a: [2, 'x,']\n"),
    "flow over lines": (
        "a: {\n  x: 1, # c\n  z: 2 # d\n}\n",
        [put("a.w", 3), remove("a.x")],
        "a: {\n  z: 2, # d\n  w: 3\n}\n",
    ),
    "no final line break": ("a: 1\nb: 2", [remove("b"), put("c.d", 3)], "a: 1\nc:\n  d: 3"),
    "an unused anchor": ("a: &a\n  old: x\n", [NEST], "a: &a\n  pack:\n    new: x\n"),
    "beside a merge": (
        "a: &a {x: 1}\nb:\n  <<: *a\n",
        [put("b.z", 2)],
        "a: &a {x: 1}\nb:\n  <<: *a\n  z: 2\n",
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")])
def test_yaml(read, case, newline, encoding):
    def saved(body):
        return f"# é\n{HEAD}---\nbroken: [\n---\n{HEAD}{body}".replace("\n", newline).encode(encoding)

    before, edits, after = CASES[case]
    edited = edit_file([(read(saved(before)).documents[1], edits)])
    assert edited.refused == []
    assert (edited.before, edited.after) == (saved(before), saved(after))


@pytest.mark.parametrize("layout", [{}, {"indent": 4}, {"indent": "\t"}, {"separators": (",", ":")}])
def test_json_keeps_its_layout(read, layout):
    def listing(*items):
        return json.dumps({"apiVersion": "v1", "kind": "KList", "items": items}, **layout)

    item = {"a": {"old": "x", "z": 1}, "b": {}, "c": 1}
    edits = [NEST, put("b.l", [1, "y"]), remove("c"), put("d", {"e": True})]
    after = {"a": {"pack": {"new": "x"}, "z": 1}, "b": {"l": [1, "y"]}, "d": {"e": True}}
    edited = edit_file([(read(listing(item, item)).documents[1], edits)])
    assert edited.after.decode() == listing(item, after)


@pytest.mark.parametrize("last", ["1", "[&x 1, *x]"])
def test_items_of_a_list(read, last):
    text = f"apiVersion: v1\nitems:\n  - a: 1\n  # two\n  - a: 2\n  - b: {last}\nkind: KList\n"
    edited = edit_file([(document, [move("a", "z")]) for document in read(text).documents])
    assert edited.after.decode() == text.replace("- a:", "- z:")


def test_an_item_that_changes_kind_keeps_its_inherited_version(read):
    (document,) = read("apiVersion: v1\nkind: KList\nitems:\n- a: 1\n").documents
    (edited,) = read(edit_file([(document, [put("kind", "L")])]).after).documents
    assert edited.value == {"apiVersion": "v1", "kind": "L", "a": 1}


@pytest.mark.parametrize(
    ("body", "edit", "reason"),
    [
        (
            "a: &x {old: 1}\nb: *x\n",
            NEST,
            "m.yaml:3:8: cannot edit a.old: it is shared through the anchor &x",
        ),
        ("b: &x {old: 1}\na: *x\n", NEST, "shared through the anchor &x"),
        ("a: {b: &x 1}\nb: *x\n", remove("a"), "shared through the anchor &x"),
        ("b: &x {old: 1}\na: {<<: *x}\n", NEST, "'old' comes from a merge"),
        ("b: &x {old: 1}\na: {<<: *x, old: 2}\n", NEST, "'old' comes from a merge"),
        ("a: 1\n", put("a.b", 1), "a.b cannot exist"),
        ("a: [b: 1]\n", put("a[0].c", 1), "would not read back as intended"),
    ],
)
def test_a_refused_document_stays_whole(read, body, edit, reason):
    first, second = read(f"{HEAD}{body}---\n{HEAD}").documents
    edited = edit_file([(first, [put("z", 1), edit]), (second, [put("z", 1)])])
    ((document, problem),) = edited.refused
    assert document is first
    assert reason in str(problem)
    assert edited.after.decode() == f"{HEAD}{body}---\n{HEAD}z: 1\n"


def test_generated_edits(read):
    def without_nulls(value):
        return json.loads(
            json.dumps(value), object_hook=lambda m: {k: v for k, v in m.items() if v is not None}
        )

    rng, done = random.Random(1), 0
    for _ in range(400):
        write = rng.choice([generated.as_yaml, generated.as_yaml, generated.as_json])
        text = write(rng, {"apiVersion": "v1", "kind": "K", "spec": generated.mapping(rng)})
        (document,) = read(text).documents
        source, other = rng.choices([*generated.paths(document.value["spec"], ("spec",)), ("spec", "a")], k=2)
        path = rng.choice([other, (*other[:-1], "new"), (*source[:-1], "pack", "new")])
        edit = rng.choice(
            [
                Edit("set", path, generated.value(rng)),
                Edit("remove", source),
                Edit("move", path, source=source),
            ]
        )
        try:
            expected = without_nulls(apply_edits(document.value, [edit]))
        except ValueError:
            continue
        edited = edit_file([(document, [edit])])
        assert edited.refused == [], (text, edit)
        assert read(edited.after).documents[0].value == expected
        assert edited.after.startswith(text[: text.index("spec")].encode())
        if edit.op == "move" and path[-1] == "new":
            assert set(re.findall(r"# note \d+", edited.after.decode())) == set(
                re.findall(r"# note \d+", text)
            )
        done += 1
    assert done > 300


def test_many_edits_at_once_mean_what_they_do_one_by_one(read):
    rng, done = random.Random(2), 0
    for _ in range(150):
        write = rng.choice([generated.as_yaml, generated.as_yaml, generated.as_json])
        items = [{**generated.mapping(rng), "inner": [generated.mapping(rng)]} for _ in range(3)]
        text = write(rng, {"apiVersion": "v1", "kind": "K", "spec": {"items": items}})
        (document,) = read(text).documents
        expected, edits = document.value, []
        for _ in range(5):
            source = rng.choice([*generated.paths(expected["spec"], ("spec",)), ("spec", "a")])
            beside = (*source[:-1], "new")
            edit = rng.choice(
                [Edit("set", source, "x"), Edit("remove", source), Edit("move", beside, source=source)]
            )
            with contextlib.suppress(ValueError):
                expected, edits = apply_edits(expected, [edit]), [*edits, edit]
        edited = edit_file([(document, edits)])
        assert edited.refused == [], (text, edits)
        done += read(edited.after).documents[0].value == expected
        assert document.value == read(text).documents[0].value
    assert done == 150


def test_many_edits_give_the_text_that_a_fresh_layout_after_each_would(read, monkeypatch):
    rng = random.Random(3)
    for _ in range(80):
        write = rng.choice([generated.as_yaml, generated.as_yaml, generated.as_json])
        values = [generated.value(rng, rng.randrange(3)) for _ in range(6)]
        spec = {"map": {f"k{number}": each for number, each in enumerate(values)}, "list": values}
        text = write(rng, {"apiVersion": "v1", "kind": "K", "spec": spec})
        (document,) = read(text).documents
        value, edits = document.value, []
        for number in range(12):
            source, other = rng.choices([*generated.paths(value["spec"], ("spec",)), ("spec", "a")], k=2)
            step = other[-1] + 1 if isinstance(other[-1], int) else f"new{number}"
            path = rng.choice([other, (*other[:-1], step), (*source[:-1], "pack", "new")])
            written = Edit("set", path, generated.value(rng, 2))
            edit = rng.choice([written, Edit("remove", source), Edit("move", path, source=source)])
            with contextlib.suppress(ValueError):
                value, edits = apply_edits(value, [edit]), [*edits, edit]
        edited = edit_file([(document, edits)])
        with monkeypatch.context() as patch:
            patch.setattr(Splicer, "_mend", lambda *_: False)
            afresh = edit_file([(document, edits)])
        assert (edited.after, edited.refused) == (afresh.after, afresh.refused), (text, edits)


def test_items_of_a_list_with_aliases_are_edited_or_refused_each_on_its_own(read):
    item = "- apiVersion: v1\n  kind: K\n  a: {}\n  b: {}\n".format
    head = "apiVersion: v1\nkind: List\nitems:\n"
    documents = read(head + item("&one {x: 1}", 1) + item("*one", 1) * 2 + item("{<<: *one}", 1)).documents
    edits = [[put("a.x", 2)], [put("b", 2)], [put("b", 2), put("a.x", 2)], [put("a.y1", 2)]]
    edited = edit_file(list(zip(documents, edits, strict=True)))
    assert [(document.item, problem.message) for document, problem in edited.refused] == [
        (position, "cannot edit a.x: it is shared through the anchor &one") for position in (0, 2)
    ]
    assert edited.after.decode() == (
        head + item("&one {x: 1}", 1) + item("*one", 2) + item("*one", 1) + item("{<<: *one, y1: 2}", 1)
    )


def test_an_item_with_an_alias_that_is_misread_holds_up_no_other(read):
    item = "- apiVersion: v1\n  kind: K\n  a: {}\n  b: 1\n".format
    text = "apiVersion: v1\nkind: List\nitems:\n" + item("&one 1") + item("*one") + "       # deep\n"
    first, second = read(text).documents
    edited = edit_file([(first, [put("b", 2)]), (second, [put("b", "p\nq\n")])])
    assert [document for document, _ in edited.refused] == [second]
    assert edited.after.decode() == text.replace("b: 1", "b: 2", 1)


def test_diff(read):
    edited = edit_file([(read(HEAD + "a: 1").documents[0], [put("a", 2)])])
    assert edited.diff() == (
        "diff --git a/m.yaml b/m.yaml\n--- a/m.yaml\n+++ b/m.yaml\n"
        "@@ -1,3 +1,3 @@\n apiVersion: v1\n kind: K\n"
        "-a: 1\n\\ No newline at end of file\n+a: 2\n\\ No newline at end of file\n"
    )


def test_a_diff_has_the_lines_that_difflib_gives():
    rng = random.Random(4)
    for _ in range(200):
        kinds = rng.choice([3, 30, 3000])
        old = [f"{rng.randrange(kinds)}\n" for _ in range(rng.choice([20, 60, 250]))]
        new = [rng.choice([line, line, *old[:1]]) for line in old if rng.random() < 0.8]
        found, wanted = hunks(old, new, ()), list(difflib.unified_diff(old, new))[2:]
        assert [line for line in found if line[0] != "@"] == [line for line in wanted if line[0] != "@"]


def test_a_long_diff_has_only_the_lines_that_changed():
    rng = random.Random(5)
    for _ in range(20):
        items = [[f"- name: n{number}\n", f"  size: {rng.randrange(3)}\n"] for number in range(400)]
        kept = [item for item in items if rng.random() < 0.5]
        kept.insert(0, kept.pop())
        old, new = ([line for item in each for line in item] for each in (items, kept))
        found = list(hunks(old, new, (), context=len(old)))[1:]
        assert [line[1:] for line in found if line[0] != "+"] == old
        assert [line[1:] for line in found if line[0] != "-"] == new
        assert sum(line[0] == "+" for line in found) <= 2


def test_write_keeps_the_link_and_the_mode(read):
    read(HEAD)
    file, link = Path("m.yaml"), Path("link.yaml")
    file.chmod(0o640)
    link.symlink_to(file)
    edit_file([(read_manifests(["link.yaml"]).documents[0], [put("a", 1)])]).write()
    assert (file.read_text(), file.stat().st_mode & 0o777) == (HEAD + "a: 1\n", 0o640)
    assert link.is_symlink()
    assert sorted(Path().iterdir()) == [link, file]


def test_write_refuses_a_changed_file(read):
    edited = edit_file([(read(HEAD).documents[0], [put("a", 1)])])
    read("# mine")
    with pytest.raises(TopoguardError, match="changed since it was read"):
        edited.write()
    assert [file.read_text() for file in Path().iterdir()] == ["# mine"]


def test_write_refuses_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HEAD.encode())))
    edited = edit_file([(read_manifests(["-"]).documents[0], [put("a", 1)])])
    with pytest.raises(TopoguardError, match="<stdin>: cannot be edited in place"):
        edited.write()
