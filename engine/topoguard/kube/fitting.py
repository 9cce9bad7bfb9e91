"""The quick test of whether a value fits a schema. Every review makes it, so it is put together once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from topoguard.kube.schema import Schema

_Test = Callable[[Any], bool]
_MOST_KEPT = 1000
# By its id, each schema, so that no other gets that id, and its test.
_tests: dict[tuple[int, bool], tuple[Schema, _Test]] = {}


def fits(schema: Schema, value: Any, strictly: bool = False) -> bool:
    """Whether types and required fields are right, and with `strictly` no field is unknown."""
    if not (known := _tests.get(key := (id(schema), strictly))):
        if len(_tests) >= _MOST_KEPT:
            _tests.clear()
        known = _tests[key] = schema, _made(schema, strictly)
    return known[1](value)


def _made(schema: Schema, strictly: bool) -> _Test:
    types, check, is_closed = schema.types, schema.check, strictly and schema.closed

    def alone(value: Any) -> bool:
        return type(value) in types and (not check or value is None or check(value))

    if schema.fields and dict in types:
        return _of_fields(schema, strictly, alone)
    if schema.each:
        return _of_each(schema.types, _made(schema.each, strictly), alone)
    if is_closed:
        return lambda value: alone(value) and not value
    return alone if check else lambda value: type(value) in types


def _of_fields(schema: Schema, strictly: bool, alone: _Test) -> _Test:
    fields, required, takes_others = schema.fields, schema.required, not (strictly and schema.closed)
    texts = {key for key, each in fields.items() if each.types == (str,) and not each.check}
    # Most fields are never met, so their tests wait until they are.
    tests: dict[str, _Test] = {}

    def test(value: Any) -> bool:
        if type(value) is not dict:
            return alone(value)
        for key in value:
            if key in texts:
                if type(value[key]) is not str:
                    return False
            elif key in tests:
                if not tests[key](value[key]):
                    return False
            elif key in fields:
                if not tests.setdefault(key, _made(fields[key], strictly))(value[key]):
                    return False
            elif not takes_others:
                return False
        return not required or required <= value.keys()

    return test


def _of_each(types: tuple[type, ...], inner: _Test, alone: _Test) -> _Test:
    is_list, is_map = list in types, dict in types

    def test(value: Any) -> bool:
        if type(value) is dict and is_map:
            value = value.values()
        elif not (type(value) is list and is_list):
            return alone(value)
        for each in value:  # noqa: SIM110 (a generator costs as much as the test)
            if not inner(each):
                return False
        return True

    return test
