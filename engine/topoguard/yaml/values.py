"""What a scalar means in each dialect of YAML, and the limits on a value."""

from __future__ import annotations

import json
import math
from typing import Any

from topoguard.records import record
from topoguard.regexes import regex

MAX_DEPTH = 200
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
TAG = "tag:yaml.org,2002:"
TYPE_FIELDS = ("apiVersion", "kind")


def _spellings(meanings: dict[str, bool | None]) -> dict[str, bool | None]:
    return {
        form: meaning for word, meaning in meanings.items() for form in (word, word.title(), word.upper())
    }


_WORDS = _spellings({"": None, "~": None, "null": None, "true": True, "false": False})
_KUBECTL_WORDS = _WORDS | _spellings(
    {"y": True, "yes": True, "on": True, "n": False, "no": False, "off": False}
)
_NOT_FINITE = regex(r"[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")
_INTEGER = regex(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = regex(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LATE_SIGN = regex(r"^0b([-+])")  # kubectl reads 0b-1 as -1.
_STRAY_UNDERSCORE = regex(r"(?<![0-9])_|_(?![0-9])")
_INT64 = 2**63


@record(frozen=True, slots=True)
class Dialect:
    """What an unquoted word means. kubectl follows neither YAML 1.1 nor 1.2, and passes it all through JSON.

    `strict` is for topoguard's own files; otherwise scalars are kubectl's.
    """

    strict: bool = False
    drops_nulls: bool = False

    def plain(self, text: str) -> Any:
        """Raises ValueError for a number that JSON cannot hold."""
        words = _WORDS if self.strict else _KUBECTL_WORDS
        if text in words:
            return words[text]
        if text[0] not in "+-.0123456789" or text[-1] in "imGM":  # Those end a quantity, and no number.
            return text
        if _NOT_FINITE.fullmatch(text):
            raise ValueError(f"{text} is not a number that JSON can hold")
        digits = text if text[0] == "." and _STRAY_UNDERSCORE.search(text) else text.replace("_", "")
        if integer := _INTEGER.fullmatch(_LATE_SIGN.sub(r"\g<1>0b", digits)):
            value = int(integer[0], 8 if integer[1] else 0)
            if -_INT64 <= value < 2 * _INT64:
                return value if value < _INT64 else float(value)
        if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
            return int(number) if not self.strict and number.is_integer() and abs(number) < _INT64 else number
        return text

    def key(self, text: str) -> str:
        """Raises ValueError for a null."""
        value = self.plain(text)
        if value is None:
            raise ValueError("a key cannot be null")
        return text if self.strict or isinstance(value, str) else json.dumps(value)


KUBECTL = Dialect()
MANIFEST = Dialect(drops_nulls=True)
STRICT = Dialect(strict=True)


class Malformed(Exception):
    def __init__(self, message: str, offset: int = 0, hint: str = "") -> None:
        self.message, self.offset, self.hint = message, offset, hint


def nests_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
