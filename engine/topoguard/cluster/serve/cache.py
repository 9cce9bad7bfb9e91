"""The watch cache that admission and the reconciler share: all watches, as one engine's state."""

from __future__ import annotations

import asyncio
import marshal
import zlib
from collections.abc import Callable, Container, Iterable

from topoguard.cluster.client.api import Api
from topoguard.cluster.client.pacing import bit_by_bit, stop
from topoguard.cluster.requirements import Extent, Needs
from topoguard.cluster.serve import telemetry
from topoguard.cluster.serve.record import Record
from topoguard.cluster.serve.watches import Watch
from topoguard.core.engine import Engine
from topoguard.core.reads import ReadKey
from topoguard.core.results import Forbidden, Unreadable
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind, Query, Ref
from topoguard.placement.api import Foresight


class Cache:
    """Inputs are held as the view's projections. Only subjects and outputs are kept whole, and packed."""

    is_cluster = True

    def __init__(self, api: Api, needs: Needs, record: Record) -> None:
        self.before = self
        self.engine = Engine(needs.rules, state=self)
        self.watches: dict[Extent, Watch] = {}
        # Hears the view's read keys, the Ref of a whole object that changed, and a settled watch's Kind.
        self.on_change: Callable[[set[ReadKey]], None] = lambda _: None
        # When a review last came, so that other work can make way for the next.
        self.last_review = 0.0
        # Once the cache is full.
        self.foresight: Foresight | None = None
        self.still, self._released = asyncio.Lock(), asyncio.Event()
        self._held_still: Container[Kind] = ()
        self.needs, self._api, self.record = needs, api, record
        self._optional, self._background = set(map(Extent.of, needs.optional_watches)), needs.background_kinds
        # For each watch, what optional inputs read through it, as the record names that.
        self._feeds: dict[Watch, set[str]] = {}
        self._wholly_kept: dict[Kind, list[Query]] = {}
        for query in needs.whole:
            alike = self._wholly_kept.setdefault(query.resource.kind, [])
            if not any(each == query and each.resource.only in (None, query.resource.only) for each in alike):
                alike.append(query)
        self._packed: dict[Ref, bytes] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._closed = False
        for declared in needs.rules.inputs:
            if not declared.watched:
                self.engine.view.disable(declared)
        for query in needs.watches:
            self._start(query)

    async def close(self) -> None:
        self._closed = True
        await stop(self._tasks)

    @property
    def unsynced(self) -> list[str]:
        """Why each kind that is worth waiting for cannot be read."""
        return [
            _why_not(watch)
            for extent, watch in self.watches.items()
            if extent.kind not in self._background
            and not (watch.synced or watch.unconvertible or (watch.forbidden and extent in self._optional))
        ]

    @property
    def rewound(self) -> list[str]:
        """Why each kind whose objects are known to be wrong cannot be read."""
        watches = (watch for extent, watch in self.watches.items() if extent.kind not in self._background)
        return [_why_not(watch) for watch in watches if watch.rewound and not watch.synced]

    @property
    def forbidden(self) -> set[str]:
        """What optional inputs read as empty just now."""
        return {each for watch, fed in self._feeds.items() if watch.forbidden for each in fed}

    @property
    def refs(self) -> Iterable[Ref]:
        """Of the objects that are kept whole."""
        return self._packed

    def watch_of(self, kind: Kind, namespace: str = "") -> Watch | None:
        return self.watches.get(Extent(kind, namespace)) or self.watches.get(Extent(kind))

    def does_without(self, watch: Watch) -> bool:
        """Only optional inputs want it, and they never had it."""
        extent, fed = Extent.of(watch.query), self._feeds[watch]
        is_spare = extent in self._optional and extent.kind not in self._wholly_kept
        return watch.forbidden and is_spare and fed.isdisjoint(self.record.readable)

    def __call__(self, query: Query) -> Iterable[Json]:
        """The view asks only for what no watch has completed."""
        if query.resource.scope == "File":
            return ()
        watch = self.watch_of(query.resource.kind, query.namespace) or self._start(query)
        raise (Forbidden if watch.forbidden else Unreadable)(_why_not(watch))

    def serves(self, query: Query) -> bool:
        watch = self.watch_of(query.resource.kind, query.namespace)
        return bool(watch and watch.synced and watch.endpoint)

    def get(self, ref: Ref, query: Query | None = None) -> Json | None:
        packed = self._packed.get(ref)
        return marshal.loads(zlib.decompress(packed)) if packed else None

    def store(self, ref: Ref, obj: Json | None) -> None:
        queries = self._wholly_kept.get(ref.kind, ())
        if obj and any(each.selects(ref) and each.resource.covers(obj) for each in queries):
            self._packed[ref] = zlib.compress(marshal.dumps(obj), 1)
        else:
            self._packed.pop(ref, None)

    def put(self, ref: Ref, obj: Json | None) -> None:
        was_kept, touched = ref in self._packed, self.engine.store(ref, obj)
        if touched := touched | ({ref} if was_kept or ref in self._packed else set()):
            self.on_change(touched)

    async def make_way(self, ref: Ref, obj: Json) -> None:
        if ref.kind in self._held_still:
            await self._released.wait()
        if self.foresight and ref.kind in self.foresight.kinds and (steps := self.foresight.steps(obj)):
            await self.holding_still(self.foresight.fleet_kinds, steps)

    async def holding_still(self, kinds: Container[Kind], steps: Iterable[None]) -> None:
        """Reviews are answered between the steps, but what the watches bring of these kinds waits."""
        async with self.still:
            self._held_still, self._released = kinds, asyncio.Event()
            try:
                await bit_by_bit(steps, rest=1)
            finally:
                self._held_still = ()
                self._released.set()

    def settle(self, watch: Watch) -> None:
        kind = watch.query.resource.kind
        if watch.endpoint:
            self.engine.view.kinds[kind] = watch.endpoint.resource
        if watch.synced and watch.endpoint:
            self.record.readable |= self._feeds[watch]
        if watch.synced:
            touched = self.engine.view.listed(watch.query, watch.versions if watch.endpoint else None)
        else:
            touched = self.engine.view.unlisted(watch.query)
        self.on_change({*touched, kind})

    def _start(self, query: Query) -> Watch:
        kind, extent = query.resource.kind, Extent.of(query)
        # A table that came later would have missed the objects, which are not kept.
        for declared in self.needs.inputs:
            if kind.group in declared.groups:
                self.engine.view.table(declared, query.resource)
        watch = self.watches[extent] = Watch(self._api, query, self, self.needs.server.watch_seconds)
        optional = [each for each in self.needs.inputs if each.optional]
        read = [each.query for each in optional if each.query and extent.covers(each.query)]
        read += [query for each in optional if kind.group in each.groups]
        self._feeds[watch] = {str(Extent.of(each)) for each in read}
        if not self._closed:
            self._tasks.append(asyncio.create_task(self._keep_running(watch)))
        return watch

    async def _keep_running(self, watch: Watch) -> None:
        while True:
            try:
                await watch.run()
            except Exception:
                telemetry.log_defect("a watch failed", kind=str(watch.query.resource.kind))
                watch.synced, watch.trouble = False, "its objects could not be read"
                self.settle(watch)
                await asyncio.sleep(10)


def _why_not(watch: Watch) -> str:
    return f"cannot read {watch.query.resource.kind}: {watch.trouble}"
