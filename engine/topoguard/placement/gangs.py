"""Topologies and gangs: the model that libraries translate their kinds into."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta

from topoguard.cel import CelError, Scope
from topoguard.core.call_keys import plain
from topoguard.kube.fields import Json, parse_path, value_at
from topoguard.placement.computed import Computed

Count = Annotated[int, Meta(ge=0)]


class Level(Computed, frozen=True, kw_only=True):
    name: str
    node_label: str


class TopologyRef(Computed, frozen=True, kw_only=True):
    # As Kind.group.
    kind: str
    name: str
    # A gang that brings its own is placed by these, whatever is provided under that name.
    levels: list[Level] | None = None


class ListedDomain(Computed, frozen=True, kw_only=True):
    name: str
    level: str
    # Its members: other domains, and nodes by their names, by regexes and by label selectors.
    domains: list[str] = []
    nodes: list[str] = []
    node_patterns: list[str] = []
    node_selectors: list[dict[str, Any]] = []


class Topology(TopologyRef, frozen=True, kw_only=True):
    levels: list[Level]
    node_selector: dict[str, str] = {}
    # Where no labels say which nodes are in them. The levels' labels are then given to the nodes by these.
    domains: list[ListedDomain] | None = None


class Reserved(Computed, frozen=True, kw_only=True):
    times: Count
    amounts: dict[str, Any]


class Rivals(Computed, frozen=True, kw_only=True):
    pod_label: str
    # Empty for all.
    namespace: str = ""


class Claim(Computed, frozen=True, kw_only=True):
    # That of a ResourceClaimTemplate, unless its `requests` are given.
    name: str
    requests: list[dict[str, Any]] | None = None
    # Whether several pods use one claim.
    shared: bool | None = None


class Hold(Computed, frozen=True, kw_only=True):
    message: str
    hint: str = ""
    path: str = ""
    gate: Literal["pods", "queue"] = "queue"
    # Whether a rule of its bundle says this already.
    is_reported: bool = False


class PodSet(Computed, frozen=True, kw_only=True):
    name: str
    spec: dict[str, Any]
    count: Count
    min_count: Count
    # Where `spec` is written, and the pods' annotations.
    path: str | None = None
    annotations: dict[str, str] | None = None
    labels: dict[str, str] | None = None
    # The claims that its controller adds.
    claims: list[Claim] | None = None
    # Whether `spec` is that of a stored pod, to which the API server has added all that it does.
    admitted: bool | None = None


class Layer(Computed, frozen=True, kw_only=True):
    key: str
    size: Annotated[int, Meta(gt=0)]


class QueuedSet(PodSet, frozen=True, kw_only=True):
    label: str
    # The field that asks for its place.
    at: str
    group: str
    # Node labels.
    required: str
    preferred: str
    layers: list[Layer]
    asks_topology: bool


class Check(Computed, frozen=True, kw_only=True):
    name: str
    classes: list[str]
    defers: bool


class Admission(Computed, frozen=True, kw_only=True):
    """What a queue decides on before the workload has pods, as in demands.py."""

    queues: str
    account: str
    entries: list[str]
    priority: int
    sets: list[QueuedSet]
    least: Count
    uncounted: list[str]
    skips_uncovered: bool
    checks: list[Check]
    refusals: list[Hold]
    holds: list[Hold]
    doubts: list[str]


class Priority(Computed, frozen=True, kw_only=True):
    # The first that exists counts. '' is the cluster's default.
    classes: list[str]
    is_preemptible: bool | None = None


class Gang(Computed, frozen=True, kw_only=True):
    """A node of the tree. It holds further `parts`, or `pods`."""

    label: str
    # What a scheduler that places parts in order sorts it by.
    name: str | None = None
    path: str = ""
    topology: TopologyRef | None = None
    # Of the root: the scheduler, where the pods do not name it, and its queue there.
    scheduler: str | None = None
    queue: str | None = None
    # The part of the cluster that it asks for, where the scheduler has several.
    pool: str | None = None
    priority: Priority | None = None
    admission: Admission | None = None
    # Of the root: what it counts as a user of besides its topology, even once that is gone.
    uses: list[TopologyRef] | None = None
    # Of the root: what its queue must set aside before its pods may start.
    reserves: list[Reserved] | None = None
    # Whether its domain must have room, in sum, for all the pods of its own leaves.
    counts_all: bool | None = None
    # What its provider could not tell, and might keep it from starting.
    doubts: list[str] | None = None
    # Of the root: what its provider never looks at. It leaves the verdict as it is, and `fit` names it.
    unchecked: list[str] | None = None
    # Of the root: what keeps it from starting for now, such as being suspended.
    holds: list[Hold] | None = None
    # Of the root: what keeps it from ever starting.
    refusals: list[Hold] | None = None
    # Of the root: whether a new pod must run before an outdated one may go.
    keeps_old_pods: bool | None = None
    # Of the root: a pattern for the name of its pods' owner, where their labels could be another's too.
    pod_owner: str | None = None
    # Of the root, where its scheduler does not decide that. Pods that are `independent` are of use alone.
    # Those `inTurn` start together, if each finds a place where the ones before it have left one.
    start: Literal["together", "inTurn", "oneByOne", "independent"] | None = None
    # Of the root: whether a condition of the workload tells of a split, so that no finding has to.
    has_split_condition: bool | None = None
    # Of the root: whether its kind has a rule of its own about linked pods that nothing keeps together.
    has_link_rule: bool | None = None
    # Of the root: whether its status says that all its pods run.
    runs: bool | None = None
    # Of the root: the workload, as `Kind namespace/name`, that speaks for it if that is in view.
    part_of: str | None = None
    required: str = ""
    preferred: str = ""
    # Each copy shares its required domain with no other, nor with these pods.
    exclusive: Rivals | None = None
    copies: Count = 1
    min_copies: Count = 1
    # By label, a pattern that the pods of this node match; and the labels that tell its copies apart.
    pod_labels: dict[str, str] = {}
    copy_labels: list[str] = []
    parts: list[Gang] = []
    pods: PodSet | None = None

    def __post_init__(self) -> None:
        if self.parts and self.pods:
            raise ValueError("give either parts or pods")


def checked(model: type[Computed], scope: Scope, kind: str, value: Any) -> list[Json]:
    """One or a list of them, with every default filled in."""
    given = plain(scope, value if isinstance(value, list) else [value])
    named = [{"kind": kind} | each if model is Topology and type(each) is dict else each for each in given]
    try:
        for each in named:
            model.read(each)
    except ValueError as error:
        raise CelError(f"what is provided for {kind} is not a {model.__name__.lower()}: {error}") from None
    return list(map(model.filled, named))


as_gangs, as_topologies = partial(checked, Gang), partial(checked, Topology)


def parts_of(gang: Json) -> Iterator[Json]:
    """Itself, and all below it."""
    yield gang
    for part in gang["parts"]:
        yield from parts_of(part)


def has_pod_terms(spec: Json) -> bool:
    """Whether it may look at the labels of pods."""
    return "affinity" in spec or "topologySpreadConstraints" in spec


def pod_specs(obj: Json, gangs: list[Json]) -> list[Json]:
    """Each once, and as it is written if it is written whole."""
    found: dict[str, Json] = {}
    for pods in (part["pods"] for gang in gangs for part in parts_of(gang) if "pods" in part):
        path, written = pods.get("path", ""), None
        with suppress(ValueError):
            written = value_at(obj, parse_path(path)) if path else None
        spec = written if isinstance(written, dict) and "containers" in written else pods["spec"]
        found.setdefault(path or pods["name"], {"name": pods["name"], "path": path, "spec": spec})
    return list(found.values())
