"""Random draws for the Gibbs sampler."""

import numpy as np

from cfrec.models.learned.arrays import Floats

_ID_PRIOR_VARIANCE = 0.1
_SLOPE_PENALTY = 5.0
# With fewer systems than this, the calls of a vectorised substitution cost more than LAPACK.
_MANY_SYSTEMS = 48


def draw_gaussians(
    matrices: Floats, right_sides: Floats, noise: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mean of Normal(A^-1 b, (noise A)^-1) and a draw from it, for each A and b."""
    lower = np.linalg.cholesky(matrices)
    count, width = right_sides.shape
    jitter = rng.standard_normal((width, count)) / np.sqrt(noise)
    if count < _MANY_SYSTEMS:
        shaken = right_sides + np.einsum("njk,kn->nj", lower, jitter)
        solved = np.linalg.solve(matrices, np.stack([right_sides, shaken], axis=2))
        return solved[:, :, 0], solved[:, :, 1]
    lower = np.ascontiguousarray(lower.transpose(1, 2, 0))
    halfway = right_sides.T.copy()
    for row in range(width):
        halfway[row] -= np.einsum("kn,kn->n", lower[row, :row], halfway[:row])
        halfway[row] /= lower[row, row]
    both = np.stack([halfway, halfway + jitter])
    for row in reversed(range(width)):
        both[:, row] -= np.einsum("kn,skn->sn", lower[row + 1 :, row], both[:, row + 1 :])
        both[:, row] /= lower[row, row]
    return both[0].T, both[1].T


def draw_regression_prior(
    inputs: Floats, outputs: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draw (slopes, precision) of outputs ~ Normal(inputs @ slopes, precision^-1).

    The prior is the conjugate normal-Wishart.
    """
    count, width = outputs.shape
    gram = inputs.T @ inputs + _SLOPE_PENALTY * np.eye(inputs.shape[1])
    slopes = np.linalg.solve(gram, inputs.T @ outputs)
    residuals = outputs - inputs @ slopes
    scatter = residuals.T @ residuals + _SLOPE_PENALTY * slopes.T @ slopes
    scatter += (width + 1) * _ID_PRIOR_VARIANCE * np.eye(width)
    bartlett = np.tril(rng.standard_normal((width, width)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(count + width + 1 - np.arange(width))))
    root = np.linalg.solve(np.linalg.cholesky(scatter).T, bartlett)
    jitter = np.linalg.solve(np.linalg.cholesky(gram).T, rng.standard_normal(slopes.shape))
    return slopes + jitter @ np.linalg.inv(root), root @ root.T
