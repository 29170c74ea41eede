"""Ids that differ only in case or Unicode form."""

from itertools import permutations
from random import Random
from string import ascii_letters

import pytest

import cfrec
from cfrec.data.arrays import Ids
from cfrec.store import cache
from helpers import as_csv, contents, needs_numpy, write

COMPOSED, DECOMPOSED = "caf\xe9", "cafe\u0301"
SHOP = "user,item\nAnn,rice\nann,tea\nAnn,tea\nBob,Rice\nBob,Jam\nBob,oat\nCy,rice\nCy,Jam\n"
FOLDED = "--data shop.csv --fold-ids"


def items_of(names, **options):
    return list(cfrec.from_rows(enumerate(names), **options).interactions.items)


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["rice", "Rice", " rice", "RICE"], "rice"),
        (["rice", "Rice"], "Rice"),
        ([COMPOSED, DECOMPOSED], COMPOSED),
        ([COMPOSED, DECOMPOSED, DECOMPOSED, "CAF\xc9"], DECOMPOSED),
        (["STRASSE", "Straße", "Straße"], "Straße"),
        (["\uff21\uff11", "A1"], "A1"),
    ],
)
def test_the_commonest_spelling_is_shown_in_any_order_of_rows(names, shown):
    for order in permutations(names):
        assert items_of(order, fold_ids=True) == [shown]
    assert len(items_of(names)) == len(set(map(str.strip, names)))


def test_other_differences_stay():
    assert len(items_of(["cafe", COMPOSED, "7", "007", "a b", "ab"], fold_ids=True)) == 6


def test_folded_rows_are_repeats():
    rows = [("u", "Tea", 1, 9), ("v", "tea", 3, 1), ("U", "tea", 2, 5), ("u", "jam", 4, 1)]
    expected = {("u", "tea"): 1, ("v", "tea"): 3, ("u", "jam"): 4}
    assert contents(cfrec.from_rows(rows, fold_ids=True)) == expected


def test_spellings_may_each_stand_together():
    data = cfrec.from_rows([("U", "a"), ("v", "b"), ("u", "c")], fold_ids=True)
    assert list(contents(data)) == [("U", "a"), ("U", "c"), ("v", "b")]


def test_a_note_names_the_option_and_an_example(cfrec):
    write("shop.csv", SHOP)
    notes = cfrec("stats --data shop.csv").stderr
    assert "'Ann' and 'ann'" in notes and "'Rice' and 'rice'" in notes and "--fold-ids" in notes
    assert cfrec(f"stats {FOLDED}").stderr == ""
    write("a.csv", f"1,{COMPOSED}\n")
    write("b.csv", f"2,{DECOMPOSED}\n")
    assert r"'cafe\u0301' and 'caf\xe9'" in cfrec("stats --data a.csv --data b.csv").stderr


def test_no_note_for_spaces_or_for_random_codes(cfrec):
    write("ratings.csv", 'user,item\n1,Tea\n2,"Tea "\n3,jam\n')
    assert cfrec("stats").stderr == ""
    rng = Random(0)
    codes = ["".join(rng.choices(ascii_letters, k=6)) for _ in range(300)]
    write("ratings.csv", as_csv(enumerate([*codes, codes[0].swapcase()]), "user,item"))
    assert cfrec("stats").stderr == ""


def test_ids_keep_folding_when_stored_or_cut():
    names = ["2", "10", "B", "a", "\xc9"]
    ids = Ids.of(names)
    assert ids.find("b") is None
    ids.fold()
    for each in (ids, Ids(**ids.arrays())):
        asked = ["2", "10", "b", "A", "e\u0301", "c", "\uffff"]
        assert list(map(each.find, asked)) == each.find_all(asked) == [0, 1, 2, 3, 4, None, None]
    assert ids.subset([1, 2]).find("b") == 1


@pytest.mark.parametrize("source", [FOLDED, "--model m.cfrec"])
def test_any_spelling_finds_an_id(cfrec, monkeypatch, source):
    monkeypatch.setattr(cache, "SMALLEST_INPUT", 0)
    write("shop.csv", SHOP)
    cfrec(f"fit {FOLDED} -o m.cfrec")

    def items(options):
        return [row["item"] for row in cfrec.rows(f"recommend {source} {options}")]

    assert items("--user ANN") == ["Jam", "oat"]
    assert items("--liked RICE --liked rice --liked TEA") == ["Jam", "oat"]
    assert items("--user ANN --exclude jam") == ["oat"]
    assert items(f"--user ANN --only-from {write('only', 'JAM')}") == ["Jam"]
    (row, _) = cfrec.rows(f"recommend {source} --users-from {write('who', 'aNN')}")
    assert row["user"] == "Ann"
    assert cfrec.rows(f"similar {source} --item JAM")[0]["item"] == "Jam"


def test_a_catalogue_and_a_test_file_by_any_spelling(cfrec):
    write("shop.csv", SHOP)
    write("c.csv", "item,title\nJAM,Plum jam\n")
    cfrec.error("stats --data shop.csv --catalog c.csv", "--fold-ids")
    assert cfrec.rows(f"recommend {FOLDED} --catalog c.csv --user Ann")[0]["title"] == "Plum jam"
    write("test.csv", "user,item\nANN,JAM\nann,jam\n")
    rows = cfrec.rows(f"evaluate {FOLDED} --test test.csv --n 1")
    assert {(row["users"], row["ndcg"]) for row in rows} == {(1, 1)}


@needs_numpy
def test_features_by_any_spelling():
    write("f.csv", "item,kind\nJAM,sweet\nNew,fresh\nNEW,fresh\nNew,fresh\n")
    data = cfrec.load(write("shop.csv", SHOP), item_features="f.csv", fold_ids=True)
    kinds = dict(zip(data.interactions.items, data.item_features["kind"]))
    assert kinds == {"Jam": "sweet", "New": "fresh", "oat": "", "rice": "", "tea": ""}
    assert data.without_features().interactions.items.find("TEA") == 3


def test_pairs_by_any_spelling(cfrec):
    write("shop.csv", SHOP)
    write("p.csv", "user,item\nANN,JAM\n")
    line = f"recommend {FOLDED} --user ann --exclude-pairs p.csv"
    assert cfrec.pairs(line, "user", "item") == [("Ann", "oat")]
    write("p.csv", "user,item\nAnn,jam\n")
    said = cfrec("recommend -q --data shop.csv --user Ann --exclude-pairs p.csv").stderr
    assert "'jam', but the data has 'Jam'" in said


@needs_numpy
def test_python_answers_show_the_commonest_spelling():
    data = cfrec.from_rows([("Ann", "Tea", 5), ("Bob", "Tea", 3), ("Bob", "Jam", 1)], fold_ids=True)
    assert [row.user for row in cfrec.Recommender(data).recommend("ANN")] == ["Ann"]
    (row,) = cfrec.Recommender(data, "fm", objective="rating").predict([("ANN", "jam")])
    assert row[:2] == ("Ann", "Jam")
