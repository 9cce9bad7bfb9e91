"""The CEL functions through which a library asks about placement. docs/placement.md lists them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from topoguard.cel import Function
from topoguard.core.evaluation import Evaluation
from topoguard.fields import Json, format_path
from topoguard.labels import all_hold, parse_selector
from topoguard.placement.causes import faults_of
from topoguard.placement.demands import Demand, demand_of
from topoguard.placement.members import Copy, gangs_running, splits
from topoguard.placement.pods import tenant_of
from topoguard.placement.questions import Question, levels_of
from topoguard.placement.site import Quota, Settings, Site, Written
from topoguard.placement.survey import survey

W = TypeVar("W", bound=Written)
# A search has a limit of its own, so it costs the same however long it takes.
_SEARCH_COST = 50_000


def _read(model: type[W], value: Any) -> W:
    try:
        return model.model_validate(value)
    except ValidationError as failure:
        error = failure.errors()[0]
        raise ValueError(f"{format_path((model.__name__.lower(), *error['loc']))}: {error['msg']}") from None


def _question(site: Site, demand: Demand, topologies: list[Json], quotas: list[Json]) -> Question:
    site.scope.fuel -= _SEARCH_COST
    return Question(site, demand, topologies, [_read(Quota, each) for each in quotas])


def _ever(question: Question) -> Json:
    verdict = question.ever()
    causes = (
        [fault.cause._asdict() for fault in faults_of(question, verdict)] if verdict.word == "never" else []
    )
    return {
        "verdict": verdict.word,
        "causes": causes,
        "doubts": list(verdict.doubts),
        "packed": question.is_packed,
    }


def _now(question: Question, gangs: list[Copy]) -> Json:
    verdict = question.now(gangs)
    return {"verdict": verdict.word, "doubts": list(verdict.doubts)}


def _splits(site: Site, demand: Demand, topologies: list[Json], gangs: list[Copy]) -> Json:
    levels = levels_of(demand, topologies)[1]
    found, unseen = splits(site, gangs, levels)
    packed = any(part.required in levels for part in demand.root.walk())
    return {"packed": packed, "splits": list(map(str, found)), "unseen": unseen}


def _survey(site: Site, keys: list[str], others: list[list[str]], scope: str, joiner: str) -> Json:
    selector = parse_selector(scope)
    site.read_labels([*keys, *(key for other in others for key in other), *(each.key for each in selector)])
    fleet = site.capacity()
    nodes = [node for _, node in sorted(fleet.nodes.items()) if all_hold(selector, node.labels)]
    devices = set(filter(site.is_accelerator, fleet.suppliers))
    expected = [
        node for node in nodes if selector or not node.allocatable or not devices.isdisjoint(node.allocatable)
    ]
    return {"expected": len(expected), "inScope": len(nodes)} | survey(expected, nodes, keys, others, joiner)


def _on_site(name: str, call: Callable[..., Any], arity: int) -> Function:
    """Its first argument is the settings."""

    def implementation(scope: Evaluation, settings: Settings, *arguments: Any) -> Any:
        if not isinstance(settings, Settings):
            raise ValueError("the first argument must come from placing.settings()")
        return call(Site(scope, settings), *arguments)

    return Function(f"placing.{name}", implementation, 1 + arity, takes_scope=True)


PLACEMENT_FUNCTIONS = (
    Function("placing.settings", lambda written: _read(Settings, written), 1),
    Function("placing.tenant", tenant_of, 2),
    _on_site("site", lambda site: site, 0),
    _on_site("hasCapacity", lambda site: bool(+site.capacity().suppliers), 0),
    _on_site("hasPods", Site.has_pods, 0),
    _on_site("demand", demand_of, 2),
    _on_site(
        "running", lambda site, gang, demand, namespace: gangs_running(site, gang, demand.root, namespace), 3
    ),
    _on_site("question", _question, 3),
    _on_site("splits", _splits, 3),
    _on_site("survey", _survey, 4),
    Function("placing.ever", _ever, 1),
    Function("placing.now", _now, 2),
)
