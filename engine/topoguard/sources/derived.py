"""Documents that are made from others, at the positions of what gave each value."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from topoguard.kube.fields import FieldPath, value_at
from topoguard.problems import Location
from topoguard.records import record
from topoguard.yaml.documents import Document


class Place(NamedTuple):
    document: Document
    path: FieldPath = ()


@record(frozen=True, eq=False, slots=True, kw_only=True)
class Derived(Document):
    """It is written at `place`, but for the values that were filled in from `origins`."""

    place: Place
    origins: Mapping[FieldPath, Place] = field(default_factory=dict)

    @property
    def file(self) -> str:
        return self.place.document.file

    def locate(self, path: FieldPath = (), *, key: bool = False) -> Location:
        if not key and (origin := self.origins.get(tuple(path))):
            return origin.document.locate(origin.path)
        return self.place.document.locate((*self.place.path, *path), key=key)

    def locate_in_text(self, path: FieldPath, offset: int, length: int = 1) -> Location:
        document, inner = self.place.document, (*self.place.path, *path)
        if value_at(document.value, inner) != value_at(self.value, path):
            return self.locate(path)
        return document.locate_in_text(inner, offset, length)


def derived(value: Any, place: Place, origins: Mapping[FieldPath, Place] | None = None) -> Document:
    return Derived(value, place.document.piece, place.document.item, place=place, origins=origins or {})


@record(frozen=True, eq=False, slots=True, kw_only=True)
class Valued(Document):
    """An object that a chart printed. The last of the `values` wins."""

    values: Sequence[Document]

    def locate(self, path: FieldPath = (), *, key: bool = False) -> Location:
        here = Document.locate(self, path, key=key)
        final, line = value_at(self.value, path), here.source_line
        steps = [step for step in path if isinstance(step, str)]
        # Only an action prints a value: in the field's own line, or below a key above it.
        if not steps or final is None or (re.match(rf"[\s-]*{re.escape(steps[-1])}: +[^\s{{][^{{]*$", line)):
            return here
        printed = set(re.findall(r'[."]([\w-]+)', line.partition("{{")[2]))
        best: tuple[int, Document, FieldPath] | None = None
        for values in self.values:
            for inner, value in _entries(values.value, ()):
                names = [step for step in inner if isinstance(step, str)]
                if (
                    names
                    and _text(value) == _text(final)
                    and (names[-1] in printed or names[-1] == steps[-1])
                ):
                    score = sum(2 * (name in printed) + (name in steps) for name in names)
                    best = (score, values, inner) if not best or score >= best[0] else best
        return best[1].locate(best[2], key=key) if best else here


def _text(value: Any) -> str:
    """A template may quote a number, and --set gives it as text."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _entries(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
    yield path, value
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, each in items:
        yield from _entries(each, (*path, step))
