"""The audit of a topology walks every Node, so it must be repeated only for a change that can matter."""

import random
from functools import partial

import pytest

from tests.bench import fleet
from tests.support.engine import engine_of
from topoguard.core.dependencies import Readers
from topoguard.core.engine import today
from topoguard.kube.fields import Edit, apply_edits
from topoguard.kube.kinds import ref_of
from topoguard.placement import survey as answers
from topoguard.placement.api import SearchDue, Searcher

AMOUNTS, GPU = ("status", "allocatable"), "nvidia.com/gpu"
NO_GPUS = [Edit("remove", ("status", key, GPU)) for key in ("allocatable", "capacity")]


@pytest.mark.parametrize(
    ("edits", "repeats"),
    [
        ([Edit("set", (*AMOUNTS, "memory"), "900Gi")], False),
        ([Edit("set", ("spec", "unschedulable"), True)], False),
        (NO_GPUS, True),
        ([Edit("remove", ("metadata", "labels", fleet.TRAY))], True),
        ([Edit("set", ("metadata", "name"), "another")], True),
    ],
)
def test_which_changes_of_a_node_repeat_the_survey(monkeypatch, edits, repeats):
    state = [fleet.fabric(), *map(fleet.node, range(4))]
    engine = engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, state)
    request, readers = engine.auditing(fleet.fabric()), Readers(engine.view)
    readers.record("topology", engine.evaluate(request, today()).reads)
    surveys, survey = [], answers.survey
    monkeypatch.setattr(answers, "survey", lambda *given: surveys.append(1) or survey(*given))

    changed = apply_edits(fleet.node(0), edits)
    readers.touch(engine.store(ref_of(changed), changed))
    readers.is_current("topology")
    assert bool(surveys) == repeats


def test_a_survey_in_steps_starts_again_if_a_node_changes_meanwhile():
    state = [fleet.fabric(), *map(fleet.node, range(40))]
    engine = engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, state)
    searcher, audit = Searcher(), partial(engine.audit, fleet.fabric())
    lacking = apply_edits(fleet.node(0), [Edit("remove", ("metadata", "labels", fleet.TRAY))])
    for changes in ([lacking], []):
        with pytest.raises(SearchDue) as due:
            searcher.evaluating(audit)
        assert sum(1 for _ in due.value.steps) > 5
        for each in changes:
            engine.put(each)
    assert [each.rule for each in searcher.evaluating(audit).findings] == ["nodes-have-level-key"]


def test_a_survey_after_changes_is_that_of_a_new_engine():
    def engine_with(nodes):
        return engine_of(["grove@3", "grove-safety"], {"topology.enabled": True}, [fleet.fabric(), *nodes])

    def said(engine):
        return [(each.message, each.names) for each in engine.audit(fleet.fabric()).findings]

    rng, nodes = random.Random(0), {number: fleet.node(number) for number in range(40)}
    engine = engine_with(nodes.values())
    assert not said(engine)
    for turn in range(1, 31):
        node = fleet.node(number := rng.randrange(50))
        if turn % 3:
            key = rng.choice([fleet.TRAY, fleet.KEYS["rack"], fleet.KEYS["block"]])
            node["metadata"]["labels"][key] = rng.choice(["", "r0", "R1", "t3", "b1"])
            engine.put(node)
            nodes[number] = node
        elif nodes.pop(number, None):
            engine.remove(node)
        if turn % 10 == 0:
            assert said(engine) == said(engine_with(nodes[each] for each in sorted(nodes))) != []
