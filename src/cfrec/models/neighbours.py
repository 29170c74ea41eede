"""What UserCF and ItemCF share: their options, and finding and keeping neighbours."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, TypeVar

from cfrec.data.arrays import Arrays, Lists, Row, gather
from cfrec.jit import choice
from cfrec.kernels.engine import AnyFinder, AnySummer
from cfrec.kernels.jobs import Finder, Matrix, Summer
from cfrec.kernels.measure import Measure
from cfrec.models.base import Compares, Demand, Model, Spread, Work, sifted
from cfrec.models.neighbour_table import NeighbourTable
from cfrec.models.weights import ScaledSettings
from cfrec.options import option

_WORTH_AN_INDEX = 8  # items asked at once


class NeighbourSettings(Measure, ScaledSettings):
    after_fit: ClassVar[tuple[str, ...]] = (
        "binary",
        "log_scale",
        "half_life",
        "window",
        "seed",
        "exponent",
    )
    upper_limits = ("k",)

    k: int = option(
        30,
        "K",
        "Neighbours for each user or item.",
        low=1,
        steps=(3, 5, 10, 20, 30, 50, 80, 120, 200, 300),
        turn=3,
    )

    def in_effect(self, name: str) -> Any:
        return self.size_exponent if name == "beta" else super().in_effect(name)


S = TypeVar("S", bound=NeighbourSettings)


class NeighbourModel(Model[S], Compares):
    """Its state is one table of neighbours, whose rows are found as they are needed."""

    fits_in_parts = True
    kind: str  # of that table
    _among: tuple[bytes, list[int], Finder] | None = None  # flags, their items, and their search

    @abstractmethod
    def rows_to_keep(self, demand: Demand) -> Sequence[int]:
        """The rows to find before these users and visitors are served."""

    @abstractmethod
    def addends(self) -> Matrix:
        """The rows that scores are weighted sums of."""

    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        table = self.table
        missing = table.missing(
            range(table.width) if demand.everything else self.rows_to_keep(demand)
        )
        if not missing:
            return self.state
        label, unit = "Finding neighbours", self.explains_by
        work = Work(
            _find, missing, label, unit, table.k // 10 + 1, lambda: table.finder.expect(missing)
        )
        return table.add(missing, spread(work))

    def expect(self, demand: Demand) -> bool:
        if demand.similar is None:
            return self.summer.expect(len(demand.users))
        kind, members, n = demand.similar
        missing = self._tables[kind].missing(members, n)
        return (
            self._tables[kind].finder.expect(missing)
            if missing
            else choice.compiles(len(members) * 3e-5)
        )

    def similar(self, kind: str, members: Sequence[int], n: int) -> Lists:
        return self.sharpened(self._tables[kind].rows(members, n))

    def similar_among(self, items: Sequence[int], n: int, permitted: bytes) -> Lists:
        """From the kept rows, where those hold n flagged items."""
        table, sharpened = self._tables["item"], self.settings.sharpened
        kept = (sifted(table.kept(item, table.k), permitted, n) for item in items)
        rows = [(found, sharpened(values)) for found, values in kept]
        short = [at for at, (found, _) in enumerate(rows) if len(found) < n]
        # Damping counts each user's items, which an index of the flagged ones would get wrong.
        pays = len(items) >= _WORTH_AN_INDEX and self.settings.damping == "none" and 1 in permitted
        search = self._search_among if pays and short else super().similar_among
        for at, row in zip(short, search(gather(items, short), n, permitted)):
            rows[at] = row
        return Lists.of(rows)

    def _search_among(self, items: Sequence[int], n: int, permitted: bytes) -> Lists:
        """Each item is an outsider to an index of the flagged items alone."""
        data, among = self.interactions, self._among
        if among is None or among[0] != permitted:
            flagged = list(compress(range(len(permitted)), permitted))
            users = data.by_item.take(flagged)
            formula = self.settings.formula(must_add=False)
            finder: Finder = AnyFinder(users, users.transposed(len(data.users)), formula)
            among = self._among = permitted, flagged, finder
        _, flagged, finder = among

        def others(item: int, row: Row) -> Row:
            found = dict(zip(gather(flagged, row[0]), row[1]))
            found.pop(item, None)
            return list(found)[:n], list(found.values())[:n]

        rows = finder.nearest(data.by_item.take(items), n + 1)
        return self.sharpened(Lists.of(map(others, items, rows)))

    def sharpened(self, found: Lists) -> Lists:
        return Lists(found.indexes, self.settings.sharpened(found.values))

    @cached_property
    def table(self) -> NeighbourTable:
        return self._table(self.kind, self.state)

    @cached_property
    def summer(self) -> Summer:
        return AnySummer(self.addends(), self.interactions, self.table.k)

    @cached_property
    def _tables(self) -> dict[str, NeighbourTable]:
        kinds = "user", "item"
        return {kind: self.table if kind == self.kind else self._table(kind, {}) for kind in kinds}

    def _table(self, kind: str, kept: Arrays) -> NeighbourTable:
        return NeighbourTable(self.interactions, kind, self.settings, self.settings.k, kept)


def _find(model: NeighbourModel[Any], members: Sequence[int]) -> Lists:
    return model.table.finder.neighbours(members, model.table.k)
