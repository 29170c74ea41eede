"""What FM and EASE share: training on first use, and a numpy score for every item."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfrec.data.arrays import Arrays
from cfrec.errors import CfrecError, DataError
from cfrec.models.base import Model, Query
from cfrec.neighbours.table import Row
from cfrec.ranking import best, lowest_tie

Vector = NDArray[Any]


class Learned(Model):
    @abstractmethod
    def train(self) -> Arrays:
        """The state, as flat arrays."""

    @abstractmethod
    def all_scores(self, query: Query) -> Vector:
        """A new float64 array, with -inf for an item that the model cannot score."""

    def scores(self, query: Query, n: int) -> dict[int, float]:
        scores = self.all_scores(query)
        scores[as_numpy(query.blocked, np.intp)] = scores[self.unliked] = -np.inf
        if query.permitted:
            scores[np.frombuffer(query.permitted, np.uint8) == 0] = -np.inf
        return _contenders(scores, n)

    def expect(self, users: Sequence[int]) -> None:
        self.state()

    def expect_similar(self, kind: str, members: Sequence[int], n: int) -> None:
        if len(members) > 1:  # or else each worker would train a model of its own
            self.state()

    def state(self) -> Arrays:
        return self._state or self._trained

    def has_news(self) -> bool:
        return "_trained" in vars(self)

    @cached_property
    def unliked(self) -> Vector:
        """Training cannot tell these items from new ones, so they are kept out of lists."""
        return as_numpy(self.interactions.unliked_items, np.intp)

    @cached_property
    def _trained(self) -> Arrays:
        if not len(self.interactions):
            raise DataError(
                "There is nothing to learn from: every row is a dislike, or under --min-rating."
            )
        try:
            return self.train()
        except FloatingPointError as error:
            raise DataError(
                f"Training did not stay finite ({error}). "
                "Rescale the ratings, or raise --regularization."
            ) from error


def nearest(similarities: Vector, itself: int, n: int) -> Row:
    similarities[similarities <= 0] = similarities[itself] = -np.inf
    return best(_contenders(similarities, n), n)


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


def _contenders(scores: Vector, n: int) -> dict[int, float]:
    nth = float(np.partition(scores, -n)[-n]) if n < len(scores) else -np.inf
    items = np.flatnonzero(scores >= lowest_tie(nth) if nth > -np.inf else scores > nth)
    return dict(zip(items.tolist(), (scores[items] + 0.0).tolist()))
