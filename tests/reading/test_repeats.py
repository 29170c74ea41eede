"""What a user and an item that have several rows come to."""

from random import Random

import pytest

from cfrec import CfrecError, from_rows, load
from cfrec.data.merging import merged, unmerged
from helpers import CASES, as_csv, both_engines, contents, write

pytestmark = both_engines


@pytest.mark.parametrize("rule, amount", [(None, 41), ("sum", 41), ("max", 40), ("latest", 1)])
def test_plays_add_up_unless_told_otherwise(rule, amount):
    data = load(CASES / "12-plays.csv", repeats=rule)
    assert contents(data) == {("a", "x"): 1, ("b", "x"): 1, ("b", "y"): amount, ("b", "z"): 2}
    assert data.reading["repeats"] == (rule or "sum")


@pytest.mark.parametrize(
    "heading, amount",
    [(name, 5) for name in ("Quantity", "qty", "playCount", "hours_played", "COUNT", "ms_played")]
    + [(name, 2) for name in ("rating", "discount", "weight", "displays_score", "reviews")],
)
def test_the_name_of_the_column_gives_the_rule(heading, amount):
    write("log.csv", f"user,item,{heading}\na,x,3\na,x,2\n")
    assert contents(load("log.csv", rating_col=heading)) == {("a", "x"): amount}


def test_without_ratings_a_sum_counts_the_rows():
    rows = [("a", "x"), ("a", "y"), ("a", "x")]
    assert contents(from_rows(rows, repeats="sum")) == {("a", "x"): 2, ("a", "y"): 1}
    assert from_rows(rows, repeats="max").interactions.ratings is None


def test_sums_are_doubles_in_the_order_of_the_rows_and_can_be_taken_apart():
    rng, sums, times = Random(0), {}, {}
    rows = [
        (*rng.choices("abc", k=2), rng.random(), rng.randrange(10**9, 2 * 10**9)) for _ in range(60)
    ]
    rows += [("d", "a", 2**24, 10**9), ("d", "a", 1, 10**9), ("d", "b", 1, 10**9)]
    for user, item, amount, time in rows:
        sums[user, item] = sums.get((user, item), 0) + amount
        times[user, item] = max(times.get((user, item), 0), time)
    data = load(write("log.csv", as_csv(rows, "user,item,plays,timestamp")), times=True)
    whole = unmerged(data.interactions)
    assert sorted(whole.ratings) == sorted(row[2] for row in rows)
    for each in (data, data.with_interactions(merged(whole))):
        assert contents(each) == sums
        assert dict(zip(contents(each), each.interactions.times)) == times
    assert contents(from_rows(rows[-3:], repeats="sum"))["d", "a"] == 2**24 + 1


def test_a_sum_past_the_limit_is_refused():
    with pytest.raises(CfrecError, match="add up to 2e"):
        from_rows([("a", "x", 1e18), ("a", "x", 1e18)], repeats="sum", rating_col=3)
