"""A model that is trained once, and gives every item a score with numpy."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cfrec.data.arrays import Arrays, Lists, Row
from cfrec.errors import CfrecError, DataError, named
from cfrec.models.base import Compares, Demand, Model, Queries, Spread
from cfrec.models.learned import LearnedSettings
from cfrec.ranking import best, lowest_tie

Vector = NDArray[Any]
S = TypeVar("S", bound=LearnedSettings)


class Learned(Model[S], Compares):
    @abstractmethod
    def train(self) -> Arrays:
        """The state, as flat arrays."""

    @abstractmethod
    def scores(self, user: int | None, history: Row) -> Vector:
        """A new float64 array, with -inf for an item that the model cannot score."""

    @abstractmethod
    def similarities(self, kind: str, member: int) -> Vector:
        """A new array. Only what is above 0 is similar."""

    @abstractmethod
    def default_regularization(self) -> float | None:
        """The penalty that this data gets by default, for tuning to start from."""

    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        if not len(self.interactions):
            raise DataError(
                "There is nothing to learn from: every row is a dislike, "
                f"or under {named('min_rating')}."
            )
        try:
            return self.train()
        except FloatingPointError as error:
            raise DataError(
                f"Training did not stay finite ({error}). "
                f"Rescale the ratings, or raise {named('regularization')}."
            ) from error

    def top(self, queries: Queries, n: int) -> Lists:
        forbidden = self._unliked
        if queries.permitted:
            forbidden = forbidden | (np.frombuffer(queries.permitted, np.uint8) == 0)
        barred = np.flatnonzero(forbidden)

        def top(user: int | None, history: Row, blocked: Sequence[int]) -> Row:
            scores = self.scores(user, history)
            scores[as_numpy(blocked, np.intp)] = scores[barred] = -np.inf
            return _best(scores, n)

        users = queries.users or repeat(None)
        return Lists.of(map(top, users, self.histories(queries), queries.blocked))

    def similar(self, kind: str, members: Sequence[int], n: int) -> Lists:
        def nearest(member: int) -> Row:
            values = self.similarities(kind, member)
            values[(values <= 0) | (kind == "item" and self._unliked)] = values[member] = -np.inf
            return _best(values, n)

        return Lists.of(map(nearest, members))

    @cached_property
    def _unliked(self) -> Vector:
        """Training cannot tell the items that nobody liked from new ones, so they are flagged."""
        flags = np.zeros(len(self.interactions.items), bool)
        flags[self.interactions.unliked_items] = True
        return flags


def as_numpy(values: Sequence[Any], dtype: Any = None) -> Vector:
    return np.asarray(values[:], dtype)


def flat(values: Vector) -> Sequence[Any]:
    view: Sequence[Any] = np.ascontiguousarray(values).reshape(-1).data
    return view


def require_memory(needed: int, what: str, advice: str) -> None:
    if hasattr(os, "sysconf"):
        there = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if needed > 0.8 * there:
            raise CfrecError(
                f"{what} needs about {needed / 2**30:.1f} GB of memory, "
                f"and this machine has {there / 2**30:.1f} GB. {advice}"
            )


def _best(scores: Vector, n: int) -> Row:
    nth = float(np.partition(scores, -n)[-n]) if n < len(scores) else -np.inf
    items = np.flatnonzero(scores >= lowest_tie(nth) if nth > -np.inf else scores > nth)
    return best(dict(zip(items.tolist(), (scores[items] + 0.0).tolist())), n)
