"""ItemCF: what is similar to the user's own items.

For each item h of u, take the k items most similar to h. Then

    score(i) = sum of sim(h, i) * r(u, h) over the h whose k hold i
"""

from collections.abc import Sequence
from functools import cached_property
from math import fsum
from typing import TYPE_CHECKING

from cfrec.models.base import Model, Query, Term
from cfrec.models.sums import sum_rows
from cfrec.neighbours.table import Row

if TYPE_CHECKING:
    from cfrec.models.packed import PackedNeighbours


class ItemCF(Model):
    kind = "item"

    def scores(self, query: Query, n: int) -> dict[int, float]:
        ratings, size = self.history(query), len(query.items) * self.settings.k
        if self.in_bulk() and self._packed:
            shortlisted = self._packed.scores(ratings, size, query, n)
            if shortlisted is not None:
                return shortlisted
        history = sorted(zip(query.items, ratings))
        rows = [(rating, zip(*self._neighbours(item))) for item, rating in history]
        return sum_rows(rows, size, len(self.interactions.items), self.weights.signed, query, n)

    def terms(self, query: Query, item: int) -> list[Term]:
        return [
            Term(own, similarity, rating, similarity * rating)
            for own, rating in zip(query.items, self.history(query))
            for neighbour, similarity in zip(*self._neighbours(own))
            if neighbour == item
        ]

    def rows_needed(self, users: Sequence[int]) -> Sequence[int]:
        if len(users) >= len(self.interactions.users):
            return range(len(self.interactions.items))
        return sorted(set().union(*map(self.interactions.by_user.__getitem__, users)))

    def expect(self, users: Sequence[int]) -> None:
        super().expect(users)
        if self.in_bulk(len(users)):
            self._packed  # noqa: B018

    def _neighbours(self, item: int) -> Row:
        neighbours, similarities = self.similar("item", item, self.settings.k)
        if self.settings.normalize != "none" and similarities:
            scale = max(similarities) if self.settings.normalize == "max" else fsum(similarities)
            similarities = [similarity / (scale or 1) for similarity in similarities]
        return neighbours, similarities

    @cached_property
    def _packed(self) -> "PackedNeighbours | None":
        from cfrec.models.packed import PackedNeighbours
        from cfrec.models.shortlist import Lanes

        lanes = Lanes(self.interactions.by_item.lengths)
        if not lanes.worthwhile:
            return None
        # The lanes are scaled to the rows at hand.
        items = range(len(self.interactions.items))
        found = sorted(set(items).difference(self.axis("item").table.missing(items)))
        highest = max(
            (value for item in found for value in self._neighbours(item)[1][:1]), default=0
        )
        if highest < 1e-200:
            return None
        packed = PackedNeighbours(lanes, self._neighbours, highest)
        for item in found:
            packed.pack(item)
        return packed
