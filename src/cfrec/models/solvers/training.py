"""Training a factorization machine: the defaults, and which solver serves which objective."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from .als import confidences_from, default_regularization, fit_ranking
from .arrays import Floats, Ints, require_finite, strict_arithmetic
from .gibbs import fit_ratings
from .logistic import fit_logistic
from .machine import FactorizationMachine
from .side import Side

Objective: TypeAlias = Literal["ranking", "rating"]

DEFAULT_FACTORS = {"ranking": 64, "rating": 10}
DEFAULT_ITERATIONS = {"ranking": 15, "rating": 25}
_LOGISTIC_REGULARIZATION = 1.0


def fit_machine(
    users: Ints,
    items: Ints,
    ratings: Floats,
    user_side: Side,
    item_side: Side,
    objective: Objective = "ranking",
    *,
    factors: int | None = None,
    iterations: int | None = None,
    regularization: float | None = None,
    seed: int | None = None,
    tick: Callable[[], object] = lambda: None,
) -> FactorizationMachine:
    """Fit to distinct (user, item) pairs; None takes the objective's default.

    Raises FloatingPointError rather than return a model that is not finite.
    """
    factors = DEFAULT_FACTORS[objective] if factors is None else factors
    iterations = DEFAULT_ITERATIONS[objective] if iterations is None else iterations
    _check_settings(objective, factors, iterations, regularization)
    if len(users) == 0:
        raise ValueError("there are no interactions to learn from")
    require_finite(ratings, user_side.values, item_side.values)
    rng = np.random.default_rng(seed or 0)
    with strict_arithmetic():
        if objective == "rating":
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


def _check_settings(
    objective: Objective, factors: int, iterations: int, regularization: float | None
) -> None:
    if factors < 0:
        raise ValueError("factors must be 0 or more")
    if iterations < 1:
        raise ValueError("iterations must be 1 or more")
    if regularization is not None and not 0 <= regularization < np.inf:
        raise ValueError("regularization must be a finite number, 0 or more")
    if regularization == 0 and objective == "ranking":
        raise ValueError("regularization must be above 0 under the ranking objective")
