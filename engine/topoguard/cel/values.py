"""CEL's values: plain JSON, the few types that JSON lacks, and how they compare.

Helpers here and in the libraries raise TypeError for "no such overload" and ValueError for a bad value.
The running program turns both into a CelError that names the sub-expression.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, ClassVar

from topoguard.cel.budget import Scope, exhausted, spend
from topoguard.cel.errors import CelError, quoted

INT_MIN, INT_MAX, UINT_MAX = -(2**63), 2**63 - 1, 2**64 - 1
# An empty optional inside generated code, which allocates no Optional until one escapes.
ABSENT: Any = object()


class UInt(int):
    """An unsigned 64-bit integer."""

    __slots__ = ()


NUMBERS = (int, float, UInt)


def checked_int(number: int) -> int:
    if not INT_MIN <= number <= INT_MAX:
        raise ValueError("integer overflow")
    return number


def checked_uint(number: int) -> UInt:
    if not 0 <= number <= UINT_MAX:
        raise ValueError("unsigned integer overflow")
    return UInt(number)


class Scalar:
    """The base of the types that libraries add. Two of a type are equal if their keys are."""

    __slots__ = ("key",)
    cel_name: ClassVar[str]

    def __init__(self, key: Any) -> None:
        self.key = key

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return str(self.key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class Type(Scalar):
    cel_name = "type"


class Temporal(Scalar):
    """A timestamp or a duration: the key is in nanoseconds, and `<`, `+` and `-` apply."""

    def plus(self, other: Any) -> Temporal:
        raise NotImplementedError

    def minus(self, other: Any) -> Temporal:
        raise NotImplementedError


class Optional:
    """A value, or none. Make one with `optional_of`, or use `NONE`."""

    __slots__ = ("present", "value")
    cel_name = "optional_type"

    def __init__(self, present: bool, value: Any) -> None:
        self.present, self.value = present, value

    def __getitem__(self, field: str) -> Optional:
        # Generated code selects by bare subscript, and selecting from an optional gives an optional.
        return wrap(follow(Scope(), self, field))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Optional) and equals(self, other)

    def __repr__(self) -> str:
        return f"optional.of({self.value!r})" if self.present else "optional.none()"


NONE = Optional(False, None)


def optional_of(value: Any) -> Optional:
    return Optional(True, value)


def wrap(value: Any) -> Optional:
    return NONE if value is ABSENT else Optional(True, value)


def unwrap(optional: Any) -> Any:
    if type(optional) is not Optional:
        raise ValueError(f"expected an optional, not {type_name(optional)}")
    return optional.value if optional.present else ABSENT


TYPE_NAMES: dict[type, str] = {
    type(None): "null_type", bool: "bool", int: "int", UInt: "uint", float: "double", str: "string",
    bytes: "bytes", list: "list", dict: "map",
}  # fmt: skip


def class_name(kind: type) -> str:
    if kind in TYPE_NAMES:
        return TYPE_NAMES[kind]
    named = (TYPE_NAMES[base] for base in kind.__mro__ if base in TYPE_NAMES)
    return next(named, "") or getattr(kind, "cel_name", kind.__name__.lower())


def type_name(value: Any) -> str:
    return class_name(type(value))


class _Exact:
    """A key that tells `true` from 1 and `false` from 0, as Python's dict does not."""

    def __init__(self, key: Any) -> None:
        self.key = key

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        other = other.key if isinstance(other, _Exact) else other
        return (type(other) is bool) == (type(self.key) is bool) and other == self.key


class _MixedMap(dict[Any, Any]):
    """The rare map that holds both `true` and 1, or both `false` and 0."""

    def __iter__(self) -> Iterator[Any]:
        return (key.key if type(key) is _Exact else key for key in super().__iter__())

    def items(self) -> Any:
        return list(zip(self, self.values(), strict=True))


def make_map(scope: Scope, entries: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    for key, value in entries:
        kind = type(key)
        scope.fuel -= 12 + (len(key) >> 5 if kind is str else 0)
        if scope.fuel < 0:
            exhausted()
        if kind not in (str, int, bool, UInt):
            raise ValueError(f"a map key cannot be {type_name(key)}")
        if key in result:
            if _Exact(key) in result:
                raise ValueError(f"repeated map key {quoted(key)}")
            result, key = _MixedMap(dict.items(result)), _Exact(key)
        result[key] = value
    return result


def find(scope: Scope, container: Any, key: Any) -> Any:
    """The item of a list or map, or ABSENT."""
    kind = type(key)
    spend(scope, 15 + (len(key) >> 5 if kind is str else 0))
    if isinstance(container, dict):
        if kind is not str:
            if kind is not bool and kind not in NUMBERS:
                return ABSENT
            return container.get(_Exact(key) if key in (0, 1) else key, ABSENT)
        try:
            return container[key]  # Not get(): the map may be lazy.
        except KeyError:
            return ABSENT
    if not isinstance(container, list) or kind not in NUMBERS or key % 1 != 0:
        raise TypeError
    return container[int(key)] if 0 <= key < len(container) else ABSENT


def follow(scope: Scope, container: Any, key: Any, lenient: bool = False) -> Any:
    """One step of an optional chain. As in the API server, `.?` and has() find nothing in a scalar."""
    if type(container) is Optional:
        container = unwrap(container)
    if container is ABSENT or (lenient and not isinstance(container, dict | list)):
        return ABSENT
    return find(scope, container, key)


def equal(scope: Scope, left: Any, right: Any) -> bool:
    kind = type(left)
    spend(scope, 10 + (len(left) >> 5 if kind is str or kind is bytes else 0))
    if kind is str:
        return bool(left == right)
    if kind in NUMBERS:
        other = type(right)
        return other in NUMBERS and bool(
            float(left) == float(right) if float in (kind, other) else left == right
        )
    if isinstance(left, list):
        if not isinstance(right, list) or len(left) != len(right):
            return False
        spend(scope, 25)
        for a, b in zip(left, right, strict=True):  # noqa: SIM110  A generator takes twice as long.
            if not equal(scope, a, b):
                return False
        return True
    if isinstance(left, dict):
        if not isinstance(right, dict) or len(left) != len(right):
            return False
        spend(scope, 25)
        for key, value in left.items():  # noqa: SIM110
            if not equal(scope, value, find(scope, right, key)):
                return False
        return True
    if kind is not type(right):
        return False
    return equal(scope, unwrap(left), unwrap(right)) if kind is Optional else bool(left == right)


def equals(left: Any, right: Any) -> bool:
    """CEL's `==`: 1 equals 1.0 and does not equal true."""
    return equal(Scope(), left, right)


def compare(scope: Scope, left: Any, right: Any) -> int:
    kind, other = type(left), type(right)
    spend(scope, 15 + (len(left) >> 4 if kind is str or kind is bytes else 0))
    if kind in NUMBERS and other in NUMBERS:
        if kind is float or other is float:
            left, right = float(left), float(right)
            if left != left or right != right:
                raise ValueError("NaN cannot be ordered")
    elif kind is other and isinstance(left, Temporal):
        left, right = left.key, right.key
    elif kind is not other or kind not in (str, bytes, bool):
        raise TypeError
    return -1 if left < right else 1 if left > right else 0


def fingerprint(scope: Scope, value: Any) -> Hashable:
    """A key that equal values share, so that sets of any values take linear time."""
    kind = type(value)
    if kind is str or kind is bytes:
        spend(scope, 6 + (len(value) >> 5))
        return value  # type: ignore[no-any-return]
    spend(scope, 30)
    if isinstance(value, list):
        return tuple(fingerprint(scope, item) for item in value)
    if isinstance(value, dict):
        return frozenset((fingerprint(scope, key), fingerprint(scope, item)) for key, item in value.items())
    if kind is Optional:
        return Optional, fingerprint(scope, unwrap(value))
    if kind is bool:
        return bool, value
    if isinstance(value, Scalar) or value is None:
        return value
    if kind in NUMBERS:
        return value if value == value else object()
    return object, id(value)


def to_json(value: Any, scope: Scope | None = None) -> Any:
    """Plain JSON. Library types become strings, bytes base64, and an optional its value or null."""
    try:
        return _to_json(Scope() if scope is None else scope, value)
    except RecursionError:
        raise CelError("the value is nested too deeply") from None


def _to_json(scope: Scope, value: Any) -> Any:
    # Metered, because a small value that shares its parts can unfold into a huge one.
    kind = type(value)
    spend(scope, 6 + (len(value) >> 2 if kind is str or kind is bytes else 0))
    if value is None or kind in (str, bool, int) or (kind is float and math.isfinite(value)):
        return value
    if isinstance(value, list):
        spend(scope, 15)
        return [_to_json(scope, item) for item in value]
    if isinstance(value, dict):
        spend(scope, 25)
        return {_json_key(key): _to_json(scope, item) for key, item in value.items()}
    if kind is Optional:
        return _to_json(scope, value.value)
    if kind is UInt:
        return int(value)
    if kind is bytes:
        from binascii import b2a_base64

        return b2a_base64(value, newline=False).decode()
    if isinstance(value, Scalar):
        return str(value)
    raise CelError(f"{value if kind is float else type_name(value)} cannot be written as JSON")


def _json_key(key: Any) -> str:
    return key if type(key) is str else str(key).lower()
