"""Sparing Python's collector of cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collections() -> Iterator[None]:
    """For reading much, none of which is garbage. Not for frequent use: it also shelters what is."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # These two make it all old, so the next collection is short.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
