"""Counting what came before and after an item. Both engines run the same count."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import eq
from typing import Any, NamedTuple

from cfrec.data.arrays import Lists, Row, Rows, unsound, zeros
from cfrec.jit import choice
from cfrec.jit.loops import Bytes, Doubles, Indexes, Wholes, entry, loop, signed
from cfrec.kernels.compiled import heap
from cfrec.kernels.compiled.heap import Found, collected
from cfrec.ranking import best

_LATER, _TIED, _FIRST = range(3)  # how an event stands to the one before it
_SECONDS_A_PAIR = 2e-7


class Rule(NamedTuple):
    steps: Doubles  # what a pair counts at a gap of 1, 2, ...
    backwards: float  # the share of that for the item that came first
    own_sizes: Doubles  # by item; a count is divided by one of each
    follower_sizes: Doubles


class Events(NamedTuple):
    """All histories end to end."""

    items: Indexes
    links: Bytes  # and one more _FIRST at the end
    weights: Doubles  # a pair has that of its later event. Empty for all 1
    offsets: Wholes  # into `places`, by item
    places: Indexes


class Followers:
    def __init__(
        self,
        histories: Iterable[list[tuple[float, int]]],
        weigh: Callable[[float], float] | None,
        rule: Rule,
    ) -> None:
        """A history has (time, item) pairs in order. `weigh` is given a time."""
        items, links, weights = array("I"), bytearray(), array("d")
        for events in filter(None, histories):
            times, own = zip(*events)
            items.extend(own)
            links.extend(chain([_FIRST], map(eq, times, times[1:])))
            weights.extend(map(weigh, times) if weigh else ())
        links.append(_FIRST)
        self.is_compiled = choice.compiles(len(items) * 2 * len(rule.steps) * _SECONDS_A_PAIR)
        self._width, self._rule = len(rule.own_sizes), rule
        places = Rows(array("Q", range(len(items) + 1)), items).transposed(self._width)
        self._events = Events(items, links, weights, places.offsets, places.values)
        self._spare: list[tuple[Any, Any]] = []

    def of(self, items: Sequence[int], k: int) -> Lists:
        """For each item its k strongest followers, best first."""
        if items and not 0 <= min(items) <= max(items) < self._width:
            raise unsound()
        scratch = totals, touched = self._scratch()

        def strongest(item: int) -> Row:
            found = touched[: _tally(self._events, self._rule, item, totals, touched)]
            return best({other: _take(totals, self._rule, item, other) for other in found}, k)

        if self.is_compiled:
            asked = self._events, self._rule, array("I", items), k, totals, touched
            lists = collected(len(items), k, choice.compiled(find_followers), *asked)
        else:
            lists = Lists.of(map(strongest, items))
        self._spare.append(scratch)
        return lists

    def _scratch(self) -> tuple[Any, Any]:
        """One that no other thread is using."""
        try:
            return self._spare.pop()
        except IndexError:
            totals = zeros("d", self._width)
            return totals if self.is_compiled else list(totals), zeros("I", self._width)


@entry
def find_followers(
    events: Events,
    rule: Rule,
    items: Indexes,
    k: int,
    totals: Doubles,
    touched: Indexes,
    found: Found,
) -> None:
    for at, item in enumerate(items):
        start, size = found.offsets[at], 0
        indexes, scores = found.indexes[start : start + k], found.scores[start : start + k]
        for other in touched[: _tally(events, rule, signed(item), totals, touched)]:
            strength = _take(totals, rule, item, other)
            size = heap.offer(indexes, scores, size, signed(other), strength)
        heap.sort(indexes, scores, size)
        found.offsets[at + 1] = start + size


@loop
def _tally(events: Events, rule: Rule, item: int, totals: Doubles, touched: Indexes) -> int:
    """Adds T(item, other) to the totals, and returns how many others it lists in `touched`."""
    items, links, weights, count = events.items, events.links, events.weights, 0
    for place in events.places[events.offsets[item] : events.offsets[item + 1]]:
        for direction in (1, -1):
            at, share = signed(place), 1.0
            for step in rule.steps:
                link = links[at + (direction > 0)]
                if link == _FIRST:
                    break
                if link == _LATER and direction < 0:
                    share = rule.backwards
                at += direction
                amount = step * share
                if len(weights):
                    amount *= weights[max(at, signed(place))]
                other = items[at]
                if other != item and amount > 1e-290:  # so that none rounds to 0 later
                    if not totals[other]:
                        touched[count] = other
                        count += 1
                    totals[other] += amount
    return count


@loop
def _take(totals: Doubles, rule: Rule, item: int, other: int) -> float:
    """A total as a strength. It leaves 0 behind."""
    strength: float = totals[other] / (rule.own_sizes[item] * rule.follower_sizes[other])
    totals[other] = 0.0
    return strength
