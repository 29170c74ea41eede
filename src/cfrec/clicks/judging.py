"""Working out from the training rows what each column holds, and so which fields it gives."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise
from math import hypot, isqrt, sqrt
from operator import sub

from cfrec import progress
from cfrec.clicks.column import UNITS, Column, Counts
from cfrec.clicks.encoder import Field, Kind
from cfrec.clicks.log import Log, is_unnamed
from cfrec.clicks.options import Roles
from cfrec.errors import DataError, UsageError, listed, named, quoted
from cfrec.reading import contents, vocabulary
from cfrec.reading.numbers import is_amount

_NAMES_CODES = (
    r"(?i)(^|[\W_])(id|code|zip|city|region|country|category|brand|campaign|site|store)$"
    r"|(?-i:[a-z]I[dD])$|^(zip|post|postal)code$"
)
_SAMPLE = 500  # spellings
_RARE = 2  # a word in fewer rows has no feature of its own
_FEWEST_BANDS, _MOST_BANDS = 4, 32
_ENOUGH = 5  # rows with one value, for it to count as evidence


class Judge:
    """`named` has the column that each role has been given, or plainly has."""

    def __init__(self, log: Log, roles: Roles, label: Column) -> None:
        self._log, self._label = log, label
        self._given = {
            option: [
                log.named_by(option, name)
                for name in ([names] if isinstance(names, str) else names)
            ]
            for option, names in roles.changed().items()
            if option != "label_col"
        }
        for option in (option for option, columns in self._given.items() if label in columns):
            raise UsageError(f"{named(option)} names the label, {quoted(label.name)}.")
        self.named = {
            role: column for role in ("user", "item", "time") if (column := self._of(role))
        }

    def _of(self, role: str) -> Column | None:
        names = [name for name in self._log.columns if name != self._label.name]
        found = [self._log.columns[names[at]] for at in vocabulary.candidates(role, names)]
        found = self._given.get(f"{role}_col", found)
        return found[0] if len(found) == 1 else None

    def time_column(self) -> Column:
        timed = [
            c for c in self._log.columns.values() if c is not self._label and self.kind(c) == "hour"
        ]
        if column := self.named.get("time") or (timed[0] if len(timed) == 1 else None):
            return column
        raise DataError(f"Name the column of times with {named('time_col')}. {self._log.shown()}")

    def _is(self, option: str, column: Column) -> bool:
        return column in self._given.get(option, ())

    def fields(self, rows: Sequence[int], labels: bytes) -> list[Field]:
        fields, idle = [], []
        for column in self._log.columns.values():
            if column is self._label or self._is("ignore_col", column) or is_unnamed(column.name):
                continue
            counts, kind = column.counts(rows, labels), self.kind(column)
            own = (
                [] if kind == "number" and _numbers_rows(column) else _fields(column, kind, counts)
            )
            if own and not column.amounts and not self._is("keep_col", column):
                self._refuse_a_leak(column, kind, counts)
            fields += own
            idle += [] if own else [column.name]
        if not fields:
            raise DataError(
                "There is nothing to learn from: beside the label, no column has values that "
                f"differ and come again. {self._log.shown()}"
            )
        if idle:
            progress.note(
                f"Left out {listed(idle)}, whose values never differ or never come again."
            )
        return fields

    def kind(self, column: Column) -> Kind:
        """Any time is "hour"."""
        if column.amounts:
            if len(set(column.words)) == 1 < len(column.words):
                return "number"
            offsets = column.codes.offsets
            return "list" if max(map(sub, offsets[1:], offsets)) > 1 else "text"
        if self._is("time_col", column):
            return "hour"
        if self._is("text_col", column) or column in map(self.named.get, ("user", "item")):
            return "text"
        words = column.words[:: len(column.words) // _SAMPLE + 1]
        sample = [word for word in words if word not in contents.GAPS]
        if not re.search(_NAMES_CODES, column.name):
            held = contents.kind_of(sample)
            is_timely = column is self.named.get("time") or re.search(
                r"(?i)time|date|_at$|_?ts$", column.name
            )
            if held in (contents.Kind.DATES, contents.Kind.CLOCK) or (
                held == contents.Kind.EPOCH and is_timely
            ):
                return "hour"
            amounts = sum(is_amount(word.strip(UNITS)) for word in sample)
            if amounts > 0.8 * len(sample) and not any(re.match(r"0\d", word) for word in sample):
                return "number"
        text = "".join(sample)
        if "|" in text or (sample and all(word[0] + word[-1] == "[]" for word in sample)):
            return "list"
        if "," in text or ";" in text:  # a list's parts recur, unlike those of "Paris, France"
            parts = {part for own in column.lists for part in own}
            if len(parts) < len(column.lists) or not parts.isdisjoint(
                own[0] for own in column.lists if len(own) > 1 and own[0] in column.words[:_SAMPLE]
            ):
                return "list"
        return "text"

    def _refuse_a_leak(self, column: Column, kind: Kind, counts: Counts) -> None:
        clicks = sum(counts.clicked)
        fewer = min(clicks, sum(counts.shown) - clicks)
        shown = _by_word(column.words, counts.shown)
        clicked = _by_word(column.words, counts.clicked)
        groups = [(shown[word], clicked[word]) for word in shown if shown[word] >= _ENOUGH]
        groups.append(
            (shown.total() - sum(n for n, _ in groups), clicks - sum(n for _, n in groups))
        )
        is_leak = 100 * sum(min(yes, n - yes) for n, yes in groups) <= fewer
        if kind == "number" and not is_leak:
            yes = [x for x in compress(column.numbers, counts.clicked) if x == x]
            no = [x for x, n, k in zip(column.numbers, *counts) if n > k and x == x]
            is_leak = min(len(yes), len(no)) >= 2 * _ENOUGH and (
                max(no) < min(yes) or max(yes) < min(no)
            )
        if is_leak and fewer >= 2 * _ENOUGH:
            raise DataError(
                f"{self._log.name}: the column {quoted(column.name)} gives the label away, as it "
                "alone tells which rows were clicked. If it is known only after the click, add "
                f"{named('ignore_col', column.name)}; if before, {named('keep_col', column.name)}."
            )


def _fields(column: Column, kind: Kind, counts: Counts) -> list[Field]:
    """Only those that tell some rows from others."""
    name, shown = column.name, counts.shown
    if kind == "number":
        fields = list(_of_numbers(column, counts))
    elif kind == "list" and not column.amounts:
        words = (word for own in column.lists for word in own)
        sizes = (n for own, n in zip(column.lists, shown) for _ in own)
        fields = [_of_words(Field(name, kind), words, sizes)]
    else:
        views = [Field(name, kind), Field(name, "weekday")][: 1 + (kind == "hour")]
        fields = [_of_words(field, field.words_in(column), shown) for field in views]
    if column.amounts:  # a field may be missing from a row, which tells it from the others
        unit = hypot(
            *(
                x * sqrt(n / max(sum_, 1))
                for sum_ in [sum(shown)]
                for x, n in zip(column.amounts, shown)
            )
        )
        return [field._replace(unit=unit or 1.0) for field in fields if field.size > 1]
    return [field for field in fields if field.size + field.is_open > 2]


def _of_words(
    field: Field, words: Iterable[str], shown: Iterable[int], least: int = _RARE
) -> Field:
    counts = _by_word(words, shown).most_common()
    common = [word for word, count in counts if count >= least]
    return field._replace(words=common, is_open=len(common) < len(counts))


def _of_numbers(column: Column, counts: Counts) -> Iterator[Field]:
    """Bands of about equal counts, which no outlier moves. Whole numbers may be ids as well."""
    others = [n * (x != x) for x, n in zip(column.numbers, counts.shown)]
    amounts = sorted((x, n) for x, n in zip(column.numbers, counts.shown) if n and x == x)
    clicks, rows = sum(counts.clicked), sum(n for _, n in amounts)
    fewer = min(clicks, sum(counts.shown) - clicks)
    bands = max(_FEWEST_BANDS, min(isqrt(fewer) // 3, _MOST_BANDS))
    is_whole = all(x.is_integer() for x, _ in amounts)
    least = _RARE if is_whole and len(amounts) <= _MOST_BANDS else rows / bands
    starts: list[float] = []
    filled, last = least, None
    for number, count in amounts:
        if number != last and (filled >= least or count >= least):
            starts.append(number)
            filled = 0
        filled, last = filled + count, number
    yield _of_words(Field(column.name, "number", starts=starts), column.words, others)
    if is_whole and _MOST_BANDS < len(amounts) < rows / _ENOUGH and not column.amounts:
        yield _of_words(Field(column.name, "text"), column.words, counts.shown, _ENOUGH)


def _numbers_rows(column: Column) -> bool:
    """Whether each row has a whole number of its own, and these rise or leave few gaps."""
    numbers = column.numbers
    if len(numbers) < max(len(column.codes.cells), 20) or not all(map(float.is_integer, numbers)):
        return False
    return max(numbers) - min(numbers) < 2 * len(numbers) or all(
        a < b for a, b in pairwise(numbers)
    )


def _by_word(words: Iterable[str], counts: Iterable[int]) -> Counter[str]:
    totals: dict[str, int] = {}
    for word, count in zip(words, counts):
        if count:
            totals[word] = totals.get(word, 0) + count
    return Counter(totals)
