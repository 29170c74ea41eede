"""The loss, its derivatives and its minimum."""

from array import array
from math import exp, log, sqrt
from random import Random

import pytest

from cfrec.data.arrays import Rows
from cfrec.models.auto import newton
from cfrec.models.auto.learning import learn
from cfrec.models.auto.likelihood import Cases
from cfrec.models.auto.signals import SIGNALS
from cfrec.models.auto.trials import Trials
from helpers import both_engines

pytestmark = both_engines


def test_the_loss_is_as_defined_and_its_derivatives_match_finite_differences():
    rng = Random(0)
    groups = [range(start, start + 7) for start in range(0, 84, 7)]
    features = array("f", (rng.choice([0, rng.random()]) for _ in range(84 * 4)))
    hits = bytes(row % 7 == 2 or rng.random() < 0.2 for row in range(84))
    fixed = bytes(rng.random() < 0.3 for _ in range(84))
    given, rows = [rng.gauss(0, 1) for _ in range(84)], Rows.of(groups)
    cases = Cases(rows.offsets, rows.values, features, hits, fixed, array("d", given))
    prior, weights = newton.Prior([1, 0, 2, 0, 0], [1, 2, 3, 4, 5]), [0.3, -1, 2, 0.5, 0.7]

    def loss(at):
        def score(row):
            own = [*features[4 * row : 4 * row + 4], 1]
            return given[row] if fixed[row] else sum(w * x for w, x in zip(at, own))

        total = sum(pull / 2 * (w - centre) ** 2 for w, centre, pull in zip(at, *prior))
        for group in groups:
            whole, own = sum(exp(score(row)) for row in group), [r for r in group if hits[r]]
            total -= sqrt(len(own)) * sum(log(exp(score(row)) / whole) for row in own) / len(own)
        return total

    point = newton.point_at(cases, prior, weights)
    assert point.loss == pytest.approx(loss(weights))
    for at in range(5):
        up, down = ([w + step * (at == i) for i, w in enumerate(weights)] for step in (1e-5, -1e-5))
        assert point.gradient[at] == pytest.approx((loss(up) - loss(down)) / 2e-5, rel=1e-6)
        slopes = zip(*(newton.point_at(cases, prior, each).gradient for each in (up, down)))
        assert point.hessian[at] == pytest.approx([(a - b) / 2e-5 for a, b in slopes], abs=1e-6)
    lowest = newton.minimum(cases, prior, weights)
    assert lowest.loss < point.loss
    assert max(map(abs, lowest.gradient)) < 0.3 * max(map(abs, point.gradient))


def test_planted_weights_are_found_and_a_signal_that_says_nothing_is_dropped():
    rng, trials = Random(1), Trials.joined([])
    for _ in range(700):
        rows = [[rng.random() for _ in range(4)] + [0.5, 0.5] for _ in range(12)]
        chances = [exp(2 * row[3] - 3 * row[0]) for row in rows]
        (hit,) = rng.choices(range(12), chances)
        trials.sizes.append(12)
        trials.features.extend(value for row in rows for value in row)
        trials.seen.extend(bytes(12))
        trials.hits.extend(at == hit for at in range(12))
    signals = [SIGNALS[name] for name in ("popular", "peers", "trend")]
    blend = learn(trials, signals, lambda: None).blend.without_idle_signals()
    assert blend.signals == signals[:2]
    assert blend.new == blend.seen == pytest.approx([-3, 0, 0, 2], abs=0.35)
