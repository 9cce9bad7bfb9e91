"""Kubernetes' named string formats."""

from __future__ import annotations

import re
from collections.abc import Callable

from topoguard.cel.budget import Scope, spend
from topoguard.cel.library import function, named, succeeds
from topoguard.cel.values import NONE, Optional, Scalar, optional_of
from topoguard.regexes import regex

_Check = Callable[[Scope, str], list[str]]
_LABEL = "[a-z0-9]++(?:-++[a-z0-9]++)*+"
_NAME = "[A-Za-z0-9]++(?:[-_.]++[A-Za-z0-9]++)*+"
_ENDS = "and start and end with a letter or digit"


def _matching(pattern: str, problem: str, longest: int = 0) -> _Check:
    compiled = regex(pattern)

    def check(scope: Scope, text: str) -> list[str]:
        problems = [] if compiled.fullmatch(text) else [problem]
        return [f"must be at most {longest} characters", *problems] if 0 < longest < len(text) else problems

    return check


def _prefix(check: _Check) -> _Check:
    """A suffix will follow, so a final dash is fine. Kubernetes masks the character before it too."""
    return lambda scope, text: check(scope, text[:-2] + "a" if len(text) > 1 and text[-1] == "-" else text)


_label = _matching(_LABEL, f"must consist of lower case letters, digits and '-', {_ENDS}", 63)
_rfc_1035_label = _matching(
    f"(?=[a-z]){_LABEL}",
    "must consist of lower case letters, digits and '-', start with a letter and not end with '-'",
    63,
)
_subdomain = _matching(
    rf"{_LABEL}(?:\.{_LABEL})*+", f"must consist of lower case letters, digits, '-' and '.', {_ENDS}", 253
)
_name = _matching(_NAME, f"must consist of letters, digits, '-', '_' and '.', {_ENDS}", 63)


def _qualified_name(scope: Scope, text: str) -> list[str]:
    prefix, slash, name = text.rpartition("/")
    problems = [f"prefix part {problem}" for problem in _subdomain(scope, prefix)] if slash else []
    return problems + [f"name part {problem}" for problem in _name(scope, name)]


def _uri(scope: Scope, text: str) -> list[str]:
    from topoguard.cel.library.url import is_url

    return [] if is_url(scope, text) else ["must be an absolute URL or an absolute path"]


def _date(scope: Scope, text: str) -> list[str]:
    from datetime import date

    valid = re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text) and succeeds(
        date.fromisoformat, text.replace("0000", "2000")
    )
    return [] if valid else ["must be a date such as 2024-12-31"]


def _datetime(scope: Scope, text: str) -> list[str]:
    clock = r"t([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?(z|[+-][0-9]{2}:[0-9]{2})"
    valid = not _date(scope, text[:10]) and re.fullmatch(clock, text[10:].lower())
    return [] if valid else ["must be a date and time such as 2024-12-31T23:59:59Z"]


_CHECKS: dict[str, _Check] = {
    "dns1123Label": _label,
    "dns1123Subdomain": _subdomain,
    "dns1035Label": _rfc_1035_label,
    "dns1123LabelPrefix": _prefix(_label),
    "dns1123SubdomainPrefix": _prefix(_subdomain),
    "dns1035LabelPrefix": _prefix(_rfc_1035_label),
    "qualifiedName": _qualified_name,
    "labelValue": lambda scope, text: _name(scope, text) if text else [],
    "uri": _uri,
    "uuid": _matching("(?ai)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", "must be a UUID"),
    "byte": _matching(
        "(?=.)(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?", "must be base64"
    ),
    "date": _date,
    "datetime": _datetime,
}


@named("format")
class Format(Scalar):
    cel_name = "kubernetes.NamedFormat"


@function(
    "format.named(string) -> optional",
    "The format of that name, if there is one.",
    "format.named('uuid').hasValue()",
    cost=30,
)
def format_named(name: str) -> Optional:
    return optional_of(Format(name)) if name in _CHECKS else NONE


@function(
    "; ".join(f"format.{name}() -> format" for name in _CHECKS),
    "Each format, by its own name.",
    "format.uuid() == format.named('uuid').value()",
    parses="leniently",
)
def format_called(called: str) -> Format:
    return Format(called.removeprefix("format."))


@function(
    "<format>.validate(string) -> optional",
    "A list of what is wrong with the string, or none if it is valid.",
    "!format.dns1123Label().validate('rack-1').hasValue()",
    "format.labelValue().validate('a b').value().size() == 1",
    cost=100,
)
def validate(scope: Scope, kind: Format, text: str) -> Optional:
    spend(scope, 2 * len(text))
    problems = _CHECKS[kind.key](scope, text)
    return optional_of(problems) if problems else NONE
