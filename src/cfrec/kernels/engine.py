"""The seam between models and engines: each job goes to the one that is quicker for its size.

A query that is answered from kept rows imports no search, and no machine code.
"""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter

from cfrec.data.arrays import Lists, Rows
from cfrec.data.interactions import Interactions
from cfrec.jit import choice
from cfrec.kernels.formulas import Formula
from cfrec.kernels.jobs import Finder, Matrix, Summer

# Rough seconds. They decide only the time that a job takes.
_INTERPRETED_ROW, _INTERPRETED_STEP, _INTERPRETED_BIT = 1e-4, 1e-7, 5e-11
_PLANES_SET_UP, _COMPILED_SET_UP = 6e-8, 1e-8  # for each interaction
_INTERPRETED_SUM = 2e-4
_SAMPLE = 32


def finder(links_of: Rows, members_of: Rows, formula: Formula) -> Finder:
    from cfrec.kernels.twins import TwinFinder

    return TwinFinder(AnyFinder(links_of, members_of, formula), links_of, not formula.must_add)


class AnyFinder:
    def __init__(self, links_of: Rows, members_of: Rows, formula: Formula) -> None:
        self._graph = links_of, members_of, formula
        self._planes_debt = self._planes_seconds = _PLANES_SET_UP * len(links_of.values)
        self._spent = 0.0

    def expect(self, members: Sequence[int]) -> bool:
        return self._for(members, self._graph[0]).expect(members)

    def neighbours(self, members: Sequence[int], k: int) -> Lists:
        return self._for(members, self._graph[0]).neighbours(members, k)

    def nearest(self, links: Rows, k: int) -> Lists:
        return self._for(range(len(links)), links).nearest(links, k)

    def _for(self, rows: Sequence[int], links: Rows) -> Finder:
        if "_compiled" in vars(self):
            return self._compiled
        sample = rows[:: len(rows) // _SAMPLE + 1]
        costs = [self._seconds(links[row]) for row in sample]
        walking, quickest = (
            sum(map(way, costs)) * len(rows) / (len(sample) or 1) for way in (itemgetter(0), min)
        )
        # The interpreter walks the lists until its planes have paid for themselves.
        paid = min(walking - quickest, self._planes_debt)
        self._planes_debt -= paid
        seconds = _INTERPRETED_ROW * len(rows) + quickest + paid
        self._spent += seconds
        repaid = self._spent > _COMPILED_SET_UP * len(self._graph[0].values)
        wanted = (repaid or choice.chosen() == "compiled") and choice.compiles(seconds)
        return self._compiled if wanted else self._interpreted

    def _seconds(self, links: Sequence[int]) -> tuple[float, float]:
        """For the interpreter to count one row: through the lists, and on planes."""
        links_of, members_of, _ = self._graph
        some, offsets = links[:: len(links) // 8 + 1], members_of.offsets
        steps = sum(offsets[link + 1] - offsets[link] for link in some) / (len(some) or 1)
        on_planes = _INTERPRETED_STEP + _INTERPRETED_BIT * len(links_of)
        return len(links) * _INTERPRETED_STEP * steps, len(links) * 4 * on_planes

    @cached_property
    def _interpreted(self) -> Finder:
        from cfrec.kernels.python.graph import Graph
        from cfrec.kernels.python.search import Search

        return Search(Graph(*self._graph), self._planes_seconds)

    @cached_property
    def _compiled(self) -> Finder:
        from cfrec.kernels.compiled.jobs import CompiledFinder

        vars(self).pop("_interpreted", None)
        return CompiledFinder(*self._graph)


class AnySummer:
    def __init__(self, matrix: Matrix, data: Interactions, k: int) -> None:
        """A sum has about k terms for each interaction of a user."""
        self._matrix, self._data, self._k = matrix, data, k
        self._asked, self._is_compiled = 0, False

    def expect(self, sums: int) -> bool:
        return self._for(sums).expect(sums)

    def top_sums(self, weights: Lists, blocked: Rows, permitted: bytes | None, n: int) -> Lists:
        return self._for(len(weights)).top_sums(weights, blocked, permitted, n)

    def _for(self, sums: int) -> Summer:
        self._asked += sums
        seconds = _INTERPRETED_SUM * sums
        repaid = _INTERPRETED_SUM * self._asked > _COMPILED_SET_UP * len(self._data) / 4
        wanted = repaid or choice.chosen() == "compiled"
        self._is_compiled = self._is_compiled or (wanted and choice.compiles(seconds))
        return self._compiled if self._is_compiled else self._interpreted

    @cached_property
    def _interpreted(self) -> Summer:
        from cfrec.kernels.python.sums import Sums

        return Sums(self._matrix, self._data, self._k)

    @cached_property
    def _compiled(self) -> Summer:
        from cfrec.kernels.compiled.jobs import CompiledSummer

        return CompiledSummer(self._matrix, len(self._data.items))
