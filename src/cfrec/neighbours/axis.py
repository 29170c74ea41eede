"""The neighbours of users, or of items: from kept rows where possible, else by search."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from cfrec.data.arrays import Arrays
from cfrec.data.interactions import Interactions
from cfrec.neighbours.table import NeighbourTable, NewRows, Row
from cfrec.settings import Settings

if TYPE_CHECKING:
    from cfrec.neighbours.search import Search


class Axis:
    """`kind` is "item", "user" or "peer": the users who have an item that the member lacks."""

    def __init__(
        self, data: Interactions, kind: str, settings: Settings, stored: Arrays | None = None
    ) -> None:
        self.kind = kind
        self.width = len(data.items if kind == "item" else data.users)
        self.table = NeighbourTable(self.width, min(settings.k, self.width), stored)
        self._data, self._settings = data, settings

    @cached_property
    def search(self) -> "Search":
        # Imported here because a query that is answered from kept rows never searches.
        from cfrec.neighbours.graph import Graph
        from cfrec.neighbours.measure import Measure
        from cfrec.neighbours.search import Search

        indexes = self._data.by_user, self._data.by_item
        links_of, members_of = reversed(indexes) if self.kind == "item" else indexes
        return Search(Graph(links_of, members_of, Measure(self._settings), self.kind == "peer"))

    def rows(self, members: Iterable[int], k: int) -> list[Row]:
        """For each member, its k nearest, best first, and their similarities."""
        return self.table.rows(members, min(k, self.width), self._find)

    def compute(self, members: Sequence[int]) -> NewRows:
        return NewRows.of(members, (self._find(m, self.table.k) for m in members))

    def release(self) -> None:
        """Free the search's memory."""
        vars(self).pop("search", None)

    def _find(self, member: int, k: int) -> Row:
        return self.search.neighbours(member, k)
