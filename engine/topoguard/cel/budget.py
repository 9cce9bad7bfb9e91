"""The cost budget. A unit is about one step of generated code, one list item or four characters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

from topoguard.cel.errors import CelAbort

DEFAULT_BUDGET = 10_000_000
# Shorter strings compare in about one step, so only longer ones are charged by length.
SHORT_TEXT = 256


class Scope(dict[Any, Any]):
    """The bindings of an evaluation, and the fuel that it has left."""

    __slots__ = ("fuel",)

    def __init__(self, bindings: Mapping[str, Any] | None = None, fuel: int = DEFAULT_BUDGET) -> None:
        if bindings:
            self.update(bindings)
        self.fuel = fuel


def spend(scope: Scope, cost: int) -> None:
    scope.fuel -= cost
    if scope.fuel < 0:
        exhausted()


def exhausted() -> NoReturn:
    raise CelAbort(
        "the cost budget is spent", "look for nested loops, or for a list or string that keeps growing"
    )
