"""Running a chunk function over many members, in order, on whichever executor pays."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from cfrec import progress
from cfrec.batch.pool import ChunkFunction, Job, Pool
from cfrec.errors import UsageError, missing_extra
from cfrec.recommender import Recommender

if TYPE_CHECKING:
    from cfrec.batch.cluster import Cluster

T = TypeVar("T")

MAX_JOBS = 256
_PROBE = 16  # members timed here to see whether workers would pay
_CHUNKS_PER_WORKER = 24
_IN_FLIGHT_PER_WORKER = 3


class Runner:
    """`jobs` is a number of processes; None means all usable cores, if the job is big enough."""

    def __init__(self, jobs: int | None = 1, scheduler: str | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= MAX_JOBS:
            raise UsageError(f"--jobs must be from 1 to {MAX_JOBS}.")
        self._jobs = jobs
        self._stack = ExitStack()
        self._running: Generator[Any, None, None] | None = None
        self._cluster: Cluster | None = None
        if scheduler:
            try:
                from cfrec.batch.cluster import connect
            except ImportError as error:
                raise missing_extra("--scheduler", "cluster") from error
            self._cluster = self._stack.enter_context(connect(scheduler))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            if self._running:  # stops the workers of a job whose reader gave up
                self._running.close()

    def map(
        self,
        recommender: Recommender,
        function: ChunkFunction[T],
        common: Any,
        members: Sequence[Any],
        *,
        task: tuple[str, str],
        largest: int = 500,
        prepare: Callable[[], object] = lambda: None,
    ) -> Iterator[T]:
        """Each chunk's result, in order. `task` is the progress label and unit.

        `prepare` builds what local workers should inherit; a cluster's workers do without.
        """
        self._running = self._run(
            Job(recommender, function, common), members, task, largest, prepare
        )
        return self._running

    def _run(
        self,
        job: Job,
        members: Sequence[Any],
        task: tuple[str, str],
        largest: int,
        prepare: Callable[[], object],
    ) -> Generator[Any, None, None]:
        label, unit = task
        with progress.task(label, len(members), unit) as advance:
            workers = self._jobs or usable_cores()
            if self._cluster is None:
                prepare()
                if self._jobs is None and workers > 1 and len(members) > 1:
                    probe, members = (
                        members[: min(_PROBE, largest)],
                        members[min(_PROBE, largest) :],
                    )
                    started = time.perf_counter()
                    result = job.run(probe)
                    expected = (time.perf_counter() - started) * len(members) / len(probe)
                    workers = workers if expected > _worth_workers() else 1
                    yield result
                    advance(len(probe))
            if len(members) < 2 or (workers == 1 and self._cluster is None):
                for chunk in _chunks(members, min(largest, 100)):
                    yield job.run(chunk)
                    advance(len(chunk))
                return
            with self._pool(job, min(workers, len(members))) as pool:
                size = min(largest, len(members) // (pool.size * _CHUNKS_PER_WORKER) + 1)
                for result, count in _in_order(pool, _chunks(members, size)):
                    yield result
                    advance(count)

    def _pool(self, job: Job, workers: int) -> AbstractContextManager[Pool]:
        if self._cluster:
            return self._cluster.pool(job)
        from cfrec.batch.local import local_pool

        return local_pool(job, workers)


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    try:  # a container may be allowed less time than the cores it sees
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
        cores = min(cores, -(-quota // period))
    except (OSError, ValueError):
        pass
    return min(cores, MAX_JOBS)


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
