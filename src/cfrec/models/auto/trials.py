"""What the signals said before the held-out rows, beside what then came."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, filterfalse, islice
from math import inf
from typing import NamedTuple

from cfrec.data.arrays import Rows, extend, gather, stretches
from cfrec.data.interactions import Interactions
from cfrec.kernels.blending.blender import MOST_LEADERS
from cfrec.kernels.blending.loops import NO_LEADER, Mix
from cfrec.models.auto.panel import Panel
from cfrec.models.base import Queries

_NEW, _SEEN = 80, 100  # candidates by the usual weights; each signal adds its own best


class Trials(NamedTuple):
    """Candidates, user after user."""

    sizes: "array[int]"  # how many each user has
    features: "array[float]"  # two for each signal, a row for each candidate
    seen: bytearray
    hits: bytearray

    @classmethod
    def joined(cls, parts: Iterable["Trials"]) -> "Trials":
        whole = cls(array("I"), array("f"), bytearray(), bytearray())
        for part in parts:
            for column, more in zip(whole, part):
                column += more  # type: ignore[operator]
        return whole

    def spans(self) -> list[range]:
        ends = list(accumulate(self.sizes))
        return list(map(range, [0, *ends], ends))


def queries_of(data: Interactions, users: Sequence[int], include_seen: bool = False) -> Queries:
    blocked = Rows.of(() if include_seen else data.seen(user) for user in users)
    return Queries(users, data.by_user.take(users), blocked, None)


def trials(
    panel: Panel, usual: Mix, held: Interactions, with_seen: bool, users: Sequence[int]
) -> Trials:
    blocks = stretches(len(users), panel.blender.block)
    return Trials.joined(_of_block(panel, usual, held, with_seen, users[block]) for block in blocks)


def _of_block(
    panel: Panel, usual: Mix, held: Interactions, with_seen: bool, users: Sequence[int]
) -> Trials:
    blender, queries = panel.blender, queries_of(panel.interactions, users)
    evidence, nothing = panel.evidence(queries, MOST_LEADERS), Rows.of([()] * len(users))
    new = blender.top(evidence, usual, queries.items, queries.blocked, None, _NEW).indexes
    own = nothing
    if with_seen:
        only_seen = usual._replace(base=array("d", [-inf]) * len(usual.base))
        own = blender.top(evidence, only_seen, queries.items, nothing, None, _SEEN).indexes
    leaders = Rows(range(0, len(evidence.leaders) + 1, MOST_LEADERS), evidence.leaders)
    candidates, seen, hits = [], bytearray(), bytearray()
    for at, user in enumerate(users):
        blocked, items = {NO_LEADER, *queries.blocked[at]}, set(new[at])
        for row in range(at, len(leaders), len(users)):
            items.update(leaders[row])
        for signal in panel.general:
            items.update(
                islice(filterfalse(blocked.__contains__, panel.order(signal)), MOST_LEADERS)
            )
        unseen = [item for item in sorted(items - blocked) if usual.base[item] > -inf]
        came = set(held.by_user[user])
        listed = (
            [*unseen, *own[at]] if came.intersection(unseen) or came.intersection(own[at]) else []
        )
        candidates.append(listed)
        seen += bytes(map(blocked.__contains__, listed))
        hits += bytes(map(came.__contains__, listed))
    wanted, strengths = Rows.of(candidates), array("d")
    for signal in panel.general:
        extend(strengths, gather(panel.strengths(signal), wanted.values))
    strengths += blender.strengths(evidence, wanted)
    features = blender.features(strengths, len(wanted.values))
    return Trials(array("I", filter(None, wanted.lengths)), features, seen, hits)
