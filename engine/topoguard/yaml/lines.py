"""A shortcut for plain block YAML, where most lines have been seen before and need no parsing.

It only nests lines by their indentation. A harder value goes to the reference reader on its own; any
other doubt, every error included, sends the whole document there.
"""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from topoguard.yaml.values import MAX_DEPTH, Dialect, Malformed

_LINE = re.compile(
    r"""(?P<indent>\ *) (?P<dash>-(?:\ +|$))?
    (?: (?: (?P<key>[\w./$][^\ ]{0,500}?) | "(?P<quoted_key>[^"\\]{0,500})" ) :(?:\ +|$) )?
    (?P<rest>.*)""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(?:"([^"\\]*)"|'([^']*)')(?: +#.*| *)""")
_PLAIN = re.compile(r"""[^-?:,\[\]{}#&*!|>'"%@`]|-[^ ]""")
_OTHER_LINE_BREAK = re.compile("[\r\x85\u2028\u2029]")
_BELOW, _HARD = object(), object()  # A value that starts on a later line; one that needs the parser.
_OWN_DEPTH = MAX_DEPTH // 2
_BLOCK_SIZE = 1 << 20
_MAX_REMEMBERED = 50_000

# What a line adds: an entry to a map or a list, or the first of a new one; more of a scalar; or nothing.
_KEY, _FIRST_KEY, _ITEM, _FIRST_ITEM, _MORE, _BLANK = range(6)

# The dash's column or -1, the key's column, the key or None, and the value. Empty for a blank or a comment.
_Line = tuple[Any, ...]
# The column of each open collection, and whether it is a list; and the last value, if it is _BELOW or None.
_Place = tuple[tuple[tuple[int, bool], ...], object]
# What it adds, at which depth, its key and value, whether it follows a null; the next place, and its steps.
_Step = tuple[int, int, Any, Any, bool, _Place, dict[str, "_Step"]]
_START: _Place = (((-1, False),), _BELOW)


class Doubt(Exception):
    pass


def read_lines(text: str, start: int, end: int, dialect: Dialect) -> Any:
    """What YamlReader gives for `text[start:end]`, or raises Doubt."""
    known = _known(dialect)
    place, steps = _START, known.steps[_START]
    root: list[Any] = [None]
    nodes: dict[int, Any] = {}  # The open collections, by depth.
    node: Any = root  # The one that has the latest value, at `slot`.
    slot: Any = 0
    nulls = []
    held: list[str] = []  # The lines of a hard value.
    previous = margin = ""

    for line in chain.from_iterable(_blocks(text, start, end)):
        if held:
            if line.startswith(margin) or not line.strip(" "):
                held.append(line)
                continue
            node[slot] = json.loads(_hard_value("\n".join(held) + "\n", dialect))
            held, previous = [], ""
        adds, depth, key, value, follows_null, place, steps = steps.get(line) or known.step(place, line)
        if follows_null:
            nulls.append((node, slot))
        if not adds:
            if key in (node := nodes[depth]):
                raise Doubt
        elif adds == _FIRST_KEY:
            node[slot] = node = nodes[depth] = {}
        elif adds <= _FIRST_ITEM:
            if adds == _FIRST_ITEM:
                node[slot] = nodes[depth] = []
            if key is None:
                (node := nodes[depth]).append(None)
                key = -1
            else:
                nodes[depth + 1] = node = {}
                nodes[depth].append(node)
        elif adds == _BLANK:
            previous = ""
            continue
        elif previous:
            held, margin = [previous, line], _margin(place)
            continue
        else:
            raise Doubt
        node[key], slot, previous = value, key, line
        if value is _HARD:
            held, margin = [line], _margin(place)

    if held:
        node[slot] = json.loads(_hard_value("\n".join(held), dialect))
    if type(node) is dict:
        nulls.append((node, slot))
    for mapping, key in nulls if dialect.drops_nulls else ():
        if mapping[key] is None:
            del mapping[key]
    return root[0]


class _Known:
    """What each line does in each place. It is worked out when the two first meet."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._count = dialect, 0
        self.steps: defaultdict[_Place, dict[str, _Step]] = defaultdict(dict)

    def step(self, place: _Place, line: str) -> _Step:
        self._count += 1
        if self._count > _MAX_REMEMBERED:
            forgotten, self.steps, self._count = self.steps, defaultdict(dict), 0
            for each in list(forgotten.values()):
                each.clear()  # They refer to each other.
        step = self.steps[place][line] = self._work_out(place, _split(line, self._dialect))
        return step

    def _work_out(self, place: _Place, parts: _Line) -> _Step:
        if not parts:
            return _BLANK, 0, None, None, False, place, self.steps[place]
        (levels, last), (dash, key_column, key, value) = place, parts
        (column, in_list), is_item = levels[-1], dash >= 0
        indent = dash if is_item else key_column
        opens = last is _BELOW and (indent > column or (indent == column and is_item and not in_list))
        follows_null = not opens and not in_list and last is not True
        if opens:
            levels += ((indent, is_item),)
        elif indent > column:
            return _MORE, 0, None, None, False, place, self.steps[place]
        while indent < levels[-1][0] or (levels[-1][1] and not is_item):
            levels = levels[:-1]
        depth = len(levels)
        if levels[-1] != (indent, is_item) or depth > _OWN_DEPTH or (key is None and not is_item):
            raise Doubt
        if is_item and key is not None:
            levels += ((key_column, False),)
        after = levels, value if value is None or value is _BELOW else True
        adds = (_ITEM if is_item else _KEY) + opens
        return adds, depth, key, None if value is _BELOW else value, follows_null, after, self.steps[after]


_known = cache(_Known)


def _margin(place: _Place) -> str:
    """What the lines start with that go on with the latest value."""
    column, _ = place[0][-1]
    return " " * (column + 1)


def _blocks(text: str, start: int, end: int) -> Iterator[list[str]]:
    """The lines, a block at a time, so that a dump is never held twice."""
    while start <= end:
        stop = text.find("\n", start + _BLOCK_SIZE, end)
        if stop < 0:
            stop = end
        block = text[start : min(stop + 1, end)]
        lines = (block.replace("\r\n", "\n") if "\r" in block else block).split("\n")
        yield lines if stop == end else lines[:-1]
        start = stop + 1


def _split(line: str, dialect: Dialect) -> _Line:
    parts = _LINE.fullmatch(line)
    if not parts or not line.isprintable():
        raise Doubt
    indent, dash, key, quoted_key, rest = parts.groups()
    bare = rest.partition(" #")[0].rstrip(" ")
    try:
        key = dialect.key(key) if key else quoted_key
        if not rest or rest[0] == "#":
            if not dash and key is None:
                return ()
            value = _BELOW
        elif quoted := _QUOTED.fullmatch(rest):
            value = quoted[1] or quoted[2] or ""
        elif _PLAIN.match(bare) and ": " not in bare and not bare.endswith(":"):
            value = dialect.plain(bare)
        elif rest[0] in "&*!":
            raise Doubt
        else:
            value = _HARD
    except ValueError:
        raise Doubt from None
    return len(indent) if dash else -1, len(indent) + len(dash or ""), key and sys.intern(key), value


@lru_cache(maxsize=1024)
def _hard_value(entry: str, dialect: Dialect) -> str:
    """The value of one entry, as JSON so that each use gets a copy."""
    from topoguard.yaml.events import YamlReader  # PyYAML is slow to import.

    dash, _, key, _ = _split(entry.partition("\n")[0], dialect)
    if _OTHER_LINE_BREAK.search(entry):
        raise Doubt
    try:
        value = YamlReader(entry, dialect).read(_OWN_DEPTH + 1)
    except Malformed:
        raise Doubt from None
    if dash >= 0:
        value = value[0]
    if key is not None and (value := value.get(key)) is None:
        raise Doubt
    return json.dumps(value)
