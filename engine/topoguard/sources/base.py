"""The side before a change: the files and the config at the revision that `--base` names."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import field, replace
from pathlib import Path

from topoguard.bundle import builtin
from topoguard.bundle.config import Config, find_config
from topoguard.problems import Location, Notice, TopoguardError
from topoguard.records import record
from topoguard.sources.revisions import Checkout, checked_out
from topoguard.yaml.boundary import CONFIG_NAMES
from topoguard.yaml.folders import Exclusion, is_outside
from topoguard.yaml.objects import Manifests


@record(frozen=True)
class Base:
    revision: str
    checkout: Checkout
    # Its paths lead into the copy once that is entered. None if one config serves both sides.
    config: Config | None
    # What could not be copied, or read.
    notices: Sequence[Notice]
    # What was wrong with its files already. Filled in as they are read.
    faults: list[Notice] = field(default_factory=list)

    def with_own_files(self, config: Config) -> Config:
        """With the bundles and keys that the revision has, from any working directory."""

        def place(name: str) -> str:
            path = os.path.abspath(config.folder / name)  # noqa: PTH100
            copied = self.checkout.place_of(path)
            is_copied = not is_outside(os.path.relpath(path, self.checkout.top)) and os.path.exists(copied)  # noqa: PTH110
            return str(copied) if is_copied and name.partition("@")[0] not in builtin.manifests() else name

        spec = config.spec
        bundles = spec.bundles and [
            place(each) if isinstance(each, str) else each.model_copy(update={"ref": place(each.ref)})
            for each in spec.bundles
        ]
        registry = spec.registry.model_copy(update={"public_keys": [*map(place, spec.registry.public_keys)]})
        return replace(
            config,
            spec=spec.model_copy(update={"bundles": bundles, "registry": registry}),
            bases=[*map(self.with_own_files, config.bases)],
        )


@contextmanager
def opened(revision: str, paths: Sequence[str], config: Config) -> Iterator[Base]:
    """Raises TopoguardError."""
    own = Path(os.path.relpath(config.document.file)) if config.document else None
    named = own
    with suppress(TopoguardError):
        named = None if own == find_config(paths) else own
    with checked_out(revision, paths, [*CONFIG_NAMES, *([own.name] if own else [])]) as checkout:
        notices, earlier = list(checkout.notices), None
        is_elsewhere = own is not None and is_outside(os.path.relpath(own, checkout.top))
        with checkout.entered():
            try:
                if checkout.exists and not is_elsewhere and (not named or named.exists()):
                    found = named or find_config(checkout.names)
                    earlier = Config.load(found) if found else Config()
            except TopoguardError as error:
                notices.append(unusable(revision, error))
        yield Base(revision, checkout, earlier, notices)


def unusable(revision: str, error: TopoguardError) -> Notice:
    message = f"the config at {revision} cannot be used, so only the new one applies"
    return Notice("base-config", f"{message}: {error.problems[0].message}")


@record(frozen=True)
class ExcludedByBoth(Exclusion):
    """A change cannot hide a file by excluding it."""

    sides: Sequence[Sequence[Exclusion]] = ()

    def covers(self, name: str, top: str, is_folder: bool = False) -> bool:
        return all(any(each.covers(name, top, is_folder) for each in side) for side in self.sides)


def forgive_excluded(given: Manifests, earlier: Manifests, exclusions: Sequence[Exclusion]) -> None:
    """A file that a change excludes need not be readable, unless it held objects before."""
    held = {os.path.abspath(each.file) for each in earlier.documents}  # noqa: PTH100
    rendered = tuple(f"{os.path.abspath(each)}{os.sep}" for each in earlier.rendered)  # noqa: PTH100

    def counts(where: Location | None) -> bool:
        if not where or (file := os.path.abspath(where.file)) in held or file.startswith(rendered):  # noqa: PTH100
            return True
        return not any(each.covers(where.file, ".") for each in exclusions)

    given.problems = [each for each in given.problems if counts(each.location)]
    given.notices = [each for each in given.notices if counts(each.location)]
    given.excused = [each for each in given.excused if counts(each.location)]
    given.untyped = [pair for pair in given.untyped if not pair[1] or counts(pair[1].location)]
