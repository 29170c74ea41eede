"""The best few of many, as a heap with the worst of them on top."""

from typing import NamedTuple

from cfrec.jit.loops import Doubles, Indexes, Wholes, loop
from cfrec.ranking import lowest_tie, precedes


class Found(NamedTuple):
    """Lists end to end. Each is a heap until it is complete."""

    offsets: Wholes
    indexes: Indexes
    scores: Doubles


@loop
def offer(indexes: Indexes, scores: Doubles, size: int, index: int, score: float) -> int:
    """The heap holds `size` so far, and at most all of `indexes`. Returns its new size."""
    if size == len(indexes):
        if precedes(score, index, scores[0], indexes[0]):
            _sink(indexes, scores, size, index, score)
        return size
    at = size
    while at and precedes(scores[(at - 1) >> 1], indexes[(at - 1) >> 1], score, index):
        parent = (at - 1) >> 1
        indexes[at], scores[at], at = indexes[parent], scores[parent], parent
    indexes[at], scores[at] = index, score
    return size + 1


@loop
def floor_of(scores: Doubles, size: int) -> float:
    """No lower score can enter."""
    return lowest_tie(scores[0]) if size == len(scores) else 0.0


@loop
def sort(indexes: Indexes, scores: Doubles, size: int) -> None:
    """Best first."""
    for last in range(size - 1, 0, -1):
        index, score = indexes[last], scores[last]
        indexes[last], scores[last] = indexes[0], scores[0]
        _sink(indexes, scores, last, index, score)


@loop
def _sink(indexes: Indexes, scores: Doubles, size: int, index: int, score: float) -> None:
    """In place of the top."""
    at, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += precedes(scores[child], indexes[child], scores[child + 1], indexes[child + 1])
        if not precedes(score, index, scores[child], indexes[child]):
            break
        indexes[at], scores[at] = indexes[child], scores[child]
        at, child = child, 2 * child + 1
    indexes[at], scores[at] = index, score
