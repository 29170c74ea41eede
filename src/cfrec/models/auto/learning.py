"""From trials to weights: first for new items, and then for seen ones beside those.

Each is fitted twice: on all candidates, and then on the best few, as lists are short.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import fsum, sqrt
from operator import sub
from typing import NamedTuple

from cfrec.data.arrays import Rows, zeros
from cfrec.data.interactions import inverted
from cfrec.models.auto.likelihood import Cases
from cfrec.models.auto.mixing import Blend
from cfrec.models.auto.newton import Point, Prior, Vector, dot, minimum, rescore, solve
from cfrec.models.auto.rehearsal import FEWEST_USERS
from cfrec.models.auto.signals import Signal
from cfrec.models.auto.trials import Trials

_PULL, _SECOND_PULL, _PINNED = 1.0, 4.0, 1e9
_FEW = 20
_WORTH_KEEPING = 0.5  # loss that a signal must save


class Lesson(NamedTuple):
    blend: Blend
    shares: dict[str, float]  # by label, how much of the order among new items it decides
    knows_repeats: bool


def learn(trials: Trials, signals: Sequence[Signal], tick: Callable[[], object]) -> Lesson | None:
    """None if too few users had a hit."""
    usual, spans, scores = Blend.usual(signals), trials.spans(), zeros("d", len(trials.hits))
    new_rows = [[row for row in span if not trials.seen[row]] for span in spans]

    def cases(rows: Sequence[Sequence[int]], fixed: bytes, with_hits: bool = True) -> Cases:
        kept = Rows.of(
            own for own in rows if not with_hits or any(map(trials.hits.__getitem__, own))
        )
        return Cases(kept.offsets, kept.values, trials.features, trials.hits, fixed, scores)

    def refined(
        rows: Sequence[Sequence[int]], fixed: bytes, first: Vector, idle: set[int]
    ) -> Point:
        rescore(cases(rows, fixed, with_hits=False), first)
        few = [sorted(own, key=scores.__getitem__, reverse=True)[:_FEW] for own in rows]
        tick()
        second = minimum(cases(few, fixed), _prior(first, _SECOND_PULL, idle), first)
        rescore(cases(rows, fixed, with_hits=False), second.weights)
        tick()
        return second

    seen, repeats = bytes(trials.seen), {at for at, s in enumerate(signals) if "repeats" in s.needs}
    new, idle, shares = [*usual.new, 0.0], set[int](), {}
    nothing = [0.0] * len(new)  # where the loss curves most, so the first steps are safe
    if len((among := cases(new_rows, seen)).offsets) > FEWEST_USERS:
        prior = _prior(new, _PULL, idle)
        first, idle = _pruned(minimum(among, prior, nothing), prior, repeats)
        point = refined(new_rows, seen, first, idle)
        new, shares = list(point.weights), _shares(point, signals, idle | repeats)
    rescore(cases(new_rows, seen, with_hits=False), new)
    returners = sum(any(trials.hits[row] & seen[row] for row in span) for span in spans)
    own = new
    if knows_repeats := returners >= FEWEST_USERS:
        first = minimum(cases(spans, inverted(seen)), _prior(new, _PULL, idle), nothing).weights
        own = list(refined(spans, inverted(seen), first, idle).weights)
    if not (shares or knows_repeats):
        return None
    # Few digits, so that machines that differ in their last digit still agree.
    new, own = ([round(weight, 3) + 0.0 for weight in each] for each in (new, own))
    return Lesson(Blend(signals, new[:-1], own[:-1], own[-1] - new[-1]), shares, knows_repeats)


def _prior(centre: Vector, pull: float, idle: set[int]) -> Prior:
    pinned = [at // 2 in idle for at in range(len(centre))]
    return Prior(
        [0.0 if flag else weight for flag, weight in zip(pinned, centre)],
        [_PINNED if flag else pull for flag in pinned],
    )


def _pruned(point: Point, prior: Prior, spared: set[int]) -> tuple[Vector, set[int]]:
    """Drops, one by one, the signals that the others can stand in for.

    The first always stays; alone, if all the rest together gain no more than chance would.
    """
    hessian, target = point.hessian, [dot(row, point.weights) for row in point.hessian]

    def without(idle: set[int]) -> tuple[float, Vector, set[int]]:
        """By the parabola around the minimum: the loss that this adds, and the best weights."""
        stiff = [list(row) for row in hessian]
        pinned = [2 * signal + half for signal in idle for half in (0, 1)]
        for at in pinned:
            stiff[at][at] += _PINNED
        weights = solve(stiff, target)
        moved = list(map(sub, weights, point.weights))
        # A usual weight is no reason to keep a signal.
        pulled = fsum(prior.pull[at] * prior.centre[at] ** 2 for at in pinned)
        return (dot(moved, [dot(row, moved) for row in hessian]) - pulled) / 2, weights, idle

    # Each signal of pure noise saves a loss of about 1, give or take 1.
    tried = set(range(1, len(target) // 2)) - spared
    lost, weights, idle = without(tried)
    if lost > len(tried) + 2 * sqrt(len(tried)):
        lost, weights, idle = without(set())
    while others := tried - idle:
        cheapest = min((without(idle | {at}) for at in sorted(others)), key=lambda each: each[0])
        if cheapest[0] - lost > _WORTH_KEEPING:
            break
        lost, weights, idle = cheapest
    return weights, idle


def _shares(point: Point, signals: Sequence[Signal], idle: set[int]) -> dict[str, float]:
    """The Hessian is the features' covariance, so it tells how widely each part varies."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, signal in enumerate(signals):
        places[signal.kind.label] += [] if at in idle else [2 * at, 2 * at + 1]

    def spread(own: list[int]) -> float:
        weights, hessian = point.weights, point.hessian
        terms = (
            weights[a] * weights[b] * (hessian[a][b] - _SECOND_PULL * (a == b))
            for a in own
            for b in own
        )
        return sqrt(max(0.0, fsum(terms)))

    spreads = {label: spread(own) for label, own in places.items() if own}
    return {label: value / (sum(spreads.values()) or 1) for label, value in spreads.items()}
