"""Text to Python code. Imported only when an expression is not in the cache."""

from __future__ import annotations

from collections.abc import Sequence

from topoguard.cel.compiler import access, calls, operators
from topoguard.cel.compiler.generator import Generator
from topoguard.cel.compiler.syntax import parse
from topoguard.cel.errors import CelError
from topoguard.cel.program import Compiled, Declarations

_RULES = access.RULES | operators.RULES | calls.RULES


def translate(environment: Declarations, text: str, parameters: Sequence[str]) -> Compiled:
    generator = Generator(environment, _RULES)
    try:
        generator.program(parse(text), parameters)
        python, sites = generator.finish()
        code = compile(python, "<cel>", "exec", dont_inherit=True)
    except RecursionError:
        raise CelError("the expression is nested too deeply", "split it up", 0) from None
    names, calls = frozenset(generator.names), frozenset(generator.calls)
    return Compiled(code, python, sites, generator.links, names, tuple(generator.paths), calls)
