"""What a policy can do while it is evaluated: run its expressions, and read its inputs."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from topoguard.cel import CelError, Program, Scope, to_json, type_name
from topoguard.cel.budget import spend
from topoguard.core.definitions import Definition, Input
from topoguard.core.results import Request
from topoguard.core.tables import Table, TableRead
from topoguard.kinds import Resource

# Literal text, and the expressions that were written as ${...} within it.
Template = Sequence[str | Program]


class Evaluation(Scope, ABC):
    """The scope that a policy's programs run in. `budget` is what each rule or variable may spend."""

    __slots__ = ("budget", "request")
    budget: int
    request: Request

    @abstractmethod
    def run(self, program: Program, *arguments: Any) -> Any:
        """Unlike `program.run`, it shows in a trace."""

    @abstractmethod
    def holds(self, program: Program, *arguments: Any) -> bool:
        """As `run`, for what must give true or false."""

    @abstractmethod
    def shared(self, definition: Definition, *arguments: Any) -> Any:
        """The value of what reads no request, computed once per change to what it does read."""

    @abstractmethod
    def about(self, request: Request, traced: bool = True) -> AbstractContextManager[Evaluation]:
        """A fresh evaluation, whose reads count as this one's."""

    @abstractmethod
    def open(self, source: Input, kind: Resource | None = None) -> Table:
        """`kind` picks one of an input that is declared by its groups."""

    @abstractmethod
    def read(self, table: Table, *keys: TableRead, whole: bool = False) -> None:
        """Notes the keys. A `whole` read needs every object to be sound, and raises the budget."""

    @abstractmethod
    def discovered(self, resource: Resource) -> Resource:
        """With the plural and the scope that it has in view."""

    def refuel(self) -> None:
        self.fuel = self.budget

    def all_hold(self, match_conditions: Iterable[Program]) -> bool:
        """As in Kubernetes, one false match condition settles it even if another is broken."""
        self.refuel()
        failure = None
        for condition in match_conditions:
            try:
                if not self.holds(condition):
                    return False
            except CelError as error:
                failure = failure or error
        if failure:
            raise failure
        return True

    def render(self, template: Template, *arguments: Any) -> str:
        parts = (
            part if isinstance(part, str) else self._shown(to_json(part.run(self, *arguments), self))
            for part in template
        )
        return "".join(parts).strip()

    def message(self, expression: Program | None, otherwise: Template, *arguments: Any) -> str:
        """As in Kubernetes, a messageExpression counts only if it gives one line of at most 5 KiB."""
        try:
            value = expression.run(self, *arguments) if expression else ""
        except CelError:
            value = ""
        text = value.strip() if isinstance(value, str) else ""
        fits = text and "\n" not in text and len(text.encode(errors="replace")) <= 5 * 1024
        return text if fits else self.render(otherwise, *arguments)

    def _shown(self, value: Any) -> str:
        if isinstance(value, list):
            spend(self, 50 * len(value))
            return ", ".join(map(self._shown, value))
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        spend(self, len(text))
        return text


def truth(value: Any) -> bool:
    if type(value) is not bool:
        raise CelError(f"the expression must give true or false, not {type_name(value)}")
    return value
