"""Counting every overlap one by one, for the few dense rows that are not worth planes."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from math import inf

from cfrec.kernels.formulas import similarity
from cfrec.kernels.python.graph import Graph
from cfrec.ranking import lowest_tie, nth_largest


class WalkingCounter:
    """Not for damped links."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._fewest = min(filter(None, graph.members.degrees), default=1)

    def candidates(self, links: Sequence[int], wanted: int) -> dict[int, float]:
        """Exact similarities of some members, among which are the best `wanted`."""
        graph, counts = self._graph, Counter[int]()
        for link in links:
            counts.update(graph.links.rows[link])
        found: dict[int, float] = {}
        floor, count_of = -inf, counts.__getitem__
        for count, alike in groupby(sorted(counts, key=count_of, reverse=True), count_of):
            # The ceiling is that of the smallest member who could share so many links.
            if similarity(count, len(links), max(count, self._fewest), graph.formula) < floor:
                break
            others = list(alike)
            found |= graph.similarities(links, others, [count] * len(others))
            found = {member: value for member, value in found.items() if value >= floor}
            floor = lowest_tie(nth_largest(found.values(), wanted))
        return found
