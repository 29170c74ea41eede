"""The best few of many, as a heap with the worst of them on top.

A small one is kept wholly in order, worst first, which takes fewer guesses of the processor.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from cfrec.data.arrays import Lists, Rows, view, zeros
from cfrec.jit.loops import Doubles, Indexes, Wholes, loop
from cfrec.ranking import lowest_tie, precedes

_SMALL = 400


class Found(NamedTuple):
    """Lists end to end. Each is a heap until it is complete."""

    offsets: Wholes
    indexes: Indexes
    scores: Doubles


def collected(lists: int, most: int, entry: Callable[..., object], *arguments: Any) -> Lists:
    """What an entry leaves in its last argument."""
    found = Found(zeros("Q", lists + 1), zeros("I", lists * most), zeros("d", lists * most))
    entry(*arguments, Found(*map(view, found)))  # the interpreter's slices must not copy
    end = found.offsets[-1]
    return Lists(Rows(found.offsets, found.indexes[:end]), found.scores[:end])


@loop
def offer(indexes: Indexes, scores: Doubles, size: int, index: int, score: float) -> int:
    """The heap holds `size` so far, and at most all of `indexes`. Returns its new size."""
    if size == len(indexes):
        if precedes(score, index, scores[0], indexes[0]):
            _sink(indexes, scores, size, index, score)
        return size
    at, small = size, len(indexes) <= _SMALL
    while small and at and score < lowest_tie(scores[at - 1]):
        indexes[at], scores[at], at = indexes[at - 1], scores[at - 1], at - 1
    while at:
        above = at - 1 if small else (at - 1) >> 1
        if not precedes(scores[above], indexes[above], score, index):
            break
        indexes[at], scores[at], at = indexes[above], scores[above], above
    indexes[at], scores[at] = index, score
    return size + 1


@loop
def floor_of(scores: Doubles, size: int) -> float:
    """No lower score can enter."""
    return lowest_tie(scores[0]) if size == len(scores) else 0.0


@loop
def sort(indexes: Indexes, scores: Doubles, size: int) -> None:
    """Best first."""
    if len(indexes) <= _SMALL:
        for at in range(size >> 1):
            other = size - 1 - at
            indexes[at], indexes[other] = indexes[other], indexes[at]
            scores[at], scores[other] = scores[other], scores[at]
        return
    for last in range(size - 1, 0, -1):
        index, score = indexes[last], scores[last]
        indexes[last], scores[last] = indexes[0], scores[0]
        _sink(indexes, scores, last, index, score)


@loop
def _sink(indexes: Indexes, scores: Doubles, size: int, index: int, score: float) -> None:
    """In place of the top."""
    at, child, small = 0, 1, len(indexes) <= _SMALL
    clearly_lower = lowest_tie(score)
    while small and child < size and scores[child] < clearly_lower:
        indexes[at], scores[at], at, child = indexes[child], scores[child], child, child + 1
    while child < size:
        if not small and child + 1 < size:
            child += precedes(scores[child], indexes[child], scores[child + 1], indexes[child + 1])
        if not precedes(score, index, scores[child], indexes[child]):
            break
        indexes[at], scores[at] = indexes[child], scores[child]
        at, child = child, child + 1 if small else 2 * child + 1
    indexes[at], scores[at] = index, score
