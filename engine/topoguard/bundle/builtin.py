"""The bundles that come with topoguard."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from topoguard.bundle.sources import Bundle, load_bundle, read_documents
from topoguard.bundle.versions import parts
from topoguard.fields import Json
from topoguard.files import Document

_PACKAGE = Path(__file__).resolve().parents[1]
# A checkout keeps bundles/ and policies/ beside engine/; the wheel carries them inside the package.
_CHECKOUT = _PACKAGE.parents[1]
ROOT = _CHECKOUT if _PACKAGE.parent.name == "engine" else _PACKAGE / "builtin"


@cache
def _written() -> dict[Path, Json]:
    return {path: read_documents(path)[0].value for path in sorted((ROOT / "bundles").glob("*.yaml"))}


@cache
def manifests() -> dict[str, dict[Path, list[str]]]:
    """By name, the highest first: each manifest, with its version and then those that it supersedes."""
    written = _written()
    index: dict[str, dict[Path, list[str]]] = {}
    for path in sorted(written, key=lambda path: parts(written[path]["spec"]["version"]), reverse=True):
        name, spec = written[path]["metadata"]["name"], written[path]["spec"]
        index.setdefault(name, {})[path] = [spec["version"], *spec.get("supersedes", ())]
    return dict(sorted(index.items()))


def suggestions() -> dict[str, list[str]]:
    """By name, the kinds that make it worth loading to see whether it would judge an object."""
    return {each["metadata"]["name"]: each["spec"].get("suggestedFor", []) for each in _written().values()}


def all_manifests() -> list[Path]:
    return [path for versions in manifests().values() for path in versions]


def default_refs() -> list[str]:
    """What is used when neither -b nor the config names a bundle."""
    lines = (ROOT / "bundles" / "DEFAULT").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def has(document: Document) -> bool:
    """Whether some built-in bundle holds just this."""
    return any(document.value == own.value for path in all_manifests() for own in load_bundle(path).documents)


def includes(bundle: Bundle) -> bool:
    return bundle.manifest is not None and Path(bundle.manifest.file).resolve().parent == ROOT / "bundles"
