"""Workers on a Dask cluster. Dask does all the scheduling, and reruns a lost worker's chunks."""

import io
import logging
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from cfrec import __version__
from cfrec.batch import shipping
from cfrec.batch.runner import Job, Pool
from cfrec.data.dataset import Dataset
from cfrec.errors import CfrecError, missing_extra
from cfrec.store import archive

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 30

# In a worker: the jobs it has opened, by token.
_open_jobs: dict[str, Job] = {}
_opening = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    try:
        import distributed
    except ImportError as error:
        raise missing_extra("--scheduler", "cluster") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures are raised too
    client_class: Any = distributed.Client
    try:
        client = client_class(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise CfrecError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Check the address, such as tcp://host:8786, and that `dask scheduler` is running."
        ) from error
    with client:
        yield Cluster(client, address)


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._index: tuple[Dataset, Any] | None = None
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise self._no_workers() from error
        self._check_versions()

    @contextmanager
    def pool(self, job: Job) -> Iterator[Pool]:
        import distributed

        token, data = uuid4().hex, job.recommender.data
        try:
            if self._index is None or self._index[0] is not data:
                self._index = data, self._broadcast(_as_bytes(shipping.index_of(job)))
            state = self._broadcast(_as_bytes(shipping.state_of(job)))
            order = self._broadcast(pickle.dumps(shipping.order_of(job)))
            executor = self._client.get_executor(pure=False)
            submit = partial(executor.submit, _run_chunk, __version__, token)
            threads = sum(self._client.nthreads().values()) or 1
            yield Pool(threads, partial(submit, self._index[1], state, order), self._result)
        except (CancelledError, distributed.KilledWorker, ConnectionError, TimeoutError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise CfrecError(
                f"The cluster at {self._address} lost the job ({type(error).__name__}), so it is "
                "incomplete. Check the scheduler and the workers' memory, and run it again."
            ) from error
        finally:
            with suppress(Exception):  # the cluster may be gone
                self._client.run(_forget, token, on_error="ignore")

    def _broadcast(self, content: bytes) -> Any:
        return self._client.scatter([content], broadcast=True, hash=False)[0]

    def _result(self, future: "Future[Any]") -> Any:
        last_seen = time.monotonic()
        while True:
            with suppress(TimeoutError):
                return future.result(2)
            if self._client.status != "running":
                raise ConnectionError
            if self._client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > WORKER_WAIT_SECONDS:
                raise self._no_workers()

    def _check_versions(self) -> None:
        def version() -> str:  # local, so that it is sent whole to workers without cfrec
            try:
                return "cfrec " + str(__import__("cfrec").__version__)
            except ImportError:
                return "no cfrec"

        for worker, found in self._client.run(version).items():
            if found != f"cfrec {__version__}":
                raise _other_version(f"The worker {worker}", found, __version__)

    def _no_workers(self) -> CfrecError:
        return CfrecError(
            f"The scheduler at {self._address} has no workers. "
            f"Start some with: dask worker {self._address} --nworkers auto --nthreads 1"
        )


def _as_bytes(content: archive.Archive) -> bytes:
    buffer = io.BytesIO()
    archive.write(buffer, content)
    return buffer.getvalue()


def _other_version(who: str, found: str, wanted: str) -> CfrecError:
    return CfrecError(
        f"{who} has {found}, but this is cfrec {wanted}. Install the same version on every worker."
    )


def _run_chunk(
    version: str, token: str, index: bytes, state: bytes, order: bytes, chunk: Sequence[Any]
) -> Any:
    if version != __version__:  # a worker that joined after the check
        raise _other_version("A worker", f"cfrec {__version__}", version)
    with _opening:
        if token not in _open_jobs:
            while len(_open_jobs) > 3:  # left by clients that were killed
                del _open_jobs[next(iter(_open_jobs))]
            archives = archive.parse(index, "index"), archive.parse(state, "state")
            _open_jobs[token] = shipping.rebuild(*archives, pickle.loads(order))
        job = _open_jobs[token]
    return job.function(job.recommender, job.common, chunk)


def _forget(token: str) -> None:
    with _opening:
        _open_jobs.pop(token, None)
