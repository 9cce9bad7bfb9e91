"""A large JSON List, as kubectl prints a cluster: read item by item, and to the same values as any JSON."""

from __future__ import annotations

from contextlib import suppress
from functools import partial, reduce
from typing import Any

import msgspec
import orjson

from topoguard.kube.fields import REST, Json, drop_managed_fields
from topoguard.kube.outlines import outliner
from topoguard.problems import Problem, TopoguardError
from topoguard.yaml.json_values import json_item_spans, read_json
from topoguard.yaml.source import Source
from topoguard.yaml.values import MANIFEST, MAX_DEPTH, Malformed

# orjson refuses more than so many levels, and so measures an item's depth much faster than Python can.
_DEEPEST_WRITTEN = 255
_PADDING = _DEEPEST_WRITTEN - MAX_DEPTH + 3
_NULL = msgspec.Raw(b"null")


class _List(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    items: list[msgspec.Raw]
    api_version: msgspec.Raw = _NULL
    kind: msgspec.Raw = _NULL
    metadata: msgspec.Raw = _NULL


class _Unusual(ValueError):
    pass


def _refuse(_: str) -> None:
    raise _Unusual


_value = msgspec.json.Decoder(float_hook=_refuse).decode


def read_dump(source: Source) -> Dump | None:
    """None for anything else, or with a fault. The general reader then has the last word."""
    try:
        return Dump(source)
    except (msgspec.DecodeError, Malformed, RecursionError, UnicodeError):
        return None


class Dump:
    def __init__(self, source: Source) -> None:
        written = msgspec.json.decode(source.text, type=_List)
        self._source, self._items, written.items = source, written.items, []
        self._innermost: list[Any] = [None]
        self._padded = reduce(lambda inner, _: [inner], range(_PADDING), self._innermost)
        self.value: Json = _read(msgspec.json.encode(written), depth=0)
        positions = range(len(self._items))
        self.value["items"] = self._outlines() if source.outlines else list(map(self._item, positions))

    def spans(self) -> list[tuple[int, int]]:
        text = self._source.text
        lengths = [len(each) if text.isascii() else len(str(each, "utf-8")) for each in self._items]
        return json_item_spans(text, 0, lengths)

    def _outlines(self) -> list[Any]:
        found, rest = list(map(outliner(self._part), self._items)), self._rest
        for index, pod in enumerate(found):
            if pod and "kind" in pod and "apiVersion" in pod:
                pod[REST] = partial(rest, index)
            else:
                found[index] = self._item(index)
        return found

    def _part(self, data: bytes) -> Any:
        if (value := _value(data)) is None or not self._is_usual([[value]]):
            raise _Unusual
        return value

    def _rest(self, index: int) -> Any:
        """Its syntax was checked with the List's, but not the size of its numbers or its depth."""
        try:
            return self._item(index)
        except Malformed as error:
            where = self._source.locate(self.spans()[index][0])
            raise TopoguardError(Problem(error.message, where, error.hint)) from None

    def _item(self, index: int) -> Any:
        with suppress(_Unusual, msgspec.DecodeError, RecursionError):
            drop_managed_fields(item := _value(self._items[index]))
            _drop_probe_times(item)
            if self._is_usual(item):
                return item
        drop_managed_fields(item := _read(bytes(self._items[index]), depth=2))
        return item

    def _is_usual(self, item: Any) -> bool:
        """One with a fraction, a null, a huge number or many levels is left to the general reader."""
        self._innermost[0] = item
        try:
            return b":null" not in orjson.dumps(self._padded, option=orjson.OPT_STRICT_INTEGER)
        except orjson.JSONEncodeError:
            return False


def _read(data: bytes, depth: int) -> Any:
    text = "[" * depth + data.decode() + "]" * depth
    [(value, _, _)] = read_json(text, 0, len(text), MANIFEST)
    for _ in range(depth):
        [value] = value
    return value


def _drop_probe_times(item: Any) -> None:
    """Nearly every Pod has these nulls, and no other."""
    if type(item) is dict and type(status := item.get("status")) is dict:
        for each in conditions if type(conditions := status.get("conditions")) is list else ():
            if type(each) is dict and each.get("lastProbeTime", "") is None:
                del each["lastProbeTime"]
