"""The one order of results: score descending at 12 significant digits, then id."""

from collections.abc import Collection, Iterable, Mapping
from heapq import nlargest
from math import inf
from operator import sub

# Two scores that differ by more than this fraction cannot be equal at 12 digits.
TIE_MARGIN = 2e-11


def id_key(name: str) -> tuple[bool, int, str]:
    """Whole numbers first, by value; then all other ids, by code point."""
    whole = name.isascii() and name.isdigit()
    return not whole, int(name) if whole else 0, name


def in_id_order(names: Iterable[str]) -> list[str]:
    """`sorted(names, key=id_key)`, without a tuple for each name."""
    ordered = sorted(names)
    whole = sorted(filter(str.isascii, filter(str.isdigit, ordered)), key=int)
    return whole + [name for name in ordered if not (name.isdigit() and name.isascii())]


def lowest_tie(score: float) -> float:
    """No score below this one can tie with `score`."""
    return score - abs(score) * TIE_MARGIN


def nth_largest(values: Collection[float], n: int) -> float:
    """Minus infinity if there are fewer than n."""
    if len(values) < n:
        return -inf
    return nlargest(n, values)[-1] if len(values) > 12 * n else sorted(values)[-n]


def best(scores: Mapping[int, float], n: int) -> tuple[list[int], list[float]]:
    """The best n indexes and their scores. Indexes follow id order, so they break ties."""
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
    # Rounding is slow, and changes the order only where unequal scores nearly meet.
    closest = min(filter(None, map(sub, values, values[1:])), default=inf)
    if closest <= TIE_MARGIN * max(values[0], -values[-1]):
        rounded = {value: float(f"{value:.12g}") for value in set(values)}
        indexes.sort()
        indexes.sort(key=lambda index: rounded[score_of(index)], reverse=True)
        values = list(map(score_of, indexes[:n]))
    return indexes[:n], values[:n]
