"""A shop's log as it is: a folder, rows to leave out, events and the items' descriptions."""

import gzip
import os
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest

from cfrec import CfrecError, Recommender, from_rows, load, update
from cfrec.reading.options import ReadOptions
from helpers import as_csv, both_engines, contents, real, write

SHOP = """customer_id,sku,Quantity,date,Country
7,tea,10,2024-01-31 09:00,France
,tea,1,2024-01-31 23:59,France
8,85123A,-2,2024-02-01 00:00,Spain
,,,,
customer_id,sku,Quantity,date,Country
9007199254740993,22,9,2024-02-02 10:00,
null,22.0,,,Spain
"""
EVENTS = "user,item,event\na,x,view\na,x, Buy\na,y,ping\nb,x,view\n,z,ping\n"


def titles(data):
    return dict(zip(data.interactions.items, data.catalog["title"]))


@pytest.fixture
def days():
    os.mkdir("days")
    write("days/day2.csv", "user,item,rating\na,x,1\nb,x,2\n")
    write("days/day10.csv.gz", gzip.compress(b"rating;item;user\n5;x;a\n3;y;b\n"))
    return {("a", "x"): 5, ("b", "x"): 2, ("b", "y"): 3}


def test_a_folder_is_one_log_without_what_only_lies_in_it(cfrec, days):
    for name in (".DS_Store", "README.txt", "_SUCCESS", "~$day.xlsx", "day2.csv.bak", "m.cfrec"):
        write(f"days/{name}", "user,item,rating\nno,no,1\n")
    os.mkdir("days/old")
    write("days/products.csv", "item,title\nx,Ex\n")
    assert contents(load("days", catalog="days/products.csv")) == days
    assert "'old'" in cfrec("stats --data days --catalog days/products.csv").stderr
    write("days/day10.csv", "user,item,rating\na,x,5\n")
    cfrec.error("stats --data days", "'day10.csv.gz'", "twice")
    cfrec.error("stats --data days/old", "no files of a log")


@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl"])
def test_results_in_the_folder_are_not_read_back(cfrec, days, ending):
    lines = ["recommend --user a", "similar --item x"]
    lines += [f"predict --pairs {write('pairs.csv', 'a,y')}"] * bool(find_spec("numpy"))
    for at, line in [*enumerate(lines)] * 2:
        cfrec(f"{line} --data days -o days/out{at}.{ending}")
    assert contents(load("days")) == days


def test_a_new_file_is_not_hidden_by_the_cache(monkeypatch, days):
    monkeypatch.setattr("cfrec.store.cache.SMALLEST_INPUT", 0)
    assert contents(load("days", cache=True)) == days
    write("days/day11.csv", "user,item,rating\nc,x,4\n")
    assert contents(load("days", cache=True)) == days | {("c", "x"): 4}


@both_engines
@pytest.mark.parametrize(
    ("where", "amounts"),
    [
        ("Quantity>0", [9, 10]),
        ("Quantity >= 9.5", [10]),
        ("quantity!=10.0", [-2, 9]),
        ("3<=9", [-2, 9]),
        ("Country=France", [10]),
        ("Country == 'Spain'", [-2]),
        ("Country!=France", [-2, 9]),
        ("Country<G", [10]),
        ("Country=", [9]),
        ("sku!=22", [-2, 10]),
        ("customer_id!=9007199254740992", [-2, 9, 10]),
        ("date<=2024-01-31", [10]),
        ("date>31 Jan 2024", [-2, 9]),
        ("date=2024-02-02", [9]),
        ("date>2024-02-01 00:00", [9]),
    ],
)
def test_where(where, amounts):
    data = load(write("shop.csv", SHOP), where=[where, "customer_id!="], rating_col="Quantity")
    assert sorted(contents(data).values()) == amounts
    assert data.reading["left_out"] == 5 - len(amounts)


def test_the_error_for_a_guest_advises_what_works(cfrec):
    line = f"stats --data {write('shop.csv', SHOP)}"
    cfrec.error(line, "line 3", "--where 'customer_id!='")
    line += " --where customer_id!="
    assert cfrec.rows(line)[0]["rows_left_out"] == 2
    assert "Left out 2 rows" in cfrec(line).stderr
    assert cfrec(f"{line} --quiet").stderr == ""
    assert ReadOptions(where=["a>0", "b="]).words() == ["--where", "a>0", "--where", "b="]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Quantity", "takes a column"),
        ("Quantity=>0", "takes a column"),
        ("Qty>0", "'Qty' names no column"),
        ("sku>0", "line 2: .*'tea' is not one"),
        ("Quantity>1O", "neither a number nor a date"),
        ("Quantity>1,000", "decimals or thousands"),
        ("Country>2024-01-01", "line 2.*cannot read the time 'France'"),
        ("date>01/02/2024", "date_order"),
        ("Country=france", "Every row of shop.csv is left out"),
    ],
)
def test_conditions_that_cannot_be_met(where, message):
    with pytest.raises(CfrecError, match=message):
        load(write("shop.csv", SHOP), where=["customer_id!=", where])


def test_a_day_number_is_not_compared_as_seconds():
    write("log.csv", "user,item,day\na,x,45352\na,y,45353\n")
    with pytest.raises(CfrecError, match="day number"):
        load("log.csv", where="day<=2024-03-01")
    assert contents(load("log.csv", where="day<=2024-03-01", time_unit="excel")) == {("a", "x"): 1}


def test_the_columns_are_judged_by_the_rows_that_stay():
    rows = [("", "x", "", "?")] * 300 + [("a", "x", 4, "13/01/2024"), ("a", "y", 2, "02/01/2024")]
    write("log.csv", as_csv(rows, "user,item,rating,date"))
    assert contents(load("log.csv", where=["date<2024-01-05", "user!="])) == {("a", "y"): 2}
    assert contents(from_rows([("a", "x", 1), ("b", "x", 2)], where="3>1")) == {("b", "x"): 2}


@both_engines
def test_events_are_weighed_and_added_up(cfrec):
    weights = {"view": 1.125, "buy": 5, "ping": 0}
    data = load(write("log.csv", EVENTS), event_col="event", event_weights=weights, decimal="comma")
    assert contents(data) == {("a", "x"): 6.125, ("b", "x"): 1.125}
    line = "stats --data log.csv --event-col event --event-weights"
    assert cfrec.rows(f"{line} view=1,buy=5,ping=0 --repeats max")[0]["max_rating"] == 5
    cfrec.error(f"{line} view=1 --skip-bad-lines", "line 3", "'Buy' has no weight", "'ping'")
    for wrong in ("view", "view=nan", "view=1,View=2"):
        cfrec.error(f"{line} {wrong}", "each event once", status=2)
    cfrec.error(f"{line} view=1 --rating-col 3", "only one of", status=2)
    cfrec.error("stats --data log.csv --event-col event", "--event-weights", status=2)


@both_engines
@pytest.mark.parametrize("seed", range(3))
def test_the_commonest_description_is_the_title(seed):
    spellings = {"x": ["MUG ", "MUG", "damaged", "", "", ""], "y": ["b", "a"], "z": ["NULL"]}
    rows = [(f"u{at}", item, t) for item in spellings for at, t in enumerate(spellings[item])]
    Random(seed).shuffle(rows)
    header = "user,item,Description"
    parts = [write(f"{at}.csv", as_csv(rows[at::2], header)) for at in range(2)]
    data = load([write("bare.csv", "user,item\nu0,x\n"), *parts])
    assert titles(data) == {"x": "MUG", "y": "a", "z": ""}
    assert titles(update(Recommender(load("bare.csv")), parts).data) == titles(data)
    assert titles(update(Recommender(data), forget_users=["u1"]).data)["y"] == "b"
    catalog = write("c.csv", "item,title\nx,Cup\n")
    assert titles(load(parts, catalog=catalog)) == {"x": "Cup", "y": "a", "z": ""}
    assert titles(load(parts, catalog=write("c.csv", "item,genres\nx,a\n")))["x"] == "MUG"
    assert not load(parts, title_col="none").catalog


def test_padded_titles_leave_an_update_the_same_as_a_refit(cfrec):
    write("1.csv", "user,item,title\na,x,MUG \nb,x,MUG\n")
    write("2.csv", "user,item,title\nc,x,MUG \nc,y,CUP\n")
    cfrec("fit --data 1.csv -o old.cfrec")
    cfrec("update --model old.cfrec --data 2.csv -o new.cfrec")
    cfrec("fit --data 1.csv --data 2.csv -o refit.cfrec")
    assert Path("new.cfrec").read_bytes() == Path("refit.cfrec").read_bytes()


def test_only_a_plain_heading_is_taken_for_the_title():
    write("log.csv", "user,item,name,title,text\na,x,Ann,Great!,I like it\n")
    assert not load("log.csv").catalog
    assert titles(load("log.csv", title_col="name")) == {"x": "Ann"}
    assert titles(load(write("log.csv", "user,product_id,Product Name\na,x,Tea\n"))) == {"x": "Tea"}


def test_a_real_shop():
    data = load(real("retail"), where=["CustomerID!=", "Quantity>0"])
    index = data.interactions
    assert (len(index), len(index.users), len(index.items)) == (266_802, 4_339, 3_665)
    assert titles(data)["85123A"] == "WHITE HANGING HEART T-LIGHT HOLDER"
    data = load(real("retail"), where="CustomerID=17450", rating_col="Quantity")
    assert contents(data)["17450.0", "22470"] == 4_272


@pytest.mark.parametrize("form", ["csv", "tsv", "json", "jsonl", "table"])
@pytest.mark.parametrize(
    "command",
    ["stats", "evaluate", "explain --user 0 --item MongoDB", "tune --algo usercf --trials 1 -o m"],
)
def test_no_result_in_a_folder_is_taken_for_its_log(cfrec, command, form):
    os.mkdir("days")
    write("days/monday.csv", "user,item\na,x\nb,x\nb,y\n")
    write("days/result.txt", cfrec(f"{command} --demo --format {form}").stdout)
    (stats,) = cfrec.rows("stats --data days")
    assert (stats["users"], stats["items"], stats["interactions"]) == (2, 2, 3)
