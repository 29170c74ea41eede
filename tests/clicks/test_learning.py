"""What the defaults reach, on a real log and on generated ones; and `clicks evaluate`."""

import os
import re
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from random import Random

import pytest

import cfrec as api
from bench import click_logs
from cfrec import progress
from cfrec.clicks import training
from cfrec.clicks.metrics import log_loss
from cfrec.clicks.options import ALGOS
from click_helpers import HEADER, needs_clicks, shown, write_shown
from helpers import as_csv, needs_linux, real, run, write

pytestmark = needs_clicks


@pytest.mark.parametrize(
    ("algo", "auc"),
    [("lr", 0.938), ("fm", 0.986), ("ffm", 0.98), ("lsplm", 0.97), ("gbdt-lr", 0.98)],
)
def test_frappe(algo, auc):
    train, valid, test = (real(f"frappe/{name}.csv.gz") for name in ("train", "valid", "test"))
    _, row = api.evaluate_clicks(train, algo, valid=valid, test=test)
    assert row["auc"] > auc
    assert row["calibration_error"] < 0.025


def test_a_noisy_log_with_rare_clicks():
    click_logs.write(20_000, 0.03, "log.csv")
    click_logs.write(20_000, 0.03, "test.csv", seed=1)
    base, *rows = api.evaluate_clicks("log.csv", test="test.csv")
    assert [row["algo"] for row in rows] == list(ALGOS)
    for row in rows:
        assert row["auc"] > rows[0]["auc"] - 0.02 > 0.65
        assert row["log_loss"] < 0.97 * base["log_loss"]
        assert row["predicted_rate"] == pytest.approx(row["click_rate"], rel=0.15)


def test_only_the_regression_misses_an_interaction():
    rng = Random(0)
    pairs = [(rng.randrange(4), rng.randrange(4)) for _ in range(3000)]
    rows = [(int(rng.random() < 0.1 + 0.8 * ((a + b) % 2)), f"a{a}", f"b{b}") for a, b in pairs]
    _, lr, *others = api.evaluate_clicks(write("log.csv", as_csv(rows, "click,a,b")))
    assert lr["auc"] < 0.6 < 0.85 < min(row["auc"] for row in others)


@pytest.mark.parametrize(("columns", "values", "count"), [(3, 300, 5000), (60, 5, 1000)])
def test_pure_noise_is_not_learned(columns, values, count):
    rng = Random(0)
    header = ",".join(["click", *(f"c{at}x" for at in range(columns))])
    rows = [
        (int(rng.random() < 0.2), *(f"v{rng.randrange(values)}" for _ in range(columns)))
        for _ in range(count)
    ]
    base, *rows = api.evaluate_clicks(write("log.csv", as_csv(rows, header)))
    assert max(row["log_loss"] for row in rows) < 1.02 * base["log_loss"]


@pytest.mark.parametrize("algo", ALGOS)
def test_a_tiny_table(algo):
    write("log.csv", "click,item\n1,a b\n1,a b\n0,a b\n0,c\n0,c\n0,c\n")
    api.fit_clicks("log.csv", algo).save("m.cfrec")
    liked, other = api.open_clicks("m.cfrec").predict(write("new.csv", "item\na b\nc\n"))
    assert 0 < other < 1 / 3 < liked < 1


@needs_linux
@pytest.mark.parametrize("algo", ["ffm", "gbdt-lr"])
def test_a_seed_gives_the_same_bytes_on_any_number_of_cores(cfrec, algo):
    fit = f"clicks fit --data {write_shown()} --algo {algo} -o"
    cfrec(f"{fit} a.cfrec")
    cfrec(f"{fit} other.cfrec --seed 1")
    one_core = {min(os.sched_getaffinity(0))}
    run(*fit.split(), "b.cfrec", preexec_fn=lambda: os.sched_setaffinity(0, one_core), check=True)
    assert Path("a.cfrec").read_bytes() == Path("b.cfrec").read_bytes()
    assert Path("a.cfrec").read_bytes() != Path("other.cfrec").read_bytes()


def test_the_best_pass_on_the_validation_rows_is_saved(cfrec):
    fit = f"clicks fit --data {write_shown()} --valid {write_shown('valid.csv', 500, 1)} -o m.cfrec"
    said = cfrec(f"{fit} --learning-rate 0.4 --epochs 200").stderr
    epochs, loss = re.search(
        r"after (\d+) epochs?, with log loss (\S+) on 500 valid", said
    ).groups()
    chances = api.open_clicks("m.cfrec").predict("valid.csv")
    assert f"{log_loss(chances, bytes(row[0] for row in shown(500, 1))):.4f}" == loss
    assert int(epochs) < 20


def test_progress_counts_the_rows_and_a_last_training_takes_those_held_out(monkeypatch):
    counts = defaultdict(list)
    monkeypatch.setattr(progress, "task", lambda label, *_: nullcontext(counts[label].append))
    api.fit_clicks(write_shown(count=1600), epochs=1, learning_rate=0.1)
    assert sum(counts["Training ffm"]) == 1280 + 1600


def test_a_training_that_diverges_saves_nothing(cfrec, monkeypatch):
    monkeypatch.setattr(training, "_recipe", lambda *_: training.Recipe(1, 0, reach=1e30))
    cfrec.error(f"clicks fit --data {write_shown()} -o m.cfrec", "The training diverged")
    assert not Path("m.cfrec").exists()


def test_a_model_past_the_limit_is_refused(cfrec):
    rows = [(row % 3 % 2, *(f"v{(row + 7 * at) % 400}" for at in range(30))) for row in range(2000)]
    write("wide.csv", as_csv(rows, ",".join(["click", *(f"c{at}x" for at in range(30))])))
    cfrec.error("clicks fit --data wide.csv --rank 1024 -o m.cfrec", "the limit is 250,000,000")


def test_options_that_mean_nothing_are_refused(cfrec):
    cfrec.error("clicks fit --data x --algo lr --rank 8 -o m.cfrec", "--rank means no", status=2)
    cfrec.error("clicks fit --data x --rank 12 -o m.cfrec", "multiple of 8", status=2)
    cfrec.error("clicks evaluate --data x --algo lr,fm --trees 3", "--trees means no", status=2)
    cfrec.error("clicks evaluate --data x --test x --split time", "nothing to split", status=2)
    assert len(cfrec.rows(f"clicks evaluate --data {write_shown()} --algo lr,fm --rank 8")) == 3


def test_a_split_by_time_tests_the_newest_rows(cfrec):
    days = [Random(row).randrange(1, 29) for row in range(1500)]
    rows = [(*row, f"2024-02-{day:02}") for row, day in zip(shown(), days)]
    write("log.csv", as_csv(rows, f"{HEADER},when"))
    base, _ = cfrec.rows("clicks evaluate --data log.csv --algo lr --split time")
    cut = sorted(days)[1200]
    new, old = ([r[0] for r, d in zip(rows, days) if (d >= cut) == own] for own in (True, False))
    assert (base["rows"], base["auc"]) == (len(new), 0.5)
    assert base["click_rate"] == pytest.approx(sum(new) / len(new))
    assert base["predicted_rate"] == pytest.approx(sum(old) / len(old))
    cfrec.error(f"clicks evaluate --data {write_shown()} --split time", "--time-col")


def test_the_report_draws_both_curves_and_keeps_text_as_text(cfrec):
    cfrec(f"clicks evaluate --data '{write_shown('<b>.csv')}' --algo lr,ffm --report r.html")
    page = Path("r.html").read_text()
    roc, calibration = re.findall(r"<svg.*?</svg>", page)
    assert (roc.count("<polyline"), calibration.count("<circle")) == (3, 20)
    assert ("<b>.csv" in page, page.count("&lt;b&gt;.csv")) == (False, 2)
