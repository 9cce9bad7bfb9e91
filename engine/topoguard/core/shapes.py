"""The types that rules assume of an object's fields, so that a wrong one is a finding, not a broken rule."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from topoguard.cel.library.quantity import is_quantity
from topoguard.core.results import Finding
from topoguard.fields import FieldPath, format_path

_SCALARS: dict[str, tuple[str, tuple[type, ...]]] = {
    "string": ("a string", (str,)),
    "integer": ("an integer", (int,)),
    "int32": ("an integer", (int,)),
    "number": ("a number", (int, float)),
    "boolean": ("true or false", (bool,)),
    "quantity": ("a quantity", (str, int, float)),
}
_CHECKS: dict[str, Callable[[Any], bool]] = {
    "int32": lambda value: -(2**31) <= value < 2**31,
    "quantity": lru_cache(1024)(lambda value: type(value) is not str or is_quantity(value.strip())),
}
_NULL = type(None)


@dataclass(frozen=True, slots=True)
class Shape:
    called: str
    types: tuple[type, ...]
    fields: dict[str, Shape] | None = None
    required: frozenset[str] = frozenset()
    # Of a list's items, or of the values of a map with free keys.
    each: Shape | None = None
    # What a scalar must pass besides.
    check: Callable[[Any], bool] | None = None

    @classmethod
    def parse(cls, written: Any) -> Shape:
        """From a type name, `[ITEM]`, `[ITEM, null]`, `{"*": VALUE}` or `{field: ..., required!: ...}`."""
        match written:
            case str() if written in _SCALARS:
                return cls(*_SCALARS[written], check=_CHECKS.get(written))
            case [item, None]:
                each = cls.parse(item)
                return cls("a list", (list,), each=replace(each, types=(*each.types, _NULL)))
            case [item]:
                return cls("a list", (list,), each=cls.parse(item))
            case {"*": value} if len(written) == 1:
                return cls("a map", (dict,), each=cls.parse(value))
            case dict():
                fields = {key.removesuffix("!"): cls.parse(value) for key, value in written.items()}
                return cls(
                    "a map", (dict,), fields, frozenset(key[:-1] for key in written if key[-1:] == "!")
                )
        raise ValueError(
            f"{written!r} is not a shape: use a map, a list of one item, or {', '.join(_SCALARS)}"
        )

    def fits(self, value: Any) -> bool:
        return type(value) in self.types and self._parts_fit(value)

    def _parts_fit(self, value: Any) -> bool:
        # Every review passes through here, so a string is judged without a call of its own.
        if value is None:
            return True
        if fields := self.fields:
            for key in value:
                if key in fields:
                    shape, kind = fields[key], type(child := value[key])
                    if kind not in shape.types or (
                        (kind is not str or shape.check) and not shape._parts_fit(child)
                    ):
                        return False
            for key in self.required:
                if key not in value:
                    return False
        elif each := self.each:
            for child in value.values() if type(value) is dict else value:
                kind = type(child)
                if kind not in each.types or ((kind is not str or each.check) and not each._parts_fit(child)):
                    return False
        return not self.check or self.check(value)

    def findings(self, value: Any, path: FieldPath = ()) -> Iterator[Finding]:
        if type(value) not in self.types or (self.check and not self._parts_fit(value)):
            yield self._wrong_type(value, path)
        elif value is not None and (self.fields or self.each):
            for key in sorted(self.required.difference(value)) if self.required else ():
                message = f"{format_path((*path, key))} is required"
                yield Finding("required-field", "", "error", message, (*path, key), f"add {key}")
            for step, child in value.items() if type(value) is dict else enumerate(value):
                if shape := self.each or (self.fields or {}).get(str(step)):
                    yield from shape.findings(child, (*path, step))

    def _wrong_type(self, value: Any, path: FieldPath) -> Finding:
        found = {"dict": "a map", "list": "a list"}.get(type(value).__name__) or json.dumps(
            value, ensure_ascii=False
        )
        hint = ""
        if isinstance(value, str) and self.types[0] in (int, bool):
            found, hint = f"the string {found}", "write it without quotes"
        elif isinstance(value, int | float) and str in self.types and int not in self.types:
            hint = "put it in quotes"
        elif type(value) in self.types:
            hint = (
                "it is beyond 32 bits"
                if type(value) is int
                else "the suffixes are m, k, M, G, Ki, Mi, Gi and so on"
            )
        message = f"{format_path(path)} must be {self.called}, not {found}"
        return Finding("field-type", "", "error", message, path, hint)
