"""A gang or a workload without what cannot decide its verdict on an empty cluster, so many have the same."""

from __future__ import annotations

from typing import Any

from topoguard.kube.fields import Json
from topoguard.kube.outlines import OF_CONTAINERS
from topoguard.placement.gangs import has_pod_terms, parts_of


def gist_of(gang: Json) -> Json:
    """The labels of its pods count only if it has terms that look at them."""
    specs = (part["pods"]["spec"] for part in parts_of(gang) if "pods" in part)
    has_terms = any(map(has_pod_terms, specs))
    gist = _part(gang, has_terms)
    if "admission" in gang:
        sets = [_pods(each, has_terms) for each in gang["admission"]["sets"]]
        gist["admission"] = gang["admission"] | {"sets": sets}
    if not has_terms:
        gist.pop("podOwner", None)
    return gist


def _part(part: Json, has_terms: bool) -> Json:
    gist = part.copy()
    if not has_terms:
        gist["podLabels"] = {}
    if "pods" in part:
        gist["pods"] = _pods(part["pods"], has_terms)
    else:
        gist["parts"] = [_part(each, has_terms) for each in part["parts"]]
    return gist


def _pods(pods: Json, has_terms: bool) -> Json:
    gist = pods | {"spec": _spec(pods["spec"])}
    if "labels" in pods and not has_terms:
        gist["labels"] = dict.fromkeys(pods["labels"], "")
    return gist


def _spec(spec: Json) -> Json:
    gist = spec.copy()
    for field in ("containers", "initContainers"):
        if type(containers := spec.get(field)) is list:
            gist[field] = kept = []
            for each in containers:
                kept.append(
                    {key: each[key] for key in OF_CONTAINERS if key in each} if type(each) is dict else each
                )
    return gist


def gist_of_workload(obj: Json, heeded: list[str]) -> Json | None:
    """`heeded` are the starts of the keys that its provider reads. None if its name and labels may count."""
    starts, specs = tuple(heeded), []

    def kept(entries: Json) -> Json:
        return {key: each for key, each in entries.items() if key.startswith(starts)}

    def lean(value: Any) -> Any:
        if type(value) is list:
            return [lean(each) if type(each) is dict else each for each in value]
        if "containers" in value:
            specs.append(value)
            return _spec(value)
        gist = value.copy()
        for key, each in value.items():
            if type(each) is dict:
                gist[key] = dict.fromkeys(each, "") | kept(each) if key == "labels" else lean(each)
            elif type(each) is list:
                gist[key] = lean(each)
        return gist

    written = obj.get("metadata", {})
    metadata = {field: kept(written.get(field) or {}) for field in ("labels", "annotations")}
    gist = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "spec": lean(obj.get("spec") or {})}
    gist["metadata"] = metadata | {"name": "any", "namespace": written.get("namespace", "")}
    return None if any(map(has_pod_terms, specs)) else gist
