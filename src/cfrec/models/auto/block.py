"""A block of queries, with their items weighed in each way that a signal may want."""

from array import array
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from cfrec.data.arrays import Lists, Rows, gather
from cfrec.data.interactions import Interactions
from cfrec.models.base import Queries, histories
from cfrec.models.timeline import Event, as_histories, faded, timelines
from cfrec.models.weights import Weights

_FADE = 0.85


class Block:
    def __init__(self, data: Interactions, weights: Weights, queries: Queries) -> None:
        self._data, self._weights, self.queries = data, weights, queries
        self.peers: Lists | None = None

    def history(self, kind: str) -> Lists:
        """`kind` is "plain", "liked" or "latest"."""
        found: Lists = getattr(self, f"_{kind}")
        return found

    def fading(self, fade: float) -> Lists:
        return as_histories(faded(events, fade) for events in self.timelines)

    @cached_property
    def timelines(self) -> list[list[Event]]:
        return list(timelines(self._data, self.queries))

    @cached_property
    def _plain(self) -> Lists:
        items = Rows.of(map(sorted, self.queries.items))
        return Lists(items, array("d", [1]) * len(items.values), ranked=False)

    @cached_property
    def _liked(self) -> Lists:
        rated = histories(self._weights, self.queries)
        return as_histories(dict(zip(items, percentiles(own))) for items, own in rated)

    @cached_property
    def _latest(self) -> Lists:
        return self.fading(_FADE)


def percentiles(ratings: Sequence[float]) -> Sequence[float]:
    """Where each stands among one user's, so that stars and play counts both serve."""
    below, shares = 0, {}
    for rating, count in sorted(Counter(ratings).items()):
        shares[rating] = (below + count / 2) / len(ratings)
        below += count
    return gather(shares, ratings)
