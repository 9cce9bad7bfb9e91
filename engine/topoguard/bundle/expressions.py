"""Compiling the CEL inside a YAML document, with errors that point into the file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from typing import Any

from topoguard import cel
from topoguard.cel import CelError, Environment, Program
from topoguard.core.frame import Template
from topoguard.kube.fields import FieldPath
from topoguard.problems import Location, Problem
from topoguard.records import record
from topoguard.regexes import regex
from topoguard.yaml.documents import Document

_STRING_OR_BRACE = regex(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]""")
_OPENING = regex(r"\$?\$\{")


@record(frozen=True, slots=True)
class Site:
    """A place in a document. `offset` is where an expression starts within the text there."""

    document: Document
    path: FieldPath = ()
    offset: int = 0

    def at(self, *steps: str | int) -> Site:
        return Site(self.document, self.path + steps)

    def shifted(self, offset: int) -> Site:
        return Site(self.document, self.path, self.offset + offset)

    def locate(self) -> Location:
        return self.document.locate(self.path)

    def locate_in_text(self, offset: int, length: int = 1) -> Location:
        return self.document.locate_in_text(self.path, self.offset + offset, length)


@record()
class Workshop:
    """What one compilation gathers: every problem, and every expression with its place."""

    cache: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    sites: dict[Program, Site] = field(default_factory=dict)

    def report(self, site: Site, message: str, hint: str = "") -> None:
        self.problems.append(Problem(message, site.locate(), hint))

    def compile(
        self, environment: Environment, site: Site, text: str, parameters: Sequence[str] = ()
    ) -> Program:
        try:
            program = environment.compile(text, parameters)
        except CelError as error:
            where = site.locate_in_text(error.offset or 0, error.length or 1)
            self.problems.append(Problem(error.message, where, error.hint))
            # The load fails, so this never runs; it only lets the search for other problems go on.
            return cel.compile("null")
        self.sites[program] = site
        return program

    def template(
        self, environment: Environment, site: Site, text: str, parameters: Sequence[str] = ()
    ) -> Template:
        parts: list[str | Program] = []
        position = 0
        while opening := _OPENING.search(text, position):
            parts.append(text[position : opening.start()])
            position = opening.end()
            if opening[0] == "$${":
                parts.append("${")
            elif (end := _closing_brace(text, position)) is not None:
                parts.append(
                    self.compile(environment, site.shifted(position), text[position:end], parameters)
                )
                position = end + 1
            else:
                where = site.locate_in_text(opening.start(), 2)
                self.problems.append(Problem("this ${ is never closed", where, "write $${ for a literal ${"))
                return []
        return [part for part in (*parts, text[position:]) if part]


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.start()
    return None
