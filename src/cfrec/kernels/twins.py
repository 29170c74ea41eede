"""One search for all members with the same links, where there are many such."""

from collections.abc import Sequence

from cfrec.data.arrays import Lists, Row, Rows
from cfrec.kernels.jobs import Finder

_SAMPLE = 400
_LEAST_SHARE = 0.1  # of the sample that repeats another; with fewer, looking for twins is a loss
_MOST_KEPT = 2_000_000  # neighbours


class TwinFinder:
    def __init__(self, finder: Finder, links_of: Rows, finds_itself: bool) -> None:
        self._finder, self._links_of, self._finds_itself = finder, links_of, finds_itself
        self._kept: dict[int, dict[tuple[int, ...], Row]] = {}  # by k
        self._has_twins: bool | None = None

    def expect(self, members: Sequence[int]) -> bool:
        return self._finder.expect(members)

    def nearest(self, links: Rows, k: int) -> Lists:
        return self._finder.nearest(links, k)

    def neighbours(self, members: Sequence[int], k: int) -> Lists:
        if len(members) < 2 or not self._twins_are_common():
            return self._finder.neighbours(members, k)
        kept, keys = self._kept.setdefault(k, {}), list(map(self._key, members))
        if new := [key for key in dict.fromkeys(keys) if key not in kept]:
            kept.update(zip(new, self._finder.nearest(Rows.of(new), k + self._finds_itself)))
        if len(kept) * k > _MOST_KEPT:
            self._kept[k] = {}
        rows = map(kept.__getitem__, keys)
        return Lists.of(
            map(_without, rows, members, [k] * len(keys)) if self._finds_itself else rows
        )

    def _key(self, member: int) -> tuple[int, ...]:
        return tuple(sorted(self._links_of[member]))

    def _twins_are_common(self) -> bool:
        if self._has_twins is None:
            width = len(self._links_of)
            rows = map(self._links_of.__getitem__, range(0, width, width // _SAMPLE + 1))
            # The length and a few links stand for a long row.
            keys = [(len(row), *sorted(row[:20])) for row in rows if row]
            self._has_twins = len(set(keys)) < (1 - _LEAST_SHARE) * len(keys)
        return self._has_twins


def _without(row: Row, member: int, k: int) -> Row:
    others, similarities = row
    at = others.index(member) if member in others else k
    return [*others[:at], *others[at + 1 :]], [*similarities[:at], *similarities[at + 1 :]]
