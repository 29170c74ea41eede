"""What every model owes its callers."""

from math import fsum, isfinite
from random import Random

import pytest

import cfrec
from helpers import (
    ALGOS,
    CASES,
    RATINGS,
    as_csv,
    assert_same_list,
    contents,
    data_for,
    random_rows,
    write,
)
from oracle import Oracle, capped, top

pytestmark = pytest.mark.usefixtures("engine")

ROWS = list({row[:2]: row for row in random_rows(3, 40, 60, 500)}.values())
USERS = sorted({user for user, _, _ in ROWS})
ITEMS = sorted({item for _, item, _ in ROWS})
GENRES = {
    item: Random(item).sample("aaaaabbcd", at % 7 % 3 + (at % 9 > 0))
    for at, item in enumerate(ITEMS)
}


# The other tests are of lists of new items, which `again` does not make.
for_again_too = pytest.mark.parametrize("algo", ALGOS)


@pytest.fixture(params=[each for each in ALGOS if each != "again"])
def algo(request):
    return request.param


@pytest.fixture
def model(algo):
    return cfrec.Recommender(data_for(algo, ROWS), algo)


@pytest.fixture
def shop(model):
    rows = [(item, f"Title {item}", "|".join(genres)) for item, genres in GENRES.items()]
    return model.with_catalog(write("catalog.csv", as_csv(rows, "item,title,genres")))


def test_lists_are_ordered_unseen_and_no_longer_than_n(model, algo):
    for user in USERS:
        rows = model.recommend(user, 7)
        pairs = [(row.item, row.score) for row in rows]
        assert pairs == top(dict(pairs), 7)
        assert [row.rank for row in rows] == list(range(1, len(rows) + 1))
        assert not dict(pairs).keys() & {item for owner, item, _ in ROWS if owner == user}
        assert {(row.user, row.source) for row in rows} <= {(user, algo)}
    assert len(model.recommend("20", 7)) == 7


@for_again_too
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


@for_again_too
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


@for_again_too
@pytest.mark.parametrize(
    "who",
    [
        {"user": "20"},
        {"liked": ["0", "4"]},
        {"liked": ["0", "4"], "disliked": ["1", "2"]},
        {"user": "20", "liked": ["4"]},
        {"user": "20", "disliked": ["1", "2"]},
    ],
)
def test_contributions_add_up_to_the_score(model, who):
    rows = model.recommend(**who)
    assert rows
    for row in rows:
        parts = [part.contribution for part in model.explain(item=row.item, **who)]
        assert fsum(parts) == pytest.approx(row.score, rel=1e-9)


@for_again_too
def test_nothing_is_similar_to_itself(model):
    neighbours = model.similar_items("0", 999)
    assert neighbours
    assert "0" not in neighbours
    assert list(neighbours.items()) == top(neighbours, 999)


@for_again_too
def test_the_order_of_rows_changes_nothing(model, algo):
    shuffled = cfrec.Recommender(data_for(algo, Random(1).sample(ROWS, len(ROWS))), algo)
    assert list(cfrec.recommend_many(shuffled)) == list(cfrec.recommend_many(model))


@for_again_too
def test_alone_in_a_batch_and_from_a_file_are_the_same(model):
    alone = [row for user in USERS for row in model.recommend(user)]
    assert list(cfrec.recommend_many(model, USERS, jobs=2)) == alone
    cfrec.save(model, "m.cfrec")
    opened = cfrec.open_model("m.cfrec")
    assert [row for user in USERS for row in opened.recommend(user)] == alone
    assert opened.recommend(liked=["0"]) == model.recommend(liked=["0"])
    assert opened.similar_items("0", 50) == model.similar_items("0", 50)
    assert opened.explain("20", alone[0].item) == model.explain("20", alone[0].item)


@for_again_too
@pytest.mark.parametrize("ratings", RATINGS)
def test_scores_are_finite_for_any_ratings(algo, ratings):
    model = cfrec.Recommender(data_for(algo, random_rows(4, ratings=ratings)), algo)
    scores = [row.score for row in cfrec.recommend_many(model)]
    assert scores
    assert all(map(isfinite, scores))


@pytest.mark.parametrize("binary", [False, True])
def test_a_dislike_is_seen_but_is_no_link(algo, binary):
    data = data_for(algo, random_rows(4, ratings="signed"))
    default, explicit, lower = (
        list(cfrec.recommend_many(cfrec.Recommender(data, algo, binary=binary, min_rating=least)))
        for least in (None, 0, -9)
    )
    assert default == explicit == lower != []
    assert not {(row.user, row.item) for row in default} & contents(data).keys()


@pytest.mark.parametrize(("name", "least"), [("05-thumbs", None), ("04-nobody-liked", 4)])
def test_an_item_that_nobody_liked_is_in_no_list(algo, name, least):
    rated = [
        (*pair, rating) for pair, rating in contents(cfrec.load(CASES / f"{name}.csv")).items()
    ]
    model = cfrec.Recommender(data_for(algo, rated), algo, min_rating=least)
    rows = model.recommend("me")
    assert {row.item: row.score for row in rows}["good"] == rows[0].score  # popularity has a tie
    everything = cfrec.Filters(include_seen=True)
    rows = [*cfrec.recommend_many(model, filters=everything, fallback="popular")]
    assert "awful" not in {row.item for row in rows + model.recommend(liked=["a"])}
    assert "awful" not in model.similar_items("a")


@pytest.mark.parametrize("who", [{"liked": ["0", "4"]}, {"user": "loner", "liked": ["0"]}])
def test_a_dislike_is_never_listed_and_counts_against_its_like(model, who):
    seen = cfrec.Filters(include_seen=True)
    before = dict(row[2:4] for row in model.recommend(n=999, filters=seen, **who))
    disliked = [item for item in before if item not in ("0", "4", "rarity")][:2]
    after = Oracle(ROWS).lowered(before, disliked)
    after = {item: score for item, score in after.items() if item not in disliked}
    assert after.items() - before.items()
    for n in 1, 5, 999:
        rows = model.recommend(n=n, disliked=disliked, filters=seen, **who)
        assert_same_list([row[2:4] for row in rows], top(after, n))
    lower = next(item for item in after if after[item] < before[item])
    parts = model.explain(item=lower, disliked=disliked, **who)
    (loss,) = [part.contribution for part in parts if part.because in disliked]
    assert loss == pytest.approx(after[lower] - before[lower])


def test_a_dislike_outweighs_a_like_of_the_same_item(model):
    expected = model.recommend(liked={"0": 1, "4": -5})
    assert model.recommend(liked=["0", "4"], disliked=["4"]) == expected != []


def test_the_fallback_heeds_dislikes(model):
    rows = model.recommend(n=5, disliked=["0"], fallback="popular")
    if rows[0].source == "popular":
        expected = Oracle(ROWS, "popular").recommend(None, 5, {"0": -1})
        assert_same_list([row[2:4] for row in rows], expected)
    assert len({row.item for row in rows} - {"0"}) == 5


def test_a_user_with_a_basket_is_a_visitor_with_both(algo):
    model = cfrec.Recommender(data_for(algo, [row[:2] for row in ROWS]), algo)
    both = ["4", "5", *(item for user, item, _ in ROWS if user == "20")]
    rows = model.recommend("20", liked=both[:2])
    assert {row.user for row in rows} == {"20"}
    if not model.settings.uses_times:  # for the others, the user's own items have their times
        assert [row[1:] for row in rows] == [row[1:] for row in model.recommend(liked=both)]
    hidden = cfrec.Filters(exclude_pairs=[("20", rows[0].item)])
    assert model.recommend("20", liked=both[:2], filters=hidden)[0].item == rows[1].item


def test_a_visitors_explanation_names_their_items(model, algo):
    first = model.recommend(liked=["0", "4"])[0].item
    reasons = {part.because for part in model.explain(item=first, liked=["0", "4"])}
    if algo == "auto":  # its reasons are sentences
        assert {word for reason in reasons for word in reason.split()} & {*ITEMS, *USERS} <= {
            "0",
            "4",
        }
        return
    expected = {"popularity"} if algo == "popular" else {"0", "4"}
    assert reasons - {"the item, for anyone"} == expected


@for_again_too
@pytest.mark.parametrize("most", [1, 2, 5])
def test_the_cap_on_genres_is_exact_and_binds_the_fallback(shop, most):
    plain = cfrec.Filters(exclude_genres=["D"])
    filters = plain._replace(max_per_genre=most)
    users = [*USERS[::4], "loner", "stranger"]
    for n in 2, 9:
        batch = list(cfrec.recommend_many(shop, users, n, filters=filters, fallback="popular"))
        for user in users:
            ranking = [row.item for row in shop.recommend(user, 999, fallback="popular")]
            ranking = [item for item in ranking if "d" not in GENRES[item]]
            expected = capped(ranking, GENRES, most, n)
            assert [row.item for row in batch if row.user == user] == expected


def test_filters_on_similar_apply_before_the_cut(shop):
    for seed, item in enumerate(ITEMS[::3]):
        everything = shop.similar_items(item, 999)
        only = Random(seed).sample(ITEMS, [0, 2, 30, 50][seed % 4])
        allowed = [other for other in everything if other in only and "b" not in GENRES[other]]
        filters = cfrec.Filters(only=only, exclude_genres=["b"])
        found = shop.similar_items(item, 2, filters=filters)
        assert list(found.items()) == [(other, everything[other]) for other in allowed[:2]]
        found = shop.similar_items(item, 4, filters=filters._replace(max_per_genre=1))
        assert list(found) == capped(allowed, GENRES, 1, 4)
        far = cfrec.Filters(exclude=list(everything)[:20])
        assert list(shop.similar_items(item, 1, filters=far)) == list(everything)[20:21]


@for_again_too
def test_a_rating_must_be_a_number(model):
    with pytest.raises(cfrec.UsageError, match="rating"):
        model.recommend(liked={"0": float("nan")})


def test_one_interaction_is_enough(algo):
    assert cfrec.Recommender(data_for(algo, [("u", "i")]), algo).recommend("u") == []
