"""Which library a name means, and linking each to those that it imports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from topoguard.bundle import builtin
from topoguard.bundle.expressions import Site
from topoguard.bundle.namespaces import REQUEST_NAMES, Linker, Namespace, Provider
from topoguard.bundle.sources import Bundle, Unit
from topoguard.cel import Program
from topoguard.problems import did_you_mean

if TYPE_CHECKING:
    from topoguard.bundle.plugin import Computed

_ELSEWHERE = (
    "add the bundle that has it to uses or extends; if it was built in, see CHANGELOG.md under Libraries"
)
# Each bundle's compiled expressions.
Caches = Mapping[Bundle, dict[str, Any]]


class Libraries:
    """Built-in bundles and copies of their present release have one set of names, and users another.

    Each side looks in its own first, so a library that a later release adds never clashes with a user's.
    """

    def __init__(
        self,
        bundles: Sequence[Bundle],
        active: Sequence[Bundle],
        linker: Linker,
        caches: Caches,
        computed: Mapping[str, Computed],
    ) -> None:
        self._caches, self._makers, self._made = caches, computed, dict[str, Namespace]()
        self.namespaces: dict[Unit, Namespace] = {}
        self._linker, self._importing = linker, list[Unit]()
        self._provided_by: dict[Unit, list[Provider]] = {}
        self._named: dict[tuple[str, bool, str], Unit] = {}
        self._owners = {unit: bundle for bundle in bundles for unit in bundle.units}
        copies = [bundle for bundle in active if builtin.has_name_of(bundle) and not builtin.includes(bundle)]
        copied = {rule for bundle in copies for unit in bundle.units for rule in _rule_ids(unit)}
        current = {unit.name for unit in self._owners if unit.model.kind == "Library" and not unit.deprecated}
        for unit in sorted(self._owners, key=self._is_original):
            bundle = self._owners[unit]
            # Several built-ins hold the same policy, and an edited copy's stands in for them all.
            if copied.intersection(_rule_ids(unit)) and builtin.includes(bundle):
                continue
            if unit.deprecated and unit.name in current:
                continue
            # A policy that is not in force clashes with none that is.
            self._register(unit, _is_shipped(bundle) if unit.model.kind == "Library" else bundle in active)
        chosen = set(self._named.values())
        self.units = {unit: bundle for unit, bundle in self._owners.items() if unit in chosen}

    def namespace(self, unit: Unit) -> Namespace:
        if unit in self.namespaces:
            return self.namespaces[unit]
        self._importing.append(unit)
        site, bundle = Site(unit.document, ("spec",)), self.units[unit]
        namespace = self._importer(unit.model.spec.imports, site, bundle)
        namespace.define(unit.model.spec)
        if unit.model.kind == "Library":
            for i, name in enumerate(unit.model.spec.exports):
                namespace.exports += filter(None, [self._import(name, site.at("exports", i), bundle)])
            provides = enumerate(unit.model.spec.provides)
            self._provided_by[unit] = [
                each for i, spec in provides for each in namespace.providers(spec, site.at("provides", i))
            ]
        self.namespaces[self._importing.pop()] = namespace
        return namespace

    def detect(self, bundle: Bundle) -> Program:
        assert bundle.manifest and bundle.spec.detect
        site = Site(bundle.manifest, ("spec", "detect"))
        namespace = self._importer(bundle.spec.detect.imports, site, bundle)
        return namespace.compile(site.at("expression"), bundle.spec.detect.expression)

    def providers(self, *wanted: str, importer: str = "") -> list[Provider]:
        """Of these things. `importer` is the library that is made of them."""
        providing = [
            unit
            for unit in self.units
            if unit.model.kind == "Library"
            and any(each.what in wanted for each in unit.model.spec.provides)
            and self._find(unit.name, False) is unit
        ]
        for unit in set(providing).intersection(self._importing):
            message = f"a library that provides cannot import '{importer}', even through another"
            self._linker.workshop.report(Site(unit.document, ("spec", "imports")), message)
        ready = [unit for unit in providing if unit not in self._importing and self.namespace(unit)]
        found = [each for unit in ready for each in self._provided_by[unit] if each.what in wanted]
        # An edit to any library that a provider imports could make its `heeds` untrue.
        is_intact = all(builtin.includes(each) for each in set(self.units.values()) if _is_shipped(each))
        return [each if is_intact and each.is_built_in else each._replace(heeds=None) for each in found]

    def observers(self) -> dict[Program, str]:
        """The `observes` of every selected library, whether or not anything imports it, with its bundle."""
        programs = {}
        for unit, bundle in self.units.items():
            if unit.model.kind == "Library" and unit.model.spec.observes:
                site = Site(unit.document, ("spec", "observes"))
                programs[program := self.namespace(unit).compile(site, unit.model.spec.observes)] = (
                    bundle.name
                )
                if read := self._linker.reach([program]) & REQUEST_NAMES:
                    self._linker.workshop.report(site, f"it reads inputs, not {min(map(str, read))}")
        return programs

    def built_in(self, name: str) -> Namespace | None:
        """One that a plug-in makes or a selected bundle has, or the copy that stands in for that."""
        if name in self._makers and name not in self._made:
            unit, made = self._makers[name](partial(self.providers, importer=name), self._linker)
            self.namespaces[unit] = self._made[name] = made
        found = self._find(name, True)
        return self._made.get(name) or (self.namespace(found) if found else None)

    def _is_original(self, unit: Unit) -> bool:
        """An edited copy's library is used in place of such a one, by every built-in bundle."""
        return unit.model.kind == "Library" and builtin.includes(self._owners[unit])

    def _register(self, unit: Unit, side: bool) -> None:
        kind, written = unit.model.kind, unit.document.value
        twin = self._named.get((kind, not side, unit.name)) if kind == "Library" else None
        same = twin if twin and twin.document.value == written else unit
        first = self._named.setdefault((kind, side, unit.name), same)
        if first.document.value != written and self._is_original(first) == self._is_original(unit):
            message = f"another {kind} is called {unit.name}, in {first.document.file}"
            self._linker.workshop.report(Site(unit.document, ("metadata", "name")), message)

    def _find(self, name: str, shipped: bool) -> Unit | None:
        return self._named.get(("Library", shipped, name)) or self._named.get(("Library", not shipped, name))

    def _importer(self, imports: Sequence[str], site: Site, bundle: Bundle) -> Namespace:
        namespace = Namespace(site, self._linker, is_built_in=_is_shipped(bundle), cache=self._caches[bundle])
        for position, entry in enumerate(imports):
            (name, *alias), place = entry.split(), site.at("imports", position)
            if not (library := self._import(name, place, bundle)):
                continue
            if alias:
                namespace.include_as(alias[-1], library, place)
            else:
                namespace.include(library, place)
        return namespace

    def _import(self, name: str, site: Site, bundle: Bundle) -> Namespace | None:
        # A user's library of that name hides `provided` from their own policies alone.
        is_own = name in self._makers
        unit = None if is_own and _is_shipped(bundle) else self._find(name, _is_shipped(bundle))
        if unit and unit not in self._importing:
            return self.namespace(unit)
        if unit:
            self._linker.workshop.report(site, f"'{name}' imports itself through this")
        elif is_own:
            return self.built_in(name)
        else:
            known = [*self._makers, *(known for kind, _, known in self._named if kind == "Library")]
            importable = set(known).difference(each.name for each in self._importing)
            hint = did_you_mean(name, importable) or _ELSEWHERE
            self._linker.workshop.report(site, f"there is no library '{name}'", hint)
        return None


def _rule_ids(unit: Unit) -> list[str]:
    return [rule.id for rule in unit.model.spec.rules] if unit.model.kind == "Policy" else []


def _is_shipped(bundle: Bundle) -> bool:
    return builtin.has_name_of(bundle) and not builtin.has_overtaken(bundle)
