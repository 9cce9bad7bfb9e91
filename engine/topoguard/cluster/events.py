"""Kubernetes Events, sent one at a time in the background so that they never hold up a status."""

from __future__ import annotations

import asyncio
import uuid
from contextlib import suppress

from topoguard.cluster import telemetry
from topoguard.cluster.api import Api, Endpoint
from topoguard.cluster.connection import ApiError
from topoguard.cluster.needs import CONFIG_MAP, EVENTS, NAME
from topoguard.cluster.pacing import RateLimit, backoff, timestamp
from topoguard.fields import Json
from topoguard.kinds import CONFIG_MAPS

_EVENTS = Endpoint(EVENTS)
_MOST_WAITING = 30_000
_MAX_MESSAGE = 1024
_ATTEMPTS = 8


class Events:
    def __init__(self, api: Api, namespace: str, limit: RateLimit) -> None:
        self.limit = limit
        # What an Event is about when it concerns the server itself.
        self.config = Endpoint(CONFIG_MAPS).new(namespace or "default", CONFIG_MAP)
        self._api = api
        self._waiting: asyncio.Queue[tuple[Json, str, str, bool, str]] = asyncio.Queue(_MOST_WAITING)

    def emit(self, about: Json, reason: str, message: str, warning: bool = True) -> None:
        metadata = about["metadata"]
        involved = {"apiVersion": about["apiVersion"], "kind": about["kind"]}
        involved |= {key: metadata[key] for key in ("namespace", "name", "uid") if key in metadata}
        with suppress(asyncio.QueueFull):
            self._waiting.put_nowait((involved, reason, message[:_MAX_MESSAGE], warning, timestamp()))

    async def flush(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._waiting.join(), 2)

    async def run(self) -> None:
        while True:
            involved, reason, message, warning, when = await self._waiting.get()
            # The name is fixed first, so that a retry cannot make a second Event.
            name = f"{NAME}.{uuid.uuid4().hex}"
            event = _EVENTS.new(involved.get("namespace", "default"), name, involvedObject=involved)
            event |= {"type": "Warning" if warning else "Normal", "reason": reason[:128], "message": message}
            event |= {"source": {"component": NAME}, "reportingComponent": NAME}
            await self._send({**event, "firstTimestamp": when, "lastTimestamp": when, "count": 1})
            self._waiting.task_done()

    async def _send(self, event: Json) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            await self.limit.wait()
            telemetry.WRITES.labels("Event").inc()
            try:
                await self._api.create(_EVENTS, event)
                return
            except ApiError as error:
                if attempt == _ATTEMPTS or not error.is_transient:
                    telemetry.warn("an Event was not recorded", reason=event["reason"], cause=error.message)
                    return
                await asyncio.sleep(max(error.retry_after, backoff(attempt, 5)))
