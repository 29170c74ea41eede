"""Ranking metrics at n, as trec_eval defines them for yes-or-no relevance."""

from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import compress, count
from math import fsum, sqrt
from statistics import fmean
from typing import NamedTuple

from cfrec.ranking import ndcg

_Z = 1.959963984540054  # of a 95% interval
_FEWEST_FOR_AN_INTERVAL = 5


class ListScores(NamedTuple):
    precision: float  # P_n
    recall: float  # recall_n
    ndcg: float  # ndcg_cut_n
    map: float  # map_cut_n
    mrr: float  # recip_rank
    hit_rate: float  # success_n


def score_list(items: Sequence[int], relevant: Container[int], total: int, n: int) -> ListScores:
    """`total` counts the relevant items, also those that no model could have known."""
    return _scores(tuple(compress(count(1), map(relevant.__contains__, items))), total, n)


@lru_cache(1 << 16)
def _scores(ranks: tuple[int, ...], total: int, n: int) -> ListScores:
    if not ranks:
        return ListScores(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    return ListScores(
        precision=len(ranks) / n,
        recall=len(ranks) / total,
        ndcg=ndcg(ranks, total, n),
        map=fsum(hits / rank for hits, rank in enumerate(ranks, 1)) / total,
        mrr=1 / ranks[0],
        hit_rate=1.0,
    )


def margin(values: Sequence[float]) -> float | None:
    """Half the width of the 95% Student interval for the mean."""
    if len(values) < _FEWEST_FOR_AN_INTERVAL:
        return None
    centre, freedom = fmean(values), len(values) - 1
    # The quantile of t as a series in 1 / freedom; it is within 0.3% from five values on.
    quantile = (
        _Z
        + (_Z**3 + _Z) / (4 * freedom)
        + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
        + (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / (384 * freedom**3)
    )
    return quantile * sqrt(fsum((value - centre) ** 2 for value in values) / freedom / len(values))
