"""The key of a cached call. It is paid for, as a value that shares its parts can unfold into a huge one."""

from __future__ import annotations

import pickle
from collections.abc import Hashable
from typing import Any

from topoguard.cel import Optional, Scope, to_json
from topoguard.cel.budget import SHORT_TEXT, spend

_TEXTS = {str}


def key_of(scope: Scope, arguments: tuple[Any, ...]) -> Hashable:
    """The same for the same values, and paid for as it is made."""
    key: list[Hashable] = []
    for each in arguments:
        if type(each) is str and len(each) < SHORT_TEXT:
            key.append(each)
        elif type(each) is list and set(map(type, each)) <= _TEXTS:
            spend(scope, 2 * (len(each) + sum(map(len, each))))
            key.append(tuple(each))
        else:
            return bytes(_Writer(scope, arguments).meter.written)
    return tuple(key)


def plain(scope: Scope, value: Any) -> Any:
    """As `to_json`, but several times as fast for what is plain already, which is not copied."""
    return value if _Writer(scope, value).is_plain else to_json(value, scope)


class _Meter:
    def __init__(self, scope: Scope) -> None:
        self._scope, self.written = scope, bytearray()

    def write(self, data: bytes) -> None:
        spend(self._scope, 2 * len(data))
        self.written += data


class _Writer(pickle.Pickler):
    def __init__(self, scope: Scope, value: Any) -> None:
        self.meter, self.is_plain = _Meter(scope), True
        super().__init__(self.meter, protocol=4)
        # Shared parts are then written in full, so the bytes do not depend on what is shared.
        self.fast = True
        self.dump(value)

    def reducer_override(self, obj: Any) -> Any:
        """Called for whatever is not plain JSON."""
        self.is_plain = False
        if obj is list or obj is str:
            return NotImplemented
        if type(obj) is Optional:
            return list, (obj.present, obj.value)
        return str, (type(obj).__name__, repr(obj))
