"""Next: what follows the user's latest items.

Each time that i came g rows after h in someone's history, g up to `reach`, adds 0.8**g to
T(h, i), and 0.4 of that to T(i, h); at equal times, all of it to both. Then

    follows(h, i) = T(h, i) / ((N(h) + 3)**0.6 * (N(i) + 3)**0.2)
    score(i) = sum of follows(h, i) * fade**(rows since h) over u's latest h whose FOLLOWERS hold i
"""

from array import array
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from cfrec.data.arrays import Arrays, Lists
from cfrec.errors import UsageError, named
from cfrec.kernels.engine import AnySummer
from cfrec.kernels.jobs import Summer, Table, joined
from cfrec.models.base import Compares, Demand, Model, Queries, Spread, Term, Work
from cfrec.models.settings import Settings
from cfrec.models.timeline import as_histories, events_of, faded, halved, timelines
from cfrec.options import option

if TYPE_CHECKING:
    from cfrec.kernels.followers import Followers

FOLLOWERS = 100  # kept for each item
_DECAY, _BACKWARDS, _SHRINK, _OWN_POWER, _FOLLOWER_POWER = 0.8, 0.4, 3, 0.6, 0.2


class NextSettings(Settings):
    algo = "next"
    after_fit = ("binary", "window", "seed", "fade")
    uses_ratings, uses_times = False, True

    reach: int = option(
        10, "G", "An item follows the G before it.", low=1, high=100, steps=(1, 3, 10, 30), turn=2
    )
    fade: float = option(
        0.6,
        "F",
        "Each earlier item of a history counts F times as much as the one after it.",
        low=0,
        high=1,
        steps=(0.2, 0.4, 0.6, 0.8, 0.95),
        turn=1,
    )

    @property
    def needs_times(self) -> bool:
        return True


class Next(Model[NextSettings], Compares):
    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        items, each = range(len(self.interactions.items)), FOLLOWERS // 10
        work = Work(_count, items, "Counting what follows", "item", each, self._prepare)
        table = Table.of(joined(spread(work)))
        vars(self).pop("followers", None)
        return table.arrays()

    def top(self, queries: Queries, n: int) -> Lists:
        return self._summer.top_sums(self.histories(queries), queries.blocked, queries.permitted, n)

    def histories(self, queries: Queries) -> Lists:
        events = timelines(self.interactions, queries)
        return as_histories(faded(own, self.settings.fade) for own in events)

    def terms(self, query: Queries, item: int) -> list[Term]:
        ((history, weights),) = self.histories(query)
        return [
            Term(own, follows, weight, follows * weight)
            for own, weight in zip(history, weights)
            for follower, follows in zip(*self.table[own])
            if follower == item and weight
        ]

    def similar(self, kind: str, members: Sequence[int], n: int) -> Lists:
        if kind == "user":
            raise UsageError(f"next relates items, not users. Use another {named('algo')}.")
        rows = map(self.table.__getitem__, members)
        return Lists.of((items[:n], values[:n]) for items, values in rows)

    def expect(self, demand: Demand) -> bool:
        return self._summer.expect(len(demand.users))

    @cached_property
    def table(self) -> Table:
        return Table(**self.state)

    @cached_property
    def followers(self) -> "Followers":
        from cfrec.kernels.followers import Followers, Rule

        data, half_life = self.interactions, self.settings.half_life
        sizes = [count + _SHRINK for count in data.by_item.lengths]
        rule = Rule(
            steps=array("d", [_DECAY**gap for gap in range(1, self.settings.reach + 1)]),
            backwards=_BACKWARDS,
            own_sizes=array("d", [size**_OWN_POWER for size in sizes]),
            follower_sizes=array("d", [size**_FOLLOWER_POWER for size in sizes]),
        )
        histories = (events_of(data, user) for user in range(len(data.users)))
        weigh = partial(halved, data, half_life=half_life) if half_life else None
        return Followers(histories, weigh, rule)

    @cached_property
    def _summer(self) -> Summer:
        return AnySummer(self.table, self.interactions, FOLLOWERS)

    def _prepare(self) -> bool:
        return self.followers.is_compiled


def _count(model: Next, items: Sequence[int]) -> Lists:
    return model.followers.of(items, FOLLOWERS)
