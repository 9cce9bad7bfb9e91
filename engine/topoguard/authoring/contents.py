"""Looking inside compiled bundles: their parts as written, and what each part depends on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from topoguard.bundle.compiler import Compiled
from topoguard.bundle.config import Config
from topoguard.bundle.expressions import Site
from topoguard.bundle.load import load
from topoguard.bundle.selection import Wanted
from topoguard.bundle.settings import Settings
from topoguard.bundle.sources import Bundle, load_bundle
from topoguard.cel import Program
from topoguard.core.definitions import Definition, Input, Names
from topoguard.core.results import Finding, gravest
from topoguard.core.rules import Policy, Rule
from topoguard.core.snapshot import Source
from topoguard.kube.fields import value_at
from topoguard.plugins import PLUGINS
from topoguard.records import record
from topoguard.vap.policy import AdmissionPolicy

_LABELS = {"rules": "id", "preflight": "id", "conditions": "type", "outputs": "name"}
_NOUNS = {"variables": "variable", "functions": "function", "inputs": "input", "provides": "provider"}


@record(frozen=True)
class _OnlyRegistries(Settings):
    """The config is read only if a registry is, and only for that: a bundle is opened at its defaults."""

    file: Path | None = None

    def registry_config(self) -> Config:
        return Config.load(self.file)


def for_registries(config: Path | None = None, plain_http: bool = False) -> Settings:
    return _OnlyRegistries(plain_http=plain_http, file=config)


def open_bundle(
    ref: str, others: Sequence[str] = (), source: Source = lambda _: (), base: Settings | None = None
) -> tuple[Bundle, Compiled]:
    """One bundle at its defaults, with every feature gate on. `others` are bundles that it may name."""
    gates: dict[str, bool] = {}
    settings = replace(base or for_registries(), refs=[*others, ref], feature_gates=gates)
    while True:
        compiled = load(settings, PLUGINS, source)
        if not compiled.selection.gated_off:
            break
        gates |= {bundle.spec.feature_gate or "": True for bundle in compiled.selection.gated_off}
    path, pulled = Wanted(ref).path, compiled.selection.pulled.get(ref)
    name = pulled.bundle.name if pulled else load_bundle(path).name if path else ref.partition("@")[0]
    return next(bundle for bundle in reversed(compiled.selection.bundles) if bundle.name == name), compiled


@dataclass(frozen=True)
class Part:
    """A rule, a condition or an output. `key` is the list of its policy that holds it."""

    key: str
    name: str
    spec: Any
    site: Site
    policy: Policy
    # What `variables` and the aliases mean in it.
    roots: Mapping[str, Names]

    @property
    def rule(self) -> Rule | None:
        """With its overrides; None for a rule that is off, and for what is not a rule."""
        rules = {"rules": self.policy.rules, "preflight": self.policy.preflight}.get(self.key, ())
        return next((rule for rule in rules if rule.id == self.name), None)

    @property
    def noun(self) -> str:
        return "rule" if self.key == "preflight" else self.key.removesuffix("s")

    @property
    def match_conditions(self) -> Sequence[Program]:
        return () if self.key == "preflight" else self.policy.match_conditions

    @property
    def kinds(self) -> list[str]:
        return sorted(resource.kind.name for resource in self.policy.resources if self.key != "preflight")

    @property
    def operations(self) -> list[str]:
        if self.key == "preflight":
            return ["PREFLIGHT"]
        return ["AUDIT"] if self.policy.standalone else list(self.spec.operations)

    @property
    def severity(self) -> str:
        """A rule's, before any override."""
        return str(self.spec.severity)

    def fails_by(self, finding: Finding) -> bool:
        return True

    @property
    def summary(self) -> str:
        return str(self.spec.description or self.spec.message)


class AdmissionPart(Part):
    """A whole ValidatingAdmissionPolicy, whose findings all go by its name."""

    policy: AdmissionPolicy

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(plural for rule in self.policy.match.rules for plural in rule.resources))

    @property
    def operations(self) -> list[str]:
        written = {operation for rule in self.policy.match.rules for operation in rule.operations}
        named = [each for each in ("CREATE", "UPDATE", "DELETE", "CONNECT") if written & {each, "*"}]
        return [*named, "AUDIT"] if "CREATE" in named else named

    @property
    def severity(self) -> str:
        bound = gravest(binding.severity for binding in self.policy.bindings)
        return bound if self.spec.get("validations") else "info"

    def fails_by(self, finding: Finding) -> bool:
        """An audit annotation, which has its key, is no failure."""
        return finding.key is None

    @property
    def summary(self) -> str:
        written = self.spec.get("validations") or ()
        return "; ".join((entry.get("message") or str(entry["expression"])).strip() for entry in written)


def parts_of(compiled: Compiled) -> Iterator[Part]:
    yield from native_parts(compiled)
    for policy, site in compiled.sites.items():
        if isinstance(policy, AdmissionPolicy):
            yield AdmissionPart(
                "rules", policy.name, written_at(site), site, policy, {"variables": policy.names}
            )


def native_parts(compiled: Compiled) -> Iterator[Part]:
    """Those of topoguard's own policies, whose `spec` is a model."""
    units = {unit.document: unit for unit in compiled.namespaces}
    for policy, site in compiled.sites.items():
        if unit := units.get(site.document):
            roots = compiled.namespaces[unit].roots
            for key, label in _LABELS.items():
                for position, spec in enumerate(getattr(unit.model.spec, key)):
                    yield Part(key, getattr(spec, label), spec, site.at(key, position), policy, roots)


def written_at(site: Site) -> Any:
    return value_at(site.document.value, site.path)


def programs_within(compiled: Compiled, outer: Site) -> list[Program]:
    return [
        program
        for program, site in compiled.linker.workshop.sites.items()
        if site.document is outer.document and site.path[: len(outer.path)] == outer.path
    ]


def definitions_reached(compiled: Compiled, programs: Iterable[Program]) -> set[Input | Definition]:
    """The variables, functions and inputs, and those that the inputs' own expressions need."""
    linker = compiled.linker
    reached: set[Input | Definition] = set()
    while found := {entry for entry in linker.reach(programs) - reached if not isinstance(entry, str)}:
        reached |= found
        inputs = [entry for entry in found if isinstance(entry, Input)]
        programs = [program for entry in inputs for program in programs_within(compiled, linker.sites[entry])]
    return reached


def label_of(compiled: Compiled, entry: Input | Definition) -> str:
    """Such as `variable limit`."""
    return f"{_NOUNS[str(compiled.linker.sites[entry].path[1])]} {entry.name}"
