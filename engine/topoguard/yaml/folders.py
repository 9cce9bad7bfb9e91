"""The files that some paths stand for."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any

from topoguard.problems import Location, Problem, TopoguardError
from topoguard.records import record
from topoguard.regexes import regex
from topoguard.yaml.boundary import Outside, is_allowed

MAX_FOLDER_DEPTH = 100
_MAX_SEARCHED = 2000
_SUFFIXES = (".yaml", ".yml", ".json")
# Such as job.yaml.j2 or job.yaml-template.
TEMPLATE_NAME = regex(r"(?i)\.ya?ml[-._](template|tmpl|tpl|gotmpl|envsubst|in|j2|jinja2?|erb)$")


@record(frozen=True)
class Exclusion:
    """Patterns as in a .gitignore in that folder."""

    patterns: Sequence[str]
    folder: str = "."
    # Names start from here, even while a copy of the files is read.
    here: Path = field(default_factory=Path.cwd)

    def covers(self, name: str, top: str, is_folder: bool = False) -> bool:
        """Outside its folder the patterns start at `top`, the path that was given."""
        relative = os.path.relpath(self.here / name, self.here / self.folder)
        if is_outside(relative):
            relative = Path(name).name if name == top else os.path.relpath(name, top)
        return relative != "." and bool(self._spec.match_file(relative + "/" * is_folder))

    @cached_property
    def _spec(self) -> Any:
        from pathspec import GitIgnoreSpec  # Most runs exclude nothing.

        try:
            return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in self.patterns)
        except ValueError as error:
            raise TopoguardError(f"cannot exclude: {error}") from None


@record()
class Listing:
    """Each file once, in the order given and by name within a folder. Hidden ones are left out."""

    exclusions: Sequence[Exclusion] = ()
    # By name, whether it was given itself and not found in a folder.
    files: dict[str, bool] = field(default_factory=dict)
    # Those that lie in a folder that may be read, and are no links.
    within_bounds: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    # The links that lead nowhere and may have been to folders.
    dangling: list[str] = field(default_factory=list)
    excluded: set[str] = field(default_factory=set)
    unlisted: set[str] = field(default_factory=set)
    # The templates of other tools, which are not among the files.
    templates: list[str] = field(default_factory=list)
    # What is left out without a word, by its normalized name.
    ignored: set[str] = field(default_factory=set)
    _names: dict[object, str] = field(default_factory=dict)

    def add(self, path: str) -> None:
        is_folder = path != "-" and os.path.isdir(path)  # noqa: PTH112 (Path("") is the current folder)
        if path not in ("", "-") and self._leaves_out(path, path, is_folder):
            return
        for name in self._walk(path, path, set(), 0) if is_folder else [path]:
            first = self._names.setdefault(identity(name), name)
            self.files[first] = self.files.get(first, False) or not is_folder

    def excludes(self, folder: str) -> bool:
        return self._leaves_out(folder, folder, is_folder=True)

    def _leaves_out(self, name: str, top: str, is_folder: bool) -> bool:
        if covered := any(each.covers(name, top, is_folder) for each in self.exclusions):
            self.excluded.add(name)
        return covered

    def _walk(self, folder: str, top: str, visited: set[object], depth: int) -> Iterator[str]:
        if (own := identity(folder)) in visited:
            return
        visited.add(own)
        if not is_allowed(folder):
            self.problems += Outside(folder.rstrip(os.sep)).problems
            return
        if depth > MAX_FOLDER_DEPTH:
            message = f"is nested more than {MAX_FOLDER_DEPTH} folders deep"
            self.problems.append(Problem(message, Location(folder), "leave it out with --exclude"))
            return
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self.problems.append(unreadable(folder, error))
            return
        for entry in entries:
            if entry.name.startswith("."):
                continue
            name = entry.path.removeprefix("./")
            if self.ignored and os.path.normpath(name) in self.ignored:
                continue
            broken = entry.is_symlink() and not os.path.exists(name)  # noqa: PTH110
            is_folder = not broken and entry.is_dir()
            is_wanted = name.lower().endswith(_SUFFIXES) or entry.name == "Kustomization"
            is_template = bool(TEMPLATE_NAME.search(name))
            if not (is_folder or broken or is_wanted or is_template) or self._leaves_out(
                name, top, is_folder
            ):
                continue
            if is_folder:
                yield from self._walk(name, top, visited, depth + 1)
            elif is_wanted and (broken or entry.is_file()):
                if not entry.is_symlink():
                    self.within_bounds.add(name)
                yield name  # Reading a broken link reports it.
            elif broken:
                self.dangling.append(name)
            elif is_template and entry.is_file():
                self.templates.append(name)


def find_files(folder: str | Path) -> list[Path]:
    """The YAML and JSON files below a folder. Raises TopoguardError."""
    listing = Listing()
    listing.add(f"{folder}/")
    if listing.problems:
        raise TopoguardError(listing.problems)
    return list(map(Path, listing.files))


def folders_above(paths: Sequence[str]) -> Iterator[str]:
    """Where a kustomization could be that uses one of these: kustomize loads no file from above its own."""
    folders = {folder for path in paths if path != "-" for folder in Path(path).absolute().parents}
    return (os.path.relpath(folder) for folder in sorted(folders))


def folders_below() -> Iterator[str]:
    """The working directory and, nearest first, as many below it as a quick search can take."""
    waiting = deque(["."])
    for _ in range(_MAX_SEARCHED):
        if not waiting:
            break
        yield (folder := waiting.popleft())
        with suppress(OSError), os.scandir(folder) as entries:
            below = (each.path for each in entries if each.name[0] != "." and each.is_dir())
            waiting += sorted(filter(is_allowed, below))


def identity(name: str) -> object:
    try:
        status = os.stat(name)  # noqa: PTH116 (a Path costs more than the call)
    except (OSError, ValueError):
        return name
    return status.st_dev, status.st_ino


def is_outside(relative: str) -> bool:
    return relative.partition(os.sep)[0] == os.pardir


def unreadable(name: str, error: OSError) -> Problem:
    if os.path.islink(name) and not os.path.exists(name):  # noqa: PTH110, PTH114
        return Problem(
            f"cannot be read: it is a link to {Path(name).readlink()}, which leads nowhere", Location(name)
        )
    return Problem(f"cannot be read: {error.strerror}", Location(name or "''"))
