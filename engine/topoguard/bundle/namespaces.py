"""The definitions of one policy or library, joined with those that it imports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from topoguard.bundle.expressions import Site, Workshop
from topoguard.bundle.hosts import HOSTS, call_cached
from topoguard.bundle.narrowing import narrowing, subset, templates
from topoguard.cel import CelError, Environment, Function, Program
from topoguard.cel.values import TYPE_NAMES
from topoguard.core.definitions import Definition, Input, Names, ReadsOutline
from topoguard.core.inputs import INPUT_FUNCTIONS
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind, Query, Resource
from topoguard.kube.outlines import suffices_for
from topoguard.problems import did_you_mean

if TYPE_CHECKING:
    from topoguard.bundle.models import Definitions, InputSpec, ProviderSpec, ResourceRef, Target

REQUEST_NAMES = frozenset({"object", "oldObject", "request"})
_NAMES = (*sorted(REQUEST_NAMES), "params", "variables", "inputs")
_BUILT_IN_NAMES = ("true", "false", "null", *TYPE_NAMES.values())

# What an expression can depend on: a name such as `object` or `object.spec`, an input, or a definition.
Dependency = str | Input | Definition
Functions = dict[str, tuple[Definition, Function]]


class Provider(NamedTuple):
    """An entry of a library's `provides`."""

    what: str
    resource: Resource
    definition: Definition
    fallback: bool
    is_built_in: bool
    heeds: Sequence[str] | None


@dataclass
class Linker:
    """What all the namespaces of one rule set share."""

    workshop: Workshop
    params: Json
    # Each kind's plural and scope, from whichever declaration gives them.
    resources: Mapping[Kind, Resource]
    # The functions of the plug-ins.
    hosts: Sequence[Function] = ()
    direct: dict[Program, set[Dependency]] = field(default_factory=dict)
    sites: dict[Input | Definition, Site] = field(default_factory=dict)
    _computed: dict[str, dict[str, Definition]] = field(default_factory=dict)
    # The `recognize` and `unchanged` expressions of resources.
    recognizers: list[tuple[Resource, Program]] = field(default_factory=list)
    comparers: list[tuple[Resource, Program]] = field(default_factory=list)

    def variables_of(self, library: str) -> dict[str, Definition]:
        """Of one that a plug-in makes. They are filled in when it does."""
        return self._computed.setdefault(library, {})

    def link(self, program: Program, roots: Mapping[str, Names], functions: Functions) -> Program:
        direct = self.direct[program] = set[Dependency](program.names - roots.keys())
        direct.update(functions[name][0] for name in program.calls if name in functions)
        for (root, *steps), _ in program.paths:
            if root in REQUEST_NAMES:
                direct.add(f"{root}.{steps[0] if steps and steps[0] else '*'}")
            elif root in roots:
                members: Mapping[str, Dependency] = roots[root].variables or roots[root].inputs
                direct.update([members[steps[0]]] if steps and steps[0] in members else members.values())
        return program

    def reach(self, programs: Iterable[Program | None]) -> set[Dependency]:
        """Everything that these depend on, through any number of variables and functions."""
        reached: set[Dependency] = set()
        pending = list(filter(None, programs))
        while pending:
            for dependency in self.direct.get(pending.pop(), set()) - reached:
                reached.add(dependency)
                if isinstance(dependency, Definition):
                    pending.append(dependency.program)
        return reached


class Namespace:
    """What is imported under an alias is held as `alias.name`, and is not passed on."""

    def __init__(
        self,
        site: Site,
        linker: Linker,
        hosts: Sequence[Function] = (),
        is_built_in: bool = True,
        cache: dict[str, Any] | None = None,
    ) -> None:
        self.site, self.linker, self.workshop = site, linker, linker.workshop
        self.is_built_in, self._cache = is_built_in, self.workshop.cache if cache is None else cache
        # A user's own names replace these, so that a built-in library can gain a name without a clash.
        self._borrowed: set[tuple[str, str]] = set()
        self.variables: dict[str, Definition] = {}
        self.inputs: dict[str, Input] = {}
        self.roots = {"variables": Names(variables=self.variables), "inputs": Names(inputs=self.inputs)}
        self.resources: dict[str, list[Resource]] = {}
        self.functions: Functions = {}
        self.aliased: dict[str, Namespace] = {}
        # The libraries that come along when this one is imported with no alias.
        self.exports: list[Namespace] = []
        self.name = site.document.value["metadata"]["name"]
        self._hosts = (*INPUT_FUNCTIONS, *linker.hosts, *HOSTS, *hosts)
        self._environment: Environment | None = None

    def include(self, library: Namespace, site: Site | None) -> None:
        """With no `site` to report a clash at, a name that is taken is left out."""
        for table in ("resources", "functions", "variables", "inputs"):
            for name, value in getattr(library, table).items():
                if "." not in name:
                    borrowed = library.is_built_in or (table, name) in library._borrowed
                    self._add(table, name, value, site, borrowed and not self.is_built_in)
        for exported in library.exports:
            self.include(exported, site)

    def include_as(self, alias: str, library: Namespace, site: Site) -> None:
        if alias in (*_NAMES, *_BUILT_IN_NAMES) or self.aliased.setdefault(alias, library) is not library:
            self.workshop.report(site, f"the name '{alias}' is taken", "choose another alias")
            return
        self.roots |= {alias: library.roots["variables"], f"{alias}.inputs": library.roots["inputs"]}
        self.resources |= {f"{alias}.{name}": kinds for name, kinds in library.resources.items()}
        for name, (definition, own) in library.functions.items():
            if "." not in name:
                function = Function(f"{alias}.{name}", own.implementation, own.arity, takes_scope=True)
                self.functions[function.name] = definition, function

    def compile(self, site: Site, text: str, parameters: Sequence[str] = ()) -> Program:
        for name in set(parameters).intersection(_NAMES):
            self.workshop.report(site, f"'{name}' is a reserved name")
        return self._linked(self.workshop.compile(self.environment, site, text, parameters))

    def optional(self, site: Site, text: str | None, parameters: Sequence[str] = ()) -> Program | None:
        return None if text is None else self.compile(site, text, parameters)

    def template(self, site: Site, text: str, parameters: Sequence[str] = ()) -> list[str | Program]:
        parts = self.workshop.template(self.environment, site, text, parameters)
        return [part if isinstance(part, str) else self._linked(part) for part in parts]

    def kinds(self, site: Site, reference: ResourceRef) -> list[Resource]:
        if not isinstance(reference, str):
            written = Resource.of(reference.api_version, reference.kind)
            known = self.linker.resources[written.kind]
            return [Resource(known.kind, written.version, known.plural, known.scope)]
        if reference not in self.resources:
            hint = did_you_mean(reference, self.resources) or "write {apiVersion: ..., kind: ...}"
            self.workshop.report(site, f"no resource is named '{reference}'", hint)
        return self.resources.get(reference, [Resource.of("", reference)])

    def resource(self, site: Site, reference: ResourceRef) -> Resource:
        if len(kinds := self.kinds(site, reference)) != 1:
            self.workshop.report(site, f"one kind is wanted here, and '{reference}' stands for {len(kinds)}")
        return kinds[0] if kinds else Resource.of("", "")

    def query(self, site: Site, target: Target) -> Query | None:
        """None for a target that has no resource or is not enabled."""
        if target.resource is None:
            return None
        resource = self.resource(site.at("resource"), target.resource)
        namespace = self._constant_text(site.at("namespace"), target.namespace)
        name = self._constant_text(site.at("objectName"), target.object_name)
        return Query(resource, namespace, name) if self.holds(site.at("enabled"), target.enabled) else None

    def holds(self, site: Site, text: str | None) -> bool:
        """A condition over params, which holds if it is not written."""
        return (
            text is None
            or self._constant(self.workshop.compile(self._over_params(), site, text), bool) is True
        )

    def _constant_text(self, site: Site, text: str) -> str:
        parts = self.workshop.template(self._over_params(), site, text) if text else ()
        return "".join(part if isinstance(part, str) else self._constant(part, str) or "" for part in parts)

    def _constant(self, program: Program, wanted: type) -> Any:
        if site := self.workshop.sites.get(program):
            try:
                if isinstance(value := program.evaluate({"params": self.linker.params}), wanted):
                    return value
                self.workshop.report(site, f"this must give a {'string' if wanted is str else 'bool'}")
            except CelError as error:
                self.workshop.report(site, error.message)
        return None

    def _over_params(self) -> Environment:
        return Environment(["params"], cache=self._cache)

    @property
    def environment(self) -> Environment:
        if self._environment is None:
            variables = {
                f"{root}.{name}": each
                for root, names in self.roots.items()
                for name, each in names.variables.items()
            }
            self._environment = Environment(
                _NAMES,
                fields={root: [*names.variables, *names.inputs] for root, names in self.roots.items()},
                functions=[*self._hosts, *(function for _, function in self.functions.values())],
                keys={**variables, **self.roots},
                cache=self._cache,
            )
        return self._environment

    def _linked(self, program: Program) -> Program:
        return self.linker.link(program, self.roots, self.functions)

    def _add(self, table: str, name: str, value: Any, site: Site | None, borrowed: bool = False) -> None:
        self._environment, members = None, getattr(self, table)
        if name not in members or ((table, name) in self._borrowed and not borrowed):
            members[name] = value
            (self._borrowed.add if borrowed else self._borrowed.discard)((table, name))
        elif members[name] is not value and site and not borrowed:
            hint = "import one under an alias, as in 'NAME as ALIAS'" * (site.path[-2] == "imports")
            self.workshop.report(site, f"'{name}' is already defined, here or in an imported library", hint)

    def define(self, spec: Definitions) -> None:
        for position, named in enumerate(spec.resources):
            place = self.site.at("resources", position)
            resource = replace(self.resource(place, named), optional=named.optional)
            if named.only:
                resource = replace(resource, only=narrowing(self._portable(place.at("only"), named.only)))
            if named.templates:
                found = templates(self._portable(place.at("templates"), named.templates))
                resource = replace(resource, templates=found)
            self._add("resources", named.name, [resource], place.at("name"))
        for position, some in enumerate(spec.subsets):
            place = self.site.at("subsets", position)
            test = self._portable(place.at("only"), some.only, "templates")
            kinds = [subset(each, test, some.optional) for each in self.kinds(place.at("among"), some.among)]
            self._add("resources", some.name, kinds, place.at("name"))
        inputs = [Input(entry.name) for entry in spec.inputs]
        variables = [Definition(entry.name) for entry in spec.variables]
        self._declare("inputs", inputs)
        self._declare("variables", variables)
        functions = [self._define_function(spec, position) for position in range(len(spec.functions))]
        for variable, entry in zip(variables, spec.variables, strict=True):
            variable.program = self.compile(self.linker.sites[variable].at("expression"), entry.expression)
        for variable in variables:
            reached = self.linker.reach([variable.program])
            variable.shared = reached.isdisjoint(REQUEST_NAMES)
            if variable in reached:
                self.workshop.report(
                    self.linker.sites[variable].at("name"), f"{variable.name} depends on itself"
                )
        for function in functions:
            if function.shared and (read := self.linker.reach([function.program]) & REQUEST_NAMES):
                message = f"a cached function cannot read {min(map(str, read))}"
                self.workshop.report(self.linker.sites[function].at("cached"), message, "pass it an argument")
        for declared, written in zip(inputs, spec.inputs, strict=True):
            self._define_input(declared, written)
        for position, named in enumerate(spec.resources):
            for key, known in (("recognize", self.linker.recognizers), ("unchanged", self.linker.comparers)):
                place = self.site.at("resources", position, key)
                if program := self.optional(place, getattr(named, key)):
                    known.append((self.resource(place, named), program))

    def providers(self, spec: ProviderSpec, site: Site) -> list[Provider]:
        """One for each kind that its resource stands for."""
        kinds, what = self.kinds(site.at("resource"), spec.resource), spec.what
        subject = kinds[0].kind.name if len(kinds) == 1 else self.name
        definition = Definition(f"{subject} {what}", shared=what in ("topologies", "queues"))
        definition.program = self.compile(site.at(what), getattr(spec, what))
        self.linker.sites[definition] = site
        if definition.shared and (read := self.linker.reach([definition.program]) & REQUEST_NAMES):
            self.workshop.report(site.at(what), f"{what} come from inputs, not {min(map(str, read))}")
        return [
            Provider(what, each, definition, spec.fallback, self.is_built_in, spec.heeds) for each in kinds
        ]

    def _portable(self, site: Site, text: str, *names: str) -> Program:
        """An API server may run it too."""
        return self.workshop.compile(Environment(["object", *names], cache=self._cache), site, text)

    def _declare(self, table: str, entries: Sequence[Input | Definition]) -> None:
        for position, entry in enumerate(entries):
            place = self.linker.sites[entry] = self.site.at(table, position)
            self._add(table, entry.name, entry, place.at("name"))

    def _define_function(self, spec: Definitions, position: int) -> Definition:
        entry = spec.functions[position]
        definition = Definition(entry.name, shared=entry.cached)
        place = self.linker.sites[definition] = self.site.at("functions", position)
        definition.program = self.compile(place.at("expression"), entry.expression, entry.parameters)
        call = partial(call_cached, definition) if entry.cached else definition.program.run
        function = Function(entry.name, call, len(entry.parameters), takes_scope=True)
        self._add("functions", entry.name, (definition, function), place.at("name"))
        return definition

    def _outline_suffices(self, programs: Sequence[Program | None]) -> bool:
        inner = (each.program for each in self.linker.reach(programs) if isinstance(each, Definition))
        readers = {
            each.name for each in self._hosts if isinstance(each, ReadsOutline)
        } - self.functions.keys()
        return all(suffices_for(each.text, readers) for each in (*programs, *inner) if each)

    def _define_input(self, declared: Input, spec: InputSpec) -> None:
        site = self.linker.sites[declared]
        query = self.query(site, spec)
        declared.query = query and replace(query, field_selector=spec.field_selector)
        declared.groups = spec.groups if spec.groups and self.holds(site.at("enabled"), spec.enabled) else ()
        declared.optional = spec.optional or bool(query and query.resource.optional)
        declared.watched = self.holds(site.at("watched"), spec.watched)
        declared.filter = self.optional(site.at("filter"), spec.filter)
        declared.projection = self.optional(site.at("projection"), spec.projection)
        declared.indexes = {
            name: self.compile(site.at("indexes", name), text) for name, text in spec.indexes.items()
        }
        programs = [declared.filter, declared.projection, *declared.indexes.values()]
        reached = self.linker.reach(programs)
        if declared.query and declared.projection and self._outline_suffices(programs):
            declared.query = replace(declared.query, outlined=True)
        names = {"inputs" if isinstance(entry, Input) else entry for entry in reached}
        if forbidden := names & {"inputs", "oldObject", "request"}:
            self.workshop.report(
                site.at("name"), f"an input is made from one object, so cannot read {forbidden.pop()}"
            )
