"""How the CPU time of a whole command grows with ten times the input."""

import json
import resource
import subprocess
import tempfile
from pathlib import Path

from tests.bench import fleet
from tests.bench.commands import ENABLED, TOPOGUARD, peak_memory, write
from tests.bench.figures import megabytes, row
from tests.support.grove import KEYS

UPGRADE = ["fix", "-b", "grove-upgrade", *ENABLED]


def cpu_seconds(command, wanted, runs):
    """The least of some runs, after one to fill the caches. Each must print `wanted`."""
    taken = []
    for _ in range(runs + 1):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        ran = subprocess.run(command, check=False, capture_output=True, text=True)
        taken.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
        assert ran.returncode in (0, 1), ran.stderr
        assert wanted in ran.stdout, ran.stdout[-2000:]
    return min(taken[1:])


def dump(path, objects):
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)}))
    return path


def cluster(folder, nodes, *more):
    return dump(folder / "state.json", [fleet.fabric(), *map(fleet.node, range(nodes)), *more])


def packed_by(number, cliques, constraint):
    obj = fleet.clique_set(number, cliques)
    obj["spec"]["template"]["podCliqueScalingGroups"] = []
    for clique in obj["spec"]["template"]["cliques"]:
        clique["topologyConstraint"] = dict(constraint)
    return obj


def misspelt(number, cliques):
    return packed_by(number, cliques, {"pack": {"required": "hosts"}})


def outdated(number, cliques):
    return packed_by(number, cliques, {"packDomain": "host"})


def exceptions(folder, count):
    entries = [
        {
            "rule": "domain-is-a-level",
            "object": {"name": f"set-{number}"},
            "reason": "old",
            "expires": "2999-01-01",
        }
        for number in range(count)
    ]
    config = write(
        folder / "config.yaml", [{"apiVersion": "topoguard.io/v1", "kind": "Config", "exceptions": entries}]
    )
    sets = dump(folder / "sets.json", (misspelt(number, 1) for number in range(count)))
    return [
        "check",
        *ENABLED,
        "--config",
        config,
        "--state",
        cluster(folder, 0),
        sets,
    ], f"{count} waived findings"


def findings(folder, count):
    given = write(folder / "set.yaml", [misspelt(0, count)])
    return ["check", *ENABLED, "--state", cluster(folder, 0), given], f"cliques[{count - 1}]"


def fixed_cliques(folder, count):
    given = write(folder / "set.yaml", [outdated(0, count)])
    return [*UPGRADE, "--state", cluster(folder, 0), given], "required: host"


def fixed_list(folder, count):
    sets = [outdated(number, 8) for number in range(count)]
    given = write(folder / "sets.yaml", [{"apiVersion": "v1", "kind": "List", "items": sets}])
    text = given.read_text().replace("namespace: default", "namespace: *space")
    given.write_text(text.replace("*space", "&space default", 1))
    return [*UPGRADE, "--state", cluster(folder, 0), given], "required: host"


def fixing(folder, rule, version, name, **fields):
    kind = {"apiVersion": version, "kind": name}
    spec = {"match": {"resources": [kind]}, "rules": [rule]}
    policy = {"apiVersion": "topoguard.io/v1", "kind": "Policy", "metadata": {"name": "empty"}, "spec": spec}
    given = write(folder / "given.yaml", [{**kind, "metadata": {"name": "big"}, **fields}])
    return ["fix", "-b", write(folder / "policy.yaml", [policy]), given]


def fixed_keys(folder, count):
    rule = {
        "id": "no-data",
        "expression": "size(object.data) == 0",
        "message": "has data",
        "fix": "object.data.map(key, {'remove': 'data.' + key})",
    }
    data = {f"key-{number}": "x" for number in range(count)}
    return fixing(folder, rule, "v1", "ConfigMap", data=data), "+data: {}"


def fixed_items(folder, count):
    rule = {
        "id": "no-old-parts",
        "forEach": "i in lists.range(size(object.spec.parts))",
        "expression": "!object.spec.parts[i].old",
        "message": "is old",
        "fix": "{'remove': 'spec.parts[' + string(i) + ']'}",
    }
    parts = [{"name": f"part-{number}", "old": number % 4 > 0} for number in range(count * 4 // 3)]
    return fixing(folder, rule, "example.com/v1", "Shelf", spec={"parts": parts}), "-  - name: part-1"


def audited_nodes(folder, count):
    return ["audit", *ENABLED, cluster(folder, count, *map(fleet.clique_set, range(10)))], "objects"


def rendered_nodes(folder, count):
    tiers = f"slinky.tiers=[{KEYS['rack']},{KEYS['block']}]"
    return ["render", "-b", "slinky", "--set", tiers, cluster(folder, count)], "SwitchName"


def audited_cliques(folder, count):
    sets = write(folder / "sets.yaml", [fleet.clique_set(number, count) for number in range(200)])
    return ["audit", *ENABLED, "--state", cluster(folder, 256), sets], "200 objects"


def on_a_busy_cluster(*arguments, wanted):
    def prepare(folder, count):
        state = cluster(folder, count, *fleet.busy(count), *map(fleet.clique_set, range(count // 10)))
        return [*arguments, *ENABLED, "--state", state], wanted

    return prepare


# The work, its smaller size, what makes the command and a word of its output, and whether memory is shown.
DIMENSIONS = [
    ("`check` with {:,} exceptions, each matching a finding", 300, exceptions, False),
    ("`check` of one set with {:,} findings", 200, findings, False),
    ("`fix` of one set of {:,} cliques", 20, fixed_cliques, False),
    ("`fix` of a List of {:,} sets, with one anchor", 8, fixed_list, False),
    ("`fix` that removes {:,} keys of one map", 200, fixed_keys, False),
    ("`fix` of {:,} findings that each remove an item of one list", 200, fixed_items, False),
    ("`fit` on {:,} Nodes", 200, on_a_busy_cluster("fit", wanted="set-0"), False),
    ("`tree` on {:,} Nodes", 200, on_a_busy_cluster("tree", wanted="block b0"), False),
    (
        "`plan --drain` of a rack, on {:,} Nodes",
        200,
        on_a_busy_cluster(
            "plan", "--drain", f"{KEYS['rack']}=r0", "--from-set", "topology.enabled=true", wanted="running-0"
        ),
        False,
    ),
    ("`audit` of 200 sets of {:,} cliques", 10, audited_cliques, True),
    ("`audit` of {:,} Nodes", 5000, audited_nodes, True),
    ("`render -b slinky` of {:,} Nodes", 5000, rendered_nodes, True),
]


def measure():
    for work, size, prepare, shows_memory in DIMENSIONS:
        taken, peaks = [], []
        for count, runs in ((10 * size, 1), (size, 3)):
            with tempfile.TemporaryDirectory() as scratch:
                arguments, wanted = prepare(Path(scratch), count)
                taken.append(cpu_seconds([*TOPOGUARD, *arguments], wanted, runs))
                peaks += [peak_memory([*TOPOGUARD, *arguments])] if shows_memory else []
        yield row(work.format(10 * size), taken[0], f"{size:,}", taken[1])
        if peaks:
            yield row("Its peak memory", peaks[0], f"{size:,}", peaks[1], megabytes)
