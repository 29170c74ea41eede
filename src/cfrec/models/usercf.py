"""UserCF: what similar users have.

Of the users who have an item that u lacks, take the k most similar to u, its peers v. Then

    score(i) = sum of sim(u, v) * r(v, i) over those v who have i
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cfrec.models.base import Model, Query, Term
from cfrec.models.sums import sum_rows
from cfrec.neighbours.table import Row

if TYPE_CHECKING:
    from cfrec.models.packed import PackedRatings

_FEW_USERS = 200


class UserCF(Model):
    kind, explains_by = "peer", "user"

    def scores(self, query: Query, n: int) -> dict[int, float]:
        peers, similarities = self._peers(query)
        if self.in_bulk() and self._packed:
            shortlisted = self._packed.scores(peers, similarities, query, n)
            if shortlisted is not None:
                return shortlisted
        histories = [self.interactions.by_user[peer] for peer in peers]
        rows = (zip(items, self.weights[peer]) for peer, items in zip(peers, histories))
        size, width = sum(map(len, histories)), len(self.interactions.items)
        return sum_rows(zip(similarities, rows), size, width, query, n)

    def terms(self, query: Query, item: int) -> list[Term]:
        return [
            Term(peer, similarity, rating, similarity * rating)
            for peer, similarity in zip(*self._peers(query))
            for theirs, rating in zip(self.interactions.by_user[peer], self.weights[peer])
            if theirs == item
        ]

    def rows_needed(self, users: Sequence[int]) -> Sequence[int]:
        # A row serves one user, so a batch finds each as it goes and keeps none.
        return users if len(users) <= _FEW_USERS else ()

    def expect(self, users: Sequence[int]) -> None:
        super().expect(users)
        if self.in_bulk(len(users)):
            self._packed  # noqa: B018
        if len(users) > _FEW_USERS and (missing := self.axis("peer").table.missing(users)):
            self.axis("peer").search.expect(missing)

    def _peers(self, query: Query) -> Row:
        if query.user is not None:
            return self.similar("peer", query.user, self.settings.k)
        peers, similarities = self.axis("peer").search.nearest(query.items, self.settings.k)
        return peers, self.sharpened(similarities)

    @cached_property
    def _packed(self) -> "PackedRatings | None":
        from cfrec.models.packed import PackedRatings

        return PackedRatings.if_worthwhile(self.interactions, self.weights)
