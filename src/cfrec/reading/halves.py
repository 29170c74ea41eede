"""The interpreter reads a big file on two cores: a second process takes the second half.

It judges nothing. Unless that half has no bad line, starts between two records, and is of the same
file, the first process reads on by itself.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

from cfrec.forking import aside
from cfrec.reading import streams
from cfrec.reading.log import Log
from cfrec.reading.sample import Text
from cfrec.reading.streams import Lookahead

_OWN_SHARE = 0.54  # the other process has to find its start, and to send its rows
# Reads blocks, of which the first starts at that line, into a new Log. It raises at a bad line.
ReadPart = Callable[[Iterator[str], int], Log]


class SecondHalf:
    def __init__(
        self, log: Log, text: Text, line: int, size: int, read: ReadPart, stack: ExitStack
    ) -> None:
        self._log, self._text = log, text
        self._own_blocks = int(size * _OWN_SHARE / streams.BLOCK_SIZE)
        self._result = stack.enter_context(aside(lambda: self._rows(line, read)))

    def add_plain(self, blocks: Lookahead, line: int) -> int:
        """Called before each block. Once the rest has been added, there are no more blocks."""
        self._own_blocks -= 1
        if self._own_blocks == -1 and (rest := self._result()):
            start, *columns = rest
            if start == line and self._text.is_unchanged():
                self._add(*columns)
                self._text.close()
        return line

    def _rows(self, line: int, read: ReadPart) -> tuple[Any, ...]:
        blocks = self._text.reopened().from_line(line)
        line += sum(text.count("\n") for text in islice(blocks, self._own_blocks))
        part = read(blocks, line)
        ids = [
            (list(each.spellings), each.codes, each.grouped) for each in part.id_columns().values()
        ]
        times = [(block.text, block.lines) for block in part.times.blocks] if part.times else []
        return line, ids, part.ratings, times

    def _add(self, ids: list[Any], ratings: Any, times: list[Any]) -> None:
        log = self._log
        for column, rows in zip(log.id_columns().values(), ids):
            column.append(*rows)
        if log.ratings:
            log.ratings.append(ratings)
            log.ratings.read.take_in(ratings.read)
        if log.times:
            for text, lines in times:
                log.times.add_joined(text, lines)
        log.check_size()
