"""The moves that rules have told of. Each stands while it works, so a busy cluster costs few searches."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from topoguard.placement.attempts import Attempt
from topoguard.placement.members import Copy
from topoguard.placement.questions import Question
from topoguard.placement.remedies.movers import Movers
from topoguard.placement.remedies.moves import Move, Moves, domain_of, finished, without

_MOST_KEPT = 1024


class _Told(NamedTuple):
    move: Move | None
    # The node of each pod that moves, and how much was free where more might make for a better move.
    nodes: Sequence[str]
    free: int


def standing_move(question: Question, gangs: Sequence[Copy], attempt: Attempt) -> Move | None:
    site, own = question.site, frozenset(key for gang in gangs for key in gang.pods)
    shelf: dict[object, _Told] = site.table("pods").derived.setdefault(_Told, {})
    tenants, key = site.usage().tenants, (attempt.need.likeness, question.demand.scheduler, own)

    def told_now(move: Move | None) -> _Told:
        domain = move.domain if move and move.replaceable is not False else None
        totals = attempt.room.totals(
            domain or attempt.need.tree.cluster, attempt.room.lens(attempt.need.pods)
        )
        nodes = [tenants[pod].node for pod in move.pods if pod in tenants] if move else []
        return _Told(move, nodes, totals.total[0])

    if told := shelf.get(key):
        now = told_now(told.move)
        if not told.move and now.free == told.free:
            return None
        is_same = now.nodes == told.nodes and now.free <= told.free
        if told.move and is_same and (after := without(question, attempt, told.move.pods)).outcome == "found":
            return told.move._replace(domain=domain_of(after))
    if len(shelf) >= _MOST_KEPT:
        shelf.clear()
    move = finished(Moves(question, attempt, Movers(site), lambda each: own.isdisjoint(each.pods)).best())
    shelf[key] = told_now(move)
    return move
