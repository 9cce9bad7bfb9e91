"""Topologies and gangs: the model that libraries translate their kinds into, and the library `provided`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from topoguard.bundle.expressions import Site
from topoguard.bundle.formats import Model
from topoguard.bundle.models import Library, ProviderSpec
from topoguard.bundle.namespaces import REQUEST_NAMES, Linker, Namespace
from topoguard.bundle.sources import Unit
from topoguard.cel import CelError, Function, Scope
from topoguard.core.call_keys import plain
from topoguard.core.definitions import Definition, Names
from topoguard.fields import Json, format_path
from topoguard.files import parse_documents
from topoguard.kinds import API_VERSION, Kind, Resource, kind_of

PROVIDED = "provided"
Count = Annotated[int, Field(ge=0)]


class _Computed(Model):
    model_config = ConfigDict(strict=True)


class Level(_Computed):
    name: str
    node_label: str


class TopologyRef(_Computed):
    # As Kind.group.
    kind: str
    name: str


class Topology(TopologyRef):
    levels: list[Level]
    node_selector: dict[str, str] = {}


class PodSet(_Computed):
    name: str
    spec: dict[str, Any]
    count: Count
    min_count: Count
    # Where `spec` is written, and the pods' annotations.
    path: str | None = None
    annotations: dict[str, str] | None = None


class Gang(_Computed):
    """A node of the tree. It holds further `parts`, or `pods`."""

    label: str
    path: str = ""
    topology: TopologyRef | None = None
    # Of the root: the scheduler, where the pods do not name it, and its queue there.
    scheduler: str | None = None
    queue: str | None = None
    # The part of the cluster that it asks for, where the scheduler has several.
    pool: str | None = None
    required: str = ""
    preferred: str = ""
    copies: Count = 1
    min_copies: Count = 1
    # By label, a pattern that the pods of this node match; and the labels that tell its copies apart.
    pod_labels: dict[str, str] = {}
    copy_labels: list[str] = []
    parts: list[Gang] = []
    pods: PodSet | None = None

    @model_validator(mode="after")
    def _is_branch_or_leaf(self) -> Self:
        if self.parts and self.pods:
            raise ValueError("give either parts or pods")
        return self


def provider(namespace: Namespace, spec: ProviderSpec, site: Site) -> tuple[Resource, Definition]:
    resource, what = namespace.resource(site.at("resource"), spec.resource), spec.what
    definition = Definition(f"{resource.kind.name} {what}", shared=what == "topologies")
    definition.program = namespace.compile(site.at(what), spec.gangs or spec.topologies or "")
    namespace.linker.sites[definition] = site
    if definition.shared and (read := namespace.linker.reach([definition.program]) & REQUEST_NAMES):
        namespace.workshop.report(site.at(what), f"topologies come from inputs, not {min(map(str, read))}")
    return resource, definition


def provided(libraries: Iterable[Namespace], linker: Linker) -> tuple[Unit, Namespace]:
    """A library like any other, written here to ask each provider in turn."""
    sources, topologies, gangs = Names(), ["[]"], ["[]"]
    first: dict[tuple[str, Kind], Definition] = {}
    kinds: dict[str, list[Resource]] = {"gangs": [], "topologies": []}
    for spec, resource, definition in (entry for library in libraries for entry in library.providers):
        if (other := first.setdefault((spec.what, resource.kind), definition)) is not definition:
            message = f"{spec.what} of {resource.kind} are already provided at {linker.sites[other].locate()}"
            linker.workshop.report(linker.sites[definition].at("resource"), message)
        name, kind = f"p{len(sources.variables)}", json.dumps(str(resource.kind), ensure_ascii=False)
        sources.variables[name] = definition
        kinds[spec.what].append(resource)
        if spec.gangs:
            gangs.insert(0, f"kindOf(object) == {kind} ? asGangs({kind}, providers.{name})")
        else:
            topologies.append(f"asTopologies({kind}, providers.{name})")
    expressions = {"gangs": " : ".join(gangs), "topologies": " + ".join(topologies)}
    variables = [{"name": name, "expression": text} for name, text in expressions.items()]
    written = {"apiVersion": API_VERSION, "kind": "Library", "metadata": {"name": PROVIDED}}
    [document] = parse_documents(json.dumps({**written, "spec": {"variables": variables}}).encode(), PROVIDED)
    library = Library.model_validate(document.value)
    namespace = Namespace(Site(document, ("spec",)), linker, _HOSTS)
    namespace.roots["providers"] = sources
    namespace.resources |= {"workloads": kinds["gangs"], "topologyKinds": kinds["topologies"]}
    namespace.define(library.spec)
    return Unit(library, document), namespace


def _kind_of(obj: Json | None) -> str:
    if obj is None:
        raise CelError("gangs are those of `object`, which is null here")
    return str(kind_of(obj))


def _checked(model: type[Model], scope: Scope, kind: str, value: Any) -> list[Json]:
    """One or a list of them, with every default filled in."""
    given = plain(scope, value if isinstance(value, list) else [value])
    try:
        filled = [
            {"kind": kind} | each if model is Topology and type(each) is dict else each for each in given
        ]
        return [model.model_validate(each).model_dump(by_alias=True, exclude_none=True) for each in filled]
    except ValidationError as failure:
        error, noun = failure.errors()[0], model.__name__.lower()
        cause = f"{format_path((noun, *error['loc']))}: {error['msg'].removeprefix('Value error, ')}"
        raise CelError(f"what is provided for {kind} is not a {noun}: {cause}") from None


_HOSTS = (
    Function("kindOf", _kind_of, 1),
    Function("asGangs", partial(_checked, Gang), 2, takes_scope=True),
    Function("asTopologies", partial(_checked, Topology), 2, takes_scope=True),
)
