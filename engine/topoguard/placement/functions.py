"""The CEL functions through which a library asks about placement."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import orjson

from topoguard.cel import Function
from topoguard.cel.library.regex import compiled
from topoguard.core.definitions import ReadsOutline
from topoguard.kube.fields import Json
from topoguard.kube.labels import all_hold, selector_of
from topoguard.placement.amounts import amounts_of
from topoguard.placement.lazy import lazy
from topoguard.regexes import regex

_SPECIAL = regex(r"[\\.+*?()|\[\]{}^$]")


def _selects(selector: Json, labels: Mapping[str, str]) -> bool:
    return all_hold(selector_of(selector), labels)


def _quantities(written: Any) -> Any:
    """So that what is none is told where it is written."""
    if not isinstance(written, dict):
        raise ValueError("a map of quantities is wanted here")
    amounts_of({name: str(amount) for name, amount in written.items()})
    return written


def _is_pattern(text: str) -> bool:
    try:
        compiled(text)
    except ValueError:
        return False
    return True


def _literally(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text) if _SPECIAL.search(text) else text


def _mentions(value: Any, words: list[str]) -> bool:
    """In its text as JSON."""
    try:
        text = orjson.dumps(value, str)
    except orjson.JSONEncodeError:  # The option takes twice as long, and no manifest needs it.
        text = orjson.dumps(value, str, orjson.OPT_NON_STR_KEYS)
    return any(map(text.__contains__, map(str.encode, words)))


def _on_site(name: str, call: str, arity: int, optional: int = 0) -> Function:
    """Its first argument is the settings."""
    with_site = partial(lazy("site:with_site"), lazy(call) if call else None)
    return Function(f"placing.{name}", with_site, range(1 + arity, 2 + arity + optional), takes_scope=True)


FUNCTIONS = (
    Function("placing.settings", lazy("settings:Settings.read"), 1),
    Function("placing.quantities", _quantities, 1),
    Function("placing.queues", lazy("settings:Queues.read"), 1),
    Function("placing.selects", _selects, 2),
    # It spares most objects a translation into gangs.
    Function("placing.mentions", _mentions, 2),
    Function("placing.gist", lazy("gist:gist_of"), 1),
    Function("placing.literally", _literally, 1),
    ReadsOutline("placing.tenant", lazy("pods:tenant_of"), range(2, 4)),
    ReadsOutline("placing.waiting", lazy("pods:waiting_pod"), 2),
    Function("placing.isPattern", _is_pattern, 1),
    _on_site("site", "", 0),
    _on_site("hasCapacity", "site:Site.has_capacity", 0),
    _on_site("hasPods", "site:Site.has_pods", 0),
    _on_site("demand", "reader:demand_of", 2, optional=1),
    _on_site("running", "cel_values:running", 3),
    _on_site("question", "cel_values:question", 3, optional=1),
    _on_site("splits", "cel_values:placed", 3),
    _on_site("contested", "cel_values:contested", 1),
    _on_site("linked", "cel_values:linked", 2),
    _on_site("unlinked", "cel_values:unlinked", 3),
    _on_site("survey", "survey:surveyed", 4),
    Function("placing.ever", lazy("cel_values:ever"), 1),
    Function("placing.now", lazy("cel_values:now"), 2),
    Function("placing.why", lazy("remedies.for_rules:waiting"), 3),
)
