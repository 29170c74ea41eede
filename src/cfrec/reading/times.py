"""Times as epoch numbers, ISO 8601 or everyday dates. They are parsed only when needed."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import accumulate, repeat
from math import isfinite, nan
from typing import NamedTuple, Self

from cfrec.data.arrays import extend, gather, zeros
from cfrec.data.bulk import take
from cfrec.errors import DataError, counted, either, named, quoted
from cfrec.jit import choice
from cfrec.reading.epochs import LARGEST_SECONDS, in_seconds, read_epochs
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_CLOCK = r"(\d{1,2})[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?\s*([ap]\.?m\.?)?"
# Go, Java and JavaScript name the zone again after its offset. A name alone is ambiguous.
_ZONE = (
    r" *(?:Z|UTC|GMT)?(?: ?([-+])(\d\d|(?<=[CT].)\d):?(\d\d)?"
    r"(?: [a-z]{2,5}| [-+]\d{2,4}| \([^()]*\))?)?(?:\[[\w/+-]+\])?(?: m=[-+][\d.]+)?"
)
_DATE = (
    rf"(?i){_WEEKDAY}"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    rf"[-/., 月]+(\d{{1,4}})日?(?:[T,: ]+(?:at )?{_CLOCK})?{_ZONE}"
)
_DAY = r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_COMPACT = rf"{_DAY}(\d{{4}}|\d{{6}})?"  # 20240131, 20240131235959
# Other shapes, and how to bring each into that of _DATE.
_RESHAPED = {
    rf"{_DAY}[Tt _-](\d\d):?(\d\d):?(\d\d)(.*)": r"\1-\2-\3 \4:\5:\6\7",  # 20240131T183000Z
    rf"{_DAY}[Tt _-](\d\d):?(\d\d)(.*)": r"\1-\2-\3 \4:\5\6",
    r"(\w{3},? \w{3} +\d\d?) (\d\d:.*) (\d{4})": r"\1 \3 \2",  # Wed Jan 31 18:30:00 UTC 2024
    r"\[(.*)\]": r"\1",  # a web server's log
}
_EARLIEST_EPOCH = 1e8  # 1973
_YEAR = 365 * 86400
_EXCEL_DAYS = 25569, 73051  # 1970 and 2100


def looks_like_date(cell: str) -> bool:
    return bool(_date_parts(cell))


def _date_parts(cell: str) -> re.Match[str] | None:
    if match := re.fullmatch(_DATE, cell):
        return match
    for shape, template in _RESHAPED.items():
        if match := re.fullmatch(shape, cell):
            return re.fullmatch(_DATE, match.expand(template))
    return None


def looks_like_epoch(cell: str) -> bool:
    return bool(re.fullmatch(rf"\d{{9,19}}(\.\d*)?|\d[.,]\d+[eE]\+?(0?[89]|1\d)|{_COMPACT}", cell))


class _File:
    """One file's part of a column."""

    def __init__(self, bad: BadLines) -> None:
        self.bad = bad
        self.texts: list[str] = []
        self.has_times = True

    @cached_property
    def is_compact(self) -> bool:
        return all(map(re.compile(rf"(?:[ \0]|{_COMPACT}(?!\d))*+").fullmatch, self.texts))


class TimeBlock(NamedTuple):
    text: str  # the cells, with NUL between them
    lines: Sequence[int]
    file: _File


class TimeColumn:
    """The cells of a time column, kept as one string a block until someone asks for them."""

    def __init__(self, bad: BadLines, options: ReadOptions) -> None:
        self._file = _File(bad)
        self._given_order, self._unit = options.date_order, options.time_unit
        self.blocks: list[TimeBlock] = []

    @classmethod
    def absent(cls, bad: BadLines, options: ReadOptions, rows: int) -> Self:
        """Empty cells, for a file without times among others that have them."""
        column = cls(bad, options)
        column.add([""] * rows, range(rows))
        column._file.has_times = False
        return column

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        self.add_joined("\0".join(cells), lines)

    def add_joined(self, text: str, lines: Sequence[int]) -> None:
        self._file.texts.append(text)
        lines = lines if isinstance(lines, range) else array("Q", lines)
        self.blocks.append(TimeBlock(text, lines, self._file))

    def at(self, rows: Sequence[int]) -> "array[float]":
        """The times of some rows; NaN for an empty cell."""
        starts, current, cells = self._starts(), -1, [""]
        is_many = 100 * len(rows) > starts[-1] and choice.compiles(len(rows) * 1e-6)
        if is_many and (times := self._all_epochs()):
            return take(times, rows, zeros("d", len(rows)))
        found = {}
        for row in sorted(rows):
            at = bisect_right(starts, row) - 1
            text, lines, file = self.blocks[at]
            if at != current:
                current, cells = at, text.split("\0")
            offset = row - starts[at]
            cell = cells[offset].strip()
            found[row] = self._seconds(cell, lines[offset], file) if cell else nan
        return array("d", gather(found, rows))

    def _all_epochs(self) -> "array[float] | None":
        times = array("d")
        for block in self.blocks:
            if not (seconds := self._epochs(block)):
                return None
            extend(times, seconds)
        return times

    def _epochs(self, block: TimeBlock) -> Sequence[float] | None:
        """A shortcut for a block of whole numbers."""
        text, count = block.text, len(block.lines)
        if block.file.is_compact or self._unit == "excel":
            return None
        if choice.compiles(count * 100e-9):
            times = zeros("d", count)
            cells = f"{text}\0".encode(errors="replace")
            return times if choice.compiled(read_epochs)(cells, times) else None
        if text.replace("\0", "").isdecimal():
            with suppress(ValueError):
                seconds = list(map(float, text.split("\0")))
                return seconds if max(seconds) < LARGEST_SECONDS else None
        return None

    def all(self) -> "array[float]":
        times = array("d")
        for block in self.blocks:
            text, lines, file = block
            if not file.has_times:
                raise DataError(
                    f"This needs times, and {file.bad.source} has no time column that cfrec "
                    "knows, though other files have. Give it one, named like theirs."
                )
            seconds = self._epochs(block)
            cells = () if seconds else map(str.strip, text.split("\0"))
            extend(times, seconds or list(map(self._seconds, cells, lines, repeat(file))))
        if not self._unit:
            self._refuse_day_numbers(times)
        return times

    def refuse_far_future(self, times: "array[float]") -> None:
        """Ages count from the newest time, so one slip such as 2204 would make all rows old.

        `times` end with this column's. Made-up times, or numbers that only give an order, are
        no slips: those are many, or run on from the rest.
        """
        horizon = datetime.now(UTC).timestamp() + _YEAR
        if max(times) <= horizon:
            return
        late = list(filter(horizon.__lt__, times))
        if 5 * len(late) > len(times) or min(late) < max(filter(horizon.__ge__, times)) + 5 * _YEAR:
            return
        starts = self._starts()
        for start, block in zip(starts, self.blocks):
            start += len(times) - starts[-1]
            own = times[start : start + len(block.lines)]
            if self._is_new(block) and max(own) > horizon:
                at = own.index(max(own))
                cell = quoted(block.text.split("\0")[at].strip())
                others = f", as {counted(len(late) - 1, 'other')} are," if late[2:] else ""
                raise DataError(
                    f"{block.file.bad.place(block.lines[at])}: the time {cell} is over a year from "
                    f"now{others} and would make all other rows look old. Correct or delete such "
                    f"rows; a new fit can also leave them out with {named('where', 'COLUMN<DATE')}."
                )

    def _is_new(self, block: TimeBlock) -> bool:
        return True

    def date_orders(self) -> list[str]:
        """The orders of day and month that the dates proved, if any parsed so far needed one."""
        return sorted(vars(self).get("_proofs", ()))

    def _starts(self) -> list[int]:
        return list(accumulate((len(block.lines) for block in self.blocks), initial=0))

    def _refuse_day_numbers(self, times: "array[float]") -> None:
        """Among real times too, as where a spreadsheet has saved one of several files."""
        first, last = _EXCEL_DAYS
        for start, block in zip(self._starts(), self.blocks):
            if times[start] < _EARLIEST_EPOCH:
                if all(first <= time <= last or time >= _EARLIEST_EPOCH for time in times):
                    raise _maybe_a_day_number(block.file.bad.place(block.lines[0]), times[start])
                return

    def seconds(self, cell: str, place: str) -> float:
        """Any time, read as those of this column are."""
        try:
            time = self._parse(cell, self._file.is_compact)
        except _UNREADABLE as error:
            raise self._refusal(error, cell, place, ".") from None
        if not self._unit and _EXCEL_DAYS[0] <= time <= _EXCEL_DAYS[1]:
            raise _maybe_a_day_number(place, time)
        return time

    def _seconds(self, cell: str, line: int, file: _File) -> float:
        try:
            return self._parse(cell, file.is_compact)
        except _UNREADABLE as error:
            remedy = f", or name another column with {named('time_col')}."
            raise self._refusal(error, cell, file.bad.place(line), remedy) from None

    def _refusal(self, error: Exception, cell: str, place: str, remedy: str) -> DataError:
        if isinstance(error, _AmbiguousOrder):
            others = either("mdy or ymd", "'mdy' or 'ymd'")
            advice = f"Say which with {named('date_order', 'dmy')}, {others}."
            if len(self._proofs) > 1:
                advice = (
                    f"The day comes first in {self._proofs['dmy']}, and the month in "
                    f"{self._proofs['mdy']}. No {named('date_order')} fits both: "
                    "write the dates alike."
                )
            return DataError(
                f"{place}: the date {quoted(cell)} can be read in several orders. {advice}"
            )
        if not cell:
            advice = f"Fill it in, or leave out such rows with {named('where', 'COLUMN!=')}."
            return DataError(f"{place}: the time is empty. {advice}")
        return DataError(
            f"{place}: cannot read the time {quoted(cell)}. Write times as epoch seconds or like "
            f"2024-01-31 18:30{remedy}"
        )

    @cached_property
    def _parse(self) -> Callable[[str, bool], float]:
        return lru_cache(1 << 16)(self._parse_cell)

    def _parse_cell(self, cell: str, compact: bool) -> float:
        if compact:
            return _utc(datetime.fromisoformat(f"{cell[:8]}T{cell[8:] or '00'}"))
        # fromisoformat would take the 30 of 18.30 for a fraction of a second.
        if (cell[4:5] == "-" and cell[13:14] != ".") or cell[8:9] == "T":
            with suppress(ValueError):
                return _utc(datetime.fromisoformat(cell))
        if not cell.isdecimal() and (match := _date_parts(cell)):
            return self._spelled(match)
        seconds = float(cell.replace(",", "."))
        if not isfinite(seconds) or abs(seconds) > 1e20:
            raise ValueError(cell)
        if self._unit == "excel" and seconds < _EARLIEST_EPOCH:
            return (seconds - _EXCEL_DAYS[0]) * 86400
        return in_seconds(seconds)

    def _spelled(self, match: re.Match[str]) -> float:
        first, second, third, hour, minute, seconds, half, sign, hours, minutes = match.groups("")
        if first.isdigit() and (len(first) == 4 or self._given_order == "ymd"):
            year, month, day = first, second, third
        elif first.isalpha() or second.isalpha():
            year, month, day = third, *sorted((first, second), key=str.isdigit)
        elif (self.order is None and int(first) != int(second)) or (
            not self._given_order and re.match(r"\d\d-\d\d-\d\d(?!\d)", match[0])
        ):
            raise _AmbiguousOrder
        else:
            year = third
            month, day = (second, first) if self.order == "dmy" else (first, second)
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        moment = datetime(
            century + int(year),
            int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1,
            int(day),
            int(hour) % 12 + 12 * (half[0] in "pP") if half else int(hour or 0),
            int(minute or 0),
        )
        zone = int(sign + "1") * (int(hours or 0) * 3600 + int(minutes or 0) * 60)
        return _utc(moment) + float(seconds.replace(",", ".") or 0) - zone

    @cached_property
    def order(self) -> str | None:
        """Day first or month first, if some number above 12 proves the one and none the other."""
        return self._given_order or (next(iter(self._proofs)) if len(self._proofs) == 1 else None)

    @cached_property
    def _proofs(self) -> dict[str, str]:
        """For each order, the place of the first date that can have no other."""
        start, day, month = r"(?:^|\0)[A-Za-z, \[]*", r"(1[3-9]|[23]\d)[-/. ]+", r"\d\d?[-/. ]+"
        places = {}
        for order, proof in (("dmy", start + day + month), ("mdy", start + month + day)):
            for text, lines, file in self.blocks:
                if found := re.search(proof, text):
                    places[order] = file.bad.place(lines[text.count("\0", 0, found.end())])
                    break
        return places


def _maybe_a_day_number(place: str, time: float) -> DataError:
    return DataError(
        f"{place}: the time {time:g} may be a spreadsheet's day number or epoch seconds. "
        f"Add {named('time_unit', 'excel')} or {named('time_unit', 'epoch')}."
    )


class _AmbiguousOrder(Exception):
    pass


_UNREADABLE = _AmbiguousOrder, ValueError, OverflowError


def _utc(moment: datetime) -> float:
    """A time without a zone is taken as UTC, so that results do not depend on the machine."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
