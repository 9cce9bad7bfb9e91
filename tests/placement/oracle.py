"""Random small clusters and sets, and a packer that tries every placement, with none of the engine's code."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count

from tests.support import placement as made

LEVELS = ["block", "rack", "host"]


@dataclass(eq=False)
class Machine:
    name: str
    # None for one that is outside the topology.
    path: tuple | None
    product: str
    tainted: bool
    away: bool
    cpu: int
    gpus: int
    # Each is its cpu and its GPUs.
    tenants: list

    def objects(self):
        block, rack, _ = self.path or (None, None, None)
        labels, taints = {"product": self.product}, ["reserved"] * self.tainted
        yield made.node(self.name, rack, block, self.gpus, labels, taints, self.away, cpu=self.cpu)
        for number, (cpu, gpus) in enumerate(self.tenants):
            yield made.pod(f"{self.name}-{number}", self.name, gpus, requests={"cpu": cpu})

    def free(self, now):
        cpu, gpus = (sum(each[i] for each in self.tenants) * now for i in (0, 1))
        return self.cpu - cpu, self.gpus - gpus


@dataclass(eq=False)
class Pods:
    name: str
    cpu: int
    # Whole, or less than one.
    gpus: Fraction
    product: str | None
    tolerates: bool

    def may_use(self, machine, now):
        selected = self.product in (None, machine.product)
        return selected and (self.tolerates or not machine.tainted) and not (now and machine.away)


@dataclass(eq=False)
class Part:
    required: str | None
    preferred: str | None
    # Parts and Pods, one entry for each copy.
    children: list = field(default_factory=list)

    def pods(self):
        return [
            pod for child in self.children for pod in (child.pods() if isinstance(child, Part) else [child])
        ]


def random_machines(rng):
    machines = []
    for number in range(rng.randint(3, 6)):
        name, cpu, gpus = f"n{number}", rng.choice([4, 8, 8]), rng.choice([0, 2, 4, 4, 4])
        path = (
            None if rng.random() < 0.1 else (rng.choice(["b1", "b1", "b2"]), rng.choice(["r1", "r2"]), name)
        )
        tenants = [(rng.randint(0, 2), rng.randint(0, gpus // 2)) for _ in range(rng.choice([0, 0, 1, 2]))]
        flags = rng.random() < 0.1, rng.random() < 0.1
        machines.append(Machine(name, path, rng.choice("aab"), *flags, cpu, gpus, tenants))
    return machines


def random_set(rng, name, scheduler, shares):
    """A set, and the tree of what it needs to start."""
    numbers = count()

    def levels(chance):
        level = rng.choice(LEVELS) if rng.random() < chance else None
        return (None, level) if rng.random() < 0.2 else (level, None)

    def clique():
        gpus = Fraction(2, 5) if shares and rng.random() < 0.4 else Fraction(rng.choice([0, 1, 1, 2, 3]))
        product = rng.choice([None] * 6 + ["a", "b"])
        pods = Pods(f"c{next(numbers)}", rng.choice([1, 1, 2, 3]), gpus, product, rng.random() < 0.5)
        part = Part(*levels(0.3), [pods] * rng.randint(1, 2))
        spec = {
            "requests": {"cpu": pods.cpu},
            "scheduler": scheduler,
            "tolerations": [{"key": "reserved", "operator": "Exists"}] * pods.tolerates,
        }
        spec |= {"nodeSelector": {"product": product}} if product else {}
        spec |= {"annotations": {"gpu-fraction": "0.4"}} if gpus.denominator > 1 else {}
        return part, made.clique(
            pods.name, len(part.children), int(gpus), part.required, part.preferred, **spec
        )

    loose, grouped = ([clique() for _ in range(rng.randint(least, 2))] for least in (0, 1))
    copies = rng.randint(1, 3 if len(loose) + len(grouped) < 3 else 1 + (len(loose) < 2))
    group = Part(*levels(0.7), [part for part, _ in grouped])
    root = Part(*levels(0.6), [group] * copies + [part for part, _ in loose])
    names = [written["name"] for _, written in grouped]
    members = [written for _, written in loose + grouped]
    members.append(made.group(*names, copies=copies, required=group.required, preferred=group.preferred))
    return made.workload(*members, name=name, required=root.required, preferred=root.preferred), root


def can_place(root, machines, now, is_kai, quota=None):
    """With a `quota` of pods by pod set and machine, only that placement is tried."""
    free = {machine: (*machine.free(now), 0) for machine in machines}
    quota, failed = None if quota is None else Counter(quota), set()

    def domains(part, among):
        if not (part.required or (is_kai and part.preferred)):
            return [among]
        depth = LEVELS.index(part.required) + 1 if part.required else 0
        paths = {machine.path[:depth] for machine in among if machine.path}
        return [tuple(each for each in among if each.path and each.path[:depth] == path) for path in paths]

    def passes_as_largest(part, domain):
        pods = part.pods()
        if not is_kai or not (part.required or part.preferred) or len({pod.gpus > 0 for pod in pods}) > 1:
            return True
        cpu, gpus = max(pod.cpu for pod in pods), max(pod.gpus for pod in pods)

        def whole_pods(cpu_left, gpus_left, places):
            by_gpus = (
                gpus_left * (1 // gpus) + places * (gpus < 1) if 0 < gpus < 1 else gpus and gpus_left // gpus
            )
            return min(cpu_left // cpu, by_gpus if gpus else cpu_left)

        return sum(whole_pods(*free[machine]) for machine in domain) >= len(pods)

    def place(agenda):
        if not agenda:
            return not +(quota or Counter())
        key = (agenda, tuple(free.values()), frozenset((quota or {}).items()))
        if key in failed:
            return False
        (item, among), rest = agenda[0], agenda[1:]
        if isinstance(item, Part):
            inner = (each for each in domains(item, among) if passes_as_largest(item, each))
            found = any(place(tuple((child, domain) for child in item.children) + rest) for domain in inner)
        else:
            found = any(put(item, machine, rest) for machine in among if item.may_use(machine, now))
        failed.add(key)
        return found

    def put(pod, machine, rest):
        before = cpu, gpus, places = free[machine]
        if pod.gpus.denominator == 1:
            after = cpu - pod.cpu, gpus - pod.gpus, places
        else:
            after = (
                (cpu - pod.cpu, gpus, places - 1) if places else (cpu - pod.cpu, gpus - 1, 1 // pod.gpus - 1)
            )
        if min(after) < 0 or (quota is not None and quota[pod.name, machine.name] < 1):
            return False
        free[machine] = after
        if quota is not None:
            quota[pod.name, machine.name] -= 1
        found = place(rest)
        free[machine] = before
        if quota is not None:
            quota[pod.name, machine.name] += 1
        return found

    return place(((root, tuple(machines)),))
