"""The neighbours of users or of items: from kept rows where there are any, or else by search."""

import operator
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from cfrec.data.arrays import Arrays, Lists, Row, like
from cfrec.data.interactions import Interactions
from cfrec.kernels import engine
from cfrec.kernels.jobs import Finder, Flat
from cfrec.kernels.measure import Measure

_NAMES = "starts", "sizes", "neighbours", "similarities"
_MISSING = 0xFFFFFFFF


class NeighbourTable:
    """`kind` is "item", "user" or "peer": the users who have an item that the member lacks.

    A kept row holds at least the best k, or all that there are.
    """

    def __init__(
        self, data: Interactions, kind: str, measure: Measure, k: int, kept: Arrays
    ) -> None:
        self._data, self._kind, self._measure = data, kind, measure
        self.width = len(data.items if kind == "item" else data.users)
        self.k = min(k, self.width)
        self.additions = 0
        self._own = not kept  # stored arrays are read-only
        self._columns: list[Any] = [kept[name] for name in _NAMES if kept] or [
            array("Q", [0]) * self.width,
            array("I", [_MISSING]) * self.width,
            array("I"),
            array("d"),
        ]

    @cached_property
    def finder(self) -> Finder:
        indexes = self._data.by_user, self._data.by_item
        links_of, members_of = reversed(indexes) if self._kind == "item" else indexes
        formula = self._measure.formula(must_add=self._kind == "peer")
        return engine.finder(links_of, members_of, formula)

    def rows(self, members: Sequence[int], k: int) -> Lists:
        """For each member its k nearest, best first, and their similarities."""
        k, missing = min(k, self.width), self.missing(members, k)
        if len(missing) == len(members) > 0:
            return self.finder.neighbours(members, k)
        found = dict(zip(missing, self.finder.neighbours(missing, k))) if missing else {}
        return Lists.of(found.get(member) or self.kept(member, k) for member in members)

    def kept(self, member: int, k: int) -> Row:
        """Empty, if the row is not kept."""
        starts, sizes, neighbours, similarities = self._columns
        start, size = starts[member], sizes[member]
        end = start + (0 if size == _MISSING else size if size < k else k)
        return neighbours[start:end], similarities[start:end]

    def flat(self) -> Flat:
        """The best k of every kept row."""
        starts, sizes, neighbours, similarities = self._columns
        cut = {size: 0 if size == _MISSING else min(size, self.k) for size in set(sizes)}
        ends = array("Q", map(operator.add, starts, map(cut.__getitem__, sizes)))
        return Flat(starts, ends, neighbours, similarities)

    def missing(self, members: Iterable[int], k: int = 0) -> list[int]:
        """The members whose row is not kept, or may be cut short of k."""
        sizes, most = self._columns[1], self.k
        return [m for m in members if (size := sizes[m]) == _MISSING or k > size >= most]

    def add(self, members: Sequence[int], found: Iterable[Lists]) -> Arrays:
        """Keep these members' rows, which come in chunks. Returns all that is kept."""
        if not self._own:
            self._columns = [like(column, bytes(column[:])) for column in self._columns]
            self._own = True
        starts, sizes, neighbours, similarities = self._columns
        remaining, self.additions = iter(members), self.additions + 1
        for lists in found:
            rows, before = lists.indexes, len(neighbours)
            neighbours += rows.values
            similarities += lists.values
            for size, start, member in zip(rows.lengths, rows.offsets, remaining):
                starts[member], sizes[member] = before + start, size
        if len(members) > 1000:
            vars(self).pop("finder", None)  # frees the search's memory
        return dict(zip(_NAMES, self._columns))
