"""Code for the calls whose arguments are not simply evaluated first: loops, bindings and optional chains."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

from topoguard.cel import runtime, values
from topoguard.cel.compiler.generator import Generator, Local, Unboxed
from topoguard.cel.compiler.syntax import Node
from topoguard.cel.compiler.writer import Value


def _variable_name(node: Node) -> str:
    if node.kind != "name":
        raise node.error("this argument must be a simple name, such as x")
    return str(node.value)


def collection_of(g: Generator, node: Node) -> Value:
    collection = g.variable(g.value(node))
    if collection.type not in (list, dict):
        g.at(node)
        others = (f"{g.link(type)}({collection}) is not {g.link(kind)}" for kind in (list, dict))
        g.line(f"if {' and '.join(others)}: {g.call(runtime.elements, collection)}")
    return collection


@contextlib.contextmanager
def _loop(g: Generator, collection: Value, variables: Sequence[Node]) -> Iterator[Value]:
    """Yields the first variable. The whole loop is paid for before it starts."""
    names = [_variable_name(variable) for variable in variables]
    if len(set(names)) < len(names):
        raise variables[1].error("the two variables need different names")
    bound = [Value(g.fresh("v")) for _ in names]
    if collection.path:
        bound[-1] = bound[-1]._replace(path=((*collection.path[0], None), -1))
    source = g.call(runtime.pairs, collection) if len(names) == 2 else collection
    g.weight += 5 * len(names)
    with (
        g.prepaid(f"{g.call(len, collection)} * "),
        g.block(f"for {', '.join(map(str, bound))} in {source}:"),
        g.binding(dict(zip(names, map(Local, bound), strict=True))),
    ):
        yield bound[0]


def _quantifier(g: Generator, node: Node) -> Value:
    receiver, *variables, predicate = node.children
    collection, neutral = collection_of(g, receiver), node.value == "all"
    result, error = g.assign(str(neutral), bool), g.fresh("e")
    g.line(f"{error} = None", 0)
    with _loop(g, collection, variables), g.absorbing(error):
        g.line(f"if {'not ' * neutral}{g.condition(predicate)}: {result} = {not neutral}; break")
    g.rethrow(error, f" and {result} is {neutral}")
    return result


def _exists_one(g: Generator, node: Node) -> Value:
    receiver, *variables, predicate = node.children
    collection, count = collection_of(g, receiver), g.assign("0")
    with _loop(g, collection, variables):
        g.line(f"if {g.condition(predicate)}: {count} += 1")
    return g.assign(f"{count} == 1", bool)


def _filter(g: Generator, node: Node) -> Value:
    receiver, variable, predicate = node.children
    collection, result = collection_of(g, receiver), g.assign("[]", list, 8)
    with _loop(g, collection, [variable]) as item:
        g.line(f"if {g.condition(predicate)}: {result}.append({item})", 2)
    return result._replace(path=collection.path)


def transform(
    g: Generator, collection: Value, variables: Sequence[Node], body: Sequence[Node], macro: str = "map"
) -> Value:
    """A list of results, or of map entries. `body` is an optional filter, then the expression."""
    result = g.assign("[]", list, 8)
    with _loop(g, collection, variables) as key:
        if len(body) == 2:
            g.line(f"if not {g.condition(body[0])}: continue")
        value = g.value(body[-1])
        if macro == "transformMapEntry":
            g.at(body[-1])
            g.line(f"{result} += {g.call(runtime.entries, value)}", 8)
            g.charge(f"8 * {g.call(len, value)}")
        elif macro == "transformMap":
            g.line(f"{result}.append(({key}, {value}))", 8)
        elif macro == "flatten":
            _extend(g, result, g.variable(value))
        else:
            g.line(f"{result}.append({value})", 2)
    return result


def _extend(g: Generator, result: Value, value: Value) -> None:
    if value.type is not list:
        g.line(f"if not {g.is_a(value, list)}: {result}.append({value}); continue", 3)
    with g.block(f"if {value}:"):
        g.charge(g.call(len, value))
        g.line(f"{result} += {value}", 4)


def flattened(g: Generator, node: Node) -> Value | None:
    """`map(...).flatten()` is common, and one loop does both."""
    is_map = node.kind == "method" and node.value == "map" and len(node.children) in (3, 4)
    if not is_map:
        return None
    receiver, variable, *body = node.children
    g.calls.add("map")
    return transform(g, collection_of(g, receiver), [variable], body, "flatten")


def _map(g: Generator, node: Node) -> Value:
    receiver, *arguments = node.children
    count = 1 if node.value == "map" else 2
    result = transform(g, collection_of(g, receiver), arguments[:count], arguments[count:], node.value)
    if not node.value.startswith("transformMap"):
        return result
    g.at(node)
    return g.assign(g.call(values.make_map, "s", result), dict, 10)


def _fold(g: Generator, node: Node) -> Value:
    receiver, variable, total, initial, step = node.children
    if _variable_name(variable) == _variable_name(total):
        raise total.error("the two variables need different names")
    collection, result = collection_of(g, receiver), g.assign(g.value(initial).code)
    # Each round gets a name of its own, since what is read from a name is taken not to change.
    with _loop(g, collection, [variable]), g.binding({_variable_name(total): Local(g.assign(result.code))}):
        g.line(f"{result} = {g.value(step)}")
    return result


def _has(g: Generator, node: Node) -> Value:
    (field,) = node.children
    if field.kind != "select" or field.optional:
        raise field.error("has() needs a field selection, such as has(a.b)", "for a key, write 'b' in a")
    return g.assign(f"{g.content(field._replace(optional=True))} is not {g.absent}", bool)


def _bind(g: Generator, node: Node) -> Value:
    variable, initial, body = node.children
    name, error = g.fresh("v"), g.fresh("e")
    # An error counts only if the variable is read.
    g.line(f"{error} = None", 0)
    with g.absorbing(error, f"{name} = None"):
        value = g.value(initial)
        g.line(f"{name} = {value}")
    with g.binding({_variable_name(variable): Local(Value(name, value.type, path=value.path), error)}):
        return g.visit(body)


def _dyn(g: Generator, node: Node) -> Value:
    return g.visit(node.children[0])


def _optional_of(g: Generator, node: Node) -> Value:
    value = g.variable(g.value(node.children[0]))
    return Value(value.code, Unboxed, path=value.path)


def _optional_none(g: Generator, node: Node) -> Value:
    return Value(g.absent, Unboxed)


def _has_value(g: Generator, node: Node) -> Value:
    return g.assign(f"{g.content(node.children[0])} is not {g.absent}", bool)


def _value(g: Generator, node: Node) -> Value:
    content = g.content(node.children[0])
    g.at(node)
    g.line(f"if {content} is {g.absent}: {g.call(runtime.fail, ascii('the optional has no value'))}")
    return content


def _or(g: Generator, node: Node) -> Value:
    receiver, fallback = node.children
    content, stays_optional = g.content(receiver), node.value == "or"
    result = g.assign(content.code, Unboxed if stays_optional else None)
    with g.block(f"if {result} is {g.absent}:"):
        g.line(f"{result} = {g.content(fallback) if stays_optional else g.value(fallback)}")
    return result._replace(path=content.path)


def _optional_map(g: Generator, node: Node) -> Value:
    receiver, variable, body = node.children
    content, result = g.content(receiver), g.assign(g.absent, Unboxed)
    with g.block(f"if {content} is not {g.absent}:"), g.binding({_variable_name(variable): Local(content)}):
        g.line(f"{result} = {g.value(body) if node.value == 'optMap' else g.content(body)}")
    return result


# By name, with a dot before a member's: the code, and the numbers of arguments.
MACROS: dict[str, tuple[Callable[[Generator, Node], Value], tuple[int, ...]]] = {
    "has": (_has, (1,)),
    "dyn": (_dyn, (1,)),
    "cel.bind": (_bind, (3,)),
    ".all": (_quantifier, (2, 3)),
    ".exists": (_quantifier, (2, 3)),
    ".exists_one": (_exists_one, (2, 3)),
    ".existsOne": (_exists_one, (2, 3)),
    ".filter": (_filter, (2,)),
    ".fold": (_fold, (4,)),
    ".map": (_map, (2, 3)),
    ".transformList": (_map, (3, 4)),
    ".transformMap": (_map, (3, 4)),
    ".transformMapEntry": (_map, (3, 4)),
    "optional.of": (_optional_of, (1,)),
    "optional.none": (_optional_none, (0,)),
    ".hasValue": (_has_value, (0,)),
    ".value": (_value, (0,)),
    ".or": (_or, (1,)),
    ".orValue": (_or, (1,)),
    ".optMap": (_optional_map, (2,)),
    ".optFlatMap": (_optional_map, (2,)),
}
