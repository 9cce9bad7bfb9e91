"""When to do things: backing off, limiting a rate, and sharing a call among those who wait for it."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable
from datetime import UTC, datetime
from typing import Any


def timestamp(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def backoff(failures: int, longest: float) -> float:
    """Doubles from a tenth of a second, with jitter so that replicas do not retry in step."""
    return min(0.05 * 2.0 ** min(failures, 20), longest) * random.uniform(0.75, 1)


async def stop(tasks: Iterable[asyncio.Task[Any]]) -> None:
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def bit_by_bit(steps: Iterable[None], rest: float) -> None:
    """After each millisecond of work it rests so many times as long, so that reviews come first."""
    started = time.monotonic()
    for _ in steps:
        if (took := time.monotonic() - started) > 0.001:
            await asyncio.sleep(rest * took)
            started = time.monotonic()


async def give_way(seconds: float) -> None:
    """Rests so long, and then for up to a second while other work takes nearly all of the core."""
    started, used = time.monotonic(), time.thread_time()
    await asyncio.sleep(seconds)
    while (rested := time.monotonic() - started) < 1 and time.thread_time() - used > 0.75 * rested:
        await asyncio.sleep(seconds)


class Turn:
    """Lets others run every few milliseconds.

    Yielding after each change of a burst would make reviews recompute the shared values for each.
    """

    def __init__(self) -> None:
        self._ends = 0.0

    async def share(self) -> None:
        if time.monotonic() > self._ends:
            await asyncio.sleep(0)
            self._ends = time.monotonic() + 0.005


class RateLimit:
    """A token bucket."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._interval, self._burst = 1 / per_second, burst
        self._full_at = 0.0

    async def wait(self) -> None:
        now = time.monotonic()
        self._full_at = max(self._full_at, now) + self._interval
        if (delay := self._full_at - self._burst * self._interval - now) > 0:
            await asyncio.sleep(delay)


class SharedCalls:
    """Callers with one key share a call, but only one that starts after they asked, so that it is fresh."""

    def __init__(self) -> None:
        self._running: dict[Hashable, asyncio.Task[None]] = {}
        self._waiting: dict[Hashable, asyncio.Task[None]] = {}

    async def run(self, key: Hashable, call: Callable[[], Awaitable[None]]) -> None:
        if key not in self._waiting:
            self._waiting[key] = asyncio.create_task(self._in_turn(key, call))
        await asyncio.shield(self._waiting[key])

    async def _in_turn(self, key: Hashable, call: Callable[[], Awaitable[None]]) -> None:
        if key in self._running:
            await asyncio.wait([self._running[key]])
        self._running[key] = self._waiting.pop(key)
        try:
            await call()
        finally:
            del self._running[key]
