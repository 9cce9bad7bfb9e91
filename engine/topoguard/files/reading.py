"""From the paths of a command to manifests."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from topoguard.files.manifests import Manifests
from topoguard.files.releases import Release
from topoguard.files.source import Source, read_source
from topoguard.files.walking import Exclusion, Listing, folders_above
from topoguard.problems import Location, Problem, TopoguardError
from topoguard.wording import a_few_of

_MARKERS = {"Chart.yaml", "kustomization.yaml", "kustomization.yml", "Kustomization"}


@dataclass(frozen=True)
class Reading:
    """How to read. Without `renders`, charts and patches are passed over, and bases are read as they are."""

    exclusions: Sequence[Exclusion] = ()
    releases: Sequence[Release] = ()
    # Of the objects that have none.
    namespace: str = ""
    renders: bool = True


def read_manifests(
    paths: Iterable[str],
    reading: Reading | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> Manifests:
    """`progress` gets the files done and their total."""
    paths, reading = list(map(str, paths)), reading or Reading()
    listing = Listing(reading.exclusions)
    for path in paths:
        listing.add(path)
    manifests = Manifests(problems=listing.problems, requested=bool(paths))
    for name in listing.dangling:
        message = f"is a link to {Path(name).readlink()}, which leads nowhere"
        problem = Problem(f"{name} {message}", Location(name), "fix it, or leave it out with --exclude")
        manifests.doubts.append(("dangling-link", problem))
    manifests.notes += [f"excluded {a_few_of(sorted(listing.excluded))}"] * bool(listing.excluded)

    collecting = gc.isenabled()
    gc.disable()  # Nothing read here is garbage, and looking for some is much of the cost of a dump.
    try:
        if _may_need_rendering(listing, paths):
            from topoguard.files.repository import Repository

            repository = Repository(listing, paths, reading.releases, reading.namespace, manifests)
            repository.render() if reading.renders else repository.keep_as_written()
        for done, (name, named) in enumerate(listing.files.items(), 1):
            _read_file(name, named, name in listing.unlisted, manifests, reading.renders)
            if progress:
                progress(done, len(listing.files))
    finally:
        if collecting:
            gc.enable()
    manifests.place(reading.namespace)
    return manifests


def _may_need_rendering(listing: Listing, paths: Sequence[str]) -> bool:
    above = (Path(folder, name) for folder in folders_above(paths) for name in _MARKERS)
    return any(name.rpartition(os.sep)[2] in _MARKERS for name in listing.files) or any(
        map(os.path.isfile, above)
    )


def _read_file(name: str, named: bool, unlisted: bool, manifests: Manifests, traces: bool) -> None:
    manifests.files += 1
    try:
        source = read_source(name)
    except TopoguardError as error:
        manifests.problems += error.problems
        return
    source.unlisted = unlisted
    if source.on_disk or not traces:
        manifests.add(source, named)
    elif source.text.strip():
        _add_piped(source, manifests)
    else:
        problem = Problem(f"{source.name} is empty", Location(source.name), "did the command before it fail?")
        manifests.doubts.append(("empty-input", problem))


def _add_piped(source: Source, manifests: Manifests) -> None:
    """What helm and kustomize print can say where it comes from."""
    first, sources = len(manifests.documents), [source]
    if "\n# Source: " in source.text:
        from topoguard.files.helm import by_template

        sources = list(by_template(source))
    for each in sources:
        manifests.add(each, named=True)
    if "config.kubernetes.io/origin" in source.text:
        from topoguard.files.kustomize import start_of, traced

        manifests.documents[first:] = traced(
            manifests.documents[first:], start_of(manifests.documents[first:])
        )
