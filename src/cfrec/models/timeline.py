"""What a user had, and when: every row, repeats too."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import nsmallest
from itertools import chain, groupby
from operator import itemgetter

from cfrec.data.arrays import Lists, Rows
from cfrec.data.interactions import Interactions
from cfrec.models.base import Queries

Event = tuple[float, int]  # a time and an item
LATEST = 30  # events that count when a history fades


def events_of(data: Interactions, user: int) -> list[Event]:
    """Oldest first, and then by item. Rows of one item at one time are one event.

    Without times, each row is an event, and its time is 0.
    """
    events = _rows_of(data, user)
    if data.superseded and (earlier := _rows_of(data.superseded, user)):
        if data.repeats != "latest":  # it has all rows of those items
            repeated = {item for _, item in earlier}
            events = [event for event in events if event[1] not in repeated]
        events = [*events, *earlier] if data.times is None else list({*events, *earlier})
    return sorted(events)


def timelines(data: Interactions, queries: Queries) -> Iterator[list[Event]]:
    """Today's items come after all the data, in the order given."""
    if queries.users is not None:
        yield from (events_of(data, user) for user in queries.users)
        return
    liked = set(queries.items.values)
    before = [] if queries.owner is None else events_of(data, queries.owner)
    today = [((data.newest or 0) + at, item) for at, item in enumerate(queries.today, 1)]
    for _ in range(len(queries.items)):
        yield [event for event in before if event[1] in liked] + today


def faded(events: list[Event], fade: float) -> dict[int, float]:
    """The last event counts 1, the one before it `fade`, and so on for the LATEST.

    Events of one time have no order, so they share their weights equally.
    """
    weights: defaultdict[int, float] = defaultdict(float)
    later = 0
    for _, tied in groupby(reversed(events), itemgetter(0)):
        items, together = [item for _, item in tied], 0.0
        for place in range(later, min(later + len(items), LATEST)):
            together += fade**place
        for item in items:
            weights[item] += together / len(items)
        if (later := later + len(items)) >= LATEST:
            break
    return weights


def halved(data: Interactions, time: float, half_life: float | None) -> float:
    """What an event of that time counts for."""
    return 0.5 ** (max(0, (data.newest or 0) - time) / half_life) if half_life else 1.0


def span_of(data: Interactions) -> float:
    """Seconds to the newest row from the oldest but for a hundredth, which may be placeholders."""
    if not data.times:
        return 0.0
    earlier = data.superseded.times if data.superseded else None
    times = chain(data.times[:], earlier[:] if earlier else ())
    return (data.newest or 0) - nsmallest(len(data) // 100 + 1, times)[-1]


def as_histories(weights: Iterable[Mapping[int, float]]) -> Lists:
    """Each in the order of its items, which fixes the last digit of a sum."""
    pairs = [sorted(own.items()) for own in weights]
    values = array("d", [weight for own in pairs for _, weight in own])
    return Lists(Rows.of([item for item, _ in own] for own in pairs), values, ranked=False)


def _rows_of(data: Interactions, user: int) -> list[Event]:
    items, span = data.by_user[user], data.by_user.span(user)
    return list(zip([0.0] * len(items) if data.times is None else data.times[span], items))
