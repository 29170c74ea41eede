"""Running machine code beside the caller, on threads that never outlive it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any


@contextmanager
def meanwhile(*jobs: Callable[[], Any]) -> Iterator[list[Any]]:
    """The list holds the jobs' results once the block has ended."""
    results: list[Any] = [None] * len(jobs)
    errors: list[Exception] = []

    def run(at: int) -> None:
        try:
            results[at] = jobs[at]()
        except Exception as error:
            errors.append(error)

    threads = []
    try:
        for at in range(len(jobs)):
            (thread := Thread(target=run, args=(at,))).start()
            threads.append(thread)
        yield results
    finally:
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]
