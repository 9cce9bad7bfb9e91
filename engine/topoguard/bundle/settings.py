"""What chooses the rules of a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from topoguard.bundle import builtin
from topoguard.bundle.config import Config
from topoguard.bundle.plugin import Plugin
from topoguard.bundle.selection import Pulled, Wanted
from topoguard.records import record


@record(frozen=True)
class Settings:
    """The config, and what the command line lays over it. `refs` replace the config's bundles."""

    config: Config = field(default_factory=Config)
    refs: Sequence[str] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    feature_gates: Mapping[str, bool] = field(default_factory=dict)
    plain_http: bool = False
    # A run that loads more than once asks a registry once, and so judges all by one bundle.
    pulled: dict[str, Pulled] = field(default_factory=dict, compare=False)

    # The bundles that join the default ones.
    met: Sequence[str] = ()

    def wanted(self) -> list[Wanted]:
        if named := [*map(Wanted, self.refs)] or self.config.wanted():
            return named + [Wanted(name, active=False) for name in self.met if builtin.lends(name)]
        return [*map(Wanted, [*builtin.default_refs(), *self.met])]

    @property
    def names_bundles(self) -> bool:
        return bool(self.refs or self.config.wanted())

    def registry_config(self) -> Config:
        return self.config

    def pull(self, ref: str, plugins: Sequence[Plugin]) -> Pulled:
        if ref not in self.pulled:
            found = (each.pull(ref, self.registry_config(), self.plain_http) for each in plugins)
            self.pulled[ref] = next(filter(None, found))
        return self.pulled[ref]
