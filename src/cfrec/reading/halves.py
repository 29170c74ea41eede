"""The interpreter reads a big file on two cores: a second process takes the second half.

It judges nothing. Unless that half has no bad line, starts between two records, and is of the same
file, the first process reads on by itself.
"""

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

from cfrec.forking import aside
from cfrec.reading import streams
from cfrec.reading.log import Log, RatingColumn
from cfrec.reading.sample import Text
from cfrec.reading.streams import Lookahead

_OWN_SHARE = 0.54  # the other process has to find its start, and to send its rows
# Reads blocks, of which the first starts at that line, into a new Log. It raises at a bad line.
ReadPart = Callable[[Iterator[str], int], Log]


class _Rows(NamedTuple):
    ids: list[tuple[list[str], "array[int]", bool]]  # the arguments of `IdColumn.append`
    ratings: RatingColumn | None
    times: list[tuple[str, Sequence[int]]]  # blocks of cells, with their lines


class SecondHalf:
    def __init__(
        self, log: Log, text: Text, line: int, size: int, read: ReadPart, stack: ExitStack
    ) -> None:
        self._log, self._text = log, text
        self._own_blocks = int(size * _OWN_SHARE / streams.BLOCK_SIZE)
        self._result = stack.enter_context(aside(lambda: self._rows(line, read)))

    def add_plain(self, blocks: Lookahead, line: int) -> int:
        """Called between records. At the middle it adds all the rest, and ends the blocks."""
        rest = self._result() if blocks.taken == self._own_blocks else None
        if rest and self._text.is_unchanged():
            self._add(rest)
            self._text.close()
        return line

    def _rows(self, line: int, read: ReadPart) -> _Rows:
        blocks = self._text.reopened().from_line(line)
        line += sum(text.count("\n") for text in islice(blocks, self._own_blocks))
        part = read(blocks, line)
        ids = [(list(c.spellings), c.codes, c.grouped) for c in part.id_columns().values()]
        times = [(block.text, block.lines) for block in part.times.blocks] if part.times else []
        return _Rows(ids, part.ratings, times)

    def _add(self, rest: _Rows) -> None:
        log = self._log
        for column, rows in zip(log.id_columns().values(), rest.ids):
            column.append(*rows)
        if log.ratings and rest.ratings:
            log.ratings.append(rest.ratings)
            log.ratings.read.take_in(rest.ratings.read)
        if log.times:
            for text, lines in rest.times:
                log.times.add_joined(text, lines)
        log.check_size()
