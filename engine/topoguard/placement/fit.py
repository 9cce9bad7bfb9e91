"""Whether one gang can start, where, and if not why."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from topoguard.core.results import Finding
from topoguard.kube.fields import parse_path
from topoguard.placement.attempts import Attempt
from topoguard.placement.evictions import eviction_for
from topoguard.placement.explain import advice, side_effects
from topoguard.placement.explain.blockers import stuck_ahead
from topoguard.placement.explain.causes import Fault, faults_of
from topoguard.placement.explain.closest import closest
from topoguard.placement.links import link_splits
from topoguard.placement.members import Copy
from topoguard.placement.obstacles import Cause
from topoguard.placement.questions import Question, Verdict, lacking
from topoguard.placement.remedies.known_movers import KnownMovers
from topoguard.placement.remedies.remedy import remedy_for
from topoguard.placement.results import Answer, Reason
from topoguard.placement.workloads import Ask, Placing
from topoguard.problems import Problem
from topoguard.wording import a_few_of, counted
from topoguard.yaml.documents import Document


def is_short(ask: Ask) -> bool:
    return ask.question.is_short(ask.running)


def answer_to(
    movers: KnownMovers,
    fitting: dict[Hashable, Answer],
    ask: Ask,
    document: Document | None,
    denials: Sequence[Finding],
) -> Answer:
    """`denials` are what would keep its manifest from being admitted."""
    placing, likeness = movers.placing, ask.likeness
    answer = fitting.get(likeness) or _by_room(movers, ask, document)
    # Its likes get the same answer, unless that has causes, which point into one workload.
    if likeness and answer.verdict == "fits" and not answer.causes:
        fitting[likeness] = answer
    answer = replace(answer, workload=ask.workload)
    answer.scheduler_says = placing.scheduler_says(ask)
    assumes = list(dict.fromkeys(_assumptions(placing, ask))) if answer.verdict == "fits" else []
    lasting = answer.causes if answer.verdict == "never" else ()
    said = {each.problem.message for each in lasting}
    if sure := [each for each in denials if not (each.broken or each.message in said)]:
        problems = [Problem(f"{each.message} [{each.rule}]", each.location, each.hint) for each in sure]
        causes = [*(Reason("manifest", each) for each in problems), *lasting]
        return Answer(
            ask.workload, "never", ". ".join(each.problem.message for each in causes), False, causes=causes
        )
    if answer.verdict != "fits":
        return answer
    if denials:
        doubt = f"whether it would be admitted is not known: {denials[0].message}"
    elif answer.scheduler_says:
        doubt = "there is room for it, but the scheduler has refused it for a reason that was not found"
    elif assumes and placing.site.is_cluster:
        doubt = f"there is room for it, but it is not known whether {a_few_of(assumes)}"
    else:
        return replace(answer, assumes=assumes)
    return Answer(
        ask.workload, "unknown", doubt, None, scheduler_says=answer.scheduler_says, splits=answer.splits
    )


def _assumptions(placing: Placing, ask: Ask) -> Iterator[str]:
    if ask.running and not is_short(ask):
        return
    if not placing.has_pods:
        yield "the nodes are empty"
    if ask.question.is_of_sample:
        yield "the cluster has more than this one Node"
    yield from (f"{each.unseen} admits it" for each in ask.question.quotas if each.unseen)
    # Pods exist only once they have been let in.
    yield from (f"it gets past {each}" for each in ask.gang.get("unchecked", ()) if not ask.waiting)
    yield from ask.question.demand.assumes


def _verdicts(ask: Ask, is_whole: bool) -> tuple[Verdict, Verdict]:
    """On its minimum, and on what counts."""
    question, gangs = ask.question, ask.running
    verdict = first = question.now(gangs)
    # Pods that run do not show that their successors could.
    if verdict.replica and verdict.replica.pods and (ever := question.ever()).word == "never":
        verdict = ever
    if is_whole and verdict.word != "never" and (verdict.attempt or not verdict.refusals) and is_short(ask):
        verdict = question.in_full(gangs)
    if verdict.word in ("fits", "unknown") and ask.gang.get("keepsOldPods") and question.outdated(gangs):
        surge = question.attempt(question.builder, lacking(Copy(question.demand.root)), now=True)
        if surge.outcome == "impossible":
            hint = "allow a maxUnavailable of 1, or use the strategy Recreate"
            verdict = Verdict(
                "waits", surge, [Cause("its rollout stops no old pod until a new one runs", hint, "")]
            )
    return first, verdict


def _by_room(movers: KnownMovers, ask: Ask, document: Document | None) -> Answer:
    placing, question, gangs = movers.placing, ask.question, ask.running
    # With no gang scheduler every pod is made at once, and so it is with pods that wait already.
    is_whole = bool(ask.waiting) or ask.gang.get("start") in ("oneByOne", "independent")
    first, verdict = _verdicts(ask, is_whole)
    admitted = question.replicas_admitted(gangs) if first.word == "fits" else None
    answer = Answer(
        ask.workload, verdict.word, ". ".join(verdict.doubts), None if verdict.word == "unknown" else False
    )
    faults = faults_of(question, verdict) if verdict.word in ("never", "waits") else []
    usual = Question.now(question, gangs) if verdict.is_given else verdict
    if usual.word == verdict.word != "unknown":
        answer.level = advice.narrowest_level(question, usual, faults)
    is_held = verdict.refusals and verdict.refusals is question.demand.holds
    if (
        verdict.word == "waits"
        and not is_held
        and (eviction := verdict.eviction or eviction_for(movers, ask, is_whole))
    ):
        answer.preempts, faults = eviction.objects, [side_effects.evicting(eviction), *faults]
    if faults:
        faults = [_with_rivals(placing, each) for each in faults]
        faults += stuck_ahead(placing, question) if verdict.word == "waits" and verdict.refusals else ()
        faults += side_effects.partial_start(ask) if verdict.attempt and not answer.preempts else ()
        answer.message = ". ".join(fault.cause.message for fault in faults)
    elif verdict.word == "fits":
        answer.message, answer.placement = _where(question, verdict, is_whole)
        answer.complete, faults = _the_rest(question, gangs, verdict, admitted)
        if not answer.complete:
            answer.message += (
                ", but not all that it asks for fits" if faults else "; whether the rest fits is not known"
            )
        if verdict.attempt and (unlinked := list(side_effects.unlinked(question))):
            answer.message += f", but split across {question.site.settings.link.name}s"
            faults += unlinked
    answer.replicas = advice.count_replicas(question, gangs, first.word == "fits", bool(answer.complete))
    answer.replicas = answer.replicas if admitted is None else answer.replicas._replace(fit=admitted)
    answer.causes = [Reason(fault.cause.gate, _located(fault, document)) for fault in faults]
    if shortfall := next((fault.shortfall for fault in faults if fault.shortfall), None):
        answer.closest = list(closest(placing, question, shortfall))
    if verdict.word == "waits":
        answer.remedy = remedy_for(
            question, verdict, lambda: _verdicts(ask, is_whole)[1], partial(movers.move_for, ask)
        )
    answer.splits = list(map(str, ask.splits or link_splits(question, gangs)))
    return answer


def _with_rivals(placing: Placing, fault: Fault) -> Fault:
    if not (names := sorted({placing.holder_of(key, placing.fleet.tenants[key]) for key in fault.rivals})):
        return fault
    return fault._replace(
        cause=fault.cause._replace(message=f"{fault.cause.message}. Others are held by {a_few_of(names)}")
    )


def _the_rest(
    question: Question, gangs: Sequence[Copy], verdict: Verdict, admitted: int | None
) -> tuple[bool | None, list[Fault]]:
    """Whether all that it asks for fits, and if not why."""
    if verdict.is_reduced:
        return False, [
            Fault(Cause("its queue would admit it with fewer pods than it asks for", "", "", "queue"))
        ]
    if admitted is None:
        complete = advice.succeeds(question, rest := advice.everything(question, gangs))
        return complete, _faults_of_the_rest(question, rest) if complete is False else []
    if admitted >= question.demand.root.copies:
        return True, []
    return False, faults_of(question, question.in_full(gangs))


def _faults_of_the_rest(question: Question, rest: Attempt) -> list[Fault]:
    """What no wait would cure comes first."""
    ever = advice.everything(question, [], now=False)
    attempt = ever if advice.succeeds(question, ever) is False else rest
    spent = question.over_quota(attempt)
    return faults_of(question, Verdict("waits", None if spent else attempt, spent))


def _located(fault: Fault, document: Document | None) -> Problem:
    try:
        path = parse_path(fault.cause.path)
    except ValueError:
        path = ()
    return Problem(
        fault.cause.message,
        document.locate(path or ("metadata", "name")) if document else None,
        fault.cause.hint,
    )


def _where(question: Question, verdict: Verdict, is_whole: bool) -> tuple[str, list[tuple[str, str, int]]]:
    preferred = verdict.attempt and (
        verdict.attempt if verdict.is_given else advice.as_preferred(question, verdict.attempt)
    )
    pods = advice.pods_by_node(replace(verdict, attempt=preferred or verdict.attempt), is_whole)
    nodes, tree = {node for _, node in pods}, question.builder.tree
    place = f"on {counted(len(nodes), 'node')}"
    for name, depth in question.depths.items() if not tree.layout.joined else ():
        domains = {tree.domain_of(node, depth) for node in nodes}
        if len(domains) == 1 and (domain := domains.pop()):
            place = f"in {name} {tree.name_of(domain)}"
    message = f"it can start now, {place}" if verdict.attempt else f"it has started, {place}"
    message += " (too little is free for the level that it prefers)" * bool(verdict.attempt and not preferred)
    return message, [(*key, count) for key, count in pods.items()]
