"""EASE: item-to-item weights B from one ridge regression, which solver.py has.

score(i) = sum of B[h, i] over the user's items h
"""

from cfrec.models.learned import LearnedSettings
from cfrec.options import option

DEFAULT_MAX_ITEMS = 10_000


class EASESettings(LearnedSettings):
    algo = "ease"
    after_fit = ("binary", "half_life", "window", "seed")
    uses_ratings = False

    max_items: int | None = option(
        None, "N", f"Model only the N most popular items. Default: {DEFAULT_MAX_ITEMS}.", low=1
    )
