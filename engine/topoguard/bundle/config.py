"""topoguard.yaml: which bundles, with which parameters, and what is let through."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from topoguard.bundle.config_models import ConfigSpec
from topoguard.bundle.formats import validate
from topoguard.bundle.sources import read_file
from topoguard.core.enforcement import Enforcement, Waiver
from topoguard.fields import FieldPath
from topoguard.files import Document, Release, parse_documents
from topoguard.problems import Location, Problem, TopoguardError

DEFAULT_CONFIG = Path("topoguard.yaml")


@dataclass(frozen=True)
class Config:
    spec: ConfigSpec = field(default_factory=ConfigSpec)
    folder: Path = Path()
    document: Document | None = None

    @classmethod
    def load(cls, path: Path | None) -> Config:
        """Without a path, ./topoguard.yaml is read if it exists."""
        if path is None and not DEFAULT_CONFIG.exists():
            return cls()
        path = path or DEFAULT_CONFIG
        documents = parse_documents(read_file(path), str(path), strict=True)
        if len(documents) > 1:
            raise TopoguardError(Problem("a config is one YAML document", documents[1].locate(())))
        if not documents:
            return cls(folder=path.parent)
        return cls(validate(ConfigSpec, documents[0]), path.parent, documents[0])

    def locate(self, path: FieldPath) -> Location | None:
        return self.document.locate(path) if self.document else None

    def releases(self) -> list[Release]:
        def from_here(path: str) -> str:
            return os.path.relpath(self.folder / path)

        charts = self.spec.charts
        return [
            Release(from_here(each.path), [*map(from_here, each.values)], each.release, each.namespace)
            for each in charts
        ]

    def enforcement(self) -> Enforcement:
        waivers = [
            Waiver(
                entry.rule,
                **entry.object.model_dump(),
                reason=entry.reason,
                expires=entry.expires,
                location=self.locate(("exceptions", position)),
            )
            for position, entry in enumerate(self.spec.exceptions)
        ]
        warn_only = self.spec.warn_only
        return Enforcement(waivers, frozenset(warn_only.rules), frozenset(warn_only.bundles))
