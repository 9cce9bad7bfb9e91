"""What topoguard's own file formats have in common, and how their mistakes are reported."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from topoguard.fields import Edit, FieldPath, apply_edits, format_path, has_step, value_at
from topoguard.files import Document
from topoguard.labels import Requirement, equal_to
from topoguard.problems import Problem, TopoguardError, did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails


def _as_cel(value: Any) -> Any:
    """`when: true` is YAML's true, and means CEL's."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


Cel = Annotated[str, BeforeValidator(_as_cel, json_schema_input_type=str | bool | float)]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._/-]*$", max_length=253)]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, alias_generator=to_camel, defer_build=True)


class ApiModel(Model):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, written: Any) -> Any:
        """To the API server a null field is an absent one."""
        return {k: v for k, v in written.items() if v is not None} if isinstance(written, dict) else written


class LabelRequirement(ApiModel):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[str] = []

    @model_validator(mode="after")
    def _has_fitting_values(self) -> Self:
        if bool(self.values) != (self.operator in ("In", "NotIn")):
            raise ValueError(f"{self.operator} {'takes no' if self.values else 'needs'} values")
        return self


class LabelSelector(ApiModel):
    match_labels: dict[str, str] = {}
    match_expressions: list[LabelRequirement] = []

    def requirements(self) -> tuple[Requirement, ...]:
        expressions = (Requirement(**each.model_dump()) for each in self.match_expressions)
        return (*equal_to(self.match_labels), *expressions)


M = TypeVar("M", bound=BaseModel)


def validate(model: type[M], document: Document) -> M:
    try:
        return model.model_validate({} if document.value is None else document.value)
    except ValidationError as failure:
        problems = {_problem(model, document, error): None for error in failure.errors()}
        raise TopoguardError(problems) from None


def salvage(model: type[M], document: Document, problems: list[Problem]) -> M | None:
    """Adds to `problems`, and tries to respell or drop the faulty keys, so that the CEL is still checked."""
    value = document.value
    for attempt in range(3):
        try:
            return model.model_validate(value)
        except ValidationError as failure:
            errors = failure.errors()
        if attempt == 0:
            problems += dict.fromkeys(_problem(model, document, error) for error in errors)
        from difflib import get_close_matches  # Only failures pay for the import.

        edits = []
        for error in errors:
            path = _written_path(value, error["loc"])
            if error["type"] == "missing" or not path or isinstance(path[-1], int):
                continue
            misspelt = attempt == 0 and error["type"] == "extra_forbidden"
            meant = get_close_matches(path[-1], sorted(_keys(model)), n=1) if misspelt else []
            respell = meant and meant[0] not in value_at(value, path[:-1])
            edits.append(Edit("move", (*path[:-1], *meant), source=path) if respell else Edit("remove", path))
        value = apply_edits(value, edits)
    return None


def _problem(model: type[BaseModel], document: Document, error: ErrorDetails) -> Problem:
    path = _written_path(document.value, error["loc"])
    if error["type"] == "extra_forbidden":
        hint = did_you_mean(str(path[-1]), _keys(model))
        return Problem(f"unknown key '{path[-1]}'", document.locate(path, key=True), hint)
    if error["type"] == "missing":
        return Problem(f"'{error['loc'][-1]}' is required here", document.locate(path))
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if error["type"] in ("model_type", "dict_type"):
        reason = "should be a map"
    subject = format_path(path[-2:] if path and isinstance(path[-1], int) else path[-1:]) or "the document"
    return Problem(f"{subject}: {reason[:1].lower()}{reason[1:]}", document.locate(path))


def _written_path(value: Any, steps: tuple[str | int, ...]) -> FieldPath:
    """pydantic's paths also name union members, which are not in the file."""
    path = []
    for step in steps:
        if has_step(value, step):
            path.append(step)
            value = value[step]
    return tuple(path)


def _keys(model: type[BaseModel]) -> Iterator[str]:
    schema = model.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        yield from part.get("properties", ())
