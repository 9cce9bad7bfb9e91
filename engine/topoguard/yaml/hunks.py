"""A unified diff of a file with many edits. On a dump of like objects, difflib alone takes quadratic time."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

_MOST_LINES_AT_ONCE = 250


class _Link(NamedTuple):
    old: int
    new: int
    before: _Link | None


def hunks(
    old: Sequence[str], new: Sequence[str], cuts: Sequence[tuple[int, int]], context: int = 3
) -> Iterator[str]:
    """Lines keep their ends. `cuts` are ascending pairs of places that correspond, one in each."""
    for group in _Piecewise(old, new, cuts).get_grouped_opcodes(context):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            yield from ((" " if tag == "equal" else "-") + line for line in old[old_start:old_end])
            if tag != "equal":
                yield from ("+" + line for line in new[new_start:new_end])


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """As in a patience diff: the most lines, in one order, of those that each side has just once."""
    once, again = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(new) if once[line] == again[line] == 1}
    # For each length, the chain that ends earliest in `new`.
    chains: list[_Link] = []
    for place, line in enumerate(old):
        if line in places:
            length = bisect_left(chains, places[line], key=lambda link: link.new)
            chains[length : length + 1] = [_Link(place, places[line], chains[length - 1] if length else None)]
    found, link = [], chains[-1] if chains else None
    while link:
        found.append((link.old, link.new))
        link = link.before
    return found[::-1]


def _pieces(
    old: Sequence[str], new: Sequence[str], cuts: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """The cuts, and more between those that are far apart."""
    for (old_start, new_start), (old_end, new_end) in pairwise([(0, 0), *cuts, (len(old), len(new))]):
        yield old_start, new_start
        if old_end - old_start > _MOST_LINES_AT_ONCE:
            for a, b in _anchors(old[old_start:old_end], new[new_start:new_end]):
                yield old_start + a, new_start + b
    yield len(old), len(new)


class _Piecewise(SequenceMatcher[str]):
    def __init__(self, old: Sequence[str], new: Sequence[str], cuts: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        blocks = [Match(0, 0, 0)]
        for (old_start, new_start), (old_end, new_end) in pairwise(_pieces(old, new, cuts)):
            within = SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
            for a, b, size in within.get_matching_blocks():
                last, block = blocks[-1], Match(old_start + a, new_start + b, size)
                if (last.a + last.size, last.b + last.size) == block[:2]:
                    blocks[-1] = last._replace(size=last.size + size)
                elif size:
                    blocks.append(block)
        self._blocks = [*blocks, Match(len(old), len(new), 0)]

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks
