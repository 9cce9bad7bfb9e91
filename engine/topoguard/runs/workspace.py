"""The objects that a run is about: those given, those to delete, and those that exist already."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from topoguard.bundle.compiler import Compiled
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot, Source
from topoguard.engine import Engine
from topoguard.fields import Json
from topoguard.files import Document, Manifests, read_manifests
from topoguard.kinds import Query, maturity, ref_of
from topoguard.loading import Settings, load
from topoguard.problems import Problem, TopoguardError

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Workspace:
    given: Manifests
    deleted: Manifests
    state_files: Manifests
    # The state files, over the cluster if there is one.
    state: Source
    live: Source | None = None
    # Whether configuration has been looked for where no kind names it.
    recognized: bool = False
    # Further changes, which no file holds: objects as they become, and those that go.
    edited: Sequence[Json] = ()
    evicted: Sequence[Json] = ()

    @classmethod
    def read(
        cls,
        paths: Sequence[str] = (),
        state: Sequence[str] = (),
        delete: Sequence[str] = (),
        live: Source | None = None,
        progress: Progress | None = None,
    ) -> Workspace:
        if sum("-" in group for group in (paths, state, delete)) > 1:
            raise TopoguardError("standard input (-) can be read only once")
        given, deleted, stored = (
            read_manifests(group, progress=progress) for group in (paths, delete, state)
        )
        cluster = Snapshot(base=live) if live else None
        return cls(given, deleted, stored, Snapshot(_values(stored), base=cluster), cluster)

    @property
    def everything(self) -> Source:
        """All objects in view, which is what a bundle's version is detected from."""
        merged = Snapshot(_values(self.deleted) + _values(self.given), base=self.state)

        # A manifest in an earlier version does not hide that the cluster has a later one.
        def in_latest_versions(query: Query) -> Iterable[Json] | None:
            stored = {ref_of(obj): obj["apiVersion"] for obj in self.state(query) or ()}
            found = merged(query)
            return found and [_no_earlier_than(stored.get(ref_of(obj)), obj) for obj in found]

        return in_latest_versions

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys([*self.given.problems, *self.deleted.problems, *self.state_files.problems]))

    @property
    def documents(self) -> list[Document]:
        """Of two that define one object, the later counts."""
        return [*self.state_files.documents, *self.given.documents]

    def load(self, settings: Settings, places: bool = False) -> Compiled:
        """Parameters follow the given objects, or else the state as the change leaves it."""
        return load(settings, self.everything, places, [Snapshot(_values(self.given)), self._proposed()])

    def engine(self, rules: RuleSet) -> Engine:
        return Engine(rules, state=self._proposed())

    def _proposed(self) -> Snapshot:
        stored, gone = [*_values(self.given), *self.edited], [*_values(self.deleted), *self.evicted]
        return Snapshot.proposing(self.state, stored, gone)


def _no_earlier_than(api_version: str | None, obj: Json) -> Json:
    later = api_version and maturity(api_version) > maturity(obj["apiVersion"])
    return {**obj, "apiVersion": api_version} if later else obj


def _values(manifests: Manifests) -> list[Json]:
    return [document.value for document in manifests.documents]
