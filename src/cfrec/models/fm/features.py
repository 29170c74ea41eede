"""Columns of text about users or items, as the features of a factorization machine."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from math import sqrt

import numpy as np

from cfrec.data.dataset import Columns
from cfrec.errors import DataError, quoted
from cfrec.models.fm.side import FeatureMatrix
from cfrec.reading.numbers import NumberReader

_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "#n/a"}
_CODE_COLUMN = r"(?i)zip|post|code|(^|[\W_])id$|(?-i:[a-z]I[dD])$"
_MOSTLY = 0.8
_BANDS = 8
_MOST_DEVIATIONS = 4

Entries = list[list[tuple[str, float]]]  # for each user or item, (feature, value) pairs


def encode(columns: Columns, size: int) -> tuple[FeatureMatrix, list[str]]:
    """The features of `size` users or items, and a label for each feature."""
    labels: list[str] = []
    groups: list[int] = []
    rows: list[list[tuple[int, float]]] = [[] for _ in range(size)]
    parts = (part for name, cells in sorted(columns.items()) for part in _parts(name, list(cells)))
    for group, entries in enumerate(parts):
        holders = Counter(label for row in entries for label, _ in row)
        # A feature with one holder says nothing that the holder's id does not.
        shared = sorted(label for label, count in holders.items() if count > 1)
        numbers = {label: len(labels) + at for at, label in enumerate(shared)}
        labels += shared
        groups += [group] * len(shared)
        for row, own in zip(rows, entries):
            row += [(numbers[label], value) for label, value in own if label in numbers]
    pairs = [pair for row in rows for pair in row]
    side = FeatureMatrix(
        np.cumsum([0, *map(len, rows)]),
        np.array([feature for feature, _ in pairs], np.int32),
        np.array([value for _, value in pairs], np.float64),
        np.array(groups, np.int32),
    )
    return side, labels


def _parts(name: str, cells: list[str]) -> Iterator[Entries]:
    """A numeric column gives its standard score and its band; any other gives its categories."""
    numbers = _numbers(name, cells)
    if not numbers:
        split = {
            cell: sorted(set(map(str.strip, re.split("[|;]", cell))) - {""}) for cell in set(cells)
        }
        yield [[(f"{name}={v}", 1 / sqrt(len(split[cell]))) for v in split[cell]] for cell in cells]
        return
    values = np.sort([numbers[cell] for cell in cells if cell in numbers])
    mean, spread = float(values.mean()), float(values.std()) or 1.0
    scores = {
        cell: max(-_MOST_DEVIATIONS, min(_MOST_DEVIATIONS, (value - mean) / spread))
        for cell, value in numbers.items()
    }
    yield [[(name, scores[cell])] if cell in scores else [] for cell in cells]
    starts = sorted(set(numbers.values()))
    if len(starts) > 3 * _BANDS:
        starts = sorted({float(values[len(values) * band // _BANDS]) for band in range(_BANDS)})
    names = [f"{name} from {start:.12g}" for start in starts]
    bands = {cell: names[bisect_right(starts, value) - 1] for cell, value in numbers.items()}
    yield [[(bands[cell], 1.0)] if cell in bands else [] for cell in cells]


def _numbers(name: str, cells: list[str]) -> dict[str, float]:
    """Each cell's number; nothing if the column holds categories or codes."""
    filled = sorted(cell for cell in set(cells) if cell.casefold() not in _MISSING)
    if re.search(_CODE_COLUMN, name) or any(re.match(r"0\d", cell) for cell in filled):
        return {}
    read = NumberReader(None, ",")
    numbers = {}
    for cell in filled:
        with suppress(ValueError):
            numbers[cell] = read(cell)
    if len(numbers) < len(filled):
        if len(numbers) < _MOSTLY * len(filled):
            return {}
        odd = next(cell for cell in filled if cell not in numbers)
        raise DataError(
            f"The feature {quoted(name)} holds numbers, but also {quoted(odd)}. Correct that cell; "
            f"or, if they are categories, end the column's name in _code."
        )
    read.settle(f"The feature {quoted(name)}", "Write its numbers with a decimal point only.")
    return numbers
