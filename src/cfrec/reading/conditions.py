"""Whether a cell meets a `where`: as a number, a time or text, as the value is written."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from cfrec.data.arrays import gather
from cfrec.errors import DataError, UsageError, quoted
from cfrec.reading.columns import column_named
from cfrec.reading.contents import AMOUNTS, MARKERS, NO_VALUE, TIMES, Kind
from cfrec.reading.log import MOST_REMEMBERED
from cfrec.reading.numbers import DECIMAL_ADVICE, NumberReader, is_amount
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines
from cfrec.reading.rules import Comparison
from cfrec.reading.shapes import Shape
from cfrec.reading.times import TimeColumn, looks_like_date

FAILS, HOLDS, UNREADABLE = 0, 1, 2
_SIGNS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def condition_of(rule: Comparison, shape: Shape, options: ReadOptions, sep: str) -> "Condition":
    at = column_named(shape, "where", rule.column)
    if is_amount(rule.value):
        return _OnNumbers(rule, shape, at, NumberReader(options.decimal, sep))
    if looks_like_date(rule.value) and (rule.sign[0] in "<>" or shape.kind(at) != Kind.TEXT):
        return _OnTimes(rule, shape, at, options)
    if rule.sign[0] in "<>" and shape.kind(at) in (*AMOUNTS, *TIMES, Kind.PRICES):
        raise UsageError(
            f"{rule}: {shape.label(at)} holds {shape.kind(at)}, and {quoted(rule.value)} is "
            "neither a number nor a date such as 2024-01-31."
        )
    return Condition(rule, shape, at)


class Condition:
    """On text. An empty cell equals only the empty value, and is neither less nor more."""

    def __init__(self, rule: Comparison, shape: Shape, at: int) -> None:
        self.rule, self.at, self._source = rule, at, shape.source
        self._value: Any = rule.value
        worded = not all(map(is_amount, set(shape.column(at)) - NO_VALUE))
        self._empty = (MARKERS if worded else NO_VALUE - {"NA"}) - {rule.value} | {""}
        self._verdicts: dict[str, int] = {}

    def verdicts(self, cells: Sequence[str]) -> bytes:
        if len(self._verdicts) > MOST_REMEMBERED:
            self._verdicts.clear()
        self._verdicts |= {cell: self.verdict(cell) for cell in set(cells) - self._verdicts.keys()}
        return bytes(gather(self._verdicts, cells))

    def report(self, cell: str, bad: BadLines, line: int) -> None:
        """A cell whose verdict is UNREADABLE."""
        bad.report(line, f"{self.rule} compares numbers, and {quoted(cell.strip())} is not one")

    def finish(self) -> None:
        """Call after the last cell."""

    def verdict(self, cell: str) -> int:
        cell, compare = cell.strip(), _SIGNS[self.rule.sign]
        if cell in self._empty or not self.rule.value:
            same = cell in self._empty and not self.rule.value
            return self.rule.sign == ("=" if same else "!=")
        try:
            return compare(self._read(cell), self._value)
        except (ValueError, DataError):
            return UNREADABLE

    def _read(self, cell: str) -> Any:
        return cell


class _OnNumbers(Condition):
    def __init__(self, rule: Comparison, shape: Shape, at: int, numbers: NumberReader) -> None:
        super().__init__(rule, shape, at)
        self._empty, self._numbers = NO_VALUE, numbers
        own = NumberReader(None, ",")
        try:
            self._value = _exactly(rule.value, own)
        except ValueError as error:
            raise UsageError(f"{rule}: {error}.") from None
        own.settle(rule, "Write it with a decimal point, and no mark for thousands.")

    def finish(self) -> None:
        self._numbers.settle(self._source, DECIMAL_ADVICE)

    def _read(self, cell: str) -> Any:
        """A code such as 85123A is simply not equal to a number."""
        is_code = self.rule.sign in ("=", "!=") and not is_amount(cell)
        return cell if is_code else _exactly(cell, self._numbers)


def _exactly(text: str, read: NumberReader) -> float:
    """A float cannot tell long ids apart."""
    return int(text) if text.isdecimal() else read(text)


class _OnTimes(Condition):
    """A date without a clock time stands for the whole day."""

    def __init__(self, rule: Comparison, shape: Shape, at: int, options: ReadOptions) -> None:
        super().__init__(rule, shape, at)
        self._empty, self._options = NO_VALUE, options
        self._times = self._column_of([rule.value])
        self._value = self._times.seconds(rule.value, str(rule))
        self._by_day = self._value % 86400 == 0 and ":" not in rule.value

    def verdicts(self, cells: Sequence[str]) -> bytes:
        """Whether the day comes first is settled by the cells so far."""
        if not self._options.date_order:
            self._verdicts.clear()
        self._times = self._column_of(list(set(cells)))
        verdicts = super().verdicts(cells)
        self._options = self._options.replace(date_order=self._times.order)
        return verdicts

    def report(self, cell: str, bad: BadLines, line: int) -> None:
        self._times.seconds(cell.strip(), f"{bad.place(line)}, for {self.rule}")

    def _column_of(self, cells: list[str]) -> TimeColumn:
        column = TimeColumn(BadLines(self._source), self._options)
        column.add(cells, range(len(cells)))
        return column

    def _read(self, cell: str) -> Any:
        seconds = self._times.seconds(cell, "")
        return seconds // 86400 * 86400 if self._by_day else seconds
