"""How a chart is installed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    """A chart as it is installed. The name defaults to the chart's."""

    chart: str
    values: Sequence[str] = ()
    name: str = ""
    namespace: str = ""
