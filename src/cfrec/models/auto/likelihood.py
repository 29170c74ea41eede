"""The loss that the weights minimise, as loops that both engines run.

A user with h hits among some candidates adds sqrt(h) times the mean of -ln p over those hits,
where p is the softmax of the candidates' scores.
"""

from math import exp, floor, log, sqrt
from typing import NamedTuple

from cfrec.jit.loops import Bytes, Doubles, Indexes, Singles, Wholes, entry, loop, signed


class Cases(NamedTuple):
    """For each user some rows of the trials, with at least one hit."""

    offsets: Wholes
    rows: Indexes
    features: Singles
    hits: Bytes
    fixed: Bytes  # flags the rows whose scores stay as they are
    scores: Doubles


class Slope(NamedTuple):
    """Sums over the cases. The weights end with a bias, whose feature is 1."""

    loss: Doubles  # one number
    gradient: Doubles
    hessian: Doubles  # its lower triangle, row after row
    mean: Doubles  # scratch, as the next is
    centred: Doubles


@entry
def score(
    features: Singles, rows: Indexes, fixed: Bytes, weights: Doubles, scores: Doubles
) -> None:
    for row in rows:
        if not fixed[row]:
            total = weights[len(weights) - 1]
            for value, weight in zip(_features_of(features, row, len(weights)), weights):
                total += value * weight
            scores[row] = total


@entry
def add_cases(cases: Cases, quantum: float, slope: Slope) -> None:
    """The Hessian comes from one row for each `quantum` of weight; from all, if that is 0."""
    scores, gradient, mean, width = cases.scores, slope.gradient, slope.mean, len(slope.mean)
    owed = 0.0
    for case in range(len(cases.offsets) - 1):
        rows = cases.rows[cases.offsets[case] : cases.offsets[case + 1]]
        highest, total, hits = scores[rows[0]], 0.0, 0
        for row in rows:
            highest = max(highest, scores[row])
        for row in rows:
            total += exp(scores[row] - highest)
            hits += cases.hits[row]
        log_total, weight = highest + log(total), sqrt(hits)
        for at in range(width):
            mean[at] = 0.0
        for row in rows:
            if cases.hits[row]:
                slope.loss[0] += (log_total - scores[row]) / weight
                _add(gradient, cases, row, -1 / weight)
            _add(mean, cases, row, exp(scores[row] - log_total))
        for at in range(width):
            gradient[at] += weight * mean[at]
        for row in rows:
            owed += weight * exp(scores[row] - log_total)
            if owed >= quantum:
                for at in range(width):
                    slope.centred[at] = -mean[at]
                _add(slope.centred, cases, row, 1.0)
                paid = floor(owed / quantum) * quantum if quantum else owed
                _add_square(slope.hessian, slope.centred, paid)
                owed -= paid


@loop
def _features_of(features: Singles, row: int, width: int) -> Singles:
    return features[signed(row) * (width - 1) : (signed(row) + 1) * (width - 1)]


@loop
def _add(totals: Doubles, cases: Cases, row: int, factor: float) -> None:
    if not cases.fixed[row]:
        for at, value in enumerate(_features_of(cases.features, row, len(totals))):
            totals[at] += factor * value
        totals[len(totals) - 1] += factor


@loop
def _add_square(triangle: Doubles, vector: Doubles, factor: float) -> None:
    start = 0
    for at, value in enumerate(vector):
        if value:
            scaled = factor * value
            for place, other in enumerate(vector[: at + 1], start):
                triangle[place] += scaled * other
        start += at + 1
