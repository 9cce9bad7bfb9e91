"""The objects that a controller makes of another. Rules judge them, and findings point into the parent."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from topoguard.cel import CelError
from topoguard.core.call_keys import plain
from topoguard.core.frame import Frame
from topoguard.core.results import Finding, Request
from topoguard.kube.fields import FieldPath, Json, parse_path, value_at
from topoguard.records import record


@record(frozen=True)
class Child:
    object: Json
    # By a field of the child, where the parent has it. The longest that matches counts.
    paths: dict[FieldPath, FieldPath]
    # What to call it among the others, or ''.
    name: str
    # What the root of each of its gangs has in place of its own.
    gang: Json

    def path_of(self, path: FieldPath) -> FieldPath:
        for length in range(len(path), 0, -1):
            if path[:length] in self.paths:
                return self.paths[path[:length]] + path[length:]
        return self.paths.get((), ())

    def lifted(self, finding: Finding) -> Finding:
        """A fix is written for the child, so it is dropped."""
        return replace(finding, field_path=self.path_of(finding.field_path), fix=())

    def request(self, parent: Request) -> Request:
        """An update of the parent may well make it anew."""
        operation = "CREATE" if parent.operation == "UPDATE" else parent.operation
        return replace(parent, operation=operation, object=self.object, old_object=None)


def children_in(scope: Frame, value: Any) -> list[Child]:
    """Of what a provider gave for the object of this frame. They have its name and namespace by default."""
    metadata = scope.request.subject.get("metadata", {})
    inherited = {key: metadata[key] for key in ("name", "namespace", "resourceVersion") if key in metadata}
    children = []
    for each in plain(scope, value) if isinstance(value, list) else [None]:
        match each:
            case {"object": {"apiVersion": str(), "kind": str()} as obj, "paths": dict(paths)}:
                obj = obj | {"metadata": inherited | value_at(obj, ["metadata"], {})}
                children.append(
                    Child(
                        obj, _parsed(paths), str(value_at(each, ["name"], "")), value_at(each, ["gang"], {})
                    )
                )
            case _:
                raise CelError("children are a list of maps, each with an `object` and its `paths`")
    return children


def _parsed(paths: Json) -> dict[FieldPath, FieldPath]:
    try:
        return {parse_path(inner): parse_path(outer) for inner, outer in paths.items()}
    except (TypeError, ValueError) as error:
        raise CelError(f"the paths of a child are wrong: {error}") from None
