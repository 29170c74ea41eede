"""The weighted sum of sparse rows that UserCF and ItemCF both come down to."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from math import ulp
from typing import TYPE_CHECKING

from cfrec.data.arrays import Lists, Row, Rows, gather
from cfrec.data.interactions import Interactions
from cfrec.kernels.formulas import add_row
from cfrec.kernels.jobs import Cut, Matrix
from cfrec.ranking import best, lowest_tie, nth_largest

if TYPE_CHECKING:
    from cfrec.kernels.python.packed import PackedNeighbours, PackedRatings

_BULK_FROM, _BULK_SHARE = 50, 0.02
_LEAST_POSITIVE = ulp(0)
WeightedRows = Iterable[tuple[float, Row]]


class Sums:
    """Adds rows plainly at first, and packs them for the shortlist once enough sums are asked."""

    def __init__(self, matrix: Matrix, data: Interactions, k: int) -> None:
        self._matrix, self._data, self._asked = matrix, data, 0
        self._usual_size = k * len(data) / len(data.users)

    def expect(self, sums: int) -> bool:
        self._packed_for(sums)
        return False

    def top_sums(self, weights: Lists, blocked: Rows, permitted: bytes | None, n: int) -> Lists:
        packed, width = self._packed_for(len(weights)), len(self._data.items)

        def top(terms: Row, cut: Cut) -> Row:
            scores = packed.scores(*terms, cut) if packed else None
            if scores is None:
                factors = dict(zip(*terms) if weights.ranked else sorted(zip(*terms)))
                rows = list(map(self._matrix.__getitem__, factors))
                size = sum([len(items) for items, _ in rows])
                scores = _sum_rows(zip(factors.values(), rows), size, width, cut)
            return best(scores, n)

        if packed and packed.for_ranked != weights.ranked:
            packed = None
        return Lists.of(map(top, weights, (Cut(own, permitted, n) for own in blocked)))

    def _packed_for(self, sums: int) -> "PackedRatings | PackedNeighbours | None":
        self._asked += sums
        enough = _BULK_SHARE * len(self._data.users) + _BULK_FROM
        return self._packed if self._asked > enough else None

    @cached_property
    def _packed(self) -> "PackedRatings | PackedNeighbours | None":
        from cfrec.kernels.python.packed import packed

        return packed(self._matrix, self._data.by_item, self._usual_size)


def _sum_rows(rows: WeightedRows, size: int, width: int, cut: Cut) -> dict[int, float]:
    """Positive sums of items that `cut` allows, among which are the best. `size` counts terms."""
    if size * 3 > width:
        scores = [0.0] * width
        for weight, row in rows:
            add_row(scores, *row, weight)
        for item in cut.blocked:
            scores[item] = 0.0
        items = list(compress(_all_items(width), scores))
        values = gather(scores, items)
    else:
        touched = _sparse_sums(rows)
        for item in cut.blocked:
            touched.pop(item, None)
        items, values = list(touched), list(touched.values())
    if cut.permitted:
        flags = gather(cut.permitted, items)
        items, values = list(compress(items, flags)), list(compress(values, flags))
    floor = max(lowest_tie(nth_largest(values, cut.n)), _LEAST_POSITIVE)
    return {item: value for item, value in zip(items, values) if value >= floor}


def _sparse_sums(rows: WeightedRows) -> dict[int, float]:
    scores: dict[int, float] = {}
    for weight, row in rows:
        for item, value in zip(*row):
            if item in scores:
                scores[item] += weight * value
            else:
                scores[item] = weight * value
    return scores


@lru_cache(2)
def _all_items(width: int) -> Sequence[int]:
    """`range(width)` with its integers made once."""
    return list(range(width))
