"""The search, against a judge whose scores are known; and the command, on data with a best k."""

from random import Random
from statistics import fmean
from types import SimpleNamespace

import pytest

from cfrec import from_rows, open_model
from cfrec.evaluation.budget import Budget
from cfrec.evaluation.judge import Outcome
from cfrec.evaluation.tuning import Tuner
from cfrec.models.registry import RATER, make_settings
from helpers import as_csv, needs_numpy, write


def tuned(default, by_user):
    """`by_user` gives each user's score under some settings. It is also the error of ratings."""

    def outcome(settings):
        scores = by_user(settings)
        metrics = dict.fromkeys(("ndcg", "rmse"), fmean(scores))
        return Outcome(metrics, 0, dict(enumerate(scores)), [], settings)

    judge = SimpleNamespace(train=from_rows([(1, 2, 3)]), outcome=outcome, sample=lambda *_: None)
    return Tuner(judge, [default], set(), 0).run(Budget(trials=150))


def test_the_search_climbs_up_and_down_to_the_peak():
    winner = tuned(
        make_settings("itemcf"), lambda s: [1 - abs(s.k - 5) / 400 - abs(s.exponent - 4) / 20] * 9
    )
    assert (winner.k, winner.exponent) == (5, 4)


@pytest.mark.parametrize(("lead", "wins"), [(0.01, False), (0.1, True)])
def test_a_lead_within_the_noise_leaves_the_default(lead, wins):
    default = make_settings("itemcf")
    winner = tuned(default, lambda s: [0.5] * 10 if s == default else [0.3 + lead, 0.7 + lead] * 5)
    assert (winner != default) == wins


@needs_numpy
def test_a_model_of_ratings_wins_by_the_lowest_error():
    assert tuned(RATER, lambda s: [1 + abs(s.rank - 20) / 50]).factors == 20


def test_tune_saves_a_winner_that_beats_the_default_on_the_test_rows(cfrec):
    """Ratings here are noise with a few huge values, which mislead the default."""
    rng = Random(0)
    pairs = {(u, u % 6 * 15 + int(15 * rng.random() ** 2)) for u in range(240) for _ in range(8)}
    strays = [(user, rng.randrange(90, 150), 1000) for user in range(240)]
    write("ratings.csv", as_csv([(*pair, 1) for pair in sorted(pairs)] + strays))
    _, default, winner = cfrec.rows("tune --algo usercf --trials 6 -o m.cfrec")
    assert winner["ndcg"] > 2 * default["ndcg"]
    saved = open_model("m.cfrec").settings
    assert (saved.binary, saved.k) == (True, winner["k"])
