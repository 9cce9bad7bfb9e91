"""One input's projected objects and indexes, the ways to read them, and which of those a change touches."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from topoguard.core.definitions import Input
from topoguard.kube.fields import Json, value_at
from topoguard.kube.kinds import Query
from topoguard.records import record

# A namespace and a name.
Key = tuple[str, str]
# Hears of each new value, or None, and names the parts of what it keeps that this changes.
Follower = Callable[[Key, Any], Iterable[Hashable]]
_Paths = tuple[tuple[str, ...], ...]
_MOST_PICKS = 16


@record(slots=True)
class Row:
    value: Any
    # Each is an index's name and a key in it.
    entries: tuple[tuple[str, str], ...] = ()
    # Why the object could not be projected. Reading such a row breaks the reader.
    error: str = ""


class Table:
    def __init__(self, source: Input, query: Query | None) -> None:
        self.input = source
        self.query = query
        self.rows: dict[Key, Row] = {}
        self.index: dict[tuple[str, str], set[Key]] = {}
        self.errors: dict[Key, str] = {}
        # The paths into rows that have been read on their own.
        self.picked: set[tuple[str, ...]] = set()
        self.loaded = query is None
        self.served = False
        self.forbidden = False
        # What is kept up to date from the rows, by whatever it was asked for under.
        self.derived: dict[Hashable, Any] = {}
        self._followers: list[Follower] = []
        self._listing: list[Any] | None = None
        # What was picked of each row, so that one more Node does not hold up a review.
        self._picks: dict[_Paths, dict[Key, tuple[str, Json] | None]] = {}

    def listing(self) -> list[Any]:
        if self._listing is None:
            self._listing = self.values(self.rows)
        return self._listing

    def values(self, keys: Iterable[Key]) -> list[Any]:
        # Sorted, so that files, a listing and a watch give rules the same order.
        return [self.rows[key].value for key in sorted(keys)]

    def pick(self, paths: Sequence[tuple[str, ...]]) -> dict[str, Json]:
        self.picked.update(paths)
        if (asked := tuple(paths)) not in self._picks:
            if len(self._picks) >= _MOST_PICKS:
                self._picks.clear()
            self._picks[asked] = {key: _picked(key, row, asked) for key, row in sorted(self.rows.items())}
        picks = self._picks[asked]
        return dict(filter(None, map(picks.__getitem__, sorted(picks))))

    def follow(self, follower: Follower) -> None:
        """It first hears of every row that there is."""
        if follower not in self._followers:
            for key, row in self.rows.items():
                follower(key, row.value)
            self._followers.append(follower)

    @property
    def is_untouched(self) -> bool:
        return not (self.rows or self._followers or self.picked or self._listing is not None)

    def fill(self, rows: dict[Key, Row]) -> None:
        """For the first time."""
        self.rows = rows
        self._picks.clear()
        for key, row in rows.items():
            for entry in row.entries:
                self.index.setdefault(entry, set()).add(key)
            if row.error:
                self.errors[key] = row.error

    def set(self, key: Key, row: Row | None) -> list[TableRead]:
        old = self.rows.get(key)
        # Python takes true for 1 and 1 for 1.0, but rules do not.
        if old == row and repr(old) == repr(row):
            return []
        self._listing = None
        touched = [OneObject(self, key), AllObjects(self)]
        touched += [PickedKey(self, path) for path in self.picked if _part(old, path) != _part(row, path)]
        for paths, picks in self._picks.items():
            if row:
                picks[key] = _picked(key, row, paths)
            else:
                del picks[key]
        for follower in self._followers:
            touched += [DerivedPart(self, part) for part in follower(key, row and row.value)]
        for entry in old.entries if old else ():
            self.index[entry].discard(key)
            if not self.index[entry]:
                del self.index[entry]
            touched.append(IndexEntry(self, *entry))
        for entry in row.entries if row else ():
            self.index.setdefault(entry, set()).add(key)
            touched.append(IndexEntry(self, *entry))
        if row:
            self.rows[key] = row
        else:
            del self.rows[key]
        if self.errors.pop(key, "") or (row and row.error):
            touched.append(TableRead(self))
        if row and row.error:
            self.errors[key] = row.error
        return touched


@record(frozen=True, slots=True)
class TableRead:
    """Any read of a table. Alone it stands for the table's state: loaded, served, and free of errors."""

    table: Table

    def value(self) -> Any:
        return self.table.served


@record(frozen=True, slots=True)
class OneObject(TableRead):
    key: Key

    def value(self) -> Row | None:
        return self.table.rows.get(self.key)


@record(frozen=True, slots=True)
class AllObjects(TableRead):
    def value(self) -> list[Any]:
        return self.table.listing()


@record(frozen=True, slots=True)
class IndexEntry(TableRead):
    index: str
    key: str

    def value(self) -> list[Any]:
        return self.table.values(self.table.index.get((self.index, self.key), ()))


@record(frozen=True, slots=True)
class PickedKey(TableRead):
    path: tuple[str, ...]

    def value(self) -> dict[str, Json]:
        return self.table.pick([self.path])


@record(frozen=True, slots=True)
class DerivedPart(TableRead):
    """As a follower of the table names it."""

    part: Hashable


def _picked(key: Key, row: Row, paths: _Paths) -> tuple[str, Json] | None:
    parts = {path[-1]: part for path in paths if (part := _part(row, path)) is not None}
    return ("/".join(filter(None, key)), parts) if parts else None


def _part(row: Row | None, path: tuple[str, ...]) -> Any:
    return value_at(row.value, path) if row else None
