"""A CustomResourceDefinition as the API server applies it to an object."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from topoguard import cel
from topoguard.cel import CelError, Program
from topoguard.cel.budget import Scope
from topoguard.cel.library.openapi import violations
from topoguard.core.outputs import merged
from topoguard.core.results import Finding, Skip
from topoguard.core.shapes import SCALARS, misfits, unknown_fields
from topoguard.fields import Json, format_path, parse_path, value_at
from topoguard.kinds import Kind
from topoguard.problems import did_you_mean
from topoguard.schema import NULL, Part, Schema

_CONVERSIONS = {
    "byte": "base64.decode(text)",
    "date": "timestamp(text + 'T00:00:00Z')",
    "date-time": "timestamp(text)",
    "duration": "duration(text)",
}
_RESERVED = """as break const continue else false for function if import in let loop namespace null package
return true var void while"""
_ESCAPES = (("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__"))


def defined_kind(definition: Json) -> Kind:
    return Kind(*(str(value_at(definition, ("spec", *path))) for path in (["group"], ["names", "kind"])))


class CustomKind:
    def __init__(self, definition: Json, own_types: Mapping[str, Schema]) -> None:
        versions = value_at(definition, ("spec", "versions"))
        named = (each for each in versions if type(each) is dict) if type(versions) is list else ()
        self.versions = {str(each.get("name")): each for each in named}
        self.served = [name for name, each in self.versions.items() if each.get("served", True)]
        self._metadata = own_types["ObjectMeta"]
        self._schemas: dict[str, Schema | None] = {}

    def schema(self, version: str) -> Schema | None:
        """None if that version has none that can be used."""
        if version not in self._schemas:
            self._schemas[version] = None
            with suppress(ValueError):
                root = Schema.of_openapi(value_at(self.versions, (version, "schema", "openAPIV3Schema")))
                envelope = {
                    "apiVersion": SCALARS["string"],
                    "kind": SCALARS["string"],
                    "metadata": self._metadata,
                }
                self._schemas[version] = replace(root, fields={**root.fields, **envelope})
        return self._schemas[version]

    def refusals(self, obj: Json, old: Json | None, reencoded: bool) -> Iterator[Finding | Skip]:
        """Of an object that has its defaults."""
        version = obj["apiVersion"].rpartition("/")[2]
        if version not in self.served:
            message = f"{obj['apiVersion']} is not served by the definition in view"
            hint = f"it serves {', '.join(self.served) or 'no version'}"
            yield Finding("version-not-served", "", "error", message, ("apiVersion",), hint)
            return
        if not (schema := self.schema(version)):
            yield Skip("the definition's schema", f"that of {obj['kind']} {version} is absent or not valid")
            return
        if value_at(self.versions, (version, "subresources", "status")) is not None:
            obj, old = ({key: each[key] for key in each if key != "status"} for each in (obj, old or {}))
        parts = list(schema.parts(_zeroed(schema, obj) if reencoded else obj, old or None))
        yield from unknown_fields(parts)
        # The server runs the rules only on an object of the right structure.
        sound = not any(part.mistyped or part.missing for part in parts)
        scope, stored = Scope(), value_at(old, ("metadata", "resourceVersion")) is not None
        for part in parts:
            try:
                found = [*misfits([part])] or [*_bad_values(scope, part)]
            except (CelError, ValueError) as error:
                yield Finding(
                    "field-value", "", "error", f"could not be evaluated: {error}", part.path, broken=True
                )
                return
            yield from (_ratcheted(each, part) for each in found)
            for rule in part.schema.rules if sound and part.value is not None else ():
                yield from _verdict_of(rule, part, stored)


def _zeroed(schema: Schema, value: Any) -> Any:
    """As a webhook in Go hands it back, with 0.5 as 500m. A list or a map with free keys stays absent."""
    if value is None and NULL not in schema.types and not schema.each:
        value = schema.types[0]()
    if type(value) is float and schema.types[:2] == (int, str) and "pattern" in schema.constraints:
        return SCALARS["quantity"].defaulted(value)
    if type(value) is list and schema.each:
        return [_zeroed(schema.each, item) for item in value]
    if type(value) is not dict:
        return value
    filled = {
        key: _zeroed(below, child) if (below := schema.under(key)) else child
        for key, child in (dict.fromkeys(schema.required) | value).items()
    }
    return {key: child for key, child in filled.items() if child is not None}


def _bad_values(scope: Scope, part: Part) -> Iterator[Finding]:
    for path, message in violations(scope, part):
        words = [each for each in part.schema.constraints.get("enum", ()) if type(each) is str]
        hint = did_you_mean(str(part.value), words) if words else ""
        yield Finding("field-value", "", "error", f"{format_path(path)}: {message}", path, hint)
    # Kubernetes reads more spellings of a duration than CEL does.
    if part.schema.format in ("byte", "date", "date-time") and type(_typed(part.schema, part.value)) is str:
        message = f"{format_path(part.path)} is not of the format {part.schema.format}"
        yield Finding("field-value", "", "error", message, part.path)
    seen = set()
    for index, item in enumerate(part.value if part.schema.keys is not None and part.value else ()):
        if (key := part.schema.key_of(item)) in seen:
            message = f"an earlier entry of {format_path(part.path)} is also '{key}'"
            yield Finding("field-value", "", "error", message, (*part.path, index))
        seen.add(key)


def _ratcheted(finding: Finding, part: Part) -> Finding:
    if part.old is not None and part.old == part.value:
        finding.soften("it was already so before this update")
    return finding


def _verdict_of(rule: Json, part: Part, stored: bool) -> Iterator[Finding | Skip]:
    """One of x-kubernetes-validations."""
    try:
        program = _compiled(rule["rule"])
    except CelError as error:
        yield Skip(
            "crd-rule", f"the one at {format_path(part.path) or 'the top'} does not compile: {error.message}"
        )
        return
    compares, optional = "oldSelf" in program.names, rule.get("optionalOldSelf")
    if compares and part.old is None and not optional:
        return
    old = _typed(part.schema, part.old) if compares else None
    if optional:
        old = cel.NONE if part.old is None else cel.optional_of(old)
    # An apply keeps the fields that others have filled in.
    forms = [part.value, merged(part.old, part.value)] if compares and stored else [part.value]
    bindings = [{"self": _typed(part.schema, form), "oldSelf": old} for form in forms]
    path = part.path
    with suppress(ValueError):
        path += parse_path(str(rule.get("fieldPath", "")).removeprefix("."))
    try:
        if any(program.evaluate(each) is True for each in bindings):
            return
    except CelError as error:
        yield Finding("crd-rule", "", "error", f"could not be evaluated: {error.message}", path, broken=True)
        return
    message = rule.get("message") or f"failed rule: {rule['rule']}"
    with suppress(CelError):
        message = _compiled(str(rule.get("messageExpression", "''"))).evaluate(bindings[0]) or message
    finding = Finding("crd-rule", "", "error", str(message).strip(), path)
    yield finding if compares else _ratcheted(finding, part)


@lru_cache(maxsize=1024)
def _compiled(text: str) -> Program:
    return cel.Environment(["self", "oldSelf", "text"]).compile(text)


def _typed(schema: Schema | None, value: Any) -> Any:
    """As a rule sees it: with CEL's types, and with the names that CEL cannot spell escaped."""
    if not schema:
        return value
    if type(value) is list:
        items: Sequence[Any] = sorted(value, key=schema.key_of) if schema.keys == () else value
        return [_typed(schema.each, item) for item in items]
    if type(value) is dict:
        typed = {key: _typed(schema.under(key), child) for key, child in value.items()}
        return typed | {_escaped(key): typed[key] for key in typed if key in schema.fields}
    if type(value) is str and schema.format in _CONVERSIONS:
        with suppress(CelError):
            return _compiled(_CONVERSIONS[schema.format]).evaluate({"text": value})
    return float(value) if type(value) is int and schema.called == "a number" else value


def _escaped(name: str) -> str:
    if name in _RESERVED.split():
        return f"__{name}__"
    for character, escape in _ESCAPES:
        name = name.replace(character, escape)
    return name
