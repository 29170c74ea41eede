"""Wall time and peak memory of whole processes.

Nothing here or in the drivers imports numpy: PSS splits a shared library among the processes that
map it, so a harness that loaded it would hide some of the peers' memory.
"""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections import namedtuple
from contextlib import suppress
from pathlib import Path

Result = namedtuple("Result", "seconds megabytes stopped", defaults=(False,))
# Settings that would slow one side down or change what it does.
UNSET = ("PYTHON", "CFREC_", "OMP_NUM_THREADS", "OPENBLAS_")


class Failure(Exception):
    pass


class Stopped(Failure):
    """The run met its limit, so its time and its memory are lower bounds."""

    def __init__(self, result):
        super().__init__(f"stopped after {result.seconds:.0f} s")
        self.result = result


def environment(**extra):
    return {name: value for name, value in os.environ.items() if not name.startswith(UNSET)} | extra


def pss(pid):
    """Megabytes of proportional set size, summed over a process and its descendants."""
    total = 0
    with suppress(OSError, IndexError):  # it may end while we look, and only Linux has these files
        total = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        total /= 1024
        for task in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                total += sum(
                    map(pss, Path(f"/proc/{pid}/task/{task}/children").read_text().split())
                )
    return total


def watch(pid, done, samples, duty):
    pause = 0.002
    while not done.wait(pause):
        start = time.thread_time()
        samples.append(pss(pid))
        pause = max(0.002, (time.thread_time() - start) / duty)


def measure(command, *, cache=None, duty=0, limit=None, stdout=os.devnull):
    """Run a command once, with a fresh and empty cache unless one is given.

    Memory is sampled with the share `duty` of one core; 0 leaves the run undisturbed.
    """
    command = list(map(str, command))
    with (
        tempfile.TemporaryDirectory() as empty,
        tempfile.TemporaryFile() as errors,
        open(stdout, "wb") as out,
    ):
        env = environment(CFREC_CACHE_DIR=str(cache or empty))
        done, samples = threading.Event(), [0]
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, env=env, process_group=0
        )

        def kill():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        # A timer, because wait(timeout) polls and would round the time up.
        timer = threading.Timer(limit, kill)
        if limit:
            timer.start()
        if duty:
            threading.Thread(target=watch, args=(process.pid, done, samples, duty)).start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            done.set()
            timer.cancel()
            if process.returncode is None:
                kill()
        if status and limit and seconds >= limit:
            raise Stopped(Result(seconds, max(samples), True))
        if status:
            errors.seek(0)
            last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Failure(f"exit {status} from `{' '.join(command)}`: {last}")
    return Result(seconds, max(samples))
