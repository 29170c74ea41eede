"""JSON lines, Parquet, xlsx and DataFrames give what the same table gives as CSV."""

import gzip
import sys
from datetime import UTC, datetime

import pytest

from cfrec import CfrecError, from_rows, load
from helpers import both_engines, contents, write

RATINGS = {("7", "tea"): 4.1, ("8", 'jam, "red"'): 3, ("9007199254740993", "tea"): 5}
NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)
LINES = r"""// by hand
{"user": {"id": 7.0}, "item": "tea", "rating": 4.1, "tags": [{"a": 1}]}

{"rating": 3, "item": "jam, \"red\"", "user": {"id": 8}, "note": "two\nlines \ud800"}
{"user": null, "item": "tea", "rating": 1}
{"user": {"id": 9007199254740993}, "item": "tea", "rating": "5"}
"""


@both_engines
def test_json_lines(cfrec):
    for name in (write("log.txt", LINES), write("log.jsonl.gz", gzip.compress(LINES.encode()))):
        assert contents(load(name, where="user.id!=")) == RATINGS
    cfrec.error("stats --data log.txt", "line 5", "user id is missing", "--where 'user.id!='")
    write("log.txt", LINES + '[1]\n{"user":\n')
    cfrec.error("stats --data log.txt", "line 7", "not one JSON object")
    assert load("log.txt", skip_bad_lines=True).reading["skipped"] == 3
    cfrec.error(f"stats --data {write('a.json', '{' + chr(10) + LINES[12:])}", "jq -c")


def test_a_key_that_comes_late_is_a_column_all_the_same():
    text = '{"user": 1, "item": 2}\n' * 3000 + '{"user": 1, "item": 3, "paid": true}\n'
    assert contents(load(write("log.jsonl", text), where="paid=true")) == {("1", "3"): 1}


def test_lists_are_genres_and_never_items():
    catalog = write("c.jsonl", '{"id": "tea", "title": "Tea", "genres": ["hot", "drink"]}\n')
    data = from_rows([("a", "tea")], catalog=catalog)
    assert (data.catalog["title"][0], data.catalog["genres"][0]) == ("Tea", "hot|drink")
    with pytest.raises(CfrecError, match="several items in a cell"):
        load(write("log.jsonl", '{"user": "a", "items": ["tea", "jam"]}\n'))


@both_engines
def test_parquet(cfrec):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {
        "user": [{"id": int(user)} for user, _ in RATINGS] + [None],
        "item": arrow.array([item for _, item in RATINGS] + ["tea"]).dictionary_encode(),
        "rating": arrow.array([*RATINGS.values(), None], "float32"),
        "time": arrow.array([NOON] * 4, arrow.timestamp("ns", "Asia/Tokyo")),
    }
    parquet.write_table(arrow.table(columns), "log.parquet")
    data = load("log.parquet", where="user.id!=", times=True)
    assert contents(data) == RATINGS
    assert set(data.interactions.times) == {NOON.timestamp()}
    cfrec.error("stats --data log.parquet", "row 4", "user id is missing")
    parquet.write_table(arrow.table({"who": [7.0], "what": ["x"]}), "floats")
    assert contents(load("floats", user_col="who", item_col="what")) == {("7", "x"): 1}
    cfrec.error(f"stats --data {write('cut.parquet', b'PAR1' + bytes(30))}", "as Parquet")


@both_engines
def test_a_workbook(cfrec):
    book = pytest.importorskip("openpyxl").Workbook()
    sheet = book.create_sheet("Orders")
    for row in (["Orders, January"], [], ["Customer ID", "SKU", "Rating", "Date"]):
        sheet.append(row)
    for (user, item), rating in RATINGS.items():
        sheet.append([user if user[1:] else float(user), item, rating, NOON.replace(tzinfo=None)])
    book.save("log.xlsx")
    data = load("log.xlsx", times=True)
    assert contents(data) == RATINGS
    assert set(data.interactions.times) == {NOON.timestamp()}
    sheet.append([None, "tea", 1])
    book.create_sheet("Notes").append(["see Orders"])
    book.save("log.xlsx")
    cfrec.error("stats --data log.xlsx", "several sheets", "'Orders', 'Notes'", "--sheet")
    cfrec.error("stats --data log.xlsx --sheet sales", "no sheet 'sales'")
    cfrec.error("stats --data log.xlsx --sheet orders", "row 7", "user id is missing")


@pytest.mark.parametrize("name, start", [("a.parquet", b"PAR1\x15"), ("a.xlsx", b"PK\3\4\0")])
def test_without_the_extra_the_error_gives_its_command(cfrec, monkeypatch, name, start):
    for library in ("pyarrow", "openpyxl"):
        monkeypatch.setitem(sys.modules, library, None)
    cfrec.error(f"stats --data {write(name, start)}", name, "pip install '.[formats]'")


@both_engines
def test_dataframes(monkeypatch):
    pandas = pytest.importorskip("pandas")
    rows = [(*pair, rating, NOON, [1]) for pair, rating in RATINGS.items()] + [
        (None, "tea", 1, None, None)
    ]
    frame = pandas.DataFrame(rows, columns=["User ID", "item", "rating", "time", "tags"])
    catalog = pandas.DataFrame({"item": ["tea"], "title": ["Tea"], "genres": [["a", "b"]]})
    data = from_rows(frame, where="User ID!=", times=True, catalog=catalog.set_index("item"))
    assert contents(data) == RATINGS
    assert set(data.interactions.times) == {NOON.timestamp()}
    assert list(data.catalog["genres"]) == ["", "a|b"]
    with pytest.raises(CfrecError, match="row 4: the user id is missing"):
        from_rows(frame)
    assert contents(from_rows(pandas.DataFrame([(7.0, "x", 2)]))) == {("7.0", "x"): 2}
    monkeypatch.setattr("cfrec.store.cache.SMALLEST_INPUT", 0)
    write("log.csv", "user,item\na,tea\n")
    for title in ("Tea", "Chai"):
        data = load("log.csv", cache=True, catalog=catalog.assign(title=title))
        assert list(data.catalog["title"]) == [title]
