"""r(u, i): what one interaction counts for."""

from array import array
from collections.abc import Sequence
from math import log1p

from cfrec.data.interactions import Interactions
from cfrec.settings import Settings


class Weights:
    """The rating; 1 with --binary; ln(1 + rating) with --log-scale. It halves every half-life."""

    def __init__(self, interactions: Interactions, settings: Settings) -> None:
        self._users = len(interactions.users)
        self._span = interactions.by_user.span
        self._ratings = None if settings.binary else interactions.trusted_ratings()
        self._binary, self._log_scale = settings.binary, settings.log_scale
        self._half_life = settings.half_life
        self._times = interactions.trusted_times() if settings.half_life else ()
        self._newest = interactions.newest or 0
        self._changed: dict[int, Sequence[float]] = {}

    def distinct(self, most: int) -> list[float] | None:
        """The different weights, ascending; None if there are over `most`."""
        found: set[float] = set()
        for user in range(self._users):
            found.update(self[user])
            if len(found) > most:
                return None
        return sorted(found)

    def of_visitor(self, ratings: Sequence[float]) -> Sequence[float]:
        if self._binary:
            return [1.0] * len(ratings)
        return list(map(log1p, ratings)) if self._log_scale else ratings

    def __getitem__(self, user: int) -> Sequence[float]:
        """The weights of a user's items, in the order of `by_user`."""
        if user in self._changed:
            return self._changed[user]
        span = self._span(user)
        weights = [1.0] * (span.stop - span.start) if self._ratings is None else self._ratings[span]
        if self._log_scale:
            weights = list(map(log1p, weights))
        if self._half_life:
            ages = (self._newest - time for time in self._times[span])
            weights = [w * 0.5 ** (age / self._half_life) for w, age in zip(weights, ages)]
        if self._log_scale or self._half_life:
            weights = self._changed[user] = array("d", weights)
        return weights
