"""The checks of node labels are quiet on healthy clusters, and sharp on faulty ones."""

import pytest

from tests.support.grove import KEYS, topology
from tests.support.placement import node, rack

NVLINK = "nvidia.com/gpu.clique"
OTHER_POOL = topology("block", "host", name="nvlink")
OTHER_POOL["spec"]["levels"].insert(1, {"domain": "nvl", "key": NVLINK})


def blocks(names, size=4):
    """By block, the names of its racks."""
    return [
        node(f"{b}-{r}-{n}", r, b) for b, racks in names.items() for r in racks.split() for n in range(size)
    ]


UNIQUE = blocks({"b1": "rack-1 rack-2", "b2": "rack-3 rack-4"})
CPUS = [node(f"cpu-{n}", None, "b1" if n else None, 0) for n in range(9)]


def findings(state, *options):
    results = state.json("audit", *options)["results"]
    return [(each["rule"], each["message"]) for result in results for each in result["findings"]]


@pytest.mark.parametrize(
    "objects",
    [
        UNIQUE + CPUS,
        CPUS,
        blocks({"b1": "r1 r2 r3", "b2": "r1 r2 r3"}),
        blocks({"b1": "r1 r2"}, 18) + blocks({"b2": "r1 r2"}),
        blocks({"b1": "r1", "b2": "r1", "b3": "r1"}),
        [*blocks({"b1": "rowa-1"}), node("new", "rowb-1")],
        blocks({"b1": "r1 r2", "b2": "r1 r2"}, 1),
        blocks({"b1": "r1 r2 r3 r4 r5 r6", "b2": "r1"}),
        [*blocks({"b1": "r1 r2 r3", "b2": "r1 r2"}), node("new", "r3", "b2")],
        [*UNIQUE, node("new", "rack-5"), node("newer", "rack-11"), node("newest", "rack-1a")],
        [
            *blocks({"b1": "rack-a east racka 1-11"}),
            *(node(f"n{name}", name) for name in ("rack-b", "west", "rackb", "11-1")),
        ],
        blocks({"b1": "a1f3.1 a1f3.2", "b2": "77c0.1"}),
        [*UNIQUE, OTHER_POOL, *rack("nvl", labels={KEYS["rack"]: None, NVLINK: "a.1"})],
        [*UNIQUE, topology("block", "host", name="coarse"), *rack("small", labels={KEYS["rack"]: None})],
    ],
    ids=[
        "a CPU pool",
        "no GPU node at all",
        "rack names repeat",
        "in a smaller block",
        "with one rack each",
        "the next row",
        "with one node each",
        "a new block",
        "a new rack in it",
        "new racks",
        "letters and words",
        "dots",
        "a topology for each pool",
        "a coarser one",
    ],
)
def test_quiet(cluster, objects):
    assert findings(cluster(objects)) == []


@pytest.mark.parametrize(
    ("objects", "rule", "words"),
    [
        (
            [*CPUS, node("lost", None)],
            "nodes-have-level-key",
            "1 of 17 GPU nodes lacks the label example.com/rack: lost",
        ),
        ([node("blank", "")], "nodes-have-level-key", "blank"),
        (
            [node("stray", "rack-3")],
            "no-stray-nodes",
            "rack rack-3 has 4 nodes in block b2, but 1 in b1: stray",
        ),
        ([node("stray", "rack-3", "B2")], "no-stray-nodes", "but 1 in B2: stray"),
        (
            blocks({"b1": "rack-3"}, 3),
            "domain-has-one-parent",
            "rack rack-3 is under more than one block: b1, b2",
        ),
        (blocks({"b2": "r9", "b3": "r9"}, 2), "domain-has-one-parent", "b2, b3"),
        (blocks({"x.y": "z", "x": "y.z"}), "domain-names-distinct", "x.y/z, x/y.z"),
        *(
            (
                [node("typo", name)],
                "domain-name-not-a-typo",
                f"node typo is alone in rack {name}, and 4 nodes are in rack-1",
            )
            for name in ("Rack-1", "rack1", "rack_1", "rack-01", "rakc-1", "rck-1", "rack-l", "racks-1")
        ),
    ],
)
def test_sharp(cluster, objects, rule, words):
    [found] = findings(cluster(UNIQUE, objects))
    assert (found[0], words in found[1]) == (rule, True)


def test_a_node_that_is_in_no_pools_topology_is_named_under_the_nearest(cluster):
    pool = rack("nvl", labels={KEYS["rack"]: None, NVLINK: "a.1"})
    state = cluster(UNIQUE, OTHER_POOL, pool, node("lost", None, None, labels={NVLINK: "a.1"}))
    found = {each["object"]["name"]: len(each["findings"]) for each in state.json("audit")["results"]}
    assert found == {"grove-topology": 0, "nvlink": 1}


def test_a_parameter_scopes_the_nodes(cluster):
    state = cluster(
        UNIQUE, node("lab", None, labels={"pool": "lab"}), node("cpu", None, gpus=0, labels={"pool": "cpu"})
    )
    assert findings(state, "--set", "placement.nodeSelector=pool notin (lab,cpu)") == []
    assert (
        "lacks the label example.com/rack: cpu"
        in findings(state, "--set", "placement.nodeSelector=pool=cpu")[0][1]
    )
    assert "must be a label selector" in state.run("audit", "--set", "placement.nodeSelector=a b").stderr


def test_json_names_every_node_and_text_a_few(cluster):
    names = [f"lost-{number:02}" for number in range(12)]
    state = cluster(UNIQUE, [node(name, None) for name in names])
    [finding] = state.json("audit")["results"][0]["findings"]
    assert (finding["names"], finding["message"].endswith(", ".join(names))) == (names, True)
    assert "lost-04 and 7 more" in state.run("audit").stdout


def test_one_stray_node_does_not_hide_levels_in_the_wrong_order(cluster):
    state = cluster(UNIQUE, node("stray", "rack-3"), topology("rack", "block", "host"))
    assert [rule for rule, _ in findings(state)][-2:] == ["levels-nest-as-nodes-do", "no-stray-nodes"]
