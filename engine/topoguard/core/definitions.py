"""What expressions can name: variables, functions and inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field

from topoguard.cel import Function, Program
from topoguard.kube.kinds import Query
from topoguard.records import record


@record(slots=True, eq=False)
class Definition:
    """A variable or a function. A shared one reads no request, so the view can remember its value."""

    name: str
    program: Program = field(init=False)
    shared: bool = False


class ReadsOutline(Function):
    """Of a Pod that is its first argument, it reads no more than `kube.outlines` keeps."""


class Input:
    """Objects that rules read: those of `query`, or of any kind in `groups`, or none when it is disabled."""

    def __init__(
        self,
        name: str,
        query: Query | None = None,
        *,
        indexes: Mapping[str, Program] | None = None,
        before_change: bool = False,
        optional: bool = False,
    ) -> None:
        self.name, self.query, self.indexes = name, query, indexes or {}
        self.groups: Sequence[str] = ()
        self.filter: Program | None = None
        self.projection: Program | None = None
        # Whether it holds only what is stored, without the objects that are being checked.
        self.before_change = before_change
        # Whether it counts as empty when there is no right to read it.
        self.optional = optional
        # Whether a server keeps it. The commands read it either way.
        self.watched = True

    def __repr__(self) -> str:
        return f"inputs.{self.name}"


@record(slots=True, eq=False)
class Names:
    """What `variables`, `inputs` or a library's alias stands for. A program is linked to its own."""

    variables: dict[str, Definition] = field(default_factory=dict)
    inputs: dict[str, Input] = field(default_factory=dict)
