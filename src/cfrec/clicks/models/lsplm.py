"""The piecewise linear model LS-PLM (Gai and others, 2017): a soft choice among regressions.

    p(x) = sum over the pieces m of softmax(u[m] x) sigmoid(b + w[m] x)

A feature's vector holds its u for each piece, and then its w. b is the log odds of the base rate.
"""

from math import exp, log

from cfrec.clicks.examples import Examples, entries
from cfrec.clicks.weights import Descent, Weights, sigmoid, step_lanes, vector_of
from cfrec.jit.lanes import LANES, load, spread, store
from cfrec.jit.loops import Singles, loop

_TINY = 1e-12  # keeps the odds finite


@loop
def score(weights: Weights, rows: Examples, row: int, sums: Singles) -> float:
    """Leaves in `sums` the score's gradient against each u[m] x and w[m] x, for `learn`."""
    first, end = entries(rows, row)
    for k in range(0, weights.width, LANES):
        own = spread(0.0)
        for i in range(first, end):
            own += load(weights.vectors, vector_of(weights, rows.features[i]) + k) * rows.values[i]
        store(sums, k, own)
    pieces, bias, top = weights.rank, weights.linear[len(weights.linear) - 1], sums[0]
    for m in range(pieces):
        top = max(top, sums[m])
    yes = no = _TINY
    for m in range(pieces):
        share, chance = exp(sums[m] - top), sigmoid(bias + sums[pieces + m])
        yes, no = yes + share * chance, no + share * (1 - chance)
        sums[m], sums[pieces + m] = share, chance
    for_yes, for_no = 1 / yes, 1 / no
    for m in range(pieces):
        share, chance = sums[m], sums[pieces + m]
        sums[m] = share * (chance * for_yes - (1 - chance) * for_no)
        sums[pieces + m] = share * chance * (1 - chance) * (for_yes + for_no)
    return log(yes / no)


@loop
def learn(
    weights: Weights, descent: Descent, rows: Examples, row: int, sums: Singles, slope: float
) -> None:
    first, end = entries(rows, row)
    for i in range(first, end):
        at = vector_of(weights, rows.features[i])
        for k in range(0, weights.width, LANES):
            step_lanes(weights, descent, at + k, load(sums, k) * (slope * rows.values[i]))
