"""No report repeats a secret value."""

import base64
import json

import pytest
import yaml

from tests.sources.conftest import repo  # noqa: F401
from topoguard.kube.secrets import Masker
from topoguard.yaml.source import Source

FORMATS = ("text", "json", "sarif", "junit", "github", "markdown")
CANARY = "CANARY-hunter2"
CHART = "charts/serving"


def everything_said(repo, *arguments):  # noqa: F811
    return "".join(repo.run("check", *arguments, "-v", "-o", each).output for each in FORMATS)


@pytest.mark.parametrize(
    "text",
    [
        "kind: Secret\ndata:\n  a: CANARY\n",
        "data:\n  a: CANARY\nkind: Secret\n",
        "stringData:\n  a: |\n    CANARY: x\n",
        'stringData:\n  a: "CANARY\n',
        "stringData: {a: b, c: CANARY}\n",
        "env:\n- name: A\n  value: x, CANARY\n",
        "env:\r\n  - value: >\r\n      CANARY\r\n",
        "extraEnv:\n  A: CANARY\n",
        "env:\n  - {name: A, value: 'x, CANARY'}\n",
        "containers: [{env: [{name: A, value: CANARY}]}]\n",
        '{"kind": "Secret", "data": {"a": "x\\"CANARY"}}',
        "db:\n  adminPassword: CANARY\n",
        "secretGenerator:\n- literals:\n  - a=CANARY\n",
    ],
)
def test_a_quoted_line_has_no_secret_and_keeps_its_columns(text):
    shown = Source("a", text).locate(text.index("CANARY")).source_line
    [line] = [each for each in text.splitlines() if "CANARY" in each]
    assert ("CANARY" in shown, len(shown)) == (False, len(line))


@pytest.mark.parametrize(
    "text",
    [
        "kind: ConfigMap\ndata:\n  a: plain\n---\nkind: Secret\n",
        "env:\n- name: plain\n",
        "env: []\nimage: plain\n",
        "tolerations:\n- value: plain\n",
        "secretName: plain\n",
        "password: {{ .Values.plain }}\n",
    ],
)
def test_other_lines_are_quoted_as_they_are(text):
    assert Source("a", text).locate(text.index("plain")).source_line in text.splitlines()


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('got "a\\"b long one"', 'got "***"'),
        ('cannot read `a"b lon...`', "cannot read `***...`"),
        (base64.b64encode(b"root").decode(), "***"),
        ("root is not rooted", "*** is not rooted"),
    ],
)
def test_a_secret_is_known_in_its_other_forms(text, masked):
    assert Masker(['a"b long one', "root"])(text) == masked


def test_a_finding_about_env(repo):  # noqa: F811
    workload = yaml.safe_load((repo.folder / "apps/base/set.yaml").read_text())
    [container] = workload["spec"]["template"]["cliques"][0]["spec"]["podSpec"]["containers"]
    container["env"] = [{"name": "PIN", "value": 73914026}, {"name": "1", "value": CANARY}]
    repo.write("set.json", json.dumps(workload))
    said = everything_said(repo, "set.json")
    assert ("must be a string, not ***" in said, "73914026" in said, CANARY in said) == (True, False, False)


def test_a_rule_that_prints_a_secret(repo):  # noqa: F811
    rule = {"id": "tells", "expression": "false", "messageExpression": "'it is ' + object.stringData.a"}
    spec = {"match": {"resources": [{"apiVersion": "v1", "kind": "Secret"}]}, "rules": [rule]}
    policy = {"apiVersion": "topoguard.io/v1", "kind": "Policy", "metadata": {"name": "own"}, "spec": spec}
    repo.write("rules/own.yaml", yaml.safe_dump(policy))
    repo.write(
        "s.yaml", f"{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{a: {CANARY}}}}}"
    )
    said = everything_said(repo, "s.yaml", "-b", "./rules")
    said += repo.run("plan", "s.yaml", "--state", "topology", "-b", "./rules", "-o", "json").output
    assert ("it is ***" in said, CANARY in said) == (True, False)


def tell(repo, message):  # noqa: F811
    told = {"type": "Told", "cases": [{"status": "False", "reason": "Told", "message": message}]}
    spec = {"match": {"resources": [{"apiVersion": "v1", "kind": "ConfigMap"}]}, "conditions": [told]}
    policy = {"apiVersion": "topoguard.io/v1", "kind": "Policy", "metadata": {"name": "own"}, "spec": spec}
    repo.write("rules/own.yaml", yaml.safe_dump(policy))


def test_a_condition_that_prints_one_for_several_objects(repo):  # noqa: F811
    tell(repo, "${object.data.token}")
    written = "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {{token: {}}}}}"
    repo.write("maps.yaml", "\n---\n".join(written.format(name, CANARY) for name in "ab"))
    said = repo.run("check", "maps.yaml", "-b", "./rules", "-o", "json").output
    assert (said.count('"message": "***"'), CANARY in said) == (2, False)


def test_an_audit_of_one_object_whose_secret_is_none_in_another(repo):  # noqa: F811
    tell(repo, "${object.data.values()}")
    written = "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {0}}}, data: {{{0}: {1}}}}}"
    repo.write("maps.yaml", "\n---\n".join(written.format(name, CANARY) for name in ("note", "token")))
    said = repo.run("audit", "maps.yaml", "-b", "./rules", "--name", "token").output
    assert ("Told: ***" in said, CANARY in said) == (True, False)


@pytest.mark.parametrize(
    "template",
    [
        "{{ fail .Values.dsn }}",
        "{{ fail (b64enc .Values.other) }}",
        "{{ .Values.other }}",
        "{{ fail (toYaml .Values) }}",
    ],
)
def test_what_helm_says(repo, template):  # noqa: F811
    repo.write("more.yaml", f"dsn: {CANARY}-a\nother: {CANARY}-b\n")
    repo.write("topoguard.yaml", f"charts: [{{path: {CHART}, values: [more.yaml]}}]")
    repo.write(f"{CHART}/templates/x.yaml", template)
    said = everything_said(repo, CHART)
    assert ("not-rendered" in said, "CANARY" in said, "Q0FOQVJZ" in said) == (True, False, False)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("kustomization.yaml", f"secretGenerator: [{{name: s, literals: [{CANARY}]}}]"),
        ("kustomization.yaml", f"secretGenerator: [{{name: s, literals: [a={CANARY}, b]}}]"),
        ("s.yaml", f"apiVersion: v1\nkind: Secret\nstringData: {{a: {CANARY}}}\n"),
    ],
)
def test_what_kustomize_says(repo, file, text):  # noqa: F811
    repo.write("own/kustomization.yaml", "resources: [s.yaml]")
    repo.write(f"own/{file}", text)
    said = everything_said(repo, "own", "--strict")
    assert ("not-rendered" in said, "CANARY" in said) == (True, False)


@pytest.mark.parametrize("key", ["data", "stringData"])
def test_a_value_that_flux_takes_from_a_secret(repo, key):  # noqa: F811
    text = f"domain: {CANARY.lower()}"
    data = {"values.yaml": base64.b64encode(text.encode()).decode() if key == "data" else text}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, key: data}
    chart = {"chart": CHART, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    release = {
        "apiVersion": "helm.toolkit.fluxcd.io/v2",
        "kind": "HelmRelease",
        "metadata": {"name": "serving"},
        "spec": {"chart": {"spec": chart}, "valuesFrom": [{"kind": "Secret", "name": "s"}]},
    }
    repo.write("release.yaml", yaml.safe_dump_all([secret, release]))
    said = everything_said(repo, "release.yaml", "charts", "topology")
    assert ("*** is not a level" in said, "hunter2" in said, data["values.yaml"] in said) == (
        True,
        False,
        False,
    )
