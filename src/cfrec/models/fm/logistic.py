"""The ranking objective at rank 0: logistic regression on liked / not liked.

    P(u has i) = sigmoid(w0 + b_u + b_i)    over every cell of the user-item matrix

An entity's gradient needs only its count and the spread of the other side's biases, so a
histogram of those stands in for the matrix.
"""

from collections.abc import Callable

import numpy as np

from cfrec.models.fm import FMSettings
from cfrec.models.fm.feature_prior import FeaturePrior
from cfrec.models.fm.machine import FactorizationMachine, FittedSide, assemble
from cfrec.models.fm.side import Examples, FeatureMatrix
from cfrec.models.learned.arrays import Floats, Ints

_BINS = 128
_ROWS_PER_CHUNK = 2048
# Newton's method overshoots where the sigmoid is flat.
_LONGEST_STEP = 1.0


class _SideSolver:
    def __init__(self, side: FeatureMatrix, owners: Ints) -> None:
        self.side = side
        self.counts = np.bincount(owners, minlength=side.size)
        self.rated = self.counts > 0
        self.prior = FeaturePrior(side, self.rated, 1)
        self.biases = np.log(np.maximum(self.counts, 1) / self.counts[self.rated].mean())

    def improve(self, offsets: Floats, regularization: float) -> None:
        sizes, edges = np.histogram(offsets, _BINS, (offsets.min() - 1e-3, offsets.max() + 1e-3))
        levels = np.histogram(offsets, edges, weights=offsets)[0] / np.maximum(sizes, 1)
        for start in range(0, self.side.size, _ROWS_PER_CHUNK):
            chunk = slice(start, start + _ROWS_PER_CHUNK)
            chances = (1 + np.tanh((self.biases[chunk, None] + levels) / 2)) / 2
            slope = self.counts[chunk] - (chances * sizes).sum(axis=1)
            slope -= regularization * (self.biases[chunk] - self.prior.centres[chunk, 0])
            curvature = (chances * (1 - chances) * sizes).sum(axis=1) + regularization
            self.biases[chunk] += np.clip(slope / curvature, -_LONGEST_STEP, _LONGEST_STEP)
        self.prior.refit(self.biases[:, None])
        self.biases[~self.rated] = self.prior.centres[~self.rated, 0]

    def fitted(self) -> FittedSide:
        return FittedSide(self.side, self.rated, self.biases[:, None], self.prior.parameters)


def fit_logistic(
    examples: Examples, settings: FMSettings, tick: Callable[[], object]
) -> FactorizationMachine:
    """Scores are log odds."""
    users, items, _, user_side, item_side = examples
    regularization = settings.regularization or 1.0
    user, item = _SideSolver(user_side, users), _SideSolver(item_side, items)
    cells = int(user.rated.sum()) * int(item.rated.sum())
    baseline = float(np.log(len(users) / (cells - len(users) + 1)))
    for _ in range(settings.passes):
        user.improve(baseline + item.biases[item.rated], regularization)
        item.improve(baseline + user.biases[user.rated], regularization)
        tick()
    return assemble(baseline, user.fitted(), item.fitted())
