"""Loops over repeated pairs. Pair p has the rows rows[offsets[p]:offsets[p + 1]], ascending."""

from math import isnan
from typing import Any

from cfrec.jit.loops import Bytes, Doubles, Indexes, Singles, Wholes, entry, loop


@entry
def flag_disputes(
    offsets: Wholes, rows: Indexes, singles: Singles, doubles: Doubles, flags: Bytes
) -> None:
    """Flags the rows of each pair whose ratings disagree. One of the two columns is empty."""
    if len(singles):
        _flag_disputes(offsets, rows, singles, flags)
    else:
        _flag_disputes(offsets, rows, doubles, flags)


@loop
def _flag_disputes(offsets: Wholes, rows: Indexes, ratings: Any, flags: Bytes) -> None:
    for pair in range(len(offsets) - 1):
        start, end = offsets[pair], offsets[pair + 1]
        at = start + 1
        while at < end and ratings[rows[at]] == ratings[rows[start]]:
            at += 1
        if at < end:
            for at in range(start, end):
                flags[at] = 1


@entry
def find_overruling(
    offsets: Wholes, rows: Indexes, times: Doubles, pairs: Indexes, latest: Indexes
) -> int:
    """Lists the pairs whose latest row is not their last, with that row; returns how many.

    `times` run beside `rows`. A pair of which one is NaN, for unknown, keeps its last row.
    """
    count = 0
    for pair in range(len(offsets) - 1):
        best, last = offsets[pair], offsets[pair + 1] - 1
        for at in range(best, last + 1):
            if isnan(times[at]):
                best = last
                break
            if times[at] >= times[best]:
                best = at
        if best < last:
            pairs[count], latest[count] = pair, rows[best]
            count += 1
    return count
