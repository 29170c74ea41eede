"""Worker processes on this machine. Forked ones inherit the index; others map a shared file.

Each worker has a pipe of its own, so its death ends a read even in the middle of a result.
A thread for each pipe does the waiting, as Windows cannot wait on more than 63 things at once.
"""

import gc
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from cfrec import progress
from cfrec.batch import shipping
from cfrec.batch.pool import Job, Pool
from cfrec.errors import CfrecError, named
from cfrec.jit import choice
from cfrec.store import archive

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)}


@contextmanager
def local_pool(job: Job, workers: int) -> Iterator[Pool]:
    idle: SimpleQueue[Connection] = SimpleQueue()

    def run(chunk: Sequence[Any]) -> Any:
        pipe = idle.get()
        try:
            return _ask(pipe, chunk)
        finally:
            idle.put(pipe)

    with ExitStack() as stack:
        threads = ThreadPoolExecutor(workers)  # it starts none before the first chunk
        processes: list[Any] = []
        pipes: list[Connection] = []
        try:
            method = _start_method()
            folder = None if method == "fork" else _on_disk(job, stack)
            stack.callback(_stop, processes, threads, pipes)
            for _ in range(workers):
                _start(method, folder or job, processes, pipes)
        except OSError as error:
            advice = f"Use {named('jobs', 1)}."
            raise CfrecError(f"Cannot start worker processes: {error}. {advice}") from error
        for pipe in pipes:
            if folder:
                _ask(pipe, shipping.order_of(job))
            idle.put(pipe)
        if folder:  # all have mapped it, so not even kill -9 need leave the data behind
            shutil.rmtree(folder, ignore_errors=True)
        yield Pool(workers, lambda chunk: threads.submit(run, chunk).result)


def _start_method() -> str:
    """Forking is the cheapest, and is safe on Linux without threads."""
    method = multiprocessing.get_start_method(allow_none=True)
    method = method or ("fork" if sys.platform == "linux" else "spawn")
    return "spawn" if method == "fork" and threading.active_count() > 1 else method


def _on_disk(job: Job, stack: ExitStack) -> str:
    from tempfile import mkdtemp

    folder = mkdtemp(prefix="cfrec-")
    stack.callback(shutil.rmtree, folder, ignore_errors=True)
    for name, content in (("index", shipping.index_of(job)), ("state", shipping.state_of(job))):
        with open(os.path.join(folder, name), "wb") as file:
            archive.write(file, content)
    return folder


def _start(method: str, source: Job | str, processes: list[Any], pipes: list[Connection]) -> None:
    context: Any = multiprocessing.get_context(method)
    if method != "fork" and os.name == "posix":
        from multiprocessing.resource_tracker import ensure_running

        ensure_running()  # starting it would release the signals that are held below
    chosen = multiprocessing.get_start_method(allow_none=True)
    ours, theirs = context.Pipe()
    pipes.append(ours)
    # A worker must not take a signal before it has set its handlers.
    with theirs, _signals_held():
        process = context.Process(target=_work, args=(theirs, source), daemon=True)
        process.start()
        processes.append(process)
    multiprocessing.set_start_method(chosen, force=True)  # spawning fixes the global default


def _ask(pipe: Connection, question: object) -> Any:
    try:
        pipe.send(question)
        answer = pipe.recv()
    except (EOFError, OSError) as error:
        raise CfrecError(
            "A worker process died, perhaps for lack of memory, so the job is incomplete. "
            f"Run it again, with fewer {named('jobs')} if memory is short."
        ) from error
    if isinstance(answer, Exception):
        raise answer
    return answer


def _stop(processes: list[Any], threads: ThreadPoolExecutor, pipes: list[Connection]) -> None:
    """Leave no worker behind, busy or not."""
    with _signals_held():
        for process in processes:
            process.kill()
        threads.shutdown(cancel_futures=True)
        for process in processes:
            process.join()
        for pipe in pipes:
            pipe.close()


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


def _work(pipe: Connection, source: Job | str) -> None:
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)  # the parent answers Ctrl-C and a hang-up for all
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()  # a collection would copy every inherited page, and chunks make no cycles
    progress.reporter = progress.Reporter()
    choice.leave_compiling_to_the_parent()
    with suppress(EOFError, ConnectionError):  # the parent has gone
        if isinstance(source, str):
            index, state = (archive.mapped(os.path.join(source, n)) for n in ("index", "state"))
            source = shipping.rebuild(index, state, pipe.recv())
            pipe.send(None)
        while True:
            pipe.send(_outcome(source, pipe.recv()))


def _outcome(job: Job, chunk: Sequence[Any]) -> Any:
    try:
        return job.run(chunk)
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return error


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
