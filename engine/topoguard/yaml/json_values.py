"""JSON to plain values with the same meaning as in YAML, and where a List's items are written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from topoguard.kube.fields import Json
from topoguard.regexes import regex
from topoguard.yaml.values import TOO_DEEP, Dialect, Malformed, nests_too_deep

SURROGATE = regex(r"\\u[dD][89a-fA-F]")
_BETWEEN_VALUES = regex(r"[ \t\r\n\ufeff]*")
_PUNCTUATION = regex(r"[\s:,]*")


def read_json(text: str, start: int, end: int, dialect: Dialect) -> Iterator[tuple[Any, int, int]]:
    """Each of the values written one after another, with its start and end. Raises Malformed."""
    while (start := skip(_BETWEEN_VALUES, text, start)) < end:
        try:
            value, stop = _decoder(dialect).raw_decode(text, start)
        except json.JSONDecodeError as error:
            reason = error.msg.removesuffix(" at").removesuffix(" starting")
            raise Malformed(f"invalid JSON: {reason[0].lower()}{reason[1:]}", error.pos) from None
        except ValueError as error:
            raise Malformed(f"invalid JSON: {error}", start) from None
        except RecursionError:
            raise Malformed(TOO_DEEP, start) from None
        if nests_too_deep(value):
            raise Malformed(TOO_DEEP, start)
        if SURROGATE.search(text, start, stop):  # Half a pair becomes U+FFFD, as it does in Go.
            value = json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)))
        yield value, start, stop
        start = stop


def json_item_spans(text: str, start: int, lengths: Sequence[int] = ()) -> list[tuple[int, int]]:
    """The start and end of each element of `items`, in the valid object at `start`. `lengths` are theirs."""
    decode = json.JSONDecoder(parse_int=str).raw_decode
    spans: list[tuple[int, int]] = []
    offset = text.index("{", start) + 1
    while text[offset := skip(_PUNCTUATION, text, offset)] != "}":
        key, offset = decode(text, offset)
        offset = skip(_PUNCTUATION, text, offset)
        if key != "items" or text[offset] != "[":
            offset = decode(text, offset)[1]
            continue
        spans, offset = [], offset + 1
        while text[offset := skip(_PUNCTUATION, text, offset)] != "]":
            spans.append(
                (offset, offset := offset + lengths[len(spans)] if lengths else decode(text, offset)[1])
            )
        offset += 1
    return spans


def skip(pattern: re.Pattern[str], text: str, offset: int) -> int:
    """The offset after what the pattern matches here."""
    match = pattern.match(text, offset)
    return match.end() if match else offset


@cache
def _decoder(dialect: Dialect) -> json.JSONDecoder:
    def number(text: str) -> Any:
        if isinstance(value := dialect.plain(text), str):
            raise ValueError(f"{text[:40]} is not a finite number")
        return value

    def without_nulls(mapping: Json) -> Json:
        return {k: v for k, v in mapping.items() if v is not None} if None in mapping.values() else mapping

    def without_duplicates(pairs: list[tuple[str, Any]]) -> Json:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError("duplicate key")
        return mapping

    return json.JSONDecoder(
        parse_int=number,
        parse_float=number,
        parse_constant=number,
        object_hook=without_nulls if dialect.drops_nulls else None,
        object_pairs_hook=without_duplicates if dialect.strict else None,
    )
