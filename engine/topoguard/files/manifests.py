"""Files, folders and standard input to Kubernetes objects. One bad document hides no other."""

from __future__ import annotations

import errno
import gc
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from topoguard.fields import Json, format_path, value_at
from topoguard.files.documents import Document, read_pieces, unrendered
from topoguard.files.scalars import MANIFEST
from topoguard.files.source import Source
from topoguard.problems import Location, Problem, TopoguardError, did_you_mean

MAX_FILE_BYTES = 1 << 30
_SUFFIXES = (".yaml", ".yml", ".json")
_TYPE_FIELDS = ("apiVersion", "kind")
_IDENTITY = [
    ("apiVersion",),
    ("kind",),
    *(("metadata", key) for key in ("name", "generateName", "namespace")),
]


@dataclass
class Manifests:
    """`skipped` says where each document is that is no Kubernetes object, or is one of topoguard's own."""

    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    # The maps with neither apiVersion nor kind, each with its problem, or None if it is among the skipped.
    untyped: list[tuple[Document, Problem | None]] = field(default_factory=list)
    files: int = 0
    # Whether any path was given. An empty folder has no files either.
    requested: bool = False


def read_manifests(paths: Iterable[str], *, progress: Callable[[int, int], None] | None = None) -> Manifests:
    """In the order given, and by name within a folder. `progress` gets the files done and their total."""
    manifests = Manifests()
    files: dict[object, tuple[str, bool]] = {}
    for path in map(str, paths):
        manifests.requested = True
        is_folder = path != "-" and os.path.isdir(path)  # noqa: PTH112 (Path("") is the current folder)
        for name in _walk(path, set(), manifests.problems) if is_folder else [path]:
            identity = _identity(name)
            first_name, named = files.get(identity, (name, False))
            files[identity] = first_name, named or not is_folder

    collecting = gc.isenabled()
    gc.disable()  # Nothing read here is garbage, and looking for some is much of the cost of a dump.
    try:
        for name, named in files.values():
            _read_file(name, named, manifests)
            manifests.files += 1
            if progress:
                progress(manifests.files, len(files))
    finally:
        if collecting:
            gc.enable()
    return manifests


def as_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_UTC_Z)
    except orjson.JSONEncodeError as error:
        raise TopoguardError(f"expected plain dicts and lists: {error}") from None


def read_objects(value: object) -> list[Json]:
    """A program's object or List, copied and read as its file would be. Raises TopoguardError."""
    manifests = Manifests()
    _read_source(Source.decode(as_json(value), "<object>"), True, manifests)
    if manifests.problems:
        raise TopoguardError(Problem(each.message, hint=each.hint) for each in manifests.problems)
    return [document.value for document in manifests.documents]


def find_files(folder: str | Path) -> list[Path]:
    """The YAML and JSON files below a folder, each once, without hidden ones. Raises TopoguardError."""
    problems: list[Problem] = []
    files: dict[object, Path] = {}
    for name in _walk(str(folder), set(), problems):
        files.setdefault(_identity(name), Path(name))
    if problems:
        raise TopoguardError(problems)
    return list(files.values())


def _walk(folder: str, visited: set[object], problems: list[Problem]) -> Iterator[str]:
    if (identity := _identity(folder)) in visited:
        return
    visited.add(identity)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        problems.append(_unreadable(folder, error))
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        name = entry.path.removeprefix("./")
        # A broken link is listed, so that reading it reports it.
        broken = entry.is_symlink() and not os.path.exists(name)  # noqa: PTH110
        if not broken and entry.is_dir():
            yield from _walk(name, visited, problems)
        elif name.lower().endswith(_SUFFIXES) and (broken or entry.is_file()):
            yield name


def _identity(name: str) -> object:
    try:
        status = os.stat(name)  # noqa: PTH116 (a Path costs more than the call)
    except OSError:
        return name
    return status.st_dev, status.st_ino


def _unreadable(name: str, error: OSError) -> Problem:
    return Problem(f"cannot be read: {error.strerror}", Location(name or "''"))


def _read_file(name: str, named: bool, manifests: Manifests) -> None:
    try:
        if name == "-":
            name = "<stdin>"
            if not sys.stdin:
                raise OSError(errno.EBADF, "it is closed")
            source = Source.decode(_read_bytes(sys.stdin.buffer, name), name)
        else:
            with open(name, "rb") as file:  # noqa: PTH123
                size = os.fstat(file.fileno()).st_size
                source = Source.decode(_read_bytes(file, name, size), name, on_disk=True)
    except OSError as error:
        manifests.problems.append(_unreadable(name, error))
    except TopoguardError as error:
        manifests.problems += error.problems
    else:
        _read_source(source, named, manifests)


def _read_source(source: Source, named: bool, manifests: Manifests) -> None:
    for piece in read_pieces(source, MANIFEST):
        if isinstance(piece, Problem):
            manifests.problems.append(piece)
            continue
        document = Document(piece.value, piece)
        if is_meant := named or _resembles_object(piece.value):
            _add(document, manifests)
        else:
            manifests.skipped.append(source.name)
        if isinstance(piece.value, dict) and piece.value.keys().isdisjoint(_TYPE_FIELDS):
            manifests.untyped.append((document, manifests.problems[-1] if is_meant else None))


def _read_bytes(file: BinaryIO, name: str, size: int = 0) -> bytes:
    """A pipe has no size, so it is measured as it is read."""
    blocks: list[bytes] = []
    total = 0
    while max(size, total) <= MAX_FILE_BYTES:
        if not (block := file.read(size or 1 << 20)):
            return b"".join(blocks)
        blocks.append(block)
        total += len(block)
    message = f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
    raise TopoguardError(Problem(message, Location(name), "split it into several files"))


def _resembles_object(value: Any) -> bool:
    """A manifest with a misspelt `kind` must be reported, but a Chart.yaml or a values.yaml is not one."""
    if not isinstance(value, dict):
        return False
    typed = sum(key in value for key in _TYPE_FIELDS)
    return typed == 2 or (typed == 1 and any(key in value for key in ("metadata", "spec", "items")))


def _add(document: Document, manifests: Manifests) -> None:
    value = document.value
    if isinstance(value, dict) and str(value.get("apiVersion")).startswith("topoguard.io/"):
        manifests.skipped.append(document.file)
    elif problem := _fault(document):
        manifests.problems.append(problem)
    elif not isinstance(value.get("items", [] if value["kind"] == "List" else None), list):
        manifests.documents.append(document)
    elif document.item is not None:
        manifests.problems.append(Problem("a List cannot hold a List", document.locate(("kind",))))
    else:
        inherited = {"apiVersion": value["apiVersion"], "kind": value["kind"].removesuffix("List")}
        for index, item in enumerate(value.get("items", ())):
            untyped = isinstance(item, dict) and inherited["kind"] and item.keys().isdisjoint(_TYPE_FIELDS)
            _add(Document(inherited | item if untyped else item, document.piece, index), manifests)


def _fault(document: Document) -> Problem | None:
    value = document.value
    if not isinstance(value, dict):
        found = "a list" if type(value) is list else "text" if type(value) is str else json.dumps(value)
        hint = "put the objects under 'items' in a v1 List" if type(value) is list else ""
        return Problem(f"expected a Kubernetes object, found {found}", document.locate(), hint)
    for key in _TYPE_FIELDS:
        if value.get(key, "") == "":
            misspelt = next(
                (other for other in value if other != key and did_you_mean(other.lower(), [key.lower()])),
                None,
            )
            where = document.locate((misspelt or key,), key=True)
            return Problem(
                f"not a Kubernetes object: '{key}' is missing",
                where,
                f"is '{misspelt}' meant to be '{key}'?" if misspelt else "",
            )
    if not isinstance(value.get("metadata", {}), dict):
        return Problem("metadata must be a map", document.locate(("metadata",)))
    if value["kind"] == "List" and not isinstance(value.get("items", []), list):
        return Problem("items must be a list", document.locate(("items",)))
    for path in _IDENTITY:
        text = value_at(value, path, "")
        if not isinstance(text, str):
            hint = "" if isinstance(text, dict | list) else "put it in quotes"
            return Problem(f"{format_path(path)} must be a string", document.locate(path), hint)
        if "{{" in text:
            return unrendered(document.locate(path))
    return None
