"""Training EASE on a Dataset, and reading scores from its weights."""

from collections.abc import Iterator
from functools import cached_property
from math import sqrt

import numpy as np

from cfrec import progress
from cfrec.data.arrays import Arrays, Row
from cfrec.errors import UsageError, named
from cfrec.models.base import Demand, Queries, Term
from cfrec.models.ease import DEFAULT_MAX_ITEMS, EASESettings, solver
from cfrec.models.learned.model import Learned, Vector, as_numpy, flat, require_memory


class EASE(Learned[EASESettings]):
    def train(self) -> Arrays:
        data, limit = self.interactions, self.settings.max_items or DEFAULT_MAX_ITEMS
        items = as_numpy(data.by_user.values, np.intp)
        degrees = np.bincount(items)
        kept = np.sort(np.argsort(-degrees, kind="stable")[: min(limit, self._held)])
        needed = solver.peak_bytes(len(kept), len(items))
        require_memory(needed, f"EASE on {len(kept):,} items", f"Lower {named('max_items')}.")
        # Sorted histories make the sums, and so the last digits, independent of the row order.
        owners = np.repeat(np.arange(len(data.users)), data.by_user.lengths)
        items = items[np.lexsort((items, owners))]
        offsets = as_numpy(data.by_user.offsets, np.intp)
        penalty = self.settings.regularization or self.default_regularization()
        with progress.task("Training", solver.tick_count(len(kept)), "step") as advance:
            weights = solver.fit_ease(offsets, items, kept, penalty, lambda: advance(1))
        return {"items": flat(kept.astype(np.int32)), "weights": flat(weights)}

    def expect(self, demand: Demand) -> bool:
        if self._held > DEFAULT_MAX_ITEMS and self.settings.max_items is None:
            needed = solver.peak_bytes(self._held, len(self.interactions)) / 2**30
            progress.warn(
                f"EASE models the {DEFAULT_MAX_ITEMS:,} most popular of the {self._held:,} items. "
                f"All of them would need about {needed:.1f} GB; see {named('max_items')}."
            )
        return False

    def scores(self, user: int | None, history: Row) -> Vector:
        scores = np.full(len(self.interactions.items), -np.inf)
        total = np.zeros(len(self._kept))
        for _, weight, row in self._rows(history):
            total += row if weight == 1 else weight * row.astype(np.float64)
        scores[self._kept] = np.where(total == 0, -np.inf, total)  # 0: nothing links to it
        return scores

    def terms(self, query: Queries, item: int) -> list[Term]:
        if item not in self._places:
            return []
        at, rows = self._places[item], self._rows(*self.histories(query))
        parts = ((own, weight, float(row[at])) for own, weight, row in rows)
        return [Term(own, value, weight, value * weight) for own, weight, value in parts if value]

    def similarities(self, kind: str, member: int) -> Vector:
        if kind == "user":
            raise UsageError(f"EASE relates items, not users. Use another {named('algo')}.")
        weights = np.zeros(len(self.interactions.items))
        if member in self._places:
            weights[self._kept] = self._row(member)
        return weights

    def default_regularization(self) -> float:
        """Grows with the square root of the mean number of users that an item has."""
        return 30 * sqrt(max(1, len(self.interactions)) / max(1, self._held))

    @cached_property
    def _held(self) -> int:
        """How many items have a user."""
        return sum(map(bool, self.interactions.by_item.lengths))

    @cached_property
    def _kept(self) -> Vector:
        return as_numpy(self.state["items"])

    @cached_property
    def _places(self) -> dict[int, int]:
        return {item: place for place, item in enumerate(self._kept.tolist())}

    def _row(self, item: int) -> Vector:
        start = self._places[item] * len(self._kept)
        return np.asarray(self.state["weights"][start : start + len(self._kept)])

    def _rows(self, history: Row) -> Iterator[tuple[int, float, Vector]]:
        pairs = sorted(zip(*history))
        return ((item, weight, self._row(item)) for item, weight in pairs if item in self._places)
