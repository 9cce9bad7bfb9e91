"""What a run found, for every format to render."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from topoguard.core.results import Finding, Skip
from topoguard.core.rules import RuleSet
from topoguard.problems import Notice, Problem
from topoguard.records import record
from topoguard.report.entries import Entry

FailOn = Literal["error", "warning"]


@record(frozen=True)
class Report:
    rules: RuleSet
    entries: Sequence[Entry]
    # Input that could not be read.
    problems: Sequence[Problem] = ()
    # Those that are not among the findings.
    notices: Sequence[Notice] = ()
    stale_exceptions: Sequence[Problem] = ()
    files: int = 0
    # Objects that no policy applies to, and YAML that is not a Kubernetes object.
    unmatched_objects: int = 0
    skipped_documents: int = 0
    # Whether the objects exist already, so that their conditions are worth showing.
    audit: bool = False
    shows_healthy: bool = False
    verbose: bool = False
    fail_on: FailOn = "error"
    # Whether it fails if it checked nothing.
    strict: bool = False
    # What its objects were judged beside, if that is one choice of several.
    company: str = ""
    guess: object = None

    @property
    def objects(self) -> int:
        created, deleted = (
            {each.document for each in self.entries if each.result.request.operation == operation}
            for operation in ("CREATE", "DELETE")
        )
        return sum(not entry.standalone for entry in self.entries) - len(created & deleted - {None})

    @property
    def standalone_policies(self) -> int:
        return sum(each.standalone and not (each.about_files or each.about_config) for each in self.entries)

    @property
    def falls_short(self) -> bool:
        return self.strict and not (self.objects or (self.audit and self.standalone_policies))

    @property
    def is_clean(self) -> bool:
        return not (self.problems or self.stale_exceptions or any(self.findings()))

    def findings(self) -> Iterator[tuple[Entry, Finding]]:
        return ((entry, finding) for entry in self.entries for finding in entry.result.findings)

    def skipped(self) -> Counter[Skip]:
        return Counter(skip for entry in self.entries for skip in entry.result.skipped)

    def fails(self, finding: Finding) -> bool:
        return finding.broken or (finding.severity in ("error", self.fail_on) and not finding.waived)

    @property
    def exit_status(self) -> int:
        if self.problems:
            return 2
        return int(self.falls_short or any(self.fails(finding) for _, finding in self.findings()))
