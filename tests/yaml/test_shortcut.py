"""The line-by-line reader gives exactly what the parser gives, or declines."""

import json
import random
import re

import pytest

from tests.support import shared
from tests.yaml import generated
from topoguard.yaml import lines as yaml_lines
from topoguard.yaml.events import YamlReader
from topoguard.yaml.folders import find_files
from topoguard.yaml.values import KUBECTL, MANIFEST, STRICT


def share_taken(texts, dialect):
    taken = 0
    for text in texts:
        try:
            quick = yaml_lines.read_lines(text, 0, len(text), dialect)
        except yaml_lines.Doubt:
            continue
        assert json.dumps(quick) == json.dumps(YamlReader(text, dialect).read()), text
        taken += 1
    return taken / len(texts)


def test_real_files():
    files = [file.read_text(encoding="utf-8") for file in find_files(shared("."))]
    documents = [text for file in files for text in re.split(r"(?m)^---.*\n", file)]
    assert share_taken(documents, MANIFEST) > 0.8


@pytest.mark.parametrize("dialect", [KUBECTL, MANIFEST, STRICT], ids=["kubectl", "manifest", "strict"])
def test_generated_and_damaged_documents(dialect, monkeypatch):
    monkeypatch.setattr(yaml_lines, "_BLOCK_SIZE", 20)
    monkeypatch.setattr(yaml_lines, "_MAX_REMEMBERED", 500)
    rng = random.Random(repr(dialect))
    texts = [generated.as_yaml(rng, generated.mapping(rng)) for _ in range(300)]
    assert share_taken(texts, dialect) > 0.4
    assert share_taken([generated.damaged(rng, text) for text in texts * 10], dialect) > 0.1
