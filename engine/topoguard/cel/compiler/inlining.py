"""Joins a line with the next, if that only passes its result on and so has no failure of its own to name."""

from __future__ import annotations

import re
from collections import Counter

from topoguard.cel.program import Site

_TEMPORARY = re.compile(r"\bt[0-9]+\b")
_ASSIGNMENT = re.compile(r"(?P<margin> *)(?P<name>t[0-9]+) = (?P<value>.*)")
_PASSING_ON = re.compile(
    r"(?P<margin> *)(?P<before>(?:\w+ = |if |return )(?:not )?|\w+\.append\()"
    r"(?P<name>t[0-9]+)(?P<after>|\)|:.*| is not ABSENT)"
)
_FROM_A_VARIABLE = re.compile(r"\(*[a-z][0-9]")


def inlined(lines: list[tuple[str, Site]]) -> list[tuple[str, Site]]:
    counts = Counter(name for code, _ in lines for name in _TEMPORARY.findall(code))
    # An error names the types of these.
    operands = {name for _, (*_, names) in lines for name in names}
    used_once = {name for name, count in counts.items() if count == 2} - operands
    result: list[tuple[str, Site]] = []
    for code, site in lines:
        if result and (joined := _joined(result[-1][0], code, used_once)):
            code, site = joined, result.pop()[1]
        result.append((code, site))
    return result


def _joined(first: str, second: str, used_once: set[str]) -> str | None:
    made, use = _ASSIGNMENT.fullmatch(first), _PASSING_ON.fullmatch(second)
    if not (made and use and made.group("margin", "name") == use.group("margin", "name")):
        return None
    # Python warns of a literal before `is`.
    may_warn = use["after"].startswith(" is") and not _FROM_A_VARIABLE.match(made["value"])
    if may_warn or use["name"] not in used_once:
        return None
    return f"{use['margin']}{use['before']}({made['value']}){use['after']}"
