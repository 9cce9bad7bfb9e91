"""The process around the command line."""

import atexit
import gc
import os
import sys


def run(name: str = "topoguard") -> None:
    # Nearly all that a run allocates lives until it ends, so frequent collections would find nothing.
    gc.set_threshold(200_000, 100)
    from topoguard.commands import main

    try:
        main(prog_name=name)
    except SystemExit as ending:
        atexit.register(_leave, ending)
        raise


def _leave(ending: SystemExit) -> None:
    """Without freeing, one by one, all that the run has made. It is the first handler to run."""
    if isinstance(ending.code, int):
        atexit.unregister(_leave)
        atexit._run_exitfuncs()
        for stream in filter(None, [sys.stdout, sys.stderr]):
            stream.flush()
        os._exit(ending.code)


def run_for_kubectl() -> None:
    run("kubectl topoguard")


if __name__ == "__main__":
    run()
