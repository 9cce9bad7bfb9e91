"""Code for operators: an inline path for the likely types, and a call to the runtime for the rest."""

from __future__ import annotations

from topoguard.cel import budget, runtime, values
from topoguard.cel.compiler.access import is_short_text
from topoguard.cel.compiler.generator import Generator
from topoguard.cel.compiler.syntax import Node
from topoguard.cel.compiler.writer import UNKNOWN, Value, all_of, choose

_ARITHMETIC = {
    "+": runtime.add,
    "-": runtime.subtract,
    "*": runtime.multiply,
    "/": runtime.divide,
    "%": runtime.modulo,
}
# Joining so few characters is paid for by its line.
_FREE_TEXT = 64


def _unary(g: Generator, node: Node) -> Value:
    if node.value == "!":
        return g.assign(f"not {g.condition(node.children[0])}", bool)
    operand = g.value(node.children[0])
    g.at(node, "-", [operand])
    return g.assign(g.call(runtime.negate, operand), operand.type, 6)


def _conditional(g: Generator, node: Node) -> Value:
    test, *branches = node.children
    result, types, weights = g.fresh(), set(), []
    headers = f"if {g.condition(test)}:", "else:"
    before = g.weight
    for header, branch in zip(headers, branches, strict=True):
        g.weight = before
        with g.block(header):
            value = g.value(branch)
            g.line(f"{result} = {value}")
        types.add(value.type)
        weights.append(g.weight)
    g.weight = max(weights)
    return Value(result, types.pop() if len(types) == 1 else None)


def _logic(g: Generator, node: Node) -> Value:
    """An operand that decides the result wins over an error in any other."""
    result, error = g.fresh(), g.fresh("e")
    undecided, neutral = (result, True) if node.value == "&&" else (f"not {result}", False)
    first, *middle, last = node.children
    outer, g.absorbable = g.absorbable, True

    def attempt(operand: Node) -> None:
        with g.absorbing(error, f"{result} = {neutral}"):
            g.line(f"{result} = {g.condition(operand)}")

    g.line(f"{error} = None", 0)
    attempt(first)
    for operand in middle:
        with g.block(f"if {undecided}:"):
            attempt(operand)
    with g.block(f"if {undecided}:"):
        g.line(f"{result} = {g.condition(last)}")
        g.rethrow(error, f" and {undecided}")
    g.absorbable = outer
    return Value(result, bool)


def _type_test(g: Generator, node: Node) -> Value | None:
    """`type(x) == map` guards most reads of what has no shape."""
    call, name = node.children
    if node.value not in ("==", "!=") or (call.kind, call.value, len(call.children)) != ("call", "type", 1):
        return None
    kind = {"map": dict, "list": list}.get(name.value) if name.kind == "name" else None
    if (
        not kind
        or name.value in (*g.locals, *(g.environment.names or ()))
        or "type" in g.environment.functions
    ):
        return None
    return g.assign("not " * (node.value == "!=") + g.is_a(g.value(call.children[0]), kind), bool, 3)


def _binary(g: Generator, node: Node) -> Value:
    if tested := _type_test(g, node):
        return tested
    left, right = map(g.value, node.children)
    operator = node.value
    g.at(node, operator, [left, right])
    if operator in _ARITHMETIC:
        return _arithmetic(g, operator, left, right)
    if operator == "in":
        return g.assign(_membership(g, node, left, right), bool, 3)
    if operator in ("==", "!="):
        test = _equality(g, left, right)
        return g.assign(test if operator == "==" else f"not ({test})", bool, 2)
    slow = f"{g.call(values.compare, 's', left, right)} {operator} 0"
    return g.assign(
        choose((_both_int(g, left, right), f"{left} {operator} {right}"), otherwise=slow), bool, 2
    )


def _both_int(g: Generator, left: Value, right: Value) -> str:
    return all_of(g.is_a(left, int), g.is_a(right, int))


def _equality(g: Generator, left: Value, right: Value) -> str:
    if left.literal is not UNKNOWN:
        left, right = right, g.variable(left) if right.literal is not UNKNOWN else left
    plain, literal = f"{left} == {right}", right.literal
    if literal is None or type(literal) is bool:
        return f"{g.variable(left)} is {literal}"
    if is_short_text(g, right) == "True" or (type(literal) is int and 1 < abs(literal) < 2**53):
        return plain
    slow = g.call(values.equal, "s", left, right)
    if left.type is bool and right.type is bool:
        return plain
    if left.type is values.Type and right.type is values.Type:
        return f"{left}.key == {right}.key"
    by_text = is_short_text(g, left) if right.type in (None, str) else "False"
    return choose((by_text, plain), (_both_int(g, left, right), plain), otherwise=slow)


def _membership(g: Generator, node: Node, item: Value, container: Value) -> str:
    listed, slow = node.children[1], g.call(runtime.contains, "s", item, container)
    if listed.kind == "list" and all(
        each.kind == "literal" and type(each.value) is str for each in listed.children
    ):
        choices = g.constant(g.call(frozenset, container), None)
        return choose((g.is_a(item, str), f"{item} in {choices}"), otherwise=slow)
    # A short list is searched for the price of the line.
    kind = f"{g.link(type)}({container})"
    cheap = f"({kind} is {g.link(dict)} or {kind} is {g.link(list)} and {g.call(len, container)} < 17)"
    g.weight += 6
    return choose((all_of(is_short_text(g, item), cheap), f"{item} in {container}"), otherwise=slow)


def _arithmetic(g: Generator, operator: str, left: Value, right: Value) -> Value:
    # Both operands must have the result's type, except with timestamps and durations.
    kind = next((each.type for each in (left, right) if each.type in (*values.NUMBERS, str, list)), None)
    if operator == "+" and kind in (str, list):
        result = g.assign(f"{left} + {right}", kind, 8 if kind is str else 16)
        if kind is str:
            size = g.call(len, result)
            g.line(f"if {size} > {_FREE_TEXT}: {g.call(budget.spend, 's', f'{size} >> 2')}")
        else:
            g.charge(g.call(len, result))
        return result
    name, fits = g.fresh(), _both_int(g, left, right)
    if operator in "/%":
        # Python rounds down where CEL rounds toward zero; they agree on positive numbers.
        fits = all_of(fits, f"{left} >= 0 < {right}")
        fast = f"{left} {operator.replace('/', '//')} {right}"
    else:
        fits = all_of(fits, f"{values.INT_MIN} <= ({name} := {left} {operator} {right}) <= {values.INT_MAX}")
        fast = name
    slow = g.call(_ARITHMETIC[operator], "s", left, right)
    g.line(f"{name} = {choose((fits, fast), otherwise=slow)}", 4)
    return Value(name, kind)


RULES = {"unary": _unary, "conditional": _conditional, "logic": _logic, "binary": _binary}
