"""The rows of UserCF and of ItemCF, packed for the shortlist, each with a way to score exactly.

Exact scores add their terms in the order that `sum_rows` does, so both agree to the last bit.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress
from math import ceil
from operator import itemgetter
from threading import Lock
from typing import Any

from cfrec.data.arrays import gather
from cfrec.data.interactions import Interactions
from cfrec.models.base import Query
from cfrec.models.shortlist import Lanes, Shortlister
from cfrec.models.weights import Weights
from cfrec.neighbours.table import Row
from cfrec.ranking import TIE_MARGIN

_MAX_CACHED_BYTES = 8 << 20
_MAX_TABLE_BYTES = 1 << 30
_SHORTLIST_FROM = 500  # pairs; a smaller sum is quicker done plainly
_PAIRS_PER_EXACT_SCORE = 30  # adding this many plainly costs about one exact ItemCF score
_RATING_STEPS = 10  # exact for whole and half stars
_SIMILARITY_STEPS = 255


class PackedRatings:
    """Each user's ratings as a byte a lane. The byte is the rating's rank among all ratings."""

    def __init__(
        self, data: Interactions, weights: Weights, lanes: Lanes, values: list[float]
    ) -> None:
        self._data, self._weights, self._lanes = data, weights, lanes
        self._values = [0.0, *values]
        steps = (ceil(value / values[-1] * _RATING_STEPS) or value > 0 for value in self._values)
        self._steps = bytes(steps).ljust(256, b"\0")
        self._shortlister = Shortlister(lanes, 1, _RATING_STEPS, values[-1] / _RATING_STEPS)
        self._width = width = len(lanes.items)
        self._packed: dict[int, int] = {}
        # One buffer for all users, so that forked workers share it.
        self._table = table = bytearray(width * len(data.users))
        codes = {value: code for code, value in enumerate(values, 1)}
        for user, items in enumerate(data.by_user):
            row = bytearray(width)
            for lane, code in zip(gather(lanes.of_item, items), gather(codes, weights[user])):
                if code > row[lane]:
                    row[lane] = code
            table[user * width : (user + 1) * width] = row

    @classmethod
    def if_worthwhile(cls, data: Interactions, weights: Weights) -> "PackedRatings | None":
        lanes = Lanes(data.by_item.lengths)
        if not lanes.worthwhile or len(lanes.items) * len(data.users) > _MAX_TABLE_BYTES:
            return None
        values = weights.distinct(255)
        return cls(data, weights, lanes, values) if values and values[-1] > 0 else None

    def scores(
        self, peers: Sequence[int], similarities: Sequence[float], query: Query, n: int
    ) -> dict[int, float] | None:
        size = sum(gather(self._data.by_user.lengths, peers))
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
            holders = set(peers).intersection(self._data.by_item[item])  # it has few users
            for peer, similarity in zip(peers, similarities) if holders else ():
                if peer in holders:
                    score += (
                        similarity * self._weights[peer][_place(self._data.by_user[peer], item)]
                    )
            return score

        return self._shortlister.scores(rows, exact, size // len(peers), query, n)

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

    def __init__(self, lanes: Lanes, neighbours: Callable[[int], Row], highest: float) -> None:
        self._lanes, self._neighbours, self._highest = lanes, neighbours, highest
        steps = _SIMILARITY_STEPS - 0.01  # so that `highest`, rounded up, still fits
        self._scale = steps / highest
        self._shortlister = Shortlister(lanes, 2, _SIMILARITY_STEPS, highest / steps)
        self._packed: dict[int, int] = {}
        # For each item, the packed items whose k hold it, and the similarity there.
        self._sources: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))
        self._similarities: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
        self._columns: dict[int, tuple[Any, Sequence[float]]] = {}
        self._lock = Lock()  # a Dask worker may score in several threads

    def scores(
        self, ratings: Sequence[float], size: int, query: Query, n: int
    ) -> dict[int, float] | None:
        if size < _SHORTLIST_FROM:
            return None
        rating_of = [0.0] * (len(self._lanes.of_item) + 1)
        rows, packed = defaultdict(list), self._packed
        for own, rating in zip(query.items, ratings):
            if own not in packed and not self.pack(own):
                return None
            rating_of[own] = rating
            rows[rating].append(packed[own])

        def exact(item: int) -> float:
            pick, similarities = self._columns.get(item) or self._column(item)
            score, picked = 0.0, pick(rating_of)
            for rating, similarity in zip(filter(None, picked), compress(similarities, picked)):
                score += rating * similarity
            return score

        return self._shortlister.scores(rows, exact, size // _PAIRS_PER_EXACT_SCORE, query, n)

    def pack(self, item: int) -> bool:
        """False for a row with a similarity too high for the lanes."""
        neighbours, similarities = self._neighbours(item)
        if similarities and similarities[0] > self._highest * (1 + TIE_MARGIN):
            return False
        lanes, scale = gather(self._lanes.of_item, neighbours), self._scale
        row = bytearray(2 * max(lanes, default=0) + 1)
        with self._lock:
            if item not in self._packed:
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
