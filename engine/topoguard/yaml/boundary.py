"""The files that a run may read. A repository is untrusted, so nothing in it can widen them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path

from topoguard.problems import Location, Problem, TopoguardError

CONFIG_NAMES = ("topoguard.yaml", "topoguard.yml")
_GIT = f"{os.sep}.git{os.sep}"
_ALLOWED: ContextVar[tuple[str, ...] | None] = ContextVar("allowed", default=None)


class Outside(TopoguardError):
    def __init__(self, name: str | Path, where: Location | None = None) -> None:
        message = f"{name} leads" if where else "leads"
        hint = "to let it be read, name the place that it leads to with --allow-path"
        super().__init__(
            Problem(f"{message} outside the repository, and is not read", where or Location(str(name)), hint)
        )


@contextmanager
def confined(places: Iterable[str | Path]) -> Iterator[None]:
    """To these files and folders."""
    token = _ALLOWED.set(tuple({os.path.realpath(each).rstrip(os.sep) + os.sep for each in places}))
    try:
        yield
    finally:
        _ALLOWED.reset(token)


def allowing(places: Iterable[str | Path]) -> AbstractContextManager[None]:
    """These as well."""
    return nullcontext() if (own := _ALLOWED.get()) is None else confined([*own, *places])


def is_allowed(name: str | Path) -> bool:
    if (places := _ALLOWED.get()) is None:
        return True
    try:
        real = f"{os.path.realpath(name)}{os.sep}"
    except ValueError:  # No file has such a name.
        return False
    # Git's own files are no part of the repository, and in CI they hold a token.
    return any(real.startswith(each) and _GIT not in real[len(each) - 1 :].lower() for each in places)


def require_allowed(name: str | Path, where: Location | None = None) -> None:
    """Raises Outside, whether or not there is such a file. `where` is what names it."""
    if not is_allowed(name):
        raise Outside(name, where)


def upward(path: str | Path) -> list[Path]:
    """Itself and the folders above it, as it is written and not as its links lead."""
    start = Path(os.path.abspath(path))  # noqa: PTH100
    return [start, *start.parents]


def work_tree_of(path: str | Path) -> Path | None:
    """The nearest of git's, unless a link in another one leads to it."""
    tops = [each for each in upward(path) if os.path.lexists(each / ".git")]
    real = [Path(os.path.realpath(each)) for each in tops]
    inner = (top for at, top in enumerate(tops) if all(map(real[at].is_relative_to, real[at + 1 :])))
    return next(inner, None)


def repository_of(path: str | Path) -> Path | None:
    """Without git, it is the outermost folder around it that has a config or is the working directory."""
    folders = (
        each
        for each in reversed(upward(path))
        if each == Path.cwd() or any(os.path.lexists(each / name) for name in CONFIG_NAMES)
    )
    return work_tree_of(path) or next(folders, None)
