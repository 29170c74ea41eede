"""Counting overlaps through the inverted index, for sparse data."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from math import inf

from cfrec.data.arrays import gather
from cfrec.neighbours.graph import Graph


class InvertedCounter:
    """Most members share one link at most. Of those, only the smallest can be neighbours."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._fronts: dict[int, Sequence[int]] = {}
        self._front_size = 0
        self._width = len(graph.members.degrees)

    def candidates(self, links: Sequence[int], wanted: int) -> dict[int, float]:
        """Exact similarities of some members, among which are the best `wanted`."""
        side = self._graph.links
        *shorter, longest = sorted(links, key=side.degrees.__getitem__)
        met: set[int] = set()
        met_again: list[int] = []
        for link in shorter:
            holders = set(side.rows[link])
            met_again += met & holders
            met |= holders
        if met:  # the longest row is only probed: it may hold everybody
            met_again += side.common(longest, met)
        repeats = Counter(met_again)
        others = list(repeats)
        counts = [count + 1 for count in repeats.values()]
        if self._graph.measure.min_overlap == 1:
            singles = [member for member in self._smallest(links, wanted) if member not in repeats]
            others += singles
            counts += [1] * len(singles)
        return self._graph.similarities(links, others, counts)

    def _smallest(self, links: Sequence[int], wanted: int) -> list[int]:
        """A member with one shared link loses to every smaller holder of that link."""
        if wanted != self._front_size:
            self._fronts, self._front_size = {}, wanted
        fronts, width = self._fronts, self._width
        for link in links:
            if link not in fronts:
                fronts[link] = self._front(link, wanted)
        rows = gather(fronts, links)
        if self._graph.weights:
            return [key % width for key in set(chain.from_iterable(rows))]
        # Undamped, all links weigh the same, so it also loses to smaller holders of other links.
        last = min([row[-1] for row in rows if len(row) == wanted], default=inf)
        keys = sorted(set().union(*[row[: bisect_right(row, last)] for row in rows]))
        return [key % width for key in keys[:wanted]]

    def _front(self, link: int, wanted: int) -> Sequence[int]:
        """A link's first holders by degree and then id, each as one number in that order."""
        holders = self._graph.links.rows[link]
        degrees, step = self._graph.members.degrees, self._width * (self._graph.measure.beta > 0)
        return array("Q", sorted([degrees[member] * step + member for member in holders])[:wanted])
