"""How the paths of a command are read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import field

from topoguard.records import record
from topoguard.sources.known_kinds import KnownKinds
from topoguard.sources.releases import Release
from topoguard.yaml.folders import Exclusion

# Those of Flux and Argo CD.
DEPLOYER_GROUPS = re.compile(r"(?:kustomize|helm)\.toolkit\.fluxcd\.io/|argoproj\.io/v")


@record(frozen=True)
class Reading:
    """Without `renders`, charts and patches are ignored, and bases are read as they are."""

    exclusions: Sequence[Exclusion] = ()
    releases: Sequence[Release] = ()
    # Of the objects that have none.
    namespace: str = ""
    renders: bool = True
    # For what exists already, of which little is looked at closely.
    outlines: bool = False
    known: KnownKinds = field(default_factory=KnownKinds)
    # What charts are told. A cluster's version goes first.
    live_version: Callable[[], str] = str
    kube_version: str = ""
    api_versions: Sequence[str] = ()
    # The config's folder. A copy of the files has no git, so what git says is asked of the original.
    config_folder: str = "."
    here: str = field(default_factory=os.getcwd)
