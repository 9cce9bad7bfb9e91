"""Which rules each side of a plan is judged by."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from topoguard.bundle.settings import Settings
from topoguard.commands import options
from topoguard.commands.plan.changes import plan
from topoguard.commands.plan.node_edits import NodeEdits
from topoguard.core.rules import RuleSet
from topoguard.report.changes import Effect, Plan
from topoguard.sources.workspace import Progress, Workspace

if TYPE_CHECKING:
    from topoguard.commands.base_config import BothConfigs


@dataclass(frozen=True)
class Comparison:
    before: Settings
    # The same, under the config of the base.
    at_base: Settings
    after: Settings
    configs: BothConfigs | None
    edits: NodeEdits
    strict: bool
    recreates: bool

    def of(self, workspace: Workspace, progress: Progress | None) -> Plan:
        def between(old: Settings, new: RuleSet, recreates: bool) -> Plan:
            rules = workspace.rules_before(old, True)
            return plan(rules, new, workspace, self.edits, options.today(), progress, self.strict, recreates)

        if not self.configs:
            return between(self.before, workspace.rules(self.after, places=True), self.recreates)
        compiled = workspace.load(self.after, places=True)
        change = self.configs.compare(compiled, lambda settings: workspace.load(settings, places=True))
        before = self.before if change.notices else self.at_base
        result = between(before, compiled.rules, change.alters_rules)
        if change.rules:
            held = between(before, change.rules, False)
            result = replace(
                result,
                admission=change.hidden_among(result.admission, held.admission),
                unread=change.hidden_in_files(result.unread, held.unread),
                effects=_the_worse_of(result, held),
            )
        return replace(result, weakenings=change.weakenings, notices=[*change.notices, *result.notices])


def _the_worse_of(first: Plan, second: Plan) -> list[Effect]:
    effects = {each.entry.result.request.ref: each for each in first.effects}
    for each in (each for each in second.effects if each.worse):
        if not effects.setdefault(ref := each.entry.result.request.ref, each).worse:
            effects[ref] = each
    return list(effects.values())
