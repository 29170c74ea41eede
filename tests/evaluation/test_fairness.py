"""No figure flatters: nothing leaks from the test rows, and all models get the same test."""

import re
from pathlib import Path
from random import Random

import pytest

from helpers import CASES, T, as_csv, needs_numpy, real, write

HEADER = "user,item,rating,timestamp"
MODELS = [
    "--algo usercf,itemcf --k 3",
    "--algo itemcf --min-rating 2 --half-life 100s --fallback popular",
    "--algo usercf --include-seen",
    "--algo itemcf --repeats sum --min-rating 4 --half-life 100s",
    "--algo usercf --repeats max --min-rating 2 --include-seen",
    "--algo itemcf --repeats sum --rating-col none --include-seen",
    pytest.param("--algo fm,ease --iterations 2", marks=needs_numpy),
    pytest.param("--objective rating --iterations 2", marks=needs_numpy),
]


def log_with_repeats(seed):
    """New users and items keep coming, and a repeat may change its mind."""
    rng = Random(seed)
    rows = [
        (rng.randint(0, 5 + at // 12), rng.randint(0, 8 + at // 20), rng.randint(-1, 5), at // 2)
        for at in range(400)
    ]
    return [(*row[:3], 1_700_000_000 + row[3]) for row in rng.sample(rows, len(rows))]


def by_hand(cfrec, rows, is_test, options):
    write("train.csv", as_csv((r for at, r in enumerate(rows) if not is_test(at)), HEADER))
    write("test.csv", as_csv((r for at, r in enumerate(rows) if is_test(at)), HEADER))
    return cfrec.rows(f"evaluate --data train.csv --test test.csv {options}")


@pytest.mark.parametrize("options", MODELS)
@pytest.mark.parametrize("seed", range(4))
def test_splits_by_time_equal_the_same_cut_by_hand(cfrec, monkeypatch, seed, options):
    monkeypatch.setattr("cfrec.store.cache.SMALLEST_INPUT", 0)  # the second split reads the cache
    rows = log_with_repeats(seed)
    write("ratings.csv", as_csv(rows, HEADER))
    cut = sorted(row[3] for row in rows)[320]
    expected = by_hand(cfrec, rows, lambda at: rows[at][3] >= cut, options)
    assert cfrec.rows(f"evaluate --split time {options}") == expected
    assert expected[-1]["ndcg"] > 0
    own = {row[0]: [at for at, r in enumerate(rows) if r[0] == row[0]] for row in rows}
    last = {
        max(ats, key=lambda at: (rows[at][3], rows[at][1], at)) for ats in own.values() if ats[1:]
    }
    expected = by_hand(cfrec, rows, last.__contains__, options)
    assert cfrec.rows(f"evaluate --split last {options}") == expected


def test_a_repeat_is_no_hit_unless_seen_items_count(cfrec):
    line = f"evaluate --data {CASES}/03-rebuy.csv --split time --algo popular --n 2"
    cfrec.error(line, "also in the training set", "--include-seen")
    assert cfrec.rows(f"{line} --include-seen")[0]["recall"] == 1
    write("ratings.csv", T)
    line = "evaluate --algo popular --test " + write("test.csv", "A,a\nA,c\nB,a\n")
    assert [(row["users"], row["ndcg"]) for row in cfrec.rows(line)] == [(1, 1)]
    assert "Left out 2 test pairs" in cfrec(line).stderr


@pytest.mark.parametrize("options", ["", pytest.param("--objective rating", marks=needs_numpy)])
def test_a_dislike_is_no_hit(cfrec, options):
    line = f"evaluate --data {CASES}/05-thumbs.csv {options} --test"
    cfrec.error(f"{line} {CASES}/05-thumbs-test.csv", "dislike")
    write("test.csv", "user,item,rating\nme,awful,-1\nme,good,1\n")
    for row in cfrec.rows(f"{line} test.csv"):
        assert (row["precision"], row["recall"]) == (0.1, 1)


def test_ids_that_are_spelled_two_ways_are_named(cfrec):
    line = f"evaluate --data {CASES}/08-train.csv --test"
    cfrec.error(f"{line} {CASES}/08-test.csv", "No test item", "'11.0' is not '11'")
    cfrec.error(f"{line} {write('t.csv', '001,12')}", "No test user", "'001' is not '1'")
    cfrec.error(f"{line} {write('t.csv', '9,12')}", "No test user", "--fallback popular")
    assert cfrec.rows(f"{line} t.csv --fallback popular")[0]["recall"] == 1
    write("t.csv", "1,12\n2,11.0\n")
    assert "'11.0' is not '11'" in cfrec(f"{line} t.csv --quiet").stderr


@pytest.fixture
def newcomers():
    """Half of the test users are new, and only some of those have features."""
    rng = Random(0)
    pairs = {(user, int(30 * rng.random() ** 2)) for user in range(80) for _ in range(8)}
    rows = [(u, i, 1, 1_700_000_000 + (u if u >= 60 else rng.randrange(70))) for u, i in pairs]
    write("ratings.csv", as_csv(sorted(rows), HEADER))
    write("users.csv", as_csv(((user, "ab"[user % 2]) for user in range(75)), "user,group"))
    return "--split time --user-features users.csv --iterations 2"


@needs_numpy
def test_every_row_serves_unknown_users_if_one_model_does(cfrec, newcomers):
    rows = cfrec.rows(f"evaluate --algo itemcf,fm {newcomers}")
    assert len({(row["users"], row["unknown_users"]) for row in rows}) == 1
    assert rows[0]["unknown_users"] > 5
    assert rows == cfrec.rows(f"evaluate --algo itemcf,fm {newcomers} --fallback popular")
    assert rows[0]["ndcg"] > 2 * cfrec.rows("evaluate --algo popular --split time")[0]["ndcg"]
    tuned = cfrec.rows(f"tune --algo fm {newcomers} --trials 1 -o m.cfrec")
    assert [row["ndcg"] for row in tuned[:2]] == [rows[0]["ndcg"], rows[2]["ndcg"]]


def test_a_recent_fallback_is_the_baselines_too(cfrec):
    rows = [("A", "a", 1, 10**9), ("B", "a", 1, 10**9), ("B", "b", 1, 2 * 10**9)]
    write("ratings.csv", as_csv(rows, HEADER))
    line = "evaluate --window 1d --fallback popular --n 1 --test " + write("t.csv", "new,b\n")
    assert [row["ndcg"] for row in cfrec.rows(line)] == [1, 1, 1]


def test_the_best_is_tested_against_the_runner_up_and_the_report_names_its_split(cfrec):
    rng = Random(0)
    pairs = {(u, u % 6 * 15 + rng.randrange(15)) for u in range(120) for _ in range(10)}
    write("ratings.csv", as_csv(sorted(pairs), "user,item"))
    said = cfrec("evaluate --algo usercf --k 200,201 --seed 7 --report r.html").stderr
    assert re.search(
        r"over popularity \(.*\) holds.* runner-up, usercf, k 201 .* may be chance", said
    )
    assert "a random 20% of the rows, with seed 7" in Path("r.html").read_text()
    said = cfrec("evaluate --algo usercf --k 1,20").stderr
    assert re.search(r"runner-up, usercf, k 1 \(.*\) holds", said)


@needs_numpy
def test_popularity_on_ml_100k_by_time(cfrec):
    rows = cfrec.rows(f"evaluate --data {real('ml-100k')} --algo fm --split time")
    assert rows[0]["ndcg"] == pytest.approx(0.340, abs=0.001)


def test_no_basket_of_groceries_gets_an_empty_list(cfrec):
    data = f"--data {real('groceries/groceries.csv')} --layout baskets"
    assert " 0 empty lists" in cfrec(f"recommend {data} --all-users").stderr
