"""The kinds that the rules are about, as far as that can be told before any object is read."""

from __future__ import annotations

import re
from dataclasses import field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from topoguard.bundle import builtin
from topoguard.bundle.selection import Detection, select
from topoguard.bundle.settings import Settings
from topoguard.kube.accelerators import mentions_accelerators
from topoguard.kube.fields import Json, value_at
from topoguard.kube.kinds import CONFIG_MAPS, DEFINITIONS, OWN_KINDS, Kind, Resource, kind_of
from topoguard.placement import PLAIN
from topoguard.plugins import PLUGINS
from topoguard.records import record
from topoguard.regexes import regex

if TYPE_CHECKING:
    from topoguard.bundle import models
    from topoguard.bundle.sources import Bundle

_KIND = regex(r"""\bkind["']?\s{0,9}:\s{0,9}["']?(\w+)""")
# Every overlay may bring its own of these.
_INCIDENTAL = (Kind("", "Namespace"), DEFINITIONS.kind)


@record(frozen=True)
class KnownKinds:
    """Those of the selected bundles, and of all that an object could turn on. Nothing loads until asked."""

    settings: Settings = field(default_factory=Settings)

    @cached_property
    def api_versions(self) -> list[str]:
        """As Helm lists them."""
        found = set()
        for spec in (each for each in self._specs if each.scope != "File"):
            group, _, own = spec.api_version.rpartition("/")
            for version in (own, *getattr(spec, "versions", ())):
                name = f"{group}/{version}".removeprefix("/")
                found |= {name, f"{name}/{spec.kind}"}
        return sorted(found)

    def are_mentioned(self, text: str) -> bool:
        """Whether what is made from this text could matter: it names an accelerator, or one of these."""
        named = set(_KIND.findall(text))
        # One word, such as Queue, is the name of many a kind.
        kinds = (each for each in self._subjects if each.name in named)
        return (
            mentions_accelerators(text)
            or any(each.group in text or not each.name[1:].islower() for each in kinds)
            or any(re.search(spec["metBy"]["pattern"], text) for spec in self._schedulers)
        )

    def has(self, obj: Json) -> bool:
        return kind_of(obj) in self._scopes and kind_of(obj) not in _INCIDENTAL

    def is_subject(self, obj: Json) -> bool:
        return kind_of(obj) in self._subjects

    def is_setup(self, obj: Json) -> bool:
        """Whether workloads are judged by it, as they are by a topology or an operator's configuration."""
        if kind_of(obj) == CONFIG_MAPS.kind:
            text = str(obj.get("data"))
            return any(each.name in text and each.group in text for each in self._configurations)
        return self.has(obj) and self._scopes[kind_of(obj)] == "Cluster"

    @cached_property
    def _schedulers(self) -> list[Json]:
        return [spec for name, spec in builtin.specs().items() if "metBy" in spec and name != PLAIN]

    @cached_property
    def _bundles(self) -> list[Bundle]:
        met = [name for name, spec in builtin.specs().items() if "metBy" in spec]
        settings = replace(self.settings, met=met)
        selection = select(
            settings.wanted(),
            {**settings.config.feature_gates, **settings.feature_gates},
            lambda _: Detection(holds=True, saw_objects=False),
            lambda ref: settings.pull(ref, PLUGINS),
        )
        # The objects will decide on the version.
        versions = (path for each in selection.detected for path in builtin.manifests()[each.name])
        return [*selection.bundles, *map(builtin.load, versions)]

    @cached_property
    def _specs(self) -> list[models.ResourceSpec]:
        return [spec for bundle in self._bundles for unit in bundle.units for spec in unit.resources]

    @cached_property
    def _scopes(self) -> dict[Kind, str | None]:
        resources = (Resource.of(each.api_version, each.kind, scope=each.scope) for each in self._specs)
        return {each.kind: each.scope for each in sorted(resources, key=lambda each: bool(each.scope))}

    @cached_property
    def _configurations(self) -> list[Kind]:
        return [kind for kind, scope in self._scopes.items() if scope == "File"]

    @cached_property
    def _subjects(self) -> set[Kind]:
        """Built-in rules look at Kubernetes' own kinds only for accelerators. A user's may be about any."""
        found = {kind for kind in self._scopes if kind.group not in OWN_KINDS}
        for unit in (each for one in self._bundles if not builtin.has_name_of(one) for each in one.units):
            matched = value_at(unit.document.value, ("spec", "match", "resources"), ())
            found.update(kind_of(each) for each in matched if isinstance(each, dict))
        return found - set(self._configurations)
