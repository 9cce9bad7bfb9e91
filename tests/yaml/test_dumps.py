"""The fast reader of large Lists gives what the general one does."""

import json
import random

import pytest

from topoguard.problems import TopoguardError
from topoguard.yaml import documents
from topoguard.yaml.objects import Manifests
from topoguard.yaml.source import Source

SCALARS = ["null", "true", "7", "-0", "1.0", "2.5", "1e3", str(2**53), str(2**63), "1e999", "NaN"]
SCALARS += ['"é"', '"\\ud83d"', '"a\\":null"', '"}]"']


def value(rng, depth=3):
    if not depth or rng.random() < 0.3:
        return rng.choice(SCALARS[:-6] + SCALARS[-4:] if rng.random() < 0.98 else SCALARS)
    if rng.random() < 0.3:
        return f"[{', '.join(value(rng, depth - 1) for _ in range(rng.randrange(3)))}]"
    keys = rng.choices(["a", "b", "conditions", "lastProbeTime"], k=rng.randrange(4))
    return "{" + ",\n".join(f'"{key}": {value(rng, depth - 1)}' for key in keys) + "}"


def listed(*statuses):
    items = (
        f'{{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": "p{i}"}}, "status": {each}}}'
        for i, each in enumerate(statuses)
    )
    return f' {{"apiVersion": "v1", "items": [{" ,".join(items)}], "kind": "List", "metadata": null}}\n'


def read(text, monkeypatch, least, outlines=False):
    monkeypatch.setattr(documents, "_LEAST_DUMP", least)
    manifests = Manifests()
    manifests.add(Source("dump.json", text, outlines=outlines), named=True)
    found = [(repr(each.value), each.locate(("status",))) for each in manifests.documents]
    return found, manifests.problems


@pytest.mark.parametrize("seed", range(4))
def test_values_positions_and_faults_are_the_same(seed, monkeypatch):
    rng = random.Random(seed)
    for _ in range(150):
        text = listed(*(value(rng) for _ in range(rng.randrange(4))))
        text = text[: rng.randrange(len(text))] if rng.random() < 0.1 else text
        assert read(text, monkeypatch, 0) == read(text, monkeypatch, 1 << 30), text


@pytest.mark.parametrize("depth", range(192, 202))
def test_the_limit_on_depth_is_the_same(depth, monkeypatch):
    text = listed("[" * depth + "]" * depth)
    assert read(text, monkeypatch, 0) == read(text, monkeypatch, 1 << 30)


def running(extra):
    metadata = '{"name": "p", "namespace": "n", "ownerReferences": [{"name": "o"}], "labels": %s}'
    spec = '{"nodeName": "a", "affinity": %s, "containers": [{"env": %s}]}'
    status = '{"phase": "Running"}'
    pod = f'{{"apiVersion": "v1", "kind": "Pod", "metadata": {metadata}, "spec": {spec}, "status": {status}}}'
    return f'{{"apiVersion": "v1", "kind": "List", "items": [\n{pod % extra}]}}'


@pytest.mark.parametrize("seed", range(4))
def test_an_outline_is_filled_in_with_the_same(seed, monkeypatch):
    rng = random.Random(seed)
    for _ in range(150):
        labels, affinity, env = (value(rng, 2) for _ in range(3))
        text = running((labels, affinity, env.replace("1e999", "1")))
        assert read(text, monkeypatch, 0, outlines=True) == read(text, monkeypatch, 1 << 30), text


@pytest.mark.parametrize("env", ["1e999", "[" * 200 + "]" * 200], ids=["number", "depth"])
def test_a_fault_beyond_the_outline_is_told_once_the_pod_is_read(env, monkeypatch):
    monkeypatch.setattr(documents, "_LARGEST_LENIENT_JSON", 0)
    text = running(("{}", "{}", env))
    with pytest.raises(TopoguardError) as raised:
        read(text, monkeypatch, 0, outlines=True)
    [problem], [general] = raised.value.problems, read(text, monkeypatch, 1 << 30)[1]
    assert (problem.location.file, problem.location.line) == ("dump.json", 2)
    assert problem.message.removeprefix("invalid JSON: ") in general.message


def test_who_wrote_which_field_is_left_out(monkeypatch):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}
    stored = pod | {"metadata": {"name": "p", "managedFields": [{"manager": "kubelet"}]}}
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": [stored]})
    assert [each for each, _ in read(text, monkeypatch, 0)[0]] == [repr(pod)]
