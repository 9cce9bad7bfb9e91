"""A file's text, with what it takes to point into it and to write it back in the same encoding."""

from __future__ import annotations

import codecs
import errno
import os
import stat
import sys
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import Any, BinaryIO

from topoguard.problems import Location, Problem, TopoguardError
from topoguard.records import record
from topoguard.yaml.boundary import require_allowed
from topoguard.yaml.excerpts import Searched, without_secret_values
from topoguard.yaml.folders import unreadable

MAX_FILE_BYTES = 1 << 30
_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LONGEST_QUOTED_LINE = 4096  # A whole dump can be one line of JSON.
_BLOCK = 1 << 14
_RESAVE = "save the file as UTF-8"


@record(eq=False)
class Source:
    name: str
    text: str
    bom: bytes = b""
    ends_lines_with_cr: bool = False
    on_disk: bool = False
    # The chart or overlay that printed it, and its name among those that are each a cluster of their own.
    rendered_by: str = ""
    cluster: str | None = None
    # The cluster that Flux or Argo CD sends it to, and whether it is known to get no variables on the way.
    destination: str = ""
    is_final: bool = False
    # Whether it lies among a kustomization's files, and none uses it.
    unlisted: bool = False
    # Whether the Pods of a dump are read as outlines at first.
    outlines: bool = False
    # The object by which Flux or Argo CD deploys it, and the secret values that went into it.
    deployer: dict[str, Any] | None = None
    secrets: Callable[[], set[str]] = set

    @classmethod
    def decode(cls, data: bytes, name: str, *, on_disk: bool = False) -> Source:
        bom = next((bom for bom in _ENCODINGS if data.startswith(bom)), b"")
        encoding = _ENCODINGS.get(bom, "utf-8")
        body = memoryview(data)[len(bom) :]
        if "\0" in str(body[:16], encoding, "replace"):
            message = "is binary, UTF-32, or UTF-16 without a byte order mark"
            raise TopoguardError(Problem(message, Location(name), _RESAVE))
        try:
            text = str(body, encoding)
        except UnicodeDecodeError as error:
            offset = len(str(body[: error.start], encoding))
            where = cls(name, str(body[: error.end + 200], encoding, "replace")).locate(offset)
            message = f"byte 0x{body[error.start]:02X} is not valid {encoding.upper()}"
            raise TopoguardError(Problem(message, where, _RESAVE)) from None
        only_cr = "\n" not in text and "\r" in text
        return cls(name, text.replace("\r", "\n") if only_cr else text, bom, only_cr, on_disk)

    def encode(self, text: str) -> bytes:
        """`text` as this file would hold it."""
        if self.ends_lines_with_cr:
            text = text.replace("\n", "\r")
        return self.bom + text.encode(_ENCODINGS.get(self.bom, "utf-8"))

    def locate(self, start: int, end: int = 0) -> Location:
        """The stretch between two offsets, as far as it is on one line."""
        start = min(start, len(self.text) - self.text.endswith("\n"))
        block = start // _BLOCK
        number = self._lines_before_block[block] + self.text.count("\n", block * _BLOCK, start) + 1
        # A dump can be one line, so the search is only in the blocks that have the ends of this one.
        lines = self._lines_before_block
        before, after = bisect_left(lines, number - 1), bisect_left(lines, number)
        first = self.text.rfind("\n", max(before - 1, 0) * _BLOCK, min(start, before * _BLOCK)) + 1
        if (last := self.text.find("\n", max(start, (after - 1) * _BLOCK))) < 0:
            last = len(self.text)
        last -= self.text.endswith("\r", first, last)
        line = self.text[first:last] if last - first <= _LONGEST_QUOTED_LINE else ""
        shown = without_secret_values(line, self.text, first, self._searched)
        return Location(self.name, number, start - first + 1, max(1, min(end, last) - start), shown)

    @cached_property
    def _searched(self) -> Searched:
        return {}

    @cached_property
    def _lines_before_block(self) -> list[int]:
        counts = (self.text.count("\n", at, at + _BLOCK) for at in range(0, len(self.text), _BLOCK))
        return [0, *accumulate(counts)]


def read_source(name: str, is_within_bounds: bool = False) -> Source:
    """A file, or with `-` standard input. Raises TopoguardError."""
    try:
        if name == "-":
            name = "<stdin>"
            if not sys.stdin:
                raise OSError(errno.EBADF, "it is closed")
            return Source.decode(_read_bytes(sys.stdin.buffer, name), name)
        if name and not is_within_bounds:
            require_allowed(name)
        with open(name, "rb", buffering=0) as file:  # noqa: PTH123
            status = os.fstat(file.fileno())
            return Source.decode(
                _read_bytes(file, name, status.st_size), name, on_disk=stat.S_ISREG(status.st_mode)
            )
    except OSError as error:
        raise TopoguardError(unreadable(name, error)) from None


def _read_bytes(file: BinaryIO, name: str, size: int = 0) -> bytes:
    """A pipe has no size, so it is measured as it is read."""
    blocks: list[bytes] = []
    total = 0
    while max(size, total) <= MAX_FILE_BYTES:
        if not (block := file.read(size or 1 << 20)):
            return b"".join(blocks)
        blocks.append(block)
        total += len(block)
    message = f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
    raise TopoguardError(Problem(message, Location(name), "split it into several files"))
