"""Times as epoch numbers, ISO 8601 or everyday dates. They are parsed only when needed."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from math import isfinite

from cfrec.data.arrays import extend
from cfrec.data.options import ReadOptions
from cfrec.data.records import BadLines
from cfrec.errors import DataError, quoted

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = (
    r"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"[-/., 月]+(\d{1,4})日?"
    r"(?:[T, ]+(?:at )?(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?)?"
    r" *(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?"
)
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{6})?"  # 20240131, 20240131235959
_LARGEST_SECONDS = 1e11  # the year 5138; in milliseconds, 1973
_EXCEL_DAYS = 25569, 73051  # 1970 and 2100


def looks_like_date(cell: str) -> bool:
    return bool(re.fullmatch(_DATE, cell))


def looks_like_epoch(cell: str) -> bool:
    return bool(re.fullmatch(rf"\d{{9,19}}(\.\d*)?|\d[.,]\d+[eE]\+?(0?[89]|1\d)|{_COMPACT}", cell))


class TimeColumn:
    """The cells of a time column, kept as one string a block until someone asks for them."""

    def __init__(self, bad: BadLines, options: ReadOptions) -> None:
        self._place = bad.place
        self._given_order, self._unit = options.date_order, options.time_unit
        self._blocks: list[str] = []
        self._lines: list[Sequence[int]] = []
        self._starts = [0]
        self._parse = lru_cache(1 << 16)(self._parse_cell)

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        self._blocks.append("\0".join(cells))
        self._lines.append(lines if isinstance(lines, range) else array("Q", lines))
        self._starts.append(self._starts[-1] + len(cells))

    def at(self, rows: Sequence[int]) -> list[float | None]:
        """The times of some rows, given in ascending order; None for an empty cell."""
        found = []
        current, cells = -1, [""]
        for row in rows:
            block = bisect_right(self._starts, row) - 1
            if block != current:
                current, cells = block, self._blocks[block].split("\0")
            offset = row - self._starts[block]
            cell = cells[offset].strip()
            found.append(self._seconds(cell, self._lines[block][offset]) if cell else None)
        return found

    def all(self) -> "array[float]":
        times = array("d")
        for text, lines in zip(self._blocks, self._lines):
            cells = text.split("\0")
            if text.replace("\0", "").isdecimal() and not self._compact and self._unit != "excel":
                with suppress(ValueError):
                    seconds = list(map(float, cells))
                    if max(seconds) < _LARGEST_SECONDS:
                        extend(times, seconds)
                        continue
            extend(times, list(map(self._seconds, map(str.strip, cells), lines)))
        if not self._unit and all(_EXCEL_DAYS[0] <= time <= _EXCEL_DAYS[1] for time in times):
            raise DataError(
                f"{self._place(self._lines[0][0])}: the time {times[0]:g} may be a spreadsheet's "
                "day number or epoch seconds. Add --time-unit excel or --time-unit epoch."
            )
        return times

    def _seconds(self, cell: str, line: int) -> float:
        try:
            return self._parse(cell)
        except _AmbiguousOrder:
            raise DataError(
                f"{self._place(line)}: the date {quoted(cell)} can be read in several orders. "
                "Say which with --date-order dmy, mdy or ymd."
            ) from None
        except (ValueError, OverflowError):
            raise DataError(
                f"{self._place(line)}: cannot read the time {quoted(cell)}. Write times as epoch "
                "seconds or like 2024-01-31 18:30, or name another column with --time-col."
            ) from None

    def _parse_cell(self, cell: str) -> float:
        if self._compact:
            return _utc(datetime.fromisoformat(f"{cell[:8]}T{cell[8:] or '00'}"))
        if cell[4:5] == "-":
            with suppress(ValueError):
                return _utc(datetime.fromisoformat(cell))
        if match := re.fullmatch(_DATE, cell):
            return self._spelled(match)
        seconds = float(cell.replace(",", "."))
        if not isfinite(seconds) or abs(seconds) > 1e20:
            raise ValueError(cell)
        if self._unit == "excel":
            return (seconds - _EXCEL_DAYS[0]) * 86400
        while abs(seconds) >= _LARGEST_SECONDS:  # milli-, micro- or nanoseconds
            seconds /= 1000
        return seconds

    def _spelled(self, match: re.Match[str]) -> float:
        first, second, third, hour, minute, seconds, half, sign, hours, minutes = match.groups("")
        if first.isdigit() and (len(first) == 4 or self._given_order == "ymd"):
            year, month, day = first, second, third
        elif first.isalpha() or second.isalpha():
            year, month, day = third, *sorted((first, second), key=str.isdigit)
        elif (self._order is None and int(first) != int(second)) or (
            not self._given_order and re.match(r"\d\d-\d\d-\d\d(?!\d)", match[0])
        ):
            raise _AmbiguousOrder
        else:
            year, month, day = (
                third,
                *((second, first) if self._order == "dmy" else (first, second)),
            )
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        moment = datetime(
            century + int(year),
            int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1,
            int(day),
            int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour or 0),
            int(minute or 0),
        )
        zone = int(sign + "1") * (int(hours or 0) * 3600 + int(minutes or 0) * 60)
        return _utc(moment) + float(seconds or 0) - zone

    @cached_property
    def _compact(self) -> bool:
        column = re.compile(rf"(?:[ \0]|{_COMPACT}(?!\d))*+")
        return all(map(column.fullmatch, self._blocks))

    @cached_property
    def _order(self) -> str | None:
        """Day first or month first, if some number above 12 proves the one and none the other."""
        if self._given_order:
            return self._given_order
        start, day, month = r"(?:^|\0)[A-Za-z, ]*", r"(1[3-9]|[23]\d)[-/. ]+", r"\d\d?[-/. ]+"
        proofs = {"dmy": start + day + month, "mdy": start + month + day}
        proven = [o for o, p in proofs.items() if any(re.search(p, b) for b in self._blocks)]
        return proven[0] if len(proven) == 1 else None


class _AmbiguousOrder(Exception):
    pass


def _utc(moment: datetime) -> float:
    """A time without a zone is taken as UTC, so that results do not depend on the machine."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
