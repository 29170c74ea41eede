"""r(u, i): what one interaction counts for."""

from array import array
from collections.abc import Sequence
from itertools import chain
from math import log1p
from typing import Any

from cfrec.data.arrays import Row, Rows
from cfrec.data.interactions import Interactions
from cfrec.errors import UsageError, named
from cfrec.kernels.jobs import Flat
from cfrec.models.settings import Settings
from cfrec.options import option


def _weightings(model: Any) -> list[dict[str, bool]]:
    pairs = [(False, False), (True, False), (False, True)] if model.interactions.ratings else []
    return [{"binary": binary, "log_scale": log_scale} for binary, log_scale in pairs]


class ScaledSettings(Settings):
    """For a model whose scores grow with the ratings."""

    log_scale: bool = option(
        False, None, "Use ln(1 + rating), which suits play counts.", steps=_weightings
    )

    def check(self) -> None:
        if self.binary and self.log_scale:
            binary, log_scale = named("binary"), named("log_scale")
            raise UsageError(f"{binary} leaves nothing for {log_scale} to scale. Use one of them.")


class Weights:
    """Each user's items, with the rating, or 1, or ln(1 + rating). It halves every half-life."""

    def __init__(self, data: Interactions, settings: Settings) -> None:
        self._data, self._half_life = data, settings.half_life
        self._binary = settings.binary or not settings.uses_ratings
        self._log_scale = isinstance(settings, ScaledSettings) and settings.log_scale
        self._ratings = None if self._binary else data.trusted_ratings()
        self._changed: dict[int, Sequence[float]] = {}
        self._flat: Flat | None = None

    @property
    def holders(self) -> Rows:
        return self._data.by_item

    def __len__(self) -> int:
        return len(self._data.users)

    def __getitem__(self, user: int) -> Row:
        span = self._data.by_user.span(user)
        return self._data.by_user.values[span], self._changed.get(user) or self._of(user, span)

    def flat(self) -> Flat:
        if self._flat is None:
            changed = self._log_scale or self._half_life
            values = self.of_users(range(len(self)), len(self._data)) if changed else self._ratings
            self._flat = Flat.of(self._data.by_user, values)
        return self._flat

    def of_users(self, users: Sequence[int], count: int) -> Sequence[float]:
        """The `count` weights of these users, end to end."""
        if self._log_scale or self._half_life:
            return array("d", chain.from_iterable(self[user][1] for user in users))
        if self._ratings is None:
            return array("f", [1]) * count
        return self._data.by_user.take_beside(self._ratings, users)

    def of_visitors(self, ratings: Sequence[float], count: int) -> Sequence[float]:
        if self._binary or not ratings:
            return array("f", [1]) * count
        return array("d", map(log1p, ratings) if self._log_scale else ratings)

    def _of(self, user: int, span: slice) -> Sequence[float]:
        weights = [1.0] * (span.stop - span.start) if self._ratings is None else self._ratings[span]
        if self._log_scale:
            weights = list(map(log1p, weights))
        if self._half_life:
            newest = self._data.newest or 0
            ages = (newest - time for time in self._data.trusted_times()[span])
            weights = [w * 0.5 ** (age / self._half_life) for w, age in zip(weights, ages)]
        if self._log_scale or self._half_life:
            weights = self._changed[user] = array("d", weights)
        return weights
