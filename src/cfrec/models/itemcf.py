"""ItemCF: what is similar to the user's own items.

For each item h of u, take the k items most similar to h. Then

    score(i) = sum of sim(h, i) * r(u, h) over the h whose k hold i
"""

from collections.abc import Sequence
from math import fsum
from typing import Literal

from cfrec.data.arrays import Lists, Row
from cfrec.kernels.jobs import Flat, Matrix
from cfrec.models.base import Demand, Queries, Term
from cfrec.models.neighbours import NeighbourModel, NeighbourSettings
from cfrec.options import option


class ItemCFSettings(NeighbourSettings):
    algo = "itemcf"
    after_fit = (*NeighbourSettings.after_fit, "normalize")
    tuning_start = (("normalize", "sum"), ("binary", True))

    normalize: Literal["none", "max", "sum"] = option(
        "none", "", "Divide each row by its largest or its sum.", steps=("none", "sum", "max")
    )


class ItemCF(NeighbourModel[ItemCFSettings]):
    kind = "item"

    def top(self, queries: Queries, n: int) -> Lists:
        histories = self.histories(queries)
        return self.summer.top_sums(histories, queries.blocked, queries.permitted, n)

    def addends(self) -> Matrix:
        return _Similarities(self)

    def terms(self, query: Queries, item: int) -> list[Term]:
        ((history, ratings),), similar_to = self.histories(query), self.addends()
        return [
            Term(own, similarity, rating, similarity * rating)
            for own, rating in zip(history, ratings)
            for neighbour, similarity in zip(*similar_to[own])
            if neighbour == item
        ]

    def rows_to_keep(self, demand: Demand) -> Sequence[int]:
        data = self.interactions
        if isinstance(demand.users, range) and len(demand.users) == len(data.users):
            return range(len(data.items))
        return sorted(set(demand.liked).union(*map(data.by_user.__getitem__, demand.users)))


class _Similarities:
    """sim(h, i) as it enters a score: raised to the exponent, then normalized."""

    holders = None

    def __init__(self, model: ItemCF) -> None:
        self._table, self._sharpened = model.table, model.settings.sharpened
        self._normalize = model.settings.normalize
        self._as_kept = self._normalize == "none" and model.settings.exponent == 1
        self._flat: tuple[int, Flat] | None = None

    def __len__(self) -> int:
        return self._table.width

    def __getitem__(self, item: int) -> Row:
        neighbours, similarities = self._table.kept(item, self._table.k)
        similarities = self._sharpened(similarities)
        if self._normalize == "none" or not any(similarities):
            return neighbours, similarities
        scale = max(similarities) if self._normalize == "max" else fsum(similarities)
        return neighbours, [similarity / scale for similarity in similarities]

    def flat(self) -> Flat:
        if self._flat is None or self._flat[0] != self._table.additions:
            rows = None if self._as_kept else Lists.of(map(self.__getitem__, range(len(self))))
            flat = self._table.flat() if rows is None else Flat.of(rows.indexes, rows.values)
            self._flat = self._table.additions, flat
        return self._flat[1]
