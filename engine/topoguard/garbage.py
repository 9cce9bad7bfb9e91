"""Sparing Python's collector of cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collections() -> Iterator[None]:
    """Nothing that is read is garbage, and looking for some is much of the cost of a large cluster."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            if not gc.get_freeze_count():  # These two make it all old, so the next collection is short.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
