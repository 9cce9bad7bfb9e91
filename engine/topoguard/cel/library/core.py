"""The standard macros, functions and conversions."""

from __future__ import annotations

import math
import re
from functools import partial
from typing import Any

from topoguard.cel.errors import quoted
from topoguard.cel.library import describe, function
from topoguard.cel.values import TYPE_NAMES, Type, UInt, checked_int, checked_uint, class_name

_macro = partial(describe, __name__)
_macro("has(a.field) -> bool", "Whether the field is present.", "has({'a': 1}.a)", "!has({'a': 1}.b)")
_macro(
    "<list>.all(x, test) -> bool; <list>.exists(x, test) -> bool; <list>.exists_one(x, test) -> bool",
    "Whether the test holds for every item, for some item, or for exactly one. On a map, `x` is each key.",
    "[1, 2].all(x, x > 0)",
    "{'a': 1}.exists(k, k == 'a')",
    "![1, 2].exists_one(x, x > 0)",
)
_macro(
    "<list>.filter(x, test) -> list", "The items that pass the test.", "[1, 2, 3].filter(x, x > 1) == [2, 3]"
)
_macro(
    "<list>.map(x, [test], result) -> list",
    "The result for each item that passes the test.",
    "[1, 2].map(x, x * 2) == [2, 4]",
    "[1, 2].map(x, x > 1, x * 2) == [4]",
)
_macro(
    "<list>.all(i, x, test) -> bool; <list>.exists(i, x, test) -> bool; <list>.existsOne(i, x, test) -> bool",
    "With two variables: each index and item of a list, or each key and value of a map.",
    "[0, 1].all(i, x, i == x)",
    "{'a': 1, 'b': 2}.existsOne(k, v, v == 2)",
)
_macro(
    "<list>.transformList(i, x, [test], result) -> list",
    "`map` with two variables, for a list or a map.",
    "{'a': 'b'}.transformList(k, v, k + v) == ['ab']",
)
_macro(
    "<map>.transformMap(k, v, [test], result) -> map",
    "The same keys, or a list's indexes, with new values.",
    "{'a': 1}.transformMap(k, v, v + 1) == {'a': 2}",
)
_macro(
    "<map>.transformMapEntry(k, v, [test], entries) -> map",
    "The maps that each entry or item gives, joined. A repeated key is an error.",
    "['a', 'b'].transformMapEntry(i, x, {x: i}) == {'a': 0, 'b': 1}",
)
_macro(
    "<list>.fold(x, total, initial, step) -> dyn",
    "`total` starts as `initial`, and becomes `step` for each item. The API server does not have this.",
    "[1, 2, 3].fold(x, sum, 0, sum + x) == 6",
    "['a', 'b'].fold(x, inner, {}, {x: inner}) == {'b': {'a': {}}}",
)
_macro("cel.bind(name, value, result) -> dyn", "Gives a value a name.", "cel.bind(n, 2 + 1, n * n) == 9")
_macro("dyn(dyn) -> dyn", "The value itself.", "dyn(1) == 1.0")

_DOUBLE = r"(?i)[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)|nan"


@function(
    "size(list) -> int; size(string) -> int; size(map) -> int; size(bytes) -> int; "
    "<list>.size() -> int; <string>.size() -> int; <map>.size() -> int; <bytes>.size() -> int",
    "The number of items, code points, entries or bytes.",
    "size([1, 2]) == 2",
    "'größe'.size() == 5",
    cost=1,
    linear=False,
    inline="{len}({0})",
)
def size(value: Any) -> int:
    return len(value)


@function(
    "<string>.contains(string) -> bool",
    "Whether one string holds the other.",
    "'rack'.contains('ac')",
    cost=3,
    inline="{1} in {0}",
)
def contains_text(text: str, part: str) -> bool:
    return part in text


@function("<string>.startsWith(string) -> bool", "Tests for a prefix.", "'rack'.startsWith('ra')", cost=3)
def starts_with(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


@function("<string>.endsWith(string) -> bool", "Tests for a suffix.", "'rack'.endsWith('ck')", cost=3)
def ends_with(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


_PLAIN_TYPES = {kind: Type(name) for kind, name in TYPE_NAMES.items()}


@function("type(dyn) -> type", "The value's type.", "type(1) == int", "type(null) == null_type", cost=40)
def type_of(value: Any) -> Type:
    return _PLAIN_TYPES.get(type(value)) or Type(class_name(type(value)))


@function(
    "int(int) -> int; int(string) -> int; int(double) -> int; int(uint) -> int",
    "Converts, rounding toward zero. A value out of range is an error.",
    "int('-12') == -12",
    "int(2.9) == 2",
    cost=30,
)
def to_int(value: Any) -> int:
    if type(value) is float and not -(2.0**63) < value < 2.0**63:
        raise ValueError("integer overflow")
    return checked_int(_parse_integer(value, "[+-]?") if type(value) is str else int(value))


@function(
    "uint(int) -> uint; uint(string) -> uint; uint(double) -> uint; uint(uint) -> uint",
    "Converts, rounding toward zero. A value out of range is an error.",
    "uint('12') == 12u",
    cost=30,
)
def to_uint(value: Any) -> UInt:
    if type(value) is float and not 0 <= value < 2.0**64:
        raise ValueError("unsigned integer overflow")
    return checked_uint(_parse_integer(value, "") if type(value) is str else int(value))


def _parse_integer(text: str, sign: str) -> int:
    if len(text) > 100 or not re.fullmatch(f"{sign}[0-9]+", text):
        raise ValueError(f"{quoted(text)} is not an integer")
    return int(text)


@function(
    "double(int) -> double; double(double) -> double; double(string) -> double; double(uint) -> double",
    "Converts to the nearest double.",
    "double('1e3') == 1000.0",
    cost=20,
)
def to_double(value: Any) -> float:
    if type(value) is str and (
        not re.fullmatch(_DOUBLE, value, re.ASCII) or (math.isinf(float(value)) and "n" not in value.lower())
    ):
        raise ValueError(f"{quoted(value)} is not a double")
    return float(value)


@function(
    "string(string) -> string; string(int) -> string; string(bool) -> string; string(double) -> string; "
    "string(uint) -> string; string(bytes) -> string",
    "Converts. Bytes must be UTF-8.",
    "string(12) == '12'",
    "string(2.0) == '2'",
)
def to_string(value: Any) -> str:
    kind = type(value)
    if kind is str or kind is int:
        return str(value)
    if kind is bytes:
        try:
            return str(value, "utf-8")
        except UnicodeDecodeError:
            raise ValueError("the bytes are not UTF-8") from None
    if kind is float:
        return _go_double(value)
    return str(value).lower() if kind is bool else str(value)


def _go_double(number: float) -> str:
    """Go's %g: the shortest digits, with an exponent from 1e+06."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "+Inf" if number > 0 else "-Inf"
    text = repr(number).removesuffix(".0")
    if abs(number) < 1e6 or "e" in text:
        return text
    digits = text.lstrip("-").replace(".", "").rstrip("0")
    return f"{number:.{len(digits) - 1}e}"


@function("bytes(string) -> bytes; bytes(bytes) -> bytes", "A string's UTF-8.", "bytes('é') == b'\\xc3\\xa9'")
def to_bytes(value: str | bytes) -> bytes:
    return value.encode() if isinstance(value, str) else value


@function(
    "bool(string) -> bool; bool(bool) -> bool",
    "Reads true, True, TRUE, t, T or 1, and their opposites.",
    "bool('true')",
)
def to_bool(value: str | bool) -> bool:
    if value in (True, "true", "True", "TRUE", "t", "T", "1"):
        return True
    if value in (False, "false", "False", "FALSE", "f", "F", "0"):
        return False
    raise ValueError(f"{quoted(value)} is not a bool")
