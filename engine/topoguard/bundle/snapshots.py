"""Linked rules, kept on disk between runs. A snapshot that is stale, damaged or absent only costs time."""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zlib import crc32

from topoguard.bundle import builtin
from topoguard.bundle.looking import Grounds
from topoguard.bundle.plugin import Plugin
from topoguard.bundle.settings import Settings
from topoguard.bundle.sources import read_documents
from topoguard.cel import cache
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Source
from topoguard.kube.fields import FieldPath
from topoguard.kube.schema import Schema
from topoguard.problems import Location
from topoguard.yaml.documents import Document

if TYPE_CHECKING:
    from topoguard.bundle.load import Loader

# Each takes about 3 MB, so there are only so many places for them.
_PLACES = 32


class Rules:
    """Those of some settings. Only built-in bundles have snapshots."""

    def __init__(self, settings: Settings, plugins: Sequence[Plugin], borrowed: Sequence[str] = ()) -> None:
        self._settings, self._plugins, self._borrowed = settings, plugins, borrowed
        self._has_stored = False

    @cached_property
    def loader(self) -> Loader:
        from topoguard.bundle.load import Loader

        return Loader(self._settings, self._plugins, self._borrowed)

    def over(self, source: Source, followed: Sequence[Source] = ()) -> RuleSet:
        """As `load` gives them."""
        if self._kept and self._kept[1].hold(source, followed or [source]):
            return self._kept[0]
        compiled, grounds = self.loader.with_grounds(source, followed)
        if self._key and not self._has_stored:
            self._has_stored = True
            cache.write(self._place, _pickled(self._key) + _pickled((compiled.rules, grounds)))
        return compiled.rules

    @cached_property
    def _kept(self) -> tuple[RuleSet, Grounds] | None:
        key, data = _pickled(self._key), self._key and cache.read(self._place)
        if not (data and data.startswith(key)):
            return None
        kept: tuple[RuleSet, Grounds] = pickle.loads(memoryview(data)[len(key) :])
        return kept

    @cached_property
    def _key(self) -> str:
        settings = self._settings
        wanted = [(each.ref, each.active) for each in settings.wanted()]
        if not all(ref.partition("@")[0] in builtin.manifests() for ref, _ in wanted):
            return ""
        documents = (each.document for each in settings.config.layers)
        configs = [(each.file, each.source.text) for each in documents if each]
        chosen = settings.refs, wanted, self._borrowed, settings.params, settings.feature_gates
        return ascii((builtin.stamp(), configs, chosen))

    @property
    def _place(self) -> bytes:
        return b"rules %d" % (crc32(self._key.encode()) % _PLACES)


class _Unread:
    """Stands for the document of a built-in rule, which is wanted only to say where the rule is."""

    def __init__(self, file: str, start: int) -> None:
        self._file, self._start = file, start

    def locate(self, path: FieldPath) -> Location:
        return next(
            each for each in read_documents(Path(self._file)) if each.piece.start == self._start
        ).locate(path)


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is Document:
            return _Unread, (obj.file, obj.piece.start)
        # There are thousands, and this is the quickest way to make one.
        if type(obj) is Schema:
            return Schema, tuple(getattr(obj, each.name) for each in fields(obj))
        return NotImplemented


def _pickled(value: object) -> bytes:
    """So a function that a built-in bundle calls is never a lambda or a closure."""
    _Pickler(written := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return written.getvalue()
