"""The one loop that trains every model, and the one that scores."""

from cfrec.clicks.examples import Examples
from cfrec.clicks.models import ffm, fm, lr, lsplm
from cfrec.clicks.weights import Descent, Weights, sigmoid, vector_of
from cfrec.jit.lanes import LANES, load, store
from cfrec.jit.loops import Bytes, Doubles, Indexes, Singles, entry, loop, signed

LR, FM, FFM, LSPLM = range(4)
RUN = 16  # rows that are visited together, as they are neighbours in memory
_SUREST = 25.0  # log odds; 12 digits still tell such a probability from 1


@loop
def _score(formula: int, weights: Weights, rows: Examples, row: int, sums: Singles) -> float:
    if formula == FM:
        return fm.score(weights, rows, row, sums)
    if formula == FFM:
        return ffm.score(weights, rows, row)
    if formula == LSPLM:
        return lsplm.score(weights, rows, row, sums)
    return lr.score(weights, rows, row)


@entry
def learn(
    formula: int,
    weights: Weights,
    descent: Descent,
    rows: Examples,
    labels: Bytes,
    runs: Indexes,
    sums: Singles,
) -> None:
    """A step against the log loss for each row of these runs."""
    for run in runs:
        for row in range(signed(run) * RUN, min(signed(run) * RUN + RUN, len(labels))):
            slope = sigmoid(_score(formula, weights, rows, row, sums)) - labels[row]
            if formula == FM:
                fm.learn(weights, descent, rows, row, sums, slope)
            elif formula == FFM:
                ffm.learn(weights, descent, rows, row, slope)
            elif formula == LSPLM:
                lsplm.learn(weights, descent, rows, row, sums, slope)
            else:
                lr.learn(weights, descent, rows, row, slope)


@entry
def predict(formula: int, weights: Weights, rows: Examples, sums: Singles, chances: Doubles) -> int:
    """Whether all the scores are numbers."""
    for row in range(len(chances)):
        score = _score(formula, weights, rows, row, sums)
        if score - score != 0:
            return False
        chances[row] = sigmoid(max(-_SUREST, min(score, _SUREST)))
    return True


@entry
def blend(values: Singles, others: Singles, share: float) -> None:
    """Moves the values that share of the way to the others."""
    for at in range(len(values)):
        values[at] += (others[at] - values[at]) * share


@entry
def average(weights: Weights, target: int, shares: Doubles) -> None:
    """Gives a feature the mean weights of those that follow it."""
    to = vector_of(weights, target)
    weights.linear[target] = 0
    for k in range(weights.width):
        weights.vectors[to + k] = 0
    for place in range(len(shares)):
        weights.linear[target] += weights.linear[target + 1 + place] * shares[place]
        at = vector_of(weights, target + 1 + place)
        for k in range(0, weights.width, LANES):
            part = load(weights.vectors, at + k) * shares[place]
            store(weights.vectors, to + k, load(weights.vectors, to + k) + part)


@entry
def are_finite(values: Singles) -> int:
    faults = 0
    for value in values:
        faults += value - value != 0
    return not faults
