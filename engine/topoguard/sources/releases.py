"""How a chart is installed."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from topoguard.bundle.config import Config
from topoguard.records import record
from topoguard.yaml.documents import Document


class Values(NamedTuple):
    """As helm gets them, and where they are written. With an `option`, such as --set, the text is its own."""

    text: str
    written: Document | None
    option: str = ""
    is_secret: bool = False


@record(frozen=True)
class Release:
    """A chart as it is installed. The name defaults to the chart's."""

    chart: str
    values: Sequence[str] = ()
    name: str = ""
    namespace: str = ""
    kube_version: str = ""
    api_versions: Sequence[str] = ()
    # They override the files, and the last wins.
    overrides: Sequence[Values] = ()
    # The values that are the text of a file, by name.
    from_files: Sequence[tuple[str, str]] = ()


def releases_of(config: Config) -> list[Release]:
    """Those of a config that it extends are left out: they are of the repository that it is in."""

    def from_here(path: str) -> str:
        return os.path.relpath(config.folder / path)

    charts = config.spec.charts
    return [
        Release(
            from_here(each.path),
            [*map(from_here, each.values)],
            each.release,
            each.namespace,
            each.kube_version,
            each.api_versions,
        )
        for each in charts
    ]
