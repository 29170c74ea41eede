"""Rows of ratings, or of similarities, packed for the shortlist, each with a way to score exactly.

Exact scores add their terms in the order that the plain sum does, so both agree to the last bit.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from math import ceil
from operator import itemgetter
from threading import Lock
from typing import Any

from cfrec.data.arrays import Rows, gather
from cfrec.kernels.jobs import Cut, Matrix
from cfrec.kernels.python.shortlist import Lanes, Shortlister
from cfrec.ranking import TIE_MARGIN

_MAX_CACHED_BYTES = 8 << 20
_MAX_TABLE_BYTES, _TABLE_BYTES_ANYWAY, _TABLE_BYTES_PER_RATING = 1 << 30, 32 << 20, 40
_SHORTLIST_FROM = 500  # pairs; a smaller sum is quicker done plainly
_PAIRS_PER_EXACT_SCORE = 30  # adding this many plainly costs about one exact ItemCF score
_RATING_STEPS = 10  # exact for whole and half stars
_SIMILARITY_STEPS = 255


def packed(
    matrix: Matrix, by_item: Rows, usual_size: float
) -> "PackedRatings | PackedNeighbours | None":
    """The packing that suits the matrix, if any pays for sums of about so many terms."""
    if usual_size < _SHORTLIST_FROM / 2 or not (lanes := Lanes(by_item.lengths)).worthwhile:
        return None
    rows = map(matrix.__getitem__, range(len(matrix)))
    if matrix.holders is None:  # the lanes are scaled to the rows at hand
        highest = {row: max(values) for row, (_, values) in enumerate(rows) if values}
        scale = max(highest.values(), default=0)
        return PackedNeighbours(lanes, matrix, highest, scale) if scale >= 1e-200 else None
    room = _TABLE_BYTES_ANYWAY + _TABLE_BYTES_PER_RATING * len(by_item.values)
    if len(lanes.items) * len(matrix) > min(_MAX_TABLE_BYTES, room):
        return None
    distinct: set[float] = set()
    for _, values in rows:
        distinct.update(values)
        if len(distinct) > 255:
            return None
    return PackedRatings(lanes, matrix, matrix.holders, sorted(distinct)) if any(distinct) else None


class PackedRatings:
    """Each user's ratings as a byte a lane. The byte is the rating's rank among all ratings."""

    for_ranked = True

    def __init__(self, lanes: Lanes, matrix: Matrix, holders: Rows, values: list[float]) -> None:
        self._lanes, self._matrix, self._holders = lanes, matrix, holders
        self._values = [0.0, *values]
        steps = (ceil(value / values[-1] * _RATING_STEPS) or value > 0 for value in self._values)
        self._steps = bytes(steps).ljust(256, b"\0")
        self._shortlister = Shortlister(lanes, 1, _RATING_STEPS, values[-1] / _RATING_STEPS)
        self._width = width = len(lanes.items)
        self._packed: dict[int, int] = {}
        # One buffer for all users, so that forked workers share it.
        self._table = table = bytearray(width * len(matrix))
        self._sizes = []
        codes = {value: code for code, value in enumerate(values, 1)}
        for user in range(len(matrix)):
            row, (items, ratings) = bytearray(width), matrix[user]
            for lane, code in zip(gather(lanes.of_item, items), gather(codes, ratings)):
                if code > row[lane]:
                    row[lane] = code
            table[user * width : (user + 1) * width] = row
            self._sizes.append(len(items))

    def scores(
        self, peers: Sequence[int], similarities: Sequence[float], cut: Cut
    ) -> dict[int, float] | None:
        peers, similarities = list(peers), list(similarities)
        size = sum(gather(self._sizes, peers))
        if size < _SHORTLIST_FROM:
            return None
        width, table, packed = self._width, self._table, self._packed
        stack = b"".join([table[peer * width : (peer + 1) * width] for peer in peers])
        rows = defaultdict(list)
        for peer, similarity in zip(peers, similarities):
            rows[similarity].append(packed.get(peer) or self._pack(peer))
        lane_of, own, values = self._lanes.of_item, self._lanes.own, self._values

        def exact(item: int) -> float:
            score, lane = 0.0, lane_of[item]
            if lane < own:
                for similarity, code in zip(similarities, stack[lane::width]):
                    if code:
                        score += similarity * values[code]
                return score
            holders = set(peers).intersection(self._holders[item])  # it has few users
            for peer, similarity in zip(peers, similarities) if holders else ():
                if peer in holders:
                    items, ratings = self._matrix[peer]
                    score += similarity * ratings[_place(items, item)]
            return score

        return self._shortlister.scores(rows, exact, size // len(peers), cut)

    def _pack(self, user: int) -> int:
        codes = self._table[user * self._width : (user + 1) * self._width]
        row = int.from_bytes(codes.translate(self._steps), "little")
        if len(self._packed) * self._width < _MAX_CACHED_BYTES:
            self._packed[user] = row
        return row


def _place(items: Sequence[int], item: int) -> int:
    """`items.index(item)`, as a search of the bytes, which makes no integer objects."""
    find, low_bytes = bytes(items).find, (item & 0xFFFF).to_bytes(2, sys.byteorder)
    at = find(low_bytes)
    while items[at // 4] != item:
        at = find(low_bytes, at + 1)
    return at // 4


class PackedNeighbours:
    """Each item's neighbours as two bytes a lane."""

    for_ranked = False

    def __init__(self, lanes: Lanes, matrix: Matrix, rows: Iterable[int], highest: float) -> None:
        self._lanes, self._matrix, self._highest = lanes, matrix, highest
        steps = _SIMILARITY_STEPS - 0.01  # so that `highest`, rounded up, still fits
        self._scale = steps / highest
        self._shortlister = Shortlister(lanes, 2, _SIMILARITY_STEPS, highest / steps)
        self._packed: dict[int, int] = {}
        # For each item, the packed items whose k hold it, and the similarity there.
        self._sources: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
        self._similarities: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
        self._columns: dict[int, tuple[Any, Sequence[float]]] = {}
        self._lock = Lock()  # a Dask worker may score in several threads
        self._longest = 0
        for item in rows:
            self._pack(item)

    def scores(
        self, items: Sequence[int], ratings: Sequence[float], cut: Cut
    ) -> dict[int, float] | None:
        size = len(items) * self._longest
        if size < _SHORTLIST_FROM:
            return None
        rating_of = [0.0] * (len(self._lanes.of_item) + 1)
        rows, packed = defaultdict(list), self._packed
        for own, rating in zip(items, ratings):
            if own not in packed and not self._pack(own):
                return None
            rating_of[own] = rating
            rows[rating].append(packed[own])

        def exact(item: int) -> float:
            pick, similarities = self._columns.get(item) or self._column(item)
            score, picked = 0.0, pick(rating_of)
            for rating, similarity in zip(filter(None, picked), compress(similarities, picked)):
                score += rating * similarity
            return score

        return self._shortlister.scores(rows, exact, size // _PAIRS_PER_EXACT_SCORE, cut)

    def _pack(self, item: int) -> bool:
        """False for a row with a similarity too high for the lanes."""
        neighbours, similarities = self._matrix[item]
        if similarities and similarities[0] > self._highest * (1 + TIE_MARGIN):
            return False
        lanes, scale = gather(self._lanes.of_item, neighbours), self._scale
        row = bytearray(2 * max(lanes, default=0) + 1)
        with self._lock:
            if item not in self._packed:
                self._longest = max(self._longest, len(lanes))
                for neighbour, lane, similarity in zip(neighbours, lanes, similarities):
                    if (steps := int(similarity * scale) + 1) > row[2 * lane]:
                        row[2 * lane] = steps
                    self._sources[neighbour].append(item)
                    self._similarities[neighbour].append(similarity)
                    self._columns.pop(neighbour, None)
                self._packed[item] = int.from_bytes(row, "little")
        return True

    def _column(self, item: int) -> tuple[Any, Sequence[float]]:
        """What picks the ratings of an item's sources, in order; and their similarities."""
        with self._lock:
            pairs = sorted(zip(self._sources[item], self._similarities[item]))
            # The list of ratings ends in a 0. Picking it twice makes the result a tuple always.
            pick = itemgetter(*[source for source, _ in pairs], -1, -1)
            column = self._columns[item] = pick, array("d", [value for _, value in pairs])
        return column
