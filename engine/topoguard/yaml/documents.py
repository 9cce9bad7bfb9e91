"""A file cut into documents the way kubectl cuts it, each able to say where its fields are written."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import field
from functools import cached_property, lru_cache
from typing import Any

from topoguard.kube.fields import FieldPath, value_at, whole
from topoguard.problems import Location, Problem, TopoguardError
from topoguard.records import record
from topoguard.regexes import regex
from topoguard.wording import PLACEHOLDER, UNRENDERED
from topoguard.yaml.json_values import json_item_spans, read_json
from topoguard.yaml.layout import (
    Entry,
    Node,
    Region,
    Spans,
    lay_out,
    narrow,
    skip_gap,
    span_in_scalar,
    yaml_item_spans,
)
from topoguard.yaml.lines import Doubt, read_lines
from topoguard.yaml.source import Source, read_source
from topoguard.yaml.values import KUBECTL, MANIFEST, STRICT, TOO_DEEP, Dialect, Malformed

_SEPARATOR = regex(r"\n\ufeff?---(.*)")
_FIRST_SEPARATOR = regex(r"---(.*)")
_JSON_START = regex(r'\s*[\[{][\s\[{]*"')
_JSON_OBJECT = regex(r"\s*\{")
_LEAST_DUMP = 1 << 20
_TEMPLATE = regex(r"\{\{[^{}\n]{0,80}?(?:\.(?:Values|Release|Chart|Capabilities|Files)\b|include \")")
_ALIAS_ALLOWANCE = 8 << 20
_LARGEST_LENIENT_JSON = 16 << 20  # A dump that is not JSON is damaged, and YAML would be slow to agree.


@record(eq=False)
class Piece:
    """One YAML document or top-level JSON value."""

    source: Source
    dialect: Dialect
    value: Any
    start: int
    end: int
    is_json: bool = False
    is_plain: bool = False  # Its indentation alone gives its structure.
    has_aliases: bool = False
    # Where each of a List's items is written, if its reader can tell.
    spans: Callable[[], list[tuple[int, int]]] | None = field(default=None, repr=False)
    entry_spans: dict[tuple[int, bool], Spans] = field(default_factory=dict, repr=False)

    def region(self, item: int | None) -> Region:
        """As little as can be, so that one finding in a dump does not cost a second reading of it all."""
        if item is None:
            return Region(self.start, self.end, ())
        if not self._item_spans:
            return Region(self.start, self.end, ("items", item))
        return Region(*self._item_spans[item], () if self.is_json else (0,))

    @cached_property
    def _item_spans(self) -> list[tuple[int, int]]:
        text = self.source.text
        if self.is_json:
            return self.spans() if self.spans else json_item_spans(text, self.start)
        spans = [] if self.has_aliases else yaml_item_spans(text, self.start, self.end)
        return spans if len(spans) == len(self.value["items"]) else []


@record(frozen=True, eq=False, slots=True)
class Document:
    """A plain JSON value from a file. `item` is its index if it came from a List."""

    value: Any
    piece: Piece = field(repr=False)
    item: int | None = None

    @property
    def outline(self) -> Any:
        """For a look at every document: the value, or as much of it as `kube.outlines` keeps."""
        return self.value

    @property
    def file(self) -> str:
        return self.piece.source.name

    @property
    def source(self) -> Source:
        return self.piece.source

    @property
    def kind(self) -> str:
        """As it is written. Empty if there is none."""
        return str(value_at(self.outline, ["kind"], ""))

    def locate(self, path: FieldPath = (), *, key: bool = False) -> Location:
        """A scalar's value, the key or item that holds anything else, or the nearest ancestor there is."""
        region, entry, node, exists = self._find(path)
        value = node.target or node
        if not (exists and not key and value.kind == "scalar" and value.body < value.end):
            if entry and entry.key:
                value = entry.key
            elif value.entries and value.entries[0].key and not value.style:
                value = value.entries[0].key
        return self.piece.source.locate(region.start + value.body, region.start + value.end)

    def locate_in_text(self, path: FieldPath, offset: int, length: int = 1) -> Location:
        """Where `length` characters from `offset` in the string at `path` are written."""
        region, _, node, exists = self._find(path)
        node = node.target or node
        if not exists or not node.text:
            return self.locate(path)
        start, end = span_in_scalar(self.piece.source.text[region.start : region.end], node, offset, length)
        return self.piece.source.locate(region.start + start, region.start + end)

    def _find(self, path: FieldPath) -> tuple[Region, Entry | None, Node, bool]:
        region = self.piece.region(self.item)
        root = [self.value] if region.path == (0,) else self.piece.value
        region = region._replace(path=(*region.path, *path))
        if self.piece.is_plain:
            region = narrow(self.piece.source.text, region, root, self.piece.entry_spans)
        entry, node = None, _layout(self.piece, region.start, region.end, region.blanked)
        for step in region.path:
            if not (found := node.entry(step)):
                return region, entry, node, False
            entry, node = found, found.value
        return region, entry, node, True


class Outlined(Document):
    """It is made with an outline, which is filled in when its `value` is asked for."""

    __slots__ = ()
    outline = vars(Document)["value"]
    value = property(lambda self: whole(self.outline), outline.__set__)


@lru_cache(maxsize=16)
def _layout(piece: Piece, start: int, end: int, blanked: int) -> Node:
    import yaml

    text = " " * blanked + piece.source.text[start + blanked : end]
    try:
        return lay_out(text, piece.dialect, is_json=piece.is_json)
    except yaml.YAMLError:  # JSON that is not YAML, such as a key on another line than its colon.
        return Node("scalar", 0, 0, 1)


def parse_documents(data: bytes, file: str, *, strict: bool = False) -> list[Document]:
    """Every document that is not empty, with its nulls. Raises TopoguardError.

    `strict` refuses duplicate keys, keeps `y`, `no` and `on` as strings, and keeps `1.0` a float.
    """
    found = list(read_pieces(Source.decode(data, file), STRICT if strict else KUBECTL))
    if problems := [each for each in found if isinstance(each, Problem)]:
        raise TopoguardError(problems)
    return [Document(each.value, each) for each in found if isinstance(each, Piece)]


def documents_in(name: str) -> list[Document]:
    """Those that can be read, with a List's items: for a look at a file that another program will judge."""
    try:
        pieces = read_pieces(read_source(name), MANIFEST) if name != "-" and os.path.isfile(name) else ()  # noqa: PTH113
    except TopoguardError:
        return []
    found = []
    for piece in (each for each in pieces if isinstance(each, Piece)):
        items = value_at(piece.value, ["items"])
        if type(items) is list:
            found += [Document(item, piece, index) for index, item in enumerate(items)]
        else:
            found.append(Document(piece.value, piece))
    return found


def parse_value(text: str) -> Any:
    """One strict YAML value, as typed on a command line. Raises TopoguardError."""
    if text.isalnum():  # Spares most runs the import of PyYAML.
        return STRICT.plain(text)
    documents = parse_documents(text.encode(errors="surrogatepass"), "<value>", strict=True)
    if len(documents) > 1:
        raise TopoguardError(Problem("expected one value", documents[1].locate()))
    return documents[0].value if documents else None


def read_pieces(source: Source, dialect: Dialect) -> Iterator[Piece | Problem]:
    """Each document that is not empty, or what is wrong with it."""
    text = source.text
    if len(text) > _LEAST_DUMP and dialect is MANIFEST and (opening := _JSON_OBJECT.match(text)):
        from topoguard.yaml.dumps import read_dump  # Most runs have none.

        if dump := read_dump(source):
            start = opening.end() - 1
            yield Piece(
                source, dialect, dump.value, start, text.rindex("}") + 1, is_json=True, spans=dump.spans
            )
            return
    allowance = _ALIAS_ALLOWANCE + 10 * len(text)

    def read_yaml(start: int, end: int) -> Piece:
        nonlocal allowance
        try:
            return Piece(source, dialect, read_lines(text, start, end, dialect), start, end, is_plain=True)
        except Doubt:
            from topoguard.yaml.events import YamlReader  # PyYAML is slow to import.

            reader = YamlReader(text[start:end], dialect, allowance)
        try:
            value = reader.read()
        except Malformed as error:
            error.offset += start
            raise
        allowance -= reader.expansion
        return Piece(source, dialect, value, start, end, has_aliases=reader.expansion > 0)

    def read(start: int, end: int) -> list[Piece | Problem]:
        found: list[Piece | Problem] = []
        json_error = None
        if _JSON_START.match(text, start, end):
            try:
                for value, first, last in read_json(text, start, end, dialect):
                    found.append(Piece(source, dialect, value, first, last, is_json=True))
                return found
            except Malformed as error:
                if end - start > _LARGEST_LENIENT_JSON or error.message == TOO_DEEP:
                    return [*found, _problem(source, error, start, end)]
                json_error = error
        try:
            return [read_yaml(start, end)]
        except Malformed as error:
            if json_error and error.message.startswith("invalid YAML"):
                return [*found, _problem(source, json_error, start, end)]
            return [_problem(source, error, start, end)]

    start = 0
    separators = [_FIRST_SEPARATOR.match(text), *_SEPARATOR.finditer(text)] if "---" in text else ()
    for separator in (*filter(None, separators), None):
        end = text.rfind("\n", 0, separator.start(1)) + 1 if separator else len(text)
        start += text.startswith("\ufeff", start)  # Left behind by joining files.
        for each in read(start, end) if start < end else ():
            if isinstance(each, Problem) or each.value is not None:
                yield each
        if separator:
            start = separator.end() + 1
            if (extra := skip_gap(separator[1], 0)) < len(separator[1]):
                where = source.locate(separator.start(1) + extra, separator.end())
                yield Problem("only a comment may follow ---", where, "start the document on the next line")


def unrendered(location: Location) -> Problem:
    return Problem(
        "this is an unrendered Helm template",
        location,
        "check its chart's folder, or pipe in the output of helm template",
    )


def _problem(source: Source, error: Malformed, start: int, end: int) -> Problem:
    where = source.locate(error.offset)
    if mark := _TEMPLATE.search(source.text, start, end):
        return unrendered(source.locate(mark.start(), mark.end()))
    if "{{" in source.text[max(start, error.offset - 1) : error.offset + 2]:
        return unrendered(where)
    hints = [error.hint, UNRENDERED if PLACEHOLDER.search(where.source_line) else ""]
    return Problem(error.message, where, "; ".join(filter(None, hints)))
