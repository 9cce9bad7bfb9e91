"""Keeping secret values out of what rules say."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from topoguard.core.results import Condition
from topoguard.kube.secrets import Masker, secrets_in
from topoguard.report.entries import Entry
from topoguard.yaml.documents import Document


def conceal(entries: Iterable[Entry], documents: Sequence[Document]) -> None:
    """Those of each entry's own object, of its chart's values, and of any Secret among the documents."""
    speaking = [each for each in entries if each.result.findings or each.result.conditions]
    stored = (each.value for each in documents if speaking and each.outline["kind"] == "Secret")
    common = Masker(secrets_in(list(stored)))
    rendered: dict[str, set[str]] = {}
    # Both sides of a plan are mostly about the same objects.
    by_identity: dict[tuple[int, ...], set[str]] = {}
    # To mask a condition that another object shows in full would hide nothing. An audit may show only some.
    public: set[Condition] = set()
    for entry in speaking:
        result, said = entry.result, entry.result.conditions
        if not result.findings and public.issuperset(said):
            continue
        objects = result.request.object, result.request.old_object
        if (identity := tuple(map(id, objects))) not in by_identity:
            by_identity[identity] = secrets_in(list(objects))
        own = by_identity[identity]
        if document := entry.document:
            key = document.source.rendered_by
            if key not in rendered:
                rendered[key] = document.source.secrets()
            own = own | rendered[key]
        for mask in (common, Masker(own)):
            for each in result.findings:
                each.message, each.hint = mask(each.message), mask(each.hint)
                each.names, each.key = [*map(mask, each.names)], each.key and mask(each.key)
            result.desired.conditions = [
                replace(each, message=mask(each.message)) for each in result.conditions
            ]
        if result.request.operation != "AUDIT":
            public |= set(said).intersection(result.conditions)
