"""What a query's dislikes take from the items most like them, under any model.

Each of the NEAREST items to a disliked one, by the plain cosine, loses cosine**2 of its score.
An item that is near several dislikes loses by the nearest alone, so a long history does not
wipe out all that is popular.
"""

from collections.abc import Sequence
from typing import NamedTuple

from cfrec.data.arrays import Row
from cfrec.data.interactions import Interactions
from cfrec.kernels.measure import Measure
from cfrec.models.neighbour_table import NeighbourTable
from cfrec.ranking import best

NEAREST = 30


class Loss(NamedTuple):
    similarity: float
    disliked: int

    def of(self, score: float) -> float:
        return abs(score) * self.similarity**2


class Dislikes:
    def __init__(self, data: Interactions) -> None:
        self._table = NeighbourTable(data, "item", Measure(), NEAREST, {})

    def losses(self, disliked: Sequence[int]) -> dict[int, Loss]:
        """By the item that loses."""
        table, losses = self._table, dict[int, Loss]()
        if missing := table.missing(disliked):
            table.add(missing, [table.finder.neighbours(missing, table.k)])
        for own in disliked:
            for item, similarity in zip(*table.kept(own, table.k)):
                if item not in losses or similarity > losses[item].similarity:
                    losses[item] = Loss(similarity, own)
        return losses


def lowered(row: Row, losses: dict[int, Loss], n: int) -> Row:
    """The best n after the losses. That is exact if `row` is the best n + len(losses) before."""
    scores = dict(zip(*row))
    for item in scores.keys() & losses.keys():
        scores[item] -= losses[item].of(scores[item])
        if not scores[item]:
            del scores[item]
    return best(scores, n)
