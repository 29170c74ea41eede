"""Counting overlaps through the inverted index, for sparse data."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from math import inf
from operator import eq

from cfrec.data.arrays import gather
from cfrec.kernels.python.graph import Graph


class InvertedCounter:
    """Most members share one link at most. Of those, only the smallest can be neighbours."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._fronts: dict[int, tuple[float, Sequence[int]]] = {}  # how many it serves; the keys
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
        least = self._graph.formula.min_overlap
        others = (
            [m for m, count in repeats.items() if count + 1 >= least] if least > 2 else [*repeats]
        )
        counts = [count + 1 for count in gather(repeats, others)]
        if least == 1:
            if self._graph.formula.must_add:  # those who add nothing take places in the fronts
                degrees = gather(self._graph.members.degrees, others)
                wanted += sum(map(eq, counts, degrees))
            singles = [member for member in self._smallest(links, wanted) if member not in repeats]
            others += singles
            counts += [1] * len(singles)
        return self._graph.similarities(links, others, counts)

    def _smallest(self, links: Sequence[int], wanted: int) -> list[int]:
        """A member with one shared link loses to every smaller holder of that link."""
        width, kept = self._width, map(self._fronts.get, links)
        rows = [
            front[1] if front and front[0] >= wanted else self._front(link, wanted)
            for link, front in zip(links, kept)
        ]
        if self._graph.weights:
            return [key % width for key in set().union(*[row[:wanted] for row in rows])]
        # Undamped, all links weigh the same, so it also loses to smaller holders of other links.
        last = min([row[wanted - 1] for row in rows if len(row) >= wanted], default=inf)
        keys = sorted(set().union(*[row[: bisect_right(row, last)] for row in rows]))
        return [key % width for key in keys[:wanted]]

    def _front(self, link: int, wanted: int) -> Sequence[int]:
        """A link's first holders by degree and then id, each as one number in that order."""
        graph, degrees = self._graph, self._graph.members.degrees
        step, fewest = self._width * (graph.formula.beta > 0), 1 + graph.formula.must_add
        holders = graph.links.rows[link]
        keys = sorted([degree * step + m for m in holders if (degree := degrees[m]) >= fewest])
        size = 2 * wanted if graph.formula.must_add else wanted  # there, `wanted` varies by member
        front = array("Q", keys[:size])
        self._fronts[link] = size if size < len(keys) else inf, front
        return front
