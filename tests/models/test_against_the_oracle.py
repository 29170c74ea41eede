"""UserCF, ItemCF and popularity give the oracle's lists, by every shortcut."""

from math import fsum
from random import Random

import pytest

import cfrec
from cfrec.kernels.python import packed, shortlist
from helpers import RATINGS, as_csv, assert_same_list, both_engines, random_rows, write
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
@both_engines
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
@both_engines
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


@pytest.mark.parametrize("options", [{}, *OPTIONS[:4]], ids=str)
@pytest.mark.parametrize("algo", COUNTING[:2])
@both_engines
def test_a_visitors_ratings_count(algo, options):
    rows = random_rows(3)
    oracle = Oracle(rows, algo, 5, **options)
    model = cfrec.Recommender(cfrec.from_rows(rows), algo, k=5, **options)
    for seed in range(20):
        rng = Random(seed)
        rated = {item: rng.choice([-5, 0, 1, 3.5, 5]) for _, item, _ in rng.sample(rows, 4)}
        assert_same_list(listed(model.recommend(liked=rated)), oracle.recommend(None, liked=rated))


@pytest.mark.parametrize("options", [{}, *OPTIONS[:6]], ids=str)
@pytest.mark.parametrize("algo", COUNTING[:2])
@both_engines
def test_todays_items_go_on_top_of_a_users_own(algo, options):
    rng = Random(2)
    rows = [(*row, 1_600_000_000 + rng.randrange(1000)) for row in random_rows(3, 30, 70, 400)]
    oracle = Oracle(rows, algo, 5, **options)
    model = cfrec.Recommender(cfrec.from_rows(rows, times=True), algo, k=5, **options)
    for user, seen in list(oracle.seen.items()):
        basket = [rng.choice(sorted(seen)), rng.choice(rows)[1]]
        rated = {item: rng.choice([-5, -1, 2, 5]) for item in basket}
        for liked in basket, rated, {basket[1]: -1}:
            found = listed(model.recommend(user, 4, liked=liked))
            assert_same_list(found, oracle.recommend(user, 4, liked))


@pytest.mark.parametrize("options", [{}, OPTIONS[4], *OPTIONS[7:]], ids=str)
@both_engines
def test_all_items_similar_among_some_equal_the_oracle(cfrec, options):
    rows = random_rows(5, 40, 90, 500)
    oracle = Oracle(rows, "itemcf", **options)
    flags = "".join(f" --{name.replace('_', '-')} {value}" for name, value in options.items())
    cfrec(f"fit --data {write('r.csv', as_csv(rows))} --algo itemcf --k 6 -o m.cfrec {flags}")
    items = sorted(oracle.links["item"])
    for count in 1, 10, 70:
        stock = Random(count).sample(items, count)
        write("stock.txt", "\n".join(stock))
        found = cfrec.rows("similar --model m.cfrec --all-items --n 3 --only-from stock.txt")
        for item in items:
            expected = [pair for pair in oracle.neighbours("item", item, 999) if pair[0] in stock]
            own = [(row["neighbour"], row["similarity"]) for row in found if row["item"] == item]
            assert_same_list(own, expected[:3])


@pytest.mark.parametrize("ratings", RATINGS)
@pytest.mark.parametrize("algo", COUNTING[:2])
def test_the_shortlist_is_exact_and_equals_the_plain_sum_to_the_last_bit(
    algo, ratings, monkeypatch
):
    monkeypatch.setattr(packed, "_SHORTLIST_FROM", 1)
    monkeypatch.setattr(shortlist, "_MOST_SHARED_LANES", 8)
    monkeypatch.setattr(shortlist, "_LEAST_OWN_SHARE", 0)
    shortlisted, scores = [], shortlist.Shortlister.scores

    def at_any_cost(self, rows, exact, affordable, cut):
        shortlisted.append(scores(self, rows, exact, 10**9, cut))
        return shortlisted[-1]

    monkeypatch.setattr(shortlist.Shortlister, "scores", at_any_cost)
    for seed, (lanes, k) in enumerate([(9, 3), (60, 10), (61, 99), (999, 30)]):
        monkeypatch.setattr(shortlist, "_OWN_LANES", lanes)
        rng, rows = Random(seed), random_rows(seed, 45, 90, 1000, ratings)
        items = sorted({item for _, item, _ in rows})
        options = [{}, {"exponent": 3}, {"log_scale": True}, {"damping": "linear"}][seed]
        oracle = Oracle(rows, algo, k, **options)
        plain, bulk = (cfrec.Recommender(cfrec.from_rows(rows), algo, k=k, **options) for _ in "12")
        plain.model.summer._interpreted._packed = None
        bulk.recommend("0")
        bulk.model.summer.expect(10**6)
        for user in list(oracle.seen)[::2]:
            n, include_seen = rng.choice([1, 5, 10, 40]), rng.random() < 0.3
            only = set(rng.sample(items, rng.choice([3, 60, len(items)])))
            hidden = set(rng.sample(items, 10))
            filters = cfrec.Filters((), only, [(user, item) for item in hidden], (), include_seen)
            found = bulk.recommend(user, n, filters=filters)
            assert found == plain.recommend(user, n, filters=filters)
            allowed = (only - hidden).__contains__
            assert_same_list(listed(found), oracle.recommend(user, n, None, allowed, include_seen))
    assert (algo, ratings) == ("usercf", "fractions") or sum(map(bool, shortlisted)) > 10


@pytest.mark.parametrize("algo", COUNTING[:2])
def test_short_histories_are_not_packed(algo, monkeypatch):
    monkeypatch.setattr(packed, "Lanes", None)
    rows = random_rows(1, users=400, rows=800)
    assert list(cfrec.recommend_many(cfrec.Recommender(cfrec.from_rows(rows), algo)))


@pytest.mark.parametrize("algo", COUNTING[:2])
def test_lanes_do_not_overflow_on_long_sums_of_top_values(algo):
    rows = [(user, item, 5) for user in range(300) for item in range(300) if (user + item) % 97]
    plain, bulk = (cfrec.Recommender(cfrec.from_rows(rows), algo, k=299) for _ in "12")
    plain.model.summer._interpreted._packed = None
    assert list(cfrec.recommend_many(bulk, n=2))[:20] == list(
        cfrec.recommend_many(plain, range(10), 2)
    )
