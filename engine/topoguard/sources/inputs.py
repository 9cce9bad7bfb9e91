"""What a command is given to read, and the workspace that this makes."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from topoguard.bundle.config import Config
from topoguard.core.snapshot import Snapshot, Source
from topoguard.problems import Problem, TopoguardError
from topoguard.records import record
from topoguard.sources.foreign_files import drop_sample_nodes
from topoguard.sources.known_kinds import KnownKinds
from topoguard.sources.limited_access import LimitedAccess
from topoguard.sources.reading import Reading, read_manifests
from topoguard.sources.releases import releases_of
from topoguard.sources.workspace import Progress, Workspace
from topoguard.wording import a_few_of
from topoguard.yaml.folders import Exclusion, identity
from topoguard.yaml.objects import Manifests

if TYPE_CHECKING:
    from topoguard.sources.base import Base


@record(frozen=True)
class Inputs:
    paths: Sequence[str] = ()
    delete: Sequence[str] = ()
    state: Sequence[str] = ()
    config: Config = field(default_factory=Config)
    exclude: Sequence[str] = ()
    namespace: str = ""
    # The revision at which the paths are the state, and whether they take the place of all state files.
    base: Base | None = None
    prune: bool = False
    # Whether the charts and kustomizations among the paths are rendered.
    renders: bool = True
    # Whether to go on with what the user may see of a cluster.
    makes_do: bool = False
    known: KnownKinds = field(default_factory=KnownKinds)
    # Of the cluster, if there is one.
    kube_version: Callable[[], str] = str

    def read(self, live: Source | None = None, progress: Progress | None = None) -> Workspace:
        if sum("-" in group for group in (self.paths, self.state, self.delete)) > 1:
            raise TopoguardError("standard input (-) can be read only once")
        reading = self._reading()
        for position, release in enumerate(reading.releases):
            if not Path(release.chart, "Chart.yaml").is_file():
                where = self.config.locate(("charts", position, "path"))
                raise TopoguardError(
                    Problem(f"{release.chart} has no Chart.yaml", where, "paths are from this file")
                )
        earlier, removed = self._at_base(progress)
        paths = [path for path in self.paths if path not in removed]
        given = self._given(paths, replace(reading, renders=self.renders), earlier, progress)
        given.requested = bool(self.paths)
        deleted = read_manifests(self.delete, reading, progress=progress)
        stored = read_manifests(self.state, replace(reading, outlines=True), progress=progress)
        stored = _without_files_of(given, stored)
        has_nodes = bool(live) or any(each.outline["kind"] == "Node" for each in stored.documents)
        for side in (given, earlier):
            drop_sample_nodes(side, self.paths, is_all=not has_nodes)
        if given.rendered:
            from topoguard.sources.pairing import pair_namesakes, pair_renamed

            pair_renamed(given, earlier)
            if stored.documents:
                (pair_renamed if self.prune else pair_namesakes)(given, stored)
            _mark_dropped(given, earlier)
        replaced = self._replaced(given, stored, earlier)
        if unlisted := sorted({each.file for each in given.documents if each.source.unlisted}):
            given.note(
                "unlisted", f"no overlay sees these, since no kustomization lists them: {a_few_of(unlisted)}"
            )
        if self.base and earlier.documents:
            given.note(
                "base-deployed",
                f"what {self.base.revision} has is taken to be deployed, so not all its mistakes are "
                "reported; topoguard audit finds those",
            )
        stored.documents += earlier.documents
        stored.untyped += [(document, None) for document, _ in earlier.untyped]
        stored.skipped += [document.file for document, _ in earlier.untyped]
        access = LimitedAccess(live, [given, deleted], stored) if live and self.makes_do else None
        workspace = Workspace.of(given, deleted, stored, live and Snapshot(base=access or live))
        return replace(workspace, replaced=replaced, access=access, known=self.known)

    def read_again(self, earlier: Workspace) -> Workspace:
        """Only the paths, since the state may have come through a pipe."""
        given = read_manifests(self.paths, self._reading())
        drop_sample_nodes(given, self.paths, is_all=not (earlier.live or earlier.state_files.documents))
        return replace(earlier, given=given)

    def _reading(self) -> Reading:
        lists = [
            (self.exclude, "."),
            *((each.spec.exclude, str(self.config.folder)) for each in self.config.layers),
        ]
        exclusions = [Exclusion(patterns, folder) for patterns, folder in lists if patterns]
        return Reading(
            exclusions,
            releases_of(self.config),
            self.namespace,
            known=self.known,
            live_version=self.kube_version,
            kube_version=self.config.kube_version,
            api_versions=self.config.api_versions,
            config_folder=os.path.relpath(self.config.folder),
        )

    def _at_base(self, progress: Progress | None) -> tuple[Manifests, list[str]]:
        """What the paths held then, and those of them that are no more."""
        if self.base is None:
            return Manifests(), []
        # Made out here, where the names of exclusions start.
        reading = replace(self, config=self.base.config or self.config)._reading()
        absent = {path: os.path.relpath(path) for path in self.paths if path and not os.path.lexists(path)}
        with self.base.checkout.entered() as paths:
            # Paths from here now lead into the copy, so the charts get the values that they had.
            releases = reading.releases
            if not self.base.config:
                releases = [replace(each, values=[*filter(os.path.exists, each.values)]) for each in releases]
            earlier = read_manifests(paths, replace(reading, releases=releases), progress=progress)
        self.base.faults.extend([*earlier.notices, *earlier.excused])
        return earlier, [path for path, name in absent.items() if name in paths]

    def _given(
        self, paths: Sequence[str], reading: Reading, earlier: Manifests, progress: Progress | None
    ) -> Manifests:
        if not self.base:
            return read_manifests(paths, reading, progress=progress)
        from topoguard.sources.base import ExcludedByBoth, forgive_excluded

        sides = [
            replace(self, config=self.base.config or self.config)._reading().exclusions,
            reading.exclusions,
        ]
        exclusions = [ExcludedByBoth((), sides=sides)] if all(sides) else []
        given = read_manifests(paths, replace(reading, exclusions=exclusions), progress=progress)
        forgive_excluded(given, earlier, reading.exclusions)
        given.notices += self.base.notices
        return given

    def _replaced(self, given: Manifests, stored: Manifests, earlier: Manifests) -> frozenset[object]:
        """The sources whose objects go unless they are given. What is unreadable is not taken for gone."""
        unread = {os.path.abspath(each.location.file) for each in given.problems if each.location}  # noqa: PTH100
        failed = {os.path.abspath(label) for label in given.unrendered}  # noqa: PTH100
        replaced = {
            each.source
            for each in earlier.documents
            if os.path.abspath(each.source.rendered_by or each.file) not in unread | failed  # noqa: PTH100
        }
        lost = {
            each.location.file for each in earlier.problems if each.location
        } | earlier.unrendered - given.unrendered
        if self.base and lost:
            given.note(
                "base-unreadable",
                f"taken as new, since at {self.base.revision} they cannot be read: {a_few_of(sorted(lost))}",
            )
        if self.prune and not given.is_whole:
            given.note("not-pruned", "nothing is pruned, since not all that was given could be read")
        elif self.prune:
            replaced.update(each.source for each in stored.documents)
        return frozenset(replaced)


def _mark_dropped(given: Manifests, earlier: Manifests) -> None:
    """A file that an overlay no longer lists has not become a manifest for all."""
    overlays = [f"{Path(label.partition(' (')[0]).absolute()}{os.sep}" for label in given.rendered]
    used = {Path(each.file).absolute() for each in earlier.documents if each.source.cluster is not None}
    for source in {each.source for each in given.documents if each.source.on_disk}:
        if (file := Path(source.name).absolute()) in used and str(file).startswith(tuple(overlays)):
            source.unlisted = True


def _without_files_of(given: Manifests, stored: Manifests) -> Manifests:
    """A file is never its own stored object: every fault in it would count as an old one."""

    def files(manifests: Manifests) -> dict[str, object]:
        names = {each.file for each in manifests.documents if each.source.on_disk or each.source.rendered_by}
        return {name: identity(name) for name in names}

    taken = (
        {identity(name) for name in {each.file for each in given.documents}} if stored.documents else set()
    )
    own = {name for name, which in files(stored).items() if which in taken} if taken else set()
    if own:
        stored.documents = [each for each in stored.documents if each.file not in own]
        stored.note(
            "given-twice", f"left out of the state, since they are given too: {a_few_of(sorted(own))}"
        )
    return stored
