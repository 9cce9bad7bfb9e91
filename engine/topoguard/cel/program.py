"""A compiled expression: linking its code, running it, and explaining its failures."""

from __future__ import annotations

import functools
import importlib
import marshal
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from types import CodeType
from typing import Any, NamedTuple

from topoguard.cel.budget import DEFAULT_BUDGET, Scope, spend
from topoguard.cel.errors import CelAbort, CelError, brief, quoted
from topoguard.cel.values import type_name

# A name and the steps from it. None is any element.
Path = tuple[Any, ...]
# What a line of generated code does: start, end, operation, and each operand's variable or type name.
Site = tuple[int, int, str, tuple[str, ...]]
SELECT, READ, KEY = ".", "name", "$"


class Function:
    """A function that the host adds. A member's receiver comes first and does not count in `arity`."""

    def __init__(
        self,
        name: str,
        implementation: Callable[..., Any],
        arity: int | range,
        *,
        member: bool = False,
        takes_scope: bool = False,
    ) -> None:
        self.name, self.implementation = name, implementation
        self.arity = range(arity, arity + 1) if isinstance(arity, int) else arity
        self.member, self.takes_scope = member, takes_scope

    @property
    def key(self) -> str:
        return "." * self.member + self.name


class Declarations:
    """`names` are the declared names (None allows any), and `fields` lists the only fields of some.

    A name in `keys` is looked up in the scope under its key, so one name can mean another thing in each
    program that shares that scope. So is a `name.field` there, which then takes one step.
    """

    def __init__(
        self,
        names: Iterable[str] | None,
        fields: Mapping[str, Collection[str]],
        functions: Iterable[Function],
        keys: Mapping[str, Hashable],
    ) -> None:
        self.fields = {name: frozenset(known) for name, known in fields.items()}
        self.names = None if names is None else frozenset(names).union(self.fields)
        self.functions = {function.key: function for function in functions}
        self.keys = keys

    def host(self, name: str) -> Any:
        """What generated code links to: a function, or with KEY before it, the key of a name."""
        return self.keys[name[1:]] if name[0] == KEY else self.functions[name].implementation


class Compiled(NamedTuple):
    """All that the compiler makes. As a plain tuple it can be marshalled."""

    code: CodeType
    python: str
    sites: dict[int, Site]
    # The code's globals, each as a module and a name in it. No module means one of the host's.
    links: dict[str, tuple[str, str]]
    names: frozenset[str]
    paths: tuple[tuple[Path, int], ...]
    calls: frozenset[str]


@functools.cache
def _imported(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def _program_of(function: Any) -> Program | None:
    """Of which it is the `run`."""
    program = getattr(getattr(function, "__globals__", {}).get("explain"), "__self__", None)
    return program if isinstance(program, Program) else None


class Program:
    """`run(scope, *arguments)` is the generated function itself. It raises only CelError."""

    __slots__ = ("_code", "_frozen", "_links", "_sites", "calls", "names", "paths", "python", "run", "text")

    def __init__(self, text: str, compiled: Compiled, declared: Declarations) -> None:
        self.text = text
        self._link(compiled, declared.host)

    def _link(self, compiled: Compiled, host: Callable[[str], Any]) -> None:
        self.python, self._sites, self._code, self._links = (
            compiled.python,
            compiled.sites,
            compiled.code,
            compiled.links,
        )
        self.names, self.paths, self.calls = compiled.names, compiled.paths, compiled.calls
        namespace: dict[str, Any] = {"__builtins__": {}, "explain": self._explain, "absorb": self._absorb}
        for alias, (module, name) in compiled.links.items():
            namespace[alias] = _imported(module, name) if module else host(name)
        exec(compiled.code, namespace)
        self.run: Callable[..., Any] = namespace["run"]

    def __getstate__(self) -> tuple[str, bytes, dict[str, Any]]:
        """Without the Python text, which only people read. A function that is a program is kept as that."""
        compiled = self._code, "", self._sites, self._links, self.names, self.paths, self.calls
        hosts = {
            name: self.run.__globals__[alias] for alias, (module, name) in self._links.items() if not module
        }
        return (
            self.text,
            marshal.dumps(compiled),
            {name: _program_of(each) or each for name, each in hosts.items()},
        )

    def __setstate__(self, state: tuple[str, bytes, dict[str, Any]]) -> None:
        self.text, self._frozen, self.__class__ = state[0], state[1:], _Unlinked

    def evaluate(self, bindings: Mapping[str, Any] | None = None, budget: int = DEFAULT_BUDGET) -> Any:
        return self.run(Scope(bindings, budget))

    def __repr__(self) -> str:
        return f"Program({self.text!r})"

    def _absorb(self, scope: Scope, error: Exception, earlier: CelError | None) -> CelError:
        """The error to raise later, unless another operand decides the result first."""
        if isinstance(error, CelAbort):
            raise error
        if isinstance(error, RecursionError | MemoryError):
            raise self._explain(error)
        spend(scope, 50 if earlier else 400 + len(self._sites))
        return earlier or self._explain(error)

    def _explain(self, error: Exception) -> CelError:
        if isinstance(error, CelError):
            return error
        if isinstance(error, RecursionError | MemoryError):
            return CelAbort("a value is too large or nested too deeply")
        trace = error.__traceback__
        assert trace
        start, end, operation, operands = self._sites[trace.tb_lineno]
        source = brief(self.text[start:end])
        if isinstance(error, KeyError) and operation == READ:
            return CelError(f"no value is bound to '{source}'", "", start, end - start)
        if isinstance(error, KeyError) and error.args:
            cause = f"no such key {quoted(error.args[0])}"
        elif isinstance(error, TypeError) and operation:
            variables = trace.tb_frame.f_globals | dict(trace.tb_frame.f_locals)
            types = [name[1:] if name[0] == ":" else type_name(variables.get(name)) for name in operands]
            cause = (
                f"{types[0].removesuffix('_type')} has no fields"
                if operation == SELECT
                else f"no such overload: '{operation}' on ({', '.join(types)})"
            )
        else:
            cause = str(error) or type(error).__name__
        return CelError(f"{cause} in `{source}`", "", start, end - start)


class _Unlinked(Program):
    """One that was unpickled is linked on first use, since most are never used.

    It then changes its class, since `__getattr__` slows down every look at an attribute.
    """

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in Program.__slots__:
            raise AttributeError(name)
        data, hosts = self._frozen
        runs = {key: each.run if isinstance(each, Program) else each for key, each in hosts.items()}
        self._link(Compiled(*marshal.loads(data)), runs.__getitem__)
        self.__class__ = Program  # type: ignore[assignment]
        return getattr(self, name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """It is linked first, since pickle refuses a class that changes on the way."""
        _ = self.run
        return self.__reduce_ex__(protocol)
