"""The interpreter's shortcuts for long runs of a user and for one-digit ratings change nothing."""

from random import Random

import pytest

import cfrec
from cfrec.reading import indexing, log, streams
from helpers import as_csv, contents, write


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setenv("CFREC_ENGINE", "python")
    monkeypatch.setattr(streams, "BLOCK_SIZE", 200)
    monkeypatch.setattr(log, "_LONG_RUN", 3)
    monkeypatch.setattr(indexing, "_BATCH", 25)


@pytest.mark.parametrize("seed", range(60))
def test_a_log_in_runs_has_each_pair_with_its_rating(seed):
    rng = Random(seed)
    users = rng.choice([list(range(40)), rng.sample(range(40), 40)])
    items = rng.choice([30, 10_000])
    rows = [
        [str(user), str(rng.randrange(items)), str(rng.randrange(10))]
        for user in users
        for _ in range(rng.choice([1, 9, 40]))
    ]
    for _ in range(rng.choice([0, 1, 3])):
        rng.choice(rows)[0] = rng.choice([*map(str, users), "stray"])
    for _ in range(rng.choice([0, 20])):
        rng.choice(rows)[2] = rng.choice(["12", "0.1", " 4", "-1"])
    data = cfrec.load(write("log.csv", as_csv(rows)))
    assert contents(data) == {(user, item): float(rating) for user, item, rating in rows}
    assert len(data.interactions) == len(contents(data))
    largest = {(u, i): float(r) for u, i, r in sorted(rows, key=lambda row: float(row[2]))}
    assert contents(cfrec.load("log.csv", repeats="max")) == largest


def test_a_user_may_come_back_at_the_start_of_a_block():
    for length in range(20, 60):
        rows = [(user, f"{item}", 1) for item, user in enumerate("a" * 9 + "b" * length + "aac")]
        data = cfrec.load(write("log.csv", as_csv(rows)))
        assert contents(data).keys() == {(user, item) for user, item, _ in rows}


def test_a_long_rating_does_not_make_up_for_an_empty_one():
    rows = [(user, "tea", rating) for user, rating in enumerate([5, 4, 12, "", 3])]
    with pytest.raises(cfrec.DataError, match="line 5: the rating is empty"):
        cfrec.load(write("log.csv", as_csv(rows)))
