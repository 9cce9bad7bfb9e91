"""The moves that rules have told of. Each stands while it works, so a busy cluster costs few searches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from topoguard.core.tables import DerivedPart, Key
from topoguard.placement.attempts import Attempt
from topoguard.placement.fleet import USAGE
from topoguard.placement.members import Copy
from topoguard.placement.questions import Question
from topoguard.placement.remedies.movers import Movers
from topoguard.placement.remedies.moves import Move, Moves, likeness_of, move_of, without
from topoguard.placement.steps import SEARCHER, SearchDue, Steps, finished

_MOST_KEPT = 1024


class _Told(NamedTuple):
    move: Move | None
    # The node of each pod that moves, and how much was free around them.
    nodes: dict[Key, str]
    free: int
    # When it was searched for.
    version: int
    round: object


def standing_move(question: Question, gangs: Sequence[Copy], attempt: Attempt) -> Move | None:
    site, own = question.site, frozenset(key for gang in gangs for key in gang.pods)
    shelf: dict[object, _Told] = site.table("nodes").derived.setdefault(_Told, {})
    key, known, searcher = likeness_of(question, attempt, own), Movers(site), SEARCHER.get()
    fleet, version = known.fleet, known.fleet.version

    def free_around(move: Move | None) -> int:
        domain = move.domain if move else None
        return attempt.room.totals(domain, attempt.room.lens(attempt.need.pods)).total[0] if domain else 0

    def search() -> Steps[None]:
        move = yield from Moves(question, attempt, known, lambda each: own.isdisjoint(each.pods)).best()
        if len(shelf) >= _MOST_KEPT:
            shelf.clear()
        nodes = {pod: fleet.tenants[pod].node for pod in move.pods} if move else {}
        shelf[key] = _Told(move, nodes, free_around(move), version, searcher and searcher.round)

    if told := shelf.get(key):
        if told.version == version:
            return told.move
        move = _as_it_is_now(told, question, attempt, known)
        if move and move.domain and move.replaceable is not False and free_around(move) <= told.free:
            return move
        if (move or not told.move) and searcher and told.round is searcher.round:
            searcher.put_off.add(DerivedPart(site.table("nodes"), USAGE))
            return move
    if searcher:
        raise SearchDue(fleet.while_at(version, search()), site.fleet_kinds)
    finished(search())
    return shelf[key].move


def _as_it_is_now(told: _Told, question: Question, attempt: Attempt, known: Movers) -> Move | None:
    """Of the pods that are still where they were, if that is enough."""
    tenants = known.fleet.tenants
    staying = (key for key, node in told.nodes.items() if key in tenants and tenants[key].node == node)
    movers = list(dict.fromkeys(filter(None, map(known.of, staying))))
    after = without(question, attempt, Move(movers, None).pods) if movers else attempt
    return move_of(known, movers, after) if after.outcome == "found" else None
