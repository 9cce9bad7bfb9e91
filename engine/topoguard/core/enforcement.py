"""Exceptions and warn-only mode: which failed rules are let through, the same way everywhere."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatchcase

from topoguard.core.results import Finding, Request, Result
from topoguard.kinds import Ref
from topoguard.problems import Location, Problem, did_you_mean


@dataclass(frozen=True, slots=True)
class Waiver:
    """One of the config's exceptions. It holds through the day that it expires, in UTC."""

    rule: str
    kind: str
    namespace: str
    name: str
    reason: str
    expires: date
    location: Location | None = None

    def covers(self, finding: Finding, ref: Ref) -> bool:
        return finding.rule == self.rule and not finding.broken and self.selects(ref)

    def selects(self, ref: Ref) -> bool:
        patterns = (self.kind, self.namespace, self.name)
        return all(map(fnmatchcase, (ref.kind.name, ref.namespace, ref.name), patterns))


@dataclass(frozen=True, slots=True)
class Enforcement:
    waivers: Sequence[Waiver] = ()
    warn_only_rules: frozenset[str] = frozenset()
    warn_only_bundles: frozenset[str] = frozenset()

    def apply(self, findings: Iterable[Finding], request: Request, today: date) -> None:
        for finding in findings:
            rules = finding.behind or {finding.rule}
            if self.warn_only_rules >= rules or finding.bundle in self.warn_only_bundles:
                finding.soften("the rule is in warn-only mode")
            for waiver in self.waivers:
                if today <= waiver.expires and waiver.covers(finding, request.ref):
                    finding.waived = f"{waiver.reason} (until {waiver.expires})"

    def stale_waivers(self, results: Sequence[Result], rule_ids: Sequence[str], today: date) -> list[Problem]:
        """The exceptions that have expired, or that covered none of these results' findings."""
        findings = [(finding, result.request.ref) for result in results for finding in result.findings]
        problems = []
        for waiver in self.waivers:
            if today > waiver.expires:
                message = f"the exception for {waiver.rule} expired on {waiver.expires}"
                problems.append(Problem(message, waiver.location, "renew it or remove it"))
            elif not any(waiver.covers(*pair) for pair in findings):
                message = f"the exception for {waiver.rule} is unused: it covers no finding of this run"
                hint = "" if waiver.rule in rule_ids else did_you_mean(waiver.rule, rule_ids)
                problems.append(
                    Problem(message, waiver.location, hint or "remove it if the object is mended")
                )
        return problems
