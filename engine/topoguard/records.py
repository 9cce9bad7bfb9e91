"""Dataclasses that are quick to define, for the modules that every run imports.

`dataclass` compiles up to six methods for each class, which would be a quarter of a short run.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, Generic, TypeVar, dataclass_transform

_T = TypeVar("_T")


@dataclass_transform(field_specifiers=(field,))
def record(
    *, frozen: bool = False, eq: bool = True, slots: bool = False, kw_only: bool = False
) -> Callable[[type[_T]], type[_T]]:
    """As `dataclass`, except that it is left to mypy to see that a frozen one is not changed."""

    def define(plain: Any) -> Any:
        # Without one, `dataclass` works out a signature to put there.
        plain.__doc__ = plain.__doc__ or plain.__name__
        made = dataclass(plain, init=False, repr=False, eq=False, slots=slots, kw_only=kw_only)

        def first_init(self: Any, *values: Any, **named: Any) -> None:
            made.__init__ = _init_of(made)
            made.__init__(self, *values, **named)

        # A run makes none of most, so this method is compiled only for the first.
        made.__init__ = first_init
        if "__repr__" not in vars(made):
            made.__repr__ = _shown
        if eq:
            compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
            made.__eq__ = lambda self, other: (
                compared(self) == compared(other) if type(other) is type(self) else NotImplemented
            )
            made.__hash__ = (lambda self: hash(compared(self))) if frozen else None
        return made

    return define


class once(Generic[_T]):
    """As `cached_property`, which before Python 3.12 takes a lock that costs more than most values."""

    def __init__(self, make: Callable[[Any], _T]) -> None:
        self._make, self._name, self.__doc__ = make, make.__name__, make.__doc__

    def __get__(self, holder: Any, _: type | None = None) -> _T:
        if holder is None:
            return self  # type: ignore[return-value]
        value = holder.__dict__[self._name] = self._make(holder)
        return value


def _init_of(made: Any) -> Any:
    """As `dataclass` writes it, but for the annotations, which are most of the work."""
    given = {each.name: each for each in fields(made) if each.init}
    by_position, by_name, body = ["self"], list[str](), ["pass"]
    for name, each in given.items():
        parameter, value = name, name
        if each.default_factory is not MISSING:
            value = f"_given[{name!r}].default_factory() if {name} is MISSING else {name}"
        if each.default is not MISSING or each.default_factory is not MISSING:
            parameter = f"{name}=_given[{name!r}].default"
        (by_name if each.kw_only else by_position).append(parameter)
        body.append(f"self.{name} = {value}")
    parameters = [*by_position, "*", *by_name] if by_name else by_position
    scope = {"_given": given, "MISSING": MISSING}
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(body)}", scope)
    return scope["__init__"]


@recursive_repr()
def _shown(self: Any) -> str:
    parts = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(parts)})"
