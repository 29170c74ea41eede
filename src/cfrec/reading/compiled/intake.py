"""Plain blocks go into a Log many at a time. While their cells are numbered, the next are split.

A batch is added whole or not at all. After a refusal its blocks are tried one by one, and the one
at fault is left to the interpreter, which alone says what is wrong.
"""

from array import array
from bisect import bisect_left
from contextlib import closing
from functools import partial
from itertools import accumulate, cycle, pairwise
from struct import calcsize
from typing import Any, NamedTuple

from cfrec.data.arrays import zeros
from cfrec.data.bulk import take
from cfrec.jit.choice import compiled
from cfrec.reading.compiled.cells import PADDING, Cells, Form, join, split
from cfrec.reading.compiled.memory import keep_freed_memory, with_room
from cfrec.reading.compiled.spellings import HashedSpellings
from cfrec.reading.compiled.threads import Crew
from cfrec.reading.log import MOST_REMEMBERED, Log, holds_rating
from cfrec.reading.records import Splitter
from cfrec.reading.streams import Lookahead

BLOCKS_A_BATCH = 16
_LONGEST_BLOCK = 1 << 17  # no limit on a line or a cell is lower


class _Batch(NamedTuple):
    text: memoryview
    block_ends: list[int]
    rows: int  # 0 unless every line is plain
    columns: dict[int, Cells]


class _Scratch:
    """Used again for each batch, as fresh memory is slow."""

    def __init__(self) -> None:
        self._bytes = memoryview(b"")

    def parts(self, code: Any, *sizes: int) -> list[memoryview]:
        size = sum(sizes) * calcsize(code)
        self._bytes = with_room(self._bytes, 0, size, is_dense=False)
        values = self._bytes[:size].cast(code)
        return [values[a:b] for a, b in pairwise(accumulate(sizes, initial=0))]


class Intake:
    def __init__(self, log: Log, splitter: Splitter, width: int, fields: int) -> None:
        self._log, self._splitter, self._fields = log, splitter, fields
        self._users, self._items = HashedSpellings(), HashedSpellings()
        log.users.keep_in(self._users)
        log.items.keep_in(self._items)
        self._titles = {"title": HashedSpellings()} if log.titles else {}
        if log.titles:
            log.titles.keep_in(self._titles["title"])
        self._ratings, self._rating_of_code = HashedSpellings(), array("d")
        self._used = [
            c for c in range(width) if c in (*log.roles.columns.values(), log.roles.unrated)
        ]
        self._list_of = array("q", [-1]) * width
        for number, column in enumerate(self._used):
            self._list_of[column] = number
        self._scratch = cycle([(_Scratch(), _Scratch()) for _ in range(2)])  # for two batches
        self._spare = _Scratch()
        self._singly = 0  # blocks of a refused batch that are still ahead
        keep_freed_memory()

    def add_plain(self, blocks: Lookahead, line: int) -> int:
        """Adds blocks from that line on, up to one that is not plain. Returns that one's line."""
        batch = self._next_batch(blocks, 0)
        with closing(Crew()) as crew:
            while size := len(batch.block_ends):
                upcoming = self._added(batch, blocks, line, crew) if batch.rows else None
                if upcoming:
                    blocks.drop(size)
                    line, batch = line + batch.rows, upcoming
                elif size > 1:
                    self._singly = size
                    batch = self._next_batch(blocks, 0)
                else:
                    break
        return line

    def _next_batch(self, blocks: Lookahead, skipped: int) -> _Batch:
        """Its blocks all have quotes, or none has: beside quotes, leading spaces are dropped."""
        most = 1 if self._singly else BLOCKS_A_BATCH
        self._singly = max(0, self._singly - 1)
        sep, encoded = self._splitter.sep.encode(), list[bytes]()
        quoting = False
        for block in blocks.peek(skipped + most)[skipped:]:
            has_quotes = self._splitter.has_quotes(block)
            if (encoded and has_quotes != quoting) or not _can_split(block, sep, has_quotes):
                break
            quoting = has_quotes
            encoded.append(block.encode())
        if not encoded:
            return _Batch(memoryview(b""), [], 0, {})
        for_text, for_cells = next(self._scratch)
        ends = list(accumulate(map(len, encoded)))
        size, room = ends[-1], ends[-1] // len(self._list_of) + 1
        (text,), (marks,) = for_text.parts("B", size + PADDING), self._spare.parts("I", size + 2)
        for end, part in zip(ends, encoded):
            text[end - len(part) : end] = part
        bounds = for_cells.parts("I", *[room * len(self._used)] * 2)
        form = Form(int.from_bytes(sep, "little"), len(sep), quoting, self._fields, self._list_of)
        rows = compiled(split)(text, size, form, marks, Cells(*bounds), room)
        columns = {
            column: Cells(*(each[number * room :][:rows] for each in bounds))
            for column, number in enumerate(self._list_of)
            if number >= 0
        }
        return _Batch(text, ends, rows, columns)

    def _added(self, batch: _Batch, blocks: Lookahead, line: int, crew: Crew) -> _Batch | None:
        """The batch after it, or None if this one is refused."""
        log = self._log
        if len(self._ratings) > MOST_REMEMBERED:
            self._ratings, self._rating_of_code = HashedSpellings(), array("d")
        tables = {"user": self._users, "item": self._items, "rating": self._ratings, **self._titles}
        known = {role: len(table) for role, table in tables.items()}
        cells = {role: batch.columns[at] for role, at in log.roles.columns.items()}

        def number(role: str) -> None:
            codes[role] = tables[role].number_cells(batch.text, cells[role])

        codes: dict[str, array[int]] = {}
        with crew.meanwhile(*(partial(number, role) for role in tables if role in cells)):
            upcoming = self._next_batch(blocks, len(batch.block_ends))
        if not self._is_clean(batch, {role: tables[role].since(known[role]) for role in tables}):
            for role, table in tables.items():
                table.forget_since(known[role])
            return None
        log.users.codes += codes["user"]
        log.items.codes += codes["item"]
        if log.titles:
            log.titles.codes += codes["title"]
        if log.ratings:
            values = array(log.ratings.values.typecode, self._rating_of_code)
            log.ratings.values += take(values, codes["rating"], zeros(values.typecode, batch.rows))
        if log.times:
            for text, first, end in self._by_block(batch, cells["time"]):
                log.times.add_joined(text, range(line + first, line + end))
        log.check_size()
        return upcoming

    def _is_clean(self, batch: _Batch, new: dict[str, list[str]]) -> bool:
        log = self._log
        if log.roles.unrated is not None:
            for text, _, _ in self._by_block(batch, batch.columns[log.roles.unrated]):
                if any(map(holds_rating, set(text.split("\0")))):
                    return False
        if not (log.users.accepts(new["user"], log.header) and log.items.accepts(new["item"])):
            return False
        try:
            self._rating_of_code.extend(log.ratings.look_up(new["rating"]) if log.ratings else ())
        except ValueError:
            return False
        return True

    def _by_block(self, batch: _Batch, cells: Cells) -> list[tuple[str, int, int]]:
        """For each block, a column's cells with NUL between them, and its first and end row."""
        offsets, words = self._spare.parts("I", batch.rows + 1, len(batch.text) // 4 + 1)
        compiled(join)(batch.text, cells, joined := words.cast("B"), offsets)
        rows = pairwise(bisect_left(cells.starts, end) for end in (0, *batch.block_ends))
        return [(str(joined[offsets[a] : offsets[b] - 1], "utf-8"), a, b) for a, b in rows]


def _can_split(block: str, sep: bytes, has_quotes: bool) -> bool:
    return (
        len(block) <= _LONGEST_BLOCK
        and len(sep) <= (1 if has_quotes else 7)
        and b"\n" not in sep
        and b'"' not in sep
        and not (sep == b" " and "\t" in block)
    )
