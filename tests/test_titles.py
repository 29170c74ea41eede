"""Titles as names, in searches and in completion."""

import csv
import shlex
import shutil
import subprocess

import pytest

import cfrec as api
from cfrec.names import Names
from cfrec.titles import Titles
from helpers import CFREC, as_csv, needs_linux, run, write

FILMS = {
    "1": "Lantern, The (1999)",
    "2": "Lantern Returns, The (2003)",
    "3": "Café Nocturne (Nuit au café, La) (2001)",
    "4": "Thaw (1972)",
    "5": "Thaw (1995)",
    "6": "1848 (2019)",
    "7": "Thaw, The (2013)",
    "8": "Eleven (a.k.a. E1even) (1995)",
    "9": "Avventura Blu, L' (1960)",
    "10": "Salt & Smørrebrød: Part II (1988)",
    "11": "5 (2009)",
    "12": "Mug (Red)",
    "13": "Bottle 15L",
    "14": "Ebb (1980)",
    "15": "Ebb 2 (1984)",
    "16": 'Zap\'s "$(touch owned)"; `touch owned`, *! (2000)',
    "17": "Winter Orchard",
    "0140000001": "Quiet Hours",
}


def films():
    """Item 1 has five users, 5 has four, 2 has three, and the others one."""
    with open("films.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "title"), *FILMS.items()])
    users = {"1": 5, "5": 4, "2": 3}
    rows = [(f"u{user}", item) for item in FILMS for user in range(users.get(item, 1))]
    return api.load(write("log.csv", as_csv(rows, "user,item")), catalog="films.csv")


@pytest.mark.parametrize("indexed", [False, True])
def test_spellings_of_a_title(indexed):
    names = Names(films())
    names.titles._scanned = 1000 * indexed
    spellings = {
        "1": ["The Lantern", "LANTERN, THE (1999)", "lantern", "the lantern 1999"],
        "3": ["cafe nocturne", "Cafe\u0301 Nocturne (2001)", "La nuit au cafe"],
        "5": ["5", "Thaw (1995)", "thaw, 1995"],
        "6": ["1848"],
        "7": ["the thaw"],
        "8": ["eleven", "e1even"],
        "9": ["L'Avventura Blu", "L\u2019avventura blu"],
        "10": ["salt and smorrebrod part ii"],
        "11": ["5 (2009)"],
    }
    for item, given in spellings.items():
        assert names.of("item", names.require("item", given)) == [item] * len(given)
    for near in ("Lantren", "Thaw (1996)", "The Ebb", "red", "Mug (Blue)", "Bottle 1.5L", "", "?"):
        with pytest.raises(api.UnknownIdError, match="Unknown item"):
            names.require("item", [near])


def test_candidates_are_given_and_never_guessed():
    model = api.Recommender(films())
    both = r"'Thaw \(1995\)' \(id '5'\), 'Thaw \(1972\)' \(id '4'\)\."
    with pytest.raises(api.UnknownIdError, match=both):
        model.recommend(liked=["thaw"])
    with pytest.raises(api.UnknownIdError, match=both):
        model.recommend("u4", filters=api.Filters(exclude=["thaw"]))
    with pytest.raises(api.UnknownIdError, match=r"nearest: 'Lantern, The \(1999\)' \(id '1'\)"):
        model.similar_items("the lantren")


def test_unknown_ids_in_a_filter_are_no_titles_and_cost_no_search(monkeypatch):
    model = api.Recommender(films(), "popular")

    def allowed(only):
        return [row.item for row in model.recommend("u4", filters=api.Filters(only=only))]

    assert allowed(["1848", "the lantern returns", "no such film"]) == ["2", "6"]
    assert allowed(["1848", "2"]) == ["2"]
    asked = []
    monkeypatch.setattr(Titles, "matches", lambda _, name: asked.append(name))
    assert allowed([f"{prefix}{n}" for prefix in ("", "sku-") for n in range(100, 50_000)]) == []
    assert asked == ["100", "sku-100"]
    assert allowed([f"{n:x}z0" for n in range(50_000)]) == []
    assert len(asked) == 22


def test_a_near_title_in_a_filter_is_pointed_out(cfrec):
    films()
    line = "recommend --data log.csv --catalog films.csv --user u4 --n 1 --exclude"
    result = cfrec(f"{line} 'lantern retruns'")
    assert "nearest: 'Lantern Returns, The (2003)' (id '2')" in result.stderr
    assert result.stdout == cfrec(f"{line} 404").stdout


def test_a_test_sets_ids_are_not_titles():
    data = films()
    by_id, by_title = (
        api.evaluate(data, ["popular"], test=api.from_rows([("u4", item), ("u4", "2")]))[0]
        for item in ("5", "Thaw (1995)")
    )
    assert (by_id["recall"], by_title["recall"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("thaw", ["5", "4", "7"]),
        ("the thaw", ["7"]),
        ("ret lant", ["2"]),
        ("lantren", ["1", "2"]),
        ("retruns lantern", ["2"]),
        ("the eleven 2005", ["8"]),
        ("CAFE", ["3"]),
        ("5 --n 2", ["5", "11"]),
        ("xylophone", []),
    ],
)
def test_search(cfrec, text, items):
    films()
    rows = cfrec.rows(f"search --data log.csv --catalog films.csv {text}")
    assert [(row["item"], row["title"]) for row in rows] == [(id, FILMS[id]) for id in items]


def test_search_without_titles(cfrec):
    assert cfrec.rows("search --demo 'data big'") == [{"item": "Big Data", "users": 3}]


def completed(shell, line, typed):
    word = typed if shell == "fish" else str(len(line.split()) + 1)
    words = f"cfrec {line} {typed}"
    result = run(
        env={"_CFREC_COMPLETE": f"{shell}_complete", "COMP_WORDS": words, "COMP_CWORD": word}
    )
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode().strip().splitlines()


def test_completion():
    api.save(api.Recommender(films()), "m.cfrec")
    assert completed("fish", "recommend --model m.cfrec --liked", "lant") == [
        "plain,Lantern (1999)",
        "plain,Lantern Returns (2003)",
    ]
    line = "similar --data log.csv --catalog films.csv --item"
    assert completed("zsh", line, "'the th") == ["plain", "The Thaw (2013)", "_"]
    assert completed("bash", "recommend --demo --exclude", '"big') == ["plain,Big Data"]
    for origin in ("--model films.csv", "--data -", "--data missing.csv", ""):
        assert completed("bash", f"recommend {origin} --liked", "lant") == []


@needs_linux
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_what_bash_inserts_is_one_word_that_names_the_item(tmp_path):
    model = api.Recommender(films())
    api.save(model, "m.cfrec")
    write("cfrec", f'#!/bin/sh\nexec {shlex.join(CFREC)} "$@"\n')
    (tmp_path / "cfrec").chmod(0o755)
    script = """eval "$(_CFREC_COMPLETE=bash_source ./cfrec)"
        COMP_WORDS=(cfrec recommend --model m.cfrec --liked zap) COMP_CWORD=5
        _cfrec_completion ./cfrec
        eval "printf '%s\\n' ${COMPREPLY[0]}"
    """
    words = subprocess.check_output(["bash", "-c", script], text=True).splitlines()
    assert model.names.of("item", model.names.require("item", words)) == ["16"]
    assert not (tmp_path / "owned").exists()
