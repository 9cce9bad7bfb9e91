"""The format of topoguard.yaml."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, StrictBool, Tag

from topoguard.bundle.formats import Model, Name
from topoguard.bundle.server_settings import ServerSettings


class PinnedBundle(Model):
    ref: str
    version: str = Field("", description="A range, such as '>=1.2,<2'.")
    digest: str = Field("", pattern=r"^(sha256:[0-9a-f]{64})?$")


class ObjectPattern(Model):
    """Each may hold * and ? wildcards."""

    kind: str = "*"
    namespace: str = "*"
    name: str


class RuleException(Model):
    rule: Name
    object: ObjectPattern
    reason: str = Field(min_length=1)
    expires: date = Field(description="The last day on which it holds, in UTC.")


class WarnOnly(Model):
    """Their errors are reported as warnings."""

    rules: list[Name] = []
    bundles: list[Name] = []


class Chart(Model):
    """One release of a Helm chart. Paths are from this file."""

    path: str = Field(min_length=1)
    values: list[str] = Field([], description="Files that lie over the chart's values, the last on top.")
    release: str = Field("", description="Default: the chart's name.")
    namespace: str = Field("", description="Default: that of --namespace, or else default.")


BundleEntry = Annotated[
    Annotated[str, Tag("by ref")] | Annotated[PinnedBundle, Tag("with a pin")],
    Discriminator(lambda value: "by ref" if isinstance(value, str) else "with a pin"),
]


class ConfigSpec(Model):
    """The settings of every topoguard command."""

    api_version: Literal["topoguard.io/v1"] = "topoguard.io/v1"
    kind: Literal["Config"] = "Config"
    bundles: list[BundleEntry] | None = Field(None, min_length=1, description="Paths are from this file.")
    params: dict[str, Any] = Field({}, description="Nested, or with dotted keys.")
    defaults: dict[str, Any] = Field({}, description="As params, but they give way to what is observed.")
    feature_gates: dict[str, StrictBool] = {}
    exceptions: list[RuleException] = []
    warn_only: WarnOnly = Field(default_factory=WarnOnly)
    exclude: list[str] = Field([], description="Files to leave out, as a .gitignore beside this file would.")
    charts: list[Chart] = []
    server: ServerSettings = Field(default_factory=ServerSettings)
