"""What every model owes its callers."""

from math import fsum, isfinite
from random import Random

import pytest

import cfrec
from helpers import ALGOS, CASES, RATINGS, contents, random_rows
from oracle import top

pytestmark = pytest.mark.usefixtures("engine")

ROWS = list({row[:2]: row for row in random_rows(3, 40, 60, 500)}.values())
USERS = sorted({user for user, _, _ in ROWS})


@pytest.fixture(params=ALGOS)
def algo(request):
    return request.param


@pytest.fixture
def model(algo):
    return cfrec.Recommender(cfrec.from_rows(ROWS), algo)


def test_lists_are_ordered_unseen_and_no_longer_than_n(model, algo):
    for user in USERS:
        rows = model.recommend(user, 7)
        pairs = [(row.item, row.score) for row in rows]
        assert pairs == top(dict(pairs), 7)
        assert [row.rank for row in rows] == list(range(1, len(rows) + 1))
        assert not dict(pairs).keys() & {item for owner, item, _ in ROWS if owner == user}
        assert {(row.user, row.source) for row in rows} <= {(user, algo)}
    assert len(model.recommend("20", 7)) == 7


def test_a_short_list_starts_a_longer_one(model):
    assert model.recommend("20", 3) == model.recommend("20", 10**30)[:3]


def test_filters_apply_before_the_cut(model):
    everything = [row.item for row in model.recommend("20", 999)]
    filters = cfrec.Filters(everything[:1], everything[:-1], [("20", everything[2])])
    kept = [everything[1], *everything[3:6]]
    assert [row.item for row in model.recommend("20", 4, filters=filters)] == kept
    assert model.recommend("20", filters=cfrec.Filters(only=[])) == []


def test_seen_items_can_be_included(model):
    rows = model.recommend("20", 999, filters=cfrec.Filters(include_seen=True))
    assert {row.item for row in rows} > {row.item for row in model.recommend("20", 999)}


def test_an_unknown_user_is_an_error_or_gets_the_fallback(model):
    with pytest.raises(cfrec.UnknownIdError, match="'nobody'"):
        model.recommend("nobody")
    assert [row.source for row in model.recommend("nobody", 3, fallback="popular")] == [
        "popular"
    ] * 3


def test_a_visitor_gets_a_list_without_the_liked_items(model):
    items = [row.item for row in model.recommend(n=5, liked=["0", "1"])]
    assert len(items) == 5
    assert not {"0", "1"} & set(items)


@pytest.mark.parametrize("who", [{"user": "20"}, {"liked": ["0", "4"]}])
def test_contributions_add_up_to_the_score(model, who):
    rows = model.recommend(**who)
    assert rows
    for row in rows:
        parts = [part.contribution for part in model.explain(item=row.item, **who)]
        assert fsum(parts) == pytest.approx(row.score, rel=1e-9)


def test_nothing_is_similar_to_itself(model):
    neighbours = model.similar_items("0", 999)
    assert neighbours
    assert "0" not in neighbours
    assert list(neighbours.items()) == top(neighbours, 999)


def test_the_order_of_rows_changes_nothing(model, algo):
    shuffled = cfrec.Recommender(cfrec.from_rows(Random(1).sample(ROWS, len(ROWS))), algo)
    assert list(cfrec.recommend_many(shuffled)) == list(cfrec.recommend_many(model))


def test_alone_in_a_batch_and_from_a_file_are_the_same(model):
    alone = [row for user in USERS for row in model.recommend(user)]
    assert list(cfrec.recommend_many(model, USERS, jobs=2)) == alone
    cfrec.save(model, "m.cfrec")
    opened = cfrec.open_model("m.cfrec")
    assert [row for user in USERS for row in opened.recommend(user)] == alone
    assert opened.recommend(liked=["0"]) == model.recommend(liked=["0"])
    assert opened.similar_items("0", 50) == model.similar_items("0", 50)
    assert opened.explain("20", alone[0].item) == model.explain("20", alone[0].item)


@pytest.mark.parametrize("ratings", RATINGS)
def test_scores_are_finite_for_any_ratings(algo, ratings):
    model = cfrec.Recommender(cfrec.from_rows(random_rows(4, ratings=ratings)), algo)
    scores = [row.score for row in cfrec.recommend_many(model)]
    assert scores
    assert all(map(isfinite, scores))


@pytest.mark.parametrize("binary", [False, True])
def test_a_dislike_is_seen_but_is_no_link(algo, binary):
    data = cfrec.from_rows(random_rows(4, ratings="signed"))
    default, explicit, lower = (
        list(cfrec.recommend_many(cfrec.Recommender(data, algo, binary=binary, min_rating=least)))
        for least in (None, 0, -9)
    )
    assert default == explicit == lower != []
    assert not {(row.user, row.item) for row in default} & contents(data).keys()


@pytest.mark.parametrize(("name", "least"), [("05-thumbs", None), ("04-nobody-liked", 4)])
def test_an_item_that_nobody_liked_is_in_no_list(algo, name, least):
    model = cfrec.Recommender(cfrec.load(CASES / f"{name}.csv"), algo, min_rating=least)
    rows = model.recommend("me")
    assert {row.item: row.score for row in rows}["good"] == rows[0].score  # popularity has a tie
    everything = cfrec.Filters(include_seen=True)
    rows = [*cfrec.recommend_many(model, filters=everything, fallback="popular")]
    assert "awful" not in {row.item for row in rows + model.recommend(liked=["a"])}
    assert "awful" not in model.similar_items("a")


def test_a_visitors_dislike_is_neither_a_like_nor_listed(model):
    (first, *rest) = [row[2:4] for row in model.recommend(n=6, liked={"0": 1})]
    assert [row[2:4] for row in model.recommend(n=5, liked={"0": 1, first[0]: -5})] == rest
    with pytest.raises(cfrec.UsageError, match="rating"):
        model.recommend(liked={"0": float("nan")})


def test_one_interaction_is_enough(algo):
    assert cfrec.Recommender(cfrec.from_rows([("u", "i")]), algo).recommend("u") == []
