"""A workload of several gangs. That each can start does not show that all can."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from topoguard.placement.attempts import search
from topoguard.placement.fit import is_short
from topoguard.placement.needs import Need
from topoguard.placement.queued import Queued, refused_together
from topoguard.placement.results import Answer, Reason
from topoguard.placement.workloads import Ask, Placing
from topoguard.problems import Problem


def beside_each_other(placing: Placing, asks: Sequence[Ask], answers: list[Answer]) -> list[Answer]:
    """The answer for the last that lacks pods says what is wrong."""
    if len(asks) < 2:
        return answers
    answers = [
        replace(each, message=f"{ask.gang['label']}: {each.message}")
        if each.verdict in ("fits", "unknown")
        else each
        for ask, each in zip(asks, answers, strict=True)
    ]
    lacking = [number for number, ask in enumerate(asks) if is_short(ask)]
    if len(lacking) < 2 or any(answers[number].verdict != "fits" for number in lacking):
        return answers
    short, last = [asks[number] for number in lacking], answers[lacking[-1]]
    for is_whole in (False, True):
        if obstacle := _obstacle(placing, short, is_whole):
            verdict, gate, message = obstacle
            causes = [Reason(gate, Problem(message))]
            if is_whole:
                complete = None if verdict == "unknown" else False
                last = replace(last, complete=last.complete and complete, causes=[*last.causes, *causes])
                last.message += f"; {message}"
            else:
                last = Answer(
                    last.workload, verdict, message, None if verdict == "unknown" else False, causes=causes
                )
            break
    return [last if number == lacking[-1] else each for number, each in enumerate(answers)]


def _obstacle(placing: Placing, asks: Sequence[Ask], is_whole: bool) -> tuple[str, str, str] | None:
    """A verdict, a gate and a message."""
    wanted = asks if is_whole else [ask for ask in asks if not ask.running]
    if len(wanted) < 2:
        return None
    start = f"each of its {len(wanted)} gangs can start by itself, but"
    what = "all their replicas" if is_whole else "all of them"
    joint = placing.jointly(wanted, [need for ask in wanted for need in _needs(ask, is_whole)])
    queued = [(ask.question, ask.running) for ask in wanted if isinstance(ask.question, Queued)]
    first, accounts = wanted[0].question, {ask.question.seat and ask.question.seat.account for ask in wanted}
    for now in (False, True):
        attempt = joint.attempt
        if not now:
            room, outcome = search(placing.site, attempt.need, False, ())
            attempt = replace(attempt, room=room, outcome=outcome)
        spent = refused_together(queued, now, is_whole) or (
            first.over_quota(attempt) if len(accounts) == 1 else []
        )
        if spent:
            return "waits" if now else "never", spent[0].gate, f"{start} not {what}: {spent[0].message}"
        if attempt.outcome == "impossible" and joint.fits is False:
            verdict = "waits" if now else first.beyond_the_nodes(attempt).word
            return verdict, "nodes", f"{start} there is no room for {what} together"
    return (
        None
        if joint.fits
        else ("unknown", "nodes", f"{start} whether {what} can is not known: {joint.doubt}")
    )


def _needs(ask: Ask, is_whole: bool) -> list[Need]:
    builder, root = ask.question.builder, ask.question.demand.root
    return (
        replace(builder, goal="all").everything(root, ask.running) if is_whole else builder.from_nothing(root)
    )
