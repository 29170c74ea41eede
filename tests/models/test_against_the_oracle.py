"""UserCF, ItemCF and popularity give the oracle's lists, by every shortcut."""

from math import fsum
from random import Random

import pytest

import cfrec
from cfrec.models import shortlist
from helpers import RATINGS, assert_same_list, random_rows
from oracle import Oracle

COUNTING = ("usercf", "itemcf", "popular")
OPTIONS = [
    {"binary": True},
    {"min_rating": 3},
    {"min_rating": 3, "binary": True},
    {"log_scale": True},
    {"exponent": 3},
    {"half_life": 200},
    {"half_life": 90, "window": 400, "min_rating": 2},
    {"similarity": "jaccard"},
    {"alpha": 0.3},
    {"shrink": 5},
    {"min_overlap": 2},
    {"damping": "log"},
    {"damping": "linear", "alpha": 1, "beta": 0.65},
]


def listed(rows):
    return [(row.item, row.score) for row in rows]


@pytest.mark.parametrize("ratings", RATINGS)
@pytest.mark.parametrize("algo", COUNTING)
def test_lists_equal_the_oracle(algo, ratings):
    for seed, k in enumerate([1, 2, 7, 30, 999]):
        rows = random_rows(seed, items=[8, 25, 200][seed % 3], ratings=ratings)
        oracle, model = Oracle(rows, algo, k), cfrec.Recommender(cfrec.from_rows(rows), algo, k=k)
        for n, user in enumerate(list(oracle.seen), 1):
            assert_same_list(listed(model.recommend(user, n)), oracle.recommend(user, n))
        liked = [item for _, item, _ in rows[:4]]
        assert_same_list(listed(model.recommend(liked=liked)), oracle.recommend(None, liked=liked))


@pytest.mark.parametrize(
    ("algo", "options"),
    [
        *((algo, options) for algo in COUNTING[:2] for options in OPTIONS),
        ("itemcf", {"normalize": "max"}),
        ("itemcf", {"normalize": "sum", "exponent": 2}),
        ("popular", {"window": 300}),
        ("popular", {"half_life": 100, "min_rating": 2}),
    ],
    ids=str,
)
def test_each_option_equals_the_oracle_and_explanations_add_up(algo, options):
    rng = Random(5)
    rows = [(*row, 1_600_000_000 + rng.randrange(1000)) for row in random_rows(7)]
    oracle = Oracle(rows, algo, 5, **options)
    model = cfrec.Recommender(cfrec.from_rows(rows, times=True), algo, k=5, **options)
    lists = {user: listed(model.recommend(user)) for user in oracle.seen}
    assert any(lists.values())
    for user, found in lists.items():
        assert_same_list(found, oracle.recommend(user))
        for item, score in found[:3]:
            parts = [row.contribution for row in model.explain(user, item)]
            assert fsum(parts) == pytest.approx(score, rel=1e-12)


@pytest.mark.parametrize("ratings", RATINGS)
@pytest.mark.parametrize("seed", range(4))
def test_the_usercf_shortlist_is_exact(ratings, seed, monkeypatch):
    monkeypatch.setattr(shortlist, "_OWN_SLOTS", [8, 40, 40, 500][seed])
    monkeypatch.setattr(shortlist, "_SHARED_SLOTS", 16)
    monkeypatch.setattr(shortlist, "_PAIRS_PER_RESCORE", 0.001)  # never give up
    monkeypatch.setattr("cfrec.models.usercf._FEW_USERS", 0)
    monkeypatch.setattr("cfrec.models.usercf.sum_rows", lambda rows, size, *_: _nothing(rows))
    rng = Random(seed)
    rows = random_rows(seed, 25, 120, 900, ratings)
    items = sorted({item for _, item, _ in rows})
    k = rng.choice([3, 10, 99])
    oracle, model = Oracle(rows, k=k), cfrec.Recommender(cfrec.from_rows(rows), k=k)
    for user in list(oracle.seen):
        n, include_seen = rng.choice([1, 5, 10, 100]), rng.random() < 0.3
        only = set(rng.sample(items, rng.choice([3, 60, len(items)])))
        hidden = set(rng.sample(items, 10))
        filters = cfrec.Filters((), only, [(user, item) for item in hidden], (), include_seen)
        expected = oracle.recommend(user, n, None, (only - hidden).__contains__, include_seen)
        assert_same_list(listed(model.recommend(user, n, filters=filters)), expected)


def _nothing(rows):
    """Stands in for the plain sum, which may be reached only where there is nothing to add."""
    assert all(value <= 0 for _, row in rows for _, value in row)
    return {}
