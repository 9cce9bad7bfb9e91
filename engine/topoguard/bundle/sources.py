"""A bundle as it is written: its documents, read from files, with their content digest."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topoguard.bundle import archive
from topoguard.core.rules import BundleId
from topoguard.kube.fields import FieldPath, value_at
from topoguard.kube.kinds import API_VERSION
from topoguard.problems import Location, Problem, TopoguardError, did_you_mean
from topoguard.records import record
from topoguard.yaml.boundary import require_allowed
from topoguard.yaml.documents import Document, parse_documents
from topoguard.yaml.folders import find_files

if TYPE_CHECKING:
    from topoguard.bundle.models import BundleSpec, Library, Policy, ResourceSpec

MANIFEST_NAME = "bundle.yaml"
TEST_SUFFIXES = (".test.yaml", ".test.yml")
_ADMISSION_KINDS = ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
_UNIT_KINDS = ("Policy", "Library")
_OWN_KINDS = ("Bundle", "Config", "Test", *_UNIT_KINDS)
MAX_FILE_BYTES = 16 << 20


@record(frozen=True, eq=False)
class Unit:
    """A policy or a library."""

    model: Policy | Library
    document: Document

    @property
    def name(self) -> str:
        return self.model.metadata.name

    @property
    def deprecated(self) -> bool:
        return self.model.kind == "Library" and self.model.spec.deprecated

    @property
    def resources(self) -> list[ResourceSpec]:
        """Those that it writes out, and does not just name."""
        model = self.model
        references = [*model.spec.resources, *(entry.resource for entry in model.spec.inputs)]
        if model.kind == "Policy":
            references += model.spec.match.resources if model.spec.match else ()
            references += [output.resource for output in model.spec.outputs]
        else:
            references += [entry.resource for entry in model.spec.provides]
        return [each for each in references if each and not isinstance(each, str)]


@record(frozen=True, eq=False)
class Bundle:
    """Policies given with no manifest make a bundle too, at version 0.0.0."""

    name: str
    spec: BundleSpec
    manifest: Document | None
    # Where the paths in the manifest start from.
    folder: Path
    units: Sequence[Unit]
    admission_documents: Sequence[Document]

    @property
    def documents(self) -> list[Document]:
        """All but the manifest."""
        return [unit.document for unit in self.units] + list(self.admission_documents)

    @property
    def admission_policy_names(self) -> list[str]:
        policies = (each for each in self.admission_documents if each.kind == _ADMISSION_KINDS[0])
        return [str(value_at(document.value, ("metadata", "name"))) for document in policies]

    @cached_property
    def digest(self) -> str:
        """Of the content alone: comments, layout and the names of files do not count."""
        manifest = dict(self.manifest.value["spec"]) if self.manifest else {}
        manifest.pop("policies", None)
        content = [self.name, manifest, sorted(_canonical(document.value) for document in self.documents)]
        return "sha256:" + hashlib.sha256(_canonical(content).encode()).hexdigest()

    @property
    def id(self) -> BundleId:
        return BundleId(self.name, self.spec.version, self.digest)

    def locate(self, path: FieldPath) -> Location | None:
        return self.manifest.locate(path) if self.manifest else None


class Faulty(TopoguardError):
    """`bundle` lacks the keys at fault. It is good only for finding the remaining problems."""

    def __init__(self, problems: list[Problem], bundle: Bundle) -> None:
        super().__init__(problems)
        self.bundle = bundle


def read_file(path: Path) -> bytes:
    require_allowed(path)
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise TopoguardError(Problem(f"cannot be read: {error.strerror}", Location(str(path)))) from None
    if len(data) > MAX_FILE_BYTES:
        raise TopoguardError(Problem(f"is larger than {MAX_FILE_BYTES >> 20} MiB", Location(str(path))))
    return data


def read_documents(path: Path) -> list[Document]:
    return _parse(read_file(path), str(path))


def _parse(data: bytes, file: str) -> list[Document]:
    """topoguard's own documents are read strictly, and Kubernetes' own as kubectl reads them."""
    if _ADMISSION_KINDS[0].encode() not in data.replace(b"\0", b""):  # In UTF-16 too.
        return parse_documents(data, file, strict=True)
    documents = parse_documents(data, file)
    if any(document.kind in _OWN_KINDS for document in documents):
        pairs = zip(parse_documents(data, file, strict=True), documents, strict=True)
        documents = [strict if strict.kind in _OWN_KINDS else other for strict, other in pairs]
    return [item for document in documents for item in _items(document)]


def _items(document: Document) -> list[Document]:
    kind = document.kind
    if not kind.endswith("List") or not isinstance(items := document.value.get("items"), list):
        return [document]
    inherited = {"apiVersion": document.value.get("apiVersion"), "kind": kind.removesuffix("List")}
    return [
        Document(inherited | item if isinstance(item, dict) else item, document.piece, position)
        for position, item in enumerate(items)
    ]


def load_bundle(path: Path) -> Bundle:
    """From a manifest, a folder that holds one, an archive, or a file or folder of policies."""
    if path.is_file() and (data := read_file(path)).startswith(archive.MAGIC):
        return load_archive(data, path)
    if (path / MANIFEST_NAME).is_file():
        path /= MANIFEST_NAME
    problems: list[Problem] = []
    documents = _gather(path, problems)
    name = path.resolve().name if path.is_dir() else path.name.partition(".")[0]
    return assemble(name, path, documents, problems)


def load_archive(data: bytes, path: Path, label: str = "") -> Bundle:
    """`label` is what to call one that is no file."""
    label = label or str(path)
    files, digest = archive.unpack(data, label)
    documents = [each for name, content in files.items() for each in _parse(content, f"{label}/{name}")]
    bundle = assemble(path.name, path, documents, [], packed=True)
    if bundle.digest != digest:
        message = f"was changed after it was packed: it claims {digest}, but is {bundle.digest}"
        raise TopoguardError(Problem(message, Location(label)))
    if outside := [ref for ref in bundle.spec.extends + bundle.spec.uses if Path(ref).is_absolute()]:
        raise TopoguardError(Problem(f"refers to {outside[0]}, which is outside it", Location(label)))
    return bundle


def assemble(
    name: str, path: Path, documents: Iterable[Document], problems: list[Problem], packed: bool = False
) -> Bundle:
    """Raises with `problems` and all others at once. `name` is for documents that have no manifest."""
    # A run whose rules are in a snapshot is spared pydantic.
    from topoguard.bundle.formats import salvage
    from topoguard.bundle.models import BundleSpec, Library, Manifest, Policy

    documents = list(documents)
    folder = path if packed or path.is_dir() else path.parent
    manifests = [document for document in documents if document.kind == "Bundle"]
    spec = BundleSpec(version="0.0.0")
    problems += [
        Problem(f"a second bundle, after the one in {manifests[0].file}", extra.locate(), "name one of them")
        for extra in manifests[1:2]
    ]
    faults: list[Problem] = []
    manifest = salvage(Manifest, manifests[0], faults) if manifests else None
    if manifest:
        name, spec = manifest.metadata.name, manifest.spec
        if not packed:
            folder = Path(manifests[0].file).parent
            documents += _listed(spec, manifests[0], folder, {entry.file for entry in documents}, problems)
    written = [document for document in documents if document.kind in _UNIT_KINDS]
    models = [
        salvage(Policy, each, faults) if each.kind == "Policy" else salvage(Library, each, faults)
        for each in written
    ]
    units = [Unit(model, document) for model, document in zip(models, written, strict=True) if model]
    admission = [document for document in documents if document.kind in _ADMISSION_KINDS]
    if not (problems or manifests or written or admission):
        problems.append(Problem(f"'{name}' holds no policy, library or bundle", Location(str(path))))
    # Without a library or the manifest, going on would only report what depends on it.
    lost = [document.kind for model, document in zip(models, written, strict=True) if not model]
    if problems or "Library" in lost or (manifests and not manifest):
        raise TopoguardError(problems + faults)
    bundle = Bundle(name, spec, manifests[0] if manifests else None, folder, units, admission)
    if faults:
        raise Faulty(faults, bundle)
    return bundle


def _listed(
    spec: BundleSpec, manifest: Document, folder: Path, seen: set[str], problems: list[Problem]
) -> list[Document]:
    seen = {os.path.normpath(file) for file in seen}
    documents = []
    for position, entry in enumerate(spec.policies):
        path = Path(os.path.normpath(folder / entry))
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            problems.append(
                Problem(f"{path} does not exist", manifest.locate(("spec", "policies", position)))
            )
            continue
        found = [document for document in _gather(path, problems) if document.file not in seen]
        seen.update(document.file for document in found)
        documents += found
    return documents


def _gather(path: Path, problems: list[Problem]) -> list[Document]:
    """The documents that can be part of a bundle. A folder may hold other YAML; a named file may not."""
    in_folder = path.is_dir()
    files = (
        [file for file in find_files(path) if not file.name.endswith(TEST_SUFFIXES)] if in_folder else [path]
    )
    documents = []
    for file in files:
        try:
            documents += read_documents(file)
        except TopoguardError as error:
            problems += error.problems
    return [document for document in documents if _belongs(document, in_folder, problems)]


def _belongs(document: Document, in_folder: bool, problems: list[Problem]) -> bool:
    kind = document.kind
    if kind in _OWN_KINDS or kind in _ADMISSION_KINDS:
        return True
    version = document.value.get("apiVersion") if isinstance(document.value, dict) else None
    if not in_folder or str(version).startswith(API_VERSION.partition("/")[0]):
        message = "expected a Policy, Library, Bundle, ValidatingAdmissionPolicy or its binding"
        hint = did_you_mean(kind, ("Bundle", *_UNIT_KINDS, *_ADMISSION_KINDS))
        hint = hint or "objects that rules read go in --state"
        problems.append(Problem(message, document.locate(("kind",)), hint))
    return False


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
