"""From cells to features. The encoder is saved with the model."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise, repeat
from math import floor, sqrt
from typing import Literal, NamedTuple

from cfrec.clicks.column import Column
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Codes, Examples, append, measure, place
from cfrec.data.arrays import view, zeros
from cfrec.errors import DataError, listed

Kind = Literal["text", "list", "number", "hour", "weekday"]
MAX_IN_A_ROW, MAX_ENTRIES = 2000, 1_000_000_000
_HOURS = tuple(map(str, range(24)))
_WEEKDAYS = "thu", "fri", "sat", "sun", "mon", "tue", "wed"  # from 1 January 1970
_LARGEST_AMOUNT = 5.0


class Field(NamedTuple):
    """One view of a column. Its features are "any other", each of `words`, and each band."""

    column: str
    kind: Kind
    words: Sequence[str] = ()  # the commonest first
    starts: Sequence[float] = ()  # of the bands of numbers; the first takes in all below it
    is_open: bool = False  # whether the training rows had other words too
    is_id: bool = False  # or else case plays no part
    unit: float = 1.0  # of the values that LIBFFM's format gives

    @property
    def size(self) -> int:
        return 1 + len(self.words) + len(self.starts)

    def words_in(self, column: Column) -> Sequence[str]:
        """For each spelling. Not for a list."""
        if self.kind == "hour":
            return [_HOURS[floor(t / 3600) % 24] if t == t else "" for t in column.times]
        if self.kind == "weekday":
            return [_WEEKDAYS[floor(t / 86400) % 7] if t == t else "" for t in column.times]
        return column.words if self.is_id else list(map(str.casefold, column.words))


class Part(NamedTuple):
    """One field of some rows."""

    codes: Codes
    rows: Sequence[int]
    meanings: Examples


class Encoder:
    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        *self.firsts, self.size = accumulate((field.size for field in fields), initial=0)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(field.column for field in self.fields))

    @cached_property
    def field_of(self) -> "array[int]":
        own = (array("I", [at]) * field.size for at, field in enumerate(self.fields))
        return array("I", b"".join(own))

    @cached_property
    def _features(self) -> list[dict[str, int]]:
        return [
            dict(zip(field.words, range(first + 1, self.size)))
            for field, first in zip(self.fields, self.firsts)
        ]

    def meanings(self, at: int, column: Column) -> Examples:
        """The features that each of a column's spellings has in one field."""
        field, other, find = self.fields[at], self.firsts[at], self._features[at].get
        count = len(column.spellings)
        if field.kind == "list" and not column.amounts:
            lists = [sorted(set(map(find, words, repeat(other)))) for words in column.lists]
            return Examples(
                array("q", accumulate(map(len, lists), initial=0)),
                array("I", chain.from_iterable(lists)),
                array("f", chain.from_iterable([1 / sqrt(len(own))] * len(own) for own in lists)),
            )
        features: Iterable[int] = map(find, field.words_in(column), repeat(other))
        values = array("f", [1]) * count
        if field.starts:
            band, starts = other + len(field.words), field.starts
            features = (
                band + bisect_right(starts, number, 1) if number == number else feature
                for number, feature in zip(column.numbers, features)
            )
        elif column.amounts:
            most = _LARGEST_AMOUNT
            values = array("f", (max(-most, min(x / field.unit, most)) for x in column.amounts))
        return Examples(array("q", range(count + 1)), array("I", features), values)

    def knows_none(self, at: int, meanings: Examples) -> bool:
        """Whether a field takes all these spellings for "any other"."""
        return self._unknown(at, meanings) == len(meanings.features)

    def unknown(self, at: int, meanings: Examples, words: Sequence[str]) -> str:
        """Some of the words that a field does not know, for a message. An empty one is none."""
        spans = zip(words, pairwise(meanings.offsets)) if self._unknown(at, meanings) else ()
        other, features = self.firsts[at], meanings.features
        return listed((word for word, (a, b) in spans if word and other in features[a:b]), 3)

    def _unknown(self, at: int, meanings: Examples) -> int:
        """An hour that the log lacks is still an hour, and a rare whole number has its band."""
        field = self.fields[at]
        is_second = at > 0 and self.fields[at - 1].column == field.column
        is_lenient = is_second or field.kind in ("hour", "weekday")
        return 0 if is_lenient else int(meanings.features.count(self.firsts[at]))

    def hint(self, at: int) -> str:
        field = self.fields[at]
        return "It takes numbers." if field.starts else f"It knows {listed(field.words, 12)}."


def assemble(parts: Sequence[Part]) -> Examples:
    """The rows of these parts side by side."""
    offsets = zeros("q", len(parts[0].rows) + 1)
    for part in parts:
        compiled(measure)(*part, offsets)
    if (longest := compiled(place)(offsets)) > MAX_IN_A_ROW:
        raise DataError(
            f"A row has {longest:,} values, and the limit is {MAX_IN_A_ROW:,}. Shorten its lists."
        )
    offsets.insert(0, 0)  # each start moves on to the row's end, which is the next one's start
    made = room_for(offsets, offsets.pop())
    for part in parts:
        compiled(append)(*part, made._replace(offsets=view(offsets)[1:]))
    return made


def room_for(offsets: "array[int]", entries: int) -> Examples:
    if entries > MAX_ENTRIES:
        raise DataError(
            f"The rows have {entries:,} features in all, counting a leaf of each tree, and the "
            f"limit is {MAX_ENTRIES:,}. Use fewer rows or columns."
        )
    return Examples(offsets, zeros("I", entries), zeros("f", entries))
