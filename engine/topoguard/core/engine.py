"""What programs, the commands, the webhook and the reconciler all ask: rules over the objects that exist."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime

from topoguard.core.evaluator import Evaluator
from topoguard.core.results import Forbidden, Request, Result
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot, World, keeping_uid
from topoguard.kube.fields import Json, whole
from topoguard.kube.kinds import DEFINITIONS, Kind, Query, Resource, kind_of, ref_of
from topoguard.problems import TopoguardError


def today() -> date:
    return datetime.now(UTC).date()


class Engine(Evaluator):
    """It is not safe for two threads at once."""

    def __init__(self, rules: RuleSet, state: Iterable[Json] | World = ()) -> None:
        world = Snapshot(state) if isinstance(state, Iterable) else state
        super().__init__(rules, world)
        self._discover(places=world is not state)

    def admit(self, obj: Json | None, old: Json | None = None) -> Result:
        if obj is None:
            request = Request("DELETE", None, old and self._placed(old))
        elif old is None:
            request = self.applying(obj)
        else:
            before = self._placed(old)
            request = Request("UPDATE", keeping_uid(self._placed(obj), before), before)
            if request.ref.kind != kind_of(before):
                raise TopoguardError(f"{ref_of(before)} cannot become {request.ref}")
        return self.evaluate(request, today())

    def audit(self, obj: Json) -> Result:
        request = self.auditing(obj)
        try:
            self.view.suppose(self._placed(request.subject))
            return self.run([request], today())[0]
        finally:
            self.view.retract()

    def put(self, obj: Json) -> None:
        placed = self._placed(obj)
        self.store(ref_of(placed), keeping_uid(placed, self.stored(placed)))
        if kind_of(placed) == DEFINITIONS.kind:
            self._discover(places=True)

    def remove(self, obj: Json) -> None:
        self.store(ref_of(self._placed(obj)), None)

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
                objects = self.world(Query(alike[0], outlined=True)) or ()
                tests = [each.only.holds if each.only else bool for each in alike]
                for obj in objects:
                    for holds in tests:
                        if holds(obj):
                            yield whole(obj)
                            break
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
