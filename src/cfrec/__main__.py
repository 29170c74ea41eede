"""The executable: the command line, in a process that starts and ends as soon as it can."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    gc.set_threshold(1_000_000)  # before the imports, whose collections cost 3% of a quick run
    status: list[int] = []
    atexit.register(_end_at_once, status)  # before any other handler, so that it runs after them
    from cfrec import cli

    try:
        cli.main()
    except SystemExit as end:
        status += [end.code] if isinstance(end.code, int) else []
        raise


def _end_at_once(status: list[int]) -> None:
    """Spares taking every module apart. A crash or a failed flush ends in the usual way."""
    with suppress(OSError, ValueError):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if status:
            os._exit(status[0])


if __name__ == "__main__":
    main()
