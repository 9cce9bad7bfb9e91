"""One workspace for each cluster that the overlays and releases make. What is in none is in all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from topoguard.core.snapshot import Snapshot
from topoguard.kube.kinds import OWN_KINDS, Ref, ref_of
from topoguard.records import record
from topoguard.sources.rivals import Group, Rivals
from topoguard.sources.workspace import Workspace
from topoguard.wording import a_few_of
from topoguard.yaml.documents import Document
from topoguard.yaml.objects import Manifests


def clusters(whole: Workspace) -> list[Workspace]:
    """Where what an object sees is defined in several ways, it is judged with each of them."""
    stored = whole.state_files.documents
    subjects = whole.given.documents if whole.given.requested or whole.deleted.requested else stored
    subjects = [*subjects, *(each for each in stored if each.source in whole.replaced)]
    named = _names(subjects)
    others = set(_names(stored)).difference(named)
    if len(named) < 2 and not (named and (others or any(each.source.unlisted for each in subjects))):
        return list(_with_each_definition(whole))
    parts = _Splitter(whole, subjects, named).parts()
    return [each for part in parts for each in _with_each_definition(part)]


def count_clusters(whole: Workspace) -> int:
    """How many there are that cannot be one."""
    if len(names := _names(whole.documents)) < 2:
        return 1
    return len(Rivals(names, [_by_name(whole.documents)], whole.known).clusters)


@record(frozen=True)
class _AllBut:
    """A set for each cluster would grow with the square of their number."""

    everything: Collection[object]
    own: Collection[object]

    def __contains__(self, item: object) -> bool:
        return item in self.everything and item not in self.own


class _Splitter:
    def __init__(self, whole: Workspace, subjects: Sequence[Document], named: Sequence[str]) -> None:
        self._whole = whole
        self._sides = [_by_name(whole.given.documents), _by_name(whole.state_files.documents)]
        self._subjects, self._sources = _by_name(subjects), {each.source for each in subjects}
        self._rivals = Rivals(named, self._sides, whole.known)
        self._foreign = [name for name in self._sides[1] if name is not None and name not in self._subjects]
        self._is_first = True

    def parts(self) -> Iterator[Workspace]:
        whole, rivals = self._whole, self._rivals
        if None in self._subjects or whole.deleted.documents or whole.given.untyped:
            yield from self._common([None], rivals.shared)
        if rivals.shared:
            yield from self._common(rivals.shared, [None])
        for cluster in rivals.clusters:
            for turn, company in enumerate(rivals.company(cluster)):
                part = self._part(cluster, [None, *rivals.shared, *company])
                yield replace(part, whole=whole, repeats=turn > 0, company=_label(part, company))

    def _common(self, own: Sequence[str | None], seen: Sequence[str | None]) -> Iterator[Workspace]:
        """What is in all clusters sees as many of them at once as agree with each other."""
        rivals, known = self._rivals, self._whole.known
        setup = {
            (side, ref_of(each.value)): each
            for group in rivals.clusters
            for side, each in rivals.setup_of(group)
        }
        stored = [each for name in own for each in self._sides[1].get(name, ())]
        held = [
            *(each for name in own for each in self._sides[0].get(name, ())),
            *stored,
            *self._whole.deleted.documents,
        ]
        has_setup = any(known.is_setup(each.value) for each in held)
        # What has moved into some cluster is not gone.
        refs = {ref_of(each.value) for each in stored}
        setup |= {
            (0, ref): each
            for each in self._whole.given.documents
            if each.source.cluster not in own and (ref := ref_of(each.value)) in refs
        }
        met = set()
        for turn, pack in enumerate(rivals.packs(rivals.clusters)):
            definitions = frozenset(repr((side, each.value)) for side, each in rivals.setup_of(pack))
            if definitions in met and not has_setup:
                continue
            part = self._part(own, [*seen, *pack], setup)
            if definitions in met:
                # Only the workloads differ from an earlier turn, and that is nothing to other workloads.
                given = part.given.documents
                rest = [each for each in given if not known.is_setup(each.value)]
                judged = [each for each in given if known.is_setup(each.value)]
                beside = replace(part.beside, documents=[*part.beside.documents, *rest])
                part = replace(part, given=replace(part.given, documents=judged), beside=beside)
            met.add(definitions)
            yield replace(part, repeats=turn > 0, company=_label(part, pack))

    def _part(
        self,
        own: Sequence[str | None],
        seen: Sequence[str | None],
        spare: dict[tuple[int, Ref], Document] | None = None,
    ) -> Workspace:
        """It judges `own`. Of the `spare` objects it sees those that nothing else in view defines."""
        whole, is_plain, is_first = self._whole, None in own, self._is_first
        self._is_first = False

        def documents(side: int, names: Iterable[str | None]) -> list[Document]:
            found = (each for name in names for each in self._sides[side].get(name, ()))
            return [each for each in found if is_plain or not each.source.unlisted]

        def only(manifests: Manifests, kept: list[Document]) -> Manifests:
            # What could not be read, and the counts, are reported once.
            return replace(
                manifests if is_first else Manifests(requested=manifests.requested), documents=kept
            )

        # An overlay of the state that has a counterpart belongs to that alone, which sees no other.
        is_paired = not is_plain and any(each.source not in whole.replaced for each in documents(1, own))
        given, beside = documents(0, own), documents(0, seen)
        stored = documents(1, [*(() if is_paired else self._foreign), *seen, *own])
        if spare:
            present = {
                (side, ref_of(each.value))
                for side, some in enumerate([given + beside, stored])
                for each in some
            }
            for side, some in enumerate([beside, stored]):
                some[:0] = [each for key, each in spare.items() if key[0] == side and key not in present]
        state = only(whole.state_files, stored)
        return replace(
            whole,
            given=only(whole.given, given),
            deleted=only(whole.deleted, whole.deleted.documents if is_plain else []),
            state_files=state,
            state=Snapshot([each.value for each in stored], base=whole.live),
            beside=Manifests(beside, requested=whole.given.requested),
            evicted=[] if is_plain else [each.value for each in whole.deleted.documents],
            elsewhere=_AllBut(
                self._sources, {each.source for name in own for each in self._subjects.get(name, ())}
            ),
        )


def _with_each_definition(part: Workspace) -> Iterator[Workspace]:
    """Of two files that define one topology the later counts, so each gets a turn."""
    rendered = [each for each in part.state_files.documents if each.source.cluster is not None]
    rivals: dict[Ref, list[Document]] = {}
    for documents in ([each for each in rendered if each.source not in part.replaced], part.given.documents):
        by_ref: dict[Ref, list[Document]] = {}
        for each in documents:
            if (ref := ref_of(each.value)).kind.group not in OWN_KINDS:
                by_ref.setdefault(ref, []).append(each)
        rivals |= by_ref
    own = {ref_of(each.value) for each in part.given.documents} if part.beside.documents else set()
    for each in part.beside.documents:
        if (
            each.source.cluster is None
            and (ref := ref_of(each.value)) not in own
            and ref.kind.group not in OWN_KINDS
        ):
            rivals.setdefault(ref, []).append(each)
    choices = {
        ref: distinct
        for ref, alike in rivals.items()
        if len({each.source for each in alike}) > 1
        and len(distinct := list({repr(each.value): each for each in reversed(alike)}.values())) > 1
        and part.known.is_setup(alike[0].value)
    }
    if choices:
        part = replace(part, guess=object(), company=_names_of(each[0] for each in choices.values()))
    yield part
    for turn in range(1, max(map(len, choices.values()), default=0)):
        chosen = [each[turn % len(each)] for each in choices.values()]
        dropped = {each for ref in choices for each in rivals[ref]}.difference(chosen)
        # What they were before the change goes with them.
        earlier = {(ref_of(each.value), each.source.rendered_by, each.file) for each in dropped}
        given, beside, stored = (
            replace(
                Manifests(requested=manifests.requested),
                documents=[
                    each
                    for each in manifests.documents
                    if each in chosen
                    or (ref_of(each.value), each.source.rendered_by, each.file) not in earlier
                ],
            )
            for manifests in (part.given, part.beside, part.state_files)
        )
        yield replace(
            part,
            given=given,
            beside=beside,
            state_files=stored,
            state=Snapshot([each.value for each in stored.documents], base=part.live),
            repeats=True,
            company=_names_of(chosen),
        )


def _label(part: Workspace, company: Group) -> str:
    """Of those that bring what workloads are judged by, or else of all."""
    names = set(company)
    documents = [each for each in part.beside.documents if each.source.cluster in names]
    telling = [each for each in documents if part.known.is_setup(each.value)] or documents
    return _names_of(telling)


def _names_of(documents: Iterable[Document]) -> str:
    return a_few_of(sorted({each.source.rendered_by or each.file for each in documents}))


def _names(documents: Iterable[Document]) -> list[str]:
    return list(dict.fromkeys(name for each in documents if (name := each.source.cluster) is not None))


def _by_name(documents: Iterable[Document]) -> dict[str | None, list[Document]]:
    found: dict[str | None, list[Document]] = {}
    for each in documents:
        found.setdefault(each.source.cluster, []).append(each)
    return found
