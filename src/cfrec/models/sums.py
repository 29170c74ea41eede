"""The weighted sum of sparse rows that UserCF and ItemCF both come down to."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from math import ulp

from cfrec.data.arrays import gather
from cfrec.models.base import Query
from cfrec.ranking import lowest_tie, nth_largest

_LEAST_POSITIVE = ulp(0)
WeightedRows = Iterable[tuple[float, Iterable[tuple[int, float]]]]


def sum_rows(rows: WeightedRows, size: int, width: int, query: Query, n: int) -> dict[int, float]:
    """Sum weight * value by item, over rows that hold about `size` (item, value) pairs in all.

    Returns positive scores of items that the query allows; the best n are among them. The rows
    must come in a fixed order, as the last digit of a float sum depends on it.
    """
    if size * 3 > width:
        scores = [0.0] * width
        for weight, row in rows:
            for item, value in row:
                scores[item] += weight * value
        for item in query.blocked:
            scores[item] = 0.0
        items = list(compress(_all_items(width), scores))
        values = gather(scores, items)
    else:
        touched = _sparse_sums(rows)
        for item in query.blocked:
            touched.pop(item, None)
        items, values = list(touched), list(touched.values())
    if query.permitted:
        flags = gather(query.permitted, items)
        items, values = list(compress(items, flags)), list(compress(values, flags))
    floor = max(lowest_tie(nth_largest(values, n)), _LEAST_POSITIVE)
    return {item: value for item, value in zip(items, values) if value >= floor}


def _sparse_sums(rows: WeightedRows) -> dict[int, float]:
    scores: dict[int, float] = {}
    for weight, row in rows:
        for item, value in row:
            if item in scores:
                scores[item] += weight * value
            else:
                scores[item] = weight * value
    return scores


@lru_cache(2)
def _all_items(width: int) -> Sequence[int]:
    """`range(width)` with its integers made once."""
    return list(range(width))
