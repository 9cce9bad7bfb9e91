"""The changes that `plan` makes to Nodes, and the Pods that lose their place by them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from topoguard.core.results import Forbidden
from topoguard.core.snapshot import Snapshot
from topoguard.kube.fields import Json, value_at, whole
from topoguard.kube.kinds import Query, Resource, kind_of, ref_of
from topoguard.kube.labels import all_hold, parse_selector
from topoguard.placement.api import is_evicted_from
from topoguard.problems import Problem, TopoguardError, did_you_mean
from topoguard.sources.workspace import Workspace
from topoguard.wording import counted

_NODES, _PODS = Resource.of("v1", "Node"), Resource.of("v1", "Pod")
_LABEL = re.compile(r"([A-Za-z0-9][-A-Za-z0-9_./]*?)(?:=([-A-Za-z0-9_.]{0,63})|-)")


def concerns_nodes(workspace: Workspace) -> bool:
    documents = (*workspace.given.documents, *workspace.deleted.documents)
    return any(kind_of(document.value) in (_NODES.kind, _PODS.kind) for document in documents)


@dataclass(frozen=True)
class NodeEdits:
    """Each selector is matched against the Nodes as they are before any of these edits."""

    cordon: Sequence[str] = ()
    drain: Sequence[str] = ()
    # Each is a selector, and KEY=VALUE or KEY-.
    relabel: Sequence[tuple[str, str]] = ()

    def __bool__(self) -> bool:
        return bool(self.cordon or self.drain or self.relabel)

    def applied_to(self, workspace: Workspace) -> tuple[Workspace, list[str]]:
        """And what was done, in words."""
        gone = [each.value for each in workspace.deleted.documents if kind_of(each.value) == _NODES.kind]
        given = {
            ref_of(each.value).name
            for each in workspace.given.documents
            if kind_of(each.value) == _NODES.kind
        }
        if not (self or gone or given):
            return workspace, []
        world = Snapshot.proposing(workspace.state, (each.value for each in workspace.given.documents), gone)
        nodes = {ref_of(node).name: node for node in world(Query(_NODES)) or ()}
        cordoned, drained = (
            {name for selector in selectors for name in _matching(nodes, selector, option)}
            for option, selectors in (("--cordon", self.cordon), ("--drain", self.drain))
        )
        edited = {name: _with(nodes[name], "spec", unschedulable=True) for name in sorted(cordoned | drained)}
        relabelled = set()
        for selector, written in self.relabel:
            if not (label := _LABEL.fullmatch(written)):
                raise TopoguardError(
                    f"--relabel: {written!r} is not a label as KEY=VALUE, or KEY- to remove one"
                )
            for name in _matching(nodes, selector, "--relabel"):
                node = edited.get(name, nodes[name])
                labels = {
                    key: value
                    for key, value in (_labels(node) | {label[1]: label[2]}).items()
                    if value is not None
                }
                edited[name] = _with(node, "metadata", labels=labels)
                relabelled.add(name)
        done = {"cordoned": cordoned - drained, "drained": drained, "relabelled": relabelled}
        tainted = {
            name: nodes[name] for name in given & nodes.keys() if value_at(nodes[name], ("spec", "taints"))
        }
        evicted = _evicted(world, drained, {ref_of(node).name for node in gone}, tainted)
        words = [f"{counted(len(names), 'Node')} {verb}" for verb, names in done.items() if names]
        return replace(workspace, edited=list(edited.values()), evicted=evicted), words


def _with(node: Json, section: str, **fields: object) -> Json:
    written = node.get(section)
    return node | {section: (written if isinstance(written, dict) else {}) | fields}


def _labels(node: Json) -> dict[str, str]:
    labels = value_at(node, ("metadata", "labels"))
    written = labels.items() if isinstance(labels, dict) else ()
    return {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in written}


def _matching(nodes: dict[str, Json], text: str, option: str) -> list[str]:
    try:
        # An empty one, as from a shell variable that is not set, would take every Node.
        selector = parse_selector(text.strip() or ",")
    except ValueError:
        raise TopoguardError(
            f"{option}: {text!r} is not a label selector such as 'pool=a,rack in (r1,r2)'"
        ) from None
    if names := [name for name, node in nodes.items() if all_hold(selector, _labels(node))]:
        return names
    known = {f"{key}={value}" for node in nodes.values() for key, value in _labels(node).items()}
    hint = (
        f"to name one node, write kubernetes.io/hostname={text}"
        if text in nodes
        else did_you_mean(text, known)
    )
    raise TopoguardError(Problem(f"{option} {text} matches none of the {len(nodes)} Nodes", hint=hint))


def _evicted(world: Snapshot, drained: set[str], deleted: set[str], tainted: dict[str, Json]) -> list[Json]:
    """Without the right to list Pods there are none, and the plan says so later."""

    def goes(pod: Json) -> bool:
        node = str(value_at(pod, ("spec", "nodeName")))
        return (
            (node in tainted and is_evicted_from(pod, tainted[node]))
            or node in deleted
            or (node in drained and value_at(pod, ("metadata", "ownerReferences", 0, "kind")) != "DaemonSet")
        )

    with suppress(Forbidden):
        pods = world(Query(_PODS, outlined=True)) if drained or deleted or tainted else ()
        return [whole(pod) for pod in pods or () if goes(pod)]
    return []
