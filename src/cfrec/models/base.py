"""What every model is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from cfrec.data.arrays import Arrays
from cfrec.data.dataset import Dataset
from cfrec.errors import UsageError
from cfrec.models.weights import Weights
from cfrec.neighbours.axis import Axis
from cfrec.neighbours.table import Row
from cfrec.settings import MEASURE_FIELDS, Settings

_BULK_FROM, _BULK_SHARE = 50, 0.02


class Query(NamedTuple):
    user: int | None  # None for a visitor
    items: Sequence[int]  # the history
    blocked: Sequence[int]  # items that this list must not hold
    permitted: bytes | None  # a flag for each item, the same for a whole batch
    ratings: Sequence[float] = ()  # a visitor's, if given


class Term(NamedTuple):
    """One part of a score. `because` is a user's index, an item's index, or words."""

    because: int | str
    similarity: float | None
    rating: float | None
    contribution: float


class Model(ABC):
    # Whose indexes the terms of an explanation hold: "user" or "item".
    explains_by = "item"
    # The settings that what `state` returns depends on.
    state_fields: tuple[str, ...] = (*MEASURE_FIELDS, "k")
    # The axis whose neighbour rows this model scores with, and keeps: "peer" or "item".
    kind: str | None = None

    def __init__(self, data: Dataset, settings: Settings, state: Arrays | None = None) -> None:
        """`state` comes from an earlier model of the same data."""
        self.data = data
        self.interactions = data.interactions
        self.settings = settings
        self._state = state
        self._axes: dict[str, Axis] = {}
        self._queries = 0

    @abstractmethod
    def scores(self, query: Query, n: int) -> Mapping[int, float]:
        """Exact scores of items that the query allows. The best n are among them."""

    @abstractmethod
    def terms(self, query: Query, item: int) -> list[Term]:
        """The parts that add up to one item's score."""

    def similar(self, kind: str, member: int, n: int) -> Row:
        ((neighbours, similarities),) = self.axis(kind).rows([member], n)
        return neighbours, self.sharpened(similarities)

    def predict(self, users: Sequence[int], items: Sequence[int]) -> list[float]:
        """Predicted ratings. -1 stands for an unknown user or item."""
        raise UsageError(
            "This model ranks items and does not predict ratings. "
            "Fit one with --algo fm --objective rating."
        )

    def default_regularization(self) -> float | None:
        """The penalty that this data gets by default, for tuning to start from."""
        return None

    def rows_needed(self, users: Sequence[int]) -> Sequence[int]:
        """The neighbour rows worth finding, and keeping, before these users are scored."""
        return ()

    def expect(self, users: Sequence[int]) -> None:
        """Build what scoring these users needs, before any workers are forked."""
        self.weights  # noqa: B018

    def expect_similar(self, kind: str, members: Sequence[int], n: int) -> None:
        """Likewise for listing the n most similar to each of these members."""
        axis = self.axis(kind)
        if unknown := members if n > axis.table.k else axis.table.missing(members):
            axis.search.expect(unknown)

    def state(self) -> Arrays:
        """What the model has worked out, for a model file or the cache."""
        return self.axis(self.kind).table.arrays() if self.kind else {}

    def has_news(self) -> bool:
        """Whether `state` holds more than the model started with."""
        return self.kind is not None and self.axis(self.kind).table.grew

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.interactions, self.settings)

    def in_bulk(self, queries: int = 1) -> bool:
        """Count queries; true once there are enough to repay packing the rows."""
        self._queries += queries
        enough = _BULK_SHARE * len(self.interactions.users) + _BULK_FROM
        return self._queries > enough

    def history(self, query: Query) -> Sequence[float]:
        """r(u, i) for each of the query's items."""
        if query.user is not None:
            return self.weights[query.user]
        return self.weights.of_visitor(query.ratings) or [1.0] * len(query.items)

    def axis(self, kind: str) -> Axis:
        if kind not in self._axes:
            stored = self._state if kind == self.kind else None
            self._axes[kind] = Axis(self.interactions, kind, self.settings, stored)
        return self._axes[kind]

    def sharpened(self, similarities: Sequence[float]) -> Sequence[float]:
        exponent = self.settings.exponent
        return similarities if exponent == 1 else [value**exponent for value in similarities]
