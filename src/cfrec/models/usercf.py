"""UserCF: what similar users have.

Of the users who have an item that u lacks, take the k most similar to u, its peers v. Then

    score(i) = sum of sim(u, v) * r(v, i) over those v who have i
"""

from collections import defaultdict
from collections.abc import Sequence
from math import fsum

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
        return self.summer.top_sums(self.peers(queries), queries.blocked, queries.permitted, n)

    def addends(self) -> Matrix:
        return self.weights

    def terms(self, query: Queries, item: int) -> list[Term]:
        ((peers, similarities),) = self.peers(query)
        terms = [
            Term(peer, similarity, rating, similarity * rating)
            for peer, similarity in zip(peers, similarities)
            for theirs, rating in zip(*self.weights[peer])
            if theirs == item
        ]
        if query.users is not None:
            return terms
        # Other users' ids tell a visitor nothing, so a peer's part goes to the items they share.
        liked, shares = set(query.items.values), defaultdict(list)
        for term in terms:
            shared = liked.intersection(self.interactions.by_user[int(term.because)])
            for own in shared:
                shares[own].append(term.contribution / len(shared))
        return [Term(own, None, None, fsum(parts)) for own, parts in shares.items()]

    def rows_to_keep(self, demand: Demand) -> Sequence[int]:
        # A row serves one user, so a batch finds each as it goes and keeps none.
        return demand.users if demand.again or len(demand.users) <= _FEW_USERS else ()

    def expect(self, demand: Demand) -> bool:
        missing = self.table.missing(demand.users)
        return all([not missing or self.table.finder.expect(missing), super().expect(demand)])

    def peers(self, queries: Queries) -> Lists:
        table = self.table
        if queries.users is not None:
            return self.sharpened(table.rows(queries.users, table.k))
        if queries.owner is None:
            return self.sharpened(table.finder.nearest(queries.items, table.k))
        # A user who now dislikes an item of their own would be their own peer.
        (row,) = table.finder.nearest(queries.items, table.k + 1)
        peers = [pair for pair in zip(*row) if pair[0] != queries.owner][: table.k]
        return self.sharpened(Lists.of([([peer for peer, _ in peers], [s for _, s in peers])]))
