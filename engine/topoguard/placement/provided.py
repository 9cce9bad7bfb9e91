"""The library `provided`: the gangs, topologies and queues that the selected libraries give."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from topoguard.cel import CelError, Function
from topoguard.core.children import Child, children_in
from topoguard.core.definitions import Definition, Input, Names
from topoguard.core.frame import Frame
from topoguard.core.results import Request
from topoguard.kube.fields import Json, format_path, parse_path
from topoguard.kube.kinds import API_VERSION, Kind, Resource, kind_of
from topoguard.placement import PROVIDED
from topoguard.placement.lazy import lazy

if TYPE_CHECKING:
    from topoguard.bundle.namespaces import Linker, Namespace, Provider
    from topoguard.bundle.plugin import Providers
    from topoguard.bundle.sources import Unit

_HAS_DIVIDED_ACCOUNTS = "each.?division.orValue(null) != null && size(each.accounts[0].list()) > 0"
_as_gangs = lazy("gangs:as_gangs")
_WITH_PATHS = ("parts", "pods", "admission", "sets", "holds", "refusals")


def provided(find: Providers, linker: Linker) -> tuple[Unit, Namespace]:
    """A library like any other, written here to ask each provider in turn."""
    providers = find("gangs", "children", "topologies", "queues")
    topologies, queues = ["[]"], []
    # By kind and turn: the number of each provider of gangs.
    asked: dict[Kind, list[tuple[int, int]]] = {}
    first: dict[object, Definition] = {}
    kinds: dict[str, list[Resource]] = {"gangs": [], "topologies": [], "queues": []}
    for number, (what, resource, definition, fallback, is_built_in, _) in enumerate(providers):
        value, is_whole = f"providers.p{number}", not (fallback or resource.only)
        kinds["gangs" if what == "children" else what].append(resource)
        if what == "queues":
            queues.append(value)
            continue
        if what == "topologies":
            topologies.append(f"asTopologies({text_of(resource.kind)}, {value})")
        else:
            turn = 4 if fallback else 2 * is_built_in + is_whole
            asked.setdefault(resource.kind, []).append((turn, number))
        claim = what, resource.kind, is_built_in and what != "topologies"
        if (is_whole or what == "topologies") and (
            other := first.setdefault(claim, definition)
        ) is not definition:
            message = f"{what} of {resource.kind} are already provided at {linker.sites[other].locate()}"
            linker.workshop.report(linker.sites[definition].at("resource"), message)
    choices = [
        _choice(kind, number, providers[number]) for kind in asked for _, number in sorted(asked[kind])
    ]
    gists = [
        f"kindOf(object) == {text_of(kind)} ? gistOf(object, {json.dumps(heeds, ensure_ascii=False)})"
        for kind, turns in asked.items()
        if (heeds := providers[min(turns)[1]].heeds) is not None
    ]
    expressions = {
        "gist": " : ".join([*gists, "null"]),
        "gangs": " : ".join([*choices, "[]"]),
        "queues": f"[{', '.join(queues)}].map(each, placing.queues(each))",
        "anyDivided": f"[{', '.join(queues)}].exists(each, {_HAS_DIVIDED_ACCOUNTS})",
        "podSpecs": "podSpecsOf(object, variables.gangs)",
        "topologies": " + ".join(topologies),
    }
    spec = {
        "variables": [{"name": name, "expression": text} for name, text in expressions.items()],
        "functions": [{"name": "gangsOf", "parameters": ["obj"], "expression": "gangsAbout(obj)"}],
    }
    hosts = (
        Function("covers", partial(_covers, [each.resource for each in providers]), 2),
        Function("gangsAbout", partial(_gangs_about, linker.variables_of(PROVIDED)), 1, takes_scope=True),
        Function(
            "gangsOfChildren", partial(_gangs_of_children, linker.variables_of(PROVIDED)), 1, takes_scope=True
        ),
    )
    resources = {
        "workloads": kinds["gangs"],
        "topologyKinds": kinds["topologies"],
        "queueKinds": kinds["queues"],
    }
    unit, namespace = written_here(PROVIDED, spec, providers, resources, linker, (*_HOSTS, *hosts))
    # The linker cannot see into a function of the host.
    read = linker.reach([namespace.variables["gangs"].program])
    linker.direct[namespace.functions["gangsOf"][0].program] |= {each for each in read if type(each) is Input}
    return unit, namespace


def _choice(kind: Kind, number: int, provider: Provider) -> str:
    value, test = f"providers.p{number}", f"kindOf(object) == {text_of(kind)}"
    if provider.what == "children":
        return f"{test} ? gangsOfChildren({value})"
    if provider.resource.only and not provider.fallback:
        test += f" && covers({number}, object)"
    return f"{test} && {value} != [] ? asGangs({text_of(kind)}, {value})"


def text_of(kind: Kind) -> str:
    return json.dumps(str(kind), ensure_ascii=False)


def _gangs_about(provided: Mapping[str, Definition], scope: Frame, obj: Json) -> Any:
    with scope.about(Request("AUDIT", obj), traced=False) as inner:
        return provided["gangs"].program.run(inner)


def _gangs_of_children(provided: Mapping[str, Definition], scope: Frame, value: Any) -> list[Json]:
    gangs = []
    for child in children_in(scope, value):
        if child.object["kind"] == scope.request.subject["kind"]:
            raise CelError("a child is of another kind than its parent")
        with scope.about(child.request(scope.request), traced=False) as inner:
            for gang in provided["gangs"].program.run(inner):
                doubts = [*gang.get("doubts", ()), *child.gang.get("doubts", ())]
                gangs.append(_lifted(gang, child) | child.gang | {"doubts": doubts})
    checked: list[Json] = _as_gangs(scope, str(kind_of(scope.request.subject)), gangs)
    return checked


def _lifted(value: Any, child: Child) -> Any:
    """With each path as the parent has it, and each label saying whose part it is."""
    if isinstance(value, list):
        return [_lifted(each, child) for each in value]
    if not isinstance(value, dict):
        return value
    paths = {
        key: format_path(child.path_of(parse_path(value[key]))) for key in ("path", "at") if key in value
    }
    if child.name and "label" in value:
        paths["label"] = f"{value['label']} of {child.name}"
    return value | paths | {key: _lifted(value[key], child) for key in _WITH_PATHS if key in value}


def written_here(
    name: str,
    spec: Json,
    providers: Sequence[Provider],
    resources: Mapping[str, list[Resource]],
    linker: Linker,
    hosts: Sequence[Function],
) -> tuple[Unit, Namespace]:
    """A library whose expressions know the value of each provider as `providers.pN`."""
    # The functions here also serve rules from a snapshot, which need none of this.
    from topoguard.bundle.expressions import Site
    from topoguard.bundle.models import Library
    from topoguard.bundle.namespaces import Namespace
    from topoguard.bundle.sources import Unit
    from topoguard.yaml.documents import parse_documents

    written = {"apiVersion": API_VERSION, "kind": "Library", "metadata": {"name": name}, "spec": spec}
    [document] = parse_documents(json.dumps(written).encode(), name)
    library = Library.model_validate(document.value)
    namespace = Namespace(Site(document, ("spec",)), linker, hosts)
    definitions = {f"p{number}": each.definition for number, each in enumerate(providers)}
    namespace.roots["providers"] = Names(variables=definitions)
    namespace.resources |= resources
    namespace.define(library.spec)
    linker.variables_of(name).update(namespace.variables)
    return Unit(library, document), namespace


def _covers(resources: Sequence[Resource], number: int, obj: Json) -> bool:
    return resources[number].covers(obj)


def _kind_of(obj: Json | None) -> str:
    return str(kind_of(_present(obj)))


def _present(obj: Json | None) -> Json:
    if obj is None:
        raise CelError("gangs are those of `object`, which is null here")
    return obj


KIND_OF = Function("kindOf", _kind_of, 1)
_HOSTS = (
    Function("podSpecsOf", lazy("gangs:pod_specs"), 2),
    KIND_OF,
    Function("gistOf", lazy("gist:gist_of_workload"), 2),
    Function("asGangs", _as_gangs, 2, takes_scope=True),
    Function("asTopologies", lazy("gangs:as_topologies"), 2, takes_scope=True),
)
