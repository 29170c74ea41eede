"""One piece of work in a copy of this process, while this one goes on."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO

from cfrec import progress


@contextmanager
def aside(work: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """Gives what waits for the result. That is None if anything went wrong, so the caller must be
    able to do the work itself.
    """
    with ExitStack() as stack:
        answer = None
        with suppress(OSError):
            answer = _started(work, stack)
        yield lambda: answer and _received(answer)


def _started(work: Callable[[], Any], stack: ExitStack) -> BinaryIO:
    parent, (reading, writing) = os.getpid(), os.pipe()
    answer = stack.enter_context(os.fdopen(reading, "rb"))
    try:
        with open(writing, "wb") as pipe:
            if child := os.fork():
                stack.callback(_end, child)
            else:
                answer.close()
                progress.reporter = progress.Reporter()
                pickle.dump(work(), pipe, pickle.HIGHEST_PROTOCOL)
    finally:
        if os.getpid() != parent:  # however early a signal comes, the copy goes no further
            os._exit(0)
    return answer


def _received(answer: BinaryIO) -> Any:
    try:
        return pickle.load(answer)
    except (EOFError, pickle.UnpicklingError):
        return None


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
