"""The maps that bundles compute, read into typed fields. This is on the path of every review."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any, Self, get_args

import msgspec

from topoguard.kube.fields import Json
from topoguard.problems import did_you_mean

_FAULT = re.compile(r"(.*?)(?: - at `\$(.*)`)?", re.DOTALL)
_UNKNOWN = re.compile("Object contains unknown field `(.*)`", re.DOTALL)


class Computed(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="camel", kw_only=True):
    @classmethod
    def read(cls, value: Any) -> Self:
        """Raises ValueError."""
        try:
            return msgspec.convert(value, cls)
        except msgspec.ValidationError as error:
            raise ValueError(_worded(cls, str(error))) from None

    @classmethod
    def filled(cls, value: Json) -> Json:
        """Of a map that `read` takes: with the defaults filled in, and without what is None."""
        defaults, inner = _layout(cls)
        if None in value.values():
            value = {key: each for key, each in value.items() if each is not None}
        filled = defaults | value
        for key in inner.keys() & value if inner else ():
            fill, each = inner[key], value[key]
            filled[key] = list(map(fill, each)) if type(each) is list else fill(each)
        return filled


@cache
def _layout(model: type[Computed]) -> tuple[Json, dict[str, Callable[[Json], Json]]]:
    """Its defaults, and what fills each field that holds another."""
    defaults, inner = {}, dict[str, Callable[[Json], Json]]()
    for field in msgspec.structs.fields(model):
        default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        # A required field is there too, to keep its place in the order.
        if default is not None:
            defaults[field.encode_name] = default
        held = field.type
        while arguments := get_args(held):
            held = arguments[0]
        if isinstance(held, type) and issubclass(held, Computed):
            inner[field.encode_name] = held.filled
    return defaults, inner


def _worded(model: type[Computed], error: str) -> str:
    fault = _FAULT.fullmatch(error)
    assert fault
    path, cause = model.__name__.lower() + (fault[2] or ""), fault[1]
    if not (unknown := _UNKNOWN.fullmatch(cause)):
        return f"{path}: {cause[:1].lower()}{cause[1:]}"
    hint = did_you_mean(unknown[1], {key for each in _kin(Computed) for key in each.__struct_encode_fields__})
    return f"{path}.{unknown[1]}: there is no such key{hint and f' ({hint})'}"


def _kin(model: type[Computed]) -> list[type[Computed]]:
    return [model, *(each for child in model.__subclasses__() for each in _kin(child))]
