"""What the API server does to an object before a webhook sees it, done for those that come from files."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from topoguard.core.results import Finding, Request, Result, Skip, Unreadable
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot, World
from topoguard.kube.fields import Json
from topoguard.kube.fitting import fits
from topoguard.kube.kinds import DEFINITIONS, OWN_KINDS, Kind, Query, Resource, kind_of
from topoguard.kube.refusals import Refusal, Unchecked
from topoguard.kube.shapes import unknown_fields

if TYPE_CHECKING:
    from topoguard.kube.custom_kinds import CustomKind

_NEWER = "if your version does have this field, give its CustomResourceDefinition with --state or --live"


class Preparer:
    def __init__(self, rules: RuleSet, world: World, resource_of: Callable[[Json], Resource]) -> None:
        self._rules, self._resource_of = rules, resource_of
        # A watch cache holds only what a server has prepared, and detection goes by what is written.
        self._world = world if isinstance(world, Snapshot) and rules.own_types else None
        self._custom: dict[tuple[Kind, bool], CustomKind | None] = {}
        self._unread: dict[Kind, str] = {}

    def forget(self) -> None:
        """A definition has changed."""
        self._custom.clear()

    def prepared(self, request: Request) -> Request:
        if request.review or not self._world:
            return request
        obj, old = request.object, request.old_object
        new = obj and (self.held(obj) if request.operation == "AUDIT" else self._defaulted(obj, False))
        stored = old and self.held(old, before=True)
        return request if new is obj and stored is old else replace(request, object=new, old_object=stored)

    def held(self, obj: Json, before: bool = False) -> Json:
        """As a cluster holds it, or did `before` the change that is being checked."""
        return obj if not self._world or _comes_from_a_cluster(obj) else self._defaulted(obj, before)

    def refusals(self, written: Request, prepared: Request, result: Result, is_exact: bool) -> list[Finding]:
        """Why `kubectl apply` would fail before any policy is asked. What is skipped goes to `result`."""
        obj = prepared.object
        if not obj or written.review or not self._world:
            return []
        if written.operation == "AUDIT" and _comes_from_a_cluster(obj):
            return []
        found = list(self._check(obj, prepared.old_object, is_exact))
        result.skipped += dict.fromkeys(Skip(*each) for each in found if isinstance(each, Unchecked))
        return [Finding.of(each) for each in found if isinstance(each, Refusal)]

    def custom_kind(self, obj: Json, before: bool = False) -> CustomKind | None:
        """What its definition says, if that is in view."""
        key = (kind_of(obj), before)
        if key not in self._custom:
            self._custom[key] = self._look_up(self._resource_of(obj), before)
        return self._custom[key]

    def _check(self, obj: Json, old: Json | None, is_exact: bool) -> Iterator[Refusal | Unchecked]:
        kind = kind_of(obj)
        custom = self.custom_kind(obj)
        if custom:
            yield from custom.refusals(obj, old, self._rules.reencoded.get(kind))
            return
        if kind in self._unread:
            yield Unchecked("the definition's schema", self._unread[kind])
        for shape in () if is_exact else self._rules.shapes.get(kind, ()):
            if not fits(shape, obj, strictly=True):
                yield from unknown_fields(shape.parts(obj), _NEWER * (kind.group not in OWN_KINDS))

    def _defaulted(self, obj: Json, before: bool) -> Json:
        if custom := self.custom_kind(obj, before):
            schema = custom.schema(obj["apiVersion"].rpartition("/")[2])
        else:
            schema = self._rules.own_types.get(f"{obj['apiVersion']}/{obj['kind']}")
        defaulted: Json = schema.defaulted(obj) if schema else obj
        return defaulted

    def _look_up(self, resource: Resource, before: bool) -> CustomKind | None:
        group = resource.kind.group
        if not self._world or resource.scope == "File" or resource.kind.name in OWN_KINDS.get(group, ()):
            return None
        world = self._world.before if before else self._world
        # A guessed plural can be wrong, so those in files are tried by their own names.
        written = (ref.name for kind, refs in world.written() if kind == DEFINITIONS.kind for ref in refs)
        for name in dict.fromkeys([f"{resource.plural}.{group}", *written]) if group else ():
            try:
                found = world(Query(DEFINITIONS, name=name)) if name.endswith(f".{group}") else None
            except Unreadable as error:
                self._unread[resource.kind] = error.message
                found = [
                    obj
                    for _, refs in world.written()
                    for ref, obj in refs.items()
                    if obj and ref.name == name
                ]
            for definition in found or ():
                from topoguard.kube.custom_kinds import CustomKind, defined_kind  # Most runs have none.

                if defined_kind(definition) == resource.kind:
                    return CustomKind(definition, self._rules.own_types)
        return None


def unsaid(refusals: Sequence[Finding], findings: Sequence[Finding]) -> list[Finding]:
    """Those that no finding covers: a rule has better words for the fault, and its own exceptions."""
    if not refusals:
        return []
    places = {each.field_path for each in findings}
    denied = [each.field_path for each in findings if each.severity == "error"]
    holding = {path[:length] for path in denied for length in range(1, len(path) + 1)}
    return [
        each
        for each in refusals
        if each.broken
        or not (each.field_path in holding or (each.rule == "unknown-field" and each.field_path in places))
    ]


def _comes_from_a_cluster(obj: Json) -> bool:
    return bool(obj.get("status")) or "resourceVersion" in obj.get("metadata", ())
