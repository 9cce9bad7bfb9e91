"""Kubernetes' label selectors: what they match, and how kubectl writes them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from topoguard.regexes import regex

# The API server puts it on every Namespace.
NAME_LABEL = "kubernetes.io/metadata.name"

_KEY, _VALUE = r"(?P<key>[A-Za-z0-9][-A-Za-z0-9_./]*)", r"[-A-Za-z0-9_.]*"
_TERM = regex(
    rf"\s*(?P<absent>!\s*)?{_KEY}(?(absent)|(?:\s*(?P<sign>==?|!=|<|>)\s*(?P<value>{_VALUE})"
    rf"|\s+(?P<word>in|notin)\s*\((?P<values>[-A-Za-z0-9_.,\s]*)\))?)\s*(?:,(?!\s*$)|$)"
)
_OPERATORS = {"=": "In", "==": "In", "in": "In", "!=": "NotIn", "notin": "NotIn", ">": "Gt", "<": "Lt"}
_WHOLE_NUMBER = regex(r"[-+]?[0-9]{1,18}")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: Sequence[str] = ()

    def holds(self, labels: Mapping[str, Any]) -> bool:
        if self.key not in labels:
            return self.operator in ("NotIn", "DoesNotExist")
        value = labels[self.key]
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        if self.operator in ("Gt", "Lt") and len(self.values) == 1:
            low, high = (value, self.values[0]) if self.operator == "Lt" else (self.values[0], value)
            return bool(_WHOLE_NUMBER.fullmatch(low) and _WHOLE_NUMBER.fullmatch(high)) and int(low) < int(
                high
            )
        return self.operator == "Exists"

    def __str__(self) -> str:
        if self.operator in ("Exists", "DoesNotExist"):
            return "!" * (self.operator != "Exists") + self.key
        if self.operator in ("In", "NotIn") and len(self.values) != 1:
            return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"
        sign = next(
            (sign for sign, name in _OPERATORS.items() if name == self.operator), f" {self.operator} "
        )
        return self.key + sign + ",".join(self.values)


def all_hold(selector: Iterable[Requirement], labels: Mapping[str, Any]) -> bool:
    return all(requirement.holds(labels) for requirement in selector)


def equal_to(labels: Mapping[str, str]) -> tuple[Requirement, ...]:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


def requirements_in(expressions: Iterable[Mapping[str, Any]]) -> tuple[Requirement, ...]:
    return tuple(
        Requirement(each["key"], each["operator"], tuple(each.get("values") or ())) for each in expressions
    )


def selector_of(written: Mapping[str, Any]) -> tuple[Requirement, ...]:
    """Of a LabelSelector."""
    return equal_to(written.get("matchLabels") or {}) + requirements_in(written.get("matchExpressions") or ())


def parse_selector(text: str) -> tuple[Requirement, ...]:
    """Raises ValueError. The empty selector matches everything."""
    found, offset = [], 0
    while offset < len(text.rstrip()):
        if not (term := _TERM.match(text, offset)):
            raise ValueError(f"{text!r} is not a label selector such as 'pool=a,rack in (r1,r2),!spot'")
        offset = term.end()
        if operator := term["sign"] or term["word"]:
            values = (term["value"] or term["values"] or "").split(",")
            found.append(Requirement(term["key"], _OPERATORS[operator], tuple(map(str.strip, values))))
        else:
            found.append(Requirement(term["key"], "DoesNotExist" if term["absent"] else "Exists"))
    return tuple(found)
