"""Whether an object asks for GPUs or the like, whatever its kind."""

from __future__ import annotations

from typing import Any

from topoguard.regexes import regex

_NAME = regex("gpu|/mig-|/tpu|neuron|gaudi")

# As a resource or a label is written, and a URL or an image is not.
_QUALIFIED = regex(r"(?<![\w./-])[\w-]{1,63}(?:\.[\w-]{1,63}){1,9}(/[\w.-]{1,63})(?![\w./-]|:\w)")


def is_accelerator(resource: str) -> bool:
    return "/" in resource and bool(_NAME.search(resource))


def mentions_accelerators(text: str) -> bool:
    return "resourceClaims" in text or any(map(is_accelerator, _QUALIFIED.findall(text)))


def asks_for_accelerators(value: Any) -> bool:
    """Anywhere in it, as a container does."""
    if isinstance(value, list):
        return any(map(asks_for_accelerators, value))
    if not isinstance(value, dict):
        return False
    if isinstance(resources := value.get("resources"), dict):
        sides = (each for each in map(resources.get, ("limits", "requests")) if isinstance(each, dict))
        if any(
            is_accelerator(str(name)) and str(amount) != "0"
            for side in sides
            for name, amount in side.items()
        ):
            return True
    has_claims = value.get("resourceClaims") and isinstance(value.get("containers"), list)
    return bool(has_claims) or any(map(asks_for_accelerators, value.values()))
