"""Most Pods of a cluster only take up room. An outline is the little of one that this depends on.

It is a map with the same values, and a way to read the rest. Only those who ask for outlines get them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any, Literal, TypedDict

import msgspec
from msgspec import UNSET, Raw

from topoguard.kube.fields import ALIKE, Json


def _all_of(names: str, kind: Any = Raw) -> Json:
    return dict.fromkeys(names.split(), kind)


# All that placing a pod depends on, of each container.
OF_CONTAINERS = ("name", "resources", "ports", "restartPolicy")
_CONTAINERS = [dict.fromkeys(OF_CONTAINERS, Raw)]
_STATUSES = [_all_of("name resources allocatedResources")]
# What is Raw is read once for all the Pods that have the same text.
FIELDS: Json = {
    "apiVersion": Literal["v1"],
    "kind": Literal["Pod"],
    "items": Raw,  # So that a Pod with a stray `items` is still refused.
    "metadata": _all_of("name generateName namespace creationTimestamp deletionTimestamp", str)
    | {"labels": dict[str, str], "annotations": dict[str, str], "ownerReferences": Raw},
    "spec": _all_of("schedulerName priority hostNetwork tolerations affinity overhead")
    | _all_of("resources resourceClaims schedulingGroup")
    | {"nodeName": str, "containers": _CONTAINERS, "initContainers": _CONTAINERS}
    | {"volumes": [{"persistentVolumeClaim": Raw}]},
    "status": {"phase": str, "conditions": [{"reason": Raw}]}
    | {"containerStatuses": _STATUSES, "initContainerStatuses": _STATUSES},
}
# The name before a `(` is a function's.
_USE = re.compile(r"(?:([\w.]+)\()?\bobject\b((?:\.\??\w+\b(?!\s*\())*)(,?)")
_MOST_SHARED = 50_000


def outliner(read: Callable[[bytes], Any]) -> Callable[[Raw], Json | None]:
    """It gives None for all but a stored Pod that has a node and an owner. Its caller adds the REST.

    `read` is for the parts that outlines share, and raises ValueError to have a Pod read in full.
    """
    maps = {"metadata": TypedDict("Metadata", FIELDS["metadata"], total=False)}  # type: ignore[operator]
    fields = {key: _typed(each) for key, each in (FIELDS | maps).items()}
    decode = msgspec.json.Decoder(TypedDict("Pod", fields, total=False)).decode  # type: ignore[operator]
    encode, shared = msgspec.json.encode, lru_cache(_MOST_SHARED)(lambda data: (data, read(data)))

    def outline_of(data: Raw) -> Json | None:
        try:
            pod: Json = decode(data)
            metadata, spec = pod["metadata"], pod["spec"]
            node, affinity, spec.nodeName, spec.affinity = spec.nodeName, spec.affinity, UNSET, UNSET
            pod[ALIKE], (spec, pod["status"]) = shared(encode((spec, pod["status"])))
            pod["spec"] = spec = {**spec, "nodeName": node}
            if affinity is not UNSET:
                spec["affinity"] = shared(bytes(affinity))[1]
            owners = metadata["ownerReferences"] = shared(bytes(metadata["ownerReferences"]))[1]
            is_usual = node not in (UNSET, "") and owners and pod["status"]["phase"] and metadata["namespace"]
            return pod if is_usual and "items" not in pod else None
        except (KeyError, ValueError, RecursionError, msgspec.DecodeError):
            return None

    return outline_of


def suffices_for(expression: str, functions: Collection[str] = ()) -> bool:
    """Whether its text uses `object` only for fields that are all there, or to give it to such a function."""
    for function, path, comma in _USE.findall(expression):
        kept: Any = FIELDS
        for name in re.findall(r"\w+", path):
            if type(kept) is dict:
                kept = kept.get(name, {})
        if type(kept) in (dict, list) and not (function in functions and comma and not path):
            return False
    return True


def _typed(kept: Any) -> Any:
    if type(kept) is list:
        return list[_typed(kept[0])]  # type: ignore[misc]
    if type(kept) is dict:
        fields = [(key, _typed(each), UNSET) for key, each in kept.items()]
        return msgspec.defstruct("Part", fields, gc=False)
    return kept
