"""Files in and out: manifests read as kubectl reads them, with positions, and edited in place."""

from typing import TYPE_CHECKING, Any

from topoguard.files.documents import Document, parse_documents, parse_value
from topoguard.files.dumping import dump_yaml
from topoguard.files.manifests import Manifests, as_json, read_objects
from topoguard.files.reading import Reading, read_manifests
from topoguard.files.releases import Release
from topoguard.files.walking import find_files

if TYPE_CHECKING:
    from topoguard.files.editing import EditedFile, edit_file

__all__ = [
    "Document",
    "EditedFile",
    "Manifests",
    "Reading",
    "Release",
    "as_json",
    "dump_yaml",
    "edit_file",
    "find_files",
    "parse_documents",
    "parse_value",
    "read_manifests",
    "read_objects",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from topoguard.files import editing  # Only `fix` pays for the import.

    return getattr(editing, name)
