"""The slow paths of operators, which generated code calls when its inline guess at the types is wrong."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, NoReturn

from topoguard.cel.budget import SHORT_TEXT, Scope, exhausted, spend
from topoguard.cel.values import (
    ABSENT,
    NUMBERS,
    Optional,
    Temporal,
    UInt,
    checked_int,
    checked_uint,
    equal,
    find,
    follow,
    type_name,
    wrap,
)


def _number_type(scope: Scope, left: Any, right: Any) -> Any:
    """What checks the result of arithmetic on these two."""
    spend(scope, 20)
    kind = type(left)
    if kind is not type(right) or kind not in NUMBERS:
        raise TypeError
    return checked_int if kind is int else checked_uint if kind is UInt else float


def add(scope: Scope, left: Any, right: Any) -> Any:
    kind = type(left)
    if kind is type(right) and (kind is str or kind is list or kind is bytes):
        size = len(left) + len(right)
        scope.fuel -= 12 + (size if kind is list else size >> 2)
        return left + right if scope.fuel >= 0 else exhausted()
    if isinstance(left, list) and isinstance(right, list):
        spend(scope, 12 + len(left) + len(right))
        return left + right
    if isinstance(left, Temporal):
        spend(scope, 40)
        return left.plus(right)
    return _number_type(scope, left, right)(left + right)


def subtract(scope: Scope, left: Any, right: Any) -> Any:
    if isinstance(left, Temporal):
        spend(scope, 40)
        return left.minus(right)
    return _number_type(scope, left, right)(left - right)


def multiply(scope: Scope, left: Any, right: Any) -> Any:
    return _number_type(scope, left, right)(left * right)


def divide(scope: Scope, left: Any, right: Any) -> Any:
    checked = _number_type(scope, left, right)
    if checked is float:
        return left / right if right else left * math.copysign(math.inf, right)
    if not right:
        raise ValueError("division by zero")
    quotient = abs(left) // abs(right)
    return checked(quotient if (left < 0) == (right < 0) else -quotient)


def modulo(scope: Scope, left: Any, right: Any) -> Any:
    checked = _number_type(scope, left, right)
    if checked is float:
        raise TypeError
    if not right:
        raise ValueError("modulus by zero")
    return checked(left - right * divide(scope, left, right))


def negate(value: Any) -> Any:
    if type(value) is float:
        return -value
    if type(value) is not int:
        raise TypeError
    return checked_int(-value)


def index(scope: Scope, container: Any, key: Any) -> Any:
    if type(container) is Optional:
        return wrap(follow(scope, container, key))
    item = find(scope, container, key)
    if item is not ABSENT:
        return item
    if isinstance(container, list):
        raise ValueError(f"index {key} is out of range for a list of {len(container)}")
    if type(key) in (str, bool, *NUMBERS):
        raise KeyError(key)
    raise TypeError


def contains(scope: Scope, item: Any, container: Any) -> bool:
    if not isinstance(container, list):
        if not isinstance(container, dict):
            raise TypeError
        return find(scope, container, item) is not ABSENT
    kind = type(item)
    if (kind is str and len(item) < SHORT_TEXT) or (kind is int and 1 < item < 2**53):
        spend(scope, 8 + len(container))
        return item in container
    spend(scope, 30)
    if kind is bool:
        position = next((at for at, other in enumerate(container) if other is item), len(container))
        spend(scope, 4 * position)
        return position < len(container)
    return any(equal(scope, item, other) for other in container)


def elements(collection: Any) -> Collection[Any]:
    if not isinstance(collection, list | dict):
        raise ValueError(f"expected a list or a map, not {type_name(collection)}")
    return collection


def pairs(collection: Any) -> Any:
    return collection.items() if isinstance(collection, dict) else enumerate(collection)


def entries(value: Any) -> Any:
    if not isinstance(value, dict):
        raise ValueError(f"expected a map, not {type_name(value)}")
    return value.items()


def not_bool(value: Any) -> NoReturn:
    raise ValueError(f"expected a bool, not {type_name(value)}")


def no_overload() -> NoReturn:
    raise TypeError


def fail(message: str) -> NoReturn:
    raise ValueError(message)
