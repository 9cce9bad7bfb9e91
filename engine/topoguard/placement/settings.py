"""What a bundle tells placement: where to read the cluster, and how its schedulers behave."""

from __future__ import annotations

from typing import Any

from topoguard.core.definitions import Input
from topoguard.placement.computed import Computed


class Scheduler(Computed, frozen=True, kw_only=True):
    """Where a scheduler departs from an ideal packer. `parameters` is the prefix of those that say so."""

    parameters: str = ""
    # It knows no gangs.
    one_by_one: bool = False
    # It places parts by their names, each in the fullest domain that holds it, and never moves one.
    places_in_order: bool = False
    # It finds no domain of a level, if all its nodes share a narrower one.
    needs_breadth: bool = False
    # Its own records of topologies. With none in view, a lone Node is taken for a sample.
    topologies: Input | None = None
    # It sees only the nodes that have the gang's pool in this label, or that lack it if the gang has none.
    pool_label: str = ""
    # What else it asks of a gang, which is not modelled.
    unchecked: str = ""
    # It counts every pod of a constrained part as the largest of them.
    counts_as_largest: bool = False
    # Even a preferred level keeps pods on the nodes that are inside the topology.
    preferred_confines: bool = False
    # It refuses a preferred level that is broader than the required one beside it.
    refuses_broader_preference: bool = False
    # It names a domain by joining its path with this, and takes those of one name for one.
    joins_paths_with: str = ""


class Quota(Computed, frozen=True, kw_only=True):
    """A `refusal` keeps the gang from ever starting. Otherwise it is a limit, or an account."""

    refusal: str = ""
    # Names a quota that could not be checked.
    unseen: str = ""
    label: str = ""
    hint: str = ""
    resource: str = ""
    limit: float = 0
    used: float = 0
    queues: str = ""
    account: str = ""
    # The first that exists counts.
    priority_classes: tuple[str, ...] = ()
    is_preemptible: bool | None = None
    # What it must reserve to be let in: each so many `times` these `amounts`.
    reserves: tuple[dict[str, Any], ...] = ()


class Division(Computed, frozen=True, kw_only=True):
    """How a scheduler divides the cluster among its accounts. It evicts nothing for that."""

    has_limits: bool
    # All accounts draw on the cluster itself, and the guarantees of the others are held back from each.
    is_flat: bool
    # What is wanted beyond the cluster is divided by the accounts' weights.
    is_by_weight: bool
    # A gang first reserves its minimum; and all together only so many times the cluster, unless that is 0.
    reserves: bool
    overcommit: float
    # The pods that have no node yet.
    waiting: Input
    # The accounts that it makes by itself.
    implied: tuple[str, ...]
    # For messages: what holdings are called, and the setting on which all this rests.
    group_kind: str
    basis: str


class Queues(Computed, frozen=True, kw_only=True):
    """A scheduler's accounts, and where to read who holds what of them."""

    name: str
    accounts: tuple[Input, ...]
    # Whether all that there is is the sum of the guarantees.
    is_pooled: bool = False
    reported: Input | None = None
    holdings: Input | None = None
    # The annotation in which a pod names its holding.
    group_annotation: str = ""
    # Of one that charges for pods: their scheduler, and the label that names a stray pod's account.
    scheduler: str = ""
    queue_label: str = ""
    priorities: Input | None = None
    # The classes that it comes with, the priority without one, and the lowest that is never evicted.
    usual_priorities: dict[str, int] = {}
    default_priority: int = 0
    guaranteed_from: int = 0
    # By class, what to do about a ceiling; and by resource, the word for `{}` in that.
    hints: dict[str, str] = {}
    # Of one that reserves room: its classes of nodes, their levels, and the annotations of pods there.
    classes: Input | None = None
    levels: Input | None = None
    seated_annotations: tuple[str, ...] = ()
    # Whether it looks at single nodes even above the level of hosts, and places a slice that is not whole.
    heeds_all_nodes: bool = False
    places_part_slices: bool = False
    # What to add where the answer depends on those two, and they are not known.
    version_hint: str = ""
    division: Division | None = None
    # Of its configuration: what is assumed, what is not modelled, and why it cannot be read.
    assumes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    fault: str = ""

    def __repr__(self) -> str:
        return f"the queues of {self.name}"


class Link(Computed, frozen=True, kw_only=True):
    """A single `resource` that joins nodes, which works only among those with one value of a `label`."""

    resource: str = ""
    label: str = ""
    # What such a set of nodes is called.
    name: str = ""
    # A claim template that is not in view is taken to be for it, if this is in its name.
    usual_name: str = ""


class Record(Computed, frozen=True, kw_only=True):
    """A pod names an object of this kind, which stands for its group, in this `field` of its metadata."""

    api_version: str
    kind: str
    field: str
    key: str
    # The label that tells its gangs apart, if it has several.
    copy_key: str = ""


class Settings(Computed, frozen=True, kw_only=True):
    nodes: Input
    pods: Input
    slices: Input
    claims: Input
    device_classes: Input
    claim_templates: Input
    volume_claims: Input
    runtime_classes: Input
    priority_classes: Input | None = None
    limit_ranges: Input | None = None
    resource_quotas: Input | None = None
    quota_use: Input | None = None
    namespaces: Input | None = None
    volumes: Input | None = None
    storage_classes: Input | None = None
    shared_claims: Input | None = None
    template_makers: Input | None = None
    device_taints: Input | None = None
    node_pools: Input | None = None
    node_groups: Input | None = None
    link: Link = Link()
    records: tuple[Record, ...] = ()
    # The same for a workload whose pods have its name in a label, and other owners in between.
    owners: tuple[Record, ...] = ()
    # And for one of several gangs, where only its pods are in view.
    replicated: tuple[Record, ...] = ()
    # The keys by which a record asks for a place.
    constraint_keys: tuple[str, ...] = ()
    # By DeviceClass, the resource that its devices count as, or '' if they never run short.
    device_resources: dict[str, str]
    # Patterns of resources, and of taints' keys.
    accelerators: tuple[str, ...]
    passing_taints: tuple[str, ...]
    # Whether the API server adds tolerations for devices. If that is not said: labels of nodes where it does.
    tolerates_extended: bool | None
    tolerating_labels: tuple[str, ...] = ()
    # Patterns of the labels that a new node gets without its pool saying so.
    provider_labels: tuple[str, ...] = ()
    # Patterns of the labels and annotations that a scheduler may act on, and of those that are understood.
    scheduler_keys: tuple[str, ...] = ()
    understood_keys: tuple[str, ...] = ()
    schedulers: dict[str, Scheduler]
    sharing: dict[str, dict[str, str]]

    def __repr__(self) -> str:
        return "the settings of placement"
