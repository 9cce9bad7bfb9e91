"""One set of rules with its own cache. A reload prepares the next beside the last, then swaps them."""

from __future__ import annotations

import asyncio
import calendar
import time
from collections.abc import Callable, Iterable

from topoguard.cluster.client.api import Api
from topoguard.cluster.requirements import Extent, Needs, Right
from topoguard.cluster.serve import telemetry
from topoguard.cluster.serve.admission import Admission
from topoguard.cluster.serve.cache import Cache
from topoguard.cluster.serve.preflight import Preflight
from topoguard.cluster.serve.record import Record
from topoguard.core.results import Finding
from topoguard.placement.api import Foresight
from topoguard.problems import Problem, TopoguardError

_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


class Generation:
    def __init__(self, api: Api, needs: Needs, record: Record) -> None:
        self.rules, self._needs = needs.rules, needs
        self.cache = Cache(api, needs, record)
        self.admission = Admission(self.cache)
        self.preflight = Preflight(self.cache.engine)

    async def prepare(self, tolerates: Callable[[Finding], bool]) -> None:
        """Waits for the cache to fill. Raises TopoguardError if a preflight failure is not tolerated."""
        while True:
            while self.cache.unsynced:
                await asyncio.sleep(0.02)
            findings = [finding for result in self.cache.engine.preflight() for finding in result.findings]
            # Preflight itself may have been the first to use a kind.
            if not self.cache.unsynced:
                break
        self.cache.foresight = Foresight(self.cache.engine, self._needs.inputs)
        for finding in findings:
            if finding.unreadable and (not finding.blocks or tolerates(finding)):
                telemetry.warn(finding.message, rule=finding.rule, hint=finding.hint)
        if errors := [finding for finding in findings if finding.blocks and not tolerates(finding)]:
            raise TopoguardError(
                Problem(f"{each.message} [{each.rule}]", each.origin, each.hint) for each in errors
            )

    def measure(self) -> None:
        for gauge in telemetry.MEASURED:
            gauge.clear()
        # Of a kind's watches, the one that has been silent longest is set last.
        for (kind, _), watch in sorted(self.cache.watches.items(), key=lambda each: -each[1].heard):
            if (watch.endpoint or not watch.synced) and not self.cache.does_without(watch):
                telemetry.CACHE_OBJECTS.labels(kind.name).inc(len(watch.versions))
                telemetry.CACHE_AGE.labels(kind.name).set(time.monotonic() - watch.heard)
        for bundle in self.rules.bundles:
            telemetry.BUNDLES.labels(bundle.name, bundle.version, bundle.digest).set(1)
        unlisted = (each.resource for each in self._needs.subjects)
        for resource in (each for each in unlisted if not self.cache.watches[Extent(each.kind)].synced):
            telemetry.UNAUDITED.labels(resource.kind.name).set(1)
        # Of two that look alike, the one that ends first is set last.
        for waiver in sorted(self.rules.enforcement.waivers, key=lambda each: each.expires, reverse=True):
            ends = calendar.timegm(waiver.expires.timetuple()) + 24 * 3600
            telemetry.EXCEPTION_EXPIRY.labels(waiver.rule, str(waiver.objects)).set(ends)


async def is_granted(api: Api, right: Right) -> bool:
    resource, _, subresource = right.resource.partition("/")
    attributes = {**right._asdict(), "resource": resource, "subresource": subresource}
    review = await api.call("POST", _ACCESS_REVIEWS, {"spec": {"resourceAttributes": attributes}})
    return bool(review["status"]["allowed"])


async def require_rights(api: Api, rights: Iterable[Right]) -> None:
    if missing := [str(right) for right in sorted(rights) if not await is_granted(api, right)]:
        hint = "apply the output of topoguard manifests for these bundles"
        raise TopoguardError(Problem(f"RBAC does not let topoguard {', '.join(missing)}", hint=hint))
