"""The factorization machine (Rendle, 2010): each feature i has a vector v[i], and

    score(x) = lr(x) + sum over i < j of <v[i], v[j]> x[i] x[j]

The pairs take linear time, as each feature meets the sum of those before it.
"""

from cfrec.clicks.examples import Examples, entries
from cfrec.clicks.models import lr
from cfrec.clicks.weights import Descent, Weights, step_lanes, vector_of
from cfrec.jit.lanes import LANES, load, spread, store, total
from cfrec.jit.loops import Singles, loop


@loop
def score(weights: Weights, rows: Examples, row: int, sums: Singles) -> float:
    """Leaves the sum of v[i] x[i] in `sums`, for `learn`."""
    first, end = entries(rows, row)
    pairs = spread(0.0)
    for k in range(0, weights.rank, LANES):
        before = spread(0.0)
        for i in range(first, end):
            own = load(weights.vectors, vector_of(weights, rows.features[i]) + k) * rows.values[i]
            pairs += own * before
            before += own
        store(sums, k, before)
    return lr.score(weights, rows, row) + total(pairs)


@loop
def learn(
    weights: Weights, descent: Descent, rows: Examples, row: int, sums: Singles, slope: float
) -> None:
    lr.learn(weights, descent, rows, row, slope)
    first, end = entries(rows, row)
    for i in range(first, end):
        at, x = vector_of(weights, rows.features[i]), rows.values[i]
        for k in range(0, weights.rank, LANES):
            others = load(sums, k) - load(weights.vectors, at + k) * x
            step_lanes(weights, descent, at + k, others * (slope * x))
