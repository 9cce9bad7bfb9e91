"""What stands in a gang's way apart from room, as it is found while its pod specs are read."""

from __future__ import annotations

from dataclasses import field
from typing import Any, Literal, NamedTuple

from topoguard.placement.site import Site
from topoguard.problems import did_you_mean
from topoguard.records import record

Gate = Literal["manifest", "pods", "queue", "nodes", "devices"]


class Raise(NamedTuple):
    """The `limit` of a quota is too low, and must be as much as is `wanted`."""

    # The queue or quota, and words for that limit of it.
    label: str
    what: str
    resource: str
    limit: int
    wanted: int
    # Of an account: whose it is, and its class and resource.
    queues: str = ""
    account: str = ""
    pair: tuple[str, str] = ("", "")


class Cause(NamedTuple):
    message: str
    hint: str
    path: str
    gate: Gate = "nodes"
    # Whether a rule of its bundle says this already.
    is_reported: bool = False
    raises: Raise | None = None


class Mount(NamedTuple):
    """A claim that only one node can mount or, if it is `sole`, only one pod."""

    namespace: str
    name: str
    sole: bool


@record()
class Remarks:
    """`label` and `path` are those of the pod set that is being read."""

    site: Site
    namespace: str
    label: str = ""
    path: str = ""
    # What keeps it from ever starting, and what does for now.
    refusals: list[Cause] = field(default_factory=list)
    holds: list[Cause] = field(default_factory=list)
    # Why it might not start where there is room, and why it might where none was found.
    doubts: list[str] = field(default_factory=list)
    hopes: list[str] = field(default_factory=list)
    # What was not given, and is taken to be in order.
    assumes: list[str] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)
    _in_namespace: dict[str, list[Any]] = field(default_factory=dict)

    def refuse(self, gate: Gate, message: str, hint: str, field: str) -> None:
        self.refusals.append(Cause(message, hint, self.path and f"{self.path}.{field}", gate))

    def hold(self, gate: Gate, message: str, hint: str, field: str) -> None:
        self.holds.append(Cause(message, hint, self.path and f"{self.path}.{field}", gate))

    def find(self, source: str, kind: str, *key: str, field: str, gate: Gate = "pods") -> Any:
        """An object that the pods name. Its absence refuses them in a cluster. In files it is assumed."""
        if (found := self.site.get(source, *key)) is not None:
            return found
        name = key[-1]
        if self.site.is_forbidden(source):
            self.doubts.append(f"there is no right to read the {kind} {name}")
            return None
        others = self.site.names(source, *key[:-1])
        # Files that list some of a cluster-wide kind are taken to list all.
        if self.site.is_cluster or (others and len(key) == 1):
            hint = f"{did_you_mean(name, others)} create it, or name another".strip()
            self.refuse(gate, f"{self.label} names the {kind} {name}, which does not exist", hint, field)
        else:
            self.assumes.append(f"the {kind} {name} exists")
        return None

    def in_namespace(self, source: str, kinds: str) -> list[Any]:
        if source not in self._in_namespace:
            self._in_namespace[source] = self.site.lookup(source, "namespace", self.namespace)
            if not self._in_namespace[source] and self.site.is_forbidden(source):
                self.doubts.append(f"there is no right to list {kinds}")
        return self._in_namespace[source]
