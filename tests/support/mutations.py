"""Every way to drop, blank or retype one field of an object."""

import json

DROP = object()
REPLACEMENTS = [DROP, "", "Not valid!", 0, -1, 2.5, True, [], [""], [{}], {}, {"": ""}]
# Reading the file already checks these.
IDENTITY = {("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")}


def paths(value, above=()):
    steps = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in steps:
        yield (*above, step)
        yield from paths(child, (*above, step))


def mutations(obj):
    return [(path, value) for path in paths(obj) if path not in IDENTITY for value in REPLACEMENTS]


def mutated(obj, path, value):
    parent = changed = json.loads(json.dumps(obj))
    for step in path[:-1]:
        parent = parent[step]
    if value is DROP:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return changed
