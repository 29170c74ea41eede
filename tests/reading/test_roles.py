"""A column's role fits what it holds, and each layout refuses a file of another shape."""

import csv
import io
import tracemalloc

import pytest

import cfrec
from cfrec.reading.records import Splitter
from exports import EXPORTS, MANY, log
from helpers import CASES, contents, write


def read(text, **options):
    return contents(cfrec.load(write("f.csv", text), **options))


def test_a_refusal_shows_the_numbered_columns(cfrec):
    cfrec.error(
        f"stats --data {write('till.csv', EXPORTS['02 till'].text)}",
        "It has column 1: '2024-03-01', '2024-03-02'; column 2: '09:00:05', '09:12:40'; "
        "column 3: '1', '2'; column 4: 'tea', 'bun'.",
    )


@pytest.mark.parametrize(
    ("name", "options", "fragment"),
    [
        (
            "01",
            {"user_col": 1, "item_col": 2, "time_col": 5},
            "which column, if any, is the rating",
        ),
        ("02 date", {"rating_col": "none"}, "column 2 holds dates"),
        ("02 event", {}, "column 1 holds event words"),
        ("06 ones", {"item_col": 2}, "layout='matrix'"),
        ("06 blank", {"user_col": 1, "item_col": 2}, "layout='matrix'"),
        ("06 ones", {"layout": "baskets"}, "layout='matrix'"),
        ("06 ones", {"layout": "adjacency"}, "layout='matrix'"),
        ("06 blank", {"layout": "adjacency"}, "layout='matrix'"),
        ("07 numbered", {"layout": "baskets", "has_header": True}, "layout='adjacency'"),
        ("07 numbered", {"layout": "matrix"}, "does not hold ratings"),
        ("07 lists", {"layout": "baskets"}, "brackets"),
        ("Python lists", {"layout": "baskets"}, "brackets"),
        ("user and list", {"layout": "adjacency"}, "brackets"),
        ("quoted baskets", {"layout": "baskets"}, "several items"),
        ("receipts", {"layout": "baskets"}, "layout='adjacency'"),
        ("10", {}, r"missing from column 2 \('Email'\).*user_col"),
        ("10", {"skip_bad_lines": True}, r"'Email'.*user_col"),
        ("13 blocks", {"skip_bad_lines": True}, "'1:' head the rows"),
        ("13 blocks", {"layout": "adjacency"}, "'1:' head the rows"),
        ("14", {"skip_bad_lines": True}, "differ in length.*layout='baskets'"),
        ("14", {"layout": "adjacency"}, "layout='baskets'"),
        ("split decimals", {"skip_bad_lines": True}, "differ in length"),
        *(
            (name, {"layout": layout}, "leave out the layout option")
            for name in ("01", "02 till", "02 event", "11 places", "plain", "date first")
            for layout in ("baskets", "adjacency", "matrix")
        ),
    ],
)
def test_options_that_would_misread_a_file_are_refused(name, options, fragment):
    with pytest.raises(cfrec.DataError, match=fragment):
        read(EXPORTS[name].text, **options)


@pytest.mark.parametrize("name", ["01", "02 till", "02 event", "02 date", "category", "index"])
def test_rows_from_python_are_held_to_the_same_rules(name):
    export = EXPORTS[name]
    rows = list(csv.reader(io.StringIO(export.text)))
    with pytest.raises(cfrec.DataError, match="column 3: "):
        cfrec.from_rows(rows)
    user, item, rating = export.columns
    data = cfrec.from_rows(rows, user_col=user, item_col=item, rating_col=rating)
    assert len(data.interactions) == export.counts[2]


def test_a_header_among_python_rows_names_the_columns():
    assert contents(cfrec.from_rows([["item", "user"], ["tea", "ann"]])) == {("ann", "tea"): 1}


def test_an_option_may_name_an_odd_column_and_gets_a_note():
    data = cfrec.load(CASES / "02-till.csv", user_col=2, item_col=4, rating_col="none")
    assert ("09:12:40", "tea") in contents(data)
    assert data.reading["notes"] == ["The user is column 2, which holds clock times."]


@pytest.mark.parametrize("name", ["11-zh.csv", "11-go-times.csv", "13-empty-rating.csv"])
def test_times_are_found(name):
    assert len(cfrec.load(CASES / name, times=True).interactions.times) == 3


def test_a_rating_far_below_empty_ones_is_not_lost():
    text = log("{user},{item},,{epoch}", pairs=MANY) + "7,8,4,1700000000\n"
    with pytest.raises(cfrec.DataError, match=f"line {len(MANY) + 1}: column 3 holds '4'"):
        read(text)
    assert read(text, rating_col=3, skip_bad_lines=True) == {("7", "8"): 4}


@pytest.mark.parametrize(
    "text",
    [
        "user,tea,jam\nann,4.5,\nbob,0,-1\ncy,0.0,NA\n",
        "Survey;;\n\n;tea;jam\nann;4,5;0,0\nbob;;-1\n",
        "tea,user,jam\n4.5,ann,\n,bob,-1\n",
    ],
)
def test_a_matrix_keeps_its_ratings(text):
    assert read(text, layout="matrix") == {("ann", "tea"): 4.5, ("bob", "jam"): -1}


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2\n",
        "1,2,nan\n2,nan,nan\n",
        "1,2,0\n2,0,0\n",
        "1,2\n# a note\n2\n",
        "March sales,\n,\n1,2\n2\n",
        "```csv\n1,2\n2\n```\n",
    ],
)
def test_padding_and_remarks_are_not_items(text):
    assert set(read(text, layout="baskets")) == {("1", "1"), ("1", "2"), ("2", "2")}


def test_na_is_an_id_with_a_note_and_null_is_none():
    data = cfrec.load(write("f.csv", "1,a\nNA,a\nnull,a\nNaN,a\n2,a\n"), skip_bad_lines=True)
    assert list(data.interactions.users) == ["1", "2", "NA"]
    assert "'NA' is read as an id" in data.reading["notes"][0]


@pytest.mark.parametrize("layout", ["rows", "baskets", "matrix"])
def test_millions_of_cells_in_a_line_are_refused_without_splitting_them(layout):
    write("f.csv", "a1," * 2_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(cfrec.DataError, match="the limit"):
            cfrec.load("f.csv", layout=layout, skip_bad_lines=True)
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def test_quotes_that_never_close_are_not_searched_again_from_each_line(monkeypatch):
    fed, reader = [], Splitter._reader
    monkeypatch.setattr(
        Splitter, "_reader", lambda self, lines: reader(self, (fed.append(1) or x for x in lines))
    )
    text = log("{user},{item}", pairs=MANY) + 'a","b\n' * 2000
    assert len(read(text, skip_bad_lines=True)) == len(MANY)
    assert len(fed) < 10 * 2000
