"""LIBFFM's format: on each line a label, and then any number of field:feature:value."""

import re
from array import array
from bisect import bisect_right
from itertools import accumulate, repeat
from math import isfinite

from cfrec.clicks.column import ONE_EACH, Column, Origin
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Codes, partition
from cfrec.clicks.intake import MAX_CELLS, MAX_COLUMNS, Lines
from cfrec.data.arrays import gather, zeros
from cfrec.errors import DataError, quoted
from cfrec.reading.compiled.cells import PADDING, Cells, find_joined
from cfrec.reading.compiled.spellings import HashedSpellings
from cfrec.reading.sample import Text

LABEL = "label"
_ENTRY = r"0*(\d{1,9}):0*(\d{1,20}):([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_TO_NUL = bytes.maketrans(b" \t\n", b"\0\0\0")


def is_format(head: str) -> bool:
    return bool(re.match(rf"\s*([-+]?[\d.]+\s+)*{_ENTRY}\s", head[:1000]))


class Intake:
    """Each field becomes a column that is named by its number."""

    def __init__(self, lines: Lines) -> None:
        self._lines, self._spellings = lines, HashedSpellings()
        self._cells, self._sizes = array("I"), array("I")

    def add(self, text: Text) -> None:
        line = text.sample(" ")[0].number
        for block in text.from_line(line):
            lines = block.split("\n")[:-1]
            numbers: range | list[int] = range(line, line := line + len(lines))
            joined = block.encode().translate(_TO_NUL)
            if not joined[0] or "\t" in block or b"\0\0" in joined:
                numbers = [number for number, own in zip(numbers, lines) if own.strip()]
                lines = [" ".join(own.split()) for own in lines if own.strip()]
                joined = "".join(own + "\n" for own in lines).encode().translate(_TO_NUL)
            sizes = [spaces + 1 for spaces in map(str.count, lines, repeat(" "))]
            self._lines.add(text.bad, numbers, count := sum(sizes))
            self._sizes.extend(sizes)
            joined += bytes(PADDING)
            cells = Cells(zeros("I", count), zeros("I", count))
            compiled(find_joined)(joined, len(joined) - PADDING, cells)
            self._cells += self._spellings.number_cells(joined, cells)

    def columns(self, origin: Origin) -> list[Column]:
        codes = Codes(self._cells, array("q", accumulate(self._sizes, initial=0)))
        rows, words = len(self._sizes), list(self._spellings)
        by_field: dict[str, list[tuple[str, float]]] = {LABEL: []}
        names, recoded = [], array("I")
        for word, match in zip(words, map(re.compile(_ENTRY, re.ASCII).fullmatch, words)):
            is_entry = match and isfinite(float(match[3]))
            names.append(match[1] if match and is_entry else LABEL)
            recoded.append(len(own := by_field.setdefault(names[-1], [])))
            own.append((match[2], float(match[3])) if match and is_entry else (word, 0.0))
        if len(by_field) > MAX_COLUMNS or len(by_field) * rows > MAX_CELLS:
            raise DataError(
                f"The log has {len(by_field) - 1:,} fields in {rows:,} rows. The limits are "
                f"{MAX_COLUMNS:,} fields, and {MAX_CELLS:,} for fields times rows."
            )
        order = [LABEL, *sorted(by_field.keys() - {LABEL}, key=int)]
        parts = array("I", gather({name: at for at, name in enumerate(order)}, names))
        sizes = [0] * len(order)
        every = Column("", words, codes, origin).counts(array("I", range(rows)), bytes(rows))
        for part, count in zip(parts, every.shown):
            sizes[part] += count
        starts = list(accumulate(sizes, initial=0))
        made = Codes(zeros("I", starts[-1]), zeros("q", len(order) * (rows + 1)))
        compiled(partition)(codes, parts, recoded, array("q", starts[:-1] + [0] * len(order)), made)
        firsts = gather(codes.cells, codes.offsets[:-1])
        if sizes[0] != gather(parts, firsts).count(0):
            raise self._refusal(codes, parts, words)
        columns, one_each = [], array("q", range(rows + 1))
        for at, name in enumerate(order):
            offsets = made.offsets[at * (rows + 1) : (at + 1) * (rows + 1)]
            cells = made.cells[starts[at] : starts[at + 1]]
            own_codes = Codes(cells, ONE_EACH if offsets == one_each else offsets)
            columns.append(Column(name, [word for word, _ in by_field[name]], own_codes, origin))
            columns[-1].amounts = [amount for _, amount in by_field[name]]
        if sizes[0] < rows:  # lines to be predicted may have no label
            columns[0] = Column.of(LABEL, ["" if parts[c] else words[c] for c in firsts], origin)
        return columns

    def _refusal(self, codes: Codes, parts: "array[int]", words: list[str]) -> DataError:
        firsts = set(codes.offsets)
        at = next(at for at, code in enumerate(codes.cells) if not (parts[code] or at in firsts))
        return DataError(
            f"{self._lines.place(bisect_right(codes.offsets, at) - 1)}: "
            f"{quoted(words[codes.cells[at]])} is not field:feature:value. Correct it."
        )
