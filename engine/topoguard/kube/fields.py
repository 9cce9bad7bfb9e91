"""Paths into JSON values, written `spec.items[1].labels["example.com/rack"]`, and edits along them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

from topoguard.records import record
from topoguard.regexes import regex

Json = dict[str, Any]
FieldPath = tuple[str | int, ...]
# In an outline, the key of the function that reads it all. No file can have it.
REST: Any = ...
# And that of its spec and status as JSON, without `nodeName` and `affinity`. Many Pods have the same.
ALIKE: Any = ()

_PLAIN_KEY = r"[^.\[\]\"\s]+"
_STEP = regex(rf'(?:^|(?<!^)\.)({_PLAIN_KEY})|\[([0-9]{{1,9}})\]|\[("(?:[^"\\]|\\.)*")\]')


def parse_path(text: str) -> FieldPath:
    """Raises ValueError if `text` is not a path. The empty path is the whole object."""
    steps: list[str | int] = []
    offset = 0
    while offset < len(text):
        step = _STEP.match(text, offset)
        if not step:
            raise ValueError(f'{text!r} is not a field path such as spec.items[0].labels["a.b/c"]')
        key, index, quoted = step.groups()
        steps.append(key or (int(index) if index else json.loads(quoted)))
        offset = step.end()
    return tuple(steps)


def format_path(path: Iterable[str | int]) -> str:
    def written(step: str | int) -> str:
        plain = isinstance(step, str) and re.fullmatch(_PLAIN_KEY, step)
        return f".{step}" if plain else f"[{json.dumps(step)}]"

    return "".join(map(written, path)).removeprefix(".")


def value_at(value: Any, path: Iterable[str | int], default: Any = None) -> Any:
    for step in path:
        if not (step in value if type(value) is dict else has_step(value, step)):
            return default
        value = value[step]
    return value


def drop_managed_fields(obj: Any) -> None:
    """They are half of a stored object, and say only who wrote what."""
    if type(obj) is dict and type(metadata := obj.get("metadata")) is dict:
        metadata.pop("managedFields", None)


def whole(obj: Json) -> Json:
    """The same object. If it was an outline, as in `kube.outlines`, it now has all its fields."""
    if REST in obj:
        fields = obj[REST]()
        obj.clear()
        obj.update(fields)
    return obj


def has_step(parent: Any, step: str | int) -> bool:
    if isinstance(parent, list):
        return isinstance(step, int) and step < len(parent)
    return isinstance(parent, dict) and step in parent


@record(frozen=True, slots=True)
class Edit:
    """`set` creates missing parent maps, and appends at a list's length.

    `move` takes the value at `source`. `remove` and `move` do nothing when there is nothing there.
    """

    op: Literal["set", "remove", "move"]
    path: FieldPath
    value: Any = None
    source: FieldPath = ()

    def rebased(self, root: FieldPath, depth: int = 0) -> Edit:
        """With `root` in place of the first `depth` steps of its paths."""
        return replace(self, path=root + self.path[depth:], source=self.source and root + self.source[depth:])

    @property
    def places(self) -> list[FieldPath]:
        # Taking an item out of a list renumbers the rest.
        taken = self.path if self.op == "remove" else self.source
        return [self.path, taken[:-1] if isinstance(taken[-1], int) else taken] if taken else [self.path]


def apply_edits(value: Json, edits: Iterable[Edit]) -> Json:
    """An edited copy, which shares what is not edited.

    Raises ValueError for a path that leads through a scalar or past a list's end.
    """
    editor = Editor(value)
    for edit in edits:
        editor.apply(edit)
    return editor.value


class Editor:
    """Copies a collection when it is first edited, and changes that copy from then on."""

    def __init__(self, value: Json) -> None:
        self._copies: dict[int, Any] = {}
        self.value: Json = self._own(value)

    def apply(self, edit: Edit) -> None:
        if edit.op == "set":
            self._put(edit.path, edit.value)
            return
        above, last = (taken := edit.source if edit.op == "move" else edit.path)[:-1], taken[-1]
        if has_step(parent := value_at(self.value, above), last):
            self._put(above, parent := self._own(parent))
            held = parent.pop(last)
            if edit.op == "move":
                self._put(edit.path, held)

    def _own(self, collection: Any) -> Any:
        if isinstance(collection, dict | list) and id(collection) not in self._copies:
            collection = collection.copy()
            self._copies[id(collection)] = collection
        return collection

    def _put(self, path: FieldPath, leaf: Any) -> None:
        parent: Any = self.value
        for depth, step in enumerate(path, 1):
            child = leaf if depth == len(path) else self._own(value_at(parent, [step], {}))
            if isinstance(parent, list) and step == len(parent):
                parent.append(child)
            elif has_step(parent, step) or (isinstance(parent, dict) and isinstance(step, str)):
                parent[step] = child
            else:
                raise ValueError(f"cannot set {format_path(path)}: {format_path(path[:depth])} cannot exist")
            parent = child


class Touched:
    """The places that some edits change. Another edit there, above or below depends on their order."""

    def __init__(self) -> None:
        self._places: set[FieldPath] = set()
        self._above: set[FieldPath] = set()

    def add(self, edits: Iterable[Edit]) -> None:
        for place in (place for edit in edits for place in edit.places):
            self._places.add(place)
            self._above.update(place[:length] for length in range(len(place)))

    def overlaps(self, path: FieldPath) -> bool:
        return path in self._above or any(path[:length] in self._places for length in range(len(path) + 1))


def contains(existing: Any, wanted: Any) -> bool:
    """Whether every wanted field has its value. Fields that others added, at any depth, do not count."""
    if isinstance(wanted, dict) and isinstance(existing, dict):
        return all(value is None or contains(existing.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(existing, list):
        return len(wanted) == len(existing) and all(map(contains, existing, wanted))
    if isinstance(existing, bool) != isinstance(wanted, bool):
        return False
    # The API server drops empty maps and lists from many kinds.
    return bool(existing == wanted or (existing is None and wanted in ({}, [])))


def merged(existing: Any, patch: Any) -> Any:
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    base = existing if isinstance(existing, dict) else {}
    result = base | {key: merged(base.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in result.items() if value is not None}
