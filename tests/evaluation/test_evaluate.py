import json
import math
import re
import shlex
from html import unescape
from pathlib import Path
from random import Random

import pytest

from cfrec import evaluate, from_rows
from cfrec.batch.runner import Runner
from cfrec.evaluation.budget import Budget
from cfrec.evaluation.entries import entries_for
from cfrec.evaluation.judge import HEAD_PERCENTS, Judge, make_rules
from cfrec.evaluation.metrics import margin
from cfrec.evaluation.scoring import compare
from cfrec.evaluation.splits import Fold, Plan, folds_of
from cfrec.kernels.python.search import Search
from cfrec.models.registry import POPULAR, make_settings
from helpers import T, as_csv, contents, needs_numpy, random_rows, write


def clustered(seed=0):
    """Users keep to one of six groups of items, which popularity cannot see."""
    rng = Random(seed)
    pairs = {(u, u % 6 * 15 + rng.randrange(15)) for u in range(120) for _ in range(10)}
    return [(user, item, rng.randint(1, 5)) for user, item in sorted(pairs)]


@pytest.fixture(autouse=True)
def ratings(own_folder):
    write("ratings.csv", as_csv(clustered()))


def test_precision_is_not_recall(cfrec):
    write("ratings.csv", T)
    row = cfrec.rows("evaluate --algo usercf --test " + write("test.csv", "A,e\n"))[1]
    assert (row["precision"], row["recall"], row["mrr"], row["hit_rate"]) == (0.1, 1, 0.5, 1)
    assert (row["coverage"], row["popularity"]) == (0.4, pytest.approx(math.log(3)))


def test_unknown_users_score_zero_and_are_counted(cfrec):
    write("ratings.csv", T)
    write("test.csv", "A,c\nA,new\nZ,a\n")
    for row in cfrec.rows("evaluate --test test.csv"):
        assert (row["users"], row["unknown_users"], row["recall"]) == (2, 1, 0.25)
        assert row["pooled_recall"] == pytest.approx(1 / 3)
    assert "1 were for users with no training rows" in cfrec("evaluate --test test.csv").stderr
    assert cfrec.rows("evaluate --test test.csv --fallback popular")[1]["recall"] == 0.75


@pytest.mark.parametrize("n", [1, 5, 20])
def test_metrics_equal_trec_eval_on_the_lists_of_recommend(cfrec, n):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    rows = list({row[:2]: row for row in random_rows(n, 60, 80, 900)}.values())
    write("ratings.csv", as_csv(rows[:-200]))
    write("test.csv", as_csv(rows[-200:]))
    truth = {}
    for user, item, _ in rows[-200:]:
        truth.setdefault(user, {})[item] = 1
    names = {"precision": f"P_{n}", "recall": f"recall_{n}", "ndcg": f"ndcg_cut_{n}"}
    names |= {"map": f"map_cut_{n}", "mrr": "recip_rank", "hit_rate": f"success_{n}"}
    judge = pytrec_eval.RelevanceEvaluator(truth, set(names.values()))
    table = cfrec.rows(f"evaluate --test test.csv --k 2,10 --n {n}")
    assert len(table) == 5
    for row in table:
        lists = {}
        for listed in cfrec.rows(
            f"recommend --all-users --algo {row['algo']} --k {row['k'] or 1} --n {n}"
        ):
            lists.setdefault(listed["user"], {})[listed["item"]] = -float(listed["rank"])
        scores = judge.evaluate(lists).values()
        for ours, theirs in names.items():
            assert row[ours] == pytest.approx(sum(each[theirs] for each in scores) / len(truth))


def test_folds_are_averaged_and_their_lists_counted():
    data, runner = from_rows(clustered()), Runner()
    folds, entries = list(folds_of(data, Plan(folds=3))), entries_for("usercf", {"k": 5})
    rules = make_rules(10, {}, None, False)
    each = [compare([fold], entries, rules, runner)[1].row for fold in folds]
    row = evaluate(data, "usercf", 5, folds=3)[1]
    assert row["ndcg"] == pytest.approx(sum(one["ndcg"] for one in each) / 3)
    assert row["users"] == sum(one["users"] for one in each)


def test_the_baseline_shares_the_least_rating_and_no_other_option(cfrec):
    rows = cfrec.rows("evaluate --algo usercf --binary --min-rating 3")
    assert [row["settings"] for row in rows] == ["--min-rating 3", "--binary --min-rating 3"]


def test_a_fit_with_a_smaller_k_is_not_used_for_a_larger():
    (fold,) = folds_of(from_rows(clustered()), Plan())
    used, fresh = (Judge(fold, make_rules(10, {}, None, False), Runner(), False) for _ in "12")
    small, large = (make_settings("itemcf", k=k) for k in (2, 20))
    assert used.outcome(small) != used.outcome(large) == fresh.outcome(large)


def test_the_share_of_lists_that_the_most_popular_items_get():
    train = from_rows([("A", "hit"), ("B", "hit"), ("C", "rare"), ("D", "odd")])
    fold = Fold(train, from_rows([("C", "hit")]).interactions)
    outcome = Judge(fold, make_rules(1, {}, None, False), Runner(), False).outcome(POPULAR)
    assert outcome.by_popularity == [1] * len(HEAD_PERCENTS)


@pytest.mark.parametrize(
    ("options", "fragment"),
    [("--algo popular --k 3,0", "--k must be"), ("--test absent --split random", "--test is")],
)
def test_bad_usage_is_refused_before_any_reading(cfrec, options, fragment):
    cfrec.error(f"evaluate --data absent {options}", fragment, status=2)


def test_the_interval_is_students():
    # The 97.5% points of t are 2.776 at 4 degrees of freedom and 2.045 at 29.
    assert margin([1, 2, 3, 4, 5]) == pytest.approx(2.776 * (2.5 / 5) ** 0.5, rel=0.003)
    assert margin([0, 1] * 15) == pytest.approx(2.045 * (7.5 / 29 / 30) ** 0.5, rel=0.001)
    assert margin([1, 2]) is None


def test_a_sweep_finds_neighbours_once_and_equals_single_runs(cfrec, monkeypatch):
    searched, search = [], Search.neighbours
    monkeypatch.setattr(Search, "neighbours", lambda s, m, k: searched.extend(m) or search(s, m, k))
    sweep = cfrec.rows("evaluate --algo itemcf --k 2,5,9 --normalize sum --jobs 1")
    assert len(searched) == len(set(searched)) == 90
    assert cfrec.rows("evaluate --algo itemcf --k 5 --normalize sum --jobs 2") == sweep[::2]
    popular, *_, best = sweep
    assert 0 < best["gain_low"] < best["ndcg"] - popular["ndcg"] < best["gain_high"]


def test_the_report_is_self_contained_escaped_and_reproducible(cfrec):
    name = shlex.quote(write("<img src=x>.csv", as_csv(clustered())))
    table = cfrec(f"evaluate --data {name} --k 5,10 --split kfold --report r.html").stdout
    page = Path("r.html").read_text()
    assert page.count("<svg") == 3
    assert not re.search(r"<img|<script|<link|url\(|href=", page)
    assert f"{float(table.splitlines()[2].split(chr(9))[4]):.4f}" in page
    assert cfrec(unescape(re.search("<pre>cfrec (.*)</pre>", page)[1])).stdout == table


@pytest.mark.parametrize("algos", ["usercf,itemcf", pytest.param("fm,ease", marks=needs_numpy)])
def test_tune_is_repeatable_and_its_command_gives_its_model(cfrec, algos):
    line = f"tune --algo {algos} --trials 8 --seed 3 --sep , --format json"
    first, second = cfrec(line + " -o 1.cfrec"), cfrec(line + " -o 2.cfrec")
    assert first.stdout == second.stdout
    assert re.findall(r'"model": "(\w+)"', first.stdout) == ["popular", "default", "winner"]
    assert "After 8 trials" in first.stderr
    cfrec(first.stderr.rpartition("from: cfrec ")[2].replace("1.cfrec", "3.cfrec"))
    assert len({Path(f"{number}.cfrec").read_bytes() for number in (1, 2, 3)}) == 1


def test_the_search_never_sees_the_test_rows(cfrec, monkeypatch):
    from cfrec.data.dataset import Dataset

    folds, start = [], Judge.__init__
    monkeypatch.setattr(Judge, "__init__", lambda s, f, *a: folds.append(f) or start(s, f, *a))
    cfrec("tune --algo usercf --trials 2 -o m.cfrec")
    validation, final = folds
    searched = contents(validation.train) | contents(Dataset(validation.test))
    assert searched == contents(final.train)
    assert not searched.keys() & contents(Dataset(final.test)).keys()
    assert cfrec.rows("stats --model m.cfrec")[0]["interactions"] == len(clustered())


def test_tune_keeps_what_is_given_and_stops_at_its_budget(cfrec):
    winner = cfrec.rows("tune --algo itemcf --k 7 --damping log --trials 9 -o m.cfrec")[-1]
    assert winner["k"] == 7
    assert "--damping log" in winner["settings"]
    assert "After 1 trial," in cfrec("tune --budget 1e-9 -o m.cfrec").stderr
    assert not Budget(trials=5).is_spent(4, 1e9)


def test_any_settings_side_by_side(cfrec):
    ask = "evaluate --algo usercf,itemcf --damping none,log --normalize none,sum --binary yes,no"
    result = cfrec(f"{ask} --k 3,9 --report r.html --format json")
    rows = json.loads(result.stdout)[1:]
    assert [row["algo"] for row in rows] == ["usercf"] * 8 + ["itemcf"] * 16
    for row in rows[::5]:
        alone = cfrec.rows(f"evaluate --algo {row['algo']} --k {row['k']} {row['settings'] or ''}")
        assert alone[1] == row
    best = max(rows, key=lambda row: row["ndcg"])
    name = f"Best: {best['algo']} {best['settings'] or ''}".strip() + f", k {best['k']},"
    assert name in result.stderr
    assert name in unescape(Path("r.html").read_text())


def test_lists_of_settings_in_python_and_none_for_an_option_that_is_not_set(cfrec):
    rows = evaluate(from_rows(clustered()), "usercf", min_rating=[None, 4])
    assert [row["settings"] for row in rows] == [None, None, "--min-rating 4"]
    assert len({row["users"] for row in rows}) == 1
    found = cfrec.rows("evaluate --algo usercf --min-rating none,4")
    assert [row["ndcg"] for row in found] == pytest.approx([row["ndcg"] for row in rows])


def test_combinations_that_mean_nothing_are_left_out_but_no_value_is(cfrec):
    result = cfrec("evaluate --algo usercf --similarity cosine,jaccard --alpha 0.5,0.2")
    assert (len(result.stdout.splitlines()), "Left out 1 row" in result.stderr) == (5, True)
    cfrec.error("evaluate --similarity jaccard --alpha 0.5,0.2", "shape the cosine", status=2)
    many = ",".join(map(str, range(1, 40)))
    cfrec.error(f"evaluate --k {many} --shrink {many}", "limit is 1,000", status=2)


def test_when_popularity_wins_the_next_thing_to_try_is_named(cfrec):
    rows = [(user, f"own{user}") for user in range(9)] + [("a", "hit"), ("b", "hit")]
    write("train.csv", as_csv(rows, "user,item"))
    write("test.csv", as_csv([(user, "hit") for user in range(9)], "user,item"))
    ask = "evaluate --data train.csv --test test.csv"
    assert "Try --algo auto" in cfrec(ask).stderr
    assert "cfrec tune" in cfrec(f"{ask} --algo auto").stderr
    write("test.csv", as_csv([(user, "hit") for user in range(9)] + rows, "user,item"))
    assert "so try --include-seen" in cfrec(f"{ask} --algo auto").stderr
