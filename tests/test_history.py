import re
import zipfile

import pytest

import cfrec as api
from cfrec import progress
from helpers import write
from test_titles import films

WATCHED = "Date,Name,Year,Letterboxd URI\n2024-01-02,Ebb,1980,u\n2024-01-02,Thaw,1996,u\n"
RATINGS = (
    "Date,Name,Year,Letterboxd URI,Rating\n2024-01-02,Thaw,1996,u,0.5\n2024-01-02,5,2009,u,3\n"
)
DIARY = """Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date
2023-01-02,Ebb,1980,u,2,,,2023-01-01
2024-01-02,Ebb,1980,u,4.5,Yes,"a, b",2024-01-01
2025-01-02,Ebb,1980,u,,Yes,,2025-01-01
"""
IMDB = """Const,Your Rating,Date Rated,Title,Original Title,URL,Title Type,IMDb Rating,Year
tt1,5,2024-01-01,The Lantern,The Lantern,u,Movie,8.1,1999
tt2,4,2024-01-01,Night Out,La nuit au café,u,Movie,7.0,2001
tt3,3,2024-01-01,Ebb,Ebb,u,TV Episode,7.0,1980
tt4,,,Thaw,Thaw,u,Movie,7.0,1972
"""
GOODREADS = '''Book Id,Title,Author,ISBN,ISBN13,My Rating,Average Rating,Exclusive Shelf,My Review
1,"Winter Orchard (Seasons, #1)",A,"=""""","=""""",0,4.1,read,"Two
lines"
2,Another Edition,A,="0140000001",="",2,4.1,read,
3,Ebb,A,="",="",0,4.1,to-read,
'''


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (WATCHED, {"14": 4, "5": 4}),
        (RATINGS, {"5": -5, "11": 3}),
        (RATINGS.replace(",", ";").replace("0.5", "0,5"), {"5": -5, "11": 3}),
        (DIARY, {"14": 4.5}),
        (IMDB, {"1": -3, "3": -3.5}),
        (GOODREADS, {"17": 4, "0140000001": -3.5}),
        ("The Lantern 5\nThaw (1995), 4.5\nEbb: 3/5\n1848\n", {"1": 5, "5": 4.5, "14": 3, "6": 4}),
        ("title,rating\nLantern, The,6\n1848,5\n", {"1": 3, "6": -3}),
        ("Title Rating\n- lantern - 90\nEleven 50\n", {"1": 4.5, "8": -3}),
        ('"Thaw, The",2013,2.5\nEleven\t4,5\nEbb ★★★½\n', {"7": -3, "8": 4.5, "14": 3.5}),
        ("rating,movieId\n1,4\n0,5\n", {"4": 5, "5": -5}),
        ("rating,movieId\n4.5E+00,4\n5.00e-01,5\n", {"4": 4.5, "5": -5}),
        ("Eleven;4,5E+00\n", {"8": 4.5}),
        ("4,5\n5,1\n", {"4": 5, "5": -4.5}),
        ("Ebb 2\nEleven\n", {"15": 4, "8": 4}),
        ("Ebb 2\nEleven 5\n", {"14": -3.5, "8": 5}),
        ("Ebb 2\nEleven 5\nLantern\n", {"8": 5, "1": 4}),
        ("Ebb, 2\nEleven\n", {"14": -3.5, "8": 4}),
        ("title,rating\n5,4\n", {"11": 4}),
        ("5,4\nEleven,5\n", {"8": 5}),
        ("Ebb - 2\n,5\n", {"14": -3.5}),
        ("Ebb 2,5\n", {"15": 5}),
        ("Eleven 4\nNo Such Film 9\n", {"8": -3.5}),
        ("Eleven 4\nVostok 13\n", {"8": 4}),
    ],
)
def test_forms_of_a_history(text, expected):
    assert api.read_history(write("mine.csv", text), films()) == expected


def test_letterboxds_zip():
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("ratings.csv", RATINGS)
        archive.writestr("watched.csv", WATCHED)
        archive.writestr("watchlist.csv", WATCHED.replace("Ebb,1980", "Eleven,1995"))
    assert api.read_history("export.zip", films()) == {"14": 4, "5": -5, "11": 3}


def test_items_come_in_the_order_of_their_dates():
    newest_first = "title,rating,date\nEleven,4,2024-10-01\nLantern,3,2024/9/30\nEbb,5,2023-12-31\n"
    undated = api.read_history(write("a.csv", newest_first.replace("date", "note")), films())
    unrated = re.sub(r",(rating|[345]),", ",", newest_first).replace("date", "order_date")
    assert list(api.read_history(write("c.csv", unrated), films())) == list(undated)[::-1]
    assert list(api.read_history(write("b.csv", newest_first), films())) == list(undated)[::-1]


def test_the_note_tells_what_was_missed(monkeypatch):
    data, notes = films(), []
    monkeypatch.setattr(progress.reporter, "note", notes.append)
    api.read_history(write("mine.txt", "Eleven 8\nLantern 2\nThaw 7\nLantren 9\n"), data)
    assert notes == [
        "Matched 2 of 4 in mine.txt, with 1 dislike. Ratings are taken as out of 10. "
        "Not found: 'Lantren'. Ambiguous, so add a year or use the id: 'Thaw'."
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Lantren\nThaw\n", "Nothing in mine.csv matches"),
        ("\n", "lists nothing"),
        ("Eleven 6/5\n", "over 5"),
        ("title,year,rating\nEleven,1995,good\n", "line 2: 'good' is not a rating"),
        ("title,year,rating\nThaw, The,2013,4\n", "line 2: the cells do not fit"),
        ("user,item,rating\na,1,5\nb,2,4\n", "several users"),
    ],
)
def test_bad_histories(text, message):
    with pytest.raises(api.DataError, match=message):
        api.read_history(write("mine.csv", text), films())
