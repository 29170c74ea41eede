"""Which files a model has taken in, so that no row is added twice."""

import os
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice, repeat
from typing import Any, NamedTuple
from zlib import crc32

from cfrec import progress
from cfrec.errors import DataError, counted
from cfrec.files import stamp_of
from cfrec.reading.log import IdColumn, Log
from cfrec.reading.selecting import keep_rows
from cfrec.reading.sources import Source

_NO_CHANCE = 20  # rows that two different files will not start with
_SAMPLE = 200
_BLOCK_SIZE = 1 << 16


class Receipt(NamedTuple):
    name: int  # a checksum, as a name may hold an id
    digest: str  # the size and checksums of the bytes; empty for a pipe
    rows: int
    unread: dict[str, int]  # lines that were skipped or left out
    # Checksums of the rows as read, which know a file again that was repacked or has grown.
    pattern: int
    content: int


class Receipts:
    def __init__(self, stored: Iterable[Sequence[Any]] = ()) -> None:
        self._earlier = list(map(Receipt._make, stored))
        self._new: list[tuple[Receipt, Source, object]] = []
        self._digests: dict[Source, str] = {}
        self._stamps: dict[Source, object] = {}

    def expect(self, sources: Iterable[Source]) -> None:
        """Before these are read."""
        self._stamps = {source: stamp_of(source.path) for source in sources}

    def note(self, source: Source, log: Log) -> None:
        checks = _pattern(log, len(log)), _content(log, len(log))
        unread = {how: log.facts[how] for how in ("skipped", "left_out") if log.facts.get(how)}
        receipt = Receipt(_name(source), "", len(log), unread, *checks)
        self._new.append((receipt, source, self._stamps[source]))

    def written(self) -> list[Receipt]:
        """A file that has changed since it was read gets no digest."""
        return self._earlier + [
            receipt._replace(digest=self._digest(source))
            if stamp_of(source.path) == was
            else receipt
            for receipt, source, was in self._new
        ]

    def unknown(self, sources: Iterable[Source]) -> list[Source]:
        """Those whose bytes are new, each content once."""
        known, found = {receipt.digest for receipt in self._earlier}, []
        for source in sources:
            if not (digest := self._digest(source)) or digest not in known:
                known.add(digest)
                found.append(source)
        return found

    def keep_news(self, source: Source, log: Log, whole: Log) -> None:
        """Leave in a file's log only the rows that `whole` has not had from it before."""
        name = _name(source)
        known = [*self._earlier, *(receipt for receipt, _, _ in self._new)]
        starts = [
            each
            for each in known
            if 0 < each.rows <= len(log)
            and (each.name == name or each.rows >= _NO_CHANCE)
            and each.pattern == _pattern(log, each.rows)
            and each.content == _content(log, each.rows)
        ]
        namesakes = [each.rows for each in self._earlier if each.name == name and each.rows]
        if not starts and namesakes and _is_an_edition(log, namesakes[-1], whole):
            changed = f"{source} has been changed since it was added to {whole.bad.source}"
            if not _has_only_lost_rows(log, namesakes[-1], whole):
                raise DataError(
                    f"{changed}, and its rows would count twice. Fit the model again; or, if all "
                    "its rows are new, rename it."
                )
            progress.warn(f"{changed}. It adds nothing; rows it has lost stay unless forgotten.")
            self.note(source, log)
            keep_rows(log, bytes(len(log)))
            return
        self.note(source, log)
        if starts:
            had = max(starts, key=lambda each: each.rows)
            _drop_start(log, had.rows)
            for how, lines in had.unread.items():
                log.facts[how] = max(0, log.facts.get(how, 0) - lines)
            news = f"has grown by {counted(len(log), 'row')}" if len(log) else "has no new rows"
            progress.note(f"{source} {news} since it was added.")

    def _digest(self, source: Source) -> str:
        if source not in self._digests and stamp_of(source.path):
            with suppress(OSError), open(source.path, "rb") as file:
                fronts = backs = 0  # two checksums for the price of one
                while block := memoryview(file.read(_BLOCK_SIZE)):
                    half = len(block) // 2
                    fronts, backs = crc32(block[:half], fronts), crc32(block[half:], backs)
                self._digests[source] = f"{file.tell()}:{fronts:08x}{backs:08x}"
        return self._digests.get(source, "")


def _name(source: Source) -> int:
    return crc32(os.fsencode(source.name))


def _pattern(log: Log, rows: int) -> int:
    return crc32(memoryview(log.users.codes)[:rows], crc32(memoryview(log.items.codes)[:rows]))


def _content(log: Log, rows: int) -> int:
    """Of the first rows' ids, ratings and times, whatever the rows after them."""
    checksum = 0
    for column in (log.users, log.items):
        names = column.spellings.names()
        if rows < len(log):
            names = "\0".join(names.split("\0")[: max(column.codes[:rows]) + 1])
        checksum = crc32(names.encode(), checksum)
    if log.ratings:
        values = log.ratings.values
        singles = values if values.typecode == "f" else array("f", values[:rows])
        checksum = crc32(memoryview(singles)[:rows], checksum)
    for text, lines, _ in log.times.blocks if log.times else ():
        if rows > 0:
            cells = text if rows >= len(lines) else "\0".join(text.split("\0")[:rows])
            checksum, rows = crc32(f"{cells}\0".encode(), checksum), rows - len(lines)
    return checksum


def _is_an_edition(log: Log, rows: int, whole: Log) -> bool:
    """Tells a corrected file from a new one that has taken its name, by its first rows."""
    first = set(islice(_marks(log), min(rows, _SAMPLE)))
    return len(first.intersection(_marks(whole))) > 0.6 * len(first)


def _has_only_lost_rows(log: Log, rows: int, whole: Log) -> bool:
    """As when a person has been erased from it."""

    def rated(of: Log) -> Iterable[object]:
        return zip(_marks(of), of.ratings.values if of.ratings else repeat(1))

    return rows / 2 <= len(log) < rows and not set(rated(log)).difference(rated(whole))


def _marks(log: Log) -> Iterable[tuple[str, ...]]:
    """What a row is known by: its user and item, or in baskets the items that follow it."""

    def ids(column: IdColumn, start: int = 0) -> Iterable[str]:
        return map(column.spellings.names().split("\0").__getitem__, column.codes[start:])

    if log.facts.get("numbered_users"):
        return zip(*(ids(log.items, start) for start in range(5)))
    return zip(ids(log.users), ids(log.items))


def _drop_start(log: Log, rows: int) -> None:
    last = list(log.users.spellings)[log.users.codes[rows - 1]]
    keep_rows(log, bytes(rows) + b"\1" * (len(log) - rows))
    if log.facts.get("numbered_users"):  # as the lines of a file of their own
        numbers = [str(int(number) - int(last)) for number in log.users.spellings]
        log.users.spellings.forget_since(0)
        log.users.spellings.number(numbers)
