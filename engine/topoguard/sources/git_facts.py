"""What git knows about the working tree. Without git, or outside a repository, it is nothing."""

from __future__ import annotations

import os
import re
from pathlib import Path

from topoguard.yaml.boundary import work_tree_of


def ignored_in(folder: str) -> set[str]:
    """A folder that is itself ignored was named on purpose, so all in it is read."""
    options = ["--others", "--ignored", "--exclude-standard", "--directory", "-z"]
    names = set(_git(folder, "ls-files", *options).split("\0")) - {""}
    return set() if "./" in names else {os.path.normpath(Path(folder, name)) for name in names}


def remotes_of(folder: str) -> list[str]:
    """A path on this disk says nothing about what a cluster calls the repository."""
    urls = re.findall(r"\t(\S+:\S+)", _git(folder, "remote", "--verbose"))
    return [each for each in urls if not each.startswith("file:")]


def _git(folder: str, *arguments: str) -> str:
    if not (os.path.isdir(folder) and (top := work_tree_of(folder))):  # noqa: PTH112
        return ""
    from topoguard.sources.programs import Failed, output_of  # A run on single files starts no program.

    # A hook is given these for its own repository and folder, and git would take them for this one's.
    own = {"GIT_DIR": str(top / ".git"), "GIT_WORK_TREE": str(top)}
    try:
        return os.fsdecode(output_of(["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments], own))
    except Failed:
        return ""
