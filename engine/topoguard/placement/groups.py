"""Pods that no library has a gang for, as workloads of their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Iterator
from dataclasses import field
from typing import Any

import msgspec

from topoguard.core.tables import Key
from topoguard.kube.accelerators import is_accelerator
from topoguard.kube.fields import Json, value_at, whole
from topoguard.kube.kinds import Ref, ref_of
from topoguard.placement.amounts import requests_of
from topoguard.placement.demands import Demand
from topoguard.placement.members import Copy
from topoguard.placement.nodes import Tenant
from topoguard.placement.site import Site, any_of
from topoguard.placement.stored_pods import StoredPods
from topoguard.records import record
from topoguard.wording import counted

# No label can have this key.
_SET = "<pod set>"
_INDEPENDENT = ("Deployment", "ReplicaSet", "DaemonSet")
# In which pods differ that are alike to a scheduler.
_OWN_FIELDS = ("nodeName", "hostname", "containers", "initContainers", "volumes")


@record()
class Group:
    # What it is called after, and the scheduler's record of it.
    subject: Json
    record: Json | None
    pods: dict[Key, Json] = field(default_factory=dict)


def groups_of(stored: StoredPods, site: Site, keys: Collection[Key], taken: Container[Key]) -> list[Group]:
    """The groups of these pods that are gangs or have accelerators. The running pods `taken` are in none."""
    tenants, groups = site.usage().tenants, dict[Ref, Group]()
    pods = {key: pod for key in keys if (pod := stored.outline(key))}
    namespaces = {key[0] for key, pod in pods.items() if _counts(stored, site, pod)}
    sizes = {each.requests for each in tenants.values()}
    with_devices = {each for each in sizes if any(_is_device(site, name) for name, _ in each)}
    namespaces |= {
        key[0] for key, each in tenants.items() if each.has_claims or each.requests in with_devices
    }
    namespaces &= {key[0] for key in pods}
    subjects = {key: stored.subject_of(pod) for key, pod in pods.items() if key[0] in namespaces}
    for key, pod, ref in stored.bound_to(set(subjects.values()), tenants):
        if not (key in taken or tenants[key].leaving):
            subjects[key], pods[key] = ref, pod
    for key, ref in sorted(subjects.items()):
        pod = pods[key]
        if ref not in groups:
            groups[ref] = Group((record := stored.record_of(pod)) or stored.top_of(pod), record)
        groups[ref].pods[key] = pod
    found = [
        each for each in groups.values() if any(_counts(stored, site, pod) for pod in each.pods.values())
    ]
    # People know a workload by its owner, where that has just the one record.
    tops = [{ref_of(top): top for top in map(stored.top_of, each.pods.values())} for each in found]
    owners = Counter(ref for each in tops for ref in each)
    for group, top in zip(found, tops, strict=True):
        if len(top) == 1 and owners[only := next(iter(top))] == 1:
            group.subject = top[only]
        group.pods = {key: whole(pod) for key, pod in group.pods.items()}
    return found


def gang_of(group: Group, stored: StoredPods, site: Site) -> tuple[Json, list[list[Key]]]:
    """With the pods of each of its parts."""
    alike: dict[str, list[Key]] = {}
    for key, pod in group.pods.items():
        alike.setdefault(_likeness(pod, site), []).append(key)
    label = f"the {ref_of(group.subject).kind.name}"
    parts = [_part(group.pods[keys[0]], keys, label if len(alike) == 1 else "") for keys in alike.values()]
    doubts = []
    if group.record:
        record, ref = stored.stored(group.record), ref_of(group.record)
        if not record:
            doubts.append(
                f"the {ref.kind.name} {ref.name} of its pods was not found, and may ask for a topology"
            )
        elif _has_any(record, site.settings.constraint_keys):
            doubts.append(
                f"its {ref.kind.name} {ref.name} asks for a topology, which no selected bundle reads"
            )
    start = {"start": "independent"} if is_independent(group.subject) else {}
    return _node(label, parts=parts, doubts=doubts, **start), list(alike.values())


def is_independent(workload: Json) -> bool:
    """Whether each of its pods is of use alone."""
    return ref_of(workload).kind.name in _INDEPENDENT


def as_one_pod(group: Group, gang: Json, record: Json | None) -> Json:
    """For libraries to read: one of its pods, with the `group` of all as the library `described` has it."""
    sets: list[Json] = [
        {
            "name": pods["name"],
            "label": part["label"],
            "template": {
                "metadata": {key: pods.get(key, {}) for key in ("labels", "annotations")},
                "spec": pods["spec"],
            },
            "path": "",
            "count": pods["count"],
            "admitted": pods["admitted"],
            "podLabels": {_SET: str(number)},
        }
        for number, part in enumerate(gang["parts"])
        for pods in [part["pods"]]
    ]
    described = {"label": gang["label"], "podSets": sets, "isGroup": True, "record": record}
    metadata = {
        key: value
        for key, value in next(iter(group.pods.values()))["metadata"].items()
        if key != "ownerReferences"
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": metadata,
        "spec": sets[0]["template"]["spec"],
        "group": described,
    }


def tenants_of(parts: list[list[Key]], site: Site) -> dict[Key, Tenant]:
    """Those that run, each with the label of its pod set."""
    tenants = site.usage().tenants
    return {
        key: pod._replace(label_keys=(*pod.label_keys, _SET), label_values=(*pod.label_values, str(number)))
        for number, keys in enumerate(parts)
        for key in keys
        if (pod := tenants.get(key))
    }


def running_of(demand: Demand, parts: list[list[Key]], site: Site) -> list[Copy]:
    tenants, gang = site.usage().tenants, Copy(demand.root)
    for position, (part, keys) in enumerate(zip(demand.root.parts, parts, strict=True)):
        if pods := {key: tenants[key] for key in keys if key in tenants}:
            gang.inner[position, ()] = Copy(part, (position,), pods=pods)
            gang.pods |= pods
    return [gang] if gang.pods else []


def _part(pod: Json, keys: list[Key], label: str) -> Json:
    name, metadata = keys[0][1], pod["metadata"]
    pods = {
        "name": name,
        "spec": {key: value for key, value in pod["spec"].items() if key != "nodeName"},
        "count": len(keys),
        "minCount": len(keys),
        "admitted": "creationTimestamp" in metadata,
    }
    pods |= {key: metadata[key] for key in ("labels", "annotations") if isinstance(metadata.get(key), dict)}
    others = f" and {counted(len(keys) - 1, 'pod')} like it" * (len(keys) > 1)
    return _node(label or f"the pod {name}{others}", pods=pods)


def _node(label: str, **fields: Any) -> Json:
    blank: Json = {
        "path": "",
        "required": "",
        "preferred": "",
        "podLabels": {},
        "copyLabels": [],
        "parts": [],
    }
    return {"label": label, "copies": 1, "minCopies": 1, **blank, **fields}


def _likeness(pod: Json, site: Site) -> str:
    spec = pod["spec"]
    containers = [
        [each.get(key) for key in ("resources", "ports", "restartPolicy")]
        for each in _maps(spec, "containers", "initContainers")
    ]
    volumes = [each.get("persistentVolumeClaim") or each.get("ephemeral") for each in _maps(spec, "volumes")]
    shared = {key: spec[key] for key in spec.keys() - _OWN_FIELDS}
    text = msgspec.json.encode([shared, containers, volumes], order="sorted").decode()
    labels = [each for each in _map(pod, "labels").items() if f'"{each[0]}"' in text]
    return f"{text}{sorted(labels)}{_shares(site, pod)}"


def _shares(site: Site, pod: Json) -> list[tuple[str, Any]]:
    """Its annotations that ask for part of a device."""
    sharing = any_of(tuple(site.settings.sharing.get(str(pod["spec"].get("schedulerName")), {}).values()))
    return sorted(each for each in _map(pod, "annotations").items() if sharing.match(each[0]))


def _map(pod: Json, field: str) -> Json:
    written = value_at(pod, ("metadata", field))
    return written if isinstance(written, dict) else {}


def _maps(spec: Json, *fields: str) -> Iterator[Json]:
    return (
        each
        for name in fields
        if isinstance(spec.get(name), list)
        for each in spec[name]
        if isinstance(each, dict)
    )


def _counts(stored: StoredPods, site: Site, pod: Json) -> bool:
    if pod["spec"].get("resourceClaims") or stored.record_of(pod):
        return True
    try:
        asks = [name for name, amount in requests_of(pod["spec"]).items() if amount]
    except (ValueError, TypeError, AttributeError):
        # It may, and its verdict says that it cannot be read.
        return True
    return any(_is_device(site, name) for name in asks) or bool(_shares(site, pod))


def _is_device(site: Site, resource: str) -> bool:
    return "/" in resource and (is_accelerator(resource) or site.is_accelerator(resource))


def _has_any(value: Any, keys: Collection[str]) -> bool:
    if isinstance(value, dict):
        return any(value.get(key) for key in keys) or _has_any(
            [each for key, each in value.items() if key != "metadata"], keys
        )
    return isinstance(value, list) and any(_has_any(each, keys) for each in value)
