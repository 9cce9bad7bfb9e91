"""Following one kind: list, watch, and mend whatever breaks. Fresh reads and writes feed the same record."""

from __future__ import annotations

import asyncio
import logging
import time
from contextlib import aclosing
from typing import Protocol

from topoguard.cluster.client.api import Api, Endpoint
from topoguard.cluster.client.connection import ApiError, tolerating
from topoguard.cluster.client.pacing import Turn, backoff
from topoguard.cluster.serve import telemetry
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Query, Ref, ref_of

# How often to ask for a kind that is not served. Discovery, unlike a watch on CRDs, needs no rights.
_DISCOVERY_SECONDS = 2
# Through a shorter outage, what is known is still used.
_TRUSTED_SECONDS = 30
_UNLISTED = "it has not been listed yet"
# Those of an API server that is gone, or of a proxy in front of one.
_OUTAGE = (0, 502, 503)


class Store(Protocol):
    def put(self, ref: Ref, obj: Json | None) -> None:
        """None: it is gone."""

    async def make_way(self, ref: Ref, obj: Json) -> None:
        """Before a change from the stream is put."""

    def settle(self, watch: Watch) -> None:
        """The watch's `synced` or `endpoint` has changed."""

    def does_without(self, watch: Watch) -> bool:
        """Whether it is forbidden, and nothing is amiss for that."""


class Watch:
    """Once `synced`, `versions` names all that exists, and `endpoint` is None if the kind is not served."""

    def __init__(self, api: Api, query: Query, store: Store, seconds: int) -> None:
        self.query = query
        self.endpoint: Endpoint | None = None
        self.versions: dict[Ref, int] = {}
        self.synced = False
        self.forbidden = False
        # Whether it has been found to hold what the cluster has since forgotten.
        self.rewound = False
        self.trouble = _UNLISTED
        self.heard = time.monotonic()
        self._api, self._store, self._seconds = api, store, seconds
        # Where the stream has got to; empty when a new list is due.
        self._position = ""
        self._interrupted = False
        self._listing = asyncio.Lock()
        self._turn = Turn()

    @property
    def unconvertible(self) -> bool:
        """Its conversion webhook is down. Whatever serves that may need this server before it can start."""
        return not self.synced and "conversion webhook" in self.trouble

    @property
    def is_starting(self) -> bool:
        return not self.synced and self.trouble == _UNLISTED

    async def run(self) -> None:
        failures, failing_since = 0, 0.0
        while True:
            started = time.monotonic()
            try:
                await self._follow()
                failures = 0
                # A proxy that ends every stream at once must not cause a hot loop.
                await asyncio.sleep(started + 0.5 - time.monotonic())
            except ApiError as error:
                now = time.monotonic()
                # A stream that ran for a while before it broke starts a new outage.
                if not failures or self.heard > started + 1:
                    failures, failing_since = 0, now
                failures += 1
                self._failed(error, lasting=now - failing_since > _TRUSTED_SECONDS)
                await asyncio.sleep(max(error.retry_after, backoff(failures, 5)))

    def offer(self, obj: Json) -> None:
        """An object from outside the stream counts only if the stream has not already gone past it."""
        ref, version = ref_of(obj), version_of(obj)
        if version > max(self.versions.get(ref, 0), _number(self._position)):
            self._put(ref, obj)

    async def refresh(self, ref: Ref | None = None) -> None:
        """Read one object, or all of them, from the API server now."""
        if not self.synced or not self.endpoint:
            await self._sync(max_age=0)
        elif ref is None:
            try:
                await self._list(self.endpoint, replace=False)
            except ApiError as error:
                if error.status != 404:
                    raise
                await self._sync(max_age=0)
        elif self.query.selects(ref):
            known, endpoint = self.versions.get(ref), self.endpoint
            if obj := await self._api.get(self.endpoint, ref.namespace, ref.name):
                self.offer(obj)
            elif known is not None:
                # It may be this version of its kind that has gone, as in a rollback.
                await self._sync(max_age=0)
                if self.endpoint == endpoint and self.versions.get(ref) == known:
                    self._put(ref, None)

    async def _follow(self) -> None:
        await self._check_history()
        await self._sync(max_age=0 if self.endpoint else _DISCOVERY_SECONDS)
        if not self.endpoint:
            await asyncio.sleep(_DISCOVERY_SECONDS)
            return
        events = self._api.watch(self.endpoint, self.query, self._position, self._seconds)
        async with aclosing(events):
            async for change, obj in events:
                self.heard = time.monotonic()
                if change != "BOOKMARK":
                    ref, version = ref_of(obj), version_of(obj)
                    await self._store.make_way(ref, obj)
                    # A fresh read or a write of ours may have brought this version, or a later one.
                    known = self.versions.get(ref, 0)
                    if change == "DELETED" and version >= known:
                        self._put(ref, None)
                    elif change != "DELETED" and (version > known or not version):
                        self._put(ref, obj)
                self._position = obj["metadata"]["resourceVersion"]
                await self._turn.share()
        self.heard = time.monotonic()

    async def _check_history(self) -> None:
        """After etcd is restored from a backup, a watch from a version of the lost history gives no error.

        While the new history is shorter, its version shows that. Once it has caught up nothing does, but
        a restore takes the API servers down, so any outage is followed by a list.
        """
        if self.endpoint and (reached := _number(self._position)):
            # With its conversion webhook down, a kind can be watched though it cannot be listed.
            with tolerating(500):
                if 0 < (now := _number(await self._api.version(self.endpoint, self.query))) < reached:
                    self.trouble = "the cluster has gone back to an earlier state, as in a restore"
                    kind = str(self.query.resource.kind)
                    telemetry.warn("listing again", kind=kind, cause=self.trouble, was=reached, now=now)
                    self.synced, self.rewound = False, True
                    self._store.settle(self)
        if self._interrupted:
            self._position, self._interrupted = "", False

    async def _sync(self, max_age: float) -> None:
        async with self._listing:
            endpoint = await self._api.find(self.query.resource, max_age)
            if not (self.synced and endpoint == self.endpoint and (self._position or not endpoint)):
                await self._replace(endpoint)
                self.endpoint, self.synced, self.forbidden = endpoint, True, False
                self.rewound = False
                self._store.settle(self)
                telemetry.log("listed" if endpoint else "not served", kind=str(self.query.resource.kind))
            if not endpoint:
                self.heard = time.monotonic()

    async def _replace(self, endpoint: Endpoint | None) -> None:
        self._position = ""
        if endpoint != self.endpoint:
            # In another API version, an object differs although its resourceVersion does not.
            self.versions = dict.fromkeys(self.versions, 0)
        if endpoint:
            telemetry.LISTS.labels(self.query.resource.kind.name).inc()
            self._position = await self._list(endpoint, replace=True)
            self.heard = time.monotonic()
            return
        if self.endpoint:
            # An API server that is still starting leaves custom kinds out of discovery.
            await self._api.call("GET", "/readyz")
            if await self._api.find(self.query.resource):
                raise ApiError(503, "the API server was still starting")
        for ref in list(self.versions):
            self._put(ref, None)

    async def _list(self, endpoint: Endpoint, replace: bool) -> str:
        before, listed, position = dict(self.versions), set(), ""
        async for page, position in self._api.pages(endpoint, self.query):  # noqa: B007
            for obj in page:
                ref, version = ref_of(obj), version_of(obj)
                listed.add(ref)
                if not (replace and before.get(ref) == self.versions.get(ref)):
                    self.offer(obj)
                elif not version or version != self.versions.get(ref):
                    # Even a lower version: the cluster may have been restored from a backup.
                    self._put(ref, obj)
                    await self._turn.share()
        for ref in self.versions.keys() - listed:
            # What a write or a fresh read brought meanwhile stays only if it is newer than the list.
            if self.versions[ref] == before.get(ref) or self.versions[ref] < _number(position):
                self._put(ref, None)
        return position

    def _put(self, ref: Ref, obj: Json | None) -> None:
        if obj:
            self.versions[ref] = version_of(obj)
        else:
            self.versions.pop(ref, None)
        self._store.put(ref, obj)

    def _failed(self, error: ApiError, lasting: bool) -> None:
        if error.status in (404, 410, 504):
            self._position = ""
        self._interrupted |= error.status in _OUTAGE
        # A healthy API server asks for patience too, as when a kind has just been installed.
        if error.status == 429 and not lasting:
            return
        is_news, self.trouble = error.message != self.trouble, error.message
        if (self.synced and lasting) or (error.status == 403 and not self.forbidden):
            self.synced, self.forbidden = False, error.status == 403
            self._store.settle(self)
        if is_news:
            level = logging.INFO if self._store.does_without(self) else logging.WARNING
            telemetry.log("cannot watch", level, kind=str(self.query.resource.kind), cause=error.message)


def version_of(obj: Json) -> int:
    return _number(obj["metadata"].get("resourceVersion", ""))


def _number(version: str) -> int:
    """Versions of one kind can be ordered as numbers. An aggregated API's may not be: those are all 0."""
    return int(version) if version.isdecimal() else 0
