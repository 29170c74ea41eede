"""Working out what each column of a labelled log holds."""

import re
from collections.abc import Sequence
from itertools import pairwise
from operator import sub

from cfrec import progress
from cfrec.clicks.column import Column, bare
from cfrec.clicks.encoder import Field, Kind
from cfrec.clicks.fields import fields_of
from cfrec.clicks.leaks import tells_the_label
from cfrec.clicks.log import Log, is_unnamed
from cfrec.clicks.options import Roles
from cfrec.errors import DataError, UsageError, listed, named, quoted
from cfrec.reading import contents, vocabulary
from cfrec.reading.numbers import is_amount

_NAMES_IDS = r"(?i)(^|[\W_])id$|(?-i:[a-z]I[dD])$"
_NAMES_CODES = (
    r"(?i)(^|[\W_])(code|zip|city|region|country|category|brand|campaign|site|store)$"
    r"|^(zip|post|postal)code$"
)
_NAMES_TIMES = r"(?i)time|date|_at$|(^|_)ts$"
_DAY_NUMBER = r"[34]\d{4}([.,]\d+)?"  # a spreadsheet's, which the reader of times asks about
_SAMPLE = 500  # spellings


class Judge:
    """`named` has the column that each role has been given, or plainly has."""

    def __init__(self, log: Log, roles: Roles, label: Column) -> None:
        self._log, self._given = log, dict[str, list[Column]]()
        self._columns = [c for c in log.columns.values() if not (c is label or is_unnamed(c.name))]
        for option, names in roles.replace(label_col=None).changed().items():
            own = {"none": []}.get(names, [names]) if isinstance(names, str) else names
            self._given[option] = [log.named_by(option, name) for name in own]
            if label in self._given[option]:
                raise UsageError(f"{named(option)} names the label, {quoted(label.name)}.")
        self.named = {role: c for role in ("user", "item", "time") if (c := self._of(role))}

    def _of(self, role: str) -> Column | None:
        found = vocabulary.candidates(role, [column.name for column in self._columns])
        columns = self._given.get(f"{role}_col", [self._columns[at] for at in found])
        return columns[0] if len(columns) == 1 else None

    def _is(self, option: str, column: Column) -> bool:
        return column in self._given.get(option, ())

    def time_column(self) -> Column:
        timed = [column for column in self._columns if self._kind(column) == "hour"]
        if column := self.named.get("time") or (timed[0] if len(timed) == 1 else None):
            return column
        raise DataError(f"Name the column of times with {named('time_col')}. {self._log.shown()}")

    def fields(self, rows: Sequence[int], labels: bytes) -> list[Field]:
        """As these training rows give them."""
        fields, idle = [], []
        for column in (column for column in self._columns if not self._is("ignore_col", column)):
            counts, kind = column.counts(rows, labels), self._kind(column)
            blank = Field(column.name, kind, is_id=self._is_id(column))
            is_index = kind == "number" and _numbers_rows(column)
            own = [] if is_index else fields_of(blank, column, counts)
            is_trusted = not own or column.amounts or self._is("keep_col", column)
            if not is_trusted and tells_the_label(column, counts, kind == "number"):
                raise self._leak(column.name)
            if kind == "number" and own:
                _note_words_among_numbers(column)
            fields += own
            idle += [] if own else [column.name]
        if not fields:
            raise DataError(
                "There is nothing to learn from: beside the label, no column has values that "
                f"differ and come again. {self._log.shown()}"
            )
        if idle:
            progress.note(f"Left out {listed(idle)}, whose values never differ or hardly recur.")
        return fields

    def _leak(self, name: str) -> DataError:
        return DataError(
            f"{self._log.name}: the column {quoted(name)} gives the label away, as it alone tells "
            "which rows were clicked. If it is known only after the click, add "
            f"{named('ignore_col', name)}; if before, {named('keep_col', name)}."
        )

    def _is_id(self, column: Column) -> bool:
        is_given = self._is("text_col", column) or column in map(self.named.get, ("user", "item"))
        return is_given or bool(re.search(_NAMES_IDS, column.name))

    def _kind(self, column: Column) -> Kind:
        """Any time is "hour"."""
        if column.amounts:
            if len(set(column.words)) == 1 < len(column.words):
                return "number"
            offsets = column.codes.offsets
            return "list" if max(map(sub, offsets[1:], offsets), default=1) > 1 else "text"
        if self._is("time_col", column):
            return "hour"
        if self._is_id(column):
            return "text"
        words = column.words[:: len(column.words) // _SAMPLE + 1]
        sample = [word for word in words if word not in contents.GAPS]
        if sample and not re.search(_NAMES_CODES, column.name):
            if self._holds_times(column, sample):
                return "hour"
            amounts = sum(is_amount(bare(word)) for word in sample)
            if amounts > 0.8 * len(sample) and not any(re.match(r"0\d", word) for word in sample):
                return "number"
        return "list" if _holds_lists(column, sample) else "text"

    def _holds_times(self, column: Column, sample: list[str]) -> bool:
        held, is_named = contents.kind_of(sample), column is self.named.get("time")
        if held == contents.Kind.EPOCH:
            return is_named or bool(re.search(_NAMES_TIMES, column.name))
        are_days = is_named and all(re.fullmatch(_DAY_NUMBER, word) for word in sample)
        return are_days or held in (contents.Kind.DATES, contents.Kind.CLOCK)


def _holds_lists(column: Column, sample: list[str]) -> bool:
    """The parts of a list also stand alone or in many mixtures, unlike those of "Paris, Texas"."""
    text = "".join(sample)
    if "|" in text or (sample and all(word[0] + word[-1] == "[]" for word in sample)):
        return True
    if "," not in text and ";" not in text:
        return False
    parts = {part for own in column.lists if len(own) > 1 for part in own}
    alone = [own[0] for own in column.lists if len(own) == 1]
    return len(parts) < len(column.lists) - len(alone) or not parts.isdisjoint(alone)


def _numbers_rows(column: Column) -> bool:
    """Whether each row has a whole number of its own, and these rise or leave few gaps."""
    numbers = column.numbers
    if len(numbers) < max(len(column.codes.cells), 20) or not all(map(float.is_integer, numbers)):
        return False
    is_dense = max(numbers) - min(numbers) < 2 * len(numbers)
    return is_dense or all(a < b for a, b in pairwise(numbers))


def _note_words_among_numbers(column: Column) -> None:
    others = (word for word, x in zip(column.words, column.numbers) if x != x)
    if words := listed((word for word in others if word not in contents.GAPS), 3):
        progress.warn(f"{quoted(column.name)} holds numbers, but {words} can count only as text.")
