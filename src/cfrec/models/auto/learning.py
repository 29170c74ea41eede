"""From trials to weights: first for new items, and then for seen ones beside those.

Each is fitted twice: on all candidates, and then on the best few, as lists are short.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import fsum, sqrt
from typing import NamedTuple

from cfrec.data.arrays import Rows, gather, zeros
from cfrec.data.interactions import inverted
from cfrec.models.auto.likelihood import Cases
from cfrec.models.auto.mixing import Blend
from cfrec.models.auto.newton import PINNED, Point, Prior, Vector, bounded, minimum, rescore
from cfrec.models.auto.rehearsal import FEWEST_USERS
from cfrec.models.auto.signals import GENERAL, REPEATS, Signal
from cfrec.models.auto.trials import Trials

_PULL, _SECOND_PULL = 1.0, 4.0
_FEW = 20
_WORTH_KEEPING = 0.5  # loss that a signal must save


class Lesson(NamedTuple):
    blend: Blend
    shares: dict[str, float]  # by label, how much of the order among new items it decides
    knows_repeats: bool


def learn(trials: Trials, signals: Sequence[Signal], tick: Callable[[], object]) -> Lesson | None:
    """None if too few users had a hit."""
    spans, scores, seen = trials.spans(), zeros("d", len(trials.hits)), bytes(trials.seen)
    new_rows = [[row for row in span if not seen[row]] for span in spans]
    repeats = {at for at, signal in enumerate(signals) if signal.kind == REPEATS}
    # More of a personal signal never lowers a score, or an unusually good match could come last.
    rising = _places({at for at, signal in enumerate(signals) if signal not in GENERAL})

    def cases(rows: Sequence[Sequence[int]], fixed: bytes, with_hits: bool = True) -> Cases:
        kept = Rows.of(own for own in rows if not with_hits or any(gather(trials.hits, own)))
        return Cases(kept.offsets, kept.values, trials.features, trials.hits, fixed, scores)

    def refined(rows: Sequence[Sequence[int]], fixed: bytes, first: Vector) -> Point:
        rescore(cases(rows, fixed, with_hits=False), first)
        few = [sorted(own, key=scores.__getitem__, reverse=True)[:_FEW] for own in rows]
        tick()
        second = minimum(cases(few, fixed), _prior(first, _SECOND_PULL, idle), first)
        tick()
        return second._replace(weights=bounded(second, _places(idle), rising).weights)

    new, idle, shares = [*Blend.usual(signals).new, 0.0], set[int](), {}
    nothing = [0.0] * len(new)  # where the loss curves most, so the first steps are safe
    if len((among := cases(new_rows, seen)).offsets) > FEWEST_USERS:
        prior = _prior(new, _PULL, idle)
        first, idle = _pruned(minimum(among, prior, nothing), prior, rising, repeats)
        point = refined(new_rows, seen, first)
        new, shares = list(point.weights), _shares(point, signals)
    rescore(cases(new_rows, seen, with_hits=False), new)
    returners = sum(any(trials.hits[row] & seen[row] for row in span) for span in spans)
    own = new
    if knows_repeats := returners >= FEWEST_USERS:
        point = minimum(cases(spans, inverted(seen)), _prior(new, _PULL, idle), nothing)
        first = bounded(point, _places(idle), rising).weights
        own = list(refined(spans, inverted(seen), first).weights)
    if not (shares or knows_repeats):
        return None
    # Few digits, so that machines that differ in their last digit still agree.
    new, own = ([round(weight, 3) + 0.0 for weight in each] for each in (new, own))
    return Lesson(Blend(signals, new[:-1], own[:-1], own[-1] - new[-1]), shares, knows_repeats)


def _places(signals: set[int]) -> set[int]:
    """Of their weights."""
    return {2 * signal + half for signal in signals for half in (0, 1)}


def _prior(centre: Vector, pull: float, idle: set[int]) -> Prior:
    pinned = [at // 2 in idle for at in range(len(centre))]
    return Prior(
        [0.0 if flag else weight for flag, weight in zip(pinned, centre)],
        [PINNED if flag else pull for flag in pinned],
    )


def _pruned(
    point: Point, prior: Prior, rising: set[int], spared: set[int]
) -> tuple[Vector, set[int]]:
    """Drops, one by one, the signals that the others can stand in for.

    The first always stays; alone, if all the rest together gain no more than chance would.
    """
    below_zero = bounded(point, set(), rising).pinned

    def without(idle: set[int]) -> tuple[float, Vector, set[int]]:
        found = bounded(point, below_zero | _places(idle), rising)
        # A usual weight is no reason to keep a signal.
        pulled = fsum(prior.pull[at] * prior.centre[at] ** 2 / 2 for at in found.pinned)
        return found.loss - pulled, found.weights, idle

    # Each signal of pure noise saves a loss of about 1, give or take 1.
    tried = set(range(1, len(point.weights) // 2)) - spared
    (lost, weights, idle), alone = without(set()), without(tried)
    if alone[0] - lost <= len(tried) + 2 * sqrt(len(tried)):
        lost, weights, idle = alone
    while others := tried - idle:
        cheapest = min((without(idle | {at}) for at in sorted(others)), key=lambda each: each[0])
        if cheapest[0] - lost > _WORTH_KEEPING:
            break
        lost, weights, idle = cheapest
    return weights, idle


def _shares(point: Point, signals: Sequence[Signal]) -> dict[str, float]:
    """The Hessian is the features' covariance, so it tells how widely each part varies."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at, signal in enumerate(signals):
        places[signal.kind.label] += [
            place
            for place in (2 * at, 2 * at + 1)
            if abs(point.weights[place]) > 5e-4 and signal.kind != REPEATS
        ]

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
