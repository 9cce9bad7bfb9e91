"""A search for a remedy or a survey of labels is made bit by bit, between two tries of an evaluation."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TypeVar

from topoguard.cluster.serve.cache import Cache
from topoguard.placement.api import SearchDue, Searcher

T = TypeVar("T")
# For one evaluation: one for each gang, and again if a listing changed the state. Any more are made at once.
_MOST_SEARCHES = 16


class Searches:
    def __init__(self, cache: Cache) -> None:
        self._cache, self._searcher = cache, Searcher()

    async def run(self, seconds: float) -> None:
        """So often, what has no remedy or a poor one is searched for again, if the cluster has changed."""
        while True:
            await asyncio.sleep(max(seconds, 0.1))
            self._cache.on_change(self._cache.engine.view.touch(self._searcher.next_round()))

    async def around(self, evaluate: Callable[[], T]) -> T:
        """It awaits nothing unless a search is due."""
        for _ in range(_MOST_SEARCHES):
            try:
                return self._searcher.evaluating(evaluate)
            except SearchDue as due:
                await self._cache.holding_still(due.kinds, due.steps)
        return evaluate()
