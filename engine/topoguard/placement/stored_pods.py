"""Pods as they are stored: those that wait, and whose each one is."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from topoguard.core.results import Unreadable
from topoguard.core.snapshot import World
from topoguard.core.tables import Key
from topoguard.kube.fields import REST, Json, value_at, whole
from topoguard.kube.kinds import Kind, Query, Ref, Resource, kind_of, ref_of
from topoguard.placement.settings import Record
from topoguard.placement.site import Site

PODS = Resource.of("v1", "Pod")
_COMPOSITES = Resource.of("scheduling.k8s.io/v1alpha3", "CompositePodGroup")
_IN_SPEC = "schedulingGroup"
_HASH = "pod-template-hash"
_MOST_OWNERS = 8


class StoredPods:
    def __init__(self, world: World, site: Site) -> None:
        self._world, self._site, self._query = world, site, site.table("pods").query
        self._hidden: set[Kind] = set()
        self._telling = {_HASH, *(each.key for each in (*site.settings.records, *site.settings.owners))}
        self._subjects: dict[bytes, Ref] = {}

    @cached_property
    def waiting(self) -> dict[Key, Json]:
        def waits(pod: Json) -> bool:
            has_ended = value_at(pod, ("status", "phase")) in ("Succeeded", "Failed")
            return not (
                has_ended or value_at(pod, ("spec", "nodeName")) or "deletionTimestamp" in pod["metadata"]
            )

        query = Query(PODS, field_selector="spec.nodeName=", outlined=True)
        pods = self._world.before(query) if self._query else ()
        # An outline is of a Pod that has a node.
        others = (pod for pod in pods or () if REST not in pod and isinstance(pod.get("spec"), dict))
        return {ref_of(pod)[1:]: pod for pod in others if waits(pod)}

    def get(self, key: Key) -> Json | None:
        return self.waiting.get(key) or self.bound(key)

    def bound(self, key: Key) -> Json | None:
        return (pod := self.bound_outline(key)) and whole(pod)

    def outline(self, key: Key) -> Json | None:
        """As `get`, but it may have only what tells whose it is and what it asks for."""
        return self.waiting.get(key) or self.bound_outline(key)

    def bound_outline(self, key: Key) -> Json | None:
        return self._world.get(Ref(PODS.kind, *key), self._query) if self._query else None

    def bound_to(self, subjects: Collection[Ref], among: Container[Key]) -> Iterator[tuple[Key, Json, Ref]]:
        """The outline of each of those pods that has one of these subjects, and that."""
        namespaces = {each.namespace for each in subjects}
        for pod in (subjects and self._query and self._world(self._query)) or ():
            # Any outline is sound enough to ask, and its key takes longer than its subject.
            is_sound = REST in pod or ref_of(pod)[1:] in among
            if (
                is_sound
                and pod["metadata"].get("namespace") in namespaces
                and (ref := self.subject_of(pod)) in subjects
                and (key := ref_of(pod)[1:]) in among
            ):
                yield key, pod, ref

    def subject_of(self, pod: Json) -> Ref:
        """Its record, or else its top. It is worked out once for all that have the same to go by."""
        metadata = pod["metadata"]
        marks = [metadata.get("namespace"), metadata.get("ownerReferences"), pod["spec"].get(_IN_SPEC)]
        for field in ("labels", "annotations"):
            if type(each := metadata.get(field)) is dict:
                for name in self._telling.intersection(each):
                    marks += field, name, each[name]
        if known := self._subjects.get(likeness := msgspec.json.encode(marks)):
            return known
        if (subject := self.record_of(pod) or self.top_of(pod)) is not pod:
            self._subjects[likeness] = ref_of(subject)
        return ref_of(subject)

    def belonging_to(self, ref: Ref, keys: Iterable[Key]) -> set[Key]:
        """Those of these pods that are this object, or have it as their record or as an owner."""

        def belongs(pod: Json) -> bool:
            owner = value_at(pod, ("metadata", "ownerReferences", 0), {})
            above = filter(None, [pod, self.record_of(pod), self.top_of(pod)])
            return (owner.get("kind"), owner.get("name")) == (ref.kind.name, ref.name) or ref in map(
                ref_of, above
            )

        return {
            key for key in keys if key[0] == ref.namespace and (pod := self.outline(key)) and belongs(pod)
        }

    def record_of(self, pod: Json) -> Json | None:
        """A reference to its scheduler's record of its group, or of the largest that holds that."""
        record = self._named_by(pod, self._site.settings.records)
        for _ in range(_MOST_OWNERS if record and kind_of(record).group == _COMPOSITES.kind.group else 0):
            assert record
            if not (parent := value_at(self.stored(record), ("spec", "parentCompositePodGroupName"))):
                break
            record = _named(_COMPOSITES.api_version, _COMPOSITES.kind.name, str(parent), pod)
        return record

    def _named_by(self, pod: Json, kinds: Sequence[Record]) -> Json | None:
        for each in kinds:
            if name := value_at(
                pod, ("spec" if each.field == _IN_SPEC else "metadata", each.field, each.key)
            ):
                return _named(each.api_version, each.kind, str(name), pod)
        return None

    def top_of(self, obj: Json) -> Json:
        """Its topmost controller, or as much as is known of that, or else itself."""
        if named := self._named_by(obj, self._site.settings.owners):
            obj = self.stored(named) or named
        for _ in range(_MOST_OWNERS):
            written = value_at(obj, ("metadata", "ownerReferences"))
            owners = [each for each in written if isinstance(each, dict)] if isinstance(written, list) else []
            if not (owner := min(owners, key=lambda each: not each.get("controller"), default=None)):
                break
            kind, name = str(owner.get("kind")), str(owner.get("name"))
            # This spares a listing of all ReplicaSets.
            suffix = f"-{value_at(obj, ('metadata', 'labels', _HASH))}"
            if kind == "ReplicaSet" and name.endswith(suffix):
                kind, name = "Deployment", name.removesuffix(suffix)
            obj = _named(str(owner.get("apiVersion", "v1")), kind, name, obj)
            obj = self.stored(obj) or obj
        return obj

    def stored(self, named: Json) -> Json | None:
        if (kind := kind_of(named)) == PODS.kind:
            return self.get(ref_of(named)[1:])
        with suppress(Unreadable):
            query = _all_of(named["apiVersion"], named["kind"])
            return None if kind in self._hidden else self._world.get(ref_of(named), query)
        self._hidden.add(kind)
        return None


def scheduler_says(pod: Json) -> str:
    conditions: Any = value_at(pod, ("status", "conditions"))
    for each in conditions if isinstance(conditions, list) else ():
        if isinstance(each, dict) and (each.get("type"), str(each.get("status"))) == (
            "PodScheduled",
            "False",
        ):
            return str(each.get("message") or each.get("reason") or "PodScheduled is False")
    return ""


@lru_cache(maxsize=256)
def _all_of(api_version: str, kind: str) -> Query:
    return Query(Resource.of(api_version, kind, scope="Namespaced"))


def _named(api_version: str, kind: str, name: str, beside: Json) -> Json:
    metadata = {"name": name, "namespace": ref_of(beside).namespace}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}
