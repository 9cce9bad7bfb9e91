"""The front door. Programs, the commands, the webhook and the reconciler all ask an Engine."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, date, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from topoguard.bundle.config import Config
from topoguard.cel import CelError
from topoguard.core.evaluator import Evaluator
from topoguard.core.results import Forbidden, Request, Result
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot, World, keeping_uid
from topoguard.fields import Json
from topoguard.files import as_json, parse_value, read_objects
from topoguard.kinds import DEFINITIONS, Kind, Query, Resource, kind_of, ref_of
from topoguard.loading import Settings, load
from topoguard.problems import Problem, TopoguardError

StrPath = str | PathLike[str]


def today() -> date:
    return datetime.now(UTC).date()


class Engine(Evaluator):
    """Bundles of rules over the objects that exist. It is not safe for two threads at once.

    Within topoguard, `bundles` may be compiled already, and `state` may be files or a watch cache.
    """

    def __init__(
        self,
        bundles: StrPath | Iterable[StrPath] | RuleSet | None = None,
        params: Mapping[str, Any] | None = None,
        state: Iterable[Json] | World = (),
        *,
        feature_gates: Mapping[str, bool] | None = None,
        config: StrPath | None = None,
    ) -> None:
        if isinstance(state, Mapping | str | PathLike | None):
            raise TopoguardError(Problem("state is a list of objects", hint="write state=[obj]"))
        if not all(isinstance(on, bool) for on in (feature_gates or {}).values()):
            raise TopoguardError("each feature gate is True or False")
        world = Snapshot(_each_of(state)) if isinstance(state, Iterable) else state
        if not isinstance(bundles, RuleSet):
            refs = [
                fspath(ref) for ref in ([bundles] if isinstance(bundles, str | PathLike) else bundles or ())
            ]
            written = Config() if config is None else Config.load(Path(config))
            settings = Settings(
                written, refs, parse_value(as_json(dict(params or {})).decode()), feature_gates or {}
            )
            bundles = load(settings, world).rules
        super().__init__(bundles, world)
        self._discover(places=world is not state)

    # The public methods, as docs/python.md describes them.

    @property
    def notes(self) -> list[str]:
        """Such as which version of a bundle was taken, or that one is off."""
        return self.rules.remarks

    def admit(self, obj: Json | None, old: Json | None = None) -> Result:
        """Would it be admitted? As an update of `old`, or else of the stored object. None deletes `old`."""
        if obj is None:
            request = Request("DELETE", None, self._placed(_one(old)))
        elif old is None:
            request = self.applying(_one(obj))
        else:
            before = self._placed(_one(old))
            request = Request("UPDATE", keeping_uid(self._placed(_one(obj)), before), before)
            if request.ref.kind != kind_of(before):
                raise TopoguardError(f"{ref_of(before)} cannot become {request.ref}")
        return self.evaluate(request, today())

    def audit(self, obj: Json) -> Result:
        """Its findings and conditions, as if it were stored. The state does not change."""
        request = self.auditing(_one(obj))
        try:
            self.view.suppose(self._placed(request.subject))
            return self.run([request], today())[0]
        finally:
            self.view.retract()

    def put(self, obj: Json) -> None:
        """Adds an object to the state, or replaces the one with its kind, namespace and name."""
        placed = self._placed(_one(obj))
        self.store(ref_of(placed), keeping_uid(placed, self.stored(placed)))
        if kind_of(placed) == DEFINITIONS.kind:
            self._discover(places=True)

    def remove(self, obj: Json) -> None:
        """Takes the object with this kind, namespace and name out of the state, if it is there."""
        self.store(ref_of(self._placed(_one(obj))), None)

    def gangs(self, obj: Json) -> list[Json]:
        """What a workload asks to have placed together. Empty for a kind that no bundle provides for."""
        request = self.auditing(_one(obj))
        if faults := self.evaluate(request, None).findings:
            raise TopoguardError(Problem(f"{request.ref}: {fault.message}") for fault in faults)
        return self._provided("gangs", request)

    def topologies(self) -> list[Json]:
        """Those in the state, of every kind that a bundle provides for."""
        return self._provided("topologies", None)

    # Requests about objects in files.

    def concerns(self, obj: Json) -> bool:
        """Whether any policy might apply, which spares a look-up of the stored object."""
        resource = self.view.resource(obj)
        return any(policy.concerns(resource) for policy in self.rules.policies)

    def stored(self, obj: Json) -> Json | None:
        resource = self.view.resource(obj)
        named = obj.get("metadata", {}).get("name") or resource.scope == "File"
        return self.world.before.get(resource.placed_ref(ref_of(obj)), Query(resource)) if named else None

    def applying(self, obj: Json) -> Request:
        stored = self.stored(obj)
        placed = keeping_uid(self.view.placed(obj), stored)
        return Request("UPDATE" if stored else "CREATE", placed, stored)

    def deleting(self, obj: Json) -> Request:
        request = self.applying(obj)
        return Request("DELETE", None, request.old_object or request.object)

    def auditing(self, obj: Json) -> Request:
        return Request("AUDIT", self.applying(obj).object)

    def auditing_standalone(self) -> list[Request]:
        policies = (policy for policy in self.rules.policies if policy.rules or policy.outputs)
        return [Request("AUDIT", policy=policy.name) for policy in policies if policy.standalone]

    def auditing_everything(self) -> list[Request]:
        """Every object that a policy matches by kind, and every standalone policy."""
        kinds = self.view.kinds.values()
        resources = [resource for policy in self.rules.policies for resource in policy.audited(kinds)]
        return [Request("AUDIT", obj) for obj in self.existing(resources)] + self.auditing_standalone()

    def existing(self, resources: Iterable[Resource]) -> Iterator[Json]:
        """Each object that one of these covers, in the version of the first of its kind."""
        by_kind: dict[Kind, list[Resource]] = {}
        for resource in resources:
            by_kind.setdefault(resource.kind, []).append(resource)
        for kind, alike in by_kind.items():
            try:
                objects = self.world(Query(alike[0])) or ()
                yield from (obj for obj in objects if any(each.covers(obj) for each in alike))
            except Forbidden:
                if not all(each.optional for each in alike):
                    raise
                self.view.withheld.add(kind)

    def _discover(self, places: bool) -> None:
        """With `places`, the state then holds each object under the name that `put` and `remove` give it."""
        # A watch cache hears of kinds from the API server instead.
        if not isinstance(self.world, Snapshot):
            return
        for policy in self.rules.policies:
            self.view.kinds |= policy.discover(self.world, self.view.resource)
        for _, written in self.world.written() if places else ():
            placed = {ref: self._placed(obj) for ref, obj in written.items() if obj}
            if any(ref != ref_of(obj) for ref, obj in placed.items()):
                for ref, obj in placed.items():
                    self.store(ref, None)
                    self.store(ref_of(obj), obj)

    def _placed(self, obj: Json) -> Json:
        resource = self.view.resource(obj)
        # An input that is declared by its groups takes their kinds to be namespaced.
        if resource.scope is None and resource.kind.group in self.rules.groups:
            resource = replace(resource, scope="Namespaced")
        return resource.placed(obj)

    def _provided(self, name: str, request: Request | None) -> list[Json]:
        try:
            # A copy, since the view may keep the value.
            return deepcopy(list(self.compute(self.rules.provided[name], request)))
        except CelError as error:
            raise TopoguardError(
                Problem(f"cannot tell the {name}: {error.message}", hint=error.hint)
            ) from None


def _each_of(values: Iterable[object]) -> list[Json]:
    return [obj for value in values for obj in read_objects(value)]


def _one(value: object) -> Json:
    if len(objects := read_objects(value)) != 1:
        raise TopoguardError(f"expected one Kubernetes object, found {len(objects)}")
    return objects[0]
