"""Exceptions and enforcement modes: which failed rules are let through, the same way everywhere."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import product
from typing import Any

from topoguard.core.definitions import Input
from topoguard.core.results import FILE_RULES, MODES, Finding, Mode, Request, Result
from topoguard.kube.fields import value_at
from topoguard.kube.kinds import Query, Resource
from topoguard.kube.labels import NAME_LABEL, Requirement, all_hold
from topoguard.problems import Location, Problem, did_you_mean
from topoguard.records import record

# The labels of a Namespace, or None if it is not in view.
NamespaceLabels = Callable[[str], Mapping[str, Any] | None]


@record(frozen=True, slots=True)
class Objects:
    """Those that all of these select. The first three hold patterns."""

    kind: str = "*"
    namespaces: Sequence[str] = ("*",)
    name: str = "*"
    selector: Sequence[Requirement] = ()
    namespace_selector: Sequence[Requirement] = ()

    def __str__(self) -> str:
        selectors = (",".join(map(str, each)) for each in (self.selector, self.namespace_selector))
        return " ".join([self.kind, f"{','.join(self.namespaces)}/{self.name}", *filter(None, selectors)])

    @property
    def reads_namespace(self) -> bool:
        return any(each.key != NAME_LABEL for each in self.namespace_selector)

    def include(self, request: Request, labels_of: NamespaceLabels) -> bool | None:
        """None if that depends on a Namespace that is not in view."""
        kind, namespace, name = request.ref
        labels = value_at(request.subject, ("metadata", "labels"))
        if not (
            fnmatchcase(kind.name, self.kind)
            and fnmatchcase(name, self.name)
            and any(fnmatchcase(namespace, each) for each in self.namespaces)
            and all_hold(self.selector, labels if isinstance(labels, dict) else {})
            and (namespace or not self.namespace_selector)
        ):
            return False
        around = labels_of(namespace) if self.reads_namespace else {}
        return (
            None if around is None else all_hold(self.namespace_selector, {**around, NAME_LABEL: namespace})
        )


@record(frozen=True, slots=True)
class Waiver:
    """One of the config's exceptions. It holds through the day that it expires, in UTC."""

    rule: str
    objects: Objects
    reason: str
    expires: date
    location: Location | None = None


class _Shelves:
    """Exceptions by how their namespace and name begin and end, and by one label, so that few are tried."""

    def __init__(self, waivers: Sequence[Waiver]) -> None:
        # By rule, then by a label's key and the lengths of those ends, then by its value and the ends.
        self._shelves: dict[str, dict[tuple[Any, ...], dict[tuple[str, ...], list[int]]]] = {}
        for position, waiver in enumerate(waivers):
            exact = (each for each in waiver.objects.selector if each.operator == "In")
            label = next(exact, Requirement("", "In", ("",)))
            for namespace, value in product(waiver.objects.namespaces, label.values):
                ends = (*_literal_ends(namespace), *_literal_ends(waiver.objects.name))
                shelf = self._shelves.setdefault(waiver.rule, {}).setdefault((label.key, *map(len, ends)), {})
                shelf.setdefault((value, *ends), []).append(position)

    def candidates(self, rule: str, request: Request) -> list[int]:
        """Their positions, in order. No other can select the request's object."""
        _, namespace, name = request.ref
        texts, found = (namespace, namespace[::-1], name, name[::-1]), set[int]()
        for (key, *lengths), shelf in self._shelves.get(rule, {}).items():
            value = value_at(request.subject, ("metadata", "labels", key)) if key else ""
            ends = (text[:length] for text, length in zip(texts, lengths, strict=True))
            found.update(shelf.get((str(value), *ends), ()))
        return sorted(found)


def _literal_ends(pattern: str) -> tuple[str, str]:
    """What comes before its first wildcard and, backwards, after its last."""
    pieces = re.split(r"[][*?]", pattern)
    return pieces[0], pieces[-1][::-1]


@record(frozen=True, slots=True)
class Stage:
    """A mode for some rules on some objects. With neither `rules` nor `bundles`, for every rule."""

    mode: Mode
    rules: frozenset[str] = frozenset()
    bundles: frozenset[str] = frozenset()
    objects: Objects = Objects()

    @property
    def is_blanket(self) -> bool:
        return not (self.rules or self.bundles)


@record(frozen=True)
class Enforcement:
    waivers: Sequence[Waiver] = ()
    # The last that applies to a finding decides.
    stages: Sequence[Stage] = ()

    @cached_property
    def namespaces(self) -> Input | None:
        """The input behind namespace selectors, if there are any."""
        needed = any(each.reads_namespace for each in self._objects(self.waivers))
        return Input("namespaces", Query(Resource.of("v1", "Namespace")), optional=True) if needed else None

    @cached_property
    def _shelves(self) -> _Shelves:
        return _Shelves(self.waivers)

    def apply(
        self,
        findings: Iterable[Finding],
        request: Request,
        today: date,
        labels_of: NamespaceLabels = lambda _: None,
    ) -> None:
        for finding in findings:
            rules = sorted(finding.behind or {finding.rule})
            stages = [self._stage(rule, finding.bundle, request, labels_of) for rule in rules]
            _put_in(min(stages, key=_leniency), finding, request)
            positions = [] if finding.broken else self._shelves.candidates(finding.rule, request)
            waivers = [self.waivers[position] for position in positions]
            for position, waiver in zip(positions, waivers, strict=True):
                if today <= waiver.expires and waiver.objects.include(request, labels_of):
                    finding.waived = f"{waiver.reason} (until {waiver.expires})"
                    finding.waivers = (*finding.waivers, position)
            selecting = self._objects(waivers)
            if finding.blocks and any(each.include(request, labels_of) is None for each in selecting):
                doubt = "its Namespace was not found, so no namespaceSelector could let it through"
                finding.hint = f"{finding.hint}\n{doubt}".lstrip()

    def apply_to_malformed(
        self, findings: Iterable[Finding], request: Request, labels_of: NamespaceLabels
    ) -> None:
        for finding in findings:
            _put_in(self._stage(_MALFORMED, "", request, labels_of), finding, request)

    def stale_waivers(self, results: Sequence[Result], rule_ids: Sequence[str], today: date) -> list[Problem]:
        """The exceptions that have expired, or that covered none of these results' findings."""
        used = {each for result in results for finding in result.findings for each in finding.waivers}
        problems = []
        for position, waiver in enumerate(self.waivers):
            if today > waiver.expires:
                message = f"the exception for {waiver.rule} expired on {waiver.expires}"
                problems.append(Problem(message, waiver.location, "renew it or remove it"))
            elif position not in used:
                message = f"the exception for {waiver.rule} is unused: it covers no finding of this run"
                hint = "" if waiver.rule in rule_ids else did_you_mean(waiver.rule, rule_ids)
                problems.append(Problem(message, waiver.location, hint or "remove it if the object is fixed"))
        return problems

    def _objects(self, waivers: Iterable[Waiver]) -> list[Objects]:
        return [each.objects for each in waivers] + [each.objects for each in self.stages]

    def _stage(self, rule: str, bundle: str, request: Request, labels_of: NamespaceLabels) -> Stage:
        """One that only may apply can make it stricter, and never more lenient."""
        chosen, is_unjudged = _ENFORCED, rule in _UNJUDGED
        for stage in self.stages:
            is_named = stage.is_blanket or rule in stage.rules or bundle in stage.bundles
            selected = (is_named or is_unjudged) and stage.objects.include(request, labels_of)
            # A file that was not read may hold any object.
            if is_unjudged and request.policy and stage.objects != Objects():
                selected = None
            if selected is not False:
                chosen = stage if selected and is_named else min(chosen, stage, key=_leniency)
            is_unjudged &= not (selected and rule in stage.rules)
        return chosen


_ENFORCED = Stage("enforce")
# A rule's id, which no config can name.
_MALFORMED = "(malformed)"
# They tell of what no rule has seen. Unless they are named, they are as strict as any rule there is.
_UNJUDGED = {_MALFORMED, *FILE_RULES} - {"defined-twice", "namespace-missing"}


def _leniency(stage: Stage) -> int:
    return MODES.index(stage.mode)


def _put_in(stage: Stage, finding: Finding, request: Request) -> None:
    finding.mode = stage.mode
    if stage.mode == "enforce":
        return
    why = f"the rule is in {stage.mode}-only mode"
    finding.soften(why)
    if stage.mode == "audit" and request.operation != "AUDIT" and finding.severity != "info":
        finding.severity, finding.softened = "info", why
