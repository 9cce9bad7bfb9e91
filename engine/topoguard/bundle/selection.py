"""From references such as `name@3` or a path to bundles, with all that they extend and use."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path
from typing import NamedTuple

from topoguard.bundle import builtin
from topoguard.bundle.sources import Bundle, Faulty, load_bundle
from topoguard.bundle.versions import satisfies
from topoguard.problems import Location, Notice, Problem, TopoguardError, choices, in_file_order
from topoguard.records import record
from topoguard.version import __version__

OCI = "oci://"
_NEW_DIGEST = "its rules change with topoguard: pin the new digest, as in CHANGELOG.md under Pins"


class Pulled(NamedTuple):
    """A bundle from a registry."""

    bundle: Bundle
    # Its reference with the digest of the artifact, which is not the bundle's own.
    pinned: str
    archive: bytes
    # The name and text of a file that, beside a config, makes the registry needless.
    copy: tuple[str, str]
    note: str


class Detection(NamedTuple):
    """Whether a bundle's `detect` expression holds, and whether it had any object to go by."""

    holds: bool
    saw_objects: bool


@record(frozen=True)
class Wanted:
    """A reference, the folder that a path in it starts from, and what it is pinned to."""

    ref: str
    folder: Path = Path()
    version: str = ""
    digest: str = ""
    locate: Callable[[], Location | None] = lambda: None
    # False for one that is wanted only for its libraries.
    active: bool = True

    def problem(self, message: str, hint: str = "") -> TopoguardError:
        return TopoguardError(Problem(message, self.locate(), hint))

    @property
    def path(self) -> Path | None:
        """A built-in name wins over a folder of that name, which `./` reaches."""
        path = self.folder / self.ref
        is_builtin = self.ref.partition("@")[0] in builtin.manifests()
        return None if is_builtin or self.is_remote or not os.path.exists(path) else path  # noqa: PTH110 (never raises)

    @property
    def is_remote(self) -> bool:
        return self.ref.startswith(OCI)

    @property
    def unpinned(self) -> str:
        """What it names, without a version, tag or digest."""
        return os.path.realpath(self.path) if self.path else re.sub(r"(:[^/@]*)?(@.*)?$", "", self.ref)

    def accepts(self, *versions: str) -> bool:
        """Any of them."""
        ranges = (self.version, "" if self.path or self.is_remote else self.ref.partition("@")[2])
        try:
            return any(all(satisfies(version, wanted) for wanted in ranges) for version in versions)
        except ValueError as error:
            raise self.problem(str(error)) from None


@record()
class Selection:
    """`bundles` come after those they build on. Only the `active` ones' policies are evaluated."""

    bundles: list[Bundle] = field(default_factory=list)
    active: set[Bundle] = field(default_factory=set)
    gated_off: list[Bundle] = field(default_factory=list)
    # Each `detect` expression that was tried, and whether it held.
    detected: dict[Bundle, bool] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    # Faults in the bundles' form, which compiling reports together with its own.
    problems: list[Problem] = field(default_factory=list)
    # By their references as written.
    pulled: dict[str, Pulled] = field(default_factory=dict)


def select(
    wanted: Sequence[Wanted],
    gates: Mapping[str, bool],
    detects: Callable[[Bundle], Detection],
    pull: Callable[[str], Pulled],
) -> Selection:
    selector = _Selector(gates, detects, pull)
    try:
        return selector.select(wanted)
    except TopoguardError as error:
        raise TopoguardError(in_file_order(selector.selection.problems + error.problems)) from None


class _Selector:
    def __init__(
        self, gates: Mapping[str, bool], detects: Callable[[Bundle], Detection], pull: Callable[[str], Pulled]
    ) -> None:
        self._gates, self._detects, self._pull = gates, detects, pull
        self.selection = Selection()
        self._named: dict[str, Bundle] = {}
        self._loaded: dict[Path, Bundle] = {}

    def select(self, wanted: Sequence[Wanted]) -> Selection:
        # An edited copy takes a built-in's place wherever it stands in the list. Faults are told below.
        for entry in wanted:
            if entry.is_remote:
                self._pulled(entry)
            with suppress(TopoguardError):
                if entry.path or entry.is_remote:
                    self._resolve(entry)
        if problems := [problem for entry in wanted for problem in self._settle_explicit(entry, ())]:
            raise TopoguardError(problems)
        for entry in wanted:
            self._include(self._resolve(entry), entry.active, ())
        return self.selection

    def _settle_explicit(self, wanted: Wanted, above: tuple[Bundle, ...]) -> Iterator[Problem]:
        """Paths and versions go first, so that a bare name elsewhere means the same bundle."""
        if not (wanted.path or wanted.version or "@" in wanted.ref or "/" in wanted.ref):
            return
        try:
            bundle = self._resolve(wanted)
        except TopoguardError as error:
            yield from error.problems
            return
        for needed, _ in named_by(bundle) if bundle not in above else ():
            yield from self._settle_explicit(needed, (*above, bundle))

    def _include(self, bundle: Bundle, active: bool, above: tuple[Bundle, ...]) -> None:
        selection, gate = self.selection, bundle.spec.feature_gate
        if bundle in above:
            chain = " -> ".join(link.name for link in (*above, bundle))
            raise TopoguardError(Problem(f"bundles build on each other: {chain}", bundle.locate(("spec",))))
        if gate and not self._gates.get(gate):
            if bundle not in selection.gated_off:
                selection.gated_off.append(bundle)
                self._tell("gated-off", f"{bundle.name} is off: turn it on with --feature-gates {gate}=true")
            return
        for needed, extended in named_by(bundle):
            self._include(self._resolve(needed), active and extended, (*above, bundle))
        if bundle not in selection.bundles:
            selection.bundles.append(bundle)
        if active:
            selection.active.add(bundle)

    def _resolve(self, wanted: Wanted) -> Bundle:
        if wanted.is_remote:
            bundle = _runnable(self._pulled(wanted))
        elif path := wanted.path:
            bundle = self._load(path)
        else:
            bundle = self._named.get(wanted.ref.partition("@")[0]) or self._built_in(wanted)
        # Loose policies take their file's name, which nobody chose and so cannot clash.
        first = self._named.setdefault(bundle.name, bundle) if bundle.manifest else bundle
        if first.digest != bundle.digest:
            raise wanted.problem(f"two different bundles are called {bundle.name}", "select only one of them")
        version, asked = bundle.spec.version, f"{wanted.ref} {wanted.version}".strip()
        if not wanted.accepts(*_answered_by(bundle)):
            raise wanted.problem(f"{asked} is asked for, but the one selected is version {version}")
        if wanted.digest and wanted.digest != bundle.digest:
            hint = _NEW_DIGEST if builtin.includes(bundle) else ""
            raise wanted.problem(f"{bundle.name} is pinned to {wanted.digest}, but is {bundle.digest}", hint)
        if not wanted.accepts(version):
            self._tell(
                "superseded",
                f"took {bundle.name}@{version}, which supersedes the one that is pinned",
                bundle.name,
            )
        return first

    def _pulled(self, wanted: Wanted) -> Bundle:
        selection = self.selection
        if wanted.ref not in selection.pulled:
            try:
                pulled = selection.pulled[wanted.ref] = self._pull(wanted.ref)
            except TopoguardError as error:
                raise TopoguardError(
                    replace(each, location=each.location or wanted.locate()) for each in error.problems
                ) from None
            if pulled.note:
                self._tell("pulled", pulled.note)
        return selection.pulled[wanted.ref].bundle

    def _built_in(self, wanted: Wanted) -> Bundle:
        name = wanted.ref.partition("@")[0]
        manifests = builtin.manifests().get(name)
        if not manifests:
            hint = choices(name, builtin.manifests(), "built in")
            raise wanted.problem(f"'{wanted.ref}' is neither a built-in bundle nor a file or folder", hint)
        versions = manifests.values()
        candidates = [path for path in manifests if wanted.accepts(*builtin.releases_up_to(manifests[path]))]
        if not candidates:
            raise wanted.problem(f"{name} has no such version", f"it has {', '.join(versions)}")
        for path in candidates:
            bundle = builtin.load(path)
            if len(candidates) == 1 or not bundle.spec.detect or wanted.digest == bundle.digest:
                return bundle
            if not wanted.digest:
                self.selection.detected[bundle], saw_objects = self._detects(bundle)
                if not self.selection.detected[bundle]:
                    continue
                if saw_objects:
                    self._tell(
                        "detected", f"took {name}@{bundle.spec.version}, which fits these objects", name
                    )
                return bundle
        if wanted.digest:
            digests = ", ".join(f"{manifests[path]} is {builtin.load(path).digest}" for path in candidates)
            raise wanted.problem(f"{name} is pinned to {wanted.digest}, but {digests}", _NEW_DIGEST)
        raise wanted.problem(f"no version of {name} fits", f"choose one of {', '.join(versions)}")

    def _tell(self, code: str, message: str, bundle: str = "") -> None:
        """Which version of a `bundle` was taken is only for information."""
        notice = Notice(code, message, "info" if bundle else "note", bundle=bundle)
        if notice not in self.selection.notices:
            self.selection.notices.append(notice)

    def _load(self, path: Path) -> Bundle:
        key = path.resolve()
        if key not in self._loaded:
            try:
                bundle = load_bundle(path)
            except Faulty as faulty:
                bundle = faulty.bundle
                self.selection.problems += faulty.problems
            self._loaded[key] = bundle
        return _runnable(self._loaded[key])


def _runnable(bundle: Bundle) -> Bundle:
    needed = Wanted("", version=bundle.spec.engine, locate=lambda: bundle.locate(("spec", "engine")))
    if not needed.accepts(__version__):
        raise needed.problem(f"{bundle.name} needs topoguard {needed.version}; this is {__version__}")
    return bundle


def _answered_by(bundle: Bundle) -> list[str]:
    """The versions whose pins it takes."""
    own = bundle.spec.version
    return [*(builtin.releases_up_to(own) if builtin.has_name_of(bundle) else [own]), *bundle.spec.supersedes]


def named_by(bundle: Bundle) -> list[tuple[Wanted, bool]]:
    """Each bundle that this one names, and whether it extends it."""

    def wanted(key: str, position: int, ref: str) -> Wanted:
        return Wanted(ref, bundle.folder, locate=lambda: bundle.locate(("spec", key, position)))

    return [
        (wanted(key, position, ref), key == "extends")
        for key, refs in (("extends", bundle.spec.extends), ("uses", bundle.spec.uses))
        for position, ref in enumerate(refs)
    ]
