"""Kinds, groups and versions that are a typo for one that the rules know."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from unicodedata import normalize

from topoguard.kube.fields import Json
from topoguard.kube.kinds import OWN_KINDS, Kind, Resource, kind_of
from topoguard.kube.refusals import Refusal
from topoguard.regexes import regex

_VERSION = regex(r"v[1-9][0-9]*((alpha|beta)[1-9][0-9]*)?")
# The versions that Kubernetes' own kinds have had: exactly in the oldest groups, and roughly in the others.
_OWN_VERSION = regex(
    r"(v1|batch/v1|apps/v1(beta[12])?|autoscaling/(v1|v2(beta[12])?)) \w+|batch/(v1beta1|v2alpha1) CronJob"
    r"|(policy|[a-z0-9.]+\.io)/v1((alpha|beta)[1-3])? \w+"
)


class Typos:
    def __init__(
        self,
        known: Iterable[Resource],
        versions: Mapping[Kind, Collection[str]],
        is_defined: Callable[[Json], object],
    ) -> None:
        """`versions` are all that a kind has had. `is_defined` says whether an object's CRD was given."""
        self.known = {each.kind: each for each in known}
        self._versions, self._is_defined = versions, is_defined
        self._typos: dict[tuple[str, str], Refusal | None] = {}

    def of(self, obj: Json) -> Refusal | None:
        written = obj["apiVersion"], obj["kind"]
        if written not in self._typos:
            typo = self._typo(obj)
            # What a definition in view declares is no typo, and its schema judges the version.
            self._typos[written] = None if typo and self._is_defined(obj) else typo
        return self._typos[written]

    def _typo(self, obj: Json) -> Refusal | None:
        kind, api_version = kind_of(obj), obj["apiVersion"]
        if known := self.known.get(kind):
            if self._has_existed(known, api_version):
                return None
            message = f"{kind.name} has no version {api_version}"
            return Refusal("unknown-kind", message, ("apiVersion",), f"did you mean {known.api_version}?")
        if kind.name in OWN_KINDS.get(kind.group, ()):
            return None
        # With no slash, all of `apps` or `example.com` is taken for a version.
        written = kind if kind.group or _VERSION.fullmatch(api_version) else Kind(api_version, kind.name)
        if meant := next((each for each in self.known.values() if _resembles(written, each)), None):
            field = "apiVersion" if kind.name == meant.kind.name else "kind"
            message = f"there is no {kind.name} in {api_version}, so no rule has checked it"
            hint = f"did you mean {meant.kind.name} in {meant.api_version}?"
            return Refusal("unknown-kind", message, (field,), hint)
        return None

    def _has_existed(self, known: Resource, api_version: str) -> bool:
        version = api_version.rpartition("/")[2]
        if version == known.version:
            return True
        if versions := self._versions.get(known.kind):
            return version in versions
        return bool(
            _OWN_VERSION.fullmatch(f"{api_version} {known.kind.name}")
            if known.kind.group in OWN_KINDS
            else _VERSION.fullmatch(version)
        )


def _resembles(written: Kind, known: Resource) -> bool:
    """Projects share short names such as Cluster and PodGroup, so those need a group that is nearly right."""
    from difflib import SequenceMatcher  # Most runs have no unknown kind.

    def likeness(first: str, second: str) -> float:
        return SequenceMatcher(None, first, second).ratio()

    group, name = (normalize("NFKC", part).strip().lower() for part in written)
    own_group, own_name = known.kind.group, known.kind.name.lower()
    is_the_name = name in (own_name, known.plural, f"{own_name}s")
    if group == own_group:
        # Kinds of one group often differ by a whole word, as a Class or a Set does.
        return is_the_name or (abs(len(name) - len(own_name)) <= 1 and likeness(name, own_name) >= 0.85)
    # Kubernetes keeps these groups for the projects around it.
    if group.endswith(".x-k8s.io") and own_group in OWN_KINDS:
        return False
    is_distinctive = len(re.findall("[A-Z][a-z]", known.kind.name)) >= 3
    same_project = group.partition(".")[0] == own_group.partition(".")[0]
    return is_the_name and (
        group in ("", "apps", "batch")
        or likeness(group, own_group) >= 0.85
        or (is_distinctive and same_project)
    )
