"""Workers on a Dask cluster. Dask does all the scheduling, and reruns a lost worker's chunks."""

import io
import logging
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

import distributed

from cfrec import __version__
from cfrec.batch import shipping
from cfrec.batch.runner import Job, Pool
from cfrec.data.dataset import Dataset
from cfrec.errors import CfrecError
from cfrec.store import archive

CONNECT_SECONDS = 5
WORKER_WAIT_SECONDS = 30

_dask: Any = distributed  # only partly typed
_opening = threading.Lock()


class Parcel(distributed.WorkerPlugin):
    """Bytes that every worker gets once, late ones too, and keeps until they are withdrawn.

    Scattered data would not do: Dask's memory manager drops spare copies between tasks, and the
    last copy may be on the worker that dies.
    """

    def __init__(self, *contents: bytes) -> None:
        self.contents = contents
        self.job: Job | None = None


@contextmanager
def connect(address: str) -> Iterator["Cluster"]:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its failures are raised too
    try:
        client = _dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise CfrecError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Check the address, such as tcp://host:8786, and that `dask scheduler` is running."
        ) from error
    with client, ExitStack() as parcels:
        yield Cluster(client, address, parcels)


class Cluster:
    def __init__(self, client: Any, address: str, parcels: ExitStack) -> None:
        self._client, self._address, self._parcels = client, address, parcels
        self._index: tuple[Dataset, str] | None = None
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise self._no_workers() from error
        self._check_versions()
        self._withdraw_orphans()

    @contextmanager
    def pool(self, job: Job) -> Iterator[Pool]:
        try:
            if self._index is None or self._index[0] is not job.recommender.data:
                sent = self._sent(_as_bytes(shipping.index_of(job)))
                self._index = job.recommender.data, self._parcels.enter_context(sent)
            state, order = _as_bytes(shipping.state_of(job)), pickle.dumps(shipping.order_of(job))
            with self._sent(state, order) as name:
                executor = self._client.get_executor(pure=False)
                submit = partial(executor.submit, _run_chunk, __version__, self._index[1], name)
                yield Pool(sum(self._client.nthreads().values()) or 1, submit, self._result)
        except (CancelledError, distributed.KilledWorker, OSError) as error:
            raise CfrecError(
                f"The cluster at {self._address} lost the job ({type(error).__name__}), so it is "
                "incomplete. Check the scheduler and the workers' memory, and run it again."
            ) from error

    @contextmanager
    def _sent(self, *contents: bytes) -> Iterator[str]:
        name = f"cfrec/{self._client.id}/{uuid4().hex}"
        try:
            self._client.register_plugin(Parcel(*contents), name)
            yield name
        finally:
            self._withdraw(name)

    def _withdraw(self, name: str) -> None:
        with suppress(Exception):  # the cluster, or one of its workers, may be gone
            if self._client.status == "running":
                self._client.unregister_worker_plugin(name)

    def _withdraw_orphans(self) -> None:
        """Free the parcels of clients that were killed."""

        def orphans(dask_scheduler: Any) -> list[str]:  # local, as the scheduler needs no cfrec
            ours = (name for name in dask_scheduler.worker_plugins if name.startswith("cfrec/"))
            return [name for name in ours if name.split("/")[1] not in dask_scheduler.clients]

        for name in self._client.run_on_scheduler(orphans):
            self._withdraw(name)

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


def _run_chunk(version: str, index_name: str, job_name: str, chunk: Sequence[Any]) -> Any:
    if version != __version__:  # a worker that joined after the check
        raise _other_version("A worker", f"cfrec {__version__}", version)
    parcels = _dask.get_worker().plugins
    parcel = parcels[job_name]
    with _opening:
        if parcel.job is None:
            (index,), (state, order) = parcels[index_name].contents, parcel.contents
            archives = archive.parse(index, "index"), archive.parse(state, "state")
            parcel.job = shipping.rebuild(*archives, pickle.loads(order))
    return parcel.job.function(parcel.job.recommender, parcel.job.common, chunk)
