"""Ways to hold rows out, for a test or for a rehearsal. Each gives a 1 for each such row."""

from array import array
from collections.abc import Iterator
from itertools import pairwise, repeat, starmap
from random import Random

from cfrec.data.arrays import gather
from cfrec.data.interactions import Interactions, inverted
from cfrec.data.merging import merged
from cfrec.data.sparse import shuffle
from cfrec.jit import choice

_DRAWS_AT_ONCE = 1 << 16


def divided(
    rows: Interactions, flags: bytes, is_unmerged: bool
) -> tuple[Interactions, Interactions]:
    """The rest and the flagged, over the same ids. Unmerged rows are merged on each side."""
    rest, held = rows.select(inverted(flags)), rows.select(flags)
    return (merged(rest), merged(held)) if is_unmerged else (rest, held)


def at_random(rows: Interactions, share: float, seed: int) -> bytes:
    held = min(len(rows) - 1, max(1, round(len(rows) * share)))
    return inverted(_deal(rows, [held, len(rows) - held], seed))


def in_turn(rows: Interactions, folds: int, seed: int) -> Iterator[bytes]:
    labels = _deal(rows, [(len(rows) + fold) // folds for fold in range(folds)], seed)
    for fold in range(folds):
        yield labels.translate(bytes(label == fold for label in range(256)))


def last_rows(rows: Interactions, seed: int) -> bytes:
    """Of each user who has several. Among equal times the pick is random: ids tend to follow
    popularity, so the last id would be a harder test than the data sets.
    """
    flags, items, random = bytearray(len(rows)), rows.by_user.values, Random(seed).random
    for start, end, last in _last_moments(rows):
        if end - start > 1:
            tied = sorted(last, key=items.__getitem__)
            flags[tied[int(random() * len(tied))]] = 1
    return bytes(flags)


def last_visits(rows: Interactions) -> bytes:
    """All that a user had at their last time, if they had anything before."""
    flags = bytearray(len(rows))
    for start, end, last in _last_moments(rows):
        for row in last if len(last) < end - start else ():
            flags[row] = 1
    return bytes(flags)


def after_a_cut(rows: Interactions, share: float) -> bytes:
    """Rows with the same time stay on one side of the cut."""
    times = array("d", rows.trusted_times())
    ordered = sorted(times)
    cut = ordered[min(len(ordered) - 1, round(len(ordered) * (1 - share)))]
    return bytes(map(cut.__le__ if cut > ordered[0] else cut.__lt__, times))


def _last_moments(rows: Interactions) -> Iterator[tuple[int, int, list[int]]]:
    """Where each user's rows start and end, and those of them that have the last time."""
    times = rows.trusted_times()
    for start, end in pairwise(rows.by_user.offsets):
        last = max(own := times[start:end], default=0)
        yield start, end, [row for row, time in enumerate(own, start) if time == last]


def _deal(rows: Interactions, sizes: list[int], seed: int) -> bytes:
    """Deal shuffled labels to the rows in (user, item) order, so the file's order plays no part."""
    deck = bytearray(b"".join(bytes([label]) * size for label, size in enumerate(sizes)))
    # Only random() is promised to give the same numbers in every Python version.
    random = Random(seed).random
    for top in range(len(deck) - 1, 0, -_DRAWS_AT_ONCE):
        draws = array("d", starmap(random, repeat((), min(top, _DRAWS_AT_ONCE))))
        choice.run(shuffle, len(draws) * 3e-7)(deck, top, draws)
    labels = bytearray()
    for items in rows.by_user:
        hand = deck[len(labels) : len(labels) + len(items)]
        places = sorted(range(len(items)), key=items.__getitem__)
        labels.extend(gather(dict(zip(places, hand)), range(len(items))))
    return bytes(labels)
