"""`again`: a user's own items, by how often and how lately."""

from collections import Counter
from random import Random

import pytest

import cfrec as api
from helpers import as_csv, assert_same_list, both_engines, random_rows, write
from oracle import top

DAY = 86400
ORDERS = """user,item,quantity,date
me,milk,1,2024-01-01
me,milk,1,2024-01-31
me,milk,2,2024-01-31
me,nails,500,2024-01-01
me,tea,1,2024-01-31
you,soap,1,2024-02-10
"""


@both_engines
@pytest.mark.parametrize("repeats", ["latest", "sum", "max"])
@pytest.mark.parametrize("half_life", [None, 3 * DAY])
def test_lists_follow_the_definition(repeats, half_life):
    rng = Random(1)
    rows = [(*row, DAY * rng.randrange(20)) for row in random_rows(2, rows=600)]
    data = api.from_rows(rows, times=True, repeats=repeats)
    model = api.Recommender(data, "again", half_life=half_life)
    for user in {row[0] for row in rows}:
        scores = Counter()
        for item, time in {(item, time) for owner, item, _, time in rows if owner == user}:
            scores[item] += 0.5 ** ((19 * DAY - time) / (half_life or 0.3 * 19 * DAY))
        assert_same_list([row[2:4] for row in model.recommend(user, 5)], top(scores, 5))


def test_orders_count_and_not_their_sizes(cfrec):
    write("orders.csv", ORDERS)
    ask = "--data orders.csv --algo again --user me"
    assert [item for item, _ in cfrec.pairs(f"recommend {ask}")] == ["milk", "tea", "nails"]
    assert [item for item, _ in cfrec.pairs(f"recommend {ask} --exclude milk")] == ["tea", "nails"]
    (reason,) = cfrec.pairs(f"explain {ask} --item milk", "because", "contribution")
    assert reason == (
        "you had it 2 times, last 10 days ago",
        pytest.approx(0.5 ** (10 / 12) + 0.5 ** (40 / 12)),
    )


def test_a_return_is_no_purchase_and_hides_no_repeats(cfrec):
    write("orders.csv", ORDERS)
    ask = "recommend --data orders.csv --algo again --user me --rating-col quantity"
    before = cfrec.pairs(ask)
    write("orders.csv", ORDERS + "me,milk,-1,2024-02-05\nme,tea,-1,2024-02-05\n")
    assert cfrec.pairs(ask) == [pair for pair in before if pair[0] != "tea"]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("user,item", [("me", "a"), ("me", "b"), ("me", "b"), ("me", "b")]),
        ("user,item,rating", [("me", "a", 5), *[("me", "b", 2)] * 3]),
        ("user,item,plays", [("me", "a", 1), ("me", "b", 1), ("me", "b", 2)]),
    ],
)
@both_engines
def test_without_times_rows_or_amounts_count(cfrec, header, rows):
    write("log.csv", as_csv(rows, header))
    assert cfrec.pairs("recommend --data log.csv --algo again --user me") == [("b", 3), ("a", 1)]
    cfrec("fit --data log.csv --algo again -o m.cfrec")
    write("more.csv", as_csv([rows[0], ("you", *rows[0][1:])], header))
    cfrec("update --model m.cfrec --data more.csv -o m.cfrec")
    assert cfrec.pairs("recommend --model m.cfrec --user me") == [("b", 3), ("a", 2)]


def test_a_placeholder_date_does_not_flatten_the_ages():
    rows = [(f"u{at}", "a", 1, DAY * (19_000 + at)) for at in range(200)]
    lists = (
        api.Recommender(api.from_rows([*rows, ("x", "b", 1, time)], times=True), "again").recommend(
            "u0"
        )
        for time in (0, DAY * 19_000)
    )
    assert next(lists) == next(lists)


def test_todays_items_join_and_a_dislike_leaves(cfrec):
    write("orders.csv", ORDERS)
    ask = "recommend --data orders.csv --algo again --user me --liked soap --disliked milk"
    assert cfrec.pairs(ask)[0] == ("soap", 1)
    assert "milk" not in dict(cfrec.pairs(ask))


def test_evaluate_judges_repeats_only_when_told(cfrec):
    rows = [
        (u, item, f"2024-01-{day:02}")
        for u in range(9)
        for day, item in enumerate([20, 21 + u, u, u, u], 1)
    ]
    write("log.csv", as_csv(rows, "user,item,date"))
    ask = "evaluate --data log.csv --algo again --split last --n 1"
    assert cfrec.pairs(f"{ask} --include-seen", "algo", "ndcg") == [("popular", 0), ("again", 1)]
    cfrec.error(ask, "--include-seen")
    assert "--split time or" in cfrec("evaluate --data log.csv --algo again --include-seen").stderr
