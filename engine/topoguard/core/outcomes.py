"""The rules that a spec has passed. Most updates and audits are about a spec that has been judged before."""

from __future__ import annotations

from functools import lru_cache
from hashlib import sha256

import orjson

from topoguard.kube.fields import Json

SPEC_FIELDS = ("apiVersion", "kind", "spec")
_MOST_SPECS = 16_000

# By rule: True if it passed, and False if it did not apply. The rule set is there if its shapes fit.
Outcomes = dict[object, bool]


class KnownOutcomes:
    def __init__(self) -> None:
        self._by_digest = lru_cache(_MOST_SPECS)(lambda _: Outcomes())

    def of(self, obj: Json) -> Outcomes:
        """To read and add to."""
        try:
            written = orjson.dumps({field: obj[field] for field in SPEC_FIELDS if field in obj})
        except orjson.JSONEncodeError:  # Such as a number beyond 64 bits.
            return {}
        return self._by_digest(sha256(written).digest())
