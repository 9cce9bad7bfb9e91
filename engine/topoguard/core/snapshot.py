"""Where objects come from, and the source that changes only when told: files, over a listing or nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Protocol

from topoguard.kube.fields import Json, whole
from topoguard.kube.kinds import Kind, Query, Ref, ref_of

# Answers a query with its objects, or None if the kind is not served. May raise Unreadable.
Source = Callable[[Query], Iterable[Json] | None]


class World(Protocol):
    """A source that also has whole objects by name, and can be told of a change."""

    # Whether it has all that a cluster has, so that what is not found does not exist.
    is_cluster: bool

    @property
    def before(self) -> World:
        """Without the change that is being checked, if there is one."""

    def __call__(self, query: Query) -> Iterable[Json] | None: ...
    def serves(self, query: Query) -> bool: ...
    def get(self, ref: Ref, query: Query) -> Json | None: ...
    def store(self, ref: Ref, obj: Json | None) -> None: ...


class Snapshot:
    """Of two objects with one identity, the later counts."""

    def __init__(self, objects: Iterable[Json] = (), base: Source | None = None) -> None:
        self.before, self.is_cluster = self, getattr(base, "is_cluster", False)
        self._base = base
        # If no cluster lies beneath it, a field selector saves nothing.
        self._is_in_memory: bool = getattr(base, "_is_in_memory", base is None)
        self._changes: dict[Kind, dict[Ref, Json | None]] = {}
        self._answers: dict[Query, dict[Ref, Json] | None] = {}
        for obj in objects:
            ref = ref_of(obj)
            if (alike := self._changes.get(ref.kind)) and ref not in alike:
                alike[ref] = obj
            else:
                self.store(ref, obj)

    @classmethod
    def proposing(cls, state: Source, objects: Iterable[Json], deleted: Iterable[Json] = ()) -> Snapshot:
        """The state as it would be after a change."""
        before = cls(base=state)
        after = cls(objects, before)
        after.before = before
        for obj in deleted:
            after.store(ref_of(obj), None)
        return after

    def __call__(self, query: Query) -> Iterable[Json] | None:
        answer = self._answer(query)
        return (
            None if answer is None else answer.values() if query.outlined else [*map(whole, answer.values())]
        )

    def serves(self, query: Query) -> bool:
        return self._answer(query) is not None

    def get(self, ref: Ref, query: Query) -> Json | None:
        obj = (self._answer(query) or {}).get(ref)
        return whole(obj) if obj and not query.outlined else obj

    def store(self, ref: Ref, obj: Json | None) -> None:
        changes = self._changes.setdefault(ref.kind, {})
        stored = changes.pop(ref, None)
        changes[ref] = obj and keeping_uid(obj, stored)
        for query, answer in self._answers.items():
            if answer is not None and query.resource.kind == ref.kind:
                _change(answer, query, ref, obj)

    def written(self) -> list[tuple[Kind, dict[Ref, Json | None]]]:
        """Kind by kind, the objects that were given, here and in the snapshots beneath."""
        return [*(self._base.written() if isinstance(self._base, Snapshot) else ()), *self._changes.items()]

    def _answer(self, query: Query) -> dict[Ref, Json] | None:
        if query in self._answers:
            return self._answers[query]
        broader = replace(query, field_selector="")
        if query.field_selector and (self._is_in_memory or broader in self._answers):
            self._answers[query] = self._answer(broader)
        else:
            listed, changes = self._listed(query), self._changes.get(query.resource.kind, {})
            answer = dict(listed or {})
            takes_all = query.resource.scope == "Namespaced" and not (query.namespace or query.name)
            for ref, obj in changes.items():
                if takes_all and obj and ref.namespace and ref not in answer:
                    answer[ref] = obj
                else:
                    _change(answer, query, ref, obj)
            self._answers[query] = None if listed is None and not changes else answer
        return self._answers[query]

    def _listed(self, query: Query) -> dict[Ref, Json] | None:
        if isinstance(self._base, Snapshot):
            return self._base._answer(query)
        listed = self._base(query) if self._base else ()
        return None if listed is None else {ref_of(obj): obj for obj in listed}


def _change(answer: dict[Ref, Json], query: Query, written: Ref, obj: Json | None) -> None:
    ref = query.resource.placed_ref(written)
    stored = answer.pop(ref, None)
    if obj and query.selects(ref):
        answer[ref] = keeping_uid(query.resource.placed(obj), stored)


def keeping_uid(obj: Json, stored: Json | None) -> Json:
    """A manifest applied over a stored object stays that object, and so keeps what it owns."""
    uid = stored and whole(stored).get("metadata", {}).get("uid")
    return {**whole(obj), "metadata": {"uid": uid, **obj.get("metadata", {})}} if uid else obj
