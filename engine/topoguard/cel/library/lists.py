"""Lists: Kubernetes' own functions and those of the lists extension."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Iterable
from typing import Any

from topoguard.cel.budget import Scope, exhausted, spend
from topoguard.cel.library import function
from topoguard.cel.runtime import add, contains
from topoguard.cel.values import NUMBERS, Temporal, checked_int, compare, equal, fingerprint

_TEXTS, _INTEGERS = {str}, {int}


def _plain(scope: Scope, items: list[Any], passes: int = 1) -> bool:
    """Whether Python orders and equates the items as CEL does. If so, charges for passes over them."""
    types = set(map(type, items))
    if types == _TEXTS:
        scope.fuel -= passes * (2 * len(items) + (sum(map(len, items)) >> 5))
    elif types <= _INTEGERS:
        scope.fuel -= passes * 2 * len(items)
    else:
        return False
    return scope.fuel >= 0 or exhausted()


def fingerprints(scope: Scope, items: list[Any]) -> list[Hashable]:
    return items if _plain(scope, items, 2) else [fingerprint(scope, item) for item in items]


def _order(scope: Scope, items: list[Any], passes: int = 1) -> Any:
    """The `key` that orders these items, if they need one."""
    if _plain(scope, items, passes):
        return None
    compare(scope, items[0], items[0])  # Even a single item must be of a type that has an order.
    spend(scope, 5 * passes * len(items))
    return functools.cmp_to_key(functools.partial(compare, scope))


@function("<list>.isSorted() -> bool", "Whether no item is less than the one before.", "[1, 2, 2].isSorted()")
def is_sorted(scope: Scope, items: list[Any]) -> bool:
    return all(compare(scope, a, b) <= 0 for a, b in itertools.pairwise(items))


@function(
    "<list>.sum() -> dyn",
    "The total of numbers or durations; 0 for an empty list.",
    "[1, 2].sum() == 3",
    cost=20,
)
def total(scope: Scope, items: list[Any]) -> Any:
    if set(map(type, items)) <= {int}:
        return checked_int(sum(items))
    if not isinstance(items[0], (*NUMBERS, Temporal)) or type(items[0]) is bool:
        raise ValueError("sum() needs numbers or durations")
    return functools.reduce(functools.partial(add, scope), items)


@function("<list>.min() -> dyn", "The least item. An empty list is an error.", "[2, 1].min() == 1", cost=30)
def minimum(scope: Scope, items: list[Any]) -> Any:
    return min(_not_empty(items), key=_order(scope, items))


@function(
    "<list>.max() -> dyn", "The greatest item. An empty list is an error.", "['a', 'b'].max() == 'b'", cost=30
)
def maximum(scope: Scope, items: list[Any]) -> Any:
    return max(_not_empty(items), key=_order(scope, items))


def _not_empty(items: list[Any]) -> list[Any]:
    if not items:
        raise ValueError("the list is empty")
    return items


@function("<list>.indexOf(dyn) -> int", "The first index of a value, or -1.", "['a', 'b'].indexOf('b') == 1")
def index_of_item(scope: Scope, items: list[Any], value: Any) -> int:
    if type(value) is str:
        spend(scope, len(items) * (len(value) >> 7))
        return items.index(value) if value in items else -1
    return _search(scope, items, value, range(len(items)))


@function(
    "<list>.lastIndexOf(dyn) -> int", "The last index of a value, or -1.", "[1, 2, 1].lastIndexOf(1) == 2"
)
def last_index_of_item(scope: Scope, items: list[Any], value: Any) -> int:
    return _search(scope, items, value, reversed(range(len(items))))


def _search(scope: Scope, items: list[Any], value: Any, indexes: Iterable[int]) -> int:
    spend(scope, 30)
    return next((index for index in indexes if equal(scope, items[index], value)), -1)


@function(
    "<dyn>.includes(dyn) -> bool",
    "Whether a list holds the value, or anything else equals it.",
    "[1, 2].includes(2)",
    "'a'.includes('a')",
)
def includes(scope: Scope, whole: Any, value: Any) -> bool:
    return contains(scope, value, whole) if isinstance(whole, list) else equal(scope, whole, value)


@function(
    "<list>.slice(int, int) -> list",
    "From one index up to another.",
    "[1, 2, 3].slice(1, 3) == [2, 3]",
    linear=False,
)
def slice_of(scope: Scope, items: list[Any], start: int, end: int) -> list[Any]:
    if not 0 <= start <= end <= len(items):
        raise ValueError(f"cannot slice a list of {len(items)} from {start} to {end}")
    spend(scope, end - start)
    return items[start:end]


@function(
    "<list>.flatten([int]) -> list",
    "Replaces inner lists by their items, one level deep or so many.",
    "[[1], [2, [3]]].flatten() == [1, 2, [3]]",
)
def flatten(scope: Scope, items: list[Any], depth: int = 1) -> list[Any]:
    if depth < 0:
        raise ValueError("the depth cannot be negative")
    flat: list[Any] = []
    spend(scope, 10 + 3 * len(items))
    for item in items:
        if not (depth and isinstance(item, list)):
            flat.append(item)
        elif item:
            spend(scope, 4 + len(item))
            flat += item if depth == 1 else flatten(scope, item, depth - 1)
    return flat


@function(
    "<list>.distinct() -> list",
    "Each value once, in order of first appearance.",
    "[2, 1, 2].distinct() == [2, 1]",
    cost=40,
)
def distinct(scope: Scope, items: list[Any]) -> list[Any]:
    keys = fingerprints(scope, items)
    if keys is items:
        return list(dict.fromkeys(items))
    firsts: dict[Hashable, Any] = {}
    for key, item in zip(keys, items, strict=True):
        firsts.setdefault(key, item)
    return list(firsts.values())


@function("<list>.reverse() -> list", "The items backwards.", "[1, 2].reverse() == [2, 1]")
def reverse_list(items: list[Any]) -> list[Any]:
    return items[::-1]


@function(
    "<list>.sort() -> list", "The items in ascending order.", "['b', 'a'].sort() == ['a', 'b']", cost=40
)
def sort(scope: Scope, items: list[Any]) -> list[Any]:
    return sorted(items, key=_sort_order(scope, items))


@function(
    "<list>.sortBy(x, key) -> list",
    "The items in ascending order of a key. Ties keep their order.",
    "['ab', 'c'].sortBy(x, x.size()) == ['c', 'ab']",
    keyed=True,
    cost=60,
)
def sort_by(scope: Scope, items: list[Any], keys: list[Any]) -> list[Any]:
    order = _sort_order(scope, keys)
    ranks = list(map(order, keys)) if order else keys
    return [items[index] for index in sorted(range(len(items)), key=ranks.__getitem__)]


def _sort_order(scope: Scope, keys: list[Any]) -> Any:
    if len(set(map(type, keys))) > 1:
        raise ValueError("only values of one type can be sorted")
    return _order(scope, keys, len(keys).bit_length() // 2 + 1)


@function("lists.range(int) -> list", "The numbers from 0 up to this one.", "lists.range(3) == [0, 1, 2]")
def numbers(scope: Scope, count: int) -> list[int]:
    spend(scope, 5 * max(count, 0))
    return list(range(count))
