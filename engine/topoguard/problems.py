"""How every layer says that its input is wrong: where, what, and how to mend it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Location:
    """A stretch of one line. Lines and columns count characters from 1; line 0 means the whole file."""

    file: str
    line: int = 0
    column: int = 0
    width: int = 1
    source_line: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Problem:
    """A reason why topoguard could not use some input."""

    message: str
    location: Location | None = None
    hint: str = ""

    def __str__(self) -> str:
        where = f"{self.location}: " if self.location else ""
        return where + self.message + (f" ({self.hint})" if self.hint else "")


class TopoguardError(Exception):
    """The run cannot go on. The command line prints every problem and exits with status 2."""

    def __init__(self, problems: str | Problem | Iterable[Problem]) -> None:
        if isinstance(problems, str):
            problems = Problem(problems)
        self.problems = [problems] if isinstance(problems, Problem) else list(problems)
        super().__init__("\n".join(map(str, self.problems)))


def in_file_order(problems: Iterable[Problem]) -> list[Problem]:
    def place(problem: Problem) -> tuple[str, int, int]:
        where = problem.location
        return (where.file, where.line, where.column) if where else ("", 0, 0)

    return sorted(dict.fromkeys(problems), key=place)


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A hint that names the closest known word, or nothing."""
    from difflib import get_close_matches  # Only failures pay for the import.

    closest = get_close_matches(word, sorted(known), n=1, cutoff=cutoff)
    return f"did you mean '{closest[0]}'?" if closest else ""
