"""Regular expressions that are compiled on first use, for the modules that every run imports."""

from __future__ import annotations

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, text: str, flags: int) -> None:
        self._written = text, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(*self._written), name))
        return found


def regex(text: str, flags: int = 0) -> re.Pattern[str]:
    """Use its methods: the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Lazy(text, flags))
