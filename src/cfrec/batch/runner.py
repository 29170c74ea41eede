"""Running a chunk function over many members, in order, on whichever executor pays."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from cfrec import progress
from cfrec.batch.pool import Job, Pool
from cfrec.errors import missing_extra, named
from cfrec.machine import usable_cores
from cfrec.models.base import Work
from cfrec.options import Options, option
from cfrec.recommender import Recommender

if TYPE_CHECKING:
    from cfrec.batch.cluster import Cluster

MAX_JOBS = 256
_ROWS_A_CHUNK = 20_000
_PROBE = 16  # members timed here to see whether workers would pay
_CHUNKS_PER_WORKER, _CHUNKS_PER_THREAD = 24, 8
_IN_FLIGHT_PER_WORKER = 3


class Workers(Options):
    title = "Workers"

    jobs: int | None = option(
        None,
        "N",
        "Processes or threads to use. Default: all usable cores, if the job is big enough.",
        low=1,
        high=MAX_JOBS,
    )
    scheduler: str | None = option(
        None, "ADDRESS", "Run on a Dask cluster, such as tcp://host:8786."
    )


class Runner:
    def __init__(self, jobs: int | None = 1, scheduler: str | None = None) -> None:
        self._jobs = Workers(jobs=jobs).jobs
        self._stack = ExitStack()
        self._running: Generator[Any, None, None] | None = None
        self._cluster: Cluster | None = None
        if scheduler:
            try:
                from cfrec.batch.cluster import connect
            except ImportError as error:
                raise missing_extra(named("scheduler"), "cluster") from error
            self._cluster = self._stack.enter_context(connect(scheduler))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            if self._running:  # stops the workers of a job whose reader gave up
                self._running.close()

    def map(self, recommender: Recommender, work: Work) -> Iterator[Any]:
        """Each chunk's result, in order. A cluster's workers do without `work.prepare`."""
        self._running = self._run(Job(recommender, work.function), work)
        return self._running

    def _run(self, job: Job, work: Work) -> Generator[Any, None, None]:
        members, largest = work.members, min(1000, _ROWS_A_CHUNK // work.rows_each + 1)
        with progress.task(work.label, len(members), work.unit) as advance:
            workers = self._jobs or min(usable_cores(), MAX_JOBS)
            on_threads = self._cluster is None and work.prepare()
            undecided = not (self._cluster or on_threads or self._jobs)
            if undecided and workers > 1 and len(members) > 1:
                probe = members[: min(_PROBE, largest)]
                members, started = members[len(probe) :], time.perf_counter()
                result = job.run(probe)
                expected = (time.perf_counter() - started) * len(members) / len(probe)
                workers = workers if expected > _worth_workers() else 1
                yield result
                advance(len(probe))
            if len(members) < 2 or (workers == 1 and self._cluster is None):
                for chunk in _chunks(members, min(largest, 300 if on_threads else 100)):
                    yield job.run(chunk)
                    advance(len(chunk))
                return
            start = _threads if on_threads else self._pool
            with start(job, min(workers, len(members))) as pool:
                chunks = pool.size * (_CHUNKS_PER_THREAD if on_threads else _CHUNKS_PER_WORKER)
                size = min(largest, len(members) // chunks + 1)
                for result, count in _in_order(pool, _chunks(members, size)):
                    yield result
                    advance(count)

    def _pool(self, job: Job, workers: int) -> AbstractContextManager[Pool]:
        if self._cluster:
            return self._cluster.pool(job)
        from cfrec.batch.local import local_pool

        return local_pool(job, workers)


@contextmanager
def _threads(job: Job, workers: int) -> Iterator[Pool]:
    """Machine code cannot be interrupted, so a job that is given up does not wait for it."""
    from concurrent.futures import ThreadPoolExecutor

    threads, finished = ThreadPoolExecutor(workers), False
    try:
        yield Pool(workers, lambda chunk: threads.submit(job.run, chunk).result)
        finished = True
    finally:
        threads.shutdown(wait=finished, cancel_futures=True)


def _worth_workers() -> float:
    """Seconds of work below which starting workers costs more than it saves."""
    return 0.25 if hasattr(os, "sched_getaffinity") else 2.0


def _chunks(members: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (members[start : start + size] for start in range(0, len(members), size))


def _in_order(pool: Pool, chunks: Iterator[Sequence[Any]]) -> Iterator[tuple[Any, int]]:
    """Only a few chunks are in flight, so a slow reader of the output holds the workers back."""
    waiting: deque[tuple[Callable[[], Any], int]] = deque()
    while True:
        for chunk in islice(chunks, pool.size * _IN_FLIGHT_PER_WORKER - len(waiting)):
            waiting.append((pool.submit(chunk), len(chunk)))
        if not waiting:
            return
        result, count = waiting.popleft()
        yield result(), count
