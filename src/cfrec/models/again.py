"""Again: a user's own items, by how often and how lately.

    score(i) = sum of 0.5 ** (age / half-life) over the times that u had i

Where no pair has several rows and the values are amounts, such as plays, a row counts that often.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from cfrec.data.arrays import Arrays, Lists, Row
from cfrec.data.interactions import Interactions
from cfrec.errors import counted
from cfrec.models.base import Demand, Model, Queries, Spread, Term
from cfrec.models.settings import Settings
from cfrec.models.timeline import Event, halved, span_of, timelines
from cfrec.ranking import best

_HALF_LIFE = 0.3  # of the time that the data spans


class AgainSettings(Settings):
    algo = "again"
    after_fit = ("binary", "half_life", "window", "seed")
    uses_times = lists_seen = True
    is_tuned = False


class Again(Model[AgainSettings]):
    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        return {"span": array("d", [span_of(self.interactions)])}

    def top(self, queries: Queries, n: int) -> Lists:
        def first(scores: dict[int, float], blocked: Sequence[int]) -> Row:
            flags, barred = queries.permitted, set(blocked)
            listed = (i for i in scores if scores[i] > 0 and (not flags or flags[i]))
            return best({item: scores[item] for item in listed if item not in barred}, n)

        scores = self.scores(queries, timelines(self.interactions, queries), self.half_life)
        return Lists.of(map(first, scores, queries.blocked))

    def terms(self, query: Queries, item: int) -> list[Term]:
        (events,) = timelines(self.interactions, query)
        (scores,) = self.scores(query, [events], self.half_life)
        score = scores.get(item)
        return [Term(had_it(self.interactions, events, item), None, None, score)] if score else []

    def scores(
        self, queries: Queries, histories: Iterable[list[Event]], half_life: float | None
    ) -> Iterator[dict[int, float]]:
        data = self.interactions
        counts_amounts = not (data.superseded or self.settings.binary)
        for events, amounts in zip(histories, self._amounts(queries)):
            scores: defaultdict[int, float] = defaultdict(float)
            for time, item in events:
                amount = amounts.get(item, 1) if time <= (data.newest or 0) else 1  # else today's
                scores[item] += (amount if counts_amounts else amount > 0) * halved(
                    data, time, half_life
                )
            yield scores

    @property
    def half_life(self) -> float:
        return self.settings.half_life or _HALF_LIFE * float(self.state["span"][0])

    def _amounts(self, queries: Queries) -> Iterator[dict[int, float]]:
        data = self.interactions
        owners: Sequence[int | None] = [queries.owner] * len(queries.items)
        for user in queries.users or owners:
            if data.repeats != "latest" and data.ratings and user is not None:
                yield dict(zip(data.by_user[user], data.ratings[data.by_user.span(user)]))
            else:
                yield {}


def had_it(data: Interactions, events: list[Event], item: int) -> str:
    times = [time for time, own in events if own == item]
    often = "before" if len(times) == 1 else counted(len(times), "time")
    if data.times is None:
        return f"you had it {often}"
    days = int(max(0, (data.newest or 0) - times[-1]) / 86400)
    return f"you had it {often}, last {counted(days, 'day') + ' ago' if days else 'today'}"
