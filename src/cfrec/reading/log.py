"""Checked rows in the order of the file, as compact columns, before any index is built."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import sub
from struct import pack
from typing import Any

from cfrec.data.arrays import MAX_ID_LENGTH, extend, gather, packed
from cfrec.data.bulk import mapped
from cfrec.errors import DataError, named, quoted
from cfrec.reading.columns import Roles
from cfrec.reading.contents import MARKER_WORDS, MARKERS, NO_VALUE
from cfrec.reading.numbers import NumberReader, is_amount
from cfrec.reading.options import UNRATED, ReadOptions
from cfrec.reading.records import BadLines, Block, is_remark
from cfrec.reading.shapes import Shape
from cfrec.reading.spellings import Spellings
from cfrec.reading.times import TimeColumn

MAX_ROWS = 1_000_000_000
MOST_REMEMBERED = 1 << 16  # spellings of ratings
_LONG_RUN = 64  # rows of one user
_NOT_AN_ID = r"(?m)\n(#+( |$)|// |% |:?---)"  # a comment, or the rule under a header


class IdColumn:
    """Numbers each spelling of an id in order of appearance."""

    def __init__(self, role: str) -> None:
        self.role = role
        self.grouped = role == "user"  # each id's rows stand together
        self.missing = MARKERS  # what stands for no id
        self.label = ""  # of its column
        self.codes = array("I")
        self.spellings = Spellings()

    def keep_in(self, spellings: Spellings) -> None:
        """From now on, number the ids in this empty table."""
        spellings.number(list(self.spellings))
        self.spellings, self.grouped = spellings, False

    def encode(self, cells: Sequence[str]) -> bytes:
        """The codes, packed. Where runs of an id are long, each takes one look-up."""
        are_long = self.grouped and len(self.codes) > _LONG_RUN * len(self.spellings)
        runs = _runs(cells) if are_long else None
        codes = self.spellings.number(list(runs) if runs else cells)
        self.grouped = self.grouped and self._ascend(codes)
        return _repeated(codes, runs.values()) if runs else packed("I", codes)

    def append(self, spellings: list[str], codes: "array[int]", grouped: bool) -> None:
        """Rows that have been numbered apart."""
        if not codes:
            return
        numbers = self.spellings.number(spellings)
        self.grouped = self.grouped and grouped and self._ascend(numbers)
        if grouped and len(codes) > _LONG_RUN * len(spellings):
            starts = run_starts(codes, len(spellings))
            self.codes.frombytes(_repeated(numbers, map(sub, starts[1:], starts)))
        else:
            self.codes += mapped(numbers, codes)

    def _ascend(self, codes: Sequence[int]) -> bool:
        in_turn = [*self.codes[-1:], *codes]
        return in_turn == sorted(in_turn)

    def accepts(self, new: list[str], headings: list[str] | None = None) -> bool:
        """False if one of these new spellings needs a closer look."""
        new = list(map(str.strip, new))
        return not new or (
            self.missing.union(headings or ()).isdisjoint(new)
            and max(map(len, new)) <= MAX_ID_LENGTH
            and not (self.role == "user" and re.search(_NOT_AN_ID, "\n" + "\n".join(new)))
        )

    def notes(self) -> list[str]:
        names = f"\0{self.spellings.names()}\0"
        rounded = re.search(r"\0(\d[.,]\d+E\+\d\d)\0", names) if "+" in names else None
        problem = "looks rounded by a spreadsheet, which merges different ids. Export them as text."
        notes = [f"The {self.role} id {quoted(rounded[1])} {problem}"] if rounded else []
        advice = "is read as an id. If it stands for none, empty those cells."
        words = sorted(word for word in MARKER_WORDS if word[0] in names and f"\0{word}\0" in names)
        return notes + [f"The {self.role} {quoted(word)} {advice}" for word in words]

    def describe(self, shape: Shape, at: int) -> None:
        """Among numbers `null` is no id. `NA` always is one."""
        self.label = f" from {shape.label(at)}"
        ids = set(shape.column(at)) - NO_VALUE
        if ids and all(map(is_amount, ids)):
            self.missing = NO_VALUE - {"NA"}

    def problem(self, name: str) -> str | None:
        if name in self.missing:
            return f"is missing{self.label}"
        if len(name) > MAX_ID_LENGTH:
            return f"{quoted(name)} is over the limit of {MAX_ID_LENGTH} characters"
        return None


def run_starts(codes: "array[int]", count: int) -> list[int]:
    """Where each of the `count` codes of a grouped column starts, and where the last ends."""
    return list(map(bisect_left, repeat(codes), range(count + 1)))


def _repeated(codes: Sequence[int], rows: Iterable[int]) -> bytes:
    return b"".join(pack("I", code) * count for code, count in zip(codes, rows))


def _runs(cells: Sequence[str]) -> dict[str, int] | None:
    """Each id's number of cells, if those stand together."""
    runs, start = {}, 0
    while start < len(cells):
        end = bisect_left(cells, True, start + 1, key=cells[start].__ne__)
        runs[cells[start]], start = end - start, end
    spelled_out = "".join([f"{cell}\0" * rows for cell, rows in runs.items()])
    return runs if spelled_out == "\0".join(cells) + "\0" else None


class RatingColumn:
    def __init__(self, read: NumberReader) -> None:
        self.read = read
        self.values = array("f")  # until a rating needs double precision
        self.has_negatives = False
        self._parsed: dict[str, float] = {}

    def encode(self, cells: Sequence[str]) -> Sequence[float]:
        if cells and len(cells[0]) == 1 and (values := _digits(cells, self.values.typecode)):
            return values
        return self.look_up(cells)

    def append(self, later: "RatingColumn") -> None:
        if self.values.typecode == "f" and later.values.typecode == "d":
            self.values = array("d", self.values)
        self.values += array(self.values.typecode, later.values)
        self.has_negatives |= later.has_negatives

    def look_up(self, cells: Sequence[str]) -> Sequence[float]:
        try:
            return gather(self._parsed, cells)
        except KeyError:
            if len(self._parsed) > MOST_REMEMBERED:
                self._parsed.clear()
        new = {cell: self.read(cell) for cell in dict.fromkeys(cells) if cell not in self._parsed}
        values = list(new.values())
        if self.values.typecode == "f" and array("f", values).tolist() != values:
            self.values = array("d", self.values)
        self.has_negatives |= min(values) < 0
        self._parsed |= new
        return gather(self._parsed, cells)


def _digits(cells: Sequence[str], code: str) -> "array[float] | None":
    """If each cell is one digit, as stars are, each byte of their values is one translation."""
    text = ",".join(cells).encode(errors="replace")
    if len(text) != 2 * len(cells) - 1 or not (digits := text[::2]).isdigit():
        return None
    values = array(code, range(10))
    size, whole = values.itemsize, bytearray(len(digits) * values.itemsize)
    for place in range(size):
        if any(plane := values.tobytes()[place::size]):
            whole[place::size] = digits.translate(bytes.maketrans(b"0123456789", plane))
    return array(code, whole)


def all_left_out(source: object) -> DataError:
    return DataError(
        f"Every row of {source} is left out. Check {named('where')} and {named('event_weights')}; "
        "text must match in case too."
    )


def holds_rating(cell: str) -> bool:
    return is_amount(cell.strip())


class Log:
    def __init__(self, roles: Roles, options: ReadOptions, bad: BadLines, sep: str) -> None:
        self.roles, self.bad, self._sep = roles, bad, sep
        self.header: list[str] | None = None  # a row that repeats it is passed over
        self.users, self.items = IdColumn("user"), IdColumn("item")
        self.ratings = self.times = None
        self.titles = IdColumn("title") if "title" in roles.columns else None
        if "rating" in roles.columns:
            decimal = "point" if options.event_col else options.decimal
            self.ratings = RatingColumn(NumberReader(decimal, sep))
        if "time" in roles.columns:
            self.times = TimeColumn(bad, options)
        self.facts: dict[str, Any] = {}
        self.in_index_order: Callable[[array[float]], array[float]]  # for a column, once indexed

    def __len__(self) -> int:
        return len(self.users.codes)

    def id_columns(self) -> dict[str, IdColumn]:
        titles = {"titles": self.titles} if self.titles else {}
        return {"users": self.users, "items": self.items, **titles}

    def add(self, block: Block) -> None:
        if self.roles.unrated is not None:
            self._check_unrated(block, self.roles.unrated)
        if not self._add(block, is_checked=False):
            rows = zip(block.lines, *block.columns)
            if kept := [row for row in rows if self._keeps(*row)]:
                self._add(Block.of(kept), is_checked=True)
        self.check_size()

    def check_size(self) -> None:
        if len(self) > MAX_ROWS:
            raise DataError(f"{self.bad.source} is past the limit of {MAX_ROWS:,} rows. Split it.")

    def _check_unrated(self, block: Block, at: int) -> None:
        for line, cell in zip(block.lines, block.columns[at]):
            if holds_rating(cell):
                raise DataError(
                    f"{self.bad.place(line)}: column {at + 1} holds {quoted(cell)}, though the "
                    f"rows above have no rating there. Add {named('rating_col', at + 1)} to read "
                    f"it, or {UNRATED} to count each row as 1."
                )

    def _add(self, block: Block, is_checked: bool) -> bool:
        """Adds nothing if the rows need a closer look."""
        at = self.roles.columns
        known_users, known_items = len(self.users.spellings), len(self.items.spellings)
        users = self.users.encode(block.columns[at["user"]])
        items = self.items.encode(block.columns[at["item"]])
        is_clean = is_checked or (
            self.users.accepts(self.users.spellings.since(known_users), self.header)
            and self.items.accepts(self.items.spellings.since(known_items))
        )
        try:
            ratings = self.ratings.encode(block.columns[at["rating"]]) if self.ratings else ()
        except ValueError:
            is_clean = False
        if not is_clean:
            self.users.spellings.forget_since(known_users)
            self.items.spellings.forget_since(known_items)
            return False
        self.users.codes.frombytes(users)
        self.items.codes.frombytes(items)
        if self.ratings:
            extend(self.ratings.values, ratings)
        if self.titles:
            self.titles.codes.frombytes(self.titles.encode(block.columns[at["title"]]))
        if self.times:
            self.times.add(block.columns[at["time"]], block.lines)
        return True

    def _keeps(self, line: int, *cells: str) -> bool:
        at = self.roles.columns
        stripped = [cell.strip() for cell in cells]
        if not any(stripped) or stripped == self.header:  # joined files repeat their header
            return False
        if all(re.fullmatch(":?---+:?", cell) for cell in stripped if cell):
            return False
        if self.header and sorted(stripped) == sorted(self.header):
            raise self.bad.header_in_another_order(line)
        if at["user"] == 0 and re.match(r"(#+|//|%) .|#$", stripped[0]) and self.bad.unit == "line":
            rated = "rating" in at and is_amount(stripped[at["rating"]])
            if not is_remark(cells, len(cells)) and (rated or "rating" not in at):
                shown = quoted(self._sep.join(stripped))
                self.bad.report(line, f"{shown} is a comment among the rows")
            return False
        for ids in (self.users, self.items):
            if problem := ids.problem(stripped[at[ids.role]]):
                shown = quoted(self._sep.join(stripped))
                fault = ids.role if stripped[at[ids.role]] in ids.missing else ""
                self.bad.report(line, f"the {ids.role} id {problem} in {shown}", fault)
                return False
        try:
            if self.ratings:
                self.ratings.read(cells[at["rating"]])
        except ValueError as error:
            self.bad.report(line, f"the rating {error}", "rating")
            return False
        return True
