"""The tree and the verdicts under a topology that is about to change, made bit by bit ahead of reviews."""

from __future__ import annotations

from collections.abc import Container, Iterator
from contextlib import suppress

from topoguard.cel import CelError
from topoguard.core.definitions import Input
from topoguard.core.engine import Engine
from topoguard.core.frame import Frame
from topoguard.core.results import Request
from topoguard.core.tables import TableRead
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind
from topoguard.placement import PLACEMENT, PROVIDED
from topoguard.placement.demands import Part
from topoguard.placement.domains import Domain, Tree, layout_of
from topoguard.placement.needs import Need
from topoguard.placement.pods import shape_of
from topoguard.placement.room import Room
from topoguard.placement.site import Site
from topoguard.problems import TopoguardError

# Each takes a visit to every node, and the change waits for that.
_MOST_LENSES = 8
_NODES_PER_STEP = 64
# The change waits for these too.
_MOST_VERDICTS = 128


class Foresight:
    """For the objects of these `kinds`. Its steps end early unless the `fleet_kinds` hold still."""

    def __init__(self, engine: Engine, watched: Container[Input]) -> None:
        """It sorts the nodes into the domains of the topologies that there are."""
        self._engine, self.kinds, self.fleet_kinds = engine, set[Kind](), set[Kind]()
        libraries = engine.rules.libraries
        self._site = libraries[PLACEMENT].variables.get("site") if PLACEMENT in libraries else None
        # What is wrong here breaks the rules that read it, and they say so.
        with suppress(CelError), Frame(engine.view, Request("AUDIT")) as frame:
            if self._site and (site := engine.compute(self._site)).settings.slices in watched:
                site.usage() if site.settings.pods in watched else site.capacity()
                for topology in libraries[PROVIDED].variables["topologies"].run(frame):
                    site.tree_of(topology)
                queries = (key.table.query for key in frame.reads.all_keys() if isinstance(key, TableRead))
                self.fleet_kinds = site.fleet_kinds
                self.kinds = {each.resource.kind for each in queries if each} - self.fleet_kinds

    def steps(self, obj: Json) -> Iterator[None] | None:
        """None unless it brings a topology by labels that is not in view yet."""
        assert self._site
        rules = self._engine.rules
        with suppress(CelError, TopoguardError):
            program = rules.libraries[PROVIDED].variables["topologies"]
            present, own = self._engine.compute(program), Engine(rules, [obj]).compute(program)
            if coming := [each for each in own if not ("domains" in each or each in present)]:
                return self._ahead(self._engine.compute(self._site), present, coming)
        return None

    def _ahead(self, site: Site, present: list[Json], coming: list[Json]) -> Iterator[None]:
        with suppress(CelError):
            fleet = site.capacity()
            for layout in (each for each in map(layout_of, coming) if each not in fleet.trees):
                site.read_labels([*layout.keys, *(each.key for each in layout.selector)])
                yield from fleet.while_at(fleet.version, _built(site, Tree(layout)))
            named = {(each["kind"], each["name"]): each for each in coming}
            later = [named.get((each["kind"], each["name"]), each) for each in present]
            # Other levels can make a workload invalid, and reviews must hear of that soon.
            if list(map(_level_names, later)) != list(map(_level_names, present)):
                return
            # The calls that were given the topologies are made again, with those to come.
            memos = [each for each in self._engine.view.memos if each.arguments[-1:] == (present,)]
            for memo in memos[-_MOST_VERDICTS:]:
                with Frame(self._engine.view, Request("AUDIT")) as frame:
                    frame.shared(memo.definition, *memo.arguments[:-1], later)
                yield


def _level_names(topology: Json) -> list[str]:
    return [level["name"] for level in topology["levels"]]


def _built(site: Site, tree: Tree) -> Iterator[None]:
    """With the totals that have been wanted of other trees."""
    fleet = site.capacity()
    for node in fleet.nodes.values():
        tree.add(node)
        yield
    broadest = (each for other in reversed(fleet.trees.values()) for each in other.inside.parts[:1])
    lenses = (lens for each in broadest for known in each.totals for lens in known or ())
    for lens in list(dict.fromkeys(lenses))[:_MOST_LENSES]:
        shape = shape_of(dict.fromkeys(lens.resources, 1), None, None)
        room = Room(site, Need(Part("", "", "", "", 1, 1, (), None), tree, shape=shape), lens.now, (), False)
        for domain in _from_below(tree.cluster):
            room.totals(domain, lens)
            domain.widest(len(tree.layout.keys) - 1)
            yield
    fleet.trees.setdefault(tree.layout, tree)


def _from_below(domain: Domain) -> Iterator[Domain]:
    for part in domain.parts if domain.size > _NODES_PER_STEP else ():
        yield from _from_below(part)
    yield domain
