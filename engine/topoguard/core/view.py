"""What exists, as rules see it. Files, a listing and the watch cache all fill this one class."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import nullcontext
from operator import length_hint
from typing import Any

from topoguard.cel import DEFAULT_BUDGET, CelError
from topoguard.core.defaulting import Preparer
from topoguard.core.definitions import Definition, Input
from topoguard.core.frame import Frame
from topoguard.core.reads import Memo, ReadKey
from topoguard.core.results import Request, Unreadable
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import World
from topoguard.core.tables import Key, Row, Table, TableRead
from topoguard.garbage import no_collections
from topoguard.kube.fields import Json, whole
from topoguard.kube.kinds import DEFINITIONS, Kind, Query, Ref, Resource, kind_of, ref_of
from topoguard.problems import Notice

_MAX_MEMOS = 20_000
# Only a table of so many is filled rarely enough for `no_collections`.
_MANY_OBJECTS = 20_000
# No rule can make more than a thousand distinct cached calls, however cheap each one is.
_LEAST_MEMO_COST = DEFAULT_BUDGET // 1000


class View:
    """An input is filled from `world` when first read, unless `listed` has already completed it.

    Methods that change the view return the read keys that they touched.
    """

    def __init__(self, rules: RuleSet, world: World) -> None:
        self.params, self.is_cluster = rules.params, world.is_cluster
        # The kinds in view, as a cluster or their CustomResourceDefinitions name them.
        self.kinds: dict[Kind, Resource] = {}
        # Objects that are in view for now without being stored, and the rows that they stand in for.
        self.supposed: dict[Ref, Json] = {}
        # The kinds that optional inputs had no right to read.
        self.withheld: set[Kind] = set()
        self.constants: dict[Any, Any] = {}
        self._displaced: dict[tuple[Table, Key], Row | None] = {}
        self._rules, self._world = rules, world
        self.preparer = Preparer(rules, world, self.resource)
        self._tables: dict[tuple[Input, Kind | None], Table] = {}
        self._by_kind: dict[Kind, list[Table]] = {}
        self._memos: dict[tuple[Definition, Hashable], Memo] = {}
        self._memos_by_read: dict[ReadKey, set[tuple[Definition, Hashable]]] = {}
        # By the identity of each object, which is kept so that no other can get that.
        self._projected: dict[Input, dict[int, tuple[Json, Key, Row | None]]] = {}
        self.shares_projections = False
        for declared in rules.inputs:
            self.table(declared)

    @property
    def is_empty(self) -> bool:
        """Whether no input that was read has held an object."""
        return not any(table.rows for table in self._tables.values())

    def notices(self) -> Iterator[Notice]:
        if kinds := ", ".join(sorted(map(str, self.withheld))):
            yield Notice("forbidden", f"not read, since the cluster does not let you list them: {kinds}")

    def resource(self, obj: Json) -> Resource:
        known = self._rules.resources.get(kind_of(obj))
        return self.discovered(known or Resource.of(obj["apiVersion"], obj["kind"]))

    def placed(self, obj: Json) -> Json:
        return self.resource(obj).placed(obj)

    def discovered(self, resource: Resource) -> Resource:
        found = self.kinds.get(resource.kind)
        return Resource(resource.kind, resource.version, found.plural, found.scope) if found else resource

    def table(self, declared: Input, resource: Resource | None = None) -> Table:
        """`resource` picks one kind of an input that is declared by its groups."""
        key = (declared, resource.kind if resource else None)
        if key not in self._tables:
            query = Query(resource) if resource else declared.query
            self._tables[key] = Table(declared, query)
            if query:
                self._by_kind.setdefault(query.resource.kind, []).append(self._tables[key])
        return self._tables[key]

    def disable(self, declared: Input) -> None:
        """It stays empty, whatever is stored."""
        if query := (table := self.table(declared)).query:
            self._by_kind[query.resource.kind].remove(table)
            self._tables[declared, None] = Table(declared, None)

    def withhold(self, table: Table) -> Table:
        """An empty stand-in for one that there is no right to read."""
        assert table.query
        self.withheld.add(table.query.resource.kind)
        stand_in = Table(table.input, None)
        stand_in.forbidden = True
        return stand_in

    def load(self, table: Table) -> None:
        assert table.query
        objects = (self._world.before if table.input.before_change else self._world)(table.query)
        if table.is_untouched:
            self._fill(table, objects or ())
            table.loaded, table.served = True, objects is not None
            self.touch([TableRead(table)])
        else:
            refs = set()
            for obj in objects or ():
                refs.add(ref := ref_of(obj))
                self._set([table], ref, obj)
            self._complete([table], None if objects is None else refs)
        for ref, obj in self.supposed.items():
            self._suppose([table], ref, obj)

    def store(self, ref: Ref, obj: Json | None) -> set[ReadKey]:
        if ref.kind == DEFINITIONS.kind:
            self.preparer.forget()
        return self._set(self._by_kind.get(ref.kind, ()), ref, obj)

    def suppose(self, obj: Json) -> set[ReadKey]:
        """It stays in view until `retract`."""
        self.supposed[ref := ref_of(obj)] = obj
        return self._suppose(self._by_kind.get(ref.kind, ()), ref, obj)

    def retract(self) -> set[ReadKey]:
        touched = [read for (table, key), row in self._displaced.items() for read in table.set(key, row)]
        self.supposed.clear()
        self._displaced.clear()
        return self.touch(touched)

    def listed(self, query: Query, refs: Collection[Ref] | None) -> set[ReadKey]:
        """`refs` were all stored, and nothing else that `query` selects exists. None: it is not served."""
        return self._complete(self._within(query), refs)

    def unlisted(self, query: Query) -> set[ReadKey]:
        """What is known of `query` can no longer be trusted: readers go to the source again."""
        tables = [table for table in self._within(query) if table.loaded]
        for table in tables:
            table.loaded = False
        return self.touch(map(TableRead, tables))

    def memo(self, definition: Definition, arguments: tuple[Any, ...], arguments_key: Hashable = ()) -> Memo:
        """A value that depends on inputs alone is computed once per change to what it read."""
        name = (definition, arguments_key)
        if known := self._memos.get(name):
            return known
        with Frame(self, Request("AUDIT")) as frame:
            try:
                value = definition.program.run(frame, *arguments)
            except CelError as error:
                value = error
            cost = max(DEFAULT_BUDGET - frame.fuel, _LEAST_MEMO_COST)
        memo = Memo(definition, arguments, arguments_key, value, frame.reads.all_keys(), cost, frame.credited)
        if isinstance(value, Unreadable):
            return memo
        if max(len(self._memos), len(self._memos_by_read)) >= _MAX_MEMOS:
            self._memos.clear()
            self._memos_by_read.clear()
        self._memos[name] = memo
        for key in memo.keys:
            self._memos_by_read.setdefault(key, set()).add(name)
        return memo

    @property
    def memos(self) -> list[Memo]:
        """The oldest first."""
        return list(self._memos.values())

    def _within(self, query: Query) -> list[Table]:
        return [
            table
            for table in self._by_kind.get(query.resource.kind, ())
            if table.query
            and query.selects(Ref(query.resource.kind, table.query.namespace, table.query.name))
        ]

    def _suppose(self, tables: Iterable[Table], ref: Ref, obj: Json) -> set[ReadKey]:
        tables = [table for table in tables if table.loaded and not table.input.before_change]
        for table in tables:
            if table.query and table.query.selects(ref):
                self._displaced.setdefault((table, ref[1:]), table.rows.get(ref[1:]))
        return self._set(tables, ref, obj)

    def _set(self, tables: Collection[Table], ref: Ref, obj: Json | None) -> set[ReadKey]:
        touched: list[TableRead] = []
        if obj and tables:
            obj = self.preparer.held(obj)
        with Frame(self, Request("AUDIT", obj)) as frame:
            for table in tables:
                if table.query and table.query.selects(ref):
                    is_meant = obj and table.query.resource.covers(obj)
                    touched += table.set(ref[1:], self._project(table.input, frame) if is_meant else None)
        return self.touch(touched)

    def _fill(self, table: Table, objects: Iterable[Json]) -> None:
        """As `_set` for each, where nothing has read the table and so nothing needs to be told."""
        assert table.query
        source, query, known = table.input, table.query, self._projected.setdefault(table.input, {})
        rows = {}
        sparing = no_collections() if length_hint(objects) >= _MANY_OBJECTS else nullcontext()
        with Frame(self, Request("AUDIT")) as frame, sparing:
            for obj in objects:
                if not (found := known.get(id(obj))):
                    ref, row = ref_of(obj), None
                    if query.selects(ref) and query.resource.covers(held := self.preparer.held(obj)):
                        frame.turn_to(held)
                        row = self._project(source, frame)
                    found = obj, ref[1:], row
                    if self.shares_projections:
                        known[id(obj)] = found
                if found[2]:
                    rows[found[1]] = found[2]
            table.fill(rows)

    def share_projections(self, other: View) -> None:
        self.shares_projections = other.shares_projections = True
        other._projected = self._projected

    def _project(self, source: Input, frame: Frame) -> Row | None:
        """The row for the frame's object, or None if the filter leaves it out."""
        frame.refuel()
        try:
            if source.filter and not frame.holds(source.filter):
                return None
            value = source.projection.run(frame) if source.projection else frame["object"]
            if not source.indexes:
                return Row(value)
            entries = {
                (name, key) for name, index in source.indexes.items() for key in _keys(index.run(frame))
            }
            return Row(value, tuple(sorted(entries)))
        except CelError as error:
            faults = self._rules.shape_findings(whole(frame["object"]))
            cause = faults[0].message if faults else error.message
            return Row(None, error=f"inputs.{source.name} cannot read {ref_of(frame['object'])}: {cause}")

    def _complete(self, tables: Iterable[Table], refs: Collection[Ref] | None) -> set[ReadKey]:
        kept = {(ref.namespace, ref.name) for ref in refs or ()}
        touched: list[TableRead] = []
        for table in tables:
            for key in table.rows.keys() - kept:
                touched += table.set(key, None)
            if (table.loaded, table.served) != (True, refs is not None):
                table.loaded, table.served = True, refs is not None
                touched.append(TableRead(table))
        return self.touch(touched)

    def touch(self, keys: Iterable[ReadKey]) -> set[ReadKey]:
        """Forgets the shared values that read these."""
        touched = set(keys)
        for key in touched:
            for name in self._memos_by_read.pop(key, ()):
                self._memos.pop(name, None)
        return touched


def _keys(indexed: Any) -> list[str]:
    keys = indexed if isinstance(indexed, list) else [indexed]
    if not all(isinstance(key, str) for key in keys):
        raise CelError("an index must give a string or a list of strings")
    return keys
