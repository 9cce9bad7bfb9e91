"""Functions that are imported when first called, so that a run with no Nodes in view is spared them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from operator import attrgetter
from typing import Any


def lazy(name: str) -> Callable[..., Any]:
    """`name` is a module of this package, a colon, and a name in it."""
    return partial(_call, name)


def _call(name: str, *arguments: Any) -> Any:
    return _resolved(name)(*arguments)


@cache
def _resolved(name: str) -> Any:
    module, _, within = name.partition(":")
    return attrgetter(within)(import_module(f"{__package__}.{module}"))
