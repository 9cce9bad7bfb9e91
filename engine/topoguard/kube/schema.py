"""What a value may hold: one model for a bundle's shapes, Kubernetes' own types and OpenAPI schemas."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any, NamedTuple

from topoguard.kube.fields import FieldPath, Json
from topoguard.records import record

NULL = type(None)
TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "string": ("a string", (str,)),
    "integer": ("an integer", (int,)),
    "number": ("a number", (int, float)),
    "boolean": ("true or false", (bool,)),
    "array": ("a list", (list,)),
    "object": ("a map", (dict,)),
    "int-or-string": ("an integer or a string", (int, str)),
    "any": ("anything", (str, int, float, bool, list, dict, NULL)),
}
# What Kubernetes calls value validations, as opposed to the structure.
_CONSTRAINTS = """allOf anyOf enum exclusiveMaximum exclusiveMinimum maxItems maxLength maxProperties maximum
minItems minLength minProperties minimum multipleOf not oneOf pattern uniqueItems"""
_CONSTRAINT_KEYS = frozenset(_CONSTRAINTS.split())


def is_int32(value: int) -> bool:
    return -(2**31) <= value < 2**31


@record(frozen=True, slots=True)
class Schema:
    called: str
    types: tuple[type, ...]
    fields: Mapping[str, Schema] = field(default_factory=dict)
    required: frozenset[str] = frozenset()
    # Of a list's items, or of the values of a map with free keys.
    each: Schema | None = None
    # Whether `fields` are all that a map may have.
    closed: bool = False
    # What a scalar must pass besides.
    check: Callable[[Any], bool] | None = None
    default: Any = None
    # How a server rewrites the value before it looks at the parts, and whether it leaves out an empty one.
    rewrite: Callable[[Any], Any] | None = None
    omits_empty: bool = False
    # The fields that tell a list's items apart. With none, the items themselves differ.
    keys: tuple[str, ...] | None = None
    constraints: Json = field(default_factory=dict)
    rules: tuple[Json, ...] = ()
    format: str = ""

    @classmethod
    def of_openapi(cls, written: Any) -> Schema:
        """As a CustomResourceDefinition writes it. Raises ValueError."""
        try:
            return _of_openapi(written)
        except (AttributeError, KeyError, TypeError):
            raise ValueError("the schema is not valid") from None

    def under(self, step: str | int) -> Schema | None:
        return self.fields.get(step, self.each) if type(step) is str else self.each

    def taking_any(self, key: str) -> Schema:
        return (
            replace(self, fields={**self.fields, key: Schema(*TYPES["any"])}) if key in self.fields else self
        )

    def defaulted(self, value: Any) -> Any:
        """A copy as a server would hold it, except that unknown fields stay."""
        value = self.default if value is None else value
        if type(value) is float and value.is_integer() and float not in self.types:
            value = int(value)
        if value is None or type(value) not in self.types:
            return value
        if type(value) is dict:
            value = {key: child for key, child in value.items() if child or self._keeps_empty(key, child)}
        if self.rewrite:
            value = self.rewrite(value)
        if type(value) is list:
            return [self.each.defaulted(item) for item in value] if self.each else value
        if type(value) is not dict:
            return value
        absent = {key: None for key, each in self.fields.items() if each.default is not None}
        return {
            key: schema.defaulted(child) if (schema := self.under(key)) else child
            for key, child in (value | absent | value).items()
        }

    def _keeps_empty(self, key: str, value: Any) -> bool:
        return value is not None and not (key in self.fields and self.fields[key].omits_empty)

    def parts(self, value: Any, old: Any = None, path: FieldPath = ()) -> Iterator[Part]:
        """The value and all within it that has a schema, each with what it was in `old`."""
        yield (part := Part(self, path, value, old))
        if part.mistyped or not (self.fields or self.each):
            return
        if type(value) is dict:
            before = old if type(old) is dict else {}
            for key, child in value.items():
                if schema := self.under(key):
                    yield from schema.parts(child, before.get(key), (*path, key))
        elif type(value) is list and self.each:
            keyed = {self.key_of(item): item for item in old} if self.keys and type(old) is list else {}
            for index, item in enumerate(value):
                # Without keys, only a list that is unchanged has items that are the same ones.
                earlier = keyed.get(self.key_of(item)) if keyed else item if old == value else None
                yield from self.each.parts(item, earlier, (*path, index))

    def key_of(self, item: Any) -> str:
        named = self.keys and type(item) is dict
        return "/".join(str(item.get(key, "")) for key in self.keys or ()) if named else str(item)


class Part(NamedTuple):
    schema: Schema
    path: FieldPath
    value: Any
    old: Any

    @property
    def mistyped(self) -> bool:
        schema, value = self.schema, self.value
        return type(value) not in schema.types or not (
            value is None or not schema.check or schema.check(value)
        )

    @property
    def missing(self) -> list[str]:
        return sorted(self.schema.required.difference(self.value)) if type(self.value) is dict else []

    @property
    def unknown(self) -> list[str]:
        closed = self.schema.closed and type(self.value) is dict
        return [key for key in self.value if key not in self.schema.fields] if closed else []


def _of_openapi(written: Json) -> Schema:
    name = "int-or-string" if written.get("x-kubernetes-int-or-string") else written.get("type", "any")
    called, types = TYPES[name]
    properties, others = written.get("properties", {}), written.get("additionalProperties")
    fields = {key: _of_openapi(each) for key, each in properties.items()}
    each = written.get("items") if name == "array" else written.get("items", others)
    is_open = others or written.get("x-kubernetes-preserve-unknown-fields")
    if written.get("x-kubernetes-embedded-resource"):
        fields |= {key: Schema(*TYPES["any"]) for key in ("apiVersion", "kind", "metadata")}
    keyed = written.get("x-kubernetes-list-type") in ("map", "set")
    return Schema(
        called,
        (*types, NULL) if written.get("nullable") else types,
        fields,
        # A null has been dropped by the time that a value is checked.
        frozenset(key for key in written.get("required", ()) if not properties.get(key, {}).get("nullable")),
        None if each is None or isinstance(each, bool) else _of_openapi(each),
        closed=others is False or (name == "object" and not is_open),
        check=is_int32 if (name, written.get("format")) == ("integer", "int32") else None,
        default=written.get("default"),
        keys=tuple(written.get("x-kubernetes-list-map-keys", ())) if keyed else None,
        constraints={key: written[key] for key in written if key in _CONSTRAINT_KEYS},
        rules=tuple(
            {**rule, "rule": "" + rule["rule"]} for rule in written.get("x-kubernetes-validations", ())
        ),
        format="" + written.get("format", ""),
    )
