"""Training a factorization machine: which solver serves which objective."""

from collections.abc import Callable

from cfrec.models.fm import FMSettings
from cfrec.models.fm.als import fit_ranking
from cfrec.models.fm.gibbs import fit_ratings
from cfrec.models.fm.logistic import fit_logistic
from cfrec.models.fm.machine import FactorizationMachine
from cfrec.models.fm.side import Examples
from cfrec.models.learned.arrays import require_finite, strict_arithmetic


def fit_machine(
    examples: Examples, settings: FMSettings, tick: Callable[[], object]
) -> FactorizationMachine:
    """`tick` is called once a pass. Raises FloatingPointError if the model is not finite."""
    require_finite(examples.ratings, examples.user_side.values, examples.item_side.values)
    ranker = fit_ranking if settings.rank else fit_logistic
    with strict_arithmetic():
        return (fit_ratings if settings.predicts_ratings else ranker)(examples, settings, tick)
