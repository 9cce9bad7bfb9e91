"""The functions that every bundle has, beyond those of the language, of inputs and of plug-ins."""

from __future__ import annotations

from functools import partial
from typing import Any

from topoguard.cel import NONE, Function, optional_of
from topoguard.core.call_keys import key_of
from topoguard.core.definitions import Definition
from topoguard.core.frame import Frame
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind
from topoguard.yaml.documents import Document
from topoguard.yaml.embedded import held_in, value_in


def call_cached(definition: Definition, scope: Frame, *arguments: Any) -> Any:
    return scope.shared(definition, *arguments)


def _embedded(config_map: Any, kind: Any) -> list[Json]:
    if not (isinstance(config_map, dict) and "kind" in config_map and isinstance(kind, str)):
        raise ValueError("it takes a ConfigMap, and a kind written as Kind.group")
    name, _, group = kind.partition(".")
    return [found.value for _, found in held_in(config_map, Kind(group, name)) if isinstance(found, Document)]


def _value(config_map: Any, key: Any) -> Any:
    return next(map(optional_of, value_in(config_map, key)), NONE)


def _identical(scope: Frame, first: Any, second: Any) -> bool:
    return key_of(scope, (first,)) == key_of(scope, (second,))


def _validating(name: str, *arguments: Any) -> Any:
    from topoguard.kube import validations  # Most runs have no use for it.

    return getattr(validations, name)(*arguments)


HOSTS = (
    Function("identical", _identical, 2, takes_scope=True),
    Function("configMap.objects", _embedded, 2),
    Function("configMap.value", _value, 2),
    # They run a schema's own CEL, which a library of the language cannot.
    Function("openapi.refusals", partial(_validating, "refusals"), range(2, 4), takes_scope=True),
    Function("openapi.schemaFaults", partial(_validating, "schema_faults"), 1, takes_scope=True),
)
