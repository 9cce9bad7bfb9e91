"""Which values are secret: those of a Secret, of `env`, and of a key with a name such as password."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from topoguard.regexes import regex

MASK = "***"
SECRET_KEY = regex(
    r"(pass(word|wd|phrase)|(?<![a-z])pass|pwd|secret|token|credentials?|(api|access|secret|private|license)[-_]?key|dsn"
    r"|last-applied-configuration)$",
    re.IGNORECASE,
)
ENV_KEY = regex(r"(^env|[a-z]Env)(s|Vars|ironment)?$")
_TELLING = ("literals", "data", "stringData", "name", "value", "valueFrom")
# Shorter ones are found in any sentence. What only may be secret has to be longer still.
_SHORTEST, _SHORTEST_DOUBTFUL = 4, 8


def secrets_in(value: Any, all_doubtful: bool = False) -> set[str]:
    """With `all_doubtful`, as for a chart's values, any long text counts."""
    sure, doubtful, public = set[str](), set[str](), set[str]()

    def note(scalar: Any, is_sure: bool | None) -> Any:
        text = str(scalar)
        (sure if is_sure else doubtful if is_sure is False or all_doubtful else public).add(text)
        if is_sure:
            sure.add(re.sub(r"^[\w.-]+=", "", text))
            with suppress(ValueError):
                sure.add(base64.b64decode(text, validate=True).decode())
        return scalar

    _mapped(value, note)
    return sure | {each for each in doubtful - public if len(each) >= _SHORTEST_DOUBTFUL}


def without_secrets(value: Any) -> Any:
    """A copy, with masks in their places."""
    return _mapped(value, lambda scalar, is_sure: scalar if is_sure is None else MASK)


class Masker:
    """Takes secrets out of a text, also where it has them quoted, encoded, in lines or cut short."""

    def __init__(self, secrets: Iterable[str]) -> None:
        forms = {
            form.strip()
            for each in secrets
            if len(each) >= _SHORTEST
            for form in (
                each,
                " ".join(each.split()),
                *(line for line in each.splitlines() if len(line.strip()) >= _SHORTEST_DOUBTFUL),
                json.dumps(each, ensure_ascii=False)[1:-1],
                repr(each)[1:-1],
                each.replace("'", "\\'"),
                base64.b64encode(each.encode(errors="replace")).decode(),
            )
        }
        self._forms = sorted((each for each in forms if len(each) >= _SHORTEST), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for form in (each for each in self._forms if each in text):
            # A short one may well be part of another word.
            edge = r"\w" if len(form) < _SHORTEST_DOUBTFUL else r"[^\s\S]"
            text = re.sub(f"(?<!{edge}){re.escape(form)}(?!{edge})", MASK, text)
        *cut, rest = text.split("...")
        return "...".join([*map(self._without_a_start, cut), rest])

    def _without_a_start(self, text: str) -> str:
        for form in self._forms:
            start = text.find(form[:_SHORTEST], max(len(text) - len(form), 0))
            if start >= 0 and form.startswith(text[start:]):
                return text[:start] + MASK
        return text


def _mapped(value: Any, change: Callable[[Any, bool | None], Any], is_sure: bool | None = None) -> Any:
    """`change` gets each text and number, with True if it is secret, False if it may be, and None if not."""
    if isinstance(value, list):
        return [_mapped(each, change, is_sure) for each in value]
    if not isinstance(value, dict):
        return value if value is None or isinstance(value, bool) else change(value, is_sure)
    mapped = {}
    for key, each in value.items():
        within = _secrecy(value, key, is_sure) if _is_telling(key) else is_sure
        mapped[key] = change(each, within) if type(each) is str else _mapped(each, change, within)
    return mapped


@lru_cache(maxsize=4096)
def _is_telling(key: object) -> bool:
    return key in _TELLING or bool(SECRET_KEY.search(str(key)) or ENV_KEY.search(str(key)))


def _secrecy(parent: dict[str, Any], key: str, is_sure: bool | None) -> bool | None:
    if is_sure or key == "literals" or (key in ("data", "stringData") and parent.get("kind") == "Secret"):
        return True
    if key in ("name", "valueFrom"):
        return None
    name = str(parent.get("name") if key == "value" else key)
    if SECRET_KEY.search(name) and not isinstance(parent[key], dict):
        return True
    return False if ENV_KEY.search(str(key)) else is_sure
