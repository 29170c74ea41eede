"""The fields that a column gives, from what its training rows hold."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import hypot, isqrt, sqrt

from cfrec.clicks.column import Column, Counts
from cfrec.clicks.encoder import Field

_RARE = 2  # a word in fewer rows has no feature of its own
_RARE_NUMBER, _MANY_NUMBERS = 5, 10  # with so many in so many rows each, numbers may be ids
_RECURRING = 0.05  # of the rows; fewer are a row id with some repeats
_FEWEST_BANDS, _MOST_BANDS = 4, 32


def fields_of(blank: Field, column: Column, counts: Counts) -> list[Field]:
    """Only those that tell some rows from others. `blank` has the column's kind."""
    shown = counts.shown
    if blank.kind == "number":
        fields = list(_of_numbers(blank, column, counts))
    elif blank.kind == "list" and not column.amounts:
        words = (word for own in column.lists for word in own)
        fields = [_of_words(blank, words, (n for own, n in zip(column.lists, shown) for _ in own))]
    else:
        views = [blank, blank._replace(kind="weekday")] if blank.kind == "hour" else [blank]
        fields = [_of_words(field, field.words_in(column), shown) for field in views]
    if not column.amounts:
        return [field for field in fields if field.size + field.is_open > 2]
    total = sum(shown) or 1
    unit = hypot(*(x * sqrt(n / total) for x, n in zip(column.amounts, shown))) or 1.0
    # Here a row may lack a field, so that even one value tells rows apart.
    return [field._replace(unit=unit) for field in fields if field.size > 1]


def _of_words(
    field: Field, words: Iterable[str], shown: Iterable[int], least: int = _RARE
) -> Field:
    counts = by_word(words, shown).most_common()
    common = [word for word, count in counts if count >= least]
    if sum(n for _, n in counts[: len(common)]) < _RECURRING * sum(n for _, n in counts):
        common = []
    return field._replace(words=common, is_open=len(common) < len(counts))


def _of_numbers(blank: Field, column: Column, counts: Counts) -> Iterator[Field]:
    """Bands of about equal counts, which no outlier moves. Whole numbers may be ids as well."""
    amounts = sorted((x, n) for x, n in zip(column.numbers, counts.shown) if n and x == x)
    is_whole, are_few = all(x.is_integer() for x, _ in amounts), len(amounts) <= _MOST_BANDS
    bands = max(_FEWEST_BANDS, min(isqrt(counts.fewer) // 3, _MOST_BANDS))
    least = _RARE if is_whole and are_few else sum(n for _, n in amounts) / bands
    starts: list[float] = []
    filled, last = least, None
    for number, count in amounts:
        if number != last and (filled >= least or count >= least):
            starts.append(number)
            filled = 0
        filled, last = filled + count, number
    others = (n * (x != x) for x, n in zip(column.numbers, counts.shown))
    yield _of_words(blank._replace(starts=starts), blank.words_in(column), others)
    if is_whole and not are_few and not column.amounts:
        ids = blank._replace(kind="text", is_id=True)
        ids = _of_words(ids, column.words, counts.shown, _RARE_NUMBER)
        if len(ids.words) >= _MANY_NUMBERS:
            yield ids


def by_word(words: Iterable[str], counts: Iterable[int]) -> Counter[str]:
    totals: dict[str, int] = {}
    for word, count in zip(words, counts):
        if count:
            totals[word] = totals.get(word, 0) + count
    return Counter(totals)
