"""The arithmetic of similarities and scores, which both engines run. `Measure` explains it."""

from math import log1p, sqrt
from typing import Any, NamedTuple

from cfrec.jit.loops import loop

COSINE, ASYMMETRIC, JACCARD = range(3)
UNDAMPED, LOG, LINEAR = range(3)


class Formula(NamedTuple):
    kind: int
    alpha: float
    beta: float
    shrink: float
    damping: int
    min_overlap: int
    must_add: bool  # a neighbour needs a link that the member lacks


@loop
def cosine(overlap: float, degree: int, other: int, formula: Formula) -> float:
    return overlap / sqrt(degree * other)


@loop
def asymmetric(overlap: float, degree: int, other: int, formula: Formula) -> float:
    sizes: float = degree**formula.alpha * other**formula.beta
    return overlap / (sizes + formula.shrink)


@loop
def jaccard(overlap: float, degree: int, other: int, formula: Formula) -> float:
    return overlap / (degree + other - overlap + formula.shrink)


BY_KIND = cosine, asymmetric, jaccard


@loop
def similarity(overlap: float, degree: int, other: int, formula: Formula) -> float:
    """Of a member with `degree` links to a neighbour with `other`."""
    if formula.kind == COSINE:
        return cosine(overlap, degree, other, formula)
    if formula.kind == JACCARD:
        return jaccard(overlap, degree, other, formula)
    return asymmetric(overlap, degree, other, formula)


@loop
def link_weight(holders: int, formula: Formula) -> float:
    """What a shared link adds to a damped overlap."""
    holders = max(1, holders)
    return 1 / holders if formula.damping == LINEAR else 1 / log1p(holders)


@loop
def may_be_neighbour(shared: int, other: int, formula: Formula) -> bool:
    """For one that shares so many of its `other` links."""
    return formula.min_overlap <= shared <= other - formula.must_add


@loop
def add_row(totals: Any, items: Any, values: Any, weight: float) -> None:
    for item, value in zip(items, values):
        totals[item] += weight * value
