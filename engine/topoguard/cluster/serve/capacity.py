"""The metrics of fragmentation and of waiting workloads. They are counted between scrapes, bit by bit."""

from __future__ import annotations

import asyncio

from topoguard.cel import CelError
from topoguard.cluster.client.pacing import bit_by_bit
from topoguard.cluster.serve import telemetry
from topoguard.cluster.serve.cache import Cache
from topoguard.placement.api import Census
from topoguard.problems import TopoguardError

# Of each metric. One for each topology, level and resource.
_MOST_SERIES = 200


class Capacity:
    """Runs for as long as this replica leads with these rules."""

    def __init__(self, cache: Cache) -> None:
        self._cache, self._scraped = cache, asyncio.Event()
        self._last: Census | None = None

    async def run(self) -> None:
        complaint = telemetry.Complaint("cannot count what is free and what waits")
        while True:
            await self._scraped.wait()
            self._scraped.clear()
            try:
                self._last = await self._count()
                complaint.withdraw()
            except (CelError, TopoguardError) as error:
                self._last = None
                complaint.make(str(error))
            except Exception:
                self._last = None
                telemetry.log_defect("a count of what is free and what waits failed")
            await asyncio.sleep(self._cache.needs.server.merge_seconds)

    def measure(self) -> None:
        """Shows the last count, and asks for the next."""
        self._scraped.set()
        if not (census := self._last):
            return
        for topology, row in census.fragmentation[:_MOST_SERIES]:
            for field, gauge in telemetry.FRAGMENTATION.items():
                gauge.labels(topology, row.level, row.resource).set(getattr(row, field))
        for (verdict, gate, is_fragmented), count in census.waiting.items():
            telemetry.WAITING.labels(verdict, gate, str(is_fragmented).lower()).set(count)

    async def _count(self) -> Census | None:
        cache, census = self._cache, Census(self._cache.engine)
        if not census.is_possible(cache.needs.inputs):
            return None
        await bit_by_bit(census.steps(cache.refs, cache.get), rest=4)
        return census
