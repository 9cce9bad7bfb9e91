"""topoguard's own functions for lists, maps and graphs. The API server does not have them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import Any

from topoguard.cel.budget import SHORT_TEXT, Scope, spend
from topoguard.cel.library import function
from topoguard.cel.library.lists import fingerprints
from topoguard.cel.values import ABSENT, NONE, Optional, find, fingerprint, make_map, optional_of


@function(
    "<list>.groupBy(x, key) -> map",
    "The items under their keys, in order of first appearance.",
    "[1, 2, 3].groupBy(x, x % 2) == {1: [1, 3], 0: [2]}",
    keyed=True,
    cost=60,
)
def group_by(scope: Scope, items: list[Any], keys: list[Any]) -> dict[Any, Any]:
    marks = fingerprints(scope, keys)
    groups: dict[Hashable, list[Any]] = {}
    for mark, item in zip(marks, items, strict=True):
        groups.setdefault(mark, []).append(item)
    spend(scope, 20 * len(groups))
    # Plain keys are their own fingerprints.
    if marks is keys:
        return groups
    firsts = dict(zip(reversed(marks), reversed(keys), strict=True))
    return make_map(scope, [(firsts[mark], group) for mark, group in groups.items()])


def _keyed_by_text(entries: dict[Any, Any]) -> bool:
    """Then Python tells its keys apart as CEL does."""
    return type(entries) is dict and set(map(type, entries)) <= {str}


@function("<map>.keys() -> list", "The keys, in order.", "{'a': 1}.keys() == ['a']", inline="[*{0}]")
def keys_of(entries: dict[Any, Any]) -> list[Any]:
    return list(entries)


@function("<map>.values() -> list", "The values, in order.", "{'a': 1}.values() == [1]")
def values_of(entries: dict[Any, Any]) -> list[Any]:
    return list(entries.values())


@function(
    "<map>.merge(map) -> map",
    "The entries of both, one level deep. The second wins.",
    "{'a': 1, 'b': 1}.merge({'b': 2}) == {'a': 1, 'b': 2}",
    cost=80,
)
def merge(scope: Scope, left: dict[Any, Any], right: dict[Any, Any]) -> dict[Any, Any]:
    if type(left) is dict and _keyed_by_text(right):
        spend(scope, 12 * (len(left) + len(right)))
        return left | right
    entries = [*left.items(), *right.items()]
    return make_map(scope, {fingerprint(scope, entry[0]): entry for entry in entries}.values())


@function(
    "<map>.without(list) -> map",
    "The entries with other keys than these.",
    "{'a': 1, 'b': 2}.without(['a']) == {'b': 2}",
    cost=80,
)
def without(scope: Scope, entries: dict[Any, Any], keys: list[Any]) -> dict[Any, Any]:
    unwanted = set(fingerprints(scope, keys))
    if _keyed_by_text(entries):
        spend(scope, 6 * len(entries))
        return {key: value for key, value in entries.items() if key not in unwanted}
    return make_map(
        scope, (entry for entry in entries.items() if fingerprint(scope, entry[0]) not in unwanted)
    )


@function(
    "<list>.duplicates() -> list",
    "The values that occur more than once, each once, in order of first appearance.",
    "['a', 'b', 'a', 'a'].duplicates() == ['a']",
    cost=40,
)
def duplicates(scope: Scope, items: list[Any]) -> list[Any]:
    if len(items) < 2 or len(set(marks := fingerprints(scope, items))) == len(marks):
        return []
    spend(scope, 100 + 8 * len(items))
    counts = Counter(marks)
    return [item for mark, item in zip(marks, items, strict=True) if counts.pop(mark, 0) > 1]


@function(
    "graph.cycle(map) -> list",
    "The nodes of one cycle, in order, or an empty list. "
    "The map gives each node's targets; unknown targets are ignored.",
    "graph.cycle({'a': ['b'], 'b': ['c', 'a']}) == ['a', 'b']",
    "graph.cycle({'a': ['b'], 'b': []}) == []",
    cost=40,
)
def cycle(scope: Scope, edges: dict[Any, Any]) -> list[Any]:
    # Where each node is on the current trail, or -1 once it is known to lead to no cycle.
    positions: dict[Hashable, int] = {}
    trail: list[tuple[Hashable, Any]] = []
    pending = [iter(edges)]
    while pending:
        node = next(pending[-1], ABSENT)
        if node is ABSENT:
            pending.pop()
            if trail:
                positions[trail.pop()[0]] = -1
        elif (mark := fingerprint(scope, node)) in positions:
            if positions[mark] >= 0:
                return [node for _, node in trail[positions[mark] :]]
        elif (targets := find(scope, edges, node)) is not ABSENT:
            if not isinstance(targets, list):
                raise ValueError("each node's targets must be a list")
            spend(scope, 25 + 5 * len(targets))
            positions[mark] = len(trail)
            trail.append((mark, node))
            pending.append(iter(targets))
    return []


@function(
    "strings.closest(string, list) -> optional",
    "The candidate that the word is most plausibly a misspelling of, ignoring case.",
    "strings.closest('Rakc', ['zone', 'rack']).value() == 'rack'",
    "!strings.closest('host', ['zone', 'rack']).hasValue()",
    cost=200,
)
def closest(scope: Scope, word: str, candidates: list[Any]) -> Optional:
    from difflib import get_close_matches

    if not set(map(type, candidates)) <= {str}:
        raise ValueError("the candidates must be strings")
    if len(word) > 2 * SHORT_TEXT:
        return NONE
    spend(scope, sum(300 + len(each) * (10 + len(word)) for each in candidates))
    originals = {each.lower(): each for each in reversed(candidates)}
    found = get_close_matches(word.lower(), originals, n=1, cutoff=0.7)
    return optional_of(originals[found[0]]) if found else NONE
