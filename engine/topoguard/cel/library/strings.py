"""Strings. Positions count code points from 0."""

from __future__ import annotations

import math
import re
from typing import Any

from topoguard.cel.budget import Scope, spend
from topoguard.cel.errors import quoted
from topoguard.cel.library import function
from topoguard.cel.values import NUMBERS, Scalar, UInt, type_name
from topoguard.regexes import regex

# Unicode's White_Space, which is not quite what str.strip() removes.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_CLAUSE = regex(r"(?s)%(?:\.([0-9]{1,3}))?(.?)")
_ESCAPES = {ord(raw): f"\\{letter}" for raw, letter in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)}


def _position(text: str, position: int) -> int:
    if not 0 <= position <= len(text):
        raise ValueError(f"index {position} is out of range for a string of {len(text)}")
    return position


@function(
    "<string>.charAt(int) -> string", "The character at a position.", "'rack'.charAt(1) == 'a'", linear=False
)
def char_at(text: str, position: int) -> str:
    return text[_position(text, position) : position + 1]


@function(
    "<string>.indexOf(string, [int]) -> int",
    "Where the part first occurs, from a position on, or -1.",
    "'a-b-c'.indexOf('-') == 1",
    "'a-b-c'.indexOf('-', 2) == 3",
)
def index_of(text: str, part: str, start: int = 0) -> int:
    return text.find(part, _position(text, start))


@function(
    "<string>.lastIndexOf(string, [int]) -> int",
    "Where the part last occurs, up to a position, or -1.",
    "'a-b-c'.lastIndexOf('-') == 3",
)
def last_index_of(scope: Scope, text: str, part: str, start: int | None = None) -> int:
    spend(scope, len(text) * len(part) >> 5)  # A backward search is quadratic at worst.
    if part and start == len(text):
        return -1  # As in the API server.
    return text.rfind(part, 0, None if start is None else _position(text, start) + len(part))


@function("<string>.lowerAscii() -> string", "Lowers A to Z.", "'RÄCK'.lowerAscii() == 'rÄck'")
def lower_ascii(text: str) -> str:
    return text.encode().lower().decode()


@function("<string>.upperAscii() -> string", "Raises a to z.", "'rack'.upperAscii() == 'RACK'")
def upper_ascii(text: str) -> str:
    return text.encode().upper().decode()


@function("<string>.trim() -> string", "Removes white space from both ends.", "' a b '.trim() == 'a b'")
def trim(text: str) -> str:
    return text.strip(_SPACE)


@function("<string>.reverse() -> string", "The characters backwards.", "'abc'.reverse() == 'cba'")
def reverse_text(text: str) -> str:
    return text[::-1]


@function(
    "<string>.substring(int, [int]) -> string",
    "From one position up to another, or to the end.",
    "'topology'.substring(2, 4) == 'po'",
)
def substring(text: str, start: int, end: int | None = None) -> str:
    end = len(text) if end is None else _position(text, end)
    if _position(text, start) > end:
        raise ValueError(f"the start, {start}, is after the end, {end}")
    return text[start:end]


@function(
    "<string>.replace(string, string, [int]) -> string",
    "Replaces every occurrence, or the first so many.",
    "'a.b.c'.replace('.', '-', 1) == 'a-b.c'",
)
def replace(scope: Scope, text: str, old: str, new: str, limit: int = -1) -> str:
    count = text.count(old)
    spend(scope, (count if limit < 0 else min(count, limit)) * (4 + len(new)) >> 2)
    return text.replace(old, new, limit)


@function(
    "<string>.split(string, [int]) -> list",
    "The parts between separators, or at most so many.",
    "'a/b/c'.split('/', 2) == ['a', 'b/c']",
)
def split(scope: Scope, text: str, separator: str, limit: int = -1) -> list[str]:
    spend(scope, 8 * text.count(separator))
    if limit == 0:
        return []
    if separator:
        return text.split(separator, max(limit - 1, -1))
    return [*text[: limit - 1], text[limit - 1 :]] if 0 < limit < len(text) else list(text)


@function("<list>.join([string]) -> string", "Joins strings.", "['a', 'b'].join(', ') == 'a, b'", cost=20)
def join(scope: Scope, items: list[Any], separator: str = "") -> str:
    if not set(map(type, items)) <= {str}:
        raise ValueError("join() needs a list of strings")
    spend(scope, 2 * len(items) + (sum(map(len, items)) + len(items) * len(separator) >> 2))
    return separator.join(items)


@function(
    "strings.quote(string) -> string", "The string as a CEL literal.", "strings.quote('a\\n') == r'\"a\\n\"'"
)
def quote(scope: Scope, text: str) -> str:
    spend(scope, 2 * len(text))
    return f'"{text.translate(_ESCAPES)}"'


@function(
    "<string>.format(list) -> string",
    "Fills in `%s` (any value), `%d`, `%f`, `%e` (both take a precision: `%.2f`), "
    "`%b`, `%o`, `%x` and `%X`. `%%` is a percent sign.",
    "'%s has %d'.format(['rack', 2]) == 'rack has 2'",
    "'%.1f %s'.format([0.25, ['a', 1]]) == '0.2 [a, 1]'",
    cost=40,
)
def format_text(scope: Scope, template: str, arguments: list[Any]) -> str:
    remaining = arguments[::-1]

    def fill(clause: re.Match[str]) -> str:
        spend(scope, 40)
        if clause[0] == "%%":
            return "%"
        if not remaining:
            raise ValueError("the format has more clauses than arguments")
        return _clause(scope, clause[2], int(clause[1] or 6), remaining.pop())

    return _CLAUSE.sub(fill, template)


def _clause(scope: Scope, verb: str, precision: int, value: Any) -> str:
    kind = type(value)
    if verb == "s" or (verb == "d" and kind in NUMBERS):
        return _display(scope, value)
    if verb in ("f", "e") and kind in NUMBERS:
        spend(scope, 100 + precision)
        return f"{value:.{precision}{verb}}" if math.isfinite(value) else _display(scope, value)
    if (verb in ("b", "o", "x", "X") and kind in (int, UInt)) or (verb == "b" and kind is bool):
        return format(int(value), verb)
    if verb in ("x", "X") and kind in (str, bytes):
        spend(scope, 2 * len(value))
        digits: str = (value.encode() if kind is str else value).hex()
        return digits.upper() if verb == "X" else digits
    raise ValueError(f"the clause {quoted('%' + verb)} cannot format {type_name(value)}")


def _display(scope: Scope, value: Any) -> str:
    if isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode(errors="replace")
    elif isinstance(value, list):
        text = f"[{', '.join(_display(scope, item) for item in value)}]"
    elif isinstance(value, dict):
        entries = sorted((_display(scope, key), _display(scope, item)) for key, item in value.items())
        text = f"{{{', '.join(map(': '.join, entries))}}}"
    elif value is None or isinstance(value, bool):
        text = "null" if value is None else str(value).lower()
    elif isinstance(value, float):
        from decimal import Decimal

        spend(scope, 60)
        text = f"{Decimal(repr(value)):f}".removesuffix(".0")
    elif isinstance(value, int | Scalar):
        spend(scope, 100 * isinstance(value, Scalar))
        text = str(value)
    else:
        raise ValueError(f"the clause '%s' cannot format {type_name(value)}")
    spend(scope, 30 + (len(text) >> 2))
    return text
