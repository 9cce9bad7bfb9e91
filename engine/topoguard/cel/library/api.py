"""Values as the API server and Go controllers compare them. The API server does not have this."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from topoguard.cel.budget import Scope, spend
from topoguard.cel.library import function
from topoguard.cel.library.quantity import quantity

_QUANTITY_MAPS = ("requests", "limits")


@function(
    "api.canonical(dyn, [map]) -> dyn",
    "For comparing a manifest with what is stored. At any depth it leaves out the fields that are null, "
    "an empty string, list or map, or the default that the second argument gives for their name. "
    "The values of a map called `requests` or `limits` become quantities.",
    "api.canonical({'metadata': {'labels': {}}, 'count': 0}) == {'count': 0}",
    "api.canonical([{'protocol': 'TCP'}], {'protocol': 'TCP'}) == [{}]",
    "api.canonical({'limits': {'memory': '1024Mi'}}) == api.canonical({'limits': {'memory': '1Gi'}})",
    linear=False,
)
def canonical(scope: Scope, value: Any, defaults: dict[Any, Any] | None = None) -> Any:
    spend(scope, 10)
    if isinstance(value, list):
        return [canonical(scope, item, defaults) for item in value]
    if type(value) is not dict:
        return value
    kept = {}
    for key, written in value.items():
        child = canonical(scope, written, defaults)
        if key in _QUANTITY_MAPS and type(child) is dict:
            spend(scope, 150 * len(child))
            child = {name: _as_quantity(amount) for name, amount in child.items()}
        if child not in (None, "", [], {}, (defaults or {}).get(key)):
            kept[key] = child
    return kept


def _as_quantity(amount: Any) -> Any:
    with suppress(ValueError):
        return quantity(str(amount)) if type(amount) in (str, int, float) else amount
    return amount
