"""Workers on a Dask cluster.

All that is sent is an ordinary task of this client, so Dask forgets it even if the client is
killed. Each task that needs cfrec is tied to a worker that has been checked. That also keeps one
open copy of the job on each: Dask would drop a shared result's spare copies between tasks.
"""

import logging
import pickle
import sys
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import distributed

from cfrec.batch import shipping
from cfrec.batch.pool import Job, Pool
from cfrec.data.dataset import Dataset
from cfrec.errors import CfrecError
from cfrec.jit import choice
from cfrec.store import archive
from cfrec.version import __version__

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 30
POLL_SECONDS = 1
_ATTEMPTS = 3  # a chunk that has lost so many workers may be what kills them
_LOGGERS = "distributed", "distributed.client", "tornado.application"

_dask: Any = distributed  # only partly typed
_opening = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        for logger in map(logging.getLogger, _LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)  # their failures are raised too
        with warnings.catch_warnings(record=True) as held:  # an error would say the same
            client = stack.enter_context(_client(address))
        cluster = Cluster(client, address)
        for warning in held:
            warnings.warn(warning.message, stacklevel=1)
        yield cluster


def _client(address: str) -> Any:
    try:
        return _dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # each transport fails in its own way
        advice = (
            "Give Dask the CA, certificate and key in its distributed.comm.tls settings."
            if address.startswith(("tls:", "wss:"))
            else "Check the address, such as tcp://host:8786, and that `dask scheduler` is running."
        )
        raise CfrecError(
            f"Cannot reach a Dask scheduler at {address} ({error}). {advice}"
        ) from error


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._index: tuple[Dataset, Any] | None = None
        self._threads: dict[str, int] = {}  # of the workers that are there and have been checked
        self._looked = 0.0
        with self._failures():
            _check_python("The scheduler", client.get_versions()["scheduler"])
            _check_cfrec("The scheduler", client.run_on_scheduler(_version_finder()))
            self._find_workers(CONNECT_SECONDS)

    @contextmanager
    def pool(self, job: Job) -> Iterator[Pool]:
        copies: dict[str, Any] = {}
        running: dict[str, set[Future[Any]]] = defaultdict(set)

        def start(chunk: Sequence[Any]) -> tuple[str, "Future[Any]"]:
            self._find_workers(WORKER_WAIT_SECONDS)
            worker = min(self._threads, key=lambda name: len(running[name]) / self._threads[name])
            only_there = {"workers": [worker], "pure": False}
            if worker not in copies:
                copies[worker] = self._client.submit(_Copy, *parts, **only_there)
            executor = self._client.get_executor(**only_there)
            future = executor.submit(_Copy.run, copies[worker], chunk)
            running[worker].add(future)
            future.add_done_callback(running[worker].discard)
            return worker, future

        def result(chunk: Sequence[Any], worker: str, future: "Future[Any]") -> Any:
            lost = 0
            while lost < _ATTEMPTS:
                with suppress(TimeoutError):
                    return future.result(POLL_SECONDS if worker in self._threads else 0)
                self._find_workers(WORKER_WAIT_SECONDS)
                if worker not in self._threads:
                    future.cancel()
                    worker, future = start(chunk)
                    lost += 1
            raise ConnectionError("its workers keep dying")

        with self._failures():
            if self._index is None or self._index[0] is not job.recommender.data:
                self._index = (
                    job.recommender.data,
                    self._send(archive.as_bytes(shipping.index_of(job))),
                )
            state, order = (
                archive.as_bytes(shipping.state_of(job)),
                pickle.dumps(shipping.order_of(job)),
            )
            parts = self._index[1], self._send(state), self._send(order)
            size = sum(self._threads.values())
            yield Pool(size, lambda chunk: partial(result, chunk, *start(chunk)))

    def _send(self, content: bytes) -> Any:
        """As a task, and not by scatter: the scheduler can then make good a worker's loss."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(bytes, content, pure=False)

    def _find_workers(self, patience: float) -> None:
        """Note which have left, and check those that have come."""
        started = time.monotonic()
        while not self._threads or time.monotonic() - self._looked > POLL_SECONDS:
            if self._client.status != "running":
                raise ConnectionError("the scheduler has gone")
            threads = self._client.nthreads()
            checked = {*self._threads, *self._check(threads.keys() - self._threads.keys())}
            self._threads = {worker: threads[worker] for worker in threads if worker in checked}
            self._looked = time.monotonic()
            if not self._threads:
                if self._looked - started > patience:
                    raise CfrecError(
                        f"The scheduler at {self._address} has no workers. Start some with: "
                        f"dask worker {self._address} --nworkers auto --nthreads 1"
                    )
                time.sleep(0.1)

    def _check(self, workers: set[str]) -> list[str]:
        """Those of them that answer. Python comes first, as a function travels as bytecode."""
        pythons = self._client.get_versions()["workers"] if workers else {}
        answered = [worker for worker in workers if worker in pythons]
        for worker in answered:
            _check_python(f"The worker {worker}", pythons[worker])
        if not answered:
            return []
        versions = self._client.run(_version_finder(), workers=answered, on_error="ignore")
        for worker, found in versions.items():
            _check_cfrec(f"The worker {worker}", found)
        return list(versions)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Once its connection is lost, a client raises all manner of things.
            lost = isinstance(error, CancelledError | distributed.KilledWorker | OSError)
            if isinstance(error, CfrecError) or not (lost or self._client.status != "running"):
                raise
            raise CfrecError(
                f"The cluster at {self._address} lost the job ({type(error).__name__}), so it is "
                "incomplete. Check the scheduler and the workers' memory, and run it again."
            ) from error


class _Copy:
    """One worker's copy of a job."""

    def __init__(self, index: bytes, state: bytes, order: bytes) -> None:
        self._parts = index, state, order
        self._job: Job | None = None

    def __reduce__(self) -> tuple[Any, ...]:  # Dask may spill it to disk
        return _Copy, self._parts

    def run(self, chunk: Sequence[Any]) -> Any:
        with _opening:
            if self._job is None:
                index, state, order = self._parts
                archives = archive.parse(index, "index"), archive.parse(state, "state")
                self._job = shipping.rebuild(*archives, pickle.loads(order))
                choice.expect_much()
        return self._job.run(chunk)


def _version_finder() -> Callable[[], str]:
    """Dask's own call sees only what pip recorded, and not the cfrec that would be imported."""

    def version() -> str:  # local, so that it is sent whole to a machine without cfrec
        try:
            return "cfrec " + str(__import__("cfrec").__version__)
        except ImportError:
            return "no cfrec"

    return version


def _check_python(who: str, versions: dict[str, Any]) -> None:
    found = ".".join(versions["host"]["python"].split(".")[:2])
    _require_same(who, f"Python {found}", "Python {}.{}".format(*sys.version_info))


def _check_cfrec(who: str, found: str) -> None:
    _require_same(who, found, f"cfrec {__version__}")


def _require_same(who: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise CfrecError(
            f"{who} has {found}, but this is {wanted}. "
            "Install the same version for the scheduler and every worker."
        )
