"""The objects that a run is about: those given, those to delete, and those that exist already."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import field, replace
from functools import partial
from typing import TYPE_CHECKING

from topoguard.bundle import builtin
from topoguard.bundle.meeting import met_by
from topoguard.bundle.settings import Settings
from topoguard.bundle.snapshots import Rules
from topoguard.core.engine import Engine
from topoguard.core.rules import RuleSet
from topoguard.core.snapshot import Snapshot, Source
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Query, Ref, maturity, ref_of
from topoguard.placement import PLACEMENT, PLAIN
from topoguard.plugins import PLUGINS
from topoguard.problems import PASSED_OVER, Notice, Problem
from topoguard.records import record
from topoguard.sources.deployers import tool_by_which
from topoguard.sources.known_kinds import KnownKinds
from topoguard.sources.limited_access import LimitedAccess
from topoguard.wording import a_few_of
from topoguard.yaml.documents import Document
from topoguard.yaml.objects import Manifests

if TYPE_CHECKING:
    from topoguard.bundle.compiler import Compiled

Progress = Callable[[int, int], None]


@record(frozen=True)
class Workspace:
    given: Manifests
    deleted: Manifests
    state_files: Manifests
    # The state files, over the cluster if there is one.
    state: Source
    live: Source | None = None
    access: LimitedAccess | None = None
    # Whether configuration has been looked for where no kind names it.
    recognized: bool = False
    # Further changes, which no file holds: objects as they become, and those that go.
    edited: Sequence[Json] = ()
    evicted: Sequence[Json] = ()
    # The sources of the state whose objects are deleted unless they are given.
    replaced: frozenset[object] = frozenset()
    # In one of several clusters: what is given and in view but not judged, and the sources that others judge.
    beside: Manifests = field(default_factory=Manifests)
    elsewhere: Container[object] = frozenset()
    # In an overlay: all clusters as one, and the deletions from other files that are judged here too.
    whole: Workspace | None = None
    lost: frozenset[Document] = frozenset()
    # Whether its objects were judged before, beside others; and a name for those that they are beside now.
    repeats: bool = False
    company: str = ""
    # The same for all turns of a cluster in which files disagree on an object, and none is known to be right.
    guess: object = None
    known: KnownKinds = field(default_factory=KnownKinds)
    # Shared by all clusters of a run, so that rules are compiled once.
    loaders: dict[object, tuple[Settings, Rules]] = field(default_factory=dict)
    # By the id of some documents or a cluster: that, so that nothing else gets the id, and the bundles met.
    searched: dict[int, tuple[object, list[str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Manifests, deleted: Manifests, stored: Manifests, live: Source | None) -> Workspace:
        return cls(given, deleted, stored, Snapshot(_outlines(stored), base=live), live)

    @classmethod
    def of_cluster(cls, cluster: Source) -> Workspace:
        return cls.of(Manifests(), Manifests(), Manifests(), Snapshot(base=cluster))

    @property
    def everything(self) -> Source:
        """All objects in view, which is what a bundle's version is detected from."""
        merged = Snapshot(_values(self.deleted, self.beside, self.given), base=self.state)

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
    def notices(self) -> list[Notice]:
        sides = (self.given, self.deleted, self.state_files)
        notices = list(dict.fromkeys(each for side in sides for each in side.notices))
        names: dict[str, set[str]] = {}
        for reason, some in (each for side in sides for each in side.passed_over.items()):
            names.setdefault(reason, set()).update(some)
        parts = [f"{reason}: {a_few_of(sorted(some))}" for reason, some in names.items()]
        return [*notices, Notice(PASSED_OVER, "; ".join(parts))] if parts else notices

    @property
    def excused(self) -> list[Notice]:
        """What was not rendered, and fails only a strict run."""
        return list(dict.fromkeys([*self.given.excused, *self.deleted.excused, *self.state_files.excused]))

    def judges(self, document: Document | None) -> bool:
        return not document or document.source not in self.elsewhere or document in self.lost

    def judged(self, manifests: Manifests) -> list[Document]:
        return list(filter(self.judges, manifests.documents)) if self.elsewhere else manifests.documents

    def pruned(self, rules: RuleSet) -> Workspace:
        """With the deletions that follow from what is given. The rules know which kinds have a namespace."""
        if not self.replaced:
            return self
        view = Engine(rules).view

        def identity(obj: Json) -> Ref:
            ref = ref_of(view.placed(obj))
            return ref._replace(namespace=ref.namespace or "default")

        def replaced_in(workspace: Workspace) -> dict[Ref, Document]:
            documents = workspace.state_files.documents
            return {identity(each.value): each for each in documents if each.source in self.replaced}

        kept = set(map(identity, _values(self.beside, self.given, self.deleted)))
        gone = {ref: each for ref, each in replaced_in(self).items() if ref not in kept}
        keeper = partial(tool_by_which, "kept", given=(self.whole or self).given.documents)
        stays = {ref: tool for ref, each in gone.items() if (tool := keeper(each))}
        left = [
            f"{ref_of(gone[ref].value)} ({tool})" for ref, tool in stays.items() if self.judges(gone[ref])
        ]
        gone = {ref: each for ref, each in gone.items() if ref not in stays}
        own = list(filter(self.judges, gone.values()))
        moved, borrowed = [], []
        if self.whole:
            # An overlay also loses what has moved into another, and what it took from one that dropped it.
            anywhere = set(map(identity, _values(self.whole.given)))
            known = anywhere.union(map(identity, _values(self.state_files)))
            moved = [each for ref, each in gone.items() if ref in anywhere and not self.judges(each)]
            borrowed = [
                each
                for ref, each in replaced_in(self.whole).items()
                if ref not in known and not each.source.unlisted and not keeper(each)
            ]
        lost = [each for each in moved + borrowed if view.resource(each.value).scope == "Cluster"]
        borrowed = [each for each in borrowed if each in lost]
        names = [str(ref_of(each.value)) for each in own + [each for each in moved if each in lost]]
        notices = list(self.deleted.notices)
        if left:
            notices.append(
                Notice("kept", f"no longer given, but marked to stay in the cluster: {a_few_of(left)}")
            )
        if names:
            notices.append(
                Notice("deleted", f"checked as deleted, at the lines that they had: {a_few_of(names)}")
            )
        return replace(
            self,
            deleted=replace(self.deleted, documents=self.deleted.documents + own + lost, notices=notices),
            state_files=replace(self.state_files, documents=borrowed + self.state_files.documents),
            state=Snapshot([each.value for each in borrowed], base=self.state) if borrowed else self.state,
            evicted=[*self.evicted, *(each.value for each in gone.values() if not self.judges(each))],
            lost=frozenset(lost),
            replaced=frozenset(),
        )

    @property
    def documents(self) -> list[Document]:
        """Of two that define one object, the later counts."""
        return [*self.state_files.documents, *self.beside.documents, *self.given.documents]

    def rules(self, settings: Settings, places: bool = False) -> RuleSet:
        """Parameters follow the given objects, or else the state as the change leaves it."""
        return self._rules_for(settings, places).over(self.everything, self._followed())

    def rules_before(self, settings: Settings, places: bool) -> RuleSet:
        """As the state alone has them."""
        return self._rules_for(settings, places).over(self.state)

    def load(self, settings: Settings, places: bool = False) -> Compiled:
        """The same `rules`, with how they were put together."""
        return self._rules_for(settings, places).loader.load(self.everything, self._followed())

    def _followed(self) -> list[Source]:
        return [Snapshot(_values(self.beside, self.given)), self._proposed()]

    def met(self, in_cluster: bool = False) -> list[str]:
        """The bundles that its files turn on, and if asked those that its cluster does."""
        met = set[str]()
        for manifests in (self.state_files, self.beside, self.given, self.deleted):
            met.update(self._met_in(manifests.documents, (each.outline for each in manifests.documents)))
        if in_cluster and self.live:
            met.update(self._met_in(self.live, (), self.live))
        return [name for name in builtin.specs() if name in met]

    def _met_in(self, place: object, objects: Iterable[Json], cluster: Source | None = None) -> list[str]:
        if id(place) not in self.searched:
            self.searched[id(place)] = place, met_by(objects, cluster)
        return self.searched[id(place)][1]

    def _rules_for(self, settings: Settings, places: bool) -> Rules:
        """With the bundles that it meets. `places` is for a run that asks about placement itself."""
        met = self.met(in_cluster=not settings.names_bundles)
        is_plain = places or PLAIN in met or (self.live and not self.given.requested)
        borrowed = [PLACEMENT] * places + [PLAIN] * bool(is_plain)
        chosen = repr([settings.refs, settings.params, settings.feature_gates])
        if (key := (id(settings.config), chosen, *met, *borrowed)) not in self.loaders:
            joined = replace(settings, met=[each for each in met if each != PLAIN])
            # The settings are kept, so that no other config gets that id.
            self.loaders[key] = settings, Rules(joined, PLUGINS, borrowed)
        return self.loaders[key][1]

    def engine(self, rules: RuleSet) -> Engine:
        return Engine(rules, state=self._proposed())

    def _proposed(self) -> Snapshot:
        stored, gone = (
            [*_values(self.beside, self.given), *self.edited],
            [*_values(self.deleted), *self.evicted],
        )
        return Snapshot.proposing(self.state, stored, gone)


def _no_earlier_than(api_version: str | None, obj: Json) -> Json:
    later = api_version and maturity(api_version) > maturity(obj["apiVersion"])
    return {**obj, "apiVersion": api_version} if later else obj


def _outlines(*groups: Manifests) -> list[Json]:
    return [document.outline for manifests in groups for document in manifests.documents]


def _values(*groups: Manifests) -> list[Json]:
    return [document.value for manifests in groups for document in manifests.documents]
