"""The messages of transient conditions follow a busy cluster, so they are rewritten only now and then."""

from __future__ import annotations

import time
from dataclasses import replace

from topoguard.cluster.serve.statuses import Part, prefixed
from topoguard.core.results import Condition, Desired
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Ref
from topoguard.placement.api import BEFORE_REMEDY


class Rewording:
    def __init__(self, prefix: str, seconds: float) -> None:
        self._prefix, self._seconds = prefix, seconds
        self._next: dict[Ref, float] = {}

    def paced(self, ref: Ref, subject: Json, desired: Desired) -> tuple[Desired, float]:
        """What to write now; and after how many seconds to look again, if a new message is held back."""
        stored = [self._earlier_wording(subject, each) for each in desired.conditions]
        if not any(stored):
            return desired, 0
        now = time.monotonic()
        if (wait := self._next.get(ref, now) - now) <= 0:
            self._next[ref] = now + self._seconds
            return desired, 0
        pairs = zip(desired.conditions, stored, strict=True)
        kept = [replace(new, message=_still_true(old, new.message)) if old else new for new, old in pairs]
        return replace(desired, conditions=kept), wait

    def forget(self, ref: Ref) -> None:
        self._next.pop(ref, None)

    def _earlier_wording(self, subject: Json, condition: Condition) -> str:
        """The stored message, if only that differs."""
        found = Part(prefixed(self._prefix, condition.type), None, is_condition=True).found_in(subject)
        if not (condition.transient and found and found.get("message") != condition.message):
            return ""
        wanted = condition.status, condition.reason, subject["metadata"].get("generation")
        is_same = wanted == tuple(map(found.get, ("status", "reason", "observedGeneration")))
        return str(found.get("message", "")) if is_same else ""


def _still_true(old: str, new: str) -> str:
    """People act on a remedy, so one that no longer holds is withdrawn at once."""
    cause, _, remedy = old.partition(BEFORE_REMEDY)
    return old if remedy == new.partition(BEFORE_REMEDY)[2] else cause
