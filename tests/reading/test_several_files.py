"""Several files give what one joined file gives, or a message that names the cause."""

import gzip
import os
import shlex
from glob import glob
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest

import cfrec
from cfrec.store import cache
from helpers import T, as_csv, contents, random_rows, real, run, write

DAY = 86400
FEBRUARY = 1706745600  # 2024-02-01
BOTH = "--data 0.csv --data 1.csv"


def files(*texts):
    return [write(f"{at}.csv", text) for at, text in enumerate(texts)]


def load(*texts, **options):
    return cfrec.load(files(*texts), **options)


def in_some_dialect(rows, rng):
    names = [rng.choice(["user", "Customer ID"]), rng.choice(["item", "SKU"]), "rating", "time"]
    order, sep = rng.sample(range(4), 4), rng.choice(",;\t|")
    text = "".join(sep.join(str(row[at]) for at in order) + "\n" for row in [names, *rows])
    return rng.choice([bytes, gzip.compress])(text.encode())


@pytest.mark.parametrize("seed", range(12))
def test_parts_equal_the_whole(seed):
    rng = Random(seed)
    rows = [(*row, FEBRUARY + rng.randrange(9)) for row in random_rows(seed)]
    rows[rng.randrange(len(rows))] = ("fine", "grained", 0.1, FEBRUARY)
    rows[rng.randrange(len(rows))] = ("cross", "bad", -1, FEBRUARY)
    if seed % 2:
        rows.sort(key=lambda row: row[0])
    cuts = [0, *sorted([*rng.choices(range(len(rows)), k=4), 7, 7]), len(rows)]
    parts = [in_some_dialect(rows[start:end], rng) for start, end in pairwise(cuts)]
    whole = cfrec.load(write("all.csv", as_csv(rows, "user,item,rating,time")), times=True)
    assert load(*parts, times=True).interactions.pack() == whole.interactions.pack()


def test_repeats_merge_by_time_or_else_by_file():
    timed, untimed = "user,item,rating,time\n", "user,item,rating\n"
    late, early = timed + "u,a,1,2024-02-01\n", timed + "u,a,2,1600000000\n"
    assert contents(load(late, early)) == {("u", "a"): 1}
    assert contents(load(untimed + "u,a,1\n", untimed + "u,a,2\n")) == {("u", "a"): 2}
    assert contents(load(late, untimed + "u,a,3\n")) == {("u", "a"): 3}
    assert contents(load(untimed + "v,a,3\n", late, early)) == {("u", "a"): 1, ("v", "a"): 3}
    with pytest.raises(cfrec.DataError, match=r"times, and 0\.csv has no time column"):
        load(untimed + "v,a,3\n", late, times=True)


def test_baskets_are_numbered_on():
    data = load("tea,jam\ntea,oat\n", "jam;oat\n", "tea\n", layout="baskets")
    assert sorted(map(" ".join, contents(data))) == [
        *("1 jam", "1 tea", "2 oat", "2 tea", "3 jam", "3 oat", "4 tea")
    ]


def test_matrices_without_a_user_column_are_numbered_on():
    unnamed = "tea,jam\n1,0\n0,1\n", "jam,oat\n1,0\n0,1\n"
    pairs = [("1", "tea"), ("2", "jam"), ("3", "jam"), ("4", "oat")]
    assert list(contents(load(*unnamed, layout="matrix"))) == pairs
    with pytest.raises(cfrec.DataError, match="column of users"):
        load(unnamed[0], "user,tea,jam\n1,1,0\n7,0,1\n", layout="matrix")


def test_a_day_of_guests_alone_may_be_skipped():
    data = load(T, "user,item\n,a\n,b\n", skip_bad_lines=True)
    assert (len(data.interactions), data.reading["skipped"]) == (10, 2)


def test_a_day_of_single_items_is_not_split_at_spaces():
    days = "green tea,jam\njam,oat\n", "green tea\n"
    with pytest.raises(cfrec.DataError, match=r"1\.csv.*with sep"):
        load(*days, layout="baskets")
    assert ("3", "green tea") in contents(load(*days, layout="baskets", sep="comma"))


def dated(*dates, **options):
    texts = (f"user,item,date\nu{at},a,{date}\n" for at, date in enumerate(dates))
    return list(load(*texts, times=True, **options).interactions.times)


def test_the_whole_log_settles_day_and_month():
    assert dated("01/02/2024", "13/02/2024") == [FEBRUARY, FEBRUARY + 12 * DAY]
    assert dated("02/13/2024", "02/01/2024") == [FEBRUARY + 12 * DAY, FEBRUARY]
    with pytest.raises(cfrec.DataError, match=r"first in 0\.csv, line 2, .* month in 1\.csv, line"):
        dated("13/02/2024", "02/13/2024")


def test_each_file_may_write_times_its_own_way():
    assert dated("20240201", FEBRUARY, "2024-02-01") == [FEBRUARY] * 3
    with pytest.raises(cfrec.DataError, match=r"1\.csv, line 2.*time_unit="):
        dated(FEBRUARY, 45323)
    assert dated(FEBRUARY, 45323, time_unit="excel") == [FEBRUARY] * 2
    with pytest.raises(cfrec.DataError, match=r"^0\.csv, line 2: cannot read"):
        dated("soon", FEBRUARY)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (T, "user,item\nA,a\nB,\n", "1.csv, line 3"),
        (T, "user,item,rating\nA,a,1\n", "1.csv has ratings, in the column 'rating', but 0.csv"),
        ("user,item,stars\nA,a,1\n", T, "0.csv has ratings, in the column 'stars', but 1.csv"),
        ("customer_id,sku\n1,a\n", "order_id,sku\n1,a\n", "'customer_id' in 0.csv but 'order_id'"),
        ("user,sku\n1,a\n", "user,title\n1,A\n", "item column is 'sku' in 0.csv but 'title'"),
        ("user,item,rating\n1,a,5\n", "user,item,plays\n1,a,90\n", "'rating' in 0.csv but 'plays'"),
        ("item,user\ntea,ann\n", "tea,bob\njam,bob\n", "1.csv has no header"),
        ("user,item\n", "user,item\n", "0.csv and 1.csv have no rows"),
    ],
)
def test_what_is_wrong_is_named(cfrec, first, second, message):
    files(first, second)
    cfrec.error(f"stats {BOTH}", message)


def test_the_advice_makes_one_log():
    orders = "customer_id,order_id,sku,rating\n9,1,a,5\n", "order_id,sku\n2,a\n"
    data = load(*orders, user_col="order_id", rating_col="none")
    assert contents(data) == {("1", "a"): 1, ("2", "a"): 1}


def test_a_file_without_a_header_among_others():
    expected = {("ann", "tea"): 1, ("bob", "tea"): 1}
    assert contents(load("user,item\nann,tea\n", "bob,tea\n")) == expected
    assert contents(load("item,user\ntea,ann\n", "bob,tea\n")) == expected


def test_days_without_rows(cfrec):
    files("user,item,rating\n", T, "")
    result = cfrec(f"stats {BOTH} --data 2.csv --format table")
    assert "interactions    10\n" in result.stdout
    assert "2.csv is empty" in result.stderr


def test_a_file_named_twice_is_read_once(cfrec):
    files("tea,jam\ntea,oat\n")
    os.link("0.csv", "1.csv")
    assert cfrec.rows(f"stats {BOTH} --data ./0.csv --layout baskets")[0]["users"] == 2
    assert "more than once" in cfrec(f"stats {BOTH} --layout baskets").stderr
    cfrec.error("stats --data - --data -", "standard input", status=2)


def test_stats_add_up_and_show_each_reading(cfrec):
    files(T, "sku;customer\na;A\nz;Z\nz;\nz;\n")
    line = f"stats {BOTH} --skip-bad-lines"
    (row,) = cfrec.rows(line)
    assert (row["interactions"], row["repeats_merged"], row["skipped_lines"]) == (11, 1, 2)
    assert (row["separator"], row["user_col"]) == ("comma / semicolon", "user / customer")
    assert "the first is 1.csv, line 4" in cfrec(line).stderr


def test_standard_input_may_be_one_of_them():
    result = run("recommend", "--data", *files(T), "--data", "-", "--user", "Z", input=b"Z,e\n")
    assert result.stdout.split(b"\n")[1].split()[:3] == [b"Z", b"1", b"b"]


def test_no_file_of_them_is_replaced(cfrec):
    files(T, T)
    assert "1.csv" in cfrec.error(f"fit {BOTH} -o 1.csv", status=2)
    assert Path("1.csv").read_text() == T


def test_the_cache_follows_each_file_and_their_order(monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST_INPUT", 0)
    paths = files("u,a,1\n", "u,a,2\n")
    for order, rating in ((1, 2), (-1, 1), (1, 2)):
        assert contents(cfrec.load(paths[::order], cache=True)) == {("u", "a"): rating}
    assert cache.entries()
    write("1.csv", "u,a,3\n")
    assert contents(cfrec.load(paths, cache=True)) == {("u", "a"): 3}


def test_printed_commands_name_every_file(cfrec):
    rows = random_rows(1)
    files(as_csv(rows[:100]), as_csv(rows[100:]))
    said = cfrec(f"tune {BOTH} --fold-ids --algo itemcf --trials 2 -o m.cfrec").stderr
    tuned = Path("m.cfrec").read_bytes()
    words = shlex.split(said.partition("comes from: cfrec ")[2])
    cfrec(shlex.join(words))
    assert Path("m.cfrec").read_bytes() == tuned
    cfrec(f"evaluate {BOTH} --report r.html")
    assert "0.csv and 1.csv" in Path("r.html").read_text()


def test_files_without_their_option(cfrec):
    cfrec.error("stats --data 0.csv 1.csv", "put --data before each", status=2)


def test_no_files():
    with pytest.raises(cfrec.UsageError, match="empty"):
        cfrec.load([])


def test_a_shops_days_equal_their_concatenation():
    days = sorted(glob(real("retail") + "/2010-*.gz"))
    write("all.gz", b"".join(Path(day).read_bytes() for day in days))
    apart, whole = (cfrec.load(p, times=True, skip_bad_lines=True) for p in (days, "all.gz"))
    assert apart.interactions.pack() == whole.interactions.pack()
    assert apart.reading["skipped"] == whole.reading["skipped"] > 0


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "jsonl", "table"])
def test_a_search_without_titles_is_no_part_of_a_folder_s_log(cfrec, format):
    os.mkdir("shop")
    write("shop/1.csv", "user,item\nann,green tea\nbob,green tea\nbob,black tea\n")
    cfrec(f"search --data shop tea --format {format} -o shop/found")
    write("shop/2.csv", "item,users\njam,7\njam,8\n")
    assert cfrec.rows("stats --data shop")[0]["interactions"] == 5
