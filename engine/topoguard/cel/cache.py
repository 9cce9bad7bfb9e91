"""A per-user disk cache, keyed by content and by the engine's code. Losing it costs only time."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import marshal
import os
import sys
import time
from pathlib import Path
from typing import Any

from topoguard.regexes import regex
from topoguard.version import __version__

_CHECKSUM_SIZE = hashlib.sha256().digest_size
# An entry is named INSTALL-CODE-KEY, or by the oldest versions just KEY. A suffix marks an unfinished one.
_ENTRY = regex(r"(?:([0-9a-f]{8})-([0-9a-f]{8})-)?[0-9a-f]{64}(?:\.[0-9]+)?")
_KEPT_SECONDS = 30 * 24 * 3600


def load(key: bytes) -> Any:
    """What `store` kept under `key`, or None."""
    return (body := read(key)) and marshal.loads(body)


def store(key: bytes, value: Any) -> None:
    """Keep anything that `marshal` can write."""
    write(key, marshal.dumps(value))


def read(key: bytes) -> bytes | None:
    """What `write` kept under `key`; None if it is absent, damaged or not the user's own."""
    try:
        with _entry(key).open("rb", buffering=0) as file:
            # Entries hold code, so one that somebody else could have written is never used.
            status = os.fstat(file.fileno())
            if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
                return None
            checksum, body = file.read(_CHECKSUM_SIZE), file.readall()
    except (OSError, RuntimeError):
        return None
    return body if _checksum(key, body) == checksum else None


def write(key: bytes, body: bytes) -> None:
    with contextlib.suppress(OSError, RuntimeError):
        entry = _entry(key)
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = entry.with_suffix(f".{os.getpid()}")
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(_checksum(key, body) + body)
        partial.replace(entry)
        _prune(entry.parent)


def _checksum(key: bytes, body: bytes) -> bytes:
    return hashlib.sha256(key + hashlib.sha256(body).digest()).digest()


@functools.cache
def _prune(parent: Path) -> None:
    """Once per process. Another install may still want its entries, so those go only with age."""
    install, code = _engine_identity()
    for entry in parent.iterdir():
        if named := _ENTRY.fullmatch(entry.name):
            with contextlib.suppress(OSError):
                outdated = named[1] in (None, install) and named[2] != code
                if outdated or time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    entry.unlink()


def folder(name: str = "") -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "topoguard", name)


def _entry(key: bytes) -> Path:
    return folder() / "-".join([*_engine_identity(), hashlib.sha256(key).hexdigest()])


@functools.cache
def _engine_identity() -> tuple[str, str]:
    """Of where the engine is installed, and of the code that is there now."""
    package = Path(__file__).parents[1]
    # Two commits can share a version number, so the source files' stamps count too.
    return _short((str(package), sys.prefix)), _short((__version__, sys.version, stamps(str(package))))


def stamps(folder: str) -> list[object]:
    """They change when a source file below it does."""
    found: list[object] = []
    for entry in sorted(os.scandir(folder), key=lambda each: each.name):
        if entry.name.endswith((".py", ".yaml", "DEFAULT")):
            found += entry.name, entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.name != "__pycache__" and entry.is_dir():
            found += stamps(entry.path)
    return found


def _short(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
