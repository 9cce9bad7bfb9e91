"""One set of rules with its own cache. A reload prepares the next beside the last, then swaps them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress

from topoguard.bundle.server_settings import ServerSettings
from topoguard.cel import CelError
from topoguard.cluster import telemetry
from topoguard.cluster.admission import Admission
from topoguard.cluster.api import Api
from topoguard.cluster.cache import Cache
from topoguard.cluster.needs import Needs, Right
from topoguard.cluster.premises import Premises
from topoguard.placement.domains import layout_of
from topoguard.problems import Problem, TopoguardError

_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


class Generation:
    def __init__(self, api: Api, needs: Needs, settings: ServerSettings) -> None:
        self.rules, self.settings, self._needs = needs.rules, settings, needs
        self.cache = Cache(api, needs, settings.watch_seconds)
        self.admission = Admission(self.cache)
        self.premises = Premises(self.cache.engine)

    async def prepare(self) -> None:
        """Waits for the cache to fill. Raises TopoguardError if a preflight rule fails."""
        while True:
            while self.cache.unsynced:
                await asyncio.sleep(0.02)
            findings = [finding for result in self.cache.engine.preflight() for finding in result.findings]
            # Preflight itself may have been the first to use a kind.
            if not self.cache.unsynced:
                break
        self._lay_out()
        for finding in findings:
            if finding.broken and not finding.blocks:
                telemetry.warn(finding.message, rule=finding.rule, hint=finding.hint)
        if errors := [finding for finding in findings if finding.blocks]:
            raise TopoguardError(
                Problem(f"{each.message} [{each.rule}]", each.origin, each.hint) for each in errors
            )

    def _lay_out(self) -> None:
        """Sorts the nodes into their domains now, so that no review has to."""
        engine, program = self.cache.engine, self.rules.placement.get("site")
        # What is wrong here breaks the rules that read it, and they say so.
        with suppress(CelError, TopoguardError):
            if program and (site := engine.compute(program)).settings.slices in self._needs.inputs:
                site.usage() if site.settings.pods in self._needs.inputs else site.capacity()
                for topology in engine.topologies():
                    site.tree(layout_of(topology))

    def measure(self) -> None:
        for gauge in (telemetry.CACHE_OBJECTS, telemetry.CACHE_AGE, telemetry.BUNDLES):
            gauge.clear()
        for kind, watch in self.cache.watches.items():
            if watch.endpoint or not watch.synced:
                telemetry.CACHE_OBJECTS.labels(kind.name).inc(len(watch.versions))
                telemetry.CACHE_AGE.labels(kind.name).set(time.monotonic() - watch.heard)
        for bundle in self.rules.bundles:
            telemetry.BUNDLES.labels(bundle.name, bundle.version, bundle.digest).set(1)


async def require_rights(api: Api, rights: Iterable[Right]) -> None:
    async def is_granted(right: Right) -> bool:
        resource, _, subresource = right.resource.partition("/")
        attributes = {**right._asdict(), "resource": resource, "subresource": subresource}
        review = await api.call("POST", _ACCESS_REVIEWS, {"spec": {"resourceAttributes": attributes}})
        return bool(review["status"]["allowed"])

    if missing := [str(right) for right in sorted(rights) if not await is_granted(right)]:
        hint = "apply the output of topoguard manifests for these bundles"
        raise TopoguardError(Problem(f"RBAC does not let topoguard {', '.join(missing)}", hint=hint))
