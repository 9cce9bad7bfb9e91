"""The process around the command line."""

import atexit
import gc
import os
import sys


def run(name: str = "topoguard") -> None:
    # Nearly all that a run allocates lives until it ends, so frequent collections would find nothing.
    gc.set_threshold(200_000, 100)
    endings: list[SystemExit] = []
    atexit.register(_leave, endings)  # The first to be registered is the last to run.
    from topoguard.commands import main

    try:
        main(prog_name=name)
    except SystemExit as ending:
        endings.append(ending)
        raise


def _leave(endings: list[SystemExit]) -> None:
    """Without freeing, one by one, all that the run has made."""
    if endings and isinstance(status := endings[0].code, int):
        for stream in filter(None, [sys.stdout, sys.stderr]):
            stream.flush()
        os._exit(status)


def run_for_kubectl() -> None:
    run("kubectl topoguard")


if __name__ == "__main__":
    run()
