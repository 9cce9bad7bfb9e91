"""What a change of Nodes or Pods does to the pods that have no place yet, but could have had one."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace

from topoguard.core.tables import Key
from topoguard.placement.attempts import Attempt, Build, fresh_room
from topoguard.placement.explain import advice
from topoguard.placement.explain.causes import faults_of
from topoguard.placement.members import Copy
from topoguard.placement.needs import Need, together
from topoguard.placement.questions import Verdict, replicas_of, whole
from topoguard.placement.results import GangChange, Upheaval
from topoguard.placement.search import solve
from topoguard.placement.workloads import Ask, Joint, Placing
from topoguard.problems import Notice
from topoguard.wording import counted

# What a gang asks before the change, and after.
Pairs = Sequence[tuple[Ask, Ask]]
_IN_FULL = "in full"


def with_blocked(
    found: Upheaval,
    after: Placing,
    pairs: Pairs,
    displaced: Mapping[Copy, Sequence[Need]],
    gone: Collection[Key],
) -> Upheaval:
    """Each workload is tried on its own, beside the displaced gangs if those have a place."""
    blocked, doubts = list(found.blocked), []
    stranded = {each.workload.ref for each in (*found.displaced, *blocked) if not each.placed}

    def tried(old: Ask, new: Ask, build: Build) -> Attempt | Joint:
        """The attempt alone, if that shows that there is no place."""
        question = new.question
        attempt = question.attempt(replace(question.builder, gone=gone), build, now=True)
        if attempt.outcome == "impossible" and not question.unproved(attempt):
            return attempt
        others = [need for gang, needs in displaced.items() if gang not in old.running for need in needs]
        return after.jointly([new], [*attempt.need.children, *others * bool(found.replaceable)], gone)

    def fate(old: Ask, new: Ask) -> tuple[str, str]:
        """What it could no longer start, and why that is not known."""
        if not old.question.is_short(old.running):
            return "", ""
        # Most can still start in full, and then it does not matter how much could before.
        now = tried(old, new, whole(old.question.demand.root, old.running))
        if (isinstance(now, Joint) and now.fits) or not (reach := _reach(old)):
            return "", ""
        build, words = reach
        if words != _IN_FULL:
            now = tried(old, new, build)
        if isinstance(now, Attempt):
            return f"{words}: {faults_of(new.question, Verdict('waits', now))[0].cause.message}", ""
        return f"{words}, once the displaced gangs are placed" if now.fits is False else "", now.doubt

    fates: dict[Hashable, tuple[str, str]] = {}
    for old, new in (pair for pair in pairs if pair[1].workload.ref not in stranded):
        likeness = old.likeness, new.likeness
        lost, doubt = fates[likeness] = (all(likeness) and fates.get(likeness)) or fate(old, new)
        if lost:
            blocked.append(GangChange(new.workload, f"could no longer start {lost}"))
        if doubt:
            doubts.append(f"Whether {new.workload.ref} could still start is not known: {doubt}.")
    return replace(found, blocked=blocked, doubts=doubts)


def with_shut_out(found: Upheaval, pairs: Pairs) -> Upheaval:
    """The workloads that their queues and quotas let start before, or start again, and now do not."""
    blocked = []
    for old, new in (pair for pair in pairs if pair[1].question.demand.root.copies):
        verdict = new.question.again(new.running)
        if verdict.refusals and _is_worse(verdict, old.question.again(old.running)):
            start = "runs, but could not start again" if new.running else "could no longer start"
            blocked.append(GangChange(new.workload, f"{start}: {verdict.refusals[0].message}"))
    return replace(found, blocked=blocked)


def _is_worse(after: Verdict, before: Verdict) -> bool:
    return after.word != before.word != "never" and after.word in ("waits", "never")


def _reach(ask: Ask) -> tuple[Build, str] | None:
    """The most that could start of what it lacks, and that in words. Doubts are left aside."""
    question, root = ask.question, ask.question.demand.root
    verdict = question.now(ask.running)
    if not (verdict.replica and verdict.word in ("fits", "unknown")):
        return None
    rest = advice.everything(question, ask.running)
    if rest.outcome == "found" and not question.over_quota(rest):
        return whole(root, ask.running), _IN_FULL
    replicas = advice.count_replicas(question, ask.running, starts=True, complete=False)
    build = advice.first_replicas(root, replicas_of(ask.running, ()), replicas.fit)
    return (build, counted(replicas.fit, "replica")) if replicas.fit > replicas.running else None


def all_at_once(found: Upheaval, before: Placing, after: Placing, pairs: Pairs) -> Upheaval:
    """With no Pods to go by, as much is taken to run as has room: of each workload all, or else its least."""
    options = [
        (whole(old.question.demand.root, []), advice.first_replicas(old.question.demand.root, [], 1))
        for old, _ in pairs
    ]
    needs = [build(old.question.builder) for (old, _), (build, _) in zip(pairs, options, strict=True)]
    first = pairs[0][0].question
    room = fresh_room(
        before.site,
        together(first.demand.root, first.builder.tree, [need for each in needs for need in each]),
        True,
        (),
        before.site.adds_tolerations() is not False,
    )
    running: list[tuple[Ask, Build]] = []
    for (old, new), builds in zip(pairs, options, strict=True):
        builder, root = old.question.builder, old.question.demand.root
        for build in builds if root.copies else ():
            if (
                solve(room, together(root, builder.tree, build(builder)), builder.tree.cluster, False)
                == "found"
            ):
                running.append((new, build))
                break
    found = replace(
        found,
        notices=[Notice("no-pods", "no Pods were given, so which gangs are displaced or split is not known")],
    )
    if not running:
        return found
    joint = after.jointly(
        [new for new, _ in running], [need for new, build in running for need in build(new.question.builder)]
    )
    if joint.attempt.outcome == "found":
        return found
    verb = "may not" if joint.doubt else "cannot"
    message = f"{counted(len(running), 'workload')} could run at once before, and {verb} after."
    return replace(found, replaceable=joint.fits, message=message)
