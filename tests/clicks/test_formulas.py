"""Each model's score against its plain sum, and its steps against finite differences."""

from array import array
from itertools import combinations
from math import exp, log
from random import Random

import pytest

import cfrec
from cfrec.clicks import boosting, passes
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Examples
from cfrec.clicks.metrics import Ranking, log_loss
from cfrec.clicks.models.gbdt_lr import Slots
from cfrec.clicks.network import Network
from cfrec.clicks.weights import Descent, Weights
from cfrec.jit import lanes
from click_helpers import needs_clicks, write_shown

pytestmark = needs_clicks

RANK, FIELD_OF = 16, [0, 0, 1, 1, 2, 3, 3]
WIDTHS = {"lr": 0, "fm": RANK, "ffm": 4 * RANK, "lsplm": 2 * RANK}
ROW = [(1, 1.0), (2, 0.7), (3, -1.3), (6, 0.5)]  # two features of one field, and none of another
EXAMPLES = Examples(array("q", [0, len(ROW)]), *map(array, "If", zip(*ROW)))


def network(algo):
    rng, width = Random(1), WIDTHS[algo]
    linear, vectors = (
        array("f", (rng.uniform(-0.5, 0.5) for _ in range(size))) for size in (8, 7 * width)
    )
    return Network(algo, Weights(linear, vectors, width, RANK, array("I", FIELD_OF)))


def sigmoid(score):
    return 1 / (1 + exp(-score))


def plain_chance(algo, linear, vectors):
    def vector(feature, part=0):
        return vectors[feature * WIDTHS[algo] + part * RANK :][:RANK]

    if algo == "lsplm":
        gates, scores = (
            [sum(vector(i, part)[m] * x for i, x in ROW) for m in range(RANK)] for part in (0, 1)
        )
        mixed = sum(exp(g) * sigmoid(linear[-1] + s) for g, s in zip(gates, scores))
        return mixed / sum(map(exp, gates))
    score = linear[-1] + sum(linear[i] * x for i, x in ROW)
    for (i, x), (j, y) in combinations(ROW, 2) if algo != "lr" else ():
        fields = (FIELD_OF[j], FIELD_OF[i]) if algo == "ffm" else (0, 0)
        score += x * y * sum(a * b for a, b in zip(*map(vector, (i, j), fields)))
    return sigmoid(score)


@pytest.mark.parametrize("algo", WIDTHS)
def test_a_score_is_its_plain_sum(algo):
    own = network(algo)
    assert list(own.chances(EXAMPLES)) == pytest.approx(
        [plain_chance(algo, *own.weights[:2])], 1e-6
    )


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("algo", WIDTHS)
def test_a_step_follows_the_gradient_of_the_log_loss(algo, label):
    before, after, rate, squares = network(algo), network(algo), 0.003, 2.0**40
    # Under such large sums of squares, AdaGrad is plain descent.
    sums = (array("f", [squares]) * len(values) for values in before.weights[:2])
    vector_rate = rate / lanes.inverse_root(lanes.spread(squares)).all[0]
    descent = Descent(*sums, rate * squares**0.5, 0.0, vector_rate, 0.0)
    step = after.formula, after.weights, descent, EXAMPLES, bytes([label]), array("I", [0])
    compiled(passes.learn)(*step, after.scratch())
    weights = [list(values) for values in before.weights[:2]]

    def loss(part, at, change):
        changed = [list(values) for values in weights]
        changed[part][at] += change
        return -log(abs(1 - label - plain_chance(algo, *changed)))

    for part in (1,) if algo == "lsplm" else (0, 1):
        places = range(len(weights[part]))
        expected = [(loss(part, at, 1e-5) - loss(part, at, -1e-5)) / 2e-5 for at in places]
        found = [(a - b) / rate for a, b in zip(weights[part], after.weights[part])]
        assert found == pytest.approx(expected, abs=1e-3)
        assert not expected or max(map(abs, expected)) > 0.02


@pytest.mark.parametrize("algo", WIDTHS)
def test_the_loops_mean_the_same_as_plain_python(algo):
    own, chances = network(algo), array("d", [0])
    passes.predict(own.formula, own.weights, EXAMPLES, own.scratch(), chances)
    assert list(chances) == pytest.approx(list(own.chances(EXAMPLES)), 1e-6)


def test_the_leaves_are_lightgbms():
    import lightgbm
    import numpy as np

    rng = np.random.default_rng(0)
    table = rng.integers(1, [90, 70, 3], (3000, 3))
    labels = rng.random(3000) < 0.1 + 0.4 * (table[:, 0] % 7 < 3) + table[:, 1] / 150
    settings = {"objective": "binary", "verbosity": -1, "num_threads": 1, "min_data_per_group": 5}
    booster = lightgbm.train(settings, lightgbm.Dataset(table, labels, categorical_feature=[0]), 6)
    slots = Slots(array("I", [at // 100 for at in range(300)]), array("I", range(100)) * 3, 3)
    trees = boosting.Trees(slots, boosting.forest_of(booster.model_to_string(), 300))
    features = array("I", (table + np.array([0, 100, 200])).ravel().tolist())
    rows = trees.with_leaves(
        Examples(array("q", range(0, 9001, 3)), features, array("f", [1]) * 9000)
    )
    leaves = booster.predict(table, pred_leaf=True)
    firsts = 300 + np.cumsum([0, *(leaves.max(0) + 1)])
    assert (np.reshape(rows.features, (3000, 9))[:, 3:] == leaves + firsts[:-1]).all()
    assert trees.is_sound() and trees.leaves == firsts[-1] - 300


@pytest.mark.parametrize("digits", [1, 9])
def test_the_metrics_are_scikit_learns(digits):
    metrics, rng = pytest.importorskip("sklearn.metrics"), Random(digits)
    chances = [round(rng.uniform(0.06, 0.9), digits) for _ in range(2000)]
    labels = bytes(rng.random() < chance for chance in chances)
    ranking, truth = Ranking(chances, labels), list(labels)
    assert ranking.auc() == pytest.approx(metrics.roc_auc_score(truth, chances), 1e-12)
    assert log_loss(chances, labels) == pytest.approx(metrics.log_loss(truth, chances), 1e-12)
    curve = zip(*metrics.roc_curve(truth, chances, drop_intermediate=False)[:2])
    on_the_curve = {(round(x, 9), round(y, 9)) for x, y in curve}
    assert {(round(x, 9), round(y, 9)) for x, y in ranking.roc()} <= on_the_curve


def test_calibration_is_by_tenths_and_keeps_equals_together():
    ranking = Ranking([0.25] * 8 + [0.5, 0.75], bytes([1, 0, 0, 0, 0, 0, 0, 0, 0, 1]))
    assert ranking.calibration() == [(0.25, 0.125, 8), (0.5, 0, 1), (0.75, 1, 1)]
    assert ranking.calibration_error() == pytest.approx((8 * 0.125 + 0.5 + 0.25) / 10)


@pytest.mark.parametrize("algo", ["lr", "fm", "ffm"])
def test_an_unseen_value_has_the_mean_log_odds_of_its_field(algo):
    write_shown()
    model = cfrec.fit_clicks("shown.csv", algo, valid="shown.csv", ignore_col="age")
    with open("shown.csv") as file:
        users = [line.split(",")[1] for line in file][1:]
    with open("new.csv", "w") as file:
        file.write("user,item,device,genres,price\n")
        file.writelines(f"{user},i1,desk,a,2\n" for user in [*users, "stranger"])
    *odds, stranger = (log(p / (1 - p)) for p in model.predict("new.csv"))
    assert stranger == pytest.approx(sum(odds) / len(odds), abs=1e-5)
    assert max(odds) - min(odds) > 0.01
