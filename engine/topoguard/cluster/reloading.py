"""Loading the config and bundles as one consistent set of files, and noticing when those change."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from topoguard.bundle import builtin
from topoguard.bundle.compiler import Compiled
from topoguard.bundle.config import DEFAULT_CONFIG, Config
from topoguard.bundle.selection import Wanted
from topoguard.bundle.sources import Bundle
from topoguard.files import find_files
from topoguard.loading import Settings
from topoguard.problems import TopoguardError

_POLL_SECONDS = 0.5

# A swap of a ConfigMap volume's ..data link shows as new inodes.
_Stamps = dict[Path, tuple[int, int, int]]


class Sources:
    def __init__(self, settings: Settings, config: Path | None, load: Callable[[Settings], Compiled]) -> None:
        self._settings, self._load = settings, load
        # A config that was there and is gone is an error, not a return to the defaults.
        self._config = config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
        self._roots = {config or DEFAULT_CONFIG, *_named_paths(settings)}
        self._stamps: _Stamps = {}

    def load(self) -> tuple[Settings, Compiled]:
        """Starts again if a file changes meanwhile, so that old and new are never mixed. It blocks."""
        while True:
            self._stamps = _stamp(self._roots)
            try:
                settings = replace(self._settings, config=Config.load(self._config))
                self._roots.update(_named_paths(settings))
                compiled = self._load(settings)
            except TopoguardError as error:
                self._roots.update(Path(each.location.file) for each in error.problems if each.location)
                if _stamp(self._roots) == self._stamps:
                    raise
                continue
            selection = compiled.selection
            self._roots.update(
                path for bundle in selection.bundles + selection.gated_off for path in _paths(bundle)
            )
            if _stamp(self._roots) == self._stamps:
                return settings, compiled

    async def changed(self) -> None:
        """Returns once the files differ from those last loaded, and have stopped changing."""
        previous = self._stamps
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            current = await asyncio.to_thread(_stamp, tuple(self._roots))
            if current == previous != self._stamps:
                return
            previous = current


def _named_paths(settings: Settings) -> Iterator[Path]:
    config = settings.config
    listed = [entry if isinstance(entry, str) else entry.ref for entry in config.spec.bundles or ()]
    wanted = [Wanted(ref) for ref in settings.refs] or [Wanted(ref, config.folder) for ref in listed]
    return (each.path for each in wanted if each.path)


def _paths(bundle: Bundle) -> Iterator[Path]:
    if not builtin.includes(bundle):
        yield from (bundle.folder / entry for entry in bundle.spec.policies)
        for document in filter(None, (bundle.manifest, *bundle.documents)):
            # A document of an archive is named as if the archive were a folder.
            yield from [
                path for path in (Path(document.file), *Path(document.file).parents) if path.is_file()
            ][:1]


def _stamp(roots: Iterable[Path]) -> _Stamps:
    stamps = {}
    for root in roots:
        with suppress(OSError, TopoguardError):
            for file in find_files(root) if root.is_dir() else [root]:
                status = file.stat()
                stamps[file.absolute()] = status.st_ino, status.st_mtime_ns, status.st_size
    return stamps
