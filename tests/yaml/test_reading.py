"""Files as people have them give the clean file's objects, or a message that names the cause."""

import io
import json
import os
import sys
from pathlib import Path

import pytest

from topoguard.sources.reading import read_manifests
from topoguard.yaml.folders import find_files

HEAD = "apiVersion: v1\nkind: Pod\n"
CLEAN = HEAD + "metadata:\n  name: é\nspec:\n  size: 1\n"
POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "é"}, "spec": {"size": 1}}
JSON = json.dumps(POD)
UNTYPED = json.dumps({"metadata": POD["metadata"], "spec": POD["spec"]})

TWO_PODS = {
    "plain": f"{CLEAN}---\n{CLEAN}",
    "helm": f"---\n# Source: a\n---\nnull\n--- # b\n{CLEAN}...\n---\n\n{CLEAN}---",
    "crlf": f"{CLEAN}---\n{CLEAN}".replace("\n", "\r\n"),
    "cr": f"{CLEAN}---\n{CLEAN}".replace("\n", "\r"),
    "joined files with marks": f"\ufeff{CLEAN}---\n\ufeff{CLEAN}\ufeff---\n",
    "utf-16-le": f"\ufeff{CLEAN}---\n{CLEAN}".encode("utf-16-le"),
    "utf-16-be": f"\ufeff{JSON}{JSON}".encode("utf-16-be"),
    "blank fields": f"{CLEAN}  a:\n  b: null\nstatus:\n---\n{CLEAN}  <<: {{a: 1}}\n  a: ~\n",
    "json": f"{JSON}\n{json.dumps(POD | {'status': None, 'spec': {'size': 1.0}}, indent=chr(9))}",
    "json among yaml": f"{JSON} # comment\n---\n{JSON}",
    "list": f"apiVersion: v1\nitems:\n- &pod {JSON}\n- *pod\nkind: List\n",
    "typed list": f'{{"apiVersion": "v1", "kind": "PodList", "items": [{UNTYPED}, {UNTYPED}]}}',
    "empty list": f"{CLEAN}---\napiVersion: v1\nkind: List\nitems:\n---\n{CLEAN}",
}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} {'[' * 99}*a{n}{']' * 99}\n" for n in range(20))
FAULTS = {
    "no-break space": CLEAN.replace("kind: ", "kind:\xa0"),
    "remove the Markdown fence": f"```yaml\n{CLEAN}```\n",
    "JSON has no comments": f"// A pod\n{JSON}",
    "m.yaml:4:1: invalid YAML: found character that cannot start any token": HEAD + "spec:\n\ta: 1\n",
    "m.yaml:3:4: invalid YAML: found unexpected end of stream": HEAD + "a: 'open\nb: 1\n",
    "m.yaml:3:5: invalid YAML: control characters": HEAD + "é: a\x01\n",
    "m.yaml:4:1: invalid YAML: text after the end of the document": HEAD + "...\na: 1\n",
    "m.yaml:1:1: invalid YAML: kubectl does not accept % directives": "%YAML 1.2\n---\n",
    "m.yaml:2:7: invalid JSON: expecting value": '{"a":\n  [1, ',
    "m.yaml:2:1: invalid JSON: NaN is not a finite number": JSON + '\n{"a": NaN}',
    "m.yaml:4:9: byte 0xE9 is not valid UTF-8": CLEAN.encode("latin-1"),
    "m.yaml: is binary, UTF-32, or UTF-16 without": CLEAN.encode("utf-16-le"),
    "m.yaml: is binary, UTF-32": CLEAN.encode("utf-32"),
    "m.yaml:1:1: this is an unrendered Helm template": "{{- if .Values.on }}\n" + CLEAN + "{{- end }}\n",
    "m.yaml:3:1: this is an unrendered Helm template": HEAD + "{{- end }}\n",
    "m.yaml:6:10: this is an unrendered Helm template": CLEAN.replace(" 1", " {{ $size }}"),
    "m.yaml:4:9: this is an unrendered Helm template": CLEAN.replace("é", "a-{{ .Release.Name }}"),
    "m.yaml:1:1: expected a Kubernetes object, found a list": f"[{JSON}]",
    "m.yaml:2:1: not a Kubernetes object: 'kind' is missing (is 'Kind' meant": CLEAN.replace("kind", "Kind"),
    "m.yaml:4:9: metadata.name must be a string (put it in quotes)": CLEAN.replace("é", "no"),
    "m.yaml:3:11: metadata must be a map": HEAD + "metadata: a\n",
    "m.yaml:3:32: a List cannot hold a List": HEAD + "items: [{apiVersion: v1, kind: List}]",
    "aliases expand past the limit": BOMB,
    "m.yaml:1:1: nested more than 200 levels": TOWER,
    "nested more than 200 levels deep": "a: " + "[" * 1_000_000,
    "m.yaml:1:401: nested more than 200 levels": "- " * 100_000,
    "m.yaml:201:201: nested more than 200": "".join(f"{' ' * n}a:\n" for n in range(300)),
    "1:1: nested more than 200 levels": '{"a":' * 300 + "1" + "}" * 300,
    "1:1: nested more than 200": '{"a":' * 1_000_000,
}


@pytest.mark.parametrize("form", TWO_PODS)
def test_forms_of_the_same_objects(read, form):
    found = read(TWO_PODS[form])
    assert found.problems == []
    assert [json.dumps(document.value) for document in found.documents] == [JSON, JSON]
    assert all("size" in document.locate(("spec", "size")).source_line for document in found.documents)


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(read, message):
    (problem,) = read(FAULTS[message]).problems
    assert message in str(problem)


def test_a_bad_document_hides_no_other(read):
    found = read(f"{CLEAN}---\na: [\n---\napiVersion: v1\nkind: List\nitems: [7, {JSON}]\n")
    assert [document.value for document in found.documents] == [POD, POD]
    assert [problem.location.line for problem in found.problems] == [8, 12]


def test_half_a_surrogate_pair_is_replaced(read):
    (document,) = read(JSON.replace(r"\u00e9", r"\ud83d\ude00\ud83d")).documents
    assert document.value["metadata"]["name"] == "😀\ufffd"


def test_a_folder(read):
    files = {
        "b/pod.YML": CLEAN,
        "a.json": JSON,
        "config.yaml": "apiVersion: config.example.com/v1\nkind: Configuration\n",
        "Chart.yaml": "apiVersion: v2\nname: chart\n",
        "values.yaml": "- 1\n---\nkind: fast\n",
        "topoguard.yaml": "apiVersion: topoguard.io/v1\nkind: Config\n",
        "untyped.yaml": CLEAN.replace("kind: Pod\n", ""),
        "notes.txt": "[",
        "..data/pod.yaml": CLEAN,
        ".hidden.yaml": "[",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    for link, target in {"b/loop": "..", "b/again.json": "../a.json", "self.yaml": "self.yaml"}.items():
        Path(link).symlink_to(target)
    os.mkfifo("pipe.yaml")
    steps = []
    found = read_manifests([".", "b/pod.YML", "absent"], progress=lambda *step: steps.append(step))
    assert [document.file for document in found.documents] == ["a.json", "b/pod.YML", "config.yaml"]
    assert found.skipped == ["Chart.yaml", "topoguard.yaml", "values.yaml", "values.yaml"]
    assert [problem.location.file for problem in found.problems] == ["self.yaml", "untyped.yaml", "absent"]
    assert steps[-1] == (found.files, 9)
    assert find_files("b")[:2] == [Path("b/again.json"), Path("b/loop/Chart.yaml")]
    assert "'kind' is missing" in read_manifests([".", "Chart.yaml"]).problems[0].message


def test_standard_input_and_the_size_limit(read, monkeypatch):
    def piped():
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
        return read_manifests(["-"])

    assert [(document.file, document.value) for document in piped().documents] == [("<stdin>", POD)]
    monkeypatch.setattr("topoguard.yaml.source.MAX_FILE_BYTES", 10)
    for found in (piped(), read(CLEAN)):
        assert "is larger than the limit" in found.problems[0].message
