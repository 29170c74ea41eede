"""Inversion of a symmetric positive definite matrix, in place."""

from collections.abc import Callable

import numpy as np

from cfrec.models.learned.arrays import Floats

BLOCK = 256


def invert_in_place(matrix: Floats, tick: Callable[[], object]) -> None:
    """Read the lower triangle and leave the whole inverse; `tick` is called once a block.

    This is the blocked sweep operator. It takes the n^3 operations of a Cholesky inverse, nearly
    all in matrix products, whereas numpy's own inverse needs several float64 copies.
    """
    size = len(matrix)
    blocks = [slice(start, min(start + BLOCK, size)) for start in range(0, size, BLOCK)]
    for pivot in blocks:
        root_inverse = np.linalg.inv(np.linalg.cholesky(matrix[pivot, pivot].astype(np.float64)))
        whiten = root_inverse.astype(matrix.dtype)
        column = np.vstack([matrix[pivot, : pivot.start].T, matrix[pivot.start :, pivot]])
        column[pivot] = 0
        column = column @ whiten.T
        for rows in blocks:
            if rows != pivot:
                matrix[rows, : rows.stop] -= column[rows] @ column[: rows.stop].T
        column = column @ whiten
        matrix[pivot, : pivot.start] = column[: pivot.start].T
        matrix[pivot.stop :, pivot] = column[pivot.stop :]
        matrix[pivot, pivot] = -root_inverse.T @ root_inverse
        tick()
    for rows in blocks:
        matrix[rows, : rows.stop] *= -1
        matrix[: rows.start, rows] = matrix[rows, : rows.start].T
