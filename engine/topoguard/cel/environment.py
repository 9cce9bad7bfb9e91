"""What an expression may refer to, and the way from its text to a Program."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, MutableMapping, Sequence
from functools import cached_property
from typing import Any

from topoguard.cel.program import Compiled, Declarations, Function, Program


class Environment(Declarations):
    """`cache` holds values that `marshal` can write. A hit needs neither the parser nor the compiler."""

    def __init__(
        self,
        names: Iterable[str] | None = None,
        *,
        fields: Mapping[str, Collection[str]] | None = None,
        functions: Iterable[Function] = (),
        keys: Mapping[str, Hashable] | None = None,
        cache: MutableMapping[str, Any] | None = None,
    ) -> None:
        super().__init__(names, fields or {}, functions, keys or {})
        self._cache = cache

    def compile(self, text: str, parameters: Sequence[str] = ()) -> Program:
        """`parameters` are further names, whose values `Program.run` takes by position."""
        if self._cache is None:
            return Program(text, self._translate(text, parameters), self)
        key = f"{self._digest} {list(parameters)} {text}"
        if key not in self._cache:
            self._cache[key] = tuple(self._translate(text, parameters))
        return Program(text, Compiled(*self._cache[key]), self)

    def _translate(self, text: str, parameters: Sequence[str]) -> Compiled:
        from topoguard.cel.compiler import translate

        return translate(self, text, parameters)

    @cached_property
    def _digest(self) -> str:
        from hashlib import sha256

        declarations = (
            None if self.names is None else sorted(self.names),
            sorted((name, sorted(known)) for name, known in self.fields.items()),
            [(key, each.arity, each.takes_scope) for key, each in sorted(self.functions.items())],
            sorted(self.keys),
        )
        return sha256(ascii(declarations).encode()).hexdigest()[:32]


def compile(text: str) -> Program:
    """Compile an expression that may read any name."""
    return Environment().compile(text)
