"""Whatever was asked before, the cache gives the answer that a run without it gives."""

from contextlib import suppress
from importlib.util import find_spec
from random import Random

import pytest

import cfrec
from cfrec.models.registry import MODELS, make_settings
from cfrec.store import cache
from helpers import ALGOS, as_csv, random_rows, write


@pytest.fixture(autouse=True)
def ratings(own_folder, monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST_INPUT", 0)
    rng = Random(0)
    rows = [(*row, 1_700_000_000 + rng.randrange(10**6)) for row in random_rows(1, 45, 45, 300)]
    write("ratings.csv", as_csv(rows, "user,item,rating,timestamp"))


def answer(algo, cached, **options):
    data = cfrec.load("ratings.csv", times=True, cache=cached)
    return list(cfrec.recommend_many(cfrec.Recommender(data, algo, **options)))


def other_values(algo, name):
    option, found = MODELS[algo].settings.declared[name], []
    numbers = (1e5,) if option.metavar == "TIME" else (0.25, 2, 4)
    for value in option.choices or ((True, False) if option.kind is bool else numbers):
        with suppress(cfrec.UsageError):
            found += make_settings(algo, **{name: value}).changed().values()
    return found


@pytest.mark.parametrize("algo", ALGOS)
def test_every_option_counts_and_is_never_served_stale(algo):
    usual, settings = answer(algo, True), MODELS[algo].settings
    assert len(cache.entries()) == 2  # the data and the state
    for name in settings.declared:
        answers = {
            value: answer(algo, False, **{name: value}) for value in other_values(algo, name)
        }
        assert answers, name
        for value, expected in answers.items():
            assert answer(algo, True, **{name: value}) == expected, (name, value)
        is_idle = name in settings.after_fit or (name == "counts_only" and not find_spec("numpy"))
        assert is_idle or any(each != usual for each in answers.values()), name
    assert answer(algo, True) == usual == answer(algo, False)


def test_a_smaller_k_that_came_first_is_not_served_for_a_larger():
    for k in (2, 9):
        assert answer("itemcf", True, k=k) == answer("itemcf", False, k=k)


def test_models_with_the_same_options_do_not_share_a_state():
    for algo in ("usercf", "itemcf"):
        assert answer(algo, True) == answer(algo, False)


def test_data_that_was_cached_without_times_is_read_again_for_them():
    cfrec.load("ratings.csv", cache=True)
    assert answer("popular", True, window=1e5) == answer("popular", False, window=1e5)
