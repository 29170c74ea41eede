"""One axis of the data, as the neighbour search sees it."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import compress, repeat
from math import fsum
from operator import eq

from cfrec.data.arrays import Rows, gather, view
from cfrec.kernels.formulas import BY_KIND, Formula, link_weight, may_be_neighbour

_LONG_ROW = 128


class Index:
    """An inverted index that can test its long rows against a set without walking them."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows = Rows(view(rows.offsets), rows.values)
        self.degrees = rows.lengths
        self._as_set = lru_cache(512)(lambda row: frozenset(rows[row]))

    def common(self, row: int, others: set[int]) -> Collection[int]:
        degree = self.degrees[row]
        if degree > _LONG_ROW and degree > 8 * len(others):
            return self._as_set(row) & others
        return others.intersection(self.rows[row])


class Graph:
    """*Members* are compared by the *links* they share: users by items, or items by users."""

    def __init__(self, links_of: Rows, members_of: Rows, formula: Formula) -> None:
        self.members = Index(links_of)
        self.links = Index(members_of)
        self.formula = formula
        self.weights = [link_weight(n, formula) for n in self.links.degrees if formula.damping]

    def similarities(
        self, links: Sequence[int], others: Sequence[int], counts: Sequence[int]
    ) -> dict[int, float]:
        """The exact similarity, to one with `links`, of each of `others` that may be a neighbour.

        `counts` are the numbers of links shared. With damping they are not used.
        """
        overlaps: Sequence[float] = counts
        if self.weights:
            own = set(links)
            shared = [tuple(self.members.common(other, own)) for other in others]
            counts = list(map(len, shared))
            overlaps = [fsum(gather(self.weights, common)) for common in shared]
        degrees = gather(self.members.degrees, others)
        formula = self.formula
        values = map(BY_KIND[formula.kind], overlaps, repeat(len(links)), degrees, repeat(formula))
        if formula.min_overlap == 1 and not (formula.must_add and any(map(eq, counts, degrees))):
            return dict(zip(others, values))
        eligible = map(may_be_neighbour, counts, degrees, repeat(formula))
        return dict(compress(zip(others, values), eligible))
