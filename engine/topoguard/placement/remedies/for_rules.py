"""Why a gang waits and what would let it start, for a condition or a finding to say."""

from __future__ import annotations

from functools import partial

from topoguard.kube.fields import Json
from topoguard.placement.explain.causes import faults_of
from topoguard.placement.members import Copy
from topoguard.placement.questions import Question, Verdict
from topoguard.placement.remedies.remedy import remedy_for
from topoguard.placement.remedies.standing import standing_move

BEFORE_REMEDY = ". Remedy: "


def waiting(question: Question, gangs: list[Copy], owner: str) -> list[Json]:
    """Empty unless it waits. A queue that keeps a record of the workload knows it as `owner`."""
    question.owner = owner

    def ask() -> Verdict:
        verdict = question.now(gangs)
        is_short = question.demand.start == "independent" and question.is_short(gangs)
        return question.in_full(gangs) if is_short and verdict.word == "fits" else verdict

    if not question.demand.root.copies or (verdict := ask()).word != "waits":
        return []
    causes = list(dict.fromkeys(each.cause for each in faults_of(question, verdict)))
    message = ". ".join(each.message for each in causes)
    if verdict.eviction:
        message = f"it starts by evicting other workloads, {verdict.eviction.reason}"
    if remedy := remedy_for(question, verdict, ask, partial(standing_move, question, gangs)):
        message += BEFORE_REMEDY + remedy.message
    return [
        {
            "message": message,
            # Unlike the message, it has no figures that change as other pods come and go.
            "cause": " ".join(dict.fromkeys(f"{each.gate}:{each.path}:{each.hint}" for each in causes)),
            "isHeld": bool(verdict.refusals) and verdict.refusals is question.demand.holds,
        }
    ]
