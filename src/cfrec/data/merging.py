"""Between one row for each pair and every row of the log, which a split by time needs."""

from array import array
from itertools import chain, pairwise
from operator import add
from typing import Any

from cfrec.data.amounts import combined
from cfrec.data.arrays import Rows, gather, like
from cfrec.data.interactions import Interactions, inverted


def unmerged(data: Interactions) -> Interactions:
    """Every row of the log. Those of one pair are in the order that `merged` needs."""
    earlier, rest = data.superseded, data
    if earlier is None:
        return data
    if data.repeats != "latest":
        pairs = zip(data.by_user, map(set, earlier.by_user))
        rest = data.select(bytes(item not in again for own, again in pairs for item in own))

    def joined(old: Any, new: Any) -> Any:
        spans = zip(pairwise(earlier.by_user.offsets), pairwise(rest.by_user.offsets))
        parts = (part for (a, b), (c, d) in spans for part in (old[a:b], new[c:d]))
        return None if new is None else like(old, chain.from_iterable(parts))

    offsets = array("Q", map(add, earlier.by_user.offsets, rest.by_user.offsets))
    return data.replace(
        by_user=Rows(offsets, joined(earlier.by_user.values, rest.by_user.values)),
        ratings=data.ratings and joined(earlier.ratings, rest.ratings),
        times=joined(earlier.times, rest.times),
        superseded=None,
    )


def merged(data: Interactions) -> Interactions:
    """The inverse of `unmerged`: a pair has its last row's rating, or all of them combined."""
    is_last, items = bytearray(len(data)), data.by_user.values
    for start, end in pairwise(data.by_user.offsets):
        for row in dict(zip(items[start:end], range(start, end))).values():
            is_last[row] = 1
    if all(is_last):
        return data
    latest = data.select(bytes(is_last))
    if data.repeats == "latest":
        latest.superseded = data.select(inverted(bytes(is_last)))
    else:
        _combine_into(data, latest)
    return latest


def _combine_into(data: Interactions, merged: Interactions) -> None:
    shared: dict[int, list[int]] = {}  # position in `merged` -> its rows here
    is_shared = bytearray(len(data))
    for user, (items, distinct) in enumerate(zip(data.by_user, merged.by_user)):
        rows_of: dict[int, list[int]] = {item: [] for item in distinct}
        for row, item in enumerate(items, data.by_user.offsets[user]):
            rows_of[item].append(row)
        for position, rows in enumerate(rows_of.values(), merged.by_user.offsets[user]):
            if len(rows) > 1:
                shared[position] = rows
    for row in chain.from_iterable(shared.values()):
        is_shared[row] = 1
    if data.ratings and merged.ratings:
        parts = ((position, gather(data.ratings, rows)) for position, rows in shared.items())
        merged.ratings = combined(data.repeats, merged.ratings, parts)
    if data.times and isinstance(merged.times, array):
        for position, rows in shared.items():
            merged.times[position] = max(gather(data.times, rows))
        merged.newest, merged.superseded = max(data.times), data.select(bytes(is_shared))
