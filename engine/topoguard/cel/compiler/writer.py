"""The generated Python: one step to a line, so that a failing line names its sub-expression.

Rule text enters the source only through `ascii()` of a literal. Every variable's name is generated.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from topoguard.cel import budget, values
from topoguard.cel.compiler.inlining import inlined
from topoguard.cel.compiler.syntax import Node
from topoguard.cel.program import Path, Site

UNKNOWN: Any = object()
# Python allows 20 nested loops and `try`s, and 100 indents, in a function. These leave room for one node.
_MAX_BLOCKS, _MAX_INDENT = 12, 30


class Value(NamedTuple):
    """A variable or literal of the generated code, and what is known of it before it runs."""

    code: str
    type: Any = None
    # A scalar literal's value.
    literal: Any = UNKNOWN
    constant: bool = False
    # Where it was read from, and the offset of that read.
    path: tuple[Path, int] | None = None

    def __str__(self) -> str:
        return self.code


class Writer:
    def __init__(self) -> None:
        self.links: dict[str, tuple[str, str]] = {}
        self.lines: list[tuple[str, Site]] = []
        self.site: Site = (0, 0, "", ())
        # The cost of the lines written since the innermost loop, or the function, began.
        self.weight = 0
        self._constants: list[str] = []
        self._functions: list[tuple[str, Site]] = []
        self._reads: dict[str, Value] = {}
        self._numbers = itertools.count(1)
        self._indent = self._blocks = 0

    def fresh(self, prefix: str = "t") -> str:
        return f"{prefix}{next(self._numbers)}"

    def link(self, target: Any) -> str:
        """The name under which the code can use a module-level function or class."""
        return self.link_name(target.__module__, target.__name__)

    def link_name(self, module: str, name: str) -> str:
        alias = name if module else "host"
        for known, origin in self.links.items():
            if origin == (module, name):
                return known
        if alias in self.links or not module:
            alias = self.fresh(f"{alias}_")
        self.links[alias] = module, name
        return alias

    @property
    def absent(self) -> str:
        return self.link_name(values.__name__, "ABSENT")

    def at(self, node: Node, operation: str = "", operands: Sequence[Value] = ()) -> None:
        """Say what the next lines do."""
        names = (f":{values.class_name(each.type)}" if each.type else each.code for each in operands)
        self.site = node.start, node.end, operation, tuple(names)

    def line(self, code: str, weight: int = 1) -> None:
        self.lines.append(("    " * self._indent + code, self.site))
        self.weight += weight

    def assign(self, code: str, kind: Any = None, weight: int = 1) -> Value:
        name = self.fresh()
        self.line(f"{name} = {code}", weight)
        return Value(name, kind)

    def read(self, code: str) -> Value:
        """Like `assign`, but reuses the same read if that is sure to have run."""
        if code not in self._reads:
            self._reads[code] = self.assign(code)
        return self._reads[code]

    def variable(self, value: Value) -> Value:
        """Python warns of a literal before `is` or `[`."""
        return value if value.literal is UNKNOWN else value._replace(code=self.assign(value.code).code)

    def constant(self, code: str, kind: Any) -> Value:
        name = self.fresh("k")
        self._constants.append(f"{name} = {code}")
        return Value(name, kind, constant=True)

    def literal(self, value: Any) -> Value:
        if type(value) is values.UInt:
            return self.constant(f"{self.link(values.UInt)}({value})", values.UInt)
        return Value(ascii(value), type(value), value, True)

    def is_a(self, value: Value, kind: type) -> str:
        """A test of the value's type: code, or just True or False."""
        if value.type:
            return str(value.type is kind)
        if kind in (list, dict):
            return f"{self.link(isinstance)}({value}, {self.link(kind)})"
        return f"{self.link(type)}({value}) is {self.link(kind)}"

    def call(self, function: Any, *arguments: Value | str) -> str:
        return f"{self.link(function)}({', '.join(map(str, arguments))})"

    def charge(self, cost: str) -> None:
        self.line(f"s.fuel -= {cost}")
        self.line(f"if s.fuel < 0: {self.call(budget.exhausted)}")

    @contextlib.contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(header, 0)
        before, size = (self._indent, self._blocks, self._reads), len(self.lines)
        self._indent, self._reads = self._indent + 1, dict(self._reads)
        self._blocks += header.startswith(("for", "try"))
        try:
            yield
            if len(self.lines) == size:
                self.line("pass", 0)
        finally:
            self._indent, self._blocks, self._reads = before

    @contextlib.contextmanager
    def prepaid(self, times: str = "") -> Iterator[None]:
        """Charge for the enclosed lines once, before them."""
        position = len(self.lines)
        self.charge("")
        outer, self.weight = self.weight, 2
        yield
        code, site = self.lines[position]
        self.lines[position] = f"{code}{times}{self.weight}", site
        self.weight = outer

    @contextlib.contextmanager
    def absorbing(self, error: str, recovery: str = "") -> Iterator[None]:
        """Keep the first error of the enclosed lines in the variable `error`."""
        with self.block("try:"):
            yield
        with self.block(f"except {self.link(Exception)} as caught:"):
            self.line(f"{error} = absorb(s, caught, {error})", 0)
            if recovery:
                self.line(recovery, 0)

    def rethrow(self, error: str, condition: str = "") -> None:
        """Unless the same test is sure to have run."""
        code = f"if {error} is not None{condition}: raise {error}.with_traceback(None)"
        if code not in self._reads:
            self.line(code)
            self._reads[code] = Value(error)

    @property
    def crowded(self) -> bool:
        return self._blocks > _MAX_BLOCKS or self._indent > _MAX_INDENT

    @contextlib.contextmanager
    def function(self, name: str, parameters: Sequence[str]) -> Iterator[None]:
        """A function at the top level, wherever the writer is now."""
        outer = self.lines, self._indent, self._blocks, self._reads
        self.lines, self._indent, self._blocks, self._reads = [], 0, 0, {}
        try:
            with self.block(f"def {name}({', '.join(['s', *parameters])}):"):
                with self.block("try:"), self.prepaid():
                    self.weight += 5
                    yield
                with self.block(f"except {self.link(Exception)} as caught:"):
                    self.line("raise explain(caught) from None", 0)
            self._functions += self.lines
        finally:
            self.lines, self._indent, self._blocks, self._reads = outer

    def finish(self) -> tuple[str, dict[int, Site]]:
        lines = inlined(self._functions)
        source = [*self._constants, *(code for code, _ in lines)]
        sites = (site for _, site in lines)
        return "\n".join(source) + "\n", dict(enumerate(sites, len(self._constants) + 1))


def all_of(*tests: str) -> str:
    """The `and` of tests, some of which may be known to be True or False."""
    if "False" in tests:
        return "False"
    return " and ".join(test for test in tests if test != "True") or "True"


def choose(*cases: tuple[str, str], otherwise: str) -> str:
    """A conditional expression from (test, result) pairs."""
    for test, result in reversed(cases):
        if test != "False":
            otherwise = result if test == "True" else f"{result} if {test} else {otherwise}"
    return otherwise
