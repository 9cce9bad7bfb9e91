"""Most Pods of a cluster only take up room. An outline is the little of one that this depends on.

It is a map with the same values, and a way to read the rest. Only those who ask for outlines get them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any, Literal, TypedDict

import msgspec

from topoguard.kube.fields import Json


def _all_of(names: str) -> Json:
    return dict.fromkeys(names.split(), Any)


# All that placing a pod depends on, of each container.
OF_CONTAINERS = ("name", "resources", "ports", "restartPolicy")
_CONTAINERS = [dict.fromkeys(OF_CONTAINERS, Any)]
_STATUSES = [_all_of("name resources allocatedResources")]
FIELDS: Json = {
    "apiVersion": Literal["v1"],
    "kind": Literal["Pod"],
    "items": Any,  # So that a Pod with a stray `items` is still refused.
    "metadata": _all_of("name generateName namespace labels annotations ownerReferences")
    | _all_of("creationTimestamp deletionTimestamp"),
    "spec": _all_of("nodeName schedulerName priority hostNetwork tolerations affinity overhead")
    | _all_of("resources resourceClaims schedulingGroup")
    | {"containers": _CONTAINERS, "initContainers": _CONTAINERS, "volumes": [{"persistentVolumeClaim": Any}]},
    "status": {"phase": Any, "conditions": [{"reason": Any}]}
    | {"containerStatuses": _STATUSES, "initContainerStatuses": _STATUSES},
}
# The name before a `(` is a function's.
_USE = re.compile(r"(?:([\w.]+)\()?\bobject\b((?:\.\??\w+\b(?!\s*\())*)(,?)")


def outline_of(data: msgspec.Raw) -> Json | None:
    """None for all but a stored Pod that has a node and an owner. Its caller adds the REST."""
    try:
        pod = _decoder()(data)
        is_usual = pod["spec"]["nodeName"] and pod["status"]["phase"] and pod["metadata"]["namespace"]
        return pod if is_usual and pod["metadata"]["ownerReferences"] else None
    except (KeyError, ValueError, msgspec.DecodeError):
        return None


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


@cache
def _decoder() -> Callable[[msgspec.Raw], Json]:
    def typed(kept: Any) -> Any:
        if type(kept) is list:
            return list[typed(kept[0])]  # type: ignore[misc]
        if type(kept) is dict:
            return TypedDict("Part", {key: typed(each) for key, each in kept.items()}, total=False)  # type: ignore[operator]
        return kept

    # No Pod has a fraction, and the readers differ on them.
    return msgspec.json.Decoder(typed(FIELDS), float_hook=int).decode
