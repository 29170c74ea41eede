"""The options that every model has. A model adds its own in a subclass."""

from typing import Any, ClassVar

from cfrec.options import Options, option

_HALF_LIVES = (None, *(days * 86400 for days in (1000, 365, 90, 30, 7)))


def _half_lives(model: Any) -> tuple[int | None, ...]:
    return () if model.interactions.times is None else _HALF_LIVES


class Settings(Options):
    """What decides a model's scores. Durations are in seconds."""

    algo: ClassVar[str]
    # Options that leave `fit`'s result as it is. Any other is part of the cache key.
    after_fit: ClassVar[tuple[str, ...]] = ()
    # Options for which a fit with a larger value serves too.
    upper_limits: ClassVar[tuple[str, ...]] = ()
    uses_ratings: ClassVar[bool] = True
    uses_features: ClassVar[bool] = False
    uses_times: ClassVar[bool] = False  # where the data has them
    lists_seen: ClassVar[bool] = False  # always, as with include_seen
    is_tuned: ClassVar[bool] = True  # unless `tune` is told which models to try
    # Where tuning starts: values that do well on most data.
    tuning_start: ClassVar[tuple[tuple[str, Any], ...]] = ()

    binary: bool = option(False, None, "Count every rating as 1.")
    min_rating: float | None = option(
        None, "X", "Leave out lower ratings; they still count as seen."
    )
    half_life: float | None = option(
        None,
        "TIME",
        "Halve a weight for each such age, as in 90d.",
        low=1e-6,
        steps=_half_lives,
        turn=0,
    )
    window: float | None = option(
        None, "TIME", "Count popularity over the last TIME only, as in 7d.", low=1e-6
    )
    seed: int = option(0, "S", "Seeds all that is random.", low=0, high=2**63)

    @property
    def predicts_ratings(self) -> bool:
        return False

    @property
    def needs_times(self) -> bool:
        return self.half_life is not None or self.window is not None

    @property
    def least_liked(self) -> float | None:
        """A lower rating is seen, but no link. Only a model of ratings keeps dislikes."""
        return None if self.predicts_ratings else max(0.0, self.min_rating or 0.0)

    def in_effect(self, name: str) -> Any:
        """An option's value, also where that follows from others."""
        return getattr(self, name)

    def for_split(self, kind: str) -> "Settings":
        """For a test on rows that are held out in that way."""
        return self

    def fit_key(self, *ignored: str) -> str:
        """Equal for settings under which `fit` gives the same state."""
        names = (name for name in self.declared if name not in self.after_fit + ignored)
        return repr([self.algo, *((name, getattr(self, name)) for name in names)])

    def serves(self, other: "Settings") -> bool:
        """Whether a state that was fitted under these settings is right under `other` too."""
        return self.fit_key(*self.upper_limits) == other.fit_key(*self.upper_limits) and all(
            getattr(self, name) >= getattr(other, name) for name in self.upper_limits
        )
