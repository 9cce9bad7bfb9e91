"""Labels that are probably mistakes, told apart from the ways in which healthy clusters differ."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, compress, pairwise, repeat
from operator import eq, ne
from statistics import median

from topoguard.cel.budget import spend
from topoguard.kube.fields import Json
from topoguard.kube.labels import Requirement, all_hold, parse_selector
from topoguard.placement.nodes import Node
from topoguard.placement.site import Site
from topoguard.placement.steps import Steps, result_of

# One label of each node. A survey works on whole columns where it can, which is much faster.
_Column = Sequence[str]
# By a value of the inner label, and then of the outer: how many nodes.
_Nesting = dict[str, dict[str, int]]
_LOOK_ALIKES = ("0o", "1l", "1i")


def surveyed(site: Site, keys: list[str], others: list[list[str]], scope: str, joiner: str) -> Json:
    selector = parse_selector(scope)
    site.read_labels([*keys, *(key for other in others for key in other), *(each.key for each in selector)])
    spend(site.scope, len(site.roster().nodes) * len(keys) * (min(len(keys), 64) + len(others)))
    return result_of(
        _surveyed(site, keys, others, selector, joiner), site, repr((keys, others, scope, joiner))
    )


def _surveyed(
    site: Site, keys: list[str], others: list[list[str]], selector: Sequence[Requirement], joiner: str
) -> Steps[Json]:
    fleet = site.roster()
    nodes, names = list(fleet.nodes.values()), list(fleet.nodes)
    columns = [fleet.column(key) for key in keys]
    yield
    if selector:
        is_selected = [all_hold(selector, node.labels) for node in nodes]
        nodes = list(compress(nodes, is_selected))
        names, *columns = _only(is_selected, names, *columns)
    devices = set(filter(site.is_accelerator, fleet.suppliers))
    expected = [
        bool(selector) or not node.allocatable or not devices.isdisjoint(node.allocatable) for node in nodes
    ]
    lacking = []
    for level, (key, column) in enumerate(zip(keys, columns, strict=True)):
        yield
        without = (
            []
            if all(column)
            else [node for node, value in compress(zip(nodes, column, strict=True), expected) if not value]
        )
        rivals = others if without and any(key in node.labels for node in nodes) else ()
        # A node should be in this topology or in one of the others.
        if outside := [
            node.name for node in without if not any(_belongs(node, each, keys) for each in rivals)
        ]:
            lacking.append({"level": level, "nodes": sorted(outside)})
    counts = {"expected": sum(expected), "inScope": len(nodes), "lacking": lacking}
    return counts | (yield from survey(names, columns, joiner))


def survey(names: _Column, columns: Sequence[_Column], joiner: str) -> Steps[Json]:
    """Levels are given by position."""
    inside, levels = columns, range(len(columns))
    if gaps := [column for column in columns if not all(column)]:
        names, *inside = _only(list(map(all, zip(*gaps, strict=True))), names, *columns)
    within = set()
    for a, b in combinations(levels, 2):
        yield
        if _lies_within(columns[a], columns[b]):
            within.add((a, b))
    # In the order that the nodes show, so that levels in the wrong one do not make every node look wrong.
    order = sorted(levels, key=lambda level: level + sum((a == level) - (b == level) for a, b in within))
    sizes = [Counter(column) for column in inside]
    misfits: list[Json] = []
    misses = [*_near_misses(names, inside, order[:1])] if order and 1 in sizes[order[0]].values() else []
    # The values that may each name several domains.
    reused: set[str] = set()
    for depth, (outer, inner) in enumerate(pairwise(order), 2):
        yield
        values, above = inside[inner], inside[outer]
        if len(sizes[inner]) == len(names):
            reused = set()
            continue
        if split := _split(values, above):
            misfits += _misfits(names, inside, outer, inner, split)
        reused = split | _beside(reused, above, values)
        # Only such a value, or one that a single node has, can name a domain of one node.
        rare = reused.union(value for value, size in sizes[inner].items() if size == 1)
        if parents := _beside(rare, values, above):
            near, *theirs = _only(list(map(parents.__contains__, above)), names, *inside)
            misses += _near_misses(near, theirs, order[:depth])
    strays = {name for misfit in misfits for name in misfit.get("nodes", ())}
    return {
        "broader": [
            {"level": level, "than": than, "values": len(sizes[level])}
            for level in levels
            if (than := sorted(a for a, b in within if b == level))
        ],
        "strays": [misfit for misfit in misfits if "nodes" in misfit],
        "torn": [misfit for misfit in misfits if "nodes" not in misfit],
        "namesakes": list(_namesakes(inside, joiner)) if joiner else [],
        "nearMisses": [miss for miss in misses if miss["node"] not in strays],
    }


def _only(wanted: Sequence[bool], *columns: _Column) -> list[list[str]]:
    return [list(compress(column, wanted)) for column in columns]


def _beside(wanted: set[str], column: _Column, other: _Column) -> set[str]:
    """The other labels of the nodes that have one of the wanted."""
    return set(compress(other, map(wanted.__contains__, column))) if wanted else set()


def _split(values: _Column, above: _Column) -> set[str]:
    """The values that are under several of those above."""
    parent_of = dict(zip(values, above, strict=True))
    return set(compress(values, map(ne, above, map(parent_of.get, values))))


def _belongs(node: Node, other: Sequence[str], keys: Sequence[str]) -> bool:
    """Whether it is in the other topology, or at least nearer to that one than to this."""
    has = {key for key in (*keys, *other) if node.labels.get(key)}
    if has.issuperset(other):
        return has.issubset(other) or not set(other).issubset(keys)
    return has.issubset(other) and not has.issubset(keys)


def _nesting(pairs: Iterable[tuple[str, str]]) -> _Nesting:
    found: _Nesting = {}
    for (name, parent), size in Counter(pairs).items():
        if name and parent:
            found.setdefault(name, {})[parent] = size
    return found


def _without_strays(parents: Mapping[str, int]) -> dict[str, int]:
    """A stray is one node against several, or at most one against four."""
    most = max(parents.values())
    least = max(most // 4, most > 1)
    return {name: size for name, size in parents.items() if size > least}


def _lies_within(inner: _Column, outer: _Column) -> bool:
    """Whether each inner value is under one outer value, of which there are fewer, but for a few strays."""
    # With the levels in the right order, one value nearly always settles it.
    first = next(filter(None, inner), "")
    above = Counter(filter(None, compress(outer, map(eq, inner, repeat(first)))))
    if not first or (above and len(_without_strays(above)) > 1):
        return False
    nesting, kept = _nesting(zip(inner, outer, strict=True)).values(), []
    for parents in nesting:
        kept.append(_without_strays(parents))
        if len(kept[-1]) > 1:
            return False
    total, agreeing = (sum(sum(parents.values()) for parents in side) for side in (nesting, kept))
    outers = {name for parents in kept for name in parents}
    tolerable = total == agreeing or (len(outers) > 1 and total - agreeing <= max(1, total // 20))
    return tolerable and len(outers) < len(kept)


def _misfits(
    nodes: _Column, columns: Sequence[_Column], outer: int, inner: int, split: set[str]
) -> Iterator[Json]:
    """Inner domains under several outer ones, unless that is how this cluster names them."""
    values, above = columns[inner], columns[outer]
    parent_of = dict(zip(values, above, strict=True))
    # Only the few that are split are looked at one by one. The rest are counted.
    few = _only(list(map(split.__contains__, values)), nodes, values, above)
    members: dict[tuple[str, str], list[str]] = {}
    for node, name, parent in sorted(zip(*few, strict=True)):
        members.setdefault((name, parent), []).append(node)
    nesting, whole = _nesting(zip(*few[1:], strict=True)), Counter(values)
    for name in split:
        del parent_of[name], whole[name]
    kept = {name: _without_strays(parents) for name, parents in nesting.items()}
    children = Counter(parent_of.values())
    # The parents whose domains each have a name that another has.
    smaller = _with_several(nesting) - children.keys()
    children.update(parent for parents in kept.values() for parent in parents)
    shared = Counter(parent for parents in kept.values() if len(parents) > 1 for parent in parents)
    sizes = [size for parents in kept.values() if len(parents) == 1 for size in parents.values()]
    sizes += whole.values()
    usual_size = median(sizes) if sizes else 0
    reusing = {parent for parent, count in shared.items() if 2 * count > children[parent]}
    # A parent of one domain is thin evidence, if that domain's parts add up to one of the usual size.
    sure = {parent for parent in reusing if children[parent] > 1} | smaller
    reusing |= smaller
    for name, parents in sorted(nesting.items()):
        halves = sum(parents.values()) <= usual_size
        if not (sure if halves else reusing).isdisjoint(parents):
            continue
        found = {"level": inner, "outer": outer, "name": name}
        if len(kept[name]) > 1:
            yield found | {"parents": sorted(parents)}
            continue
        [(usual, others)] = kept[name].items()
        for parent in sorted(parents.keys() - {usual}):
            yield found | {"parent": parent, "usual": usual, "others": others, "nodes": members[name, parent]}


def _with_several(nesting: _Nesting) -> set[str]:
    """The parents that have several domains, not all of one node."""
    children: dict[str, list[int]] = {}
    for parents in nesting.values():
        for parent, size in parents.items():
            children.setdefault(parent, []).append(size)
    return {parent for parent, sizes in children.items() if sum(sizes) > len(sizes) > 1}


def _namesakes(columns: Sequence[_Column], joiner: str) -> Iterator[Json]:
    told: set[tuple[str, ...]] = set()
    is_ambiguous = False
    for level in range(1, len(columns)):
        # A joined name can be split in only one way until a part before its last holds some of the joiner.
        is_ambiguous |= any(map("".join(columns[level - 1]).__contains__, joiner))
        if not is_ambiguous:
            continue
        paths = set(zip(*columns[: level + 1], strict=True))
        if len(set(map(joiner.join, paths))) == len(paths):
            continue
        joined: dict[str, set[tuple[str, ...]]] = {}
        for path in paths:
            joined.setdefault(joiner.join(path), set()).add(path)
        for name, alike in sorted(joined.items()):
            if len(alike) > 1 and not any(path[:-1] in told for path in alike):
                yield {"level": level, "name": name, "paths": sorted(map("/".join, alike))}
            told.update(alike if len(alike) > 1 else ())


def _near_misses(nodes: _Column, columns: Sequence[_Column], levels: Sequence[int]) -> Iterator[Json]:
    """Domains of one node, at the last of these levels, beside a larger one of nearly the same name."""
    paths = list(zip(*(columns[level] for level in levels), strict=True))
    sizes = Counter(paths)
    if len(sizes) == len(paths):
        return
    alone = sorted((path, node) for path, node in zip(paths, nodes, strict=True) if sizes[path] == 1)
    # By parent, the marks of its larger domains.
    larger: dict[tuple[str, ...], dict[str, str]] = {path[:-1]: {} for path, _ in alone}
    for path in sorted(path for path, size in sizes.items() if size > 1 and path[:-1] in larger):
        larger[path[:-1]] |= dict.fromkeys(_marks(path[-1]), path[-1])
    for (*parent, name), node in alone:
        marks = larger[tuple(parent)]
        if marks and (like := next((marks[mark] for mark in _marks(name) if mark in marks), None)):
            others = sizes[*parent, like]
            yield {"level": levels[-1], "name": name, "like": like, "others": others, "node": node}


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
