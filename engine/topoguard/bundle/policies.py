"""Compiling a policy's rules, conditions and outputs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields

from topoguard.bundle import models
from topoguard.bundle.expressions import Site
from topoguard.bundle.namespaces import Namespace
from topoguard.cel import Program
from topoguard.core.definitions import Definition, Input
from topoguard.core.outcomes import SPEC_FIELDS
from topoguard.core.policy import NativePolicy
from topoguard.core.rules import Case, ConditionRule, OutputRule, Policy, Rule, reads_requester

# As CEL, `x in list` is a bool and so no use in forEach: that leaves it free to name the item.
_NAMED_ITEM = re.compile(r"\s*([A-Za-z_][A-Za-z0-9_]*)\s+in\s")
_OF_SPEC = {"params", "object", *(f"object.{field}" for field in SPEC_FIELDS)}


def compile_policy(
    model: models.Policy, bundle: str, namespace: Namespace, overrides: Mapping[str, models.Override]
) -> Policy:
    spec, site = model.spec, namespace.site

    def rules(key: str, written: Sequence[models.RuleSpec]) -> list[Rule]:
        kept = []
        for position, entry in enumerate(written):
            rule = _rule(entry, site.at(key, position), namespace, spec.ratchet)
            severity = overrides[rule.id].severity if rule.id in overrides else rule.severity
            if severity != "off":
                rule.severity, rule.reads_requester = severity, asks_who(rule)
                rule.reads_only_spec = reads_only_spec(rule)
                kept.append(rule)
        return kept

    def asks_who(rule: Rule) -> bool:
        deciding = [*match_conditions, *_deciding(rule)]
        reached = namespace.linker.reach(deciding)
        return reads_requester(
            [*deciding, *(each.program for each in reached if isinstance(each, Definition))]
        )

    def reads_only_spec(rule: Rule) -> bool:
        reached = namespace.linker.reach(_deciding(rule))
        return all(isinstance(each, Definition) or each in _OF_SPEC for each in reached)

    def inputs(parts: Sequence[object]) -> frozenset[Input]:
        reached = namespace.linker.reach([*match_conditions, *_programs_in(parts)])
        return frozenset(entry for entry in reached if isinstance(entry, Input))

    matched = spec.match.resources if spec.match else []
    resources = [
        kind
        for i, entry in enumerate(matched)
        for kind in namespace.kinds(site.at("match", "resources", i), entry)
    ]
    match_conditions = [
        namespace.compile(site.at("matchConditions", position, "expression"), entry.expression)
        for position, entry in enumerate(spec.match_conditions)
    ]
    checks, preflight = rules("rules", spec.rules), rules("preflight", spec.preflight)
    conditions = [
        _condition(entry, site.at("conditions", i), namespace) for i, entry in enumerate(spec.conditions)
    ]
    outputs = [
        output
        for i, entry in enumerate(spec.outputs)
        if (output := _output(entry, site.at("outputs", i), namespace))
    ]
    return NativePolicy(
        name=model.metadata.name,
        bundle=bundle,
        resources=resources,
        standalone=not spec.match,
        assumes_shapes=True,
        as_written=spec.as_written,
        match_conditions=match_conditions,
        rules=checks,
        preflight=preflight,
        conditions=conditions,
        outputs=outputs,
        locate=Site(site.document, ("metadata", "name")).locate,
        judging_inputs=inputs(checks + preflight),
        reconciling_inputs=inputs([*conditions, *outputs]) if conditions or outputs else frozenset(),
        preflight_inputs=inputs(preflight) if preflight else frozenset(),
    )


def _deciding(rule: Rule) -> list[Program]:
    return list(filter(None, (rule.when, rule.skip_when, rule.for_each, rule.expression)))


def _programs_in(parts: Iterable[object]) -> Iterator[Program]:
    """Every expression of some rules, conditions or outputs, with those in their templates."""
    for part in parts:
        if isinstance(part, Program):
            yield part
        elif isinstance(part, list):
            yield from _programs_in(part)
        elif isinstance(part, (Rule, ConditionRule, Case, OutputRule)):
            yield from _programs_in(getattr(part, each.name) for each in fields(part))


def item_name(for_each: str) -> str:
    return named[1] if (named := _NAMED_ITEM.match(for_each)) else "item"


def _rule(spec: models.RuleSpec, site: Site, namespace: Namespace, ratchet: bool) -> Rule:
    for_each, item = None, []
    if spec.for_each is not None:
        named = _NAMED_ITEM.match(spec.for_each)
        start, item = named.end() if named else 0, [item_name(spec.for_each)]
        for_each = namespace.compile(site.at("forEach").shifted(start), spec.for_each[start:])
    message = namespace.template(site.at("message"), spec.message, item)
    return Rule(
        id=spec.id,
        description=spec.description,
        url=spec.url,
        event=spec.event or "",
        severity=spec.severity,
        operations=frozenset(spec.operations),
        ratchet=ratchet if spec.ratchet is None else spec.ratchet,
        when=namespace.optional(site.at("when"), spec.when),
        skip_when=namespace.optional(site.at("skip", "when"), spec.skip.when if spec.skip else None),
        skip_reason=spec.skip.reason if spec.skip else "",
        skip_hint=spec.skip.hint if spec.skip else "",
        skip_reason_expression=namespace.optional(
            site.at("skip", "reasonExpression"), spec.skip.reason_expression if spec.skip else None
        ),
        for_each=for_each,
        expression=namespace.compile(site.at("expression"), spec.expression, item),
        message=message or [f"failed expression: {spec.expression}"],
        message_expression=namespace.optional(site.at("messageExpression"), spec.message_expression, item),
        field_path=namespace.template(site.at("fieldPath"), spec.field_path, item),
        hint=namespace.template(site.at("hint"), spec.hint, item),
        fix=namespace.optional(site.at("fix"), spec.fix, item),
        # A message may well hold the measure, so with one it no longer tells findings apart.
        key=namespace.template(site.at("key"), spec.key or "", item) if spec.key or spec.measure else None,
        measure=namespace.optional(site.at("measure"), spec.measure, item),
        names=namespace.optional(site.at("names"), spec.names, item),
        locate=site.at("id").locate,
    )


def _condition(spec: models.ConditionSpec, site: Site, namespace: Namespace) -> ConditionRule:
    cases = [
        Case(
            namespace.optional(site.at("cases", position, "when"), case.when),
            case.status,
            case.reason,
            namespace.template(site.at("cases", position, "message"), case.message),
            case.transient,
        )
        for position, case in enumerate(spec.cases)
    ]
    when = namespace.optional(site.at("when"), spec.when)
    return ConditionRule(spec.type, spec.healthy, when, cases, site.at("type").locate)


def _output(spec: models.OutputSpec, site: Site, namespace: Namespace) -> OutputRule | None:
    key, text = ("status", spec.status) if spec.status else ("expression", spec.expression or "")
    output = OutputRule(
        name=spec.name,
        query=namespace.query(site, spec),
        owned=spec.owned,
        update=spec.update,
        when=namespace.optional(site.at("when"), spec.when),
        expression=namespace.compile(site.at(key), text),
        locate=site.at("name").locate,
    )
    return (
        output
        if output.query or (spec.status and namespace.holds(site.at("enabled"), spec.enabled))
        else None
    )
