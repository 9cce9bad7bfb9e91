"""Signs that a run did not look at what its user meant. Those that can well be intended are only notes."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from topoguard.bundle import builtin
from topoguard.bundle.meeting import met_by
from topoguard.bundle.settings import Settings
from topoguard.bundle.snapshots import Rules
from topoguard.core.engine import Engine
from topoguard.core.results import Finding, Request
from topoguard.core.rules import RuleSet
from topoguard.kube.accelerators import asks_for_accelerators
from topoguard.kube.fields import value_at
from topoguard.kube.kinds import OWN_RESOURCES, Kind, Query, Ref, kind_of, ref_of
from topoguard.kube.typos import Typos
from topoguard.placement import PLAIN, workload_kinds
from topoguard.plugins import PLUGINS
from topoguard.problems import Notice
from topoguard.wording import a_few_of
from topoguard.yaml.documents import Document
from topoguard.yaml.objects import Manifests


def about_documents(
    engine: Engine, documents: Sequence[Document], given: bool
) -> Iterator[tuple[Document, Finding]]:
    """Only what is `given` can be at odds with itself: one state file may well lie over another."""
    rules, first = engine.rules, dict[Ref, Document]()
    own = (each for each in OWN_RESOURCES if any(policy.concerns(each) for policy in rules.policies))
    typos = Typos([*own, *rules.resources.values()], rules.versions, engine.view.preparer.custom_kind)
    for document in documents:
        obj = document.value if given else document.outline
        if refusal := typos.of(obj):
            yield document, Finding.of(refusal)
        elif (
            given
            and obj.get("metadata", {}).get("name")
            and (kind_of(obj) in typos.known or engine.concerns(obj))
            # No rule's result depends on which of two such workloads is in view.
            and str(kind_of(obj)) not in builtin.specs()[PLAIN]["suggestedFor"]
        ):
            earlier = first.setdefault(ref_of(engine.view.placed(obj)), document)
            if earlier is not document and engine.view.placed(earlier.value) != engine.view.placed(obj):
                where, by = str(earlier.locate(("metadata", "name"))), earlier.source.rendered_by
                where += f" (from {by})" if by != document.source.rendered_by and by else ""
                message = f"{ref_of(obj)} is defined differently at {where}, and other objects see only one"
                hint = "if they are for different clusters, check each one's folder on its own"
                yield document, Finding("defined-twice", "", "warning", message, hint=hint)


def misplaced(engine: Engine, documents: Iterable[Document]) -> Iterator[tuple[Document, Finding]]:
    """Those with no namespace that are judged as new, though a stored object elsewhere has their name."""
    stored: dict[Kind, dict[str, list[str]]] = {}
    for document in documents:
        obj, ref = document.value, ref_of(document.value)
        if (
            ref.namespace
            or not engine.concerns(obj)
            or (resource := engine.view.resource(obj)).scope != "Namespaced"
        ):
            continue
        if ref.kind not in stored:
            stored[ref.kind] = {}
            for other in map(ref_of, engine.world.before(Query(resource)) or ()):
                stored[ref.kind].setdefault(other.name, []).append(other.namespace)
        if (namespaces := sorted(stored[ref.kind].get(ref.name, ()))) and "default" not in namespaces:
            message = f"with no namespace it is checked as new, but {ref} is stored in {a_few_of(namespaces)}"
            hint = f"if it is deployed there, add --namespace {namespaces[0]}"
            yield document, Finding("namespace-missing", "", "warning", message, hint=hint)


def absent_deletions(engine: Engine, documents: Iterable[Document]) -> Iterator[Notice]:
    objects = (document.value for document in documents)
    absent = [engine.deleting(obj).ref for obj in objects if engine.concerns(obj) and not engine.stored(obj)]
    if absent:
        more = f", nor {len(absent) - 1} more" if absent[1:] else ""
        yield Notice("absent", f"the state has no {absent[0]} to delete{more}")


def unselected_bundles(
    rules: RuleSet, documents: Iterable[Document], met_in_all: Container[str]
) -> Iterator[Notice]:
    """`met_in_all` is what these documents and others meet together. It spares a search."""
    objects: dict[Kind, list[Document]] = {}
    for document in documents:
        objects.setdefault(kind_of(document.outline), []).append(document)
    selected = {PLAIN, *(bundle.name for bundle in rules.bundles)}
    outlines = (each.outline for each in chain(*objects.values()))
    met = cache(lambda: [each for each in met_by(outlines) if each != PLAIN])
    for name, spec in builtin.specs().items():
        kinds = () if name in selected else builtin.kinds_for(name)
        candidates = [obj for kind, alike in objects.items() if str(kind) in kinds for obj in alike]
        if not candidates or ("metBy" in spec and not (name in met_in_all and name in met())):
            continue
        other = Engine(Rules(Settings(refs=[name], met=met()), PLUGINS).over(lambda _: ()))
        requests = (Request("AUDIT", each.value) for each in candidates)
        if judged := {str(each.ref) for each in requests if other.policies_for(each)}:
            yield Notice("unselected-bundle", f"add the bundle {name} to check {a_few_of(sorted(judged))}")


def not_understood(rules: RuleSet, documents: Iterable[Document]) -> list[Document]:
    """Those that ask for GPUs, and are of no kind that has gangs. What has an owner is left to that."""
    known = {str(each.kind) for each in workload_kinds(rules)}.union(builtin.specs()[PLAIN]["suggestedFor"])
    is_known = cache(lambda kind: str(kind) in known)
    others = (each for each in documents if not is_known(kind_of(each.outline)))
    return [
        each
        for each in others
        if not value_at(each.value, ("metadata", "ownerReferences")) and asks_for_accelerators(each.value)
    ]


def unselected_policies(rules: RuleSet, given: Manifests) -> Iterator[Notice]:
    selected = {policy.name for policy in rules.policies}
    if files := sorted({file for name, file in given.policies.items() if name not in selected}):
        yield Notice(
            "unselected-policy",
            f"these policies are in no selected bundle, and did not run: {a_few_of(files)}",
        )
