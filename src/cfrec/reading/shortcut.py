"""When the plain blocks of a file are read by machine code."""

from typing import TYPE_CHECKING

from cfrec.jit import choice
from cfrec.reading.log import Log
from cfrec.reading.records import Splitter
from cfrec.reading.sources import Source
from cfrec.reading.streams import Lookahead, expected_size

if TYPE_CHECKING:
    from cfrec.reading.compiled.intake import Intake

_SECONDS_A_BYTE = 30e-9  # for the interpreter: 20 with long rows and few ids, 100 with neither


class CompiledIfItPays:
    """A file is judged once, by its size. A stream adds up, and may change engine midway."""

    def __init__(self, log: Log, source: Source) -> None:
        self._log, self._size = log, expected_size(source)
        self._pays = bool(self._size) and choice.compiles(self._size * _SECONDS_A_BYTE)
        self._intake: Intake | None = None

    def __call__(
        self, splitter: Splitter, blocks: Lookahead, line: int, width: int, fields: int
    ) -> int:
        if not (self._pays or self._size):
            self._pays = choice.compiles(sum(map(len, blocks.peek(1))) * _SECONDS_A_BYTE)
        if self._pays and not self._intake:
            from cfrec.reading.compiled import intake

            self._intake = intake.Intake(self._log, splitter, width, fields)
        return self._intake.add_plain(blocks, line) if self._intake else line


def hash_ids_if_it_pays(log: Log, source: Source) -> None:
    """For a file that the interpreter splits: machine code can still number and sort its items."""
    if choice.compiles(expected_size(source) * _SECONDS_A_BYTE):
        from cfrec.reading.compiled.spellings import HashedSpellings

        log.items.keep_in(HashedSpellings())
