"""Holding out part of the data, so that there is something to foresee."""

from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

from cfrec.data import holding_out
from cfrec.data.interactions import Interactions
from cfrec.data.merging import unmerged

FEWEST_USERS = 20  # to learn from
_NEWEST, _RANDOM = 0.2, 0.15  # of the rows
# A cut in time stands for the future if so many users are on both sides, or have such a share.
_PLENTY, _SHARE = 500, 1 / 3
WORDS = {
    "time": f"the newest {_NEWEST:.0%} of the rows",
    "visit": "each user's last visit",
    "last": "each user's last row",
    "random": f"a random {_RANDOM:.0%} of the rows",
}


class Rehearsal(NamedTuple):
    kind: str
    known: Interactions
    held: Interactions

    @classmethod
    def of(cls, data: Interactions, kind: str, seed: int) -> "Rehearsal":
        # With times, a random rehearsal is for a random test, which holds out whole pairs.
        rows = data if kind == "random" and data.times else unmerged(data)
        flags = _flags(rows, kind, seed)
        return cls(kind, *holding_out.divided(rows, flags, rows is not data))

    def users(self, seed: int) -> list[int]:
        """Those with rows on both sides, shuffled."""
        sizes = enumerate(zip(self.known.by_user.lengths, self.held.by_user.lengths))
        random = Random(seed).random
        return sorted((user for user, both in sizes if all(both)), key=lambda _: random())


def rehearsal(data: Interactions, kind: str | None, seed: int) -> Rehearsal | None:
    """Of that kind, or else of the first that suits the data. None if it is too small."""
    for each in [kind] if kind else _kinds(data):
        if len(data.users) >= FEWEST_USERS <= len(data):
            found = Rehearsal.of(data, each, seed)
            users = found.users(seed)
            later = sum(map(found.held.by_user.lengths.__getitem__, users))
            is_typical = len(users) >= _PLENTY or later >= _SHARE * len(found.held)
            if len(users) >= FEWEST_USERS and (kind or each != "time" or is_typical):
                return found
    return None


def _kinds(data: Interactions) -> Iterator[str]:
    if times := data.times:
        spans = pairwise(data.by_user.offsets)
        starts = [min(times[start:end]) for start, end in spans if start < end]
        # If most histories start together, the times are only each user's own count.
        if 2 * starts.count(min(starts)) <= len(starts):
            yield "time"
        yield from ("visit", "last")
    yield "random"


def _flags(rows: Interactions, kind: str, seed: int) -> bytes:
    if kind == "time":
        return holding_out.after_a_cut(rows, _NEWEST)
    if kind == "visit":
        return holding_out.last_visits(rows)
    if kind == "last":
        return holding_out.last_rows(rows, seed)
    return holding_out.at_random(rows, _RANDOM, seed)
