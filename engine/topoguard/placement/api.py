"""The front door of placement. Only what is behind it knows how a place is searched for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import groupby
from typing import Concatenate, ParamSpec, TypeVar

from topoguard.core.engine import Engine
from topoguard.core.results import Finding, Request
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Ref, ref_of
from topoguard.placement import PLACEMENT
from topoguard.placement.access import is_evicted_from
from topoguard.placement.census import Census
from topoguard.placement.drain import upheaval
from topoguard.placement.fit import answer_to, is_short
from topoguard.placement.foresight import Foresight
from topoguard.placement.overview import overview
from topoguard.placement.overview_results import Overview
from topoguard.placement.remedies.for_rules import BEFORE_REMEDY
from topoguard.placement.remedies.known_movers import KnownMovers
from topoguard.placement.results import Answer, Upheaval
from topoguard.placement.several import beside_each_other
from topoguard.placement.steps import SearchDue, Searcher
from topoguard.placement.workloads import Ask, Placing
from topoguard.problems import Notice, Problem
from topoguard.wording import a_few_of
from topoguard.yaml.documents import Document

__all__ = ["BEFORE_REMEDY", "Census", "Foresight", "Placement", "SearchDue", "Searcher", "is_evicted_from"]
P = ParamSpec("P")
T = TypeVar("T")


def _reading(method: Callable[Concatenate[Placement, P], T]) -> Callable[Concatenate[Placement, P], T]:
    @wraps(method)
    def guarded(self: Placement, /, *arguments: P.args, **options: P.kwargs) -> T:
        with self._placing.reading():
            return method(self, *arguments, **options)

    return guarded


def keep_gangs(engine: Engine) -> None:
    """Of its audits from now on, which spares a Placement a second translation of each workload."""
    if library := engine.rules.libraries.get(PLACEMENT):
        engine.handed_on = {
            library.variables[each] for each in {"asks", "running"} & library.variables.keys()
        }


class Placement:
    """A state that cannot be read raises TopoguardError. A workload that cannot be is added to `problems`."""

    def __init__(self, engine: Engine, documents: Sequence[Document] = ()) -> None:
        """`documents` are where the state is written, as far as it is."""
        self._placing = Placing(engine, documents)
        self._movers = KnownMovers(self._placing)
        self._fitting: dict[Hashable, Answer] = {}
        self._unseen, self._unchecked = dict[str, None](), dict[str, None]()

    @property
    def problems(self) -> list[Problem]:
        return self._placing.problems

    def notices(self) -> Iterator[Notice]:
        """Of the answers so far."""
        yield from self._placing.notices()
        if self._unseen:
            yield Notice("not-given", f"not given, and so not checked: {a_few_of(list(self._unseen))}")
        if self._unchecked:
            yield Notice("not-checked", f"not checked: {a_few_of(list(self._unchecked))}")

    @property
    def has_pods(self) -> bool:
        return self._placing.has_pods

    def workloads(self, among: Sequence[Request] | None = None) -> list[Request]:
        """Those of the state, or of `among`, that are no part of another."""
        return self._placing.workloads if among is None else self._placing.once(among)

    @_reading
    def fit(
        self, workload: Request, document: Document | None = None, denials: Sequence[Finding] = ()
    ) -> list[Answer]:
        """One answer for each of its gangs. `denials` are the blocking findings of its admission."""
        asks = self._placing.asks(workload, document)
        return beside_each_other(self._placing, asks, [self._answer(ask, document, denials) for ask in asks])

    @_reading
    def fit_stored(self, obj: Json) -> list[Answer]:
        """For the workload that an object of the state is, or else for those that its pods are in."""
        placing, ref = self._placing, ref_of(obj)
        workloads = [each for each in placing.workloads if each.ref == ref]
        own = [ask for each in workloads for ask in placing.asks(each)]
        if own:
            return beside_each_other(placing, own, [self._answer(ask, None, ()) for ask in own])
        pods = placing.pods.belonging_to(ref, (*placing.pods.waiting, *placing.fleet.tenants))
        beside = (each for each in placing.workloads if each.ref.namespace == ref.namespace)
        for ask in (ask for each in beside for ask in placing.asks(each)):
            if members := pods.intersection(
                [*ask.waiting, *(key for gang in ask.running for key in gang.pods)]
            ):
                own, pods = [*own, ask], pods - members
        own += map(placing.ask_of, placing.groups(pods))
        if not (own or placing.problems):
            placing.problems.append(Problem(f"{ref} is no workload that asks for GPUs, and has no such pods"))
        return [self._answer(ask, None, ()) for ask in own]

    @_reading
    def waiting(
        self, document_of: Callable[[Ref], Document | None], progress: Callable[[int, int], None] | None
    ) -> list[Answer]:
        """For each gang of the state that lacks pods, and then for all other pods that wait and count."""
        placing, asks = self._placing, list[Ask]()
        for each in placing.workloads:
            asks += filter(is_short, placing.asks(each, document_of(each.ref)))
        explained = {key for ask in asks for key in ask.waiting}
        others = list(map(placing.ask_of, placing.groups(placing.pods.waiting.keys() - explained)))
        # Pods that lack the labels of their workload tell more than it does.
        named = {each.workload.ref for each in others}
        asks = [
            each for each in asks if each.running or each.waiting or each.workload.ref not in named
        ] + others
        answers: list[Answer] = []
        for _, alike in groupby(asks, key=lambda each: id(each.workload)):
            own = list(alike)
            found = [self._answer(ask, document_of(ask.workload.ref), ()) for ask in own]
            answers += beside_each_other(placing, own, found)
            if progress:
                progress(len(answers), len(asks))
        return answers

    def _answer(self, ask: Ask, document: Document | None, denials: Sequence[Finding]) -> Answer:
        self._unseen |= {each.unseen: None for each in ask.question.quotas if each.unseen}
        self._unchecked |= dict.fromkeys(ask.gang.get("unchecked", ()))
        answer = answer_to(self._movers, self._fitting, ask, document, denials)
        return replace(answer, rendered_by=document.source.rendered_by if document else "")

    @_reading
    def tree(self, with_workloads: bool = False) -> Overview:
        return overview(self._placing, with_workloads)

    @_reading
    def compare(self, after: Placement, moves_pods: bool) -> Upheaval:
        """What a change of Nodes and Pods, or else only of queues and quotas, does to the gangs."""
        return upheaval(self._placing, after._placing, moves_pods)
