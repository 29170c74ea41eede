"""The one order of results: score descending at 12 significant digits, then id."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import pairwise, starmap
from math import fsum, inf, log2
from operator import lt, sub

from cfrec.digits import twelve_digits
from cfrec.jit.loops import loop

# Two scores that differ by more than this fraction cannot be equal at 12 digits.
TIE_MARGIN = 2e-11


def id_key(name: str) -> tuple[bool, int, str]:
    """Whole numbers first, by value; then all other ids, by code point."""
    whole = name.isascii() and name.isdigit()
    return not whole, int(name) if whole else 0, name


def in_id_order(names: Iterable[str]) -> list[str]:
    """`sorted(names, key=id_key)`, without a tuple for each name."""
    ordered = list(names)
    are_whole = (digits := "".join(ordered)).isascii() and digits.isdigit() and all(ordered)
    if are_whole and all(starmap(lt, pairwise(map(int, ordered)))):
        return ordered
    ordered.sort()
    whole = sorted(filter(str.isascii, filter(str.isdigit, ordered)), key=int)
    if len(whole) in (0, len(ordered)):
        return whole or ordered
    return whole + [name for name in ordered if not (name.isdigit() and name.isascii())]


@loop
def rounded(score: float) -> int:
    """A number that orders scores as their 12 significant digits do."""
    if not 0 < abs(score) < inf:
        return 0
    digits, exponent = twelve_digits(abs(score))
    size = (exponent + 400) * 10**12 + digits
    return size if score > 0 else -size


@loop
def precedes(score: float, index: int, other_score: float, other: int) -> bool:
    """Indexes follow id order, so they break ties. Rounding is slow, and seldom decides."""
    if score < lowest_tie(other_score):
        return False
    if other_score < lowest_tie(score):
        return True
    if score == other_score or rounded(score) == rounded(other_score):
        return index < other
    return score > other_score


@loop
def lowest_tie(score: float) -> float:
    """No score below this one can tie with `score`."""
    return score - abs(score) * TIE_MARGIN


def ndcg(ranks: Sequence[int], relevant: int, n: int) -> float:
    """Of a list of n with hits at these ranks, from 1, if so many items are relevant."""
    return _gain(ranks) / _gain(range(1, min(relevant, n) + 1))


@lru_cache(1 << 12)
def _gain(ranks: Sequence[int]) -> float:
    return fsum(1 / log2(rank + 1) for rank in ranks)


def nth_largest(values: Collection[float], n: int) -> float:
    """Minus infinity if there are fewer than n."""
    if len(values) < n:
        return -inf
    return nlargest(n, values)[-1] if len(values) > 12 * n else sorted(values)[-n]


def best(scores: Mapping[int, float], n: int) -> tuple[list[int], list[float]]:
    """The best n indexes and their scores: the order of `precedes`, by the built-in sort."""
    score_of = scores.__getitem__
    if len(scores) > 2 * n + 30:
        floor = lowest_tie(nth_largest(scores.values(), n))
        indexes = [index for index, score in scores.items() if score >= floor]
    else:
        indexes = list(scores)
    if not indexes:
        return [], []
    indexes.sort()
    indexes.sort(key=score_of, reverse=True)
    values = list(map(score_of, indexes))
    margin = TIE_MARGIN * max(values[0], -values[-1])
    if min(filter(None, map(sub, values, values[1:])), default=inf) <= margin:
        tied: dict[float, float] = {}  # a score -> the largest that is the same at 12 digits
        for larger, smaller in pairwise(values):
            if 0 < larger - smaller <= margin and rounded(larger) == rounded(smaller):
                tied[smaller] = tied.get(larger, larger)
        indexes.sort()
        indexes.sort(key=lambda index: tied.get(score := score_of(index), score), reverse=True)
        values = list(map(score_of, indexes[:n]))
    return indexes[:n], values[:n]
