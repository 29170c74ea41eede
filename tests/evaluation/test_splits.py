from collections import Counter
from random import Random

import pytest

import cfrec
from cfrec.data.dataset import Dataset
from cfrec.evaluation.splits import Plan, folds_of
from helpers import contents, random_rows


def timed_rows(seed):
    rng = Random(seed)
    rows = [(f"has{n}", str(item), 3) for n in (1, 2, 5) for item in range(n)] + random_rows(seed)
    return list({row[:2]: (*row, rng.randrange(40)) for row in rows}.values())


def parts(rows, plan, seed=0):
    folds = folds_of(cfrec.from_rows(rows, times=True), plan, seed)
    return [(contents(fold.train), contents(Dataset(fold.test))) for fold in folds]


@pytest.mark.parametrize("split", Plan.declared["split"].choices)
def test_a_split_loses_no_rows_and_ignores_their_order(split):
    rows = timed_rows(1)
    folds = parts(rows, Plan(split=split))
    for train, test in folds:
        assert not train.keys() & test.keys()
        assert train | test == {row[:2]: row[2] for row in rows}
    assert parts(rows[::-1], Plan(split=split)) == folds


def test_a_random_split_has_its_share_and_follows_its_seed():
    rows = timed_rows(2)
    (first,), (second,) = (parts(rows, Plan(test_fraction=0.25), seed) for seed in (1, 2))
    assert len(first[1]) == len(second[1]) == round(len(rows) / 4)
    assert first != second


def test_folds_test_every_row_once():
    rows = timed_rows(3)
    tested = Counter(pair for _, test in parts(rows, Plan(split="kfold", folds=4)) for pair in test)
    assert tested == dict.fromkeys((row[:2] for row in rows), 1)


@pytest.mark.parametrize("seed", range(5))
def test_splits_by_time_do_not_leak_the_future(seed):
    rows = timed_rows(seed)
    time = {row[:2]: row[3] for row in rows}
    ((train, test),) = parts(rows, Plan(split="time"))
    assert max(map(time.get, train)) < min(map(time.get, test))
    ((train, test),) = parts(rows, Plan(split="last"))
    sizes = Counter(row[0] for row in rows)
    assert sorted(user for user, _ in test) == sorted(user for user in sizes if sizes[user] > 1)
    last = {pair[0]: time[pair] for pair in test}
    assert all(time[pair] <= last.get(pair[0], 99) for pair in train)


def test_the_last_row_among_equal_times_is_no_particular_id():
    rows = [(user, item, 1, 7) for user in range(200) for item in "ab"]
    ((_, test),) = parts(rows, Plan(split="last"))
    assert 70 < sum(item == "a" for _, item in test) < 130


def test_a_split_that_cannot_be_made_says_so():
    with pytest.raises(cfrec.DataError, match="test set empty"):
        parts([("u", "a", 1, 5), ("v", "a", 1, 5)], Plan(split="time"))
