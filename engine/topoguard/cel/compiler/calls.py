"""Code for calls: finding the macro, host function or library overloads that a name stands for."""

from __future__ import annotations

from collections.abc import Sequence

from topoguard.cel import library, runtime
from topoguard.cel.compiler import macros
from topoguard.cel.compiler.generator import Generator
from topoguard.cel.compiler.syntax import Node
from topoguard.cel.compiler.writer import UNKNOWN, Value, all_of
from topoguard.cel.errors import CelError
from topoguard.cel.library import Overload, regex
from topoguard.problems import did_you_mean


def _call(g: Generator, node: Node) -> Value:
    key = node.value
    if node.kind == "method":
        key, prefix = f".{key}", node.children[0].dotted()
        if prefix and _is_known(g, prefix + key):
            key = prefix + key
            node = node._replace(kind="call", value=key, children=node.children[1:], name_start=node.start)
    count = len(node.children) - (node.kind == "method")
    g.calls.add(node.value)
    host = g.environment.functions.get(key)
    if host and count in host.arity:
        arguments = [g.value(child) for child in node.children]
        g.at(node, node.value, arguments)
        passed = ", ".join(["s"] * host.takes_scope + [argument.code for argument in arguments])
        return g.assign(f"{g.link_name('', key)}({passed})", weight=15)
    if key in macros.MACROS and count in macros.MACROS[key][1]:
        return macros.MACROS[key][0](g, node)
    if (key, count) == (".flatten", 0) and (fused := macros.flattened(g, node.children[0])):
        return fused
    if overloads := [each for each in library.overloads().get(key, ()) if count in each.arity]:
        return _library_call(g, node, overloads)
    error = _wrong_arity(g, node, key, count) if _is_known(g, key) else _unknown(g, node)
    if g.environment.names is not None or not g.absorbable:
        raise error
    # With nothing declared, the spec makes this an error of evaluation, which `||` and `&&` can absorb.
    g.at(node)
    return g.assign(g.call(runtime.fail, ascii(error.message)))


def _is_known(g: Generator, key: str) -> bool:
    return key in g.environment.functions or key in macros.MACROS or key in library.overloads()


def _wrong_arity(g: Generator, node: Node, key: str, count: int) -> CelError:
    arities: list[Sequence[int]] = [each.arity for each in library.overloads().get(key, ())]
    if key in macros.MACROS:
        arities.append(macros.MACROS[key][1])
    if key in g.environment.functions:
        arities.append(g.environment.functions[key].arity)
    counts = sorted({number for arity in arities for number in arity[:5]})
    expected = f"{counts[0]} or more" if len(counts) > 4 else " or ".join(map(str, counts))
    return node.name_error(f"{node.value}() takes {expected} argument{'s' * (counts != [1])}, not {count}")


def _unknown(g: Generator, node: Node) -> CelError:
    keys = [*g.environment.functions, *macros.MACROS, *library.overloads()]
    name, member = node.value, node.kind == "method"
    prefix = node.children[0].dotted() if member else ""
    root = node
    while root.kind in ("method", "select"):
        root = root.children[0]
    if root.dotted() == "authorizer":
        g.visit(root)  # Raises "not supported", which says more.
    if (
        prefix
        and prefix not in g.locals
        and (siblings := [key for key in keys if key.startswith(f"{prefix}.")])
    ):
        return node.name_error(
            f"unknown function '{prefix}.{name}'", did_you_mean(f"{prefix}.{name}", siblings)
        )
    if (name if member else f".{name}") in keys:
        hint = f"write {name}(x)" if member else f"write x.{name}(...)"
    else:
        hint = did_you_mean(name, {key.removeprefix(".") for key in keys})
    return node.name_error(f"unknown function '{name}'", hint)


def _library_call(g: Generator, node: Node, overloads: list[Overload]) -> Value:
    if overloads[0].keyed:
        receiver, variable, key = node.children
        collection = macros.collection_of(g, receiver)
        arguments = [collection, macros.transform(g, collection, [variable], [key])]
    else:
        arguments = [g.value(child) for child in node.children]
    g.at(node, node.value, arguments)
    tests = {each: _accepts(g, each, arguments) for each in sorted(overloads, key=_is_rare)}
    possible = {each: test for each, test in tests.items() if test != "False"}
    types = {each.result for each in possible}
    result = Value(g.fresh(), types.pop() if len(types) == 1 else None)
    before = heaviest = g.weight
    branches: dict[object, list[Overload]] = {}
    for each in possible:
        branches.setdefault(_code_of(each), []).append(each)
    for number, alike in enumerate(branches.values()):
        overload, test = alike[0], " or ".join(map(possible.__getitem__, alike))
        if test == "True" and number == 0:
            return _folded(g, node, overload, arguments) or _apply(g, node, overload, arguments, result)
        g.weight = before + number + 1
        with g.block(f"{'elif' if number else 'if'} {test}:"):
            _apply(g, node, overload, arguments, result)
        heaviest = max(heaviest, g.weight)
    g.weight = heaviest
    g.line(f"{'else: ' * bool(possible)}{result} = {g.call(runtime.no_overload)}", 0)
    return result


def _is_rare(overload: Overload) -> bool:
    """Whether it is for a library's own type. One for any value counts too, to stay behind those."""
    return any(kind is None or kind.__module__ != "builtins" for kind in overload.parameters[:1])


def _code_of(overload: Overload) -> object:
    """The same for the overloads that `_apply` writes the same lines for."""
    if len(overload.parameters) != 1 or overload.first_parameter == "called":
        return overload
    [kind] = overload.parameters
    measure = (kind in (str, bytes), kind in (list, dict)) if overload.linear else None
    return overload._replace(parameters=()), measure


def _accepts(g: Generator, overload: Overload, arguments: list[Value]) -> str:
    expected = (str if kind is regex.Pattern else kind for kind in overload.parameters)
    return all_of(*(g.is_a(value, kind) for value, kind in zip(arguments, expected, strict=False) if kind))


def _folded(g: Generator, node: Node, overload: Overload, arguments: list[Value]) -> Value | None:
    """A literal such as quantity('1Gi') is parsed once."""
    if overload.first_parameter == "called":
        arguments = [g.literal(overload.key), *arguments]
    if not overload.parses or any(argument.literal is UNKNOWN for argument in arguments):
        return None
    try:
        overload.implementation(*(argument.literal for argument in arguments))
    except ValueError as error:
        if overload.parses == "strictly":
            raise node.children[0].error(str(error)) from None
        return None
    return g.constant(g.call(overload.implementation, *arguments), overload.result)


def _apply(g: Generator, node: Node, overload: Overload, arguments: list[Value], result: Value) -> Value:
    passed, sizes = list(arguments), []
    for position, kind in enumerate(overload.parameters[: len(arguments)]):
        argument = arguments[position]
        if kind is regex.Pattern:
            passed[position] = _pattern(g, node.children[position], argument)
        elif kind in (str, bytes) and argument.literal is not UNKNOWN:
            g.weight += len(argument.literal) >> 2
        elif kind in (str, bytes, list, dict) and overload.linear:
            sizes.append(g.call(len, argument) if kind in (list, dict) else f"({g.call(len, argument)} >> 2)")
    if sizes:
        g.charge(" + ".join(sizes))
    if overload.inline:
        code = overload.inline.format(*map(g.variable, passed), len=g.link(len))
    else:
        code = g.call(overload.implementation, *["s"] * (overload.first_parameter == "scope"), *passed)
    g.line(f"{result} = {code}", overload.cost)
    return result


def _pattern(g: Generator, node: Node, text: Value) -> Value:
    if text.literal is UNKNOWN:
        return g.assign(g.call(regex.computed_pattern, "s", text))
    try:
        regex.compiled(text.literal)
    except ValueError as error:
        raise node.error(str(error)) from None
    return g.constant(g.call(regex.Pattern, text), regex.Pattern)


RULES = {"call": _call, "method": _call}
