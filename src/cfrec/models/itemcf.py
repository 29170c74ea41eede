"""ItemCF: what is similar to the user's own items.

For each item h of u, take the k items most similar to h. Then

    score(i) = sum of sim(h, i) * r(u, h) over the h whose k hold i
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import fsum

from cfrec.data.arrays import gather
from cfrec.models.base import Model, Query, Term
from cfrec.models.sums import all_items, sum_rows

# Rows as ready-made pairs are a third quicker to add, and ten times the size.
_MAX_READY_PAIRS = 400_000
_READY_FROM_DEGREE = 24


class ItemCF(Model):
    kind = "item"

    def scores(self, query: Query, n: int) -> dict[int, float]:
        ready = self._ready
        history = sorted(zip(query.items, self.history(query)))
        rows = [(rating, ready.get(item) or self._neighbours(item)) for item, rating in history]
        size, width = len(rows) * self.settings.k, len(self.interactions.items)
        return sum_rows(rows, size, width, self.weights.signed, query, n)

    def terms(self, query: Query, item: int) -> list[Term]:
        return [
            Term(own, similarity, rating, similarity * rating)
            for own, rating in zip(query.items, self.history(query))
            for neighbour, similarity in self._neighbours(own)
            if neighbour == item
        ]

    def rows_needed(self, users: Sequence[int]) -> Sequence[int]:
        if len(users) >= len(self.interactions.users):
            return range(len(self.interactions.items))
        return sorted(set().union(*map(self.interactions.by_user.__getitem__, users)))

    @cached_property
    def _ready(self) -> dict[int, Sequence[tuple[int, float]]]:
        return {}

    def _neighbours(self, item: int) -> Iterable[tuple[int, float]]:
        neighbours, similarities = self.similar("item", item, self.settings.k)
        if self.settings.normalize != "none" and similarities:
            scale = max(similarities) if self.settings.normalize == "max" else fsum(similarities)
            similarities = [similarity / (scale or 1) for similarity in similarities]
        holders = self.interactions.by_item.span(item)
        if (
            holders.stop - holders.start < _READY_FROM_DEGREE
            or len(self._ready) * len(neighbours) > _MAX_READY_PAIRS
        ):
            return zip(neighbours, similarities)
        shared_integers = gather(all_items(len(self.interactions.items)), neighbours)
        pairs = self._ready[item] = tuple(zip(shared_integers, similarities))
        return pairs
