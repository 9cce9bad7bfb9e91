"""The quick test of a shape agrees with the walk that says what is wrong."""

import random

import pytest
import yaml

from tests.support import ROOT
from tests.support.engine import load_rules
from tests.support.mutations import mutated, mutations
from topoguard.kube.fitting import fits
from topoguard.kube.kinds import kind_of


@pytest.mark.parametrize("name", ["set", "topology"])
def test_on_edits_of_a_sound_object(name):
    obj = yaml.safe_load((ROOT / "tests/policies/grove/specimens.yaml").read_text())["binding"][name]
    [shape], edits = load_rules(refs=["grove@3"]).shapes[kind_of(obj)], mutations(obj)
    edits += [((*path[:-1], "stray"), 1) for path, _ in edits[::10] if type(path[-1]) is str]
    seen = set()
    for path, value in random.Random(0).sample(edits, min(len(edits), 1000)):
        parts = list(shape.parts(edited := mutated(obj, path, value)))
        is_sound = not any(each.mistyped or each.missing for each in parts)
        is_exact = is_sound and not any(each.unknown for each in parts)
        assert (fits(shape, edited), fits(shape, edited, strictly=True)) == (is_sound, is_exact), (
            path,
            value,
        )
        seen.add((is_sound, is_exact))
    assert len(seen) == 3
