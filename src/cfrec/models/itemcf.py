"""ItemCF: what is similar to the user's own items.

For each item h of u, take the k items most similar to h. Then

    score(i) = sum of sim(h, i) * r(u, h) over the h whose k hold i
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import starmap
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
        history = dict(sorted(zip(query.items, ratings)))
        rows = zip(history.values(), starmap(zip, self._neighbours(history)))
        return sum_rows(rows, size, len(self.interactions.items), query, n)

    def terms(self, query: Query, item: int) -> list[Term]:
        history = zip(query.items, self.history(query), self._neighbours(query.items))
        return [
            Term(own, similarity, rating, similarity * rating)
            for own, rating, row in history
            for neighbour, similarity in zip(*row)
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

    def _neighbours(self, items: Iterable[int]) -> list[Row]:
        rows = self.axis("item").rows(items, self.settings.k)
        if self.settings.exponent == 1 and self.settings.normalize == "none":
            return rows
        return [(neighbours, self._normalized(self.sharpened(row))) for neighbours, row in rows]

    def _normalized(self, similarities: Sequence[float]) -> Sequence[float]:
        if self.settings.normalize == "none" or not any(similarities):
            return similarities
        scale = max(similarities) if self.settings.normalize == "max" else fsum(similarities)
        return [similarity / scale for similarity in similarities]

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
        highest = max((row[0] for _, row in self._neighbours(found) if row), default=0)
        if highest < 1e-200:
            return None
        packed = PackedNeighbours(lanes, lambda item: self._neighbours([item])[0], highest)
        for item in found:
            packed.pack(item)
        return packed
