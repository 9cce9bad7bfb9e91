"""The base of all that is read into typed fields: files, and the maps that bundles compute."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from topoguard.fields import format_path

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, defer_build=True)


def fault_in(model: type[Model], error: ErrorDetails) -> str:
    """For a computed value, which has no line to point at."""
    path = format_path((model.__name__.lower(), *error["loc"]))
    return f"{path}: {error['msg'].removeprefix('Value error, ')}"
