"""The scope that a policy's programs run in: lazy variables, a budget, and a record of what was read."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

from topoguard.cel import DEFAULT_BUDGET, CelError, Program, Scope, to_json, type_name
from topoguard.cel.budget import spend
from topoguard.core.call_keys import key_of
from topoguard.core.definitions import Definition, Input, Names
from topoguard.core.outcomes import Outcomes
from topoguard.core.reads import Memo, ReadKey, Reads, Step, Trace
from topoguard.core.results import Forbidden, Request
from topoguard.core.tables import Table, TableRead
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Resource

# Work in proportion to an input is honest, so listing one raises the budget by this much per object.
_FUEL_PER_OBJECT = 400
# Literal text, and the expressions that were written as ${...} within it.
Template = Sequence[str | Program]


class Surroundings(Protocol):
    """What a frame needs of the view, which makes frames of its own."""

    params: Mapping[str, Any]
    is_cluster: bool
    # The variables that have turned out to depend on nothing but parameters.
    constants: dict[Any, Any]

    def table(self, declared: Input, resource: Resource | None = None) -> Table: ...
    def load(self, table: Table) -> None: ...
    def withhold(self, table: Table) -> Table: ...
    def memo(self, definition: Definition, arguments: tuple[Any, ...], arguments_key: Hashable) -> Memo: ...
    def discovered(self, resource: Resource) -> Resource: ...
    def resource(self, obj: Json) -> Resource: ...


class Frame(Scope):
    """`budget` is what each rule or variable may spend. A variable is kept under its Definition."""

    __slots__ = ("_failed", "_is_used", "budget", "credited", "outcomes", "reads", "request", "trace", "view")

    def __init__(self, view: Surroundings, request: Request, trace: Trace | None = None) -> None:
        if not trace:
            self.update(view.constants)
        self["params"], self["object"], self["oldObject"] = view.params, request.object, request.old_object
        self.view, self.request, self.trace = view, request, trace
        self.reads = Reads()
        self.outcomes: Outcomes = {}
        self.fuel = self.budget = DEFAULT_BUDGET
        # The inputs whose size has been added to the budget.
        self.credited: tuple[Table, ...] = ()
        self._failed: dict[Definition, CelError] = {}
        # Whether it holds anything that was worked out from the request.
        self._is_used = False

    def __missing__(self, key: Any) -> Any:
        """A variable is computed when it is first read."""
        if type(key) is not Definition:
            value = self._named(key)
        elif key.shared:
            value = self.shared(key)
        elif key in self._failed:
            raise self._failed[key].with_traceback(None)
        else:
            # On a budget of its own: a runaway then costs once, not once per reader.
            spent, self.fuel, self._is_used = self.budget - self.fuel, self.budget, True
            try:
                value = self.run(key.program) if self.trace else key.program.run(self)
            except CelError as error:
                self._failed[key] = error
                raise
            finally:
                self.fuel = self.budget - spent
        self[key] = value
        return value

    def _named(self, key: Any) -> Any:
        if type(key) is Names:
            members = _Members(key.inputs)
            members.frame, members.definitions = self, key.variables
            return members
        if key == "request":
            return self.request.as_review(self.view.resource)
        raise KeyError(key)

    def __enter__(self) -> Frame:
        return self

    def __exit__(self, *_: object) -> None:
        if self.trace:
            self.trace.names = {name: value for name, value in self.items() if isinstance(name, str)}
        # Variables point back here; left to the cycle collector, they would cause long pauses.
        self.clear()
        self._failed.clear()

    def turn_to(self, obj: Json) -> None:
        """Of a frame for projections, which read nothing else of a request. Shared variables stay."""
        if self._is_used:
            self.__exit__()
            self["params"], self._is_used = self.view.params, False
        self["object"] = obj

    def variables_among(self, programs: Collection[Program]) -> dict[Definition, Any]:
        """As far as they have been computed."""
        return {
            key: each for key, each in self.items() if type(key) is Definition and key.program in programs
        }

    def about(self, request: Request, traced: bool = True) -> Frame:
        """A fresh evaluation, whose reads count as this one's."""
        trace = None
        if traced and self.trace:
            self.trace.parts.append(trace := Trace(self.trace.wanted))
        frame = Frame(self.view, request, trace)
        frame.reads = self.reads
        return frame

    def runner(self, program: Program) -> Callable[..., Any]:
        """As `program.run`, except that it shows in a trace."""
        return partial(_traced, program) if self.trace and program in self.trace.wanted else program.run

    def run(self, program: Program, *arguments: Any) -> Any:
        return self.runner(program)(self, *arguments)

    def holds(self, program: Program) -> bool:
        """As `run`, for what must give true or false."""
        value = self.run(program) if self.trace else program.run(self)
        return value is True or (value is not False and truth(value))

    def shared(self, definition: Definition, *arguments: Any) -> Any:
        """The value of what reads no request, computed once per change to what it does read."""
        memo = self.view.memo(definition, arguments, arguments and key_of(self, arguments))
        for table in memo.credited:
            self._credit(table)
        if arguments and memo not in self.reads.memos:
            # Charged whether or not it was remembered, so that a verdict never depends on the cache.
            self.fuel -= memo.cost
        if memo.keys or arguments:
            self.reads.memos.add(memo)
        elif not isinstance(memo.value, CelError):
            self.view.constants[definition] = memo.value
        if self.trace and definition.program in self.trace.wanted:
            _note(self, definition.program, arguments, memo.value, memo.keys)
        return _unless_error(memo.value)

    def open(self, source: Input, kind: Resource | None = None) -> Table:
        """`kind` picks one of an input that is declared by its groups."""
        table = self.view.table(source, kind)
        if source.optional and not table.loaded:
            try:
                self.read(table)
            except Forbidden:
                return self.view.withhold(table)
        return table

    def read(self, table: Table, *keys: TableRead, whole: bool = False) -> None:
        """Notes the keys. A `whole` read needs every object to be sound, and raises the budget."""
        self.reads.keys.update((TableRead(table), *keys))
        if not table.loaded:
            self.view.load(table)
        if whole and table.errors:
            raise CelError(min(table.errors.values()))
        if whole:
            self._credit(table)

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

    def _credit(self, table: Table) -> None:
        """It lasts for the frame, since what is made from an input is as large as the input."""
        if table not in self.credited:
            self.credited += (table,)
            self.budget += _FUEL_PER_OBJECT * len(table.rows)
            self.fuel += _FUEL_PER_OBJECT * len(table.rows)


def _traced(program: Program, frame: Frame, *arguments: Any) -> Any:
    earlier, frame.reads.keys = frame.reads.keys, set()
    try:
        value = program.run(frame, *arguments)
    except CelError as error:
        value = error
    _note(frame, program, arguments, value, frame.reads.keys)
    earlier |= frame.reads.keys
    frame.reads.keys = earlier
    return _unless_error(value)


def _note(
    frame: Frame, program: Program, arguments: tuple[Any, ...], value: Any, keys: Iterable[ReadKey]
) -> None:
    assert frame.trace
    reads = {key: key.value() for key in keys if isinstance(key, TableRead)}
    frame.trace.steps.append(Step(program, arguments, value, reads))


class _Members(dict[str, Any]):
    """What a Names holds in one frame."""

    __slots__ = ("definitions", "frame")
    definitions: dict[str, Definition]
    frame: Frame

    def __missing__(self, name: str) -> Any:
        value = self[name] = self.frame[self.definitions[name]]
        return value


def truth(value: Any) -> bool:
    if type(value) is not bool:
        raise CelError(f"the expression must give true or false, not {type_name(value)}")
    return value


def _unless_error(value: Any) -> Any:
    if isinstance(value, CelError):
        raise value.with_traceback(None)
    return value
