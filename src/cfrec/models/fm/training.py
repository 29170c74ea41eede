"""Training a factorization machine: which solver serves which objective."""

from collections.abc import Callable

import numpy as np

from cfrec.models.fm import FMSettings
from cfrec.models.fm.als import confidences_from, default_regularization, fit_ranking
from cfrec.models.fm.gibbs import fit_ratings
from cfrec.models.fm.logistic import fit_logistic
from cfrec.models.fm.machine import FactorizationMachine
from cfrec.models.fm.side import FeatureMatrix
from cfrec.models.learned.arrays import Floats, Ints, require_finite, strict_arithmetic

_LOGISTIC_REGULARIZATION = 1.0


def fit_machine(
    users: Ints,
    items: Ints,
    ratings: Floats,
    user_side: FeatureMatrix,
    item_side: FeatureMatrix,
    settings: FMSettings,
    tick: Callable[[], object],
) -> FactorizationMachine:
    """Fit to distinct (user, item) pairs. Raises FloatingPointError if the model is not finite."""
    factors, iterations, regularization = settings.rank, settings.passes, settings.regularization
    require_finite(ratings, user_side.values, item_side.values)
    rng = np.random.default_rng(settings.seed)
    with strict_arithmetic():
        if settings.predicts_ratings:
            solver, targets, default = fit_ratings, ratings, 0.0
        elif factors > 0:
            solver, targets = fit_ranking, confidences_from(users, items, ratings)
            default = default_regularization(users, items, targets)
        else:
            return fit_logistic(
                users,
                items,
                user_side,
                item_side,
                iterations=iterations,
                regularization=regularization or _LOGISTIC_REGULARIZATION,
                tick=tick,
            )
        return solver(
            users,
            items,
            targets,
            user_side,
            item_side,
            factors=factors,
            iterations=iterations,
            regularization=regularization or default,
            rng=rng,
            tick=tick,
        )
