"""Numbering the cells of tables. Machine code splits the plain blocks, and `records` the rest."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import partial

from cfrec.clicks.column import ONE_EACH, Column, Origin
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Codes
from cfrec.data.arrays import view, zeros
from cfrec.errors import DataError, listed
from cfrec.reading import vocabulary
from cfrec.reading.compiled.cells import PADDING, Cells, Form, split
from cfrec.reading.compiled.spellings import HashedSpellings
from cfrec.reading.records import BadLines, Splitter
from cfrec.reading.streams import Lookahead
from cfrec.reading.table import Table

MAX_COLUMNS = 1000
MAX_CELLS = 1_000_000_000
_BLOCKS_A_BATCH = 4


class Lines:
    """Which line of which file each row is from."""

    def __init__(self) -> None:
        self.rows = self._cells = 0
        self._blocks: list[tuple[int, BadLines, Sequence[int]]] = []

    def add(self, file: BadLines, lines: Sequence[int], cells: int) -> None:
        self._blocks.append((self.rows, file, lines))
        self.rows, self._cells = self.rows + len(lines), self._cells + cells
        if self._cells > MAX_CELLS:
            raise DataError(
                f"With {file.source}, the log is past the limit of {MAX_CELLS:,} cells."
            )

    def place(self, row: int) -> str:
        first, file, lines = self._blocks[bisect_right(self._blocks, row, key=lambda b: b[0]) - 1]
        return file.place(lines[row - first])


class Intake:
    def __init__(self, lines: Lines) -> None:
        self._lines, self._sep = lines, ","
        self._columns: dict[str, tuple[HashedSpellings, array[int]]] = {}
        self._scratch = zeros("I", 0)
        self._interpreted = 0  # blocks ahead that have been tried, and are not all plain

    def add(self, table: Table, bad: BadLines) -> None:
        """Later tables may have the columns in another order."""
        header = table.header or []
        names = [n if header.index(n) == at else f"{n} ({at + 1})" for at, n in enumerate(header)]
        if not self._columns:
            self._columns = {name: (HashedSpellings(), array("I")) for name in names}
            self._sep = table.sep
        known = list(self._columns)
        places = [vocabulary.columns_called(name, known) for name in names]
        if sorted(places) != [[at] for at in range(len(known))]:
            raise DataError(
                f"{table.source} has the columns {listed(names, 30)}, but the files before it have "
                f"{listed(known, 30)}. Give them the same."
            )
        self._own = [self._columns[known[at]] for (at,) in places]
        for block in table.blocks(bad, partial(self._add_plain, bad)):
            self._lines.add(bad, block.lines, len(block.lines) * len(names))
            for (spellings, codes), cells in zip(self._own, block.columns):
                codes += spellings.number(cells)

    def columns(self, origin: Origin) -> list[Column]:
        origin = origin._replace(sep=self._sep)
        return [
            Column(name, list(spellings), Codes(codes, ONE_EACH), origin)
            for name, (spellings, codes) in self._columns.items()
        ]

    def _add_plain(
        self,
        bad: BadLines,
        splitter: Splitter,
        blocks: Lookahead,
        line: int,
        width: int,
        fields: int,
    ) -> int:
        """Adds the plain blocks from that line on, and returns the line after them."""
        sep, self._interpreted = splitter.sep.encode(), max(0, self._interpreted - 1)
        if len(sep) > 1 or sep == b" " or width == 1:
            return line
        while not self._interpreted and (batch := blocks.peek(_BLOCKS_A_BATCH)):
            joined = "".join(batch)
            text = bytearray(joined.encode())
            size, room = len(text), len(text) // width + 1
            text += bytes(PADDING)
            if len(self._scratch) < 3 * room * width + 2:
                self._scratch = zeros("I", 4 * room * width + 2)
            starts, ends, marks = (view(self._scratch)[at * room * width :] for at in range(3))
            form = Form(sep[0], 1, splitter.has_quotes(joined), fields, array("q", range(width)))
            rows = compiled(split)(text, size, form, marks, Cells(starts, ends), room)
            if not rows:
                self._interpreted = len(batch)
                break
            self._lines.add(bad, range(line, line + rows), rows * width)
            for at, (spellings, codes) in enumerate(self._own):
                cells = Cells(starts[at * room :][:rows], ends[at * room :][:rows])
                codes += spellings.number_cells(memoryview(text), cells)
            blocks.drop(len(batch))
            line += rows
        return line
