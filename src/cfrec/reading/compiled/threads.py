"""Running machine code beside the caller, on threads that never outlive it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread


@contextmanager
def meanwhile(*jobs: Callable[[], object]) -> Iterator[None]:
    """The jobs are done when the block has ended."""
    errors: list[Exception] = []

    def run(job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:
            errors.append(error)

    threads = []
    try:
        for job in jobs:
            (thread := Thread(target=run, args=(job,))).start()
            threads.append(thread)
        yield
    finally:
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]
