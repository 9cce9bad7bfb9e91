"""Code for names, literals, selects and indexes."""

from __future__ import annotations

from topoguard.cel import library, runtime, values
from topoguard.cel.budget import SHORT_TEXT
from topoguard.cel.compiler.generator import Generator, Unboxed
from topoguard.cel.compiler.syntax import Node
from topoguard.cel.compiler.writer import UNKNOWN, Value, all_of, choose
from topoguard.cel.program import KEY, READ, SELECT
from topoguard.problems import did_you_mean


def _name(g: Generator, node: Node) -> Value:
    if node.kind == "name" and node.value in g.locals:
        value, error = g.locals[node.value]
        if error:
            g.rethrow(error)
        if value.path is None:
            return value
        path = value.path[0], node.start
        if value.code[0] == "p":
            g.paths[path] = None
        return value._replace(path=path)
    if found := _global(g, node, node.value):
        return found
    if g.environment.names is None and node.value != "authorizer":
        return _read(g, node, node.value)
    raise _undeclared(g, node)


def _undeclared(g: Generator, node: Node) -> Exception:
    if node.value == "authorizer":
        return node.error(
            "'authorizer' is not supported", "only the API server can make authorization checks"
        )
    known = [*(g.environment.names or ()), *g.locals]
    return node.error(f"unknown name '{node.value}'", did_you_mean(node.value, known))


def _global(g: Generator, node: Node, name: str) -> Value | None:
    if name in (g.environment.names or ()):
        return _read(g, node, name)
    if name in library.type_names():
        return g.constant(g.call(values.Type, ascii(name)), values.Type)
    return None


def _read(g: Generator, node: Node, name: str, *field: str) -> Value:
    """Of a name, or of a field of it that has a key of its own."""
    g.names.add(name)
    g.paths[path := ((name, *field), node.start)] = None
    g.at(node, READ)
    whole = ".".join((name, *field))
    key = g.link_name("", KEY + whole) if whole in g.environment.keys else ascii(whole)
    return g.read(f"s[{key}]")._replace(path=path)


def _is_declared_field(g: Generator, parent: Node, field: str, node: Node) -> bool:
    """Whether `parent` is a name with declared fields. If so, `field` must be one."""
    name = parent.dotted()
    if name not in g.environment.fields or name.partition(".")[0] in g.locals:
        return False
    known = g.environment.fields[name]
    if field not in known:
        hint = did_you_mean(field, known).replace(" '", f" '{name}.")
        raise node.error(f"unknown name '{name}.{field}'", hint)
    return True


def _select(g: Generator, node: Node) -> Value:
    dotted = node.dotted()
    if dotted and dotted.partition(".")[0] not in g.locals:
        if found := _global(g, node, dotted):
            return found
        if dotted in g.environment.keys:
            return _read(g, node.children[0], *dotted.rsplit(".", 1))
    return _step(g, node, g.visit(node.children[0]), g.literal(node.value))


def _index(g: Generator, node: Node) -> Value:
    return _step(g, node, g.visit(node.children[0]), g.value(node.children[1]))


def _step(g: Generator, node: Node, parent: Value, key: Value) -> Value:
    parent = g.variable(parent)
    field = key.literal if key.type is str and key.literal is not UNKNOWN else None
    declared = field is not None and _is_declared_field(g, node.children[0], field, node)
    chained = parent.type is Unboxed
    held = parent._replace(type=None) if chained else parent
    g.at(node, SELECT if node.kind == "select" else "[]", [held, key])
    by_text = all_of(f"{g.link(type)}({parent}) is {g.link(dict)}", is_short_text(g, key))
    if (node.optional or chained) and not declared:
        is_position = type(key.literal) is int and key.literal >= 0
        by_position = all_of(str(is_position), f"{g.link(type)}({parent}) is {g.link(list)}")
        code = choose(
            (by_text, f"{parent}.get({key}, {g.absent})"),
            (by_position, f"({parent}[{key}] if {key} < {g.call(len, parent)} else {g.absent})"),
            (f"{parent} is {g.absent}" if chained else "False", g.absent),
            otherwise=g.call(values.follow, "s", parent, key, str(node.optional)),
        )
        result = g.assign(code, Unboxed, 2)
    elif field is not None:
        result = g.read(f"{parent}[{key}]")._replace(type=Unboxed if node.optional else None)
    else:
        position = g.variable(key)
        in_list = all_of(g.is_a(key, int), g.is_a(parent, list), f"0 <= {key} < {g.call(len, parent)}")
        fast = f"{parent}[{position}]"
        slow = g.call(runtime.index, "s", parent, key)
        result = g.assign(choose((by_text, fast), (in_list, fast), otherwise=slow), weight=4)
    return g.stepped(result, parent, field)


def is_short_text(g: Generator, value: Value) -> str:
    if value.literal is not UNKNOWN:
        return str(value.type is str and len(value.literal) < SHORT_TEXT)
    return all_of(g.is_a(value, str), f"{g.call(len, value)} < {SHORT_TEXT}")


def _item(g: Generator, node: Node, optional: bool) -> Value:
    return g.content(node) if optional else g.value(node)


def _list(g: Generator, node: Node) -> Value:
    marks = [child.kind == "maybe" for child in node.children]
    items = [_item(g, _unmarked(child), mark) for child, mark in zip(node.children, marks, strict=True)]
    code = f"[{', '.join(map(str, items))}]"
    if any(marks):
        return g.assign(f"[x for x in {code} if x is not {g.absent}]", list, 15 + 2 * len(items))
    if all(item.constant for item in items):
        return g.constant(code, list)
    return g.assign(code, list, 10 + len(items))


def _map(g: Generator, node: Node) -> Value:
    entries, optional = [], []
    for key, value in zip(node.children[::2], node.children[1::2], strict=True):
        entries.append((g.value(_unmarked(key)), _item(g, value, key.kind == "maybe")))
        if key.kind == "maybe":
            optional.append(entries[-1])
    g.at(node)
    weight = 20 + 4 * len(entries)
    if len({key.literal for key, _ in entries if type(key.literal) is str}) < len(entries):
        pairs = f"[{', '.join(f'({key}, {value})' for key, value in entries)}]"
        present = f"[x for x in {pairs} if x[1] is not {g.absent}]" if optional else pairs
        return g.assign(g.call(values.make_map, "s", present), dict, weight)
    code = f"{{{', '.join(f'{key}: {value}' for key, value in entries)}}}"
    if optional:
        result = g.assign(code, dict, weight)
        for name, content in optional:
            g.line(f"if {content} is {g.absent}: del {result}[{name}]", 4)
        return result
    if all(value.constant for _, value in entries):
        return g.constant(code, dict)
    return g.assign(code, dict, weight)


def _unmarked(node: Node) -> Node:
    return node.children[0] if node.kind == "maybe" else node


def _literal(g: Generator, node: Node) -> Value:
    return g.literal(node.value)


RULES = {
    "literal": _literal,
    "name": _name,
    "root_name": _name,
    "select": _select,
    "index": _index,
    "list": _list,
    "map": _map,
}
