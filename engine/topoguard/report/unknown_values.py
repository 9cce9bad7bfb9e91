"""A variable that is filled in at deploy time makes its field unknown: no finding may rest on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

from topoguard.core.engine import Engine
from topoguard.core.results import Finding, Result, Skip
from topoguard.kube.fields import Edit, FieldPath, Json, apply_edits, value_at
from topoguard.regexes import regex

_VARIABLE = regex(r"\$\{[A-Za-z_]\w*[^{}\n]*\}")
_REASON = "a field holds a variable that has no value here"
# How a bundle says that files of a kind are to be checked only once their variables are filled in.
_MUST_BE_RENDERED = "template-rendered"
# Two of each type that is not text. What is found with both does not depend on the value.
_STAND_INS: list[tuple[Any, Any]] = [(1, 64), (False, True), ([], []), ({}, {})]


def forget_unknown(engine: Engine, result: Result, today: date, is_plain: bool) -> None:
    obj = result.request.object
    if not (obj and result.findings) or "resourceVersion" in obj.get("metadata", ()):
        return
    rules = (rule for policy in engine.policies_for(result.request) for rule in policy.rules)
    if is_plain and any(each.id.endswith(_MUST_BE_RENDERED) for each in rules):
        return
    unknown = set(_holding_variables(obj, ()))
    if mistyped := unknown & _mistyped(result):
        _judge_with_stand_ins(engine, result, today, mistyped)
    # Another object's variable counts too, as in a list of the levels that a topology has.
    own = _VARIABLE.findall(str(result.request.ref))

    def is_open(finding: Finding) -> bool:
        quoted = set(_VARIABLE.findall(f"{finding.message} {finding.hint}")).difference(own)
        return finding.rule != "unknown-field" and bool(quoted or finding.field_path in unknown)

    _drop(result, [each for each in result.findings if is_open(each)])


def _judge_with_stand_ins(engine: Engine, result: Result, today: date, paths: set[FieldPath]) -> None:
    """A wrong type keeps every rule from running, and so would hide the object's real faults."""
    request, chosen = result.request, dict.fromkeys(paths, 0)

    def judged(which: int) -> Result:
        def filled(obj: Json | None) -> Json | None:
            same = (path for path in paths if value_at(obj, path) == value_at(request.object, path))
            return obj and apply_edits(
                obj, [Edit("set", path, _STAND_INS[chosen[path]][which]) for path in same]
            )

        return engine.evaluate(
            replace(request, object=filled(request.object), old_object=filled(request.old_object)), today
        )

    first = judged(0)
    while wrong := [path for path in paths & _mistyped(first) if chosen[path] + 1 < len(_STAND_INS)]:
        chosen |= {path: chosen[path] + 1 for path in wrong}
        first = judged(0)
    in_both = {(each.rule, each.field_path, each.message) for each in judged(1).findings}
    result.findings, result.passed = first.findings, first.passed
    result.skipped = [*first.skipped, Skip("field-type", _REASON)]
    # Nothing can be said of a map or list that is unknown as a whole.
    inside = [path for path in paths if isinstance(_STAND_INS[chosen[path]][0], list | dict)]
    _drop(
        result,
        [
            each
            for each in first.findings
            if (each.rule, each.field_path, each.message) not in in_both
            or any(each.field_path[: len(path)] == path for path in inside)
        ],
    )


def _drop(result: Result, findings: list[Finding]) -> None:
    result.skipped += dict.fromkeys(Skip(each.rule, _REASON) for each in findings)
    result.findings = [each for each in result.findings if each not in findings]


def _mistyped(result: Result) -> set[FieldPath]:
    return {each.field_path for each in result.findings if each.rule == "field-type"}


def _holding_variables(value: Any, path: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, str):
        if "\n" not in value and _VARIABLE.search(value):
            yield path
    elif isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _holding_variables(each, (*path, step))
