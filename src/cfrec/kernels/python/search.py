"""The neighbour search: it picks the cheapest way to count, and all give the same rows."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from cfrec.data.arrays import Lists, Row, Rows, gather
from cfrec.kernels.python.graph import Graph
from cfrec.kernels.python.inverted import InvertedCounter
from cfrec.ranking import best

if TYPE_CHECKING:
    from cfrec.kernels.python.planes import PlaneCounter
    from cfrec.kernels.python.walk import WalkingCounter


class Search:
    def __init__(self, graph: Graph, planes_seconds: float) -> None:
        """`planes_seconds` is what it takes to put every interaction on the planes."""
        self._graph = graph
        self._inverted = InvertedCounter(graph)
        self._width = len(graph.members.degrees)
        # Costs are rough nanoseconds. Planes are built once they would have paid for themselves.
        per_link = 2000 + self._width // 4
        self._planes_debt = 1e9 * planes_seconds + per_link * len(graph.links.rows)

    def expect(self, members: Sequence[int]) -> bool:
        sample = members[:: len(members) // 200 + 1]
        savings = (max(0, self._saving(self._graph.members.rows[member])) for member in sample)
        if members and sum(savings) * len(members) / len(sample) > self._planes_debt:
            self._planes_debt = -inf
            self._planes.build_all()
        return False

    def neighbours(self, members: Sequence[int], k: int) -> Lists:
        return Lists.of(self._row(self._graph.members.rows[m], k, m) for m in members)

    def nearest(self, links: Rows, k: int) -> Lists:
        return Lists.of(self._row(own, k) for own in links)

    def _row(self, links: Sequence[int], k: int, itself: int | None = None) -> Row:
        if len(links) < self._graph.formula.min_overlap:
            return [], []
        wanted = min(k, self._width) + (not self._graph.formula.must_add)  # it may find itself
        found = self._counter(links).candidates(links, wanted)
        if itself is not None:
            found.pop(itself, None)
        return best(found, k)

    def _counter(self, links: Sequence[int]) -> "InvertedCounter | PlaneCounter | WalkingCounter":
        if (saving := self._saving(links)) <= 0:
            return self._inverted
        self._planes_debt -= saving
        if self._planes_debt < 0:
            return self._planes
        return self._walking if self._is_dense(links) else self._inverted

    def _is_dense(self, links: Sequence[int]) -> bool:
        """Whether so many members share several links that sets would pick out nearly all."""
        holders = gather(self._graph.links.degrees, links)
        return not self._graph.weights and sum(holders) - max(holders) > self._width

    @cached_property
    def _planes(self) -> "PlaneCounter":
        from cfrec.kernels.python.planes import PlaneCounter

        return PlaneCounter(self._graph)

    @cached_property
    def _walking(self) -> "WalkingCounter":
        from cfrec.kernels.python.walk import WalkingCounter

        return WalkingCounter(self._graph)

    def _saving(self, links: Sequence[int]) -> float:
        """How much quicker one row is on planes than through the inverted index."""
        # The degrees of a few links stand for all, as the choice changes only the time taken.
        holders = gather(self._graph.links.degrees, links[:: len(links) // 16 + 1])
        if not holders:
            return 0
        steps = (sum(holders) - max(holders)) * len(links) / len(holders)
        return 90 * steps - len(links) * self._width / 20 - 5 * self._width - 20_000
