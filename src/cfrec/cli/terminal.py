"""What the user sees on stderr: progress bars and notes."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import click

from cfrec.progress import Advance, Reporter

_PATIENCE = 0.4  # seconds; a quicker step gets no bar, and tqdm is not even imported
# Control characters, line separators, and marks that reverse the direction of the text.
_UNPRINTABLE = "[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def is_terminal(stream: IO[Any] | None) -> bool:
    """On Windows isatty() is true of NUL as well, but only a console has a size."""
    try:
        return bool(stream and stream.isatty() and os.get_terminal_size(stream.fileno()))
    except OSError:
        return False


class TerminalReporter(Reporter):
    def __init__(self, quiet: bool, spelled: Callable[[str], str]) -> None:
        self._quiet, self._spelled = quiet, spelled
        self._bars: list[Any] = []
        self._warned: set[str] = set()

    @contextmanager
    def task(self, label: str, total: int | None, unit: str) -> Iterator[Advance]:
        if self._quiet or not is_terminal(sys.stderr):
            yield lambda _: None
            return
        started, done, bar = time.monotonic(), 0, None

        def advance(amount: int) -> None:
            nonlocal done, bar
            done += amount
            if bar is not None:
                bar.update(amount)
            elif time.monotonic() - started > _PATIENCE:
                bar = _new_bar(printable(label), total, unit, done)
                self._bars.append(bar)

        try:
            yield advance
        finally:
            if bar is not None:
                self._bars = [other for other in self._bars if other is not bar]
                bar.close()

    def note(self, message: str) -> None:
        if not self._quiet:
            self._say(message)

    def warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._say(message)

    def clear_bars(self) -> None:
        for bar in self._bars:
            bar.clear()

    def _say(self, message: str) -> None:
        self.clear_bars()
        click.echo(self._spelled(message), err=True)


def _new_bar(label: str, total: int | None, unit: str, done: int) -> Any:
    import threading

    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its thread would rule out forking workers
    tqdm.set_lock(threading.RLock())  # its default lock needs a semaphore
    scale = total is None or total > 10_000
    return tqdm(desc=label, total=total, initial=done, unit=unit, unit_scale=scale, leave=False)
