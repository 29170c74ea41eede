"""Reranked lists are the recommender's candidates in the order of `clicks predict`."""

import json
import os
import subprocess
from collections import Counter
from random import Random

import pytest

import cfrec as api
from cfrec.clicks.options import ALGOS
from click_helpers import HEADER, ITEMS, USERS, age, genres, needs_clicks, price, write_shown
from helpers import CFREC, as_csv, assert_same_list, needs_linux, write
from processes import with_start_method

pytestmark = needs_clicks

PLAIN = "recommend --data orders.csv --catalog catalog.csv"
FEATURES = "--user-features users.csv --item-features items.csv"
OPEN = f"{PLAIN} {FEATURES} --rerank m.cfrec"
RERANK = f"{OPEN} --context device=phone"


@pytest.fixture(autouse=True)
def shop(own_folder):
    rng = Random(0)
    orders = [(f"u{u}", f"i{i}") for u in range(USERS - 1) for i in rng.sample(range(ITEMS), 5)]
    write("orders.csv", as_csv(orders, "user,item"))
    write("catalog.csv", as_csv([(f"i{i}", genres(i)) for i in range(ITEMS)], "item,genres"))
    write("users.csv", as_csv([(f"u{u}", age(u)) for u in range(USERS)], "user,age"))
    write("items.csv", as_csv([(f"i{i}", price(i)) for i in range(ITEMS)], "item,price"))
    api.fit_clicks(write_shown()).save("m.cfrec")


def by_hand(user, candidates, device="phone"):
    own = ("", "") if user is None else (f"u{user}", age(user))
    items = [int(item[1:]) for item, _ in candidates]
    rows = [(0, own[0], f"i{i}", device, own[1], genres(i), price(i)) for i in items]
    chances = api.open_clicks("m.cfrec").predict(write("asked.csv", as_csv(rows, HEADER)))
    return sorted(zip((f"i{i}" for i in items), chances), key=lambda pair: (-pair[1], pair[0]))


@pytest.mark.parametrize("algo", ALGOS)
def test_the_best_candidates_are_ordered_by_their_probability(cfrec, algo):
    api.fit_clicks("shown.csv", algo).save("m.cfrec")
    expected = by_hand(3, cfrec.pairs(f"{PLAIN} --user u3 --n 9"))
    assert_same_list(cfrec.pairs(f"{RERANK} --user u3 --candidates 9 --n 4"), expected[:4])


def test_the_context_changes_the_list(cfrec):
    for device, parity in (("phone", 0), ("desk", 1)):
        found = cfrec.pairs(f"{OPEN} --context Device={device.title()} --user u3 --n 5")
        assert {int(item[1:]) % 2 for item, _ in found} == {parity}


@pytest.mark.parametrize(
    ("user", "options"),
    [
        (3, "--user u3 --exclude i2 --exclude-genre c"),
        (3, "--user u3 --genre b --include-seen --algo itemcf"),
        (3, "--user u3 --liked i1 --disliked i2"),
        (None, "--liked i1 --liked i5"),
        (None, "--algo popular"),
        (None, "--user stranger --fallback popular"),
        (USERS - 1, f"--user u{USERS - 1} --fallback popular"),  # known only to the click model
    ],
)
def test_filters_and_visitors(cfrec, engine, user, options):
    expected = by_hand(user, cfrec.pairs(f"{PLAIN} {options} --n 100"))
    assert_same_list(cfrec.pairs(f"{RERANK} {options} --n 5"), expected[:5])


def test_the_cap_on_genres_follows_the_new_order(cfrec):
    expected, counts = [], Counter()
    for item, chance in by_hand(3, cfrec.pairs(f"{PLAIN} --user u3 --n 100")):
        if all(counts[genre] < 2 for genre in genres(int(item[1:])).split("|")):
            counts.update(genres(int(item[1:])).split("|"))
            expected.append((item, chance))
    assert_same_list(cfrec.pairs(f"{RERANK} --user u3 --max-per-genre 2"), expected)


def test_the_fallback_is_reranked_after_the_models_own(cfrec):
    options = "--user u3 --k 1 --fallback popular"
    rows = cfrec.rows(f"{PLAIN} {options} --n 100")
    own, more = (
        by_hand(3, [(row["item"], 0) for row in rows if (row["source"] == "popular") == filled])
        for filled in (False, True)
    )
    assert 0 < len(own) < 8
    assert_same_list(cfrec.pairs(f"{RERANK} {options} --n 8"), (own + more)[:8])


@needs_linux
def test_a_batch_has_the_same_bytes_by_every_path(cfrec):
    line = f"{RERANK} --all-users --fallback popular --max-per-genre 4"
    expected = cfrec(line).stdout
    assert expected.count("\n") > 5 * USERS
    assert cfrec(f"{line} --jobs 2 --engine compiled").stdout == expected
    for method in ("fork", "spawn"):
        command = [*with_start_method(method), *line.split(), "--jobs", "2"]
        assert subprocess.check_output(command, text=True) == expected
    cfrec("fit --data orders.csv --catalog catalog.csv -o saved.cfrec")
    assert cfrec(line.replace(PLAIN, "recommend --model saved.cfrec")).stdout == expected


def test_features_come_from_a_model_that_has_them(cfrec):
    cfrec(f"fit --data orders.csv --catalog catalog.csv {FEATURES} --algo fm -o fm.cfrec")
    line = "recommend --model fm.cfrec --user u3"
    expected = by_hand(3, cfrec.pairs(f"{line} --n 100"))[:10]
    assert_same_list(cfrec.pairs(f"{line} --rerank m.cfrec --context device=phone"), expected)


def test_python(cfrec):
    files = {"user_features": "users.csv", "item_features": "items.csv", "catalog": "catalog.csv"}
    shop = api.Recommender(api.load("orders.csv", **files))
    given = {"rerank": api.open_clicks("m.cfrec"), "context": {"device": "desk"}, "candidates": 12}
    expected = by_hand(3, cfrec.pairs(f"{PLAIN} --user u3 --n 12"), "desk")[:10]
    for rows in (shop.recommend("u3", **given), api.recommend_many(shop, ["u3"], **given)):
        assert [(row.item, row.score) for row in rows] == expected
    for wrong in ({"rerank": "m.cfrec"}, {"context": {"device": "desk"}}):
        with pytest.raises(api.UsageError, match="rerank must be a click model"):
            shop.recommend("u3", **wrong)


def test_queries_add_to_the_context(cfrec):
    queries = [
        {"user": "u3", "context": {"device": "desk"}},
        {"user": "u3"},
        {"user": "u3", "context": {"device": "watch"}},
        {"user": "u3", "context": ["desk"]},
        {"similar_to": "i1"},
    ]
    write("q.jsonl", "".join(json.dumps(query) + "\n" for query in queries))

    def answers(line):
        return list(map(json.loads, cfrec(f"{line} --queries-from q.jsonl").stdout.splitlines()))

    def pairs(answer):
        return [(row["item"], row["score"]) for row in answer["items"]]

    desk, phone, watch, wrong, similar = answers(RERANK)
    assert pairs(desk) == cfrec.pairs(f"{OPEN} --user u3 --context device=desk")
    assert pairs(phone) == cfrec.pairs(f"{RERANK} --user u3")
    assert "does not know 'watch'" in watch["error"] and "context must be" in wrong["error"]
    assert answers(OPEN)[0] == desk and "needs 'device'" in answers(OPEN)[1]["error"]
    assert "It counts as any other" in answers(f"{OPEN} --fallback popular")[2]["note"]
    assert answers(PLAIN)[4] == similar and "has none" in answers(PLAIN)[0]["error"]


@needs_linux
def test_a_replaced_click_model_is_taken_up_between_queries(cfrec):
    command = [*CFREC, *RERANK.split(), "--queries-from", "-"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True, bufsize=1) as process:

        def top_score():
            process.stdin.write('{"user": "u3"}\n')
            return json.loads(process.stdout.readline())["items"][0]["score"]

        before = top_score()
        os.replace(write("new", "damaged"), "m.cfrec")
        assert top_score() == before
        api.fit_clicks("shown.csv", "lr").save("m.cfrec")
        assert before != top_score() == cfrec.pairs(f"{RERANK} --user u3")[0][1]


@pytest.mark.parametrize(
    ("line", "message", "status"),
    [
        (OPEN, "needs 'device', which nothing supplies", 2),
        (f"{PLAIN} --rerank m.cfrec --context device=phone", "needs 'age', 'price'", 2),
        (f"{RERANK} --context devise=desk", "no context called 'devise'. It takes 'device'", 2),
        (f"{RERANK} --context item=i1", "no context called 'item'", 2),
        (f"{RERANK} --context device=desk", "gives 'device' twice", 2),
        (f"{RERANK} --context age", "takes NAME=VALUE", 2),
        (f"{RERANK} --context age=old", "does not know 'old' for 'age'. It takes numbers", 1),
        (f"{OPEN} --context device=fone", "does not know 'fone' for 'device'. It knows", 1),
        (f"{PLAIN} --context device=phone", "--context goes with --rerank", 2),
    ],
)
def test_what_does_not_fit_is_refused(cfrec, line, message, status):
    cfrec.error(f"{line} --user u3", message, status=status)


def test_an_empty_value_is_unknown_and_the_context_comes_before_features(cfrec):
    expected = by_hand(3, cfrec.pairs(f"{PLAIN} --user u3 --n 100"), device="")[:10]
    assert_same_list(cfrec.pairs(f"{OPEN} --user u3 --context device="), expected)
    lists = [cfrec.pairs(f"{RERANK} --user u3 --context age={n}") for n in (age(3), 70)]
    assert lists[0] == cfrec.pairs(f"{RERANK} --user u3") != lists[1]


def test_a_click_model_of_other_things_is_refused(cfrec):
    cfrec.error("recommend --demo --user 0 --rerank m.cfrec", "knows none of the items' values")
    with open("orders.csv", "a") as file:
        file.writelines(f"u1,new{item}\n" for item in range(30))
    assert "does not know 30 of the 54 items" in cfrec(f"{RERANK} --user u3").stderr
    write("items.csv", as_csv([(f"i{i}", price(i), 1) for i in range(ITEMS)], "item,price,age"))
    cfrec.error(f"{RERANK} --user u3", "Both the users' and the items' features have 'age'")
    api.fit_clicks("shown.csv", ignore_col=["item", "genres", "price", "age"]).save("m.cfrec")
    cfrec.error(f"{RERANK} --user u3", "gets nothing about the items")
