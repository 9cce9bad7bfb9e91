"""Documents within another's text, such as a component's configuration in a ConfigMap."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from topoguard.kube.fields import FieldPath, Json, value_at
from topoguard.kube.kinds import Kind, kind_of, ref_of
from topoguard.problems import Location, Problem
from topoguard.records import record
from topoguard.yaml.documents import Document, Piece, read_pieces
from topoguard.yaml.source import Source
from topoguard.yaml.values import MANIFEST

_BORROWED = ("name", "namespace", "creationTimestamp")


@record(frozen=True, eq=False, slots=True, kw_only=True)
class Embedded(Document):
    """The `inner` document of the text at `key`, at its positions in the file of its `holder`."""

    holder: Document
    key: FieldPath
    inner: Document

    @property
    def file(self) -> str:
        return self.holder.file

    def locate(self, path: FieldPath = (), *, key: bool = False) -> Location:
        return place_in(self.holder, self.key, self.inner.locate(path, key=key))


def place_in(holder: Document, key: FieldPath, inside: Location | None) -> Location:
    if not inside:
        return holder.locate(key)
    above = value_at(holder.value, key).split("\n")[: inside.line - 1]
    offset = sum(len(line) + 1 for line in above) + inside.column - 1
    return holder.locate_in_text(key, offset, inside.width)


def held_at(holder: Document, path: FieldPath) -> list[Document]:
    """The maps and lists in the text at that path."""
    text = value_at(holder.value, path)
    pieces = read_pieces(Source(holder.file, text), MANIFEST) if type(text) is str else ()
    return [
        Embedded(
            piece.value,
            holder.piece,
            holder.item,
            holder=holder,
            key=path,
            inner=Document(piece.value, piece),
        )
        for piece in pieces
        if isinstance(piece, Piece) and type(piece.value) in (dict, list)
    ]


def value_in(config_map: Json, key: str) -> list[Any]:
    """What the text under that key says, if it is one YAML document. Otherwise nothing."""
    text = value_at(config_map, ("data", key))
    match list(read_pieces(Source(key, text), MANIFEST)) if type(text) is str else []:
        case [Piece(value=value)]:
            return [value]
    return []


def held_in(config_map: Json, kind: Kind) -> Iterator[tuple[str, Document | Problem]]:
    """By key, each document of that kind, which takes the ConfigMap's name, or why it cannot be read."""
    data, metadata = config_map.get("data"), config_map.get("metadata", {})
    declares = re.compile(rf"""(^|[{{,])\s{{0,80}}["']?kind["']?\s*:\s*["']?{re.escape(kind.name)}\b""", re.M)
    for key, text in data.items() if isinstance(data, dict) else ():
        if not (isinstance(text, str) and kind.name in text and kind.group in text and declares.search(text)):
            continue
        for piece in read_pieces(Source(f"{key} of {ref_of(config_map)}", text), MANIFEST):
            match piece:
                case Piece(value={"apiVersion": str(), "kind": str()} as value) if kind_of(value) == kind:
                    identity = {field: metadata[field] for field in _BORROWED if field in metadata}
                    yield key, Document({**value, "metadata": identity}, piece)
                # A script or a manual may quote such a document.
                case Problem() if key.endswith((".yaml", ".yml", ".json")):
                    yield key, replace(piece, message=f"in {key}: {piece.message}")
