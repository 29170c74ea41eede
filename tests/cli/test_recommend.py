"""Faults that users of other recommenders have met, and the options of `recommend`."""

import shutil
import tracemalloc
from random import Random

import pytest

from helpers import ROOT, T, as_csv, random_rows, run, write


@pytest.fixture(autouse=True)
def ratings(own_folder):
    write("ratings.csv", T)


def rounded(pairs):
    return [(name, round(value, 4)) for name, value in pairs]


def items(cfrec, options):
    return "".join(row["item"] for row in cfrec.rows(f"recommend {options}"))


@pytest.mark.parametrize("repeats", ["", "A,a\nA,a\n"])
@pytest.mark.parametrize(("algo", "score"), [("usercf", 0.7416), ("itemcf", 1.0)])
def test_a_short_list_has_no_seen_items_or_padding(cfrec, algo, score, repeats):
    write("ratings.csv", T + repeats)
    assert rounded(cfrec.pairs(f"recommend --user A --algo {algo}")) == [("c", score), ("e", score)]


def test_one_shared_item_is_not_a_perfect_match(cfrec):
    assert dict(rounded(cfrec.pairs("similar --user A", "neighbour", "similarity")))["B"] == 0.4082


def test_an_item_is_not_its_own_neighbour(cfrec):
    found = cfrec.pairs("similar --item a", "neighbour", "similarity")
    assert found == [("b", 0.5), ("c", 0.5), ("d", 0.5)]


def test_a_filter_does_not_shorten_the_list(cfrec):
    assert items(cfrec, "--user A --n 1 --exclude c --exclude unknown") == "e"
    assert (
        items(cfrec, f"--user A --n 1 --exclude-from {write('no.txt', 'unknown' + chr(10) + 'c')}")
        == "e"
    )


def test_an_allow_list_lets_no_seen_item_in(cfrec):
    assert items(cfrec, "--user A --only-from " + write("only.txt", "a\nc\n")) == "c"
    assert items(cfrec, "--user A --only-from only.txt --include-seen") == "ca"
    assert items(cfrec, "--user A --fallback popular --only-from " + write("none.txt", "")) == ""


@pytest.mark.parametrize("text", ['\ufeffitem\r\n"c"\r\n', " c ,,\n\n", "# sold out\nc"])
def test_id_lists_as_people_save_them(cfrec, text):
    assert items(cfrec, "--user A --exclude-from " + write("no.txt", text)) == "e"


@pytest.mark.parametrize(
    "text",
    [
        "sku,why\nc,sold out\n",
        'why;item\n"a; b";c\n;\n',
        "c,sold out\nzz,gone\n",
        ",item,instead\n0,c,e\n",
        "why\tthing\nsold out\tc\n",
    ],
)
def test_a_list_option_takes_the_id_column_of_a_table(cfrec, text):
    assert items(cfrec, "--user A --exclude-from " + write("no.txt", text)) == "e"
    assert items(cfrec, "--user A --only-from no.txt") == "c"


def test_a_list_pasted_from_markdown(cfrec):
    write("who.csv", "```csv\nuser\nB\nA\n```\n")
    assert [row["user"] for row in cfrec.rows("recommend --users-from who.csv --n 1")] == ["B", "A"]


def test_a_table_of_users_serves_each_once(cfrec):
    write("who.csv", "email,user\nb@x,B\na@x,A\nb@y,B\nguest,\n")
    assert [row["user"] for row in cfrec.rows("recommend --users-from who.csv --n 1")] == ["B", "A"]


@pytest.mark.parametrize("text", ["c,e\n", "c\ne,sold out\n"])
def test_a_list_whose_ids_cannot_be_told_is_not_ignored(cfrec, text):
    write("no.txt", text)
    cfrec.error("recommend --user A --exclude-from no.txt", "no.txt", "one item id a line")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--user 7", "user '7', but the data has '7.0'"),
        ("--user 7 --fallback popular", "user '7', but the data has '7.0'"),
        ("--liked 20.0 --fallback popular", "item '20.0', but the data has '20'"),
        ("--user 7.0 --exclude 20.0", "item '20.0', but the data has '20'"),
    ],
)
def test_a_number_in_another_spelling_is_no_stranger(cfrec, options, said):
    write("ratings.csv", "user,item\n7.0,10\n8.0,10\n8.0,20\n")
    assert said in cfrec(f"recommend {options}", status=1).stderr


def test_the_fallback_obeys_filters(cfrec):
    rows = cfrec.rows("recommend --user Z --fallback popular --exclude a")
    assert [(row["item"], row["source"]) for row in rows] == [(item, "popular") for item in "bcde"]
    write("pairs.csv", "Z,b\n")
    assert items(cfrec, "--user Z --fallback popular --exclude-pairs pairs.csv") == "acde"


def test_the_fallback_follows_the_models_rows_without_repeating_them(cfrec):
    write("ratings.csv", T + "E,z\n")
    rows = cfrec.rows("recommend --user A --fallback popular")
    expected = [(1, "c", "usercf"), (2, "e", "usercf"), (3, "z", "popular")]
    assert [(row["rank"], row["item"], row["source"]) for row in rows] == expected


@pytest.mark.parametrize("text", ["user,item\nA,c\n", "A\tc", "item;user\nc;A\nq;nobody\n"])
def test_a_hidden_pair_is_hidden_from_one_user(cfrec, text):
    write("pairs.csv", text)
    assert items(cfrec, "--user A --exclude-pairs pairs.csv") == "e"
    assert "c" in items(cfrec, "--user C --exclude-pairs pairs.csv")


@pytest.mark.parametrize("text", ["", "user,item\n"])
def test_no_pairs_hide_nothing(cfrec, text):
    assert items(cfrec, "--user A --exclude-pairs " + write("pairs.csv", text)) == "ce"


def test_genres_come_from_a_catalogue_and_combine_with_other_filters(cfrec):
    write("shop.csv", "sku,name,category\nc,Cup,Kitchen|Gift\ne,Egg,Food\n")
    assert items(cfrec, "--user A --catalog shop.csv --genre food") == "e"
    assert items(cfrec, "--user A --catalog shop.csv --genre food --genre Gift --exclude e") == "c"
    assert cfrec.rows("recommend --user A --catalog shop.csv")[0]["title"] == "Cup"
    cfrec.error("recommend --user A --catalog shop.csv --genre toys", "'toys'", "'kitchen'")
    cfrec.error("recommend --user A --genre food", "--catalog")


def test_a_trending_list_is_filled_from_all_time(cfrec):
    write(
        "ratings.csv",
        "user,item,date\nA,a,2020-01-01\nB,a,2020-01-01\nB,b,2024-01-01\nC,c,2020-01-01\n",
    )
    assert items(cfrec, "--user C --algo popular --window 7d") == "b"
    assert items(cfrec, "--user new --window 7d --fallback popular") == "bac"


def test_a_visitor_needs_no_refit(cfrec):
    visitor = cfrec.pairs("recommend --liked a --liked b --liked d --liked a --algo itemcf")
    assert visitor == cfrec.pairs("recommend --user A --algo itemcf")


def test_a_user_without_neighbours_does_not_end_the_batch(cfrec):
    write("ratings.csv", T + "E,z\nF,a\n")
    result = cfrec("recommend --all-users")
    assert result.stdout.splitlines()[-1].startswith("F\t")
    assert "6 users" in result.stderr
    assert "5 short lists, 1 empty list, 0 fallback rows" in result.stderr
    assert "(5 of 6 items)" in result.stderr
    assert cfrec("recommend --all-users --quiet").stderr == ""


@pytest.mark.parametrize("algo", ["usercf", "itemcf"])
def test_zero_ratings_give_empty_lists(cfrec, algo):
    write("ratings.csv", "u1,i1,0\nu2,i1,1\nu2,i2,0\n")
    assert cfrec.rows(f"recommend --all-users --algo {algo}") == []


def test_ids_are_text(cfrec):
    write("ratings.csv", "x,7\nx,007\nx,7.0\nx,034545104X\nx,NA\nx,null\ny,other\n")
    found = [row["item"] for row in cfrec.rows("recommend --user y --algo popular")]
    assert found == ["007", "7", "034545104X", "7.0", "NA", "null"]


def test_k_is_cut_before_seen_items_are_dropped(cfrec):
    write("ratings.csv", "U1,x\nU1,y\nU2,x\nU2,y\nU3,x\nU3,z\n")
    assert cfrec.rows("recommend --user U1 --algo itemcf --k 1") == []
    assert rounded(cfrec.pairs("recommend --user U1 --algo itemcf --k 2")) == [("z", 0.5774)]


def test_low_ratings_are_left_out_but_stay_seen(cfrec):
    write("ratings.csv", "A,a,5\nA,b,1\nB,a,5\nB,b,5\nB,c,4\nB,d,2\n")
    assert rounded(cfrec.pairs("recommend --user A --min-rating 4")) == [("c", 2.3094)]
    assert rounded(cfrec.pairs("recommend --user A --min-rating 4 --binary")) == [("c", 0.5774)]


def test_memory_does_not_grow_with_items_squared(cfrec):
    rng = Random(0)
    rows = [(rng.randrange(9000), item) for item in range(65_000)]
    write("ratings.csv", as_csv(rows + [("hoarder", item) for item in range(10_000)], "user,item"))
    tracemalloc.start()
    found = cfrec.rows("recommend --user hoarder --algo itemcf --jobs 1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 10
    assert peak < 60 << 20  # the pairs of that one user's items alone would take 800 MB


@pytest.mark.parametrize("algo", ["usercf", "itemcf", "popular"])
def test_ties_do_not_move_with_row_order_or_hash_seed(algo):
    rows, outputs = list({row[:2]: row for row in random_rows(1)}.values()), set()
    for seed in (1, 2):
        write("ratings.csv", as_csv(Random(seed).sample(rows, len(rows))))
        result = run("recommend", "--all-users", "--algo", algo, env={"PYTHONHASHSEED": str(seed)})
        outputs.add(result.stdout)
    assert len(outputs) == 1
    assert outputs.pop().count(b"\n") > 100


def test_users_come_in_the_order_given(cfrec):
    write("users.txt", "user\nD\n A \nD\n")
    for who in ("--user D --user A --user D", "--users-from users.txt"):
        assert [row["user"] for row in cfrec.rows(f"recommend {who} --n 1")] == ["D", "A", "D"]


def test_a_seed_repeats_the_random_user(cfrec):
    picks = [
        cfrec.rows(f"recommend --demo --random-user --seed {s}")[0]["user"] for s in (1, 1, 2, 3)
    ]
    assert picks[0] == picks[1]
    assert len(set(picks)) > 1


def test_the_data_is_found_by_option_then_environment_then_folder(cfrec, monkeypatch, tmp_path):
    monkeypatch.setenv("CFREC_DATA", shutil.copy(ROOT / "data/interests.csv", "toy.csv"))
    assert cfrec.rows("stats")[0]["users"] == 15
    assert cfrec.rows("stats --data ratings.csv")[0]["users"] == 4
    monkeypatch.delenv("CFREC_DATA")
    (tmp_path / "ratings.csv").unlink()
    cfrec.error("recommend --user 0", "--data", "--demo", "--model", "cfrec download")


@pytest.mark.parametrize(
    ("line", "fragment"),
    [
        ("recommend --user A --user Z", "user 'Z'"),
        ("recommend --user '' --fallback popular", "user ''"),
        ("tune -o no/folder.cfrec", "no/folder.cfrec"),
        ("recommend --liked q", "item 'q'"),
        ("similar --item q", "item 'q'"),
        ("explain --user A --item q", "item 'q'"),
        ("recommend --user A --data missing.csv", "missing.csv"),
        ("recommend --user A --exclude-from missing.txt", "missing.txt"),
        ("recommend --user A --half-life 3d", "--time-col"),
        ("recommend --user A -o no/such/folder.csv", "no/such/folder.csv"),
    ],
)
def test_bad_data_exits_with_1(cfrec, line, fragment):
    cfrec.error(line, fragment)


@pytest.mark.parametrize(
    ("line", "fragment"),
    [
        ("recommend", "--all-users"),
        ("recommend --user A --all-users", "only one"),
        ("recommend --user A --k 0", "--k"),
        ("recommend --user A --n -1", "--n"),
        ("recommend --user A --demo --data x", "only one"),
        ("recommend --user A --min-rating nan", "--min-rating"),
        ("recommend --user A --alpha 2", "--alpha"),
        ("recommend --user A --normalize max", "--algo itemcf"),
        ("recommend --user A --similarity jaccard --alpha 1", "jaccard"),
        ("recommend --user A --half-life 3m", "unit"),
        ("recommend --user A -o out.csv.gz", "plain text"),
        ("recommend --user A --encoding klingon", "--encoding"),
        ("recommend --user A --user-features x.csv", "auto or fm"),
        ("recommend --all-users --shard 3/2", "--shard"),
        ("recommend --users-from - --data -", "standard input"),
        ("recommend --user A -o ratings.csv", "input"),
        ("recomend", "'recommend'"),
    ],
)
def test_bad_usage_exits_with_2(cfrec, line, fragment):
    cfrec.error(line, fragment, status=2)
