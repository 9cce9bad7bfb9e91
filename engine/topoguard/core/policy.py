"""topoguard's own policies. Each rule passes, fails, is skipped or is broken."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, get_args

from topoguard.cel import CelError, to_json, type_name
from topoguard.cel.budget import spend
from topoguard.core.frame import Frame, truth
from topoguard.core.results import (
    INHERITED,
    NO_REQUESTER,
    Finding,
    Operation,
    Request,
    Result,
    Skip,
    counterparts,
    gravest,
)
from topoguard.core.rules import Policy, Rule
from topoguard.kube.fields import Edit, FieldPath, parse_path
from topoguard.kube.kinds import Kind, Resource
from topoguard.wording import a_few_of


class NativePolicy(Policy):
    @cached_property
    def _kinds(self) -> set[Kind]:
        return {resource.kind for resource in self.resources}

    @cached_property
    def goes_by_kind(self) -> bool:
        return bool(self.resources) and not any(resource.only for resource in self.resources)

    @cached_property
    def _due(self) -> dict[Operation, list[Rule]]:
        return {
            each: [rule for rule in self.rules if each in rule.operations] for each in get_args(Operation)
        }

    def concerns(self, resource: Resource) -> bool:
        return resource.kind in self._kinds

    def selects(self, request: Request, resource: Resource) -> bool:
        if resource.kind not in self._kinds or (request.review and request.review.get("subResource")):
            return False
        return self.goes_by_kind or any(each.covers(request.subject) for each in self.resources)

    def audited(self, in_view: Iterable[Resource]) -> Iterable[Resource]:
        return self.resources

    def judge(self, scope: Frame, result: Result) -> None:
        due = self._due[scope.request.operation]
        try:
            if due and (not self.match_conditions or scope.all_hold(self.match_conditions)):
                run_rules(self, due, scope, result)
        except CelError as error:
            finding = self.broken(self.name, self.locate, error, gravest(rule.severity for rule in due))
            finding.behind = frozenset(rule.id for rule in due if rule.severity == "error")
            result.findings.append(finding)


def run_rules(policy: Policy, rules: Iterable[Rule], scope: Frame, result: Result) -> None:
    outcomes = scope.outcomes
    for rule in rules:
        if rule in outcomes:
            if outcomes[rule]:
                result.passed.append(rule.id)
            continue
        scope.fuel = scope.budget
        findings: list[Finding] = []
        if rule.reads_requester and result.request.operation == "AUDIT":
            result.skipped.append(Skip(rule.id, NO_REQUESTER))
            continue
        try:
            if rule.when and not scope.holds(rule.when):
                if rule.reads_only_spec:
                    outcomes[rule] = False
                continue
            if rule.skip_when and scope.holds(rule.skip_when):
                reason = scope.message(rule.skip_reason_expression, [rule.skip_reason])
                result.skipped.append(
                    Skip(rule.id, reason, rule.skip_hint if reason == rule.skip_reason else "")
                )
                continue
            if not rule.for_each:
                if not scope.holds(rule.expression):
                    findings.append(_finding(policy, rule, scope))
            elif (items := scope.run(rule.for_each) if scope.trace else rule.for_each.run(scope)) != []:
                test = scope.runner(rule.expression)
                for item in _listed(items):
                    if (value := test(scope, item)) is not True and not truth(value):
                        findings.append(_finding(policy, rule, scope, item))
        except CelError as error:
            findings.append(policy.broken(rule.id, rule.locate, error, rule.severity))
        if not findings:
            if rule.reads_only_spec:
                outcomes[rule] = True
            result.passed.append(rule.id)
            continue
        if rule.ratchet and rule.severity == "error" and result.request.operation == "UPDATE":
            _soften_inherited(policy, rule, scope, findings)
        result.findings += findings


def failures_from(policy: Policy, rule: Rule, scope: Frame, start: int) -> Iterator[tuple[int, Finding]]:
    """Of a rule with `forEach`, by position among its items. They end where the rule breaks."""
    assert rule.for_each
    with suppress(CelError):
        applies = scope.all_hold(policy.match_conditions) and (not rule.when or scope.holds(rule.when))
        if applies and not (rule.skip_when and scope.holds(rule.skip_when)):
            for position, item in enumerate(islice(_listed(scope.run(rule.for_each)), start, None), start):
                if not truth(scope.run(rule.expression, item)):
                    yield position, _finding(policy, rule, scope, item)


def _listed(items: Any) -> Iterable[Any]:
    if not isinstance(items, (list, dict)):
        raise CelError(f"forEach must give a list or a map, not {type_name(items)}")
    return items


def _finding(policy: Policy, rule: Rule, scope: Frame, *item: Any) -> Finding:
    # A finding costs far more than a step of CEL, and a runaway rule could make millions.
    spend(scope, 250)
    message = scope.message(rule.message_expression, rule.message, *item)
    path = _path(scope.render(rule.field_path, *item))
    fix = _edits(to_json(rule.fix.run(scope, *item), scope)) if rule.fix else ()
    finding = Finding(
        rule.id, policy.bundle, rule.severity, message, path, scope.render(rule.hint, *item), fix
    )
    finding.url, finding.event = rule.url, rule.event
    if rule.names:
        finding.names = names = to_json(scope.run(rule.names, *item), scope)
        if type(names) is not list or not all(type(name) is str for name in names):
            raise CelError("names must give a list of strings")
        finding.message = f"{message} {a_few_of(names)}".strip()
    if rule.key is not None:
        finding.key = scope.render(rule.key, *item)
    if rule.measure:
        finding.measure = measure = to_json(scope.run(rule.measure, *item), scope)
        if type(measure) not in (int, float):
            raise CelError(f"measure must give a number, not {type_name(measure)}")
    return finding


def _path(text: str) -> FieldPath:
    try:
        return parse_path(text)
    except ValueError as error:
        raise CelError(str(error)) from None


def _edits(written: Any) -> list[Edit]:
    def edit(step: Any) -> Edit:
        match step:
            case {"set": str(path), "value": value} if path and len(step) == 2:
                return Edit("set", _path(path), value)
            case {"remove": str(path)} if path and len(step) == 1:
                return Edit("remove", _path(path))
            case {"move": str(source), "to": str(path)} if source and path and len(step) == 2:
                return Edit("move", _path(path), source=_path(source))
        raise CelError(
            "each step of a fix is {set: PATH, value: V}, {remove: PATH} or {move: PATH, to: PATH}"
        )

    return [edit(step) for step in (written if isinstance(written, list) else [written])]


def _soften_inherited(policy: Policy, rule: Rule, scope: Frame, findings: list[Finding]) -> None:
    before = Result(Request("AUDIT", scope.request.old_object))
    # As an update that changes nothing, so that a rule against some change never counts as already failing.
    with scope.about(replace(scope.request, object=scope.request.old_object), traced=False) as unchanged:
        try:
            if unchanged.all_hold(policy.match_conditions):
                run_rules(policy, [rule], unchanged, before)
        except CelError:
            return
    for finding, earlier in zip(findings, counterparts(findings, before.findings), strict=True):
        if earlier and not finding.broken and not finding.exceeds(earlier):
            finding.soften(INHERITED)
