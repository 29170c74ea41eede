from itertools import combinations

import pytest

np = pytest.importorskip("numpy")

from cfrec.models.fm import FMSettings, gibbs, training  # noqa: E402
from cfrec.models.fm.machine import FactorizationMachine  # noqa: E402
from cfrec.models.fm.side import Examples, FeatureMatrix, split_into_layers  # noqa: E402

USERS, ITEMS = 90, 60
COLD_USERS, COLD_ITEMS = [USERS - 2, USERS - 1], [ITEMS - 2, ITEMS - 1]
TRAINERS = [("rating", 3), ("rating", 0), ("ranking", 3), ("ranking", 0)]


def fit_machine(users, items, ratings, user_side, item_side, objective=None, tick=int, **options):
    settings = FMSettings(objective=objective, **options)
    examples = Examples(users, items, ratings, user_side, item_side)
    return training.fit_machine(examples, settings, tick)


def make_side(size, rng):
    """A categorical column (the entity's parity), a multi-valued one and a numeric one."""
    rows = [
        [(entity % 2, 1.0)]
        + [(tag, 0.7) for tag in (2, 3, 4) if rng.random() < 0.4]
        + [(5, rng.normal())]
        for entity in range(size)
    ]
    features, values = zip(*(entry for row in rows for entry in row))
    indptr = np.cumsum([0, *map(len, rows)])
    return FeatureMatrix(indptr, np.array(features), np.array(values), np.array([0, 0, 1, 1, 1, 2]))


@pytest.fixture(scope="module")
def world():
    """Users pick, and rate higher, the items of their own parity."""
    rng = np.random.default_rng(0)
    agree = np.arange(USERS)[:, None] % 2 == np.arange(ITEMS) % 2
    seen = rng.random(agree.shape) < np.where(agree, 0.6, 0.15)
    seen[COLD_USERS] = seen[:, COLD_ITEMS] = False
    users, items = np.nonzero(seen)
    ratings = 2 + 2 * agree[users, items] + rng.normal(0, 0.3, len(users))
    return users, items, ratings, make_side(USERS, rng), make_side(ITEMS, rng)


def plain_sides(user_count=USERS, item_count=ITEMS):
    nothing = np.zeros(0, np.int32)
    return [
        FeatureMatrix(np.zeros(size + 1, np.int32), nothing, np.zeros(0), nothing)
        for size in (user_count, item_count)
    ]


def even_minus_odd(scores):
    return scores[::2].mean() - scores[1::2].mean()


def test_fast_scores_equal_the_plain_sum_over_pairs_of_features(world, monkeypatch):
    samplers = []

    class RecordingSampler(gibbs._SideSampler):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            samplers.append(self)

    draw = gibbs.draw_gaussians
    monkeypatch.setattr(gibbs, "_SideSampler", RecordingSampler)
    # Without noise and with one sweep, the model is exactly the samplers' final parameters.
    monkeypatch.setattr(gibbs, "draw_gaussians", lambda *arguments: [draw(*arguments)[0]] * 2)
    machine = fit_machine(*world, "rating", factors=3, iterations=1)

    def active(sampler, side, entity):
        entries = range(side.indptr[entity], side.indptr[entity + 1])
        described = [(side.values[e], sampler.parameters[side.features[e]]) for e in entries]
        return [(1.0, sampler.ids[entity]), *described]

    ratings, user_side, item_side = world[2:]
    for user in (0, 7, COLD_USERS[0]):
        for item, score in enumerate(machine.scores(user)):
            row = active(samplers[0], user_side, user) + active(samplers[1], item_side, item)
            total = sum(x * parameters[0] for x, parameters in row)
            total += sum(x * y * (v[1:] @ w[1:]) for (x, v), (y, w) in combinations(row, 2))
            assert score == pytest.approx(ratings.mean() + ratings.std() * total, abs=1e-5)


def test_layers_hold_each_feature_once_and_no_entity_twice(world):
    layers = split_into_layers(world[3], np.ones(USERS, bool))
    assert sorted(feature for layer in layers for feature in layer.features) == list(range(6))
    assert all(len(set(layer.owners)) == len(layer.owners) for layer in layers)


@pytest.mark.parametrize("objective", ["rating", "ranking"])
def test_plain_matrix_factorization_finds_the_tastes(world, objective):
    machine = fit_machine(*world[:3], *plain_sides(), objective, factors=3)
    assert even_minus_odd(machine.scores(0)) > 0.1
    assert even_minus_odd(machine.scores(1)) < -0.1
    assert np.array_equal(machine.scores(COLD_USERS[0]), machine.scores(-1))


@pytest.mark.parametrize("objective", ["rating", "ranking"])
def test_entities_without_ratings_are_scored_from_their_features(world, objective):
    machine = fit_machine(*world, objective, factors=3)
    even, odd = (machine.scores(user) for user in COLD_USERS)
    assert even_minus_odd(even) > 0.1 and even_minus_odd(odd) < -0.1
    assert even_minus_odd(even[COLD_ITEMS]) > 0.1 and even_minus_odd(odd[COLD_ITEMS]) < -0.1


def test_rank_zero_ratings_recover_additive_biases():
    rng = np.random.default_rng(1)
    truth = 3 + rng.normal(size=(USERS, 1)) + rng.normal(size=ITEMS)
    users, items = np.nonzero(rng.random(truth.shape) < 0.5)
    machine = fit_machine(users, items, truth[users, items], *plain_sides(), "rating", factors=0)
    assert machine.item_blocks.shape == (ITEMS + 1, 1)
    assert np.abs([machine.scores(user) - truth[user] for user in range(USERS)]).max() < 0.1


def test_rank_zero_ranking_is_a_calibrated_logistic_model():
    rng = np.random.default_rng(2)
    seen = rng.logistic(size=(USERS, ITEMS)) < rng.normal(-1, 0.7, ITEMS)
    users, items = np.nonzero(seen)
    ones = np.ones(len(users))
    machine = fit_machine(users, items, ones, *plain_sides(), factors=0, regularization=0.01)
    chances = 1 / (1 + np.exp(-np.array([machine.scores(user) for user in range(USERS)])))
    assert chances.sum(axis=0) == pytest.approx(seen.sum(axis=0), abs=0.1)
    assert chances.sum(axis=1) == pytest.approx(seen.sum(axis=1), abs=0.1)


def test_a_visitor_is_scored_like_a_user_with_the_same_history(world):
    users, items = world[:2]
    machine = fit_machine(users, items, np.ones(len(users)), *plain_sides(), factors=3)
    assert machine.visitor_scores(items[users == 4]) == pytest.approx(machine.scores(4), abs=0.01)


def test_predicted_ratings_stay_in_the_training_range(world):
    users, items, ratings = world[:3]
    machine = fit_machine(users, items, np.where(ratings > 3, 5.0, 1.0), *world[3:], "rating")
    predictions = machine.predict(users, items)
    assert (predictions.min(), predictions.max()) == (1, 5)


@pytest.mark.parametrize(("objective", "factors"), TRAINERS)
def test_breakdown_prediction_and_scores_agree_after_storage(world, objective, factors):
    arrays = fit_machine(*world, objective, factors=factors)._asdict()
    for array in arrays.values():
        assert array.ndim in (1, 2) and array.dtype in (np.float32, np.float64, np.int32)
        array.flags.writeable = False
    machine = FactorizationMachine(**arrays)
    for user, item in [(3, 5), (COLD_USERS[0], 2), (-1, 2), (3, -1), (-1, -1)]:
        parts = machine.breakdown(user, item)
        total = (
            parts.baseline + parts.item + parts.user_id + sum(dict(parts.user_features).values())
        )
        assert machine.predict(np.array([user]), np.array([item])) == pytest.approx([total])
        assert item < 0 or machine.scores(user)[item] == pytest.approx(total)


@pytest.mark.parametrize(("objective", "factors"), TRAINERS)
def test_training_is_repeatable_and_ticks_once_an_iteration(world, objective, factors):
    ticks = []
    settings = {"factors": factors, "iterations": 3, "seed": 5, "tick": lambda: ticks.append(1)}
    first, second = (fit_machine(*world, objective, **settings) for _ in range(2))
    assert first.scores(0).tobytes() == second.scores(0).tobytes()
    assert len(ticks) == 6


@pytest.mark.parametrize(("objective", "factors"), [*TRAINERS, ("ranking", None)])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (4, 4)])
@pytest.mark.parametrize(("base", "step"), [(0, 0), (1, 0), (-3, 1), (1e6, 1e6)])
def test_degenerate_data_gives_a_finite_model(objective, factors, shape, base, step):
    users, items = np.nonzero(np.ones(shape))
    ratings = base + step * np.arange(len(users), dtype=float)
    sides = plain_sides(*shape)
    machine = fit_machine(users, items, ratings, *sides, objective, factors=factors, iterations=8)
    assert np.isfinite(machine.scores(0)).all()


def test_ratings_too_large_to_store_raise(world):
    with pytest.raises(FloatingPointError):
        fit_machine(*world[:2], world[2] * 1e300, *world[3:], "rating")


@pytest.mark.parametrize(
    "setting", [{"factors": -1}, {"iterations": 0}, {"regularization": 0}, {"regularization": -1}]
)
def test_meaningless_settings_are_refused(world, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fit_machine(*world, **setting)
