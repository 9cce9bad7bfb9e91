"""The level-triggered loop: evaluate only the subjects that a change can affect, and write what differs."""

from __future__ import annotations

import asyncio
import itertools
import time
from dataclasses import dataclass, replace
from functools import partial

from topoguard.cluster.client.api import Api, Endpoint
from topoguard.cluster.client.connection import ApiError
from topoguard.cluster.client.pacing import backoff, give_way
from topoguard.cluster.requirements import Extent, rights_to
from topoguard.cluster.serve import telemetry
from topoguard.cluster.serve.active_rules import is_granted
from topoguard.cluster.serve.cache import Cache
from topoguard.cluster.serve.events import Events
from topoguard.cluster.serve.findings import Findings
from topoguard.cluster.serve.holds import Holds
from topoguard.cluster.serve.leases import Election
from topoguard.cluster.serve.leftovers import Cleaner
from topoguard.cluster.serve.queue import WorkQueue
from topoguard.cluster.serve.reports import Reports
from topoguard.cluster.serve.rewording import Rewording
from topoguard.cluster.serve.searches import Searches
from topoguard.cluster.serve.statuses import prefixed
from topoguard.cluster.serve.watches import version_of
from topoguard.cluster.serve.writer import Writer
from topoguard.core.dependencies import Readers
from topoguard.core.engine import today
from topoguard.core.outputs import next_step
from topoguard.core.reads import ReadKey
from topoguard.core.results import Desired, Finding, Request, Result
from topoguard.core.tables import DerivedPart
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind, Query, Ref, ref_of

_PARALLEL_WRITES = 16
# Changes are gathered this long, since finding the readers of one costs as much as those of many.
_GATHER_SECONDS = 0.01
# A change that affects no more subjects than this goes ahead of a storm.
_MOST_URGENT = 500
# After a step longer than this, admission gets as much time again.
_LONG_STEP_SECONDS = 0.01
# Finding that nothing has changed is never urgent, so it gives way sooner.
_LONG_CONFIRMING_SECONDS = 0.001
# This soon after a review more are expected, and admission gets several times a step's length.
_BUSY_SECONDS, _ADMISSIONS_SHARE = 0.02, 3
# Shorter steps are run together, and count as one.
_SHORT_STEP_SECONDS = 0.0005
_LONGEST_RETRY_SECONDS = 60
_CLEANING_RETRY_SECONDS = 5
# In periods of gathering changes.
_REWORDING_PERIODS = 30
_DAY_SECONDS = 24 * 3600


@dataclass(slots=True)
class _Trouble:
    failures: int = 0
    said: str = ""


class Reconciler:
    """Runs once, for as long as this replica leads with these rules."""

    def __init__(self, api: Api, cache: Cache, events: Events, findings: Findings, lease: Election) -> None:
        self._api, self._cache, self._events, self._settings = api, cache, events, cache.needs.server
        self._writer = Writer(api, cache, events, self._settings)
        self._record, self._lease, self._prefix = cache.record, lease, self._settings.condition_prefix
        self._findings, self._reports = findings, Reports(api, cache, findings, events.limit)
        self._kinds = {query.resource.kind for query in cache.needs.subjects}
        names = (policy.name for policy in cache.needs.standalone)
        self._standalone = {(request := Request("AUDIT", policy=name)).ref: request for name in names}
        self._holds = Holds(cache, self._subjects())
        self._queue = WorkQueue()
        self._rewording = Rewording(self._prefix, _REWORDING_PERIODS * self._settings.merge_seconds)
        self._searches = Searches(cache)
        self._readers: Readers[Ref] = Readers(cache.engine.view)
        self._touched: set[ReadKey] = set()
        # What is derived from a whole input changes all the time on a busy cluster, so it is gathered longer.
        self._drift: set[ReadKey] = set()
        self._drifting = asyncio.Event()
        # The version of each subject that its last evaluation, and the write that followed, stand for.
        self._settled: dict[Ref, int] = {}
        self._troubles: dict[Ref, _Trouble] = {}

    async def run(self) -> None:
        self._cache.on_change = self._changed
        telemetry.QUEUE_DEPTH.set_function(lambda: len(self._queue))
        for ref in self._subjects():
            self._queue.add(ref)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._resync())
                tasks.create_task(self._sweep())
                tasks.create_task(self._follow_drift())
                tasks.create_task(self._report())
                tasks.create_task(self._searches.run(_REWORDING_PERIODS * self._settings.merge_seconds))
                if not self._settings.observe_only:
                    tasks.create_task(self._remove_leftovers())
                await self._dispatch(tasks)
        finally:
            self._cache.on_change = lambda _: None
            telemetry.QUEUE_DEPTH.set_function(lambda: 0)
            telemetry.HELD.clear()
            self._queue.close()

    async def _dispatch(self, tasks: asyncio.TaskGroup) -> None:
        """Starts one evaluation for each turn of the event loop, so that a review never waits for many."""
        slots, took = asyncio.Semaphore(_PARALLEL_WRITES), 0.0
        while True:
            await slots.acquire()
            ref = await self._queue.take()
            started = time.monotonic()
            if await self._searches.around(partial(self._is_current, ref)):
                self._queue.done(ref)
                slots.release()
                longest = _LONG_CONFIRMING_SECONDS
            else:
                tasks.create_task(self._attempt(ref)).add_done_callback(lambda _: slots.release())
                await asyncio.sleep(0)
                # Its search counts as part of the step, so the watches then get the time to catch up.
                async with self._cache.still:
                    longest = _LONG_STEP_SECONDS
            if (took := took + time.monotonic() - started) < _SHORT_STEP_SECONDS:
                continue
            # A review takes several turns of the loop, and would wait for an evaluation in each.
            if started < self._cache.last_review + _BUSY_SECONDS:
                await give_way(_ADMISSIONS_SHARE * took)
            else:
                await asyncio.sleep(took if took > longest else 0)
            took = 0.0

    def _subjects(self) -> list[Ref]:
        return [*self._standalone, *(ref for ref in self._cache.refs if ref.kind in self._kinds)]

    def _version(self, ref: Ref) -> int | None:
        return 0 if ref in self._standalone else self._cache.watches[Extent(ref.kind)].versions.get(ref)

    def _is_current(self, ref: Ref) -> bool:
        return self._settled.get(ref, -1) == self._version(ref) and self._readers.is_current(ref)

    def _changed(self, keys: set[ReadKey]) -> None:
        for key in keys:
            if isinstance(key, DerivedPart):
                self._drift.add(key)
                self._drifting.set()
                continue
            self._reports.hear(key)
            if isinstance(key, Kind) and self._holds.rights_changed():
                # What is held changes even where the rules come to the same with the kind as without it.
                for ref in self._subjects():
                    self._readers.forget(ref)
                    self._queue.add(ref)
            if not self._touched:
                asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._absorb)
            self._touched.add(key)
            if isinstance(key, Ref) and key.kind in self._kinds:
                if self._version(key) is None:
                    self._writer.ledger.forget(key)
                self._queue.add(key)

    async def _follow_drift(self) -> None:
        while True:
            await self._drifting.wait()
            self._drifting.clear()
            self._touched |= self._drift
            self._drift.clear()
            self._absorb()
            await asyncio.sleep(self._settings.merge_seconds)

    def _absorb(self) -> None:
        touched, self._touched = self._touched, set()
        affected = self._readers.touch(touched)
        for ref in affected.intersection(self._standalone):
            affected.remove(ref)
            self._queue.add_after(ref, self._settings.merge_seconds)
        if len(affected) > _MOST_URGENT:
            self._queue.add_all(affected)
            return
        for ref in affected:
            self._queue.add(ref, urgent=True)

    async def _attempt(self, ref: Ref) -> None:
        subject = self._cache.get(ref)
        try:
            if subject or ref in self._standalone:
                await self._reconcile(ref, self._standalone.get(ref) or Request("AUDIT", subject))
            else:
                self._readers.forget(ref)
                self._settled.pop(ref, None)
                self._findings.forget(ref)
                self._holds.forget(ref)
                self._rewording.forget(ref)
            self._troubles.pop(ref, None)
        except ApiError as error:
            self._retry(ref, subject, error)
        except Exception:
            telemetry.log_defect("cannot reconcile", object=str(ref))
            self._retry(ref, subject, ApiError(500, "an internal error"))
        finally:
            self._queue.done(ref)

    async def _reconcile(self, ref: Ref, request: Request) -> None:
        evaluate = partial(self._evaluate, ref, request)
        result = await self._searches.around(evaluate)
        if self._settings.observe_only:
            self._settled[ref] = version_of(request.object) if request.object else 0
            return
        # Outputs that would never settle are not begun.
        loop = self._cache.engine.settle([replace(result)]).get(0, [])
        _tell_broken(ref, loop)
        outputs, wrote, refusal = [] if loop else result.desired.outputs, False, None
        for output in outputs:
            try:
                wrote |= await self._writer.write_output(request, output)
            except ApiError as error:
                # A conflict means that the cache is behind, so the conditions would be wrong too.
                if error.status == 409:
                    raise
                refusal = error
        if wrote:
            # Conditions, and any further write, go by what the API server stored.
            result = await self._searches.around(evaluate)
            # Another writer can undo a write even before its answer is in.
            steps = {next_step(each, self._cache.get(ref_of(each.object))) for each in outputs}
            if result.desired.outputs != outputs or steps - {"Nothing", "NotOwned"}:
                self._readers.forget(ref)
                self._queue.add_after(ref, self._settings.merge_seconds if request.policy else 0)
        self._record.conditions |= {(ref.kind, prefixed(self._prefix, one.type)) for one in result.conditions}
        await self._lease.save()
        await self._write_status(ref, request.object, result.desired)
        if refusal:
            raise refusal

    async def _write_status(self, ref: Ref, subject: Json | None, desired: Desired) -> None:
        if not subject:
            self._settled[ref] = 0
            return
        desired, wait = self._rewording.paced(ref, subject, desired)
        self._settled[ref] = version_of(await self._writer.write_status(subject, desired))
        if wait:
            del self._settled[ref]
            self._queue.add_after(ref, wait)

    def _evaluate(self, ref: Ref, request: Request) -> Result:
        self._absorb()
        # Nothing admits a standalone policy, so it is judged here even with the audit off.
        judges = self._settings.audit or request.policy
        result = self._cache.engine.evaluate(request, today() if judges else None, desires=True)
        telemetry.EVALUATIONS.labels(ref.kind.name).inc()
        for output in result.desired.outputs:
            result.reads.keys.update([ref_of(output.object), output.query.resource.kind])
        self._holds.apply(ref, result)
        self._findings.record(ref, result)
        self._readers.record(ref, result.reads)
        _tell_broken(ref, result.desired.broken)
        return result

    async def _report(self) -> None:
        """Not while a listed kind is half judged, or a new leader would empty reports and fill them again."""
        judged = self._findings.judged_kinds
        watches = {kind: self._cache.watches[Extent(kind)] for kind in self._kinds}
        kinds = self._kinds | {ref.kind for ref in self._standalone}
        while True:
            await asyncio.sleep(max(self._settings.merge_seconds, 0.1))
            unread = {kind for kind in self._kinds - judged if not watches[kind].synced}
            if due := kinds - judged - unread:
                waiting = (
                    ref for ref in self._subjects() if not (ref in self._findings or ref in self._troubles)
                )
                judged |= due - {ref.kind for ref in waiting}
            if kinds <= judged | unread and not any(watches[kind].is_starting for kind in unread):
                await self._reports.write_changed(unread)

    def _retry(self, ref: Ref, subject: Json | None, error: ApiError) -> None:
        trouble = self._troubles.setdefault(ref, _Trouble())
        trouble.failures += 1
        # At first, a 404 or 409 only means that the cache was a moment behind.
        if (error.status not in (404, 409) or trouble.failures > 3) and error.message != trouble.said:
            trouble.said = error.message
            telemetry.warn("a write failed", object=str(ref), status=error.status, cause=error.message)
            if not error.is_transient and error.status != 409:
                self._events.emit(subject or self._events.config, "WriteRefused", error.message)
        # What is invalid stays so until something that it was computed from changes.
        if error.status == 422:
            return
        self._settled.pop(ref, None)
        self._queue.add_after(ref, max(error.retry_after, backoff(trouble.failures, _LONGEST_RETRY_SECONDS)))

    async def _resync(self) -> None:
        """The backstop. It feeds the queue only when that is short, so real changes go first."""
        while True:
            wait, waivers = self._settings.resync_seconds, self._cache.engine.rules.enforcement.waivers
            # An exception ends with a day.
            await asyncio.sleep(min(wait, _DAY_SECONDS + 1 - time.time() % _DAY_SECONDS) if waivers else wait)
            for ref in self._subjects():
                while len(self._queue) > _PARALLEL_WRITES:
                    await asyncio.sleep(0.02)
                self._readers.forget(ref)
                self._queue.add(ref)

    async def _remove_leftovers(self) -> None:
        """Once, and then they are forgotten, since another controller may own a type of the same name."""
        declared = ((each.kind, prefixed(self._prefix, name)) for each, name in self._cache.needs.conditions)
        due = self._record.conditions.difference(declared)
        cleaner = Cleaner(self._api, self._events.limit, may=self._may_clean)
        complaint = telemetry.Complaint("cannot remove the conditions of earlier rules")
        for attempt in itertools.count():
            async for each in cleaner.conditions(due):
                telemetry.WRITES.labels(each.ref.kind.name).inc()
                telemetry.log("removed conditions", object=str(each.ref), conditions=each.conditions)
            self._record.conditions -= {(kind, name) for kind, name in due if kind in cleaner.clean}
            if not cleaner.failures:
                return
            complaint.make(cleaner.failures[0])
            cleaner.failures.clear()
            await asyncio.sleep(min(_CLEANING_RETRY_SECONDS * 2**attempt, _DAY_SECONDS))

    async def _may_clean(self, endpoint: Endpoint) -> bool:
        query = Query(endpoint.resource)
        [update], [listing] = rights_to(["update"], query, endpoint.status_part), rights_to(["list"], query)
        return await is_granted(self._api, update) and await is_granted(self._api, listing)

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(self._settings.contest_seconds + 1)
            self._writer.ledger.sweep()


def _tell_broken(ref: Ref, findings: list[Finding]) -> None:
    for finding in findings:
        telemetry.BROKEN.labels(finding.rule).inc()
        telemetry.warn("broken", rule=finding.rule, object=str(ref), cause=finding.message[:300])
