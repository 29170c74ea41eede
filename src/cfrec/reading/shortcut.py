"""When the blocks of a file are read by machine code, or by two processes."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from cfrec import machine
from cfrec.jit import choice
from cfrec.reading.log import Log
from cfrec.reading.records import Splitter
from cfrec.reading.sample import Text
from cfrec.reading.sources import Source
from cfrec.reading.streams import Lookahead, expected_size

if TYPE_CHECKING:
    from cfrec.reading.compiled.intake import Intake
    from cfrec.reading.halves import ReadPart, SecondHalf

_SECONDS_A_BYTE = 30e-9  # for the interpreter: 20 with long rows and few ids, 100 with neither
_WORTH_A_PROCESS = 2 << 20  # bytes


class Shortcuts:
    """A file is judged once, by its size. A stream adds up, and may change engine midway."""

    def __init__(self, log: Log, text: Text, read_part: "ReadPart", stack: ExitStack) -> None:
        self._log, self._text, self._read_part, self._stack = log, text, read_part, stack
        self._size = expected_size(text.source)
        self._pays = bool(self._size) and choice.compiles(self._size * _SECONDS_A_BYTE)
        self._halves = (
            self._size > _WORTH_A_PROCESS and not text.format and machine.may_work_aside()
        )
        self._intake: Intake | SecondHalf | None = None

    def __call__(
        self, splitter: Splitter, blocks: Lookahead, line: int, width: int, fields: int
    ) -> int:
        if not (self._pays or self._size):
            self._pays = choice.compiles(sum(map(len, blocks.peek(1))) * _SECONDS_A_BYTE)
        if self._pays and not self._intake:
            from cfrec.reading.compiled import intake

            self._intake = intake.Intake(self._log, splitter, width, fields)
        elif self._halves and not self._intake:
            from cfrec.reading import halves

            self._intake = halves.SecondHalf(
                self._log, self._text, line, self._size, self._read_part, self._stack
            )
        return self._intake.add_plain(blocks, line) if self._intake else line


def hash_ids_if_it_pays(log: Log, source: Source) -> None:
    """For a file that the interpreter splits: machine code can still number and sort its items."""
    if choice.compiles(expected_size(source) * _SECONDS_A_BYTE):
        from cfrec.reading.compiled.spellings import HashedSpellings

        log.items.keep_in(HashedSpellings())
