"""Applying the rules' fixes to one object. The rules decide what is admissible now, by reading oldObject."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from topoguard.core.engine import Engine
from topoguard.core.frame import Frame
from topoguard.core.policy import failures_from
from topoguard.core.results import Finding, Request
from topoguard.kube.fields import Edit, Json, Touched, apply_edits, value_at
from topoguard.kube.kinds import ref_of

# Fixes that go on for this many rounds without leaving fewer findings undo or feed each other.
MAX_ROUNDS = 25


@dataclass
class Step:
    """As far as one update can go. With a `failure`, the object is as it was."""

    object: Json
    edits: list[Edit] = field(default_factory=list)
    mended: list[Finding] = field(default_factory=list)
    failure: str = ""

    def then(self, later: Step) -> Step:
        fixed = apply_edits(self.object, later.edits)
        return Step(fixed, self.edits + later.edits, self.mended + later.mended, later.failure)

    def take(self, finding: Finding) -> bool:
        """Applies its fix. False if that changes nothing."""
        if (fixed := _fixed(self.object, finding)) == self.object:
            return False
        self.object = fixed
        self.edits += finding.fix
        self.mended.append(finding)
        return True


def fix_object(engine: Engine, request: Request, today: date) -> Step:
    """Apply fixes and judge again, with the stored object held fixed, until none changes anything."""
    original = request.subject
    step = Step(original)
    fewest, fruitless = math.inf, 0
    while fruitless < MAX_ROUNDS:
        findings = engine.evaluate(request, today).findings
        gains = len(findings) < fewest
        fewest, fruitless = min(fewest, len(findings)), fruitless + (not gains)
        try:
            done = len(step.mended)
            waiting = _apply_round(step, findings)
            if len(step.mended) == done:
                return Step(original) if step.object == original else _unless_owned(step, request, original)
            for name in dict.fromkeys(each.rule for each in step.mended[done:]):
                # Fixes that bring new findings would multiply them.
                if gains and waiting[name]:
                    _apply_in_turn(engine, request, step, name, waiting[name])
        except ValueError as error:
            return Step(original, failure=str(error))
        # Under another kind or name it is another object, with another stored version or none.
        same = ref_of(step.object) == request.ref
        request = replace(request, object=step.object) if same else engine.applying(step.object)
    rules = ", ".join(sorted({finding.rule for finding in step.mended}))
    return Step(original, failure=f"the fixes of {rules} never settle")


def next_step(engine: Engine, stored: Json, today: date) -> Step:
    """What the fixes would do once `stored` is what the cluster holds."""
    return fix_object(engine, Request("UPDATE", stored, stored), today)


def _unless_owned(step: Step, request: Request, original: Json) -> Step:
    """A controller would undo the change, or fight over it."""
    for obj in (original, request.old_object):
        references = value_at(obj, ("metadata", "ownerReferences"))
        for owner in references if isinstance(references, list) else ():
            if value_at(owner, ["controller"]) is True:
                name = f"{owner.get('kind')} {owner.get('name')}"
                return Step(
                    original, mended=step.mended, failure=f"{name} controls it; make the change there"
                )
    return step


def _apply_round(step: Step, findings: Sequence[Finding]) -> Counter[str]:
    """A fix that overlaps an earlier one was computed from stale values, so it waits. Counts those."""
    touched, waiting = Touched(), Counter[str]()
    for finding in filter(lambda each: each.fixable, findings):
        if any(touched.overlaps(path) for edit in finding.fix for path in edit.places):
            waiting[finding.rule] += 1
        elif step.take(finding):
            touched.add(finding.fix)
    return waiting


def _apply_in_turn(engine: Engine, request: Request, step: Step, name: str, count: int) -> None:
    """Up to `count` more fixes of one rule, judging only its next item after each.

    They cannot go in at once: of two equal items both are at fault, but only one must go.
    """
    rules = ((policy, rule) for policy in engine.policies_for(request) for rule in policy.rules)
    if not (found := next((each for each in rules if each[1].id == name and each[1].for_each), None)):
        return
    (policy, rule), seen, start = found, None, 0
    for _ in range(count):
        if ref_of(step.object) != request.ref:
            return
        request = replace(request, object=step.object)
        seen = seen or (request if policy.as_written else engine.view.preparer.prepared(request))
        with Frame(engine.view, seen) as frame:
            for position, finding in failures_from(policy, rule, frame, start):
                if step.take(finding):
                    start = max(position - 1, 0)  # The item before has a new neighbour.
                    break
            else:
                return
        # Only taking items out leaves the defaults as they are.
        takes_items = all(edit.op == "remove" and isinstance(edit.path[-1], int) for edit in finding.fix)
        seen = replace(seen, object=apply_edits(seen.subject, finding.fix)) if takes_items else None


def _fixed(obj: Json, finding: Finding) -> Json:
    try:
        fixed = apply_edits(obj, finding.fix)
    except ValueError as error:
        raise ValueError(f"the fix of {finding.rule} does not apply: {error}") from None
    match fixed:
        case {"apiVersion": str(), "kind": str()} if isinstance(metadata := fixed.get("metadata", {}), dict):
            if all(isinstance(metadata.get(key, ""), str) for key in ("name", "generateName", "namespace")):
                return fixed
    raise ValueError(f"the fix of {finding.rule} leaves no valid apiVersion, kind or metadata")
