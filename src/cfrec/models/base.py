"""What every model is given, and what it gives back."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Generic, NamedTuple, Self, TypeVar

from cfrec.data.arrays import Arrays, Lists, Row, Rows, gather, stretches
from cfrec.data.dataset import Dataset
from cfrec.models.settings import Settings
from cfrec.models.weights import Weights

S = TypeVar("S", bound=Settings)
_NEIGHBOURS_AT_ONCE = 1 << 19


class Queries(NamedTuple):
    """A block of known users, or of visitors."""

    users: Sequence[int] | None  # None for visitors
    items: Rows  # each one's history
    blocked: Rows  # the items that each one's list must not hold
    permitted: bytes | None  # a flag for each item
    ratings: Sequence[float] = ()  # beside a visitor's items of today, which come first
    owner: int | None = None  # the user whom a visitor's other items belong to
    today: Sequence[int] = ()  # a visitor's items of today, in the order given


class Term(NamedTuple):
    """One part of a score. `because` is a user's index, an item's index, or words."""

    because: int | str
    similarity: float | None
    rating: float | None
    contribution: float


class Work(NamedTuple):
    """Work on many users or items that can be done in chunks, on any workers."""

    function: Callable[[Any, Sequence[Any]], Any]  # takes its owner and a chunk; can be pickled
    members: Sequence[Any]
    label: str
    unit: str
    rows_each: int  # the size of one member's result
    prepare: Callable[[], bool]  # builds what local workers share; true if they can be threads


class Demand(NamedTuple):
    """What a model is about to be asked."""

    users: Sequence[int] = ()  # lists for these
    liked: Sequence[int] = ()  # lists for visitors who have these items
    similar: tuple[str, Sequence[int], int] | None = None  # the arguments of `similar`
    everything: bool = False  # anything at all, as of a saved model
    again: bool = False  # the same will be asked again, under other settings


# Does a model's Work, and gives the chunks' results in order.
Spread = Callable[[Work], Iterable[Any]]


class Model(ABC, Generic[S]):
    explains_by = "item"  # whose indexes the terms of an explanation hold: "user" or "item"
    fits_in_parts = False  # whether `fit` is called for each demand, and may add to the state

    def __init__(self, data: Dataset, settings: S, state: Arrays) -> None:
        self.data, self.interactions, self.settings = data, data.interactions, settings
        self.state = state  # what `fit` last gave, here or in an earlier run; at first empty

    @classmethod
    def fitted(cls, data: Dataset, settings: S) -> Self:
        """For a model whose fit needs no workers."""
        model = cls(data, settings, {})
        model.state = model.fit(Demand(), lambda work: ())
        return model

    @abstractmethod
    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        """Work out the state. Model files, the cache and workers hold nothing else of a model."""

    @abstractmethod
    def top(self, queries: Queries, n: int) -> Lists:
        """For each query, the best n items that it allows, in the order of `ranking.best`."""

    @abstractmethod
    def terms(self, query: Queries, item: int) -> list[Term]:
        """The parts that add up to an item's score, for a block of one.

        A visitor's terms name items, whatever `explains_by` says.
        """

    def expect(self, demand: Demand) -> bool:
        """Build now what workers should share. True if they can be threads."""
        return False

    def histories(self, queries: Queries) -> Lists:
        """Each query's items, with r(u, i)."""
        return histories(self.weights, queries)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.interactions, self.settings)


def histories(weights: Weights, queries: Queries) -> Lists:
    count = len(queries.items.values)
    if queries.owner is not None:
        today, own = len(queries.ratings), dict(zip(*weights[queries.owner]))
        earlier = gather(own, queries.items.values[today:])
        values: Sequence[float] = array(
            "d", [*weights.of_visitors(queries.ratings, today), *earlier]
        )
    elif queries.users is None:
        values = weights.of_visitors(queries.ratings, count)
    else:
        values = weights.of_users(queries.users, count)
    return Lists(queries.items, values, ranked=False)


class Compares(ABC):
    """A model with its own idea of what is alike."""

    @abstractmethod
    def similar(self, kind: str, members: Sequence[int], n: int) -> Lists:
        """The n users, or items, most like each member."""

    def similar_among(self, items: Sequence[int], n: int, permitted: bytes) -> Lists:
        """The n flagged items most like each item: ever longer rows, until n of them are left."""
        rows: dict[int, Row] = dict.fromkeys(items, ((), ()))
        width, flagged = len(permitted), permitted.count(1)
        short, n = list(rows) if flagged else [], min(n, flagged)
        depth = min(2 * n * width // max(flagged, 1), width)
        while short:
            asked, short = short, []
            for part in stretches(len(asked), _NEIGHBOURS_AT_ONCE // depth + 1):
                for item, row in zip(asked[part], self.similar("item", asked[part], depth)):
                    rows[item] = sifted(row, permitted, n)
                    if len(rows[item][0]) < n and len(row[0]) == depth < width:
                        short.append(item)
            depth = min(4 * depth, width)
        return Lists.of(map(rows.__getitem__, items))


def sifted(row: Row, permitted: bytes, n: int) -> Row:
    """The first n of a row's items that are flagged."""
    flags = gather(permitted, row[0])
    return list(compress(row[0], flags))[:n], list(compress(row[1], flags))[:n]


class Predicts(ABC):
    """A model that can predict ratings, where its settings say so."""

    @abstractmethod
    def predict(self, users: Sequence[int], items: Sequence[int]) -> list[float]:
        """-1 stands for an unknown user or item."""
