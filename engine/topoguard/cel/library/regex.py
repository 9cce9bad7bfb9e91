"""Regular expressions, in RE2 syntax. A literal pattern is checked at load."""

from __future__ import annotations

import functools
from typing import Any

from topoguard.cel.budget import SHORT_TEXT, Scope, exhausted, spend
from topoguard.cel.errors import brief
from topoguard.cel.library import function, named

_REMEMBERED = 1024


@functools.lru_cache(maxsize=128)
def compiled(text: str) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 1 << 20
    try:
        return re2.compile(text.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0]
        reason = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise ValueError(f"invalid regular expression: {brief(reason)}") from None


@named("regex")
class Pattern:
    """Compiled at first use. It remembers its verdicts on short strings, as a call to RE2 is slow."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.verdicts: dict[str, tuple[bool, int]] = {}

    @functools.cached_property
    def engine(self) -> Any:
        return compiled(self.text)

    @functools.cached_property
    def cost_per_character(self) -> int:
        return 1 + int(self.engine.programsize) // 16

    def cost(self, length: int) -> int:
        # Over a long text, an awkward pattern can outgrow RE2's fast automaton.
        return length * self.cost_per_character * (1 if length < 64 else 3)


def computed_pattern(scope: Scope, text: str) -> Pattern:
    # The price of compiling, even if it is cached, so that cost never depends on what ran before.
    spend(scope, 500 + 20 * len(text))
    try:
        size = compiled(text).programsize
    except ValueError:
        spend(scope, 200_000)
        raise
    spend(scope, 20 * size)
    return Pattern(text)


@function(
    "<string>.matches(regex) -> bool; matches(string, regex) -> bool",
    "Whether the pattern matches anywhere in the string.",
    "'rack-12'.matches('^rack-[0-9]+$')",
    cost=60,
    linear=False,
)
def matches(scope: Scope, text: str, pattern: Pattern) -> bool:
    if known := pattern.verdicts.get(text):
        verdict, cost = known
        scope.fuel -= cost
    else:
        spend(scope, cost := pattern.cost(len(text)))
        verdict = pattern.engine.search(text.encode(errors="replace")) is not None
        if len(text) < SHORT_TEXT:
            if len(pattern.verdicts) >= _REMEMBERED:
                pattern.verdicts.clear()
            pattern.verdicts[text] = verdict, cost
    return verdict if scope.fuel >= 0 else exhausted()


@function(
    "<string>.find(regex) -> string",
    "The first match, or an empty string.",
    "'a 12 b 3'.find('[0-9]+') == '12'",
)
def find_first(scope: Scope, text: str, pattern: Pattern) -> str:
    return "".join(find_all(scope, text, pattern, 1))


@function(
    "<string>.findAll(regex, [int]) -> list",
    "Every match, or at most so many.",
    "'a 12 b 3'.findAll('[0-9]+') == ['12', '3']",
)
def find_all(scope: Scope, text: str, pattern: Pattern, limit: int = -1) -> list[str]:
    data, position, previous_end = text.encode(errors="replace"), 0, -1
    found: list[str] = []
    spend(scope, pattern.cost(len(data)))
    while len(found) != limit and position <= len(data):
        # Each search may scan all that is left.
        spend(scope, 200 + (len(data) - position) * pattern.cost_per_character // 16)
        match = pattern.engine.search(data, position)
        if match is None:
            break
        start, end = match.span()
        # As in Go, an empty match just after another match does not count.
        if end > previous_end:
            found.append(data[start:end].decode(errors="replace"))
        previous_end, position = end, end + (start == end)
        while position < len(data) and data[position] & 0xC0 == 0x80:
            position += 1
    return found
