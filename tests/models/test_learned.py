"""FM and EASE as the command line offers them. The folders fm and ease have the mathematics."""

import math
from random import Random

import pytest

from cfrec.batch.runner import Runner
from helpers import T, as_csv, write

pytest.importorskip("numpy", reason="needs the models extra")

FEATURES = "--algo fm --user-features users.csv --item-features items.csv"


@pytest.fixture(autouse=True)
def shop(own_folder):
    """Even users are young and like even items, which are games. Ids from 100 have no ratings."""
    rng = Random(0)
    rows = [(u, i, 5) for u in range(60) for i in range(u % 2, 40, 2) if rng.random() < 0.5]
    write("ratings.csv", as_csv(rows))
    dislikes = [(u, i, 1) for u in range(60) for i in range(1 - u % 2, 40, 2) if rng.random() < 0.4]
    write("stars.csv", as_csv(rows + dislikes))
    users = [(u, 20 + u % 2 * 40 + u % 7, ["Oslo", ""][u % 3 % 2]) for u in [*range(60), 100, 101]]
    write("users.csv", as_csv(users, "user_id,age,city"))
    items = [(["game|toy", "book"][i % 2], i) for i in [*range(40), 100, 101]]
    write("items.csv", as_csv(items, "tags,sku"))


@pytest.mark.parametrize("objective", ["ranking", "rating --data stars.csv"])
def test_users_and_items_without_ratings_are_scored_from_features(cfrec, objective):
    write("new.txt", "100\n101\n")
    line = f"recommend {FEATURES} --objective {objective}"
    for user in (100, 101):
        assert {int(item) % 2 for item, _ in cfrec.pairs(f"{line} --user {user}")} == {user % 2}
    for user in (0, 1):
        assert cfrec.pairs(f"{line} --user {user} --only-from new.txt")[0][0] == f"10{user}"


def test_an_explanation_names_the_users_features(cfrec):
    item, score = cfrec.pairs(f"recommend {FEATURES} --user 100")[0]
    parts = dict(
        cfrec.pairs(f"explain {FEATURES} --user 100 --item {item}", "because", "contribution")
    )
    assert "user: age" in parts
    assert sum(parts.values()) == pytest.approx(score)


def test_an_odd_cell_does_not_turn_numbers_into_categories(cfrec):
    write(
        "users.csv", as_csv([*((u, u * 1.5) for u in range(59)), (59, '"1,200.25"')], "user,spend")
    )
    parts = cfrec.pairs(f"explain {FEATURES} --user 59 --item 0", "because", "contribution")
    assert "user: spend" in dict(parts)  # a category would be "spend=1,200.25"
    write("users.csv", as_csv([*((u, u * 1.5) for u in range(59)), (59, "#DIV/0!")], "user,spend"))
    cfrec.error(f"recommend {FEATURES} --user 0", "'spend'", "'#DIV/0!'")


def test_predict_from_a_saved_model(cfrec):
    cfrec("fit --data stars.csv --algo fm --objective rating -o m.cfrec")
    write("pairs.csv", "user,item\n2,1\n2,0\n2,1\n")
    rows = cfrec.rows("predict --model m.cfrec --pairs pairs.csv")
    assert [list(row) for row in rows] == [["user", "item", "prediction"]] * 3
    assert [round(row["prediction"]) for row in rows] == [1, 5, 1]
    assert cfrec.rows("predict --data stars.csv --pairs pairs.csv") == rows
    write("pairs.csv", "nobody,0\n")
    cfrec.error("predict --model m.cfrec --pairs pairs.csv", "'nobody'", "--fallback average")
    assert (
        1
        < cfrec.rows("predict --model m.cfrec --pairs pairs.csv --fallback average")[0][
            "prediction"
        ]
        < 5
    )


def test_predictions_for_nothing_but_unknown_items_say_so(cfrec):
    line = "predict --data stars.csv --fallback average --quiet --pairs "
    assert "items is known; the first is 'x'" in cfrec(line + write("p.csv", "2,x")).stderr
    assert cfrec(line + write("p.csv", "2,1.0\n2,1")).stderr == ""


def test_rating_errors_stand_beside_a_bias_baseline(cfrec):
    rows = {row["algo"]: row for row in cfrec.rows("evaluate --data stars.csv --objective rating")}
    assert rows["popular"]["rmse"] is None
    assert rows["fm"]["mae"] < rows["fm"]["rmse"] < rows["bias"]["rmse"] / 2


def test_rating_errors_are_those_of_predict(cfrec):
    write("test.csv", "user,item,rating\n2,1,4\n2,0,1\n3,1,5\n")
    predicted = [
        row["prediction"] for row in cfrec.rows("predict --data stars.csv --pairs test.csv")
    ]
    errors = [abs(value - rating) for value, rating in zip(predicted, (4, 1, 5))]
    row = cfrec.rows("evaluate --data stars.csv --objective rating --test test.csv --include-seen")[
        -1
    ]
    assert row["mae"] == pytest.approx(sum(errors) / 3)
    assert row["rmse"] == pytest.approx(math.hypot(*errors) / 3**0.5)


def test_ease_halves_an_old_items_part_of_a_score(cfrec):
    rows = [("A", "a", 1, 10**9), ("B", "a", 1, 10**9), ("B", "b", 1, 10**9 + 86400)]
    write("ratings.csv", as_csv(rows, "user,item,rating,timestamp"))
    ((_, whole),) = cfrec.pairs("recommend --algo ease --user A")
    halved = cfrec.pairs("recommend --algo ease --user A --half-life 1d")
    assert halved == [("b", pytest.approx(whole / 2))]


def test_rank_0_is_linear_so_all_users_share_one_order(cfrec):
    lists = [
        cfrec.pairs(f"recommend {FEATURES} --factors 0 --include-seen --user {u}") for u in (0, 1)
    ]
    assert [item for item, _ in lists[0]] == [item for item, _ in lists[1]]


@pytest.mark.parametrize("algo", ["fm", "ease"])
def test_similar_trains_before_its_workers_start(cfrec, algo, monkeypatch):
    trained, pool = [], Runner._pool
    monkeypatch.setattr(
        Runner,
        "_pool",
        lambda *args: trained.append(bool(args[1].recommender.model.state)) or pool(*args),
    )
    line = f"similar --all-items --algo {algo}"
    assert cfrec(f"{line} --jobs 2").stdout == cfrec(f"{line} --jobs 1").stdout
    assert trained == [True]


def test_the_seed_decides_the_model(cfrec):
    outputs = [cfrec(f"recommend --algo fm --user 0 --seed {seed}").stdout for seed in (1, 1, 2)]
    assert outputs[0] == outputs[1] != outputs[2]


@pytest.mark.parametrize("options", ["fm", "fm --objective rating", "ease"])
def test_huge_ratings_give_a_finite_model(cfrec, options):
    write(
        "ratings.csv",
        as_csv((u, i, 1e6 + 1e5 * (u * i % 7)) for u in range(20) for i in range(u % 4, 20, 3)),
    )
    scores = [score for _, score in cfrec.pairs(f"recommend --all-users --algo {options}")]
    assert scores
    assert all(map(math.isfinite, scores))


def test_a_ranking_model_says_that_it_cannot_predict(cfrec):
    cfrec("fit --algo fm -o m.cfrec")
    cfrec.error("predict --model m.cfrec --pairs ratings.csv", "--objective rating", status=2)


def test_ease_leaves_a_user_without_links_to_the_fallback(cfrec):
    write("ratings.csv", T + "E,z\n")
    assert {
        row["source"] for row in cfrec.rows("recommend --algo ease --user E --fallback popular")
    } == {"popular"}


def test_ease_states_its_limit_and_refuses_what_cannot_fit(cfrec, monkeypatch):
    monkeypatch.setattr("cfrec.models.ease.model.DEFAULT_MAX_ITEMS", 12)
    result = cfrec("recommend --algo ease --all-users --n 99 --include-seen --no-header")
    assert "12 most popular of the 40 items" in result.stderr
    assert len({line.split()[2] for line in result.stdout.splitlines()}) == 12
    monkeypatch.setattr("cfrec.models.ease.solver.peak_bytes", lambda *_: 2**60)
    cfrec.error("recommend --algo ease --user 0", "GB of memory", "--max-items")


@pytest.mark.parametrize(
    ("line", "fragment"),
    [
        ("similar --algo ease --user 0", "not users"),
        ("similar --algo fm --factors 0 --item 0", "no vectors"),
        ("recommend --algo fm --objective rating --liked 0", "--objective ranking"),
        ("recommend --algo fm --objective rating --binary --user 0", "--binary"),
        ("recommend --algo ease --shrink 5 --user 0", "no meaning"),
    ],
)
def test_what_has_no_meaning_says_so(cfrec, line, fragment):
    cfrec.error(line, fragment, status=2)
