"""topoguard.yaml: which bundles, with which parameters, and what is let through."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from topoguard.bundle.known_config import spec_of
from topoguard.bundle.selection import Wanted
from topoguard.bundle.sources import read_file
from topoguard.core.enforcement import Objects, Stage, Waiver
from topoguard.kube.fields import FieldPath
from topoguard.problems import Location, Problem, TopoguardError
from topoguard.records import record
from topoguard.yaml.boundary import CONFIG_NAMES, require_allowed, upward, work_tree_of
from topoguard.yaml.documents import Document, parse_documents

if TYPE_CHECKING:
    from topoguard.bundle.config_models import ConfigSpec, EnforcementEntry, ServerSettings

DEFAULT_CONFIG = Path(CONFIG_NAMES[0])
_MOST_DEEP = 20
_PEM = "-----BEGIN"


def find_config(paths: Sequence[str] = ()) -> Path | None:
    """The nearest from the checked paths upward, or else from here. Raises TopoguardError."""
    paths = [each for each in paths if each and each != "-"]
    if any(map(os.path.lexists, CONFIG_NAMES)):
        # The config here is meant for a path that lies elsewhere.
        paths = [each for each in paths if Path.cwd() in upward(each)]
    found = sorted({config for each in paths if (config := _nearest(each))})
    if len(found) < 2:
        return found[0] if found else _nearest(".")
    if common := _nearest(os.path.commonpath(list(map(os.path.abspath, paths)))):
        return common
    message = f"these paths have different configs: {', '.join(map(str, found))}"
    raise TopoguardError(Problem(message, hint="check them one at a time, or choose one with --config"))


def _nearest(path: str) -> Path | None:
    top = work_tree_of(path)
    for folder in (each for each in upward(path) if not top or each.is_relative_to(top)):
        found = [
            Path(os.path.relpath(folder / name)) for name in CONFIG_NAMES if os.path.lexists(folder / name)
        ]
        if found[1:]:
            raise TopoguardError(
                Problem(f"there is a config in {found[0]} too", Location(str(found[1])), "keep one")
            )
        if found:
            return found[0]
    return None


@record(frozen=True)
class Config:
    """`spec` is one file's own. The other members take in the configs that it extends."""

    spec: ConfigSpec = field(default_factory=spec_of)
    folder: Path = Path()
    document: Document | None = None
    # All that it extends, each once, and after those that it extends in turn.
    bases: Sequence[Config] = ()

    @classmethod
    def load(cls, path: Path | None) -> Config:
        """Without a path, it is the one that `find_config` gives, if any."""
        if not (path := path or find_config()):
            return cls()
        bases = dict[str, Config]()
        config = cls._read(path)
        config._gather(bases, [os.path.realpath(path)])
        return replace(config, bases=list(bases.values()))

    @classmethod
    def _read(cls, path: Path) -> Config:
        documents = parse_documents(read_file(path), str(path), strict=True)
        if len(documents) > 1:
            raise TopoguardError(Problem("a config is one YAML document", documents[1].locate(())))
        if not documents:
            return cls(folder=path.parent)
        return cls(spec_of(documents[0]), path.parent, documents[0])

    def _gather(self, bases: dict[str, Config], above: list[str]) -> None:
        named = self.spec.extends
        for position, name in enumerate([named] if isinstance(named, str) else named):
            path, where = self.folder / name, self.locate(("extends", position))
            require_allowed(path, where)
            if not os.path.isfile(path):  # noqa: PTH113 (never raises)
                raise TopoguardError(Problem(f"there is no file {path}", where, "paths are from this file"))
            if (key := os.path.realpath(path)) in above or len(above) > _MOST_DEEP:
                fault = "extend each other" if key in above else f"extend over {_MOST_DEEP} deep"
                raise TopoguardError(Problem(f"with {path}, the configs {fault}", where))
            if key not in bases:
                if not (base := self._read(path)).document:
                    raise TopoguardError(Problem("a config that is extended is empty", Location(str(path))))
                base._gather(bases, [*above, key])
                bases[key] = base

    @property
    def layers(self) -> list[Config]:
        return [*self.bases, self]

    @property
    def feature_gates(self) -> dict[str, bool]:
        return {gate: on for each in self.layers for gate, on in each.spec.feature_gates.items()}

    @property
    def kube_version(self) -> str:
        return next((each.spec.kube_version for each in reversed(self.layers) if each.spec.kube_version), "")

    @property
    def api_versions(self) -> list[str]:
        return [version for each in self.layers for version in each.spec.api_versions]

    @property
    def server(self) -> ServerSettings:
        parts = (each.spec.server.model_dump(exclude_unset=True) for each in self.layers)
        return self.spec.server.model_copy(
            update={key: value for each in parts for key, value in each.items()}
        )

    @property
    def plain_http(self) -> bool:
        registries = [each.spec.registry for each in self.layers]
        return [False, *(each.plain_http for each in registries if "plain_http" in each.model_fields_set)][-1]

    @property
    def enforcement(self) -> list[EnforcementEntry]:
        """`warnOnly` stands for an entry beneath all others."""
        from topoguard.bundle.config_models import EnforcementEntry

        specs = [each.spec for each in self.layers]
        short = (each.warn_only.model_dump(exclude_defaults=True) for each in specs)
        entries = [EnforcementEntry(mode="warn", **each) for each in short if each]
        return entries + [entry for each in specs for entry in each.enforcement]

    def locate(self, path: FieldPath) -> Location | None:
        return self.document.locate(path) if self.document else None

    def wanted(self) -> list[Wanted]:
        """Its bundles. One that a later config names again, at whatever version, is that config's."""
        found: list[Wanted] = []
        for layer in self.layers:
            own = []
            for position, entry in enumerate(layer.spec.bundles or ()):
                ref, version, digest = (
                    (entry, "", "") if isinstance(entry, str) else (entry.ref, entry.version, entry.digest)
                )
                where = partial(layer.locate, ("bundles", position))
                own.append(Wanted(ref, layer.folder, version, digest, where))
            found = [each for each in found if all(each.unpinned != other.unpinned for other in own)] + own
        return found

    def key_files(self) -> list[Path]:
        keys = ((each.folder, key) for each in self.layers for key in each.spec.registry.public_keys)
        return [folder / key for folder, key in keys if _PEM not in key]

    def public_keys(self) -> Iterator[tuple[bytes, Location | None]]:
        for layer in self.layers:
            for position, key in enumerate(layer.spec.registry.public_keys):
                pem = key.encode() if _PEM in key else read_file(layer.folder / key)
                yield pem, layer.locate(("registry", "publicKeys", position))

    def waivers(self) -> Iterator[Waiver]:
        for layer in self.layers:
            for position, entry in enumerate(layer.spec.exceptions):
                of, where = entry.object, layer.locate(("exceptions", position))
                objects = Objects(of.kind, [of.namespace], of.name, *of.requirements())
                yield Waiver(entry.rule, objects, entry.reason, entry.expires, where)

    def stages(self) -> Iterator[Stage]:
        for entry in self.enforcement:
            objects = Objects("*", tuple(entry.namespaces), "*", *entry.requirements())
            yield Stage(entry.mode, frozenset(entry.rules), frozenset(entry.bundles), objects)
