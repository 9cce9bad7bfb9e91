"""The watch cache that admission and the reconciler share: one watch per kind, as one engine's state."""

from __future__ import annotations

import asyncio
import marshal
import zlib
from collections.abc import Callable, Iterable

from topoguard.cluster import telemetry
from topoguard.cluster.api import Api
from topoguard.cluster.needs import Needs
from topoguard.cluster.pacing import stop
from topoguard.cluster.watches import Watch
from topoguard.core.reads import ReadKey
from topoguard.core.results import Forbidden, Unreadable
from topoguard.engine import Engine
from topoguard.fields import Json
from topoguard.kinds import Kind, Query, Ref


class Cache:
    """Inputs are held as the view's projections. Only subjects and outputs are kept whole, and packed."""

    def __init__(self, api: Api, needs: Needs, watch_seconds: int) -> None:
        self.before = self
        self.engine = Engine(needs.rules, state=self)
        self.watches: dict[Kind, Watch] = {}
        # Hears the view's read keys, the Ref of a whole object that changed, and a settled watch's Kind.
        self.on_change: Callable[[set[ReadKey]], None] = lambda _: None
        self._api, self._needs, self._watch_seconds = api, needs, watch_seconds
        self._optional = needs.optional_kinds
        self._wholly_kept = {*needs.subjects, *(query for query, _ in needs.outputs)}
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
            for kind, watch in self.watches.items()
            if not (watch.synced or watch.unconvertible or (watch.forbidden and kind in self._optional))
        ]

    def __call__(self, query: Query) -> Iterable[Json]:
        """The view asks only for what no watch has completed."""
        if query.resource.scope == "File":
            return ()
        watch = self.watches.get(query.resource.kind) or self._start(query)
        raise (Forbidden if watch.forbidden else Unreadable)(_why_not(watch))

    def serves(self, query: Query) -> bool:
        watch = self.watches.get(query.resource.kind)
        return bool(watch and watch.synced and watch.endpoint)

    def get(self, ref: Ref, query: Query | None = None) -> Json | None:
        packed = self._packed.get(ref)
        return marshal.loads(zlib.decompress(packed)) if packed else None

    def store(self, ref: Ref, obj: Json | None) -> None:
        if not obj:
            self._packed.pop(ref, None)
        elif self._keeps(ref):
            self._packed[ref] = zlib.compress(marshal.dumps(obj), 1)

    def put(self, ref: Ref, obj: Json | None) -> None:
        if touched := self.engine.store(ref, obj) | ({ref} if self._keeps(ref) else set()):
            self.on_change(touched)

    def settle(self, watch: Watch) -> None:
        kind = watch.query.resource.kind
        if watch.endpoint:
            self.engine.view.kinds[kind] = watch.endpoint.resource
        if watch.synced:
            touched = self.engine.view.listed(watch.query, watch.versions if watch.endpoint else None)
        else:
            touched = self.engine.view.unlisted(watch.query)
        self.on_change({*touched, kind})

    def _keeps(self, ref: Ref) -> bool:
        return any(query.selects(ref) for query in self._wholly_kept)

    def _start(self, query: Query) -> Watch:
        kind = query.resource.kind
        # A table that came later would have missed the objects, which are not kept.
        for declared in self._needs.inputs:
            if kind.group in declared.groups:
                self.engine.view.table(declared, query.resource)
        watch = self.watches[kind] = Watch(self._api, query, self, self._watch_seconds)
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
