"""EASE: item-to-item weights B from one ridge regression (see solvers/ease.py).

score(i) = sum of B[h, i] over the user's items h
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cfrec import progress
from cfrec.data.arrays import Arrays
from cfrec.errors import UsageError
from cfrec.models.base import Query, Term
from cfrec.models.learned import Learned, Vector, as_numpy, flat, nearest, require_memory
from cfrec.models.solvers import ease
from cfrec.models.weights import Weights
from cfrec.neighbours.table import Row

DEFAULT_MAX_ITEMS = 10_000


class EASE(Learned):
    state_fields = ("regularization", "max_items")

    def train(self) -> Arrays:
        data, limit = self.interactions, self.settings.max_items or DEFAULT_MAX_ITEMS
        items = as_numpy(data.by_user.values, np.intp)
        degrees = np.bincount(items)
        held = int(np.count_nonzero(degrees))
        kept = np.sort(np.argsort(-degrees, kind="stable")[: min(limit, held)])
        needed = ease.peak_bytes(len(kept), len(items))
        require_memory(needed, f"EASE on {len(kept):,} items", "Lower --max-items.")
        # Sorted histories make the sums, and so the last digits, independent of the row order.
        owners = np.repeat(np.arange(len(data.users)), data.by_user.lengths)
        items = items[np.lexsort((items, owners))]
        with progress.task("Training", ease.tick_count(len(kept)), "step") as advance:
            weights = ease.fit_ease(
                as_numpy(data.by_user.offsets, np.intp),
                items,
                kept,
                regularization=self.settings.regularization,
                tick=lambda: advance(1),
            )
        return {"items": flat(kept.astype(np.int32)), "weights": flat(weights)}

    def expect(self, users: Sequence[int]) -> None:
        held = sum(map(bool, self.interactions.by_item.lengths))
        if held > DEFAULT_MAX_ITEMS and self.settings.max_items is None:
            needed = ease.peak_bytes(held, len(self.interactions)) / 2**30
            progress.warn(
                f"EASE models the {DEFAULT_MAX_ITEMS:,} most popular of the {held:,} items. "
                f"All of them would need about {needed:.1f} GB; see --max-items."
            )
        super().expect(users)

    def all_scores(self, query: Query) -> Vector:
        scores = np.full(len(self.interactions.items), -np.inf)
        total = None
        for _, weight, row in self._rows(query):
            if total is None:
                total = np.zeros(len(row))
            total += row if weight == 1 else weight * row.astype(np.float64)
        if total is not None:
            scores[self._kept] = np.where(total == 0, -np.inf, total)  # 0: nothing links to it
        return scores

    def terms(self, query: Query, item: int) -> list[Term]:
        if item not in self._places:
            return []
        parts = (
            (own, weight, float(row[self._places[item]])) for own, weight, row in self._rows(query)
        )
        return [Term(own, value, weight, value * weight) for own, weight, value in parts if value]

    def similar(self, kind: str, member: int, n: int) -> Row:
        if kind == "user":
            raise UsageError("EASE relates items, not users. For users, use --algo usercf or fm.")
        weights = np.zeros(len(self.interactions.items))
        if member in self._places:
            weights[self._kept] = self._row(member)
        return nearest(weights, member, n)

    def default_regularization(self) -> float:
        return ease.default_regularization(as_numpy(self.interactions.by_user.values, np.intp))

    @cached_property
    def weights(self) -> Weights:
        """Ratings play no part; a half-life still does."""
        return Weights(self.interactions, self.settings._replace(binary=True))

    @cached_property
    def _kept(self) -> Vector:
        return as_numpy(self.state()["items"])

    @cached_property
    def _places(self) -> dict[int, int]:
        return {item: place for place, item in enumerate(self._kept.tolist())}

    def _row(self, item: int) -> Vector:
        start = self._places[item] * len(self._kept)
        return np.asarray(self.state()["weights"][start : start + len(self._kept)])

    def _rows(self, query: Query) -> Iterator[tuple[int, float, Vector]]:
        history = sorted(zip(query.items, self.history(query)))
        return ((item, weight, self._row(item)) for item, weight in history if item in self._places)
