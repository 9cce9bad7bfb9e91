"""Joins a line with the next, if that only passes its result on and so has no failure of its own to name."""

from __future__ import annotations

import re
from collections import Counter

from topoguard.cel.program import Site

_TEMPORARY = re.compile(r"\bt[0-9]+\b")
_ASSIGNMENT = re.compile(r"( *)(t[0-9]+) = (.*)")
_PASSING_ON = re.compile(
    r"( *)((?:\w+ = |if |return )(?:not )?|\w+\.append\()(t[0-9]+)(|\)|:.*| is not ABSENT)"
)


def inlined(lines: list[tuple[str, Site]]) -> list[tuple[str, Site]]:
    uses = Counter(name for code, _ in lines for name in _TEMPORARY.findall(code))
    # An error names the types of these.
    operands = {name for _, site in lines for name in site[3]}
    result: list[tuple[str, Site]] = []
    for code, site in lines:
        use = _PASSING_ON.fullmatch(code)
        made = use and uses[use[3]] == 2 and use[3] not in operands and _ASSIGNMENT.fullmatch(result[-1][0])
        # Python warns of a literal before `is`.
        if use and made and made.group(1, 2) == use.group(1, 3) and (use[4][:1] != " " or " if " in made[3]):
            code, site = f"{use[1]}{use[2]}({made[3]}){use[4]}", result.pop()[1]
        result.append((code, site))
    return result
