"""The best n of a weighted sum of rows, without adding the rows up one value at a time.

A row's values, rounded up to small whole numbers, are packed side by side into *lanes* of one big
integer. Adding those integers gives an upper bound on every item's score at once. The items with
the n highest bounds are scored exactly, and then any others whose bound reaches the n-th of those
scores. No other item can make the list.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from math import ceil

from cfrec.data.arrays import gather
from cfrec.kernels.jobs import Cut
from cfrec.ranking import lowest_tie

_OWN_LANES = 2048  # the most popular items have a lane each
_LEAST_OWN_SHARE = 0.6  # of the data; on flatter data the bounds are too loose to pay
_MOST_SHARED_LANES = 1024  # for all other items: a lane holds the largest of its items' values
_LEVELS = 30  # weights are rounded up to thirtieths of the largest, which is exact for stars

_BELOW = [bytes(range(value)) for value in range(257)]
_AT_LEAST = [bytes(value) + b"\1" * (256 - value) for value in range(257)]


class Lanes:
    """Which item goes in which lane."""

    def __init__(self, degrees: Sequence[int]) -> None:
        order = sorted(range(len(degrees)), key=degrees.__getitem__, reverse=True)
        self.own = min(len(order), _OWN_LANES)
        self.worthwhile = sum(gather(degrees, order[: self.own])) >= _LEAST_OWN_SHARE * sum(degrees)
        shared = min(_MOST_SHARED_LANES, (len(order) - self.own) // 3 + 1)
        shared += (self.own + shared) % 2  # lanes are handled in pairs
        self.items = [[item] for item in order[: self.own]]
        self.items += [order[self.own + lane :: shared] for lane in range(shared)]
        self.of_item = [0] * len(order)
        # A shared lane stays open when one of its items is blocked: that goes to a spare place.
        self.to_block = [len(self.items)] * len(order)
        for lane, items in enumerate(self.items):
            for item in items:
                self.of_item[item] = lane
        for lane, item in enumerate(order[: self.own]):
            self.to_block[item] = lane


class Shortlister:
    """For rows packed in lanes of `size` bytes, with values of at most `largest` * `unit`."""

    def __init__(self, lanes: Lanes, size: int, largest: int, unit: float) -> None:
        self._lanes, self._size, self._largest, self._unit = lanes, size, largest, unit
        self._bits = bits = 8 * size
        self._rows_at_once = (2**bits - 1) // largest
        # Totals are kept in lanes twice as wide: one integer for the even lanes, one for the odd.
        ones = int.from_bytes((b"\1" + bytes(2 * size - 1)) * (len(lanes.items) // 2), "little")
        self._even_lanes, self._low_bytes = ones * (2**bits - 1), ones * 255
        self._bits_from = [ones * (4**bits - 2**bit) for bit in range(8, 2 * bits)]
        self._permitted: tuple[bytes | None, int] = (None, 0)

    def scores(
        self,
        rows: Mapping[float, list[int]],
        exact: Callable[[int], float],
        affordable: int,
        cut: Cut,
    ) -> dict[int, float] | None:
        """`rows` are packed rows by weight. None if over `affordable` exact scores are needed."""
        bounded, n = self._bounds(rows, cut), cut.n
        if bounded is None:
            return None
        bounds, step = bounded  # the score in a lane is less than (bound + 1) * step
        found: dict[int, float] = {}
        done, reach = 256, _nth_largest(bounds, n)
        while reach < done:
            if reach == 0:
                return None
            items = self._items_reaching(bounds, reach, cut)
            affordable -= len(items)
            if affordable < 0:
                return None
            found.update(zip(items, map(exact, items)))
            nth = sorted(found.values())[-n] if len(found) >= n else 0
            done, reach = reach, int(lowest_tie(nth) / step) if nth > 0 else _nth_largest(bounds, n)
        return found if min(found.values()) > 0 else {i: s for i, s in found.items() if s > 0}

    def _bounds(self, rows: Mapping[float, list[int]], cut: Cut) -> tuple[bytearray, float] | None:
        heaviest, bits = max(rows), self._bits
        levels = min(_LEVELS, (4**bits - 1) // (self._largest * sum(map(len, rows.values()))))
        if levels < 4 or heaviest * self._unit < 1e-200:
            return None
        by_level: defaultdict[int, list[int]] = defaultdict(list)
        for weight, packed in rows.items():
            if weight > 0:
                by_level[ceil(weight / heaviest * levels) or 1] += packed
        both = even = 0
        for level, packed in by_level.items():
            packed.sort(key=int.bit_length)  # so that the running sum stays short
            for start in range(0, len(packed), self._rows_at_once):
                part = sum(packed[start : start + self._rows_at_once])
                both += part * level
                even += (part & self._even_lanes) * level
        odd = (both - even) >> bits
        # Keep the eight highest bits that any lane uses.
        used, shift = even | odd, 0
        while shift < len(self._bits_from) and used & self._bits_from[shift]:
            shift += 1
        top = even >> shift & self._low_bytes | (odd >> shift & self._low_bytes) << bits
        if cut.permitted:
            top &= self._permitted_lanes(cut.permitted)
        length = (len(self._lanes.items) + 1) * self._size
        bounds = bytearray(top.to_bytes(length, "little")[:: self._size])
        for lane in gather(self._lanes.to_block, cut.blocked):
            bounds[lane] = 0
        return bounds, heaviest / levels * self._unit * 2**shift

    def _items_reaching(self, bounds: bytearray, reach: int, cut: Cut) -> list[int]:
        """The allowed items of the lanes with such a bound. Those lanes are then closed."""
        find, in_lane = bounds.translate(_AT_LEAST[reach]).find, self._lanes.items
        items: list[int] = []
        lane, last = find(1), 0
        while lane >= 0:
            items += in_lane[lane]
            bounds[lane] = 0
            lane, last = find(1, lane + 1), lane
        if last >= self._lanes.own:
            items = list(set(items).difference(cut.blocked))
            if cut.permitted:
                items = list(compress(items, gather(cut.permitted, items)))
        return items

    def _permitted_lanes(self, permitted: bytes) -> int:
        known = self._permitted
        if known[0] != permitted:
            mask = bytearray(len(self._lanes.items) * self._size)
            for lane in compress(self._lanes.of_item, permitted):
                mask[lane * self._size] = 255
            known = self._permitted = permitted, int.from_bytes(mask, "little")
        return known[1]


def _nth_largest(bounds: bytearray, n: int) -> int:
    for least in (96, 64, 40, 24, 12, 1):
        high = bounds.translate(None, _BELOW[least])
        if len(high) >= n:
            return sorted(high)[-n]
    return 0
