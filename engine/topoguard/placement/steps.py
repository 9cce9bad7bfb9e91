"""Long work as short steps, which a server takes between reviews."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from topoguard.core.reads import ReadKey
from topoguard.kube.kinds import Kind
from topoguard.placement.site import Site

T = TypeVar("T")
# Work that pauses often, so that a server can answer reviews meanwhile.
Steps = Generator[None, None, T]


def finished(steps: Steps[T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]


class SearchDue(BaseException):
    """Take its steps while these kinds hold still, and ask again. CEL would catch a plain Exception."""

    def __init__(self, steps: Iterator[None], kinds: set[Kind]) -> None:
        self.steps, self.kinds = steps, kinds


class Searcher:
    """One who makes the searches itself, and looks for a better move only once in each round."""

    def __init__(self) -> None:
        self.round = object()
        # What to touch for the next round, so that those who were put off ask again.
        self.put_off: set[ReadKey] = set()
        # What steps have come to, by the version of the fleet that they went by and a key.
        self.results: dict[tuple[int, Hashable], Any] = {}

    def evaluating(self, call: Callable[[], T]) -> T:
        """Raises SearchDue."""
        token = SEARCHER.set(self)
        try:
            return call()
        finally:
            SEARCHER.reset(token)

    def next_round(self) -> set[ReadKey]:
        keys, self.put_off, self.round = self.put_off, set(), object()
        return keys


SEARCHER: ContextVar[Searcher | None] = ContextVar("searcher", default=None)


def result_of(steps: Steps[T], site: Site, key: Hashable) -> T:
    """For work on the fleet alone. Under a Searcher, it raises SearchDue until the steps have been taken."""
    if not (searcher := SEARCHER.get()):
        return finished(steps)
    version = (fleet := site.roster()).version

    def kept() -> Steps[None]:
        searcher.results[version, key] = yield from steps

    searcher.results = {name: each for name, each in searcher.results.items() if name[0] == version}
    if (version, key) in searcher.results:
        result: T = searcher.results[version, key]
        return result
    raise SearchDue(fleet.while_at(version, kept()), site.fleet_kinds)
