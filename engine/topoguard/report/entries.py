"""Results with the documents that they are about, so that each finding has its line."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from functools import cache

from topoguard.cel import Program
from topoguard.core.engine import Engine
from topoguard.core.results import Finding, Request, Result
from topoguard.core.rules import RuleSet
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Ref, ref_of
from topoguard.problems import Notice
from topoguard.records import record
from topoguard.report.unknown_values import forget_unknown
from topoguard.yaml.documents import Document

Subject = tuple[Request, Document | None]
# What the JSON and the config's exceptions call the findings about no object.
_FILES, _PARAMETERS = "(files)", "parameters"
CONFIG = "(config)"


@record(frozen=True, slots=True)
class Entry:
    """One checked object. It has no document if it came from a cluster."""

    result: Result
    document: Document | None

    @property
    def standalone(self) -> bool:
        """Whether this stands for a policy with no `match`, and not for an object."""
        return bool(self.result.request.policy)

    @property
    def about_files(self) -> bool:
        return self.result.request.policy == _FILES

    @property
    def about_config(self) -> bool:
        return self.result.request.policy == CONFIG

    @property
    def rendered_by(self) -> str:
        return self.document.source.rendered_by if self.document else ""

    @property
    def title(self) -> str:
        """Overlays share their bases, so a line and a name do not say which object is meant."""
        request = self.result.request
        name = {_FILES: "the files", CONFIG: "the config"}.get(request.policy) or str(request.ref)
        return f"{name} from {self.rendered_by}" if self.rendered_by else name


def everything_in(engine: Engine, documents: Sequence[Document]) -> list[Subject]:
    """An audit of each object that exists, with the last of `documents` that defines it."""
    find = finder(engine, documents)
    return [(request, find(request.ref)) for request in engine.auditing_everything()]


def finder(
    engine: Engine, documents: Sequence[Document], counts: Callable[[Json], bool] = bool
) -> Callable[[Ref], Document | None]:
    """It gives the last document that defines an object. Most are of kinds that are never asked for."""

    @cache
    def of_kind(name: str) -> dict[Ref, Document]:
        alike = (each for each in documents if each.outline["kind"] == name and counts(each.outline))
        return {ref_of(engine.view.placed(each.outline)): each for each in alike}

    return lambda ref: of_kind(ref.kind.name).get(ref)


def judge_all(
    engine: Engine,
    subjects: Sequence[Subject],
    today: date,
    progress: Callable[[int, int], None] | None = None,
    traced: Collection[Program] = (),
    settled: bool = False,
) -> list[Entry]:
    """An entry for each subject that a policy applies to."""
    results = engine.run([request for request, _ in subjects], today, progress, traced, settled)
    return entries_of(engine, subjects, results, today)


def entries_of(
    engine: Engine, subjects: Sequence[Subject], results: Sequence[Result], today: date
) -> list[Entry]:
    entries = [Entry(result, document) for result, (_, document) in zip(results, subjects, strict=True)]
    for entry in entries:
        if entry.document and not entry.document.source.is_final:
            forget_unknown(engine, entry.result, today, is_plain=not entry.rendered_by)
        locate(entry.result.findings, entry.document)
    return [entry for entry in entries if entry.result.matched]


def locate(findings: Iterable[Finding], document: Document | None) -> None:
    for finding in findings if document else ():
        assert document
        path = finding.field_path or ("metadata", "name")
        finding.location = document.locate(path, key=finding.rule == "unknown-field")
        # `fix` edits neither a template nor a patch.
        if document.source.rendered_by and (
            document.file == document.source.name or document.file != finding.location.file
        ):
            finding.fix = ()


def notices_as_findings(
    notices: Iterable[Notice], rules: RuleSet, today: date, strict: bool = False
) -> list[Entry]:
    """Those that can fail a run, under the config's exceptions and modes."""
    found: dict[str, list[Finding]] = {}
    for each in (each for each in notices if each.is_finding):
        found.setdefault(_PARAMETERS if each.parameter else _FILES, []).append(
            Finding.of_notice(each, strict)
        )
    results = [
        Result(Request("AUDIT", policy=name), findings, matched=True) for name, findings in found.items()
    ]
    for result in results:
        rules.enforcement.apply(result.findings, result.request, today)
    return [Entry(result, None) for result in results]
