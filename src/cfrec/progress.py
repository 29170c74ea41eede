"""How long steps and asides reach the user. Silent until a front end installs a reporter."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], object]


class Reporter:
    @contextmanager
    def task(self, label: str, total: int | None, unit: str) -> Iterator[Advance]:
        yield lambda _: None

    def note(self, message: str) -> None:
        """An aside, which --quiet hides."""

    def warn(self, message: str) -> None:
        """Something that was left out or limited, which the user must hear of."""


reporter = Reporter()


def task(label: str, total: int | None, unit: str) -> AbstractContextManager[Advance]:
    return reporter.task(label, total, unit)


def note(message: str) -> None:
    reporter.note(message)


def warn(message: str) -> None:
    reporter.warn(message)
