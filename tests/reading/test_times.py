import time

import pytest

import cfrec
from helpers import CASES, as_csv, contents, write

MOMENT = 1706725800  # 2024-01-31 18:30 UTC
MIDNIGHT = MOMENT - 66600


def times(cells, **options):
    rows = [("u", item, 1, f'"{cell}"') for item, cell in enumerate(cells)]
    data = cfrec.load(write("r.csv", as_csv(rows, "user,item,rating,date")), times=True, **options)
    return list(data.interactions.times)


@pytest.mark.parametrize(
    "cell",
    [
        "1706725800",
        "1706725800000",
        "1706725800.0",
        "1.7067258E+09",
        "2024-01-31T18:30:00Z",
        "2024-01-31 19:30:00+01:00",
        "2024-01-31 13:30:00 -0500",
        "2024-01-31 18:30:00 UTC",
        "2024/1/31 18:30",
        "31.01.2024 18:30",
        "1/31/24 6:30 PM",
        "Jan 31, 2024 6:30pm",
        "Wed, 31 Jan 2024 18:30:00 GMT",
        "20240131183000",
        "202401311830",
        "20240131T183000Z",
        "20240131T1830",
        "20240131T193000.000+0100",
        "20240131 18:30:00",
        "20240131_183000",
        "2024-01-31 18:30:00 +0000 UTC",
        "2024-01-31 19:30:00.000000000 +0100 CET m=+0.004",
        "2024-01-31 15:30:00 -0300 -03",
        "2024-01-31T19:30+01:00[Europe/Paris]",
        "2024-01-31 18:30:00,000 UTC",
        "2024-01-31 18.30.00",
        "2024-01-31 18.30",
        "2024-02-01 00:00 GMT+5:30",
        "Wed Jan 31 2024 19:30:00 GMT+0100 (Central European Standard Time)",
        "Wed Jan 31 18:30:00 2024",
        "Wed Jan 31 13:30:00 -0500 2024",
        "[31/Jan/2024:19:30:00 +0100]",
        "31-JAN-24 06.30.00.000000 PM",
        "31/1/2024 6:30 p.m.",
    ],
)
def test_spellings_of_one_moment(cell):
    assert times([cell]) == [MOMENT]


@pytest.mark.parametrize("cell", ["2024-01-31", "20240131", "31-Jan-24", "January 31st, 2024"])
def test_spellings_of_one_day(cell):
    assert times([cell]) == [MIDNIGHT]


def test_the_column_or_an_option_settles_day_and_month():
    first_of_february = MIDNIGHT + 86400
    assert times(["01/02/2024", "31/01/2024"]) == [first_of_february, MIDNIGHT]
    assert times(["02/01/2024", "01/31/2024"]) == [first_of_february, MIDNIGHT]
    assert times(["01/02/2024"], date_order="dmy") == [first_of_february]
    assert times(["24-01-31"], date_order="ymd") == [MIDNIGHT]
    for cells in (["01/02/2024"], ["24-01-31"], ["31/01/2024", "01/31/2024"]):
        with pytest.raises(cfrec.DataError, match=r"line 2.*date_order"):
            times(cells)


@pytest.mark.parametrize(
    "cell", ["soon", "", "2024-13-45", "nan", "2024-01-31 18:30 CST", "20240131T256000Z"]
)
def test_a_time_that_is_needed_must_be_readable(cell):
    with pytest.raises(cfrec.DataError, match="line 3"):
        times(["2024-01-31", cell])


def test_times_as_go_prints_them():
    data = cfrec.load(CASES / "11-go-times.csv", times=True)
    assert list(data.interactions.times) == [1709546401, 1709632801, 1709719201]


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds():
    with pytest.raises(cfrec.DataError, match="time_unit="):
        times(["45322"])
    assert times(["45322", "45322,5"], time_unit="excel") == [MIDNIGHT, MIDNIGHT + 43200]
    assert times(["45322"], time_unit="epoch") == [45322]


def test_the_latest_rating_wins_by_time_or_else_by_row():
    rows = [
        ("u", "a", 1, 300),
        ("v", "a", 4, 1),
        ("u", "a", 2, 100),
        (" u", "b", 3, 5),
        ("u", "b", 5, 5),
    ]
    rest = {("v", "a"): 4, ("u", "b"): 5}
    assert contents(cfrec.from_rows(rows)) == {("u", "a"): 1, **rest}
    assert contents(cfrec.from_rows(row[:3] for row in rows)) == {("u", "a"): 2, **rest}


def test_unclear_times_stop_only_what_depends_on_them(cfrec):
    write(
        "ratings.csv",
        "user,item,rating,date\nu,a,1,01/02/2024\nu,a,5,02/01/2024\nv,a,1,x\nv,b,2,x\n",
    )
    for line in ("recommend --binary", "recommend --algo popular", "similar"):
        assert cfrec.rows(f"{line} --user u")
    assert "--date-order" in cfrec("stats").stderr
    cfrec.error("recommend --user u --algo itemcf", "line 2", "--date-order")
    scores = [
        cfrec.pairs(f"recommend --user u --algo itemcf --date-order {o}") for o in ("dmy", "mdy")
    ]
    assert scores[1][0][1] == pytest.approx(5 * scores[0][0][1])


@pytest.mark.parametrize("slip", ["2204-01-05", "9999-12-31", "7384953600"])
def test_a_time_far_in_the_future_does_not_make_every_other_row_old(cfrec, slip):
    rows = [(user, item, 1, "2024-01-05") for user in "abc" for item in ("tea", "jam")]
    header, ask = "user,item,rating,date", "recommend --data log.csv --algo popular"
    write("log.csv", as_csv([*rows[:4], ("d", "ham", 1, slip), *rows[4:]], header))
    cfrec.error(f"{ask} --window 7d", "line 6", f"'{slip}' is over a year", "--where")
    cfrec.error("recommend --data log.csv --algo again --user a", "line 6", "--time-col none")
    assert [row["item"] for row in cfrec.rows(ask)] == ["jam", "tea", "ham"]
    kept = cfrec.pairs(f"{ask} --window 7d --where date!={slip}")
    assert kept == [("jam", 3), ("tea", 3)]

    write("old.csv", as_csv(rows, header))
    write("new.csv", as_csv([("d", "ham", 1, slip)], header))
    cfrec("fit --data old.csv --algo popular --window 7d -o m.cfrec")
    cfrec.error("update --model m.cfrec --data new.csv -o m.cfrec", "new.csv, line 2")


def test_a_late_time_that_a_model_holds_stops_no_erasure(cfrec):
    rows = [("a", item, 1, 10**9) for item in "uvwxy"] + [(u, "x", 1, 9 * 10**9) for u in "bc"]
    write("log.csv", as_csv(rows, "user,item,rating,time"))
    cfrec("fit --data log.csv --algo popular --window 7d -o m.cfrec")
    cfrec("update --model m.cfrec --forget-user c -o m.cfrec")
    assert cfrec.rows("stats --model m.cfrec")[0]["users"] == 2


@pytest.mark.parametrize("days", [[90_000, 90_001, 90_002], range(-9000, 1000, 100)])
def test_times_that_are_all_late_or_run_on_into_the_future_are_no_slips(days):
    rows = [("a", day, 1, int(time.time()) + day * 86400) for day in days]
    assert cfrec.from_rows(rows, times=True).interactions.newest == rows[-1][3]
