"""Where each part of a document is written. Built only to show a position or to make an edit.

Indentation first narrows the text down, so that a position costs a few lines of parsing, not all.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import field
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from topoguard.kube.fields import FieldPath, value_at
from topoguard.records import record
from topoguard.regexes import regex
from topoguard.yaml.json_values import SURROGATE, skip
from topoguard.yaml.values import Dialect

_GAP = regex(r"(?:\s|#.*)*+")
_PROPERTY = regex(r"[&!][^\s,\]}]*")
_NOT_FOR_YAML = regex("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_CHARACTER = {
    '"': regex(r"\\(?:x(..)|u(....)|U(........)|[ntrvfNLP_\s]()|.)|\S"),
    "'": regex(r"''|\S"),
}
_ITEMS = regex(r"^items:[ \r]*\n(?:[ \r]*(?:#.*)?\n)*+( *)-\s", re.MULTILINE)
_KEY = regex(r"(.*?):[ \r\n]")

Spans = dict[str | int, list[tuple[int, int]]]


@record(eq=False, slots=True)
class Node:
    """`start` is at its anchor or tag if it has one, and `body` after them. An alias has a `target`.

    After `replace`, an entry's offsets are right only once `entry`, `at` or `walk` has come by it.
    """

    kind: Literal["scalar", "map", "list", "alias"]
    start: int
    body: int
    end: int
    style: str = ""  # The opening quote, bracket or block indicator.
    text: str = ""
    entries: list[Entry] = field(default_factory=list)
    target: Node | None = None
    shared_as: str = ""  # Its anchor, if an alias uses that.
    _by_step: dict[str | int | None, list[Entry]] | None = None
    _tail: int = 0  # So many entries are counted from the end, and a change before them costs nothing.

    def entry(self, step: str | int) -> Entry | None:
        """The entry that gives `step` its value, wherever that is written."""
        if self.target:
            return self.target.entry(step)
        if self.kind == "list":
            return self.at(step) if isinstance(step, int) and 0 <= step < len(self.entries) else None
        for entry in sorted(self.keyed(step) + self.keyed(None), key=self.start_of, reverse=True):
            if entry.step == step:
                return self._placed(entry)
            merged = self._placed(entry).value.target or entry.value
            for other in map(merged.at, range(len(merged.entries))) if merged.kind == "list" else [entry]:
                if found := other.value.entry(step):
                    return found
        return None

    def keyed(self, step: str | int | None) -> list[Entry]:
        """The entries of this map itself that have that key."""
        if self._by_step is None:
            self._by_step = {}
            for entry in self.entries:
                self._by_step.setdefault(entry.step, []).append(entry)
        return self._by_step.setdefault(step, [])

    def at(self, index: int) -> Entry:
        return self._placed(self.entries[index])

    def start_of(self, entry: Entry) -> int:
        return entry.offset + (self.body if entry.offset >= 0 else self.end + 1)

    def walk(self, first: int = 0, after: int | None = None) -> Iterator[Node]:
        yield self
        for entry in map(self._placed, self.entries[first:after]):
            yield from filter(None, [entry.key])
            yield from entry.value.walk()

    def replace(self, first: int, after: int, entries: list[Entry], growth: int) -> None:
        """Puts in entries that are placed already. The text after them has moved by `growth`."""
        size, gap = self.end + 1 - self.body, len(self.entries) - self._tail
        for entry in self.entries[gap:first]:
            entry.offset += size
        for entry in self.entries[after:gap]:
            entry.offset -= size
        self.end = self.end + growth if self.style or after < len(self.entries) else entries[-1].value.end
        if not (self.style or first):
            self.start = entries[0].start if self.start == self.body else self.start
            self.body = entries[0].start
        if self.kind == "map":
            for entry in self.entries[first:after]:
                self.keyed(entry.step).remove(entry)
            for entry in entries:
                self.keyed(entry.step).append(entry)
        for entry in entries:
            entry.offset = entry.start - self.body
        self.entries[first:after], self._tail = entries, len(self.entries) - after

    def _placed(self, entry: Entry) -> Entry:
        if distance := self.start_of(entry) - entry.start:
            entry.shift(distance)
        return entry


@record(eq=False, slots=True)
class Entry:
    """A key or item and its value. `head_end` follows the colon or dash. Items and merges lack `step`."""

    step: str | int | None
    key: Node | None
    value: Node
    start: int
    head_end: int
    offset: int = 0  # Of `start` from its collection's `body`, or if negative from just past its `end`.

    def shift(self, distance: int) -> None:
        self.start, self.head_end = self.start + distance, self.head_end + distance
        for node in filter(None, [self.key, self.value]):
            node.start, node.body, node.end = node.start + distance, node.body + distance, node.end + distance


def skip_gap(text: str, offset: int) -> int:
    """The first offset from here that is not white space or a comment."""
    return skip(_GAP, text, offset)


@record(frozen=True)
class Outside:
    """The anchors that tie a part of a document to the rest: those that it uses, and those that it lends."""

    used: Mapping[str, Node] = field(default_factory=dict)
    lent: frozenset[str] = frozenset()

    @classmethod
    def of(cls, part: Node) -> Outside:
        within = set(part.walk())
        targets = (node.target for node in within if node.target and node.target not in within)
        lent = frozenset(node.shared_as for node in within if node.shared_as)
        return cls({target.shared_as: target for target in targets}, lent)


def lay_out(text: str, dialect: Dialect, *, is_json: bool, outside: Outside | None = None) -> Node:
    """Raises yaml.YAMLError. Depth needs no check, because the document's value has been read before."""
    import yaml  # A run with no findings may need none of it.

    from topoguard.yaml.events import is_merge

    if is_json:  # JSON allows a little that libyaml does not; stand-ins of equal length keep the offsets.
        text = _NOT_FOR_YAML.sub("?", SURROGATE.sub(r"\\u01", text.replace("\t", " ")))
    events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
    anchors, lent = (dict(outside.used), outside.lent) if outside else ({}, frozenset())

    def build(event: Any) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent) and event.anchor:
            target = anchors[event.anchor]
            target.shared_as = event.anchor
            return Node("alias", start, start, end, text=target.text, target=target)
        body = start
        for _ in filter(None, (event.anchor, event.tag)):
            body = skip_gap(text, skip(_PROPERTY, text, body))
        node = Node("scalar", start, min(body, end), end)
        if event.anchor:
            anchors[event.anchor] = node
            node.shared_as = event.anchor * (event.anchor in lent)
        if isinstance(event, yaml.ScalarEvent):
            node.style, node.text = event.style or "", event.value
            if node.style in ("|", ">"):  # Blank lines below belong to it only if it says so.
                keeps = "+" in text[body : body + 3]
                written_text = text[start:end].removesuffix("\n").removesuffix("\r")
                node.end = start + len(written_text if keeps else written_text.rstrip(" \r\n"))
            return node
        node.kind = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
        node.style = text[body : body + 1] if event.flow_style else ""
        node.end = node.body = body
        for event in events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            node.entries.append(entry := pair(event) if node.kind == "map" else item(event, node))
            node.end, entry.offset = entry.value.end, entry.start - body
        if node.style in ("{", "["):
            node.end = event.end_mark.index
        return node

    def pair(event: Any) -> Entry:
        key = build(event)
        step = None if is_merge(event) else key.text
        if step and not key.style and not getattr(event, "tag", None):
            with contextlib.suppress(ValueError):
                step = dialect.key(step)
        colon = skip_gap(text, key.end)
        head_end = colon + 1 if text.startswith(":", colon) else key.end
        value = build(next(events))
        if value.start == value.end:
            value.start = value.body = value.end = head_end
        return Entry(step, key, value, key.start, head_end)

    def item(event: Any, parent: Node) -> Entry:
        value = build(event)
        start = value.start if parent.style else skip_gap(text, parent.end)
        return Entry(None, None, value, start, start + (not parent.style))

    return build(next(event for event in events if isinstance(event, yaml.NodeEvent)))


def span_in_scalar(text: str, node: Node, offset: int, length: int) -> tuple[int, int]:
    """Where part of a scalar's value is written.

    Every style folds and indents by changing white space alone, so the other characters pair up in order.
    """
    first, last = node.body, node.end
    if node.style in _CHARACTER:
        first, last = first + 1, last - 1
    elif node.style:
        first = text.find("\n", first, last) + 1 or last
    written = [
        match.span()
        for match in _CHARACTER.get(node.style, re.compile(r"\S")).finditer(text, first, last)
        if not match.lastindex or not chr(int(match[match.lastindex] or "20", 16)).isspace()
    ]
    before, through = (len("".join(node.text[:stop].split())) for stop in (offset, offset + length))
    if inside := written[before:through]:
        return inside[0][0], inside[-1][1]
    after_previous = written[:before][-1][1] if written[:before] else first
    return after_previous, after_previous + 1


class Region(NamedTuple):
    """Text that parses alone once its first `blanked` characters are spaces, and a path within it."""

    start: int
    end: int
    path: FieldPath
    blanked: int = 0


def yaml_item_spans(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The lines of each element of `items`, if that is a block list."""
    if not (items := _ITEMS.search(text, start, end)):
        return []
    starts = []
    for line in re.compile(rf"\n(?:({items[1]}-\s)|[^\s#])").finditer(text, items.start(1) - 1, end):
        if not line[1]:
            end = line.start() + 1
            break
        starts.append(line.start() + 1)
    return list(pairwise([*starts, end]))


def narrow(text: str, region: Region, value: Any, known: dict[tuple[int, bool], Spans]) -> Region:
    """The innermost entry on the region's path. Only for YAML that `read_lines` accepts as `value`.

    `known` keeps the entries of each collection, which many findings may lie in.
    """
    path, offset = region.path, skip_gap(text, region.start)
    for depth, step in enumerate(path):
        if not _is_block(text, offset, value) or value_at(value, [step]) is None:
            break
        column = offset - max(region.start, text.rfind("\n", 0, offset) + 1)
        if (key := (offset, isinstance(step, int))) not in known:
            known[key] = _entries(text, offset, region.end, column, key[1])
        head, spans = "-" if key[1] else f"{step}:", known[key].get(step, [])
        if len(spans) != 1:
            break
        (start, end), value, below = spans[0], value[step], path[depth + 1 :]
        region = Region(start - column, end - column, (0 if head == "-" else step, *below), column)
        offset = skip_gap(text, start + len(head))
        ends_here = value_at(value, below[:1], default=value) is value
        if ends_here and head != "-" and _is_block(text, offset, value):
            return region._replace(end=text.index("\n", start) + 1)  # Only the key will be shown.
    return region


def _entries(text: str, offset: int, end: int, column: int, is_list: bool) -> Spans:
    # A list may stand at the column of the key that holds it.
    opening = r"(?=-\s)" if is_list else r"(?![\s#]|-\s)"
    later = re.compile(rf"\n {{{column}}}{opening}").finditer(text, offset, end)
    found: Spans = {}
    for index, span in enumerate(pairwise([offset, *(match.end() for match in later), end + column])):
        if is_list:
            found[index] = [span]
        elif key := _KEY.match(text, span[0]):
            found.setdefault(key[1], []).append(span)
    return found


def _is_block(text: str, offset: int, value: Any) -> bool:
    return isinstance(value, dict | list) and text[offset] not in "[{"
