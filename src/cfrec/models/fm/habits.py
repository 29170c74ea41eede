"""Summaries of who rated what, whatever the rating, that centre the prior of the id features.

People choose what they rate, so these say much about an entity with few ratings.
"""

import numpy as np

from cfrec.models.fm.batches import Batch, sum_over_rows
from cfrec.models.learned.arrays import Floats, Ints

_POWER_ITERATIONS = 3
_DIRECTIONS_PER_FACTOR = 2
_ENTITIES_PER_DIRECTION = 20


def describe_habits(
    by_user: list[Batch],
    by_item: list[Batch],
    user_counts: Ints,
    item_counts: Ints,
    factors: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """For each side, a constant column, then uncorrelated columns, the strongest first, that
    span the log count and the leading singular vectors of the 0/1 matrix.

    Rank 0 gets the constant alone, which keeps it the plain bias model.
    """
    if factors == 0:
        return np.ones((len(user_counts), 1)), np.ones((len(item_counts), 1))
    fewest = min(np.count_nonzero(user_counts), np.count_nonzero(item_counts))
    directions = min(_DIRECTIONS_PER_FACTOR * factors, int(fewest) // _ENTITIES_PER_DIRECTION)
    user_scale = np.maximum(user_counts, 1)[:, None] ** -0.5
    item_scale = np.maximum(item_counts, 1)[:, None] ** -0.5
    item_axes: Floats = rng.standard_normal((len(item_counts), directions))
    for _ in range(_POWER_ITERATIONS):
        item_axes = np.linalg.qr(item_axes)[0]
        user_axes = user_scale * sum_over_rows(by_user, item_axes, len(user_counts))
        item_axes = sum_over_rows(by_item, user_scale * user_axes, len(item_counts))
    return _standardise(user_axes, user_counts), _standardise(item_scale * item_axes, item_counts)


def _standardise(axes: Floats, counts: Ints) -> Floats:
    """Whiten over the rated entities; the others get the average, zero."""
    rated = counts > 0
    columns = np.column_stack([np.log(counts[rated]), axes[rated]])
    columns -= columns.mean(axis=0)
    variances, directions = np.linalg.eigh(columns.T @ columns / len(columns))
    variances, directions = variances[::-1], directions[:, ::-1]
    varying = variances > 1e-9 * max(1.0, variances[0])
    habits = np.zeros((len(counts), 1 + np.count_nonzero(varying)))
    habits[:, 0] = 1
    habits[rated, 1:] = columns @ (directions[:, varying] / np.sqrt(variances[varying]))
    return habits
