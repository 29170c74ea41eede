"""Training EASE on a Dataset, and reading scores from its weights."""

from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np

from cfrec import progress
from cfrec.data.arrays import Arrays, Row, stretches
from cfrec.errors import UsageError, named
from cfrec.models.base import Demand, Queries, Term
from cfrec.models.ease import DEFAULT_MAX_ITEMS, EASESettings, solver
from cfrec.models.learned.model import Learned, Vector, as_numpy, flat, require_memory

_ROWS_AT_ONCE = 32  # so that they stay in the processor's cache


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
        sums = self.sums(history, np.float64)
        return np.where(sums == 0, -np.inf, sums)  # 0: nothing links to it

    def sums(self, history: Row, precision: Any) -> Vector:
        items, weights = as_numpy(history[0], np.intp), as_numpy(history[1], precision)
        order = np.argsort(items)
        order = order[self._places[items[order]] >= 0]
        total = np.zeros(len(self._kept), precision)
        for part in stretches(len(order), _ROWS_AT_ONCE):
            rows = self._rows(self._places[items[order[part]]]).astype(precision, copy=False)
            # einsum, unlike BLAS, gives the same bytes however many threads there are.
            total += np.einsum("n,ni->i", weights[order[part]], rows)
        sums = np.zeros(len(self._places))
        sums[self._kept] = total
        return sums

    def terms(self, query: Queries, item: int) -> list[Term]:
        ((history, weights),), size = self.histories(query), len(self._kept)
        places = self._places[[item, *history]].tolist()
        at, values = places.pop(0), self.state["weights"]
        parts = zip(
            history, weights, (min(at, row) >= 0 and values[row * size + at] for row in places)
        )
        return [
            Term(own, value, weight, value * weight)
            for own, weight, value in sorted(parts)
            if value
        ]

    def similarities(self, kind: str, member: int) -> Vector:
        if kind == "user":
            raise UsageError(f"EASE relates items, not users. Use another {named('algo')}.")
        weights = np.zeros(len(self.interactions.items))
        if self._places[member] >= 0:
            weights[self._kept] = self._rows(self._places[[member]])[0]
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
    def _places(self) -> Vector:
        """Each item's row, or -1."""
        places = np.full(len(self.interactions.items), -1)
        places[self._kept] = np.arange(len(self._kept))
        return places

    def _rows(self, places: Vector) -> Vector:
        weights, size = self.state["weights"], len(self._kept)
        if isinstance(weights, memoryview):
            return np.asarray(weights).reshape(size, size).take(places, axis=0)
        # A section of a file, of which only these rows need be read.
        return np.stack([weights[place * size : (place + 1) * size] for place in places.tolist()])
