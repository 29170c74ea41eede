"""The baseline: score(i) = N(i), the number of users who have i."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, filterfalse, islice
from math import fsum

from cfrec.data.arrays import Arrays, gather
from cfrec.models.base import Model, Query, Term
from cfrec.ranking import best


class Popular(Model):
    """With a window only recent users count; with a half-life older ones count for less."""

    state_fields = ("half_life", "window")
    _filtered: tuple[bytes | None, Sequence[int]] = (None, ())

    def scores(self, query: Query, n: int) -> dict[int, float]:
        popularity, order = self.state()["scores"], self._permitted_order(query.permitted)
        blocked = set(query.blocked)
        allowed = filterfalse(blocked.__contains__, order[: n + len(blocked)])
        return {item: popularity[item] for item in islice(allowed, min(n, len(order)))}

    def terms(self, query: Query, item: int) -> list[Term]:
        score = self.state()["scores"][item]
        return [Term("popularity", None, None, score)] if score else []

    def expect(self, users: Sequence[int]) -> None:
        self.state()

    def state(self) -> Arrays:
        return self._state or self._counted

    def has_news(self) -> bool:
        return not self._state and "_counted" in vars(self)

    @cached_property
    def _counted(self) -> Arrays:
        timed = self.settings.needs_times
        scores = array("d", self._recent_counts() if timed else self.interactions.by_item.lengths)
        positive = dict(compress(enumerate(scores), scores))
        return {"scores": scores, "order": array("I", best(positive, len(scores))[0])}

    def _recent_counts(self) -> list[float]:
        data, window, half_life = self.interactions, self.settings.window, self.settings.half_life
        counts = defaultdict(list)
        for item, time in zip(data.by_user.values, data.trusted_times()):
            age = (data.newest or 0) - time
            if window is None or age <= window:
                counts[item].append(0.5 ** (age / half_life) if half_life else 1)
        return [fsum(counts.get(item, ())) for item in range(len(data.items))]

    def _permitted_order(self, permitted: bytes | None) -> Sequence[int]:
        order = self.state()["order"]
        if permitted is None:
            return order
        filtered = self._filtered
        if filtered[0] != permitted:
            filtered = self._filtered = (
                permitted,
                list(compress(order, gather(permitted, order[:]))),
            )
        return filtered[1]
