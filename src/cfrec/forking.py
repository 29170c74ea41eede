"""One piece of work in a copy of this process, while this one goes on."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from cfrec import progress


@contextmanager
def aside(work: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """Gives what waits for the result. That is None if anything went wrong, so the caller must be
    able to do the work itself.
    """
    parent, child = os.getpid(), 0
    reading, writing = os.pipe()
    with open(reading, "rb") as answer:
        try:
            with suppress(OSError), open(writing, "wb") as pipe:
                if not (child := os.fork()):
                    answer.close()
                    progress.reporter = progress.Reporter()
                    pickle.dump(work(), pipe, pickle.HIGHEST_PROTOCOL)
            if os.getpid() == parent:
                yield lambda: _received(answer)
        finally:
            if os.getpid() != parent:
                os._exit(0)  # the parent's files and handlers are not the copy's to clean up
            if child:
                with suppress(OSError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _received(answer: BinaryIO) -> Any:
    try:
        return pickle.load(answer)
    except (EOFError, pickle.UnpicklingError):
        return None
