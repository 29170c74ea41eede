"""Running machine code beside the caller, on threads that never outlive it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread

from cfrec.machine import usable_cores

Job = Callable[[], object]


class Crew:
    """Keeps its threads until it is closed, as a new one waits a millisecond for a core."""

    def __init__(self) -> None:
        self._threads: list[Thread] = []
        self._most = usable_cores() - 1
        self._jobs, self._outcomes = SimpleQueue[Job | None](), SimpleQueue[Exception | None]()

    @contextmanager
    def meanwhile(self, *jobs: Job) -> Iterator[None]:
        """The jobs are done when the block has ended: the caller takes those that are left."""
        for job in jobs:
            self._jobs.put(job)
        while len(self._threads) < min(len(jobs), self._most):
            self._threads.append(thread := Thread(target=self._work, daemon=True))
            thread.start()
        yield
        with suppress(Empty):
            self._work(wait=False)
        for error in filter(None, [self._outcomes.get() for _ in jobs]):
            raise error

    def close(self) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        for thread in filter(Thread.is_alive, self._threads):
            thread.join()

    def _work(self, wait: bool = True) -> None:
        while job := self._jobs.get(wait):
            try:
                job()
            except Exception as error:
                self._outcomes.put(error)
            else:
                self._outcomes.put(None)


@contextmanager
def meanwhile(*jobs: Job) -> Iterator[None]:
    with closing(Crew()) as crew, crew.meanwhile(*jobs):
        yield
