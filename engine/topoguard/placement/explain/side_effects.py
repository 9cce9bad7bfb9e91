"""What comes of pods that do start: at the cost of others, only in part, or out of each other's reach."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from topoguard.placement.amounts import add, devices_first, is_extended, shown
from topoguard.placement.explain import advice
from topoguard.placement.explain.causes import Fault
from topoguard.placement.links import has_room, keeping, linked_parts
from topoguard.placement.obstacles import Cause
from topoguard.placement.one_by_one import first_come
from topoguard.placement.questions import Eviction, Question
from topoguard.placement.workloads import Ask
from topoguard.wording import a_few_of, counted


def partial_start(ask: Ask) -> Iterator[Fault]:
    """Of a gang that lacks room."""
    question = ask.question
    if (
        question.demand.starts_together
        or (rest := advice.everything(question, ask.running)).outcome == "found"
    ):
        return
    running = [pod for gang in ask.running for key, pod in gang.pods.items() if key not in rest.builder.gone]
    held, started = Counter[str](), len(running)
    for pod in running:
        add(held, pod.requests)
    for need, pods in first_come(rest.room, rest.need):
        assert need.shape
        add(held, need.shape.requests, pods)
        started += pods
    wanted = len(running) + rest.need.size
    if not 0 < started < wanted:
        return
    some = f"{started} of its {counted(wanted, 'pod')}"
    devices = [shown(name, held[name]) for name in sorted(filter(is_extended, held), key=devices_first)[:1]]
    has_run = started == len(running)
    if ask.gang.get("start") == "independent" or not devices:
        yield Fault(Cause(f"it {'runs' if has_run else 'would start'} only in part, with {some}", "", ""))
    else:
        start = f"with no gang scheduler it {'runs' if has_run else 'would start'} only in part"
        message = (
            f"{start}: {some} {'' if has_run else 'would '}hold {devices[0]}, idle if they need the rest"
        )
        yield Fault(Cause(message, "a gang scheduler starts all of them or none", ""))


def evicting(eviction: Eviction) -> Fault:
    verb = "may" if eviction.doubt else "would"
    message = f"it {verb} start by evicting {a_few_of(eviction.names)}, {eviction.reason}"
    return Fault(Cause(message, eviction.doubt, "", "queue"))


def unlinked(question: Question) -> Iterator[Fault]:
    link = question.site.settings.link
    for each in linked_parts(question):
        if keeping(question, each) == "loose" and has_room(question, each) is False:
            message = f"no {link.name} has room for the {each.pods} linked pods of {each.part.label}"
            hint = f"to wait for one, require a level with the label {link.label}, or a pod affinity on it"
            yield Fault(
                Cause(f"{message}, and the link works only within one", hint, each.part.path, "devices")
            )
