"""UserCF's scores without adding up every rating of every neighbour.

Sums on bit planes give an upper bound on every item's score. The n items with the highest bounds
are scored exactly, and then whichever others have a bound that reaches the n-th of those scores.
No other item can make the list. Every rounding on the way is upward.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import compress, repeat
from math import fsum
from operator import add, getitem, mul, or_
from typing import NamedTuple

from cfrec import bitsets
from cfrec.data.arrays import gather
from cfrec.data.interactions import Interactions
from cfrec.models.base import Query
from cfrec.models.weights import Weights
from cfrec.ranking import lowest_tie

_OWN_SLOTS = 1536  # the most popular items have a bit each
_SHARED_SLOTS = 512  # the others share these, as they seldom make a list
_CLASSES = 3  # a user's ratings are rounded up to this many values
_UNITS = 31  # in the largest term of a sum
_PAIRS_PER_RESCORE = 4  # adding this many ratings costs as much as looking one up


class Profile(NamedTuple):
    classes: list[tuple[float, int]]  # a value, and the slots of the ratings rounded up to it
    items: str  # a character an item, because str.find is the quickest search there is
    ratings: Sequence[float]  # then a 0, for find's -1


class Shortlister:
    def __init__(self, interactions: Interactions, weights: Weights) -> None:
        self._by_user, self._weights = interactions.by_user, weights
        degrees = interactions.by_item.lengths
        self._usable = len(degrees) <= sys.maxunicode
        order = sorted(range(len(degrees)), key=degrees.__getitem__, reverse=True)
        tail = order[_OWN_SLOTS:]
        self._items_in = [[item] for item in order[:_OWN_SLOTS]]
        self._items_in += [tail[at::_SHARED_SLOTS] for at in range(min(_SHARED_SLOTS, len(tail)))]
        self._bit = [0] * len(order)
        for slot, items in enumerate(self._items_in):
            bit = 1 << slot
            for item in items:
                self._bit[item] = bit
        self._own_bits = (1 << _OWN_SLOTS) - 1
        self._profiles: dict[int, Profile] = {}
        self._permitted: tuple[bytes | None, int] = (None, (1 << len(self._items_in)) - 1)
        self._all_slots = self._permitted[1]
        # The same arithmetic as sum_rows, so that the last digit agrees.
        self._total: Callable[[Iterable[float]], float] = (
            fsum if weights.signed else lambda terms: reduce(add, terms)
        )

    def scores(
        self, peers: Sequence[int], similarities: Sequence[float], query: Query, n: int
    ) -> dict[int, float] | None:
        """None where the plain sum is the quicker way."""
        size = sum(gather(self._by_user.lengths, peers))
        affordable = size // (_PAIRS_PER_RESCORE * len(peers)) if peers else 0
        if affordable < 2 * n or not self._usable:
            return None
        profiles = [self._profiles.get(peer) or self._profile(peer) for peer in peers]
        terms = [
            (similarity * value, slots)
            for similarity, profile in zip(similarities, profiles)
            for value, slots in profile.classes
        ]
        unit = max(terms, default=(0, 0))[0] / (_UNITS - 0.01)
        if unit < 1e-200:
            return None
        bounds = bitsets.weighted_tally([(int(term / unit) + 1, slots) for term, slots in terms])
        blocked_bits = reduce(or_, gather(self._bit, query.blocked), 0) & self._own_bits
        open_slots = reduce(or_, bounds) & self._permitted_slots(query.permitted) & ~blocked_bits

        _, histories, ratings = zip(*profiles)
        found: dict[int, float] = {}
        slots = bitsets.largest(bounds, open_slots, n + 2)
        while slots:
            items = self._allowed(slots, query)
            affordable -= len(items)
            if affordable < -n:
                return None
            for item in items:
                places = map(str.find, histories, repeat(chr(item)))
                score = self._total(map(mul, similarities, map(getitem, ratings, places)))
                if score > 0:
                    found[item] = score
            open_slots ^= slots
            if len(found) < n:
                slots = bitsets.largest(bounds, open_slots, n)
            else:
                beaten = int(lowest_tie(sorted(found.values())[-n]) / unit)
                limit = [open_slots * (beaten >> bit & 1) for bit in range(beaten.bit_length())]
                slots = open_slots & bitsets.exceeding(bounds, limit)
        return found

    def _allowed(self, slots: int, query: Query) -> list[int]:
        items = [item for slot in bitsets.positions(slots) for item in self._items_in[slot]]
        if slots > self._own_bits:  # a shared slot is open if any of its items is
            items = list(set(items).difference(query.blocked))
            if query.permitted:
                items = list(compress(items, gather(query.permitted, items)))
        return items

    def _permitted_slots(self, permitted: bytes | None) -> int:
        if permitted is None:
            return self._all_slots
        known = self._permitted
        if known[0] != permitted:
            known = self._permitted = permitted, reduce(or_, compress(self._bit, permitted), 0)
        return known[1]

    def _profile(self, user: int) -> Profile:
        items, ratings = self._by_user[user], self._weights[user]
        slots_rated: defaultdict[float, int] = defaultdict(int)
        for rating, bit in zip(ratings, gather(self._bit, items)):
            slots_rated[rating] |= bit
        classes: list[tuple[float, int]] = []
        for rating in sorted(slots_rated, reverse=True):
            if rating <= 0:
                break
            if not classes or (rating < 0.85 * classes[-1][0] and len(classes) < _CLASSES):
                classes.append((rating, slots_rated[rating]))
            else:
                classes[-1] = classes[-1][0], classes[-1][1] | slots_rated[rating]
        padded = array(getattr(ratings, "typecode", "d"), ratings)
        padded.append(0)
        text = bytes(items).decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")
        profile = self._profiles[user] = Profile(classes, text, padded)
        return profile
