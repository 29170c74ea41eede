"""UserCF: what similar users have.

Of the users who have an item that u lacks, take the k most similar to u, its peers v. Then

    score(i) = sum of sim(u, v) * r(v, i) over those v who have i
"""

from collections.abc import Sequence

from cfrec.data.arrays import Lists
from cfrec.kernels.jobs import Matrix
from cfrec.models.base import Demand, Queries, Term
from cfrec.models.neighbours import NeighbourModel, NeighbourSettings

_FEW_USERS = 200


class UserCFSettings(NeighbourSettings):
    algo = "usercf"
    tuning_start = (("k", 80), ("exponent", 2), ("binary", True))


class UserCF(NeighbourModel[UserCFSettings]):
    kind, explains_by = "peer", "user"

    def top(self, queries: Queries, n: int) -> Lists:
        return self.summer.top_sums(self._peers(queries), queries.blocked, queries.permitted, n)

    def addends(self) -> Matrix:
        return self.weights

    def terms(self, query: Queries, item: int) -> list[Term]:
        ((peers, similarities),) = self._peers(query)
        return [
            Term(peer, similarity, rating, similarity * rating)
            for peer, similarity in zip(peers, similarities)
            for theirs, rating in zip(*self.weights[peer])
            if theirs == item
        ]

    def rows_to_keep(self, demand: Demand) -> Sequence[int]:
        # A row serves one user, so a batch finds each as it goes and keeps none.
        return demand.users if demand.again or len(demand.users) <= _FEW_USERS else ()

    def expect(self, demand: Demand) -> bool:
        missing = self.table.missing(demand.users)
        return all([not missing or self.table.finder.expect(missing), super().expect(demand)])

    def _peers(self, queries: Queries) -> Lists:
        if queries.users is None:
            return self.sharpened(self.table.finder.nearest(queries.items, self.table.k))
        return self.sharpened(self.table.rows(queries.users, self.table.k))
