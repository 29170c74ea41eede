"""The ranking objective: weighted least squares over the whole user-item matrix.

    loss = sum_{all u, i} (1 + c_ui) (y_ui - score(u, i))^2 + regularization * feature prior

y is 1 and c > 0 where there is an interaction, and both are 0 elsewhere, so the empty cells
reduce to one Gram matrix. Entities without interactions stay out of the sum. The two sides
alternate, each taking a few preconditioned conjugate-gradient steps from where it was.
"""

from collections.abc import Callable

import numpy as np

from cfrec.models.fm import FMSettings
from cfrec.models.fm.batches import Batch, batch_rows, batched_rows, with_padding_row
from cfrec.models.fm.feature_prior import FeaturePrior
from cfrec.models.fm.machine import FactorizationMachine, FittedSide, assemble
from cfrec.models.fm.side import Examples, FeatureMatrix
from cfrec.models.learned.arrays import Floats, Ints

_GRADIENT_STEPS = 2
_INITIAL_SPREAD = 0.01


class _SideSolver:
    def __init__(
        self, side: FeatureMatrix, batches: list[Batch], width: int, rng: np.random.Generator
    ) -> None:
        self.side, self.batches = side, batches
        self.rated = batched_rows(batches, side.size)
        self.prior = FeaturePrior(side, self.rated, width)
        self.blocks = rng.normal(0, _INITIAL_SPREAD, (side.size, width)).astype(np.float32)

    def empty_system(self, regularization: float) -> tuple[Floats, Floats]:
        """The normal equations of an entity of the other side that has no interactions."""
        design = self.blocks[self.rated].astype(np.float64)
        biases = design[:, 0].copy()
        design[:, 0] = 1
        return design.T @ design + regularization * np.eye(design.shape[1]), -biases @ design

    def improve(self, other: "_SideSolver", regularization: float) -> None:
        matrix, right_side = other.empty_system(regularization)
        table = with_padding_row(other.blocks)
        biases = table[:, 0].copy()
        table[:-1, 0] = 1
        # In this basis the shared matrix is the identity, which preconditions every system.
        root = np.linalg.cholesky(matrix)
        whiten = np.linalg.inv(root).T
        table = table @ whiten.astype(np.float32)
        shared = ((right_side + regularization * self.prior.centres) @ whiten).astype(np.float32)
        solutions = self.blocks @ root.astype(np.float32)
        for batch in self.batches:
            targets = 1 + batch.values * (1 - biases[batch.columns])
            design = table.take(batch.columns, axis=0)
            solutions[batch.rows] = _conjugate_gradient(
                design, batch.values, targets, shared[batch.rows], solutions[batch.rows]
            )
        self.blocks = solutions @ whiten.T.astype(np.float32)
        self.prior.refit(self.blocks)
        self.blocks[~self.rated] = self.prior.centres[~self.rated]

    def fitted(self) -> FittedSide:
        return FittedSide(self.side, self.rated, self.blocks, self.prior.parameters)


def _conjugate_gradient(
    design: Floats, weights: Floats, targets: Floats, shared: Floats, solution: Floats
) -> Floats:
    """Approach the solution of (I + D' diag(weights) D) x = D' targets + shared in each row."""

    def forward(vectors: Floats) -> Floats:
        return weights * (design @ vectors[:, :, None])[:, :, 0]

    def backward(amounts: Floats) -> Floats:
        return (amounts[:, None, :] @ design)[:, 0]

    def dot(left: Floats, right: Floats) -> Floats:
        # The small constant turns 0 / 0 at an exact solution into a step along zero.
        return np.asarray(np.einsum("nk,nk->n", left, right)[:, None] + 1e-20)

    residual = shared - solution + backward(targets - forward(solution))
    direction, size = residual, dot(residual, residual)
    for _ in range(_GRADIENT_STEPS):
        image = direction + backward(forward(direction))
        step = size / dot(direction, image)
        solution = solution + step * direction
        residual = residual - step * image
        previous_size, size = size, dot(residual, residual)
        direction = residual + size / previous_size * direction
    return solution


def _confidences(users: Ints, items: Ints, ratings: Floats) -> Floats:
    """c for each interaction: larger in sparser data, and for a rating of higher rank.

    Only the order of the ratings counts, so stars, play counts and negative numbers all work.
    """
    density = len(users) / (_distinct(users) * _distinct(items))
    _, levels, counts = np.unique(ratings, return_inverse=True, return_counts=True)
    quantiles = (np.cumsum(counts) - counts / 2) / len(ratings)
    return np.asarray(0.2 / np.sqrt(density) * (0.5 + quantiles[levels]))


def default_regularization(users: Ints, items: Ints, ratings: Floats) -> float:
    """The penalty removes the weighted matrix's singular values below it, so it follows the
    largest that noise would give; on tiny data it is capped to leave something to learn.
    """
    count = len(users)
    noise_edge = np.sqrt(count / _distinct(users)) + np.sqrt(count / _distinct(items))
    unweighted = min(0.55 * (noise_edge + 10), 0.14 * np.sqrt(count))
    return float(unweighted * np.sqrt(1 + _confidences(users, items, ratings).mean()))


def _distinct(indices: Ints) -> int:
    return int(np.count_nonzero(np.bincount(indices)))


def fit_ranking(
    examples: Examples, settings: FMSettings, tick: Callable[[], object]
) -> FactorizationMachine:
    users, items, ratings, user_side, item_side = examples
    regularization = settings.regularization or default_regularization(users, items, ratings)
    width, rng = settings.rank + 1, np.random.default_rng(settings.seed)
    confidences = _confidences(users, items, ratings).astype(np.float32)
    user = _SideSolver(user_side, batch_rows(users, items, confidences, width), width, rng)
    item = _SideSolver(item_side, batch_rows(items, users, confidences, width), width, rng)
    for _ in range(settings.passes):
        item.improve(user, regularization)
        user.improve(item, regularization)
        tick()
    matrix, right_side = item.empty_system(regularization)
    right_side = right_side + regularization * user.prior.centres[user.rated].mean(axis=0)
    return assemble(
        0.0,
        user.fitted(),
        item.fitted(),
        visitor_system=np.column_stack([matrix, right_side]),
        visitor_confidence=(float(confidences.mean()),),
    )
