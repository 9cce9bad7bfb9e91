"""Variables, functions and inputs that nothing reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from topoguard.authoring.contents import definitions_reached, label_of, open_bundle
from topoguard.bundle import builtin
from topoguard.bundle.compiler import Compiled
from topoguard.bundle.expressions import Site
from topoguard.bundle.sources import Bundle
from topoguard.core.definitions import Definition, Input
from topoguard.problems import Problem, TopoguardError

# The kind and name of a document, and the label of a definition in it.
_Key = tuple[str, str, str]


def unused(opened: Sequence[tuple[Bundle, Compiled]]) -> list[Problem]:
    """A library is shared, so a use by any of these bundles counts. One with no policies is all exports."""
    used = set[_Key]().union(*(_used(*pair) for pair in opened))
    left: dict[_Key, Site] = {}
    for bundle, compiled in opened:
        own = {unit.document for unit in bundle.units if not unit.deprecated}
        if any(unit.model.kind == "Policy" for unit in bundle.units):
            sites = compiled.linker.sites.items()
            named = ((entry, site) for entry, site in sites if site.path[1] != "provides")
            left |= {_key(compiled, entry): site for entry, site in named if site.document in own}
    # A built-in library also serves the built-in bundles that are not being linted.
    if any(bundle.name in builtin.manifests() for bundle, _ in opened):
        for path in builtin.all_manifests():
            if any(kind == "Library" for kind, _, _ in left.keys() - used):
                with suppress(TopoguardError):
                    used |= {key for key in _used(*open_bundle(str(path))) if key[0] == "Library"}
    return [
        Problem(f"{key[2]} is never used", site.at("name").locate(), "remove it")
        for key, site in left.items()
        if key not in used
    ]


def _used(bundle: Bundle, compiled: Compiled) -> Iterator[_Key]:
    roots = [
        program
        for program, site in compiled.linker.workshop.sites.items()
        if site.path[1] not in ("variables", "functions", "inputs")
    ]
    if bundle.spec.detect:
        roots.append(compiled.libraries.detect(bundle))
    return (_key(compiled, entry) for entry in definitions_reached(compiled, roots))


def _key(compiled: Compiled, entry: Input | Definition) -> _Key:
    written = compiled.linker.sites[entry].document.value
    return written["kind"], written["metadata"]["name"], label_of(compiled, entry)
