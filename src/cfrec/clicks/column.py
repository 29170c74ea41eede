"""A column of a click log: its distinct spellings, and what each says as a word, number or time."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import compress
from math import isfinite, nan
from typing import NamedTuple
from unicodedata import normalize

from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Codes, tally
from cfrec.data.arrays import gather, zeros
from cfrec.errors import quoted
from cfrec.reading.contents import MARKERS
from cfrec.reading.numbers import DECIMAL_ADVICE, NumberReader
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines
from cfrec.reading.times import TimeColumn

ONE_EACH = zeros("q", 0)
# Programs write these in different ways, and a model must know them in all.
_SAME = dict.fromkeys(MARKERS, "") | {
    spelled(word): word for word in ("true", "false") for spelled in (str.upper, str.title)
}
_EPOCH, _PLAIN_TIME = datetime(1970, 1, 1), r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:[\d.]+Z?"
_CLOCK = r"(?i)\d\d?:\d\d[:.,\d]* ?([ap]m)?"


class Origin(NamedTuple):
    """Where cells come from."""

    place: Callable[[int], str]  # of a row
    options: ReadOptions
    sep: str = ","


class Counts(NamedTuple):
    """By spelling."""

    shown: Sequence[int]
    clicked: Sequence[int]

    @property
    def fewer(self) -> int:
        """The rows of the rarer label."""
        return min(sum(self.clicked), sum(self.shown) - sum(self.clicked))


class Column:
    def __init__(self, name: str, spellings: Sequence[str], codes: Codes, origin: Origin) -> None:
        self.name, self.spellings, self.codes, self.origin = name, spellings, codes, origin
        self.amounts: Sequence[float] = ()  # by spelling, where the file gives features a value

    @classmethod
    def of(cls, name: str, cells: Sequence[str], origin: Origin) -> "Column":
        numbers: dict[str, int] = {}
        codes = zeros("I", 0)
        codes.extend([numbers.setdefault(cell, len(numbers)) for cell in cells])
        return cls(name, list(numbers), Codes(codes, ONE_EACH), origin)

    def keep(self, rows: Sequence[int]) -> None:
        """The other rows' spellings go too, as if they had never been."""
        place, cells = self.origin.place, gather(self.spellings, gather(self.codes.cells, rows))
        origin = self.origin._replace(place=lambda row: place(rows[row]))
        self.__dict__ = vars(self.of(self.name, cells, origin))  # with nothing cached

    def counts(self, rows: Sequence[int], labels: bytes) -> Counts:
        counts = Counts(*(zeros("I", len(self.spellings)) for _ in range(2)))
        compiled(tally)(self.codes, rows, labels, *counts)
        return counts

    def place(self, code: int) -> str:
        return f"{self.origin.place(list(self.codes.cells).index(code))}, {quoted(self.name)}"

    @cached_property
    def words(self) -> list[str]:
        """No value is "", the id 7.0 is 7, and Unicode forms are one."""
        words = list(map(str.strip, self.spellings))
        if not (text := "".join(words)).isascii():
            words = [normalize("NFKC", word) for word in words]
        if ".0" in text:
            whole = re.compile(r"-?\d+\.0+").fullmatch
            words = [word.partition(".")[0] if whole(word) else word for word in words]
        return list(map(_SAME.get, words, words))

    @cached_property
    def lists(self) -> list[list[str]]:
        """`a|b`, `a; b` and `['a', 'b']` are the same."""
        split = re.compile("[|,;]").split
        parts = (
            {part.strip(" '\"[]{}") for part in split(word.casefold())} - {""}
            for word in self.words
        )
        return [sorted(own) or [""] for own in parts]

    @cached_property
    def numbers(self) -> Sequence[float]:
        """NaN for what is none."""
        if self.amounts:
            return self.amounts
        options, sep = self.origin.options, self.origin.sep
        cells = [bare(cell) for cell in self.spellings]
        reader = NumberReader(options.decimal, sep)
        is_plain = sep != ";" and options.decimal != "comma" and "," not in "".join(cells)

        def number(cell: str) -> float:
            try:
                if is_plain and cell.isascii():
                    return value if isfinite(value := float(cell)) else nan
                return reader(cell)
            except ValueError:
                return nan

        numbers = list(map(number, cells))
        reader.settle(f"The column {quoted(self.name)}", DECIMAL_ADVICE)
        return numbers

    @cached_property
    def times(self) -> list[float]:
        """Epoch seconds, or NaN for an empty cell. A clock time alone is on the first day."""
        # Nearly every row has a time of its own, so the usual form is quick.
        with suppress(ValueError):
            if all(map(re.compile(_PLAIN_TIME).fullmatch, self.words)):
                moments = (datetime.fromisoformat(word.rstrip("Z")) for word in self.words)
                return [(moment - _EPOCH).total_seconds() for moment in moments]
        filled = list(compress(range(len(self.words)), self.words))
        is_clock = re.compile(_CLOCK).fullmatch
        cells = [f"1970-01-01 {w}" if is_clock(w) else w for w in self.words if w]
        column, times = TimeColumn(_Places(self), self.origin.options), [nan] * len(self.words)
        if cells:
            column.add(cells, filled)
        for code, time in zip(filled, column.all() if cells else ()):
            times[code] = time
        return times


def bare(cell: str) -> str:
    """A number without its currency, and without spaces between its thousands."""
    text = (cell if cell.isascii() else normalize("NFKC", cell)).strip("$€£¥₹% ")
    return re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", text) if " " in text else text


class _Places(BadLines):
    """Takes a spelling's number for a line's."""

    def __init__(self, column: Column) -> None:
        super().__init__(column.name)
        self._column = column

    def place(self, line: int) -> str:
        return self._column.place(line)
