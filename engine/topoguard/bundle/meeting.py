"""The built-in bundles that turn on by what a run meets."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain

from topoguard.bundle import builtin
from topoguard.core.results import Unreadable
from topoguard.core.snapshot import Source
from topoguard.kube.fields import ALIKE, Json, whole
from topoguard.kube.kinds import Kind, Query, Resource, kind_of


def met_by(objects: Iterable[Json], cluster: Source | None = None) -> list[str]:
    by_kind: dict[Kind, list[Json]] = {}
    for obj in objects:
        by_kind.setdefault(kind_of(obj), []).append(obj)
    alike = {str(kind): found for kind, found in by_kind.items()}
    text_of = cache(lambda kind: repr(_words_of(alike[kind]) if kind == "Pod" else alike[kind]))
    met = []
    for name, spec in builtin.specs().items():
        if "metBy" in spec:
            written = (text_of(kind) for kind in builtin.kinds_for(name) if kind in alike)
            stored = _listed(cluster, spec["metBy"].get("listing", ())) if cluster else ()
            if any(re.search(spec["metBy"]["pattern"], text) for text in chain(written, map(repr, stored))):
                met.append(name)
    return met


def _words_of(pods: Iterable[Json]) -> Json:
    """There are too many to search. What they ask for shows in these names, which most have in common."""
    words: Json = {}
    schedulers, seen = set(), set()
    for pod in pods:
        try:
            metadata, spec = pod["metadata"], pod["spec"]
            words.update(metadata.get("labels", ()))
            words.update(metadata.get("annotations", ()))
            words.update(spec)
            if (alike := pod.get(ALIKE)) and alike in seen:
                continue
            seen.add(alike)
            schedulers.add(spec.get("schedulerName"))
            for container in spec["containers"]:
                for each in container.get("resources", {}).values():
                    words.update(each if type(each) is dict else ())
        except (AttributeError, KeyError, TypeError, ValueError):
            words[repr(whole(pod))] = None
    return dict.fromkeys(words) | {"": [{"schedulerName": name} for name in schedulers]}


def _listed(cluster: Source, kinds: Iterable[Json]) -> Iterator[Json]:
    for each in kinds:
        with suppress(Unreadable):
            yield from cluster(Query(Resource.of(each["apiVersion"], each["kind"]))) or ()
