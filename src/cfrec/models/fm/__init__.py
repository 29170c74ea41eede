"""A second-order factorization machine over the user, the item and their features.

    score(x) = w0 + sum of w[f] x[f] + sum over pairs f < g of <v[f], v[g]> x[f] x[g]

Without features this is matrix factorization, and with no factors it is the linear model.
machine.py scores it, and training.py picks the solver.
"""

from typing import Any, Literal

from cfrec.errors import UsageError, named
from cfrec.models.learned import LearnedSettings
from cfrec.models.settings import Settings
from cfrec.options import option

_FACTORS = {"ranking": 64, "rating": 10}
_ITERATIONS = {"ranking": 15, "rating": 25}
_DEFAULTS = "Default: {ranking}, or {rating} for ratings."


def _ranks(model: Any) -> tuple[int | None, ...]:
    return (0, 5, None, 20, 32) if model.settings.predicts_ratings else (8, 16, 32, None, 128)


def _passes(model: Any) -> tuple[int | None, ...]:
    return (None, 60, 150) if model.settings.predicts_ratings else ()


class Shape(Settings):
    objective: Literal["ranking", "rating"] = option(
        "ranking", "", "Rank items, or predict ratings."
    )
    factors: int | None = option(
        None,
        "F",
        "The rank; 0 is the linear model. " + _DEFAULTS.format(**_FACTORS),
        low=0,
        high=1024,
        steps=_ranks,
    )
    iterations: int | None = option(
        None,
        "I",
        "Training passes. " + _DEFAULTS.format(**_ITERATIONS),
        low=1,
        high=100_000,
        steps=_passes,
    )


class FMSettings(LearnedSettings, Shape):
    algo = "fm"
    after_fit = ("window",)
    uses_features = True

    def check(self) -> None:
        for name in ("binary", "half_life", "min_rating") if self.predicts_ratings else ():
            if name in self.changed():
                raise UsageError(
                    f"{named('objective', 'rating')} predicts the ratings as they are: "
                    f"drop {named(name)}."
                )

    @property
    def predicts_ratings(self) -> bool:
        return self.objective == "rating"

    @property
    def rank(self) -> int:
        return _FACTORS[self.objective] if self.factors is None else self.factors

    @property
    def passes(self) -> int:
        return self.iterations or _ITERATIONS[self.objective]
