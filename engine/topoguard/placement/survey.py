"""Labels that are probably mistakes, told apart from the ways in which healthy clusters differ."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, pairwise
from statistics import median

from topoguard.fields import Json
from topoguard.placement.nodes import Node

# By a value of the inner label, and then of the outer: the names of the nodes.
_Nesting = dict[str, dict[str, list[str]]]
_LOOK_ALIKES = ("0o", "1l", "1i")


def survey(
    expected: Sequence[Node],
    nodes: Sequence[Node],
    keys: Sequence[str],
    others: Sequence[Sequence[str]],
    joiner: str,
) -> Json:
    """`expected` should each be in this topology or one of the `others`. Levels are given by position."""
    inside = [node for node in nodes if all(node.labels.get(key) for key in keys)]
    carried = [level for level, key in enumerate(keys) if any(key in node.labels for node in nodes)]
    within = {(a, b) for a, b in combinations(carried, 2) if _lies_within(nodes, keys[a], keys[b])}
    # In the order that the nodes show, so that levels in the wrong one do not make every node look wrong.
    order = sorted(
        range(len(keys)), key=lambda level: level + sum((a == level) - (b == level) for a, b in within)
    )
    misfits = [misfit for outer, inner in pairwise(order) for misfit in _misfits(inside, keys, outer, inner)]
    strays = {name for misfit in misfits for name in misfit.get("nodes", ())}
    misses = (miss for depth in range(len(keys)) for miss in _near_misses(inside, keys, order[: depth + 1]))
    return {
        "lacking": [
            {"level": level, "nodes": names}
            for level, key in enumerate(keys)
            if (names := _lacking(expected, nodes, keys, key, others))
        ],
        "broader": [
            {"level": level, "than": than, "values": len({node.labels.get(keys[level]) for node in inside})}
            for level in range(len(keys))
            if (than := sorted(a for a, b in within if b == level))
        ],
        "strays": [misfit for misfit in misfits if "nodes" in misfit],
        "torn": [misfit for misfit in misfits if "nodes" not in misfit],
        "namesakes": list(_namesakes(inside, keys, joiner)) if joiner else [],
        "nearMisses": [miss for miss in misses if miss["node"] not in strays],
    }


def _lacking(
    expected: Sequence[Node],
    nodes: Sequence[Node],
    keys: Sequence[str],
    key: str,
    others: Sequence[Sequence[str]],
) -> list[str]:
    is_used = any(key in node.labels for node in nodes)
    without = (node for node in expected if not node.labels.get(key))
    return [
        node.name
        for node in without
        if not (is_used and any(_belongs(node, other, keys) for other in others))
    ]


def _belongs(node: Node, other: Sequence[str], keys: Sequence[str]) -> bool:
    """Whether it is in the other topology, or at least nearer to that one than to this."""
    has = {key for key in (*keys, *other) if node.labels.get(key)}
    if has.issuperset(other):
        return has.issubset(other) or not set(other).issubset(keys)
    return has.issubset(other) and not has.issubset(keys)


def _nesting(nodes: Sequence[Node], outer: str, inner: str) -> _Nesting:
    found: _Nesting = {}
    for node in nodes:
        if node.labels.get(inner) and node.labels.get(outer):
            found.setdefault(node.labels[inner], {}).setdefault(node.labels[outer], []).append(node.name)
    return found


def _without_strays(parents: dict[str, list[str]]) -> dict[str, list[str]]:
    """A stray is one node against several, or at most one against four."""
    most = max(map(len, parents.values()))
    return {name: nodes for name, nodes in parents.items() if len(nodes) > max(most // 4, most > 1)}


def _lies_within(nodes: Sequence[Node], inner: str, outer: str) -> bool:
    """Whether each inner value is under one outer value, of which there are fewer, but for a few strays."""
    nesting = _nesting(nodes, outer, inner).values()
    kept = [_without_strays(parents) for parents in nesting]
    if any(len(parents) > 1 for parents in kept):
        return False
    total, agreeing = (
        sum(len(names) for parents in side for names in parents.values()) for side in (nesting, kept)
    )
    outers = {name for parents in kept for name in parents}
    tolerable = total == agreeing or (len(outers) > 1 and total - agreeing <= max(1, total // 20))
    return tolerable and len(outers) < len(kept)


def _misfits(nodes: Sequence[Node], keys: Sequence[str], outer: int, inner: int) -> Iterator[Json]:
    """Inner domains under several outer ones, unless that is how this cluster names them."""
    nesting = _nesting(nodes, keys[outer], keys[inner])
    kept = {name: _without_strays(parents) for name, parents in nesting.items()}
    children, shared = Counter[str](), Counter[str]()
    for parents in kept.values():
        children.update(parents.keys())
        shared.update(parents.keys() if len(parents) > 1 else ())
    sizes = [len(names) for parents in kept.values() if len(parents) == 1 for names in parents.values()]
    usual_size = median(sizes) if sizes else 0
    reusing = {parent for parent, count in shared.items() if 2 * count > children[parent]}
    # A parent of one domain is thin evidence, if that domain's parts add up to one of the usual size.
    sure = {parent for parent in reusing if children[parent] > 1}
    sure |= (smaller := _smaller_namesakes(nesting))
    reusing |= smaller
    for name, parents in sorted(nesting.items()):
        halves = sum(map(len, parents.values())) <= usual_size
        if len(parents) == 1 or not (sure if halves else reusing).isdisjoint(parents):
            continue
        found = {"level": inner, "outer": outer, "name": name}
        if len(kept[name]) > 1:
            yield found | {"parents": sorted(parents)}
            continue
        [(usual, others)] = kept[name].items()
        for parent in sorted(parents.keys() - {usual}):
            yield found | {"parent": parent, "usual": usual, "others": len(others), "nodes": parents[parent]}


def _smaller_namesakes(nesting: _Nesting) -> set[str]:
    """The parents that have several domains, not all of one node, and each under a name that another has."""
    children: dict[str, list[tuple[bool, int]]] = {}
    for parents in nesting.values():
        for parent, names in parents.items():
            children.setdefault(parent, []).append((len(parents) > 1, len(names)))
    return {
        parent
        for parent, each in children.items()
        if all(shared for shared, _ in each) and sum(size for _, size in each) > len(each) > 1
    }


def _namesakes(nodes: Sequence[Node], keys: Sequence[str], joiner: str) -> Iterator[Json]:
    paths = {tuple(node.labels[key] for key in keys) for node in nodes}
    told: set[tuple[str, ...]] = set()
    for level in range(1, len(keys)):
        joined: dict[str, set[tuple[str, ...]]] = {}
        for path in paths:
            joined.setdefault(joiner.join(path[: level + 1]), set()).add(path[: level + 1])
        for name, alike in sorted(joined.items()):
            if len(alike) > 1 and not any(path[:-1] in told for path in alike):
                yield {"level": level, "name": name, "paths": sorted(map("/".join, alike))}
            told.update(alike if len(alike) > 1 else ())


def _near_misses(nodes: Sequence[Node], keys: Sequence[str], levels: Sequence[int]) -> Iterator[Json]:
    """Domains of one node, at the last of these levels, beside a larger one of nearly the same name."""
    domains: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        domains.setdefault(tuple(node.labels[keys[level]] for level in levels), []).append(node.name)
    for _, group in groupby(sorted(domains.items()), key=lambda pair: pair[0][:-1]):
        siblings = {path[-1]: names for path, names in group}
        larger = {mark: name for name, names in siblings.items() if len(names) > 1 for mark in _marks(name)}
        for name, names in siblings.items() if larger else ():
            if len(names) == 1 and (
                like := next((larger[mark] for mark in _marks(name) if mark in larger), None)
            ):
                yield {
                    "level": levels[-1],
                    "name": name,
                    "like": like,
                    "others": len(siblings[like]),
                    "node": names[0],
                }


def _marks(name: str) -> Iterator[str]:
    """Two names share one if they differ only in case, separators, leading zeros, a look-alike, or a slip
    within a word. Another number, or another last letter, is simply the next domain."""
    tokens = [token.lstrip("0") or "0" for token in re.findall(r"[0-9]+|[a-z]+", name.lower())]
    yield "".join(f"{a}-" if a.isdigit() and b.isdigit() else a for a, b in pairwise([*tokens, ""]))
    for i, char in enumerate(name := name.lower()[:63]):
        # Only a digit and a letter meet here, and never two letters.
        yield from (f"{name[:i]}[{pair}]{name[i + 1 :]}" for pair in _LOOK_ALIKES if char in pair)
    for position, word in enumerate(tokens):
        if word.isalpha() and 3 <= len(word) <= 32:
            end = len(word) - (position == len(tokens) - 1)
            slips = [f"{word[:i]}?{word[i + 1 :]}" for i in range(len(word) - 1) if len(word) > 3]
            slips += [word, f"{word}s"] * (end == len(word))
            slips += [f"{word[:i]}?{word[i:]}" for i in range(len(word) - 1)]
            slips += [
                f"{word[:i]}[{''.join(sorted(word[i : i + 2]))}]{word[i + 2 :]}" for i in range(end - 1)
            ]
            yield from (" ".join([*tokens[:position], slip, *tokens[position + 1 :]]) for slip in slips)
