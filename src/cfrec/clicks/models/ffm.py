"""The field-aware factorization machine (Juan and others, 2016).

Each feature i has a vector v[i, f] for each field f that it may meet, and

    score(x) = lr(x) + sum over i < j of <v[i, field(j)], v[j, field(i)]> x[i] x[j]
"""

from cfrec.clicks.examples import Examples, entries
from cfrec.clicks.models import lr
from cfrec.clicks.weights import Descent, Weights, step_lanes, vector_of
from cfrec.jit.lanes import LANES, load, spread, total
from cfrec.jit.loops import loop, signed


@loop
def _facing(weights: Weights, feature: int, other: int) -> int:
    """Where v[feature, field(other)] starts."""
    return vector_of(weights, feature) + signed(weights.field_of[other]) * weights.rank


@loop
def score(weights: Weights, rows: Examples, row: int) -> float:
    first, end = entries(rows, row)
    v, pairs = weights.vectors, spread(0.0)
    for k in range(0, weights.rank, LANES):
        for i in range(first, end):
            one, own = rows.features[i], spread(0.0)
            for j in range(i + 1, end):
                a, b = (
                    _facing(weights, one, rows.features[j]),
                    _facing(weights, rows.features[j], one),
                )
                own += load(v, a + k) * load(v, b + k) * rows.values[j]
            pairs += own * rows.values[i]
    return lr.score(weights, rows, row) + total(pairs)


@loop
def learn(weights: Weights, descent: Descent, rows: Examples, row: int, slope: float) -> None:
    lr.learn(weights, descent, rows, row, slope)
    first, end = entries(rows, row)
    for k in range(0, weights.rank, LANES):
        for i in range(first, end):
            one, own = rows.features[i], spread(slope * rows.values[i])
            for j in range(i + 1, end):
                other, scale = rows.features[j], own * rows.values[j]
                a, b = _facing(weights, one, other) + k, _facing(weights, other, one) + k
                at_a, at_b = load(weights.vectors, a), load(weights.vectors, b)
                step_lanes(weights, descent, a, at_b * scale)
                step_lanes(weights, descent, b, at_a * scale)
