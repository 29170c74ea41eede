"""The weighted sum of sparse rows that UserCF and ItemCF both come down to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import compress
from math import fsum

from cfrec.data.arrays import gather
from cfrec.models.base import Query
from cfrec.ranking import lowest_tie

WeightedRows = Iterable[tuple[float, Iterable[tuple[int, float]]]]


def sum_rows(
    rows: WeightedRows, size: int, width: int, signed: bool, query: Query, n: int
) -> dict[int, float]:
    """Sum weight * value by item, over rows that hold about `size` (item, value) pairs in all.

    Returns positive scores of items that the query allows; the best n are among them. The rows
    must come in a fixed order, as the last digit of a float sum depends on it.
    """
    if signed:
        scores = _exact_sums(rows)
    elif size * 3 < width:
        scores = _sparse_sums(rows)
    else:
        return _dense_sums(rows, width, query, n)
    for item in scores.keys() & query.blocked:
        del scores[item]
    if permitted := query.permitted:
        return {item: score for item, score in scores.items() if permitted[item] and score > 0}
    if min(scores.values(), default=1) > 0:
        return scores
    return {item: score for item, score in scores.items() if score > 0}


def _exact_sums(rows: WeightedRows) -> dict[int, float]:
    """Where terms can cancel, a running sum could leave 1e-17 in place of 0."""
    terms = defaultdict(list)
    for weight, row in rows:
        for item, value in row:
            terms[item].append(weight * value)
    return dict(zip(terms, map(fsum, terms.values())))


def _sparse_sums(rows: WeightedRows) -> dict[int, float]:
    scores: dict[int, float] = {}
    for weight, row in rows:
        for item, value in row:
            if item in scores:
                scores[item] += weight * value
            else:
                scores[item] = weight * value
    return scores


def _dense_sums(rows: WeightedRows, width: int, query: Query, n: int) -> dict[int, float]:
    scores = [0.0] * width
    for weight, row in rows:
        for item, value in row:
            scores[item] += weight * value
    for item in query.blocked:
        scores[item] = 0.0
    items = list(compress(all_items(width), scores))
    if query.permitted:
        items = list(compress(items, gather(query.permitted, items)))
    values = gather(scores, items)
    floor = lowest_tie(nlargest(n, values)[-1]) if len(values) > n else 0
    return {item: value for item, value in zip(items, values) if value >= floor}


@lru_cache(2)
def all_items(width: int) -> Sequence[int]:
    """`range(width)` with its integers made once."""
    return list(range(width))
