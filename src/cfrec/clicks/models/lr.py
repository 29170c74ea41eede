"""Logistic regression: score(x) = b + sum of w[i] x[i]."""

from cfrec.clicks.examples import Examples, entries
from cfrec.clicks.weights import Descent, Weights, step
from cfrec.jit.loops import loop, signed


@loop
def score(weights: Weights, rows: Examples, row: int) -> float:
    first, end = entries(rows, row)
    odds: float = weights.linear[len(weights.linear) - 1] + 0.0
    for i in range(first, end):
        odds += weights.linear[rows.features[i]] * rows.values[i]
    return odds


@loop
def learn(weights: Weights, descent: Descent, rows: Examples, row: int, slope: float) -> None:
    """`slope` is that of the loss against the score."""
    first, end = entries(rows, row)
    step(weights, descent, len(weights.linear) - 1, slope, 0.0)
    for i in range(first, end):
        step(weights, descent, signed(rows.features[i]), slope * rows.values[i], descent.penalty)
