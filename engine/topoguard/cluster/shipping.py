"""The config and the user's bundles as flat files, for ConfigMaps. What was selected stays selected."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from topoguard.bundle import builtin
from topoguard.bundle.compiler import Compiled
from topoguard.bundle.config import DEFAULT_CONFIG
from topoguard.bundle.selection import Selection, Wanted
from topoguard.bundle.sources import Bundle, load_bundle
from topoguard.cluster.needs import CONFIG_MAP, NAME
from topoguard.fields import Json, value_at
from topoguard.files import dump_yaml
from topoguard.loading import Settings

_FOR_FILES = ("charts", "exclude")


def shipped_files(settings: Settings, compiled: Compiled) -> dict[str, tuple[str, str]]:
    """By the name of its ConfigMap, each file's name and text. They belong side by side in one folder."""
    selection, spec = compiled.selection, settings.config.spec
    packer = _Packer(selection)
    selected = [bundle for bundle in selection.bundles if bundle in selection.active] + selection.gated_off
    gates = {**spec.feature_gates, **settings.feature_gates}
    declared_gates = {bundle.spec.feature_gate for bundle in selection.bundles + selection.gated_off}
    observed = [each.params for each in compiled.rules.observed]
    config = (settings.config.document.value if settings.config.document else {}) | {
        "bundles": [packer.ref_to(bundle) for bundle in selected],
        "params": (chosen := _values(compiled, spec.params, settings.params)),
        # What was observed says where to look, and stands in while it cannot be seen.
        "defaults": {
            name: value
            for name, value in _values(compiled, spec.defaults, *observed).items()
            if name not in chosen
        },
        "featureGates": {gate: value for gate, value in gates.items() if gate in declared_gates},
    }
    text = dump_yaml(
        [{key: value for key, value in sorted(config.items()) if value and key not in _FOR_FILES}]
    )
    return {CONFIG_MAP: (DEFAULT_CONFIG.name, text), **packer.files}


def _values(compiled: Compiled, *layers: Mapping[str, Any]) -> Json:
    """Only those that the layers name, so that a default can still be edited in its bundle."""
    parameters, params = compiled.parameters, compiled.rules.params
    given = {name for layer in layers for name, _, _ in parameters.flatten(layer)}
    return {name: value_at(params, name.split(".")) for name in parameters.declared if name in given}


class _Packer:
    def __init__(self, selection: Selection) -> None:
        self.files: dict[str, tuple[str, str]] = {}
        self._refs: dict[str, str] = {}
        self._only_used = {each.name: each for each in selection.bundles if each not in selection.active}

    def ref_to(self, bundle: Bundle) -> str:
        if builtin.includes(bundle):
            return f"{bundle.name}@{bundle.spec.version}"
        if bundle.digest not in self._refs:
            config_map, file = self._names_for(bundle)
            self._refs[bundle.digest], self.files[config_map] = f"./{file}", (file, "")
            documents = [document.value for document in bundle.documents]
            manifest = [self._manifest(bundle, bundle.manifest.value)] if bundle.manifest else []
            self.files[config_map] = file, dump_yaml(manifest + documents)
        return self._refs[bundle.digest]

    def _manifest(self, bundle: Bundle, written: Json) -> Json:
        spec = {key: value for key, value in written["spec"].items() if key != "policies"}
        for key in spec.keys() & {"extends", "uses"}:
            spec[key] = [self._moved(ref, bundle) for ref in spec[key]]
        return {**written, "spec": spec}

    def _moved(self, ref: str, bundle: Bundle) -> str:
        if path := Wanted(ref, bundle.folder).path:
            return self.ref_to(load_bundle(path))
        # The config pins the active bundles, but naming this one there would turn its rules on.
        used = self._only_used.get(ref.partition("@")[0])
        return self.ref_to(used) if used else ref

    def _names_for(self, bundle: Bundle) -> tuple[str, str]:
        """Loose policies are named after their file, up to its first dot."""
        stem = re.sub(r"[^A-Za-z0-9_-]", "-", bundle.name)[:100]
        config_map = f"{NAME}-bundle-" + re.sub(r"[^a-z0-9]+", "-", stem.lower()).strip("-")
        if config_map in self.files or config_map.endswith("-"):
            short = bundle.digest[-8:]
            return f"{config_map.rstrip('-')}-{short}", f"{stem}.{short}.bundle.yaml"
        return config_map, f"{stem}.bundle.yaml"
