"""The average of many sampled machines, kept at a bounded rank."""

import numpy as np

from cfrec.models.learned.arrays import Floats

_PENDING_PER_KEPT = 3


class PosteriorMean:
    """Biases average directly. Products do not: sum_s P_s Q_s' = [P_1 P_2 ...] [Q_1 Q_2 ...]',
    whose width grows with each sample, so it is cut back to its leading singular directions.

    Rows of the left matrix past `user_count` are feature parameters. They go through the same
    linear maps, which keeps a score's breakdown additive, but do not choose the directions.
    """

    def __init__(self, user_count: int, rank: int) -> None:
        self._user_count, self._rank = user_count, rank
        self._samples = 0
        self._left_biases: Floats = np.zeros(1)
        self._right_biases: Floats = np.zeros(1)
        self._left: list[Floats] = []
        self._right: list[Floats] = []

    def add(self, left: Floats, right: Floats) -> None:
        self._samples += 1
        self._left_biases = self._left_biases + left[:, 0]
        self._right_biases = self._right_biases + right[:, 0]
        self._left.append(left[:, 1:].copy())
        self._right.append(right[:, 1:].copy())
        if sum(part.shape[1] for part in self._left) >= _PENDING_PER_KEPT * self._rank:
            self._compress()

    def result(self, scale: float) -> tuple[Floats, Floats]:
        """Left and right blocks whose scores are `scale` times the average score."""
        self._compress()
        share = scale / self._samples
        return (
            np.column_stack([self._left_biases * share, self._left[0] * np.sqrt(share)]),
            np.column_stack([self._right_biases * share, self._right[0] * np.sqrt(share)]),
        )

    def _compress(self) -> None:
        left, right = np.hstack(self._left), np.hstack(self._right)
        if left.shape[1] > self._rank:
            left_root, right_root = _gram_root(left[: self._user_count]), _gram_root(right)
            core = left_root.T @ right_root
            squares, axes = np.linalg.eigh(core.T @ core)
            squares, axes = squares[::-1][: self._rank], axes[:, ::-1][:, : self._rank]
            singular = np.sqrt(np.maximum(squares, 1e-12 * squares[0]))
            left = left @ (right_root @ axes / singular**0.5)
            right = right @ (left_root @ (core @ axes) / singular**1.5)
        self._left, self._right = [left], [right]


def _gram_root(matrix: Floats) -> Floats:
    gram = matrix.T @ matrix
    # The Gram matrix is singular when there are fewer entities than columns.
    gram += (1e-10 * gram.trace() + 1e-30) * np.eye(len(gram))
    return np.linalg.cholesky(gram)
