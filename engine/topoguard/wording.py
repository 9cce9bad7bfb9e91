"""Counts and lists in sentences."""

from __future__ import annotations

from collections.abc import Sequence

from topoguard.regexes import regex

_FEW = 5
# A variable that was to be filled in before the file is applied, and what to say where it breaks something.
PLACEHOLDER = regex(r"\$\{[A-Z_][A-Z0-9_]*[-:=}]")
UNRENDERED = (
    "if this is an unrendered clusterctl template, check the output of clusterctl generate, or of envsubst"
)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def a_few_of(names: Sequence[str]) -> str:
    return ", ".join(names[:_FEW]) + (f" and {len(names) - _FEW} more" if len(names) > _FEW else "")
