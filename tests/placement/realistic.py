"""Made-up clusters and serving workloads of the usual shapes, sized so that many only just fit or fail."""

from tests.support import placement as made


def cluster(rng, blocks=3):
    """Racks of unlike size and use, with some nodes away, and a pool without GPUs."""
    (gpus, size), busyness = rng.choice([(8, 4), (8, 8), (8, 16), (4, 18)]), rng.choice([0, 0.3, 0.6, 0.8])
    objects = [made.node(f"cpu-{number}", None, None, 0) for number in range(3)]
    for block in range(blocks):
        for rack in range(rng.randint(2, 6)):
            for number in range(size - rng.choice([0, 0, 0, 1, 2])):
                name, memory = f"n{block}-{rack}-{number}", f"{1056000000 + rng.randrange(9999) * 4}Ki"
                objects.append(
                    made.node(
                        name,
                        f"r{block}-{rack}",
                        f"b{block}",
                        gpus,
                        cordoned=rng.random() < 0.02,
                        memory=memory,
                    )
                )
                taken = rng.choice([1, 2, gpus // 2, gpus, gpus]) * (rng.random() < busyness)
                requests = {
                    "cpu": f"{rng.randint(500, 4000) + 8000 * taken}m",
                    "memory": f"{rng.randint(900, 9000) + 64000 * taken}Mi",
                }
                objects.append(made.pod(f"on-{name}", name, taken, requests=requests))
    return objects, gpus, size


def workload(rng, name, gpus, size):
    """Prefill and decode, in groups of a leader and workers or as plain cliques, and perhaps a frontend."""

    def clique(role, pods, each, **levels):
        requests = {
            "cpu": rng.choice([4, 8, 10]) * each or 4,
            "memory": f"{rng.choice([32, 64, 100]) * each or 8}Gi",
        }
        return made.clique(role, pods, each, requests=requests, **levels)

    parts = [clique("frontend", rng.randint(1, 3), 0)] * (rng.random() < 0.5)
    for role in ["prefill", "decode", "encode"][: rng.choice([1, 2, 2, 2, 3])]:
        each = rng.choice([1, 2, 4, gpus, gpus])
        level = rng.choice([{"required": "rack"}] * 3 + [{"preferred": "rack"}, {}])
        if rng.random() < 0.6:
            parts += [clique(f"{role}-leader", 1, each), clique(role, rng.randint(1, size - 1), each)]
            parts.append(made.group(f"{role}-leader", role, name=role[:3], copies=rng.randint(1, 6), **level))
        elif each < gpus and rng.random() < 0.3:
            parts.append(clique(role, rng.randint(1, gpus // each), each, required="host"))
        else:
            parts.append(clique(role, rng.randint(1, size), each, **level))
    level = rng.choice([{"required": "block"}] * 3 + [{"required": "rack"}, {"preferred": "block"}, {}])
    return made.workload(*parts, name=name, replicas=rng.randint(1, 3), **level)
