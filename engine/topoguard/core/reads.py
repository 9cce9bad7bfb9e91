"""What an evaluation leaves behind: what it read and, if asked, what its expressions gave."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import field
from typing import Any

from topoguard.cel import CelError, Program
from topoguard.core.definitions import Definition
from topoguard.core.tables import Table, TableRead
from topoguard.kube.kinds import Kind, Ref
from topoguard.records import record

# What a change can touch: part of an input, a whole object, or the watch of a kind.
ReadKey = TableRead | Ref | Kind


@record(slots=True, eq=False)
class Memo:
    """The value, or the error, of a shared variable or a cached function call."""

    definition: Definition
    arguments: tuple[Any, ...]
    arguments_key: Hashable
    value: Any
    keys: frozenset[ReadKey]
    cost: int
    credited: tuple[Table, ...]

    def same_as(self, earlier: Memo) -> bool:
        # Python takes true for 1 and 1 for 1.0, but rules do not.
        same = not isinstance(self.value, CelError) and self.value == earlier.value
        return same and repr(self.value) == repr(earlier.value)


@record(slots=True)
class Reads:
    keys: set[ReadKey] = field(default_factory=set)
    memos: set[Memo] = field(default_factory=set)

    def all_keys(self) -> frozenset[ReadKey]:
        return frozenset(self.keys).union(*(memo.keys for memo in self.memos))


@record(frozen=True, slots=True)
class Step:
    """One run of an expression. `value` may be its error."""

    program: Program
    arguments: tuple[Any, ...]
    value: Any
    reads: Mapping[TableRead, Any]


@record(slots=True)
class Trace:
    """The runs of the `wanted` programs, in order. Each of its `parts` ran with other `names`."""

    wanted: Collection[Program]
    steps: list[Step] = field(default_factory=list)
    names: dict[str, Any] = field(default_factory=dict)
    parts: list[Trace] = field(default_factory=list)

    def whole(self) -> list[Trace]:
        return [self, *(trace for part in self.parts for trace in part.whole())]
