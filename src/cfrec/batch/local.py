"""Worker processes on this machine. Forked ones inherit the index; others map a shared file."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from cfrec import progress
from cfrec.batch import shipping
from cfrec.batch.runner import Job, Pool
from cfrec.errors import CfrecError
from cfrec.store import archive

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}
_job: Job  # set in workers only


@contextmanager
def local_pool(job: Job, workers: int) -> Iterator[Pool]:
    method = multiprocessing.get_start_method(allow_none=True)
    if method is None:  # forking is the cheapest, and is safe on Linux without threads
        method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    with ExitStack() as stack:
        try:
            source = job if method == "fork" else stack.enter_context(_on_disk(job))
            executor = ProcessPoolExecutor(
                workers, multiprocessing.get_context(method), _start_worker, (source,)
            )
        except OSError as error:
            raise _cannot_start(error) from error
        stack.callback(_stop, executor)
        try:
            yield Pool(workers, partial(_submit, executor), partial(_result, executor))
        except BrokenExecutor as error:
            raise CfrecError(
                "A worker process died, perhaps for lack of memory, so the job is incomplete. "
                "Run it again, with fewer --jobs if memory is short."
            ) from error


@contextmanager
def _on_disk(job: Job) -> Iterator[tuple[str, shipping.Order]]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="cfrec-") as folder:
        for name, content in (("index", shipping.index_of(job)), ("state", shipping.state_of(job))):
            with open(os.path.join(folder, name), "wb") as file:
                archive.write(file, content)
        yield folder, shipping.order_of(job)


def _submit(executor: ProcessPoolExecutor, chunk: Sequence[Any]) -> "Future[Any]":
    # Submitting may start a worker, which must not take a signal before it has set its handlers.
    with _signals_held():
        try:
            return executor.submit(_run_chunk, chunk)
        except OSError as error:
            raise _cannot_start(error) from error


def _result(executor: ProcessPoolExecutor, future: "Future[Any]") -> Any:
    # The executor misses a death that cuts a result short: it waits for the rest for ever.
    while True:
        with suppress(TimeoutError):
            return future.result(0.5)
        if not all(process.is_alive() for process in executor._processes.values()):
            raise BrokenExecutor


def _stop(executor: Any) -> None:
    """Leave no worker behind, busy or not. The executor has no public way before Python 3.14."""
    with _signals_held():
        manager = executor._executor_manager_thread
        processes = list(executor._processes.values())
        for process in processes:
            process.kill()
        if manager:
            manager.join(1)
            if manager.is_alive():  # it is waiting on half a message, and only our end is open
                executor._result_queue._writer.close()
                executor._call_queue._reader.close()
        executor.shutdown()
        for process in processes:
            process.join()


@contextmanager
def _signals_held() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _cannot_start(error: OSError) -> CfrecError:
    return CfrecError(f"Cannot start worker processes: {error}. Use --jobs 1.")


def _start_worker(source: Job | tuple[str, shipping.Order]) -> None:
    global _job
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)  # the parent answers Ctrl-C and a hang-up for all
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()  # a collection would copy every inherited page, and chunks make no cycles
    progress.reporter = progress.Reporter()
    if isinstance(source, Job):
        _job = source
    else:
        folder, order = source
        index, state = (archive.read(os.path.join(folder, name)) for name in ("index", "state"))
        _job = shipping.rebuild(index, state, order)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_chunk(chunk: Sequence[Any]) -> Any:
    return _job.function(_job.recommender, _job.common, chunk)
