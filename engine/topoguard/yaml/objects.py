"""Text to Kubernetes objects. One bad document hides no other."""

from __future__ import annotations

import json
from dataclasses import field, replace
from typing import Any

import orjson

from topoguard.kube.fields import REST, Json, format_path, value_at
from topoguard.kube.kinds import Resource
from topoguard.problems import Notice, Problem, TopoguardError, did_you_mean
from topoguard.records import record
from topoguard.yaml.documents import Document, Outlined, read_pieces, unrendered
from topoguard.yaml.source import Source
from topoguard.yaml.values import MANIFEST, TYPE_FIELDS

_IDENTITY = [
    ("apiVersion",),
    ("kind",),
    *(("metadata", key) for key in ("name", "generateName", "namespace")),
]


@record()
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
    notices: list[Notice] = field(default_factory=list)
    # By name, the file of each of topoguard's own policies that was among them.
    policies: dict[str, str] = field(default_factory=dict)
    rendered: set[str] = field(default_factory=set)
    unrendered: set[str] = field(default_factory=set)
    # What cannot matter to the rules: the names by reason, and what only --strict makes a finding of.
    passed_over: dict[str, list[str]] = field(default_factory=dict)
    excused: list[Notice] = field(default_factory=list)

    def add(self, source: Source, named: bool) -> None:
        """In a file that is `named`, every document is meant to be an object."""
        for piece in read_pieces(source, MANIFEST):
            if isinstance(piece, Problem):
                self.problems.append(piece)
                continue
            document = Document(piece.value, piece)
            if is_meant := named or _resembles_object(piece.value):
                _add(document, self)
            else:
                self.skipped.append(source.name)
            if isinstance(piece.value, dict) and piece.value.keys().isdisjoint(TYPE_FIELDS):
                self.untyped.append((document, self.problems[-1] if is_meant else None))

    def add_document(self, document: Document) -> None:
        _add(document, self)

    def note(self, code: str, message: str) -> None:
        self.notices.append(Notice(code, message))

    def pass_over(self, reason: str, name: str) -> None:
        self.passed_over.setdefault(reason, []).append(name)

    def not_rendered(self, label: str, notice: Notice, matters: bool) -> None:
        self.unrendered.add(label)
        if matters:
            self.notices.append(notice)
        else:
            self.excused.append(notice)
            self.pass_over("not-rendered, but about no accelerator or kind of the rules", label)

    @property
    def is_whole(self) -> bool:
        """Whether all that may have been meant was read."""
        return not (self.problems or self.excused or any(each.is_finding for each in self.notices))

    def place(self, namespace: str, first: int = 0) -> None:
        """Gives it to the objects from `first` on that have none."""
        for index, document in enumerate(self.documents[first:] if namespace else (), first):
            obj, metadata = document.outline, document.outline.get("metadata", {})
            if (
                not metadata.get("namespace")
                and Resource.of(obj["apiVersion"], obj["kind"]).scope != "Cluster"
            ):
                self.documents[index] = replace(
                    document, value={**obj, "metadata": {**metadata, "namespace": namespace}}
                )


def as_json(value: object) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_UTC_Z)
    except orjson.JSONEncodeError as error:
        raise TopoguardError(f"expected plain dicts and lists: {error}") from None


def read_objects(value: object) -> list[Json]:
    """A program's object or List, copied and read as its file would be. Raises TopoguardError."""
    manifests = Manifests()
    manifests.add(Source.decode(as_json(value), "<object>"), named=True)
    if manifests.problems:
        raise TopoguardError(Problem(each.message, hint=each.hint) for each in manifests.problems)
    return [document.value for document in manifests.documents]


def _resembles_object(value: Any) -> bool:
    """A manifest with a misspelt `kind` must be reported, but a Chart.yaml or a values.yaml is not one."""
    if not isinstance(value, dict):
        return type(value) is list and any(
            type(each) is dict and each.keys() >= {*TYPE_FIELDS} for each in value
        )
    if any(key in value for key in TYPE_FIELDS) and any(
        key in value for key in ("metadata", "spec", "items")
    ):
        return True
    return value.keys() >= {*TYPE_FIELDS} or {str(key).lower() for key in value} >= {
        "apiversion",
        "kind",
        "metadata",
    }


def _add(document: Document, manifests: Manifests) -> None:
    if _is_ordinary(document.outline):
        manifests.documents.append(document)
    elif isinstance(value := document.value, dict) and str(value.get("apiVersion")).startswith(
        "topoguard.io/"
    ):
        manifests.skipped.append(document.file)
        if value.get("kind") == "Policy":
            manifests.policies[str(value_at(value, ("metadata", "name")))] = document.file
    elif problem := _fault(document):
        manifests.problems.append(problem)
    elif not isinstance(value.get("items", [] if value["kind"] == "List" else None), list):
        manifests.documents.append(document)
    elif document.item is not None:
        manifests.problems.append(Problem("a List cannot hold a List", document.locate(("kind",))))
    else:
        inherited = {"apiVersion": value["apiVersion"], "kind": value["kind"].removesuffix("List")}
        for index, item in enumerate(value.get("items", ())):
            if type(item) is dict and REST in item:
                _add(Outlined(item, document.piece, index), manifests)
                continue
            untyped = isinstance(item, dict) and inherited["kind"] and item.keys().isdisjoint(TYPE_FIELDS)
            _add(Document(inherited | item if untyped else item, document.piece, index), manifests)


def _is_ordinary(value: Any) -> bool:
    """A quick test that nearly every object passes, and none that `_add` has more to do for."""
    try:
        metadata, version, kind = value["metadata"], value["apiVersion"], value["kind"]
        identity = version + kind + metadata.get("name", "") + metadata.get("generateName", "")
        is_odd = "{{" in identity + metadata.get("namespace", "") or identity.startswith("topoguard.io/")
    except (AttributeError, KeyError, TypeError):
        return False
    return bool(version and kind) and not (is_odd or kind == "List" or "items" in value)


def _fault(document: Document) -> Problem | None:
    value = document.value
    if not isinstance(value, dict):
        found = "a list" if type(value) is list else "text" if type(value) is str else json.dumps(value)
        hint = "put the objects under 'items' in a v1 List" if type(value) is list else ""
        return Problem(f"expected a Kubernetes object, found {found}", document.locate(), hint)
    for key in TYPE_FIELDS:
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
    is_named = "spec" in value or "name" in value.get("metadata", ())
    if is_named and type(value.get("items")) is list and not str(value["kind"]).endswith("List"):
        message = "kubectl takes an object with a list of items for a List, and applies only those"
        return Problem(message, document.locate(("items",), key=True), "remove items, or indent it")
    for path in _IDENTITY:
        text = value_at(value, path, "")
        if not isinstance(text, str):
            hint = "" if isinstance(text, dict | list) else "put it in quotes"
            return Problem(f"{format_path(path)} must be a string", document.locate(path), hint)
        if "{{" in text:
            return unrendered(document.locate(path))
    return None
