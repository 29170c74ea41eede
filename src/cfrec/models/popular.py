"""The baseline: score(i) = N(i), the number of users who have i.

With a window only recent users count; with a half-life older ones count for less.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, filterfalse, islice
from math import fsum

from cfrec.data.arrays import Arrays, Lists, Row, gather
from cfrec.models.base import Demand, Model, Queries, Spread, Term
from cfrec.models.settings import Settings
from cfrec.ranking import best


class PopularSettings(Settings):
    algo = "popular"
    after_fit = ("binary", "seed")
    uses_ratings = is_tuned = False


class Popular(Model[PopularSettings]):
    _filtered: tuple[bytes | None, Sequence[int]] = (None, ())

    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        timed = self.settings.needs_times
        scores = array("d", self._recent_counts() if timed else self.interactions.by_item.lengths)
        positive = dict(compress(enumerate(scores), scores))
        return {"scores": scores, "order": array("I", best(positive, len(scores))[0])}

    def top(self, queries: Queries, n: int) -> Lists:
        popularity, permitted = self.state["scores"], queries.permitted
        # Filtering the whole order pays only for a block; one query may bring its own filters.
        flags = permitted if len(queries.blocked) == 1 and self._filtered[0] != permitted else None
        sifted = self._permitted_order(None if flags else permitted)

        def first(blocked: set[int]) -> Row:
            order = filter(flags.__getitem__, sifted[:]) if flags else sifted[: n + len(blocked)]
            items = list(islice(filterfalse(blocked.__contains__, order), n))
            return items, gather(popularity, items)

        return Lists.of(map(first, map(set, queries.blocked)))

    def terms(self, query: Queries, item: int) -> list[Term]:
        score = self.state["scores"][item]
        return [Term("popularity", None, None, score)] if score else []

    def _recent_counts(self) -> list[float]:
        data, window, half_life = self.interactions, self.settings.window, self.settings.half_life
        counts = defaultdict(list)
        for item, time in zip(data.by_user.values, data.trusted_times()):
            age = (data.newest or 0) - time
            if window is None or age <= window:
                counts[item].append(0.5 ** (age / half_life) if half_life else 1)
        return [fsum(counts.get(item, ())) for item in range(len(data.items))]

    def _permitted_order(self, permitted: bytes | None) -> Sequence[int]:
        order, filtered = self.state["order"], self._filtered
        if permitted is None:
            return order
        if filtered[0] != permitted:
            kept = list(compress(order, gather(permitted, order[:])))
            filtered = self._filtered = permitted, kept
        return filtered[1]
