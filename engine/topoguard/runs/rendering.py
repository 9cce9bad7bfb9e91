"""`render`: the objects that the bundles' outputs ask for."""

from __future__ import annotations

from dataclasses import replace
from datetime import date

from topoguard.core.outputs import merged, with_owner
from topoguard.core.results import Output
from topoguard.core.rules import RuleSet
from topoguard.fields import Json
from topoguard.kinds import Kind, kind_of, ref_of
from topoguard.problems import Problem, TopoguardError
from topoguard.report.model import Report
from topoguard.runs.judging import audit
from topoguard.runs.workspace import Workspace


def render(rules: RuleSet, workspace: Workspace, today: date) -> tuple[list[Json], Report]:
    """The objects, and an audit by the policies that could have a say in them."""
    relevant = [
        policy
        for policy in rules.policies
        if policy.standalone or any(output.query for output in policy.outputs)
    ]
    report = audit(replace(rules, policies=relevant), workspace, today)
    # Of two definitions of one object, the later counts.
    results = {entry.result.request.ref: entry.result for entry in report.entries}
    return [manifest_of(output) for result in results.values() for output in result.desired.outputs], report


def manifest_of(output: Output) -> Json:
    # The API server refuses an owner reference with no uid.
    obj = with_owner(output) if output.owner and "uid" in output.owner else output.object
    without_nulls: Json = merged({}, obj)
    return without_nulls


def failed(report: Report) -> bool:
    """Whether what was rendered cannot be trusted."""
    return any(
        finding.broken or (entry.standalone and finding.blocks) for entry, finding in report.findings()
    )


def only_file(objects: list[Json]) -> str:
    """The text that a lone ConfigMap holds under its lone key."""
    match objects:
        case [{"data": dict(data)} as obj] if kind_of(obj) == Kind("", "ConfigMap") and len(data) == 1:
            return str(*data.values())
    found = ", ".join(str(ref_of(obj)) for obj in objects)
    message = f"-o raw needs the output to be one ConfigMap with one data key, but it is {found}"
    raise TopoguardError(Problem(message, hint="use -o yaml, or select one bundle with -b"))
