"""An object that kustomize built, at the positions of the patch or the base that gave each field."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from topoguard.kube.fields import FieldPath, has_step, value_at
from topoguard.problems import Location
from topoguard.records import record
from topoguard.yaml.documents import Document

_IDENTITY = {(), ("apiVersion",), ("kind",), ("metadata",), ("metadata", "name")}
# What else in a kustomization can set a field.
_SETTERS: dict[str | int, tuple[str, ...]] = {
    "labels": ("labels", "commonLabels"),
    "annotations": ("commonAnnotations",),
    "namespace": ("namespace",),
    "image": ("images",),
    "replicas": ("replicas",),
}
_QUIET = re2.Options()
_QUIET.log_errors = False


class Patch(NamedTuple):
    """A merge patch, or a list of JSON Patch operations."""

    document: Document
    target: Any

    def applies_to(self, built: Built) -> bool:
        selector = self.target
        if type(selector) is not dict:
            own = self.document.value
            selector = {
                "kind": value_at(own, ["kind"]),
                **{
                    key: re2.escape(str(value_at(own, ("metadata", key), "")))
                    for key in ("name", "namespace")
                },
            }
        wanted = {
            key: [str(value_at(each.value, ("metadata", key), "default")) for each in (built.base, built)]
            for key in ("name", "namespace")
        } | {"kind": [built.value["kind"]]}
        with suppress(re2.error):
            return all(
                any(re2.fullmatch(str(selector.get(key) or ".*"), each, _QUIET) for each in values)
                for key, values in wanted.items()
            )
        return False

    def places(self, path: FieldPath) -> Iterator[tuple[FieldPath, FieldPath]]:
        """Where it may set that field, last first: the way to a value in it, and what that becomes."""
        written = self.document.value
        if type(written) is not list:
            yield (), ()
            return
        for index, operation in reversed(list(enumerate(written))):
            pointer = str(value_at(operation, ["path"])).split("/")[1:]
            steps = [each.replace("~1", "/").replace("~0", "~") for each in pointer]
            if len(steps) <= len(path) and all(
                own in ("-", str(step)) for own, step in zip(steps, path, strict=False)
            ):
                yield (index, "value"), path[: len(steps)]


@record(frozen=True, eq=False, slots=True, kw_only=True)
class Built(Document):
    base: Document
    patches: Sequence[Patch]
    # The kustomizations, in the order in which they are applied.
    layers: Sequence[Document]

    @property
    def file(self) -> str:
        return self.base.file

    def locate(self, path: FieldPath = (), *, key: bool = False) -> Location:
        document, written = self._origin(path)
        return document.locate(written, key=key)

    def locate_in_text(self, path: FieldPath, offset: int, length: int = 1) -> Location:
        document, written = self._origin(path)
        return document.locate_in_text(written, offset, length)

    def _origin(self, path: FieldPath) -> tuple[Document, FieldPath]:
        # A field that is absent is shown at its nearest ancestor.
        while path and value_at(self.value, path) is None:
            path = path[:-1]
        final = value_at(self.value, path)
        in_base = _way(self.base.value, self.value, path)
        is_whole = len(in_base) == len(path)
        if path in _IDENTITY or (
            is_whole and type(final) in (dict, list) and value_at(self.base.value, in_base) == final
        ):
            return self.base, in_base
        for patch in reversed([each for each in self.patches if each.applies_to(self)]):
            for start, becomes in patch.places(path):
                written = value_at(patch.document.value, start)
                rest = _way(written, value_at(self.value, becomes), path[len(becomes) :])
                value = value_at(written, rest)
                if len(becomes + rest) == len(path) and (
                    value == final or type(value) is type(final) is dict
                ):
                    return patch.document, start + rest
        if type(final) not in (dict, list) and not (is_whole and value_at(self.base.value, in_base) == final):
            keys = [key for step in path[-2:] for key in _SETTERS.get(step, ())]
            for key in (*keys, "replacements", "transformers"):
                for layer in reversed(self.layers):
                    if value_at(layer.value, [key]):
                        return layer, (key,)
        return self.base, in_base


def _way(written: Any, built: Any, path: FieldPath) -> FieldPath:
    """As much of the path as `written` has. Lists are merged, so items are found by their names."""
    found: list[str | int] = []
    for step in path:
        built = built[step]
        if type(written) is list and (name := value_at(built, ["name"])) is not None:
            named = [index for index, item in enumerate(written) if value_at(item, ["name"]) == name]
            step = step if step in named or not named else named[0]
        if not has_step(written, step):
            break
        found.append(step)
        written = written[step]
    return tuple(found)
