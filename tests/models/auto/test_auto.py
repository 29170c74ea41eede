"""What auto finds in data whose habits are known, and what it may not look at."""

import multiprocessing
import sys
from array import array
from collections import Counter
from random import Random

import pytest

import cfrec as api
from cfrec.models.auto import AutoSettings
from cfrec.models.auto.model import Auto
from cfrec.models.auto.rehearsal import rehearsal
from cfrec.models.auto.stage import Stage
from cfrec.store import archive
from helpers import (
    as_csv,
    assert_same_list,
    both_engines,
    needs_numba,
    needs_numpy,
    real,
    run,
    write,
)
from oracle import top
from shops import DAY, clubs, regulars, walkers

TIMED = "user,item,rating,timestamp"
SEEN = api.Filters(include_seen=True)


def auto(rows, **options):
    data = api.from_rows(rows, times=len(rows[0]) == 4)
    return api.Recommender(data, "auto", **{"counts_only": True} | options)


def ndcgs(rows, algos, **options):
    data = api.from_rows(rows, times=len(rows[0]) == 4)
    return {row["algo"]: row["ndcg"] for row in api.evaluate(data, algos, **options)}


def state(model):
    api.save(model, "m.cfrec")
    return {
        name: bytes(a) for name, a in archive.read("m.cfrec").arrays.items() if "model." in name
    }


def states_fitted(owner, monkeypatch):
    states, fit = [], owner.fit

    def spy(self, *arguments):
        found = fit(self, *arguments)
        states.append({name: bytes(values) for name, values in found.items()})
        return found

    monkeypatch.setattr(owner, "fit", spy)
    return states


@both_engines
def test_scores_are_the_blend_of_what_the_plain_models_give():
    rows = [row[:2] for row in clubs(0)]
    model, data = auto(rows), api.from_rows(rows)
    model.recommend("u0")
    blend, ask = model.model.blend, lambda algo, **options: api.Recommender(data, algo, **options)
    peers = ask("usercf", k=200, alpha=0.35, exponent=3)
    leads, plain = ask("itemcf", k=100, alpha=1, beta=0.4), ask("itemcf")
    counts = Counter(str(item) for _, item in rows)
    nearest = {item: plain.similar_items(item, 30) for item in counts}
    for user in ("u0", "u1", "u77"):
        own = {str(item) for owner, item in rows if owner == user}
        signals = {
            "popular": counts,
            "peers": dict(row[2:4] for row in peers.recommend(user, 999, filters=SEEN)),
            "leads": dict(row[2:4] for row in leads.recommend(user, 999, filters=SEEN)),
            "alike": {
                i: sum(s[h] for h in own & s.keys()) / sum(s.values()) for i, s in nearest.items()
            },
        }
        expected = Counter()
        for signal in blend.signals:
            scores = signals[signal.name]
            new = [s for i, s in scores.items() if i not in own or signal.name == "popular"]
            scale, (of_root, of_itself) = sum(sorted(new)[-10:]) / 10, blend.of(signal, False)
            for item in counts:
                x = min(scores.get(item, 0) / scale, 5)
                expected[item] += of_root * x**0.25 + of_itself * x
        found = [row[2:4] for row in model.recommend(user, 999, filters=SEEN)]
        assert_same_list(found, top(expected, 999))
    assert len(blend.signals) > 2


@pytest.mark.parametrize(
    ("rows", "best", "options"),
    [
        (walkers(1), "next", {"split": "last"}),
        (regulars(1), "again", {"split": "time", "include_seen": True}),
        (clubs(1), "usercf", {}),
    ],
)
def test_it_keeps_up_with_whichever_model_suits_the_data(rows, best, options):
    found = ndcgs(rows, ["auto", best], counts_only=True, **options)
    assert found["auto"] > 0.97 * found[best] > 1.3 * found["popular"]


def test_an_unusually_good_match_comes_first():
    rng, rows = Random(0), regulars(3)
    for user in range(120):
        kind, day = user % 8, rng.randrange(95)
        rows += [
            (f"p{user}", f"printer{kind}", 1, DAY * day),
            (f"p{user}", f"ink{kind}", 1, DAY * (day + 2)),
        ]
    model = auto(rows)
    for kind in range(8):
        assert f"ink{kind}" in [row.item for row in model.recommend(liked=[f"printer{kind}"])]
    blend = model.model.blend
    assert all(min(blend.of(s, seen)) >= 0 for s in model.model.panel.personal for seen in (0, 1))


def test_repeats_are_learned_without_times_too():
    rows = [row[:2] for row in regulars(1)]
    model = api.Recommender(api.from_rows(rows, times="if readable"), "auto", counts_only=True)
    counts, firsts = Counter(rows), api.recommend_many(model, n=1, filters=SEEN)
    assert sum(counts[row.user, int(row.item)] > 1 for row in firsts) > 100


def test_times_are_never_dropped_in_silence(cfrec):
    rows = walkers(1, users=9)
    write("log.csv", as_csv(rows, TIMED))
    expected = auto(rows).recommend("u1")
    assert (
        api.Recommender(api.load("log.csv"), "auto", counts_only=True).recommend("u1") == expected
    )
    cfrec("fit --data log.csv --algo auto -o m.cfrec")
    write("gap.csv", as_csv([("u1", 1, 1, DAY), ("u2", 2, 1, ""), ("u3", 2, 1, DAY)], TIMED))
    for algo in "auto", "again":
        ask = f"recommend --data log.csv --data gap.csv --algo {algo} --user u1"
        cfrec.error(ask, "line 3: the time is empty", "--where", "--time-col none")
        assert cfrec.rows(f"{ask} --time-col none") != cfrec.rows(f"{ask} --where timestamp!=")
    update = "update --model m.cfrec --data gap.csv -o m.cfrec"
    cfrec.error(update, "the time is empty")
    assert "Added 2 rows" in cfrec(f"{update} --where timestamp!=").stderr


def test_it_finds_the_season():
    found = ndcgs(regulars(2), "auto,usercf", split="time", counts_only=True)
    assert found["auto"] > 1.3 * max(found["usercf"], found["popular"])


def test_a_random_test_gets_a_random_rehearsal(cfrec):
    write("log.csv", as_csv(walkers(1), TIMED))
    ask = "--data log.csv --algo auto --counts-only"
    assert "the newest 20%" in cfrec(f"recommend {ask} --user u1").stderr
    assert "a random 15%" in cfrec(f"evaluate {ask}").stderr
    assert "last row" in cfrec(f"evaluate {ask} --split last").stderr
    assert "last visit" in cfrec(f"evaluate {ask} --holdout visit").stderr


def test_a_test_file_from_among_the_training_rows_is_a_random_split(cfrec):
    rows, ask = walkers(1), "evaluate --data a.csv --test b.csv --algo auto --counts-only"
    for step, settings in (3, "--holdout random --counts-only"), (7, "--counts-only"):
        write("a.csv", as_csv((row for at, row in enumerate(rows) if at % 8 != step), TIMED))
        write("b.csv", as_csv(rows[step::8], TIMED))
        assert cfrec.rows(ask)[1]["settings"] == settings


@pytest.mark.parametrize("seed", range(3))
def test_where_there_is_only_popularity_it_does_as_well(seed):
    rng, chances = Random(seed), [1 / (item + 3) for item in range(900)]
    bought = ((user, item) for user in range(700) for item in rng.choices(range(900), chances, k=3))
    rows = [(*pair, rng.randint(1, 5), rng.randrange(10**7)) for pair in bought]
    found = ndcgs(rows, "auto", split="time", counts_only=True)
    assert found["auto"] == found["popular"] > 0


def test_the_rehearsal_suits_the_times():
    def kind(rows):
        return rehearsal(api.from_rows(rows, times=True).interactions, None, 0).kind

    steps = [(user, item, 1, at % 8) for at, (user, item, _, _) in enumerate(walkers(1))]
    assert kind(walkers(1)) == "time"
    assert kind(steps) == "visit"  # only an order
    assert kind([(u, i, 1, 100 * int(u[1:]) + at) for u, i, _, at in steps]) == "visit"
    assert kind([(u, i, 1, int(u[1:])) for u, i, _, _ in steps]) == "last"  # baskets


def test_nothing_of_the_test_set_reaches_the_model(monkeypatch):
    rows, states = regulars(3), states_fitted(Auto, monkeypatch)
    cut = sorted(row[3] for row in rows)[round(0.8 * len(rows))]
    before, rng = [row for row in rows if row[3] < cut], Random(0)
    other = [
        (f"u{rng.randrange(150)}", rng.randrange(200), 5, t + DAY) for *_, t in rows if t >= cut
    ]
    for log in rows, before + other:
        ndcgs(log, "auto", split="time")
    ndcgs(before, "auto", test=api.from_rows(other, times=True))
    auto(before, counts_only=False).recommend("u0")
    assert len(states) == 4
    assert all(each == states[0] for each in states)


@pytest.mark.parametrize("holdout", ["time", "visit"])
def test_nothing_of_the_held_out_rows_reaches_the_signals(monkeypatch, holdout):
    rows, states = walkers(4), states_fitted(Stage, monkeypatch)
    last = {user: time for user, _, _, time in rows}
    late = [row[3] == last[row[0]] > 100 * DAY for row in rows]
    other = [(u, (i + 1) % 60 if is_late else i, r, t) for (u, i, r, t), is_late in zip(rows, late)]
    models = [auto(log, holdout=holdout, counts_only=False) for log in (rows, other)]
    assert state(models[0])["model.weights"] != state(models[1])["model.weights"]
    assert states[0] == states[1]


def test_every_list_is_full_where_the_filters_allow():
    model = auto([*clubs(2), ("loner", "rarity", 3)])
    lengths = Counter(row.user for row in api.recommend_many(model, n=60))
    assert set(lengths.values()) == {60}
    few = api.Filters(only=["rarity", "89", "nothing"])
    assert [row.item for row in model.recommend("loner", filters=few)] == ["89"]


def test_it_says_what_it_chose_or_that_it_could_not_learn(cfrec):
    write("log.csv", as_csv(regulars(1), TIMED))
    said = cfrec("fit --data log.csv --algo auto --counts-only -o m.cfrec").stderr
    assert all(words in said for words in ("recent popularity", "repeats included", "usercf 0."))
    result = cfrec("recommend --demo --user 0 --algo auto")
    assert "usual weights" in result.stderr
    assert "MapReduce" in result.stdout


def test_reasons_are_words_and_add_up_for_seen_items_too():
    model, reasons = auto(regulars(1)), set()
    for row in model.recommend("u3", 30, filters=SEEN):
        parts = model.explain("u3", row.item)
        assert sum(part.contribution for part in parts) == pytest.approx(row.score)
        assert sum(part.contribution < 0 for part in parts) <= 1
        reasons |= {part.because for part in parts}
    assert "how popular it is lately" in reasons
    assert any(reason.startswith("you had it") for reason in reasons)


def test_the_order_of_liked_counts():
    model = auto(walkers(5), holdout="last")
    assert [model.recommend(liked=liked)[0].item for liked in ([3, 30], [30, 3])] == ["37", "10"]
    titled = model.with_catalog(write("c.csv", "item,title\n30,Tea {0}\n"))
    assert "it often follows Tea {0}" in {p.because for p in titled.explain(item=37, liked=[3, 30])}


@needs_numba
@pytest.mark.parametrize("rows", [regulars(4), clubs(4)])
def test_both_engines_give_the_same_bytes(monkeypatch, rows):
    found = []
    for engine in ("python", "compiled"):
        monkeypatch.setenv("CFREC_ENGINE", engine)
        model = auto(rows)
        found.append((state(model), list(api.recommend_many(model, filters=SEEN))))
    assert found[0] == found[1]


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_workers_fit_the_same_model(monkeypatch, method):
    monkeypatch.setattr("cfrec.batch.local._start_method", lambda: method)
    rows = regulars(5, users=60)
    api.save(auto(rows), "many.cfrec", jobs=2)
    assert state(api.open_model("many.cfrec")) == state(auto(rows))


@needs_numpy
def test_ease_and_fm_join_and_then_the_model_needs_numpy(cfrec, monkeypatch):
    write("log.csv", as_csv(clubs(1)))
    said = cfrec("fit --data log.csv --algo auto -o full.cfrec").stderr
    assert "EASE" in said or "FM" in said
    assert "EASE" not in cfrec("fit --data log.csv --algo auto --counts-only -o plain.cfrec").stderr
    monkeypatch.setitem(sys.modules, "cfrec.models.auto.learned", None)
    monkeypatch.delattr("cfrec.models.auto.learned", raising=False)
    assert cfrec.pairs("recommend --model plain.cfrec --user u1")
    cfrec.error("recommend --model full.cfrec --user u1", "--counts-only", "'.[models]'")


@needs_numpy
def test_a_fit_without_numpy_is_not_served_once_numpy_is_there(monkeypatch):
    with_numpy = AutoSettings().fit_key()
    monkeypatch.setitem(sys.modules, "numpy", None)
    assert AutoSettings().fit_key() != with_numpy


@needs_numba
@pytest.mark.parametrize("name", ["mix.order", "panel.Follows.items", "mix.base", "mix.weights"])
def test_a_model_that_was_made_wrongly_is_refused_before_machine_code(name):
    api.save(auto(walkers(1)), "m.cfrec")
    facts, arrays = archive.read("m.cfrec")
    own = array(arrays[f"model.{name}"].format, arrays[f"model.{name}"])
    wrong = array("I", [10**6]) * len(own) if own.typecode == "I" else own[:-2]
    with open("wrong.cfrec", "wb") as file:
        archive.write(file, archive.Archive(facts, {**arrays, f"model.{name}": wrong}))
    result = run(
        "recommend", "--model", "wrong.cfrec", "--all-users", env={"CFREC_ENGINE": "compiled"}
    )
    assert (result.returncode, b"damaged" in result.stderr) == (1, True)


@needs_numba
def test_a_real_shop(cfrec):
    ask = f"evaluate --data {real('retail')} --where CustomerID!= --where Quantity>0 --split time"
    ask += " --algo auto,again --counts-only --include-seen --engine compiled"
    found = dict(cfrec.pairs(ask, "algo", "ndcg"))
    assert found["auto"] > 1.15 * found["again"] > 3 * found["popular"]
