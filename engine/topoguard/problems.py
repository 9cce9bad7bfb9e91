"""How every layer says that its input is wrong, or that something was not checked."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from topoguard.records import record

# The code of the one line about all that cannot matter to the rules.
PASSED_OVER = "passed-over"
# How many choices a hint lists.
_FEW, _FEW_BESIDE_A_GUESS = 20, 8


@record(frozen=True, slots=True)
class Location:
    """A stretch of one line. Lines and columns count characters from 1; line 0 means the whole file."""

    file: str
    line: int = 0
    column: int = 0
    width: int = 1
    source_line: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@record(frozen=True, slots=True)
class Problem:
    """A reason why topoguard could not use some input."""

    message: str
    location: Location | None = None
    hint: str = ""

    def __str__(self) -> str:
        where = f"{self.location}: " if self.location else ""
        return where + self.message + (f" ({self.hint})" if self.hint else "")


@record(frozen=True, slots=True)
class Notice:
    """Something that a run did not check, or took for granted.

    An `info` is the first to be left out of a short report.
    A `warning` or an `error` becomes a finding of the rule `code`.
    """

    code: str
    message: str
    severity: Literal["info", "note", "warning", "error"] = "note"
    location: Location | None = None
    hint: str = ""
    # The bundle and the parameter that it is about, if it is.
    bundle: str = ""
    parameter: str | None = None

    @property
    def is_finding(self) -> bool:
        return self.severity in ("warning", "error")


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


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The known word that was most likely meant, or nothing."""
    from difflib import get_close_matches  # Only failures pay for the import.

    words = sorted(known)
    same = [each for each in words if each.lower() == word.lower()]
    return next(iter(same or get_close_matches(word, words, n=1, cutoff=cutoff)), "")


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A hint that names the closest known word, or nothing."""
    meant = closest(word, known, cutoff)
    return meant and f"did you mean '{meant}'?"


def choices(word: str, known: Iterable[str], what: str, meant: str | None = None) -> str:
    """A hint with a guess, which is `meant` if that is given, and all known words if they are few."""
    words = sorted(set(known))
    guess = did_you_mean(word, words) if meant is None else did_you_mean(meant, [meant])
    are_few = 1 < len(words) <= _FEW_BESIDE_A_GUESS if guess else 0 < len(words) <= _FEW
    return f"{guess} {what}: {', '.join(words)}".lstrip() if are_few else guess
