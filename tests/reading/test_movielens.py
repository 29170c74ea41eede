"""Each edition's layout, on made-up rows."""

import os
import shutil
import zipfile

import pytest

from helpers import write

RATINGS = "1,1,4,964982703\n2,1,5,964982704\n2,{movie},3,964982705\n"
FLAGS = "|".join("0000010000000010000")  # Comedy and Romance
EDITIONS = {
    "ml-latest-small": {
        "ratings.csv": "userId,movieId,rating,timestamp\n" + RATINGS.format(movie=2),
        "movies.csv": 'movieId,title,genres\n1,One,Drama\n2,"Été, L\' (1990)",Comedy|Romance\n',
        "tags.csv": "userId,movieId,tag,timestamp\n",
    },
    "ml-100k": {
        "u.data": RATINGS.format(movie=2).replace(",", "\t"),
        "u.item": f"2|Été, L' (1990)|01-Jan-1990||http://x|{FLAGS}\n".encode("latin-1"),
    },
    "ml-1m": {
        "ratings.dat": RATINGS.format(movie=2).replace(",", "::"),
        "movies.dat": '1::"One" Two::Drama\n2::Été, L\' (1990)::Comedy|Romance\n'.encode("latin-1"),
    },
    "ml-10m": {
        "ratings.dat": RATINGS.format(movie=65133).replace(",", "::"),
        "movies.dat": "65133::Été, L' (1990)::Comedy|Romance\n",
    },
}


@pytest.mark.parametrize("edition", EDITIONS)
def test_an_edition_as_a_file_a_folder_and_a_zip(cfrec, edition):
    os.mkdir(edition)
    ratings, *_ = [write(f"{edition}/{name}", text) for name, text in EDITIONS[edition].items()]
    for path in (ratings, edition, shutil.make_archive("e", "zip", ".", edition)):
        (row,) = cfrec.rows(f"recommend --data {path} --user 1 --genre romance")
        assert (row["title"], row["score"]) == ("Été, L' (1990)", pytest.approx(3 / 2**0.5))


def test_a_zip_with_backslashes(cfrec):
    with zipfile.ZipFile("e.zip", "w") as archive:
        for name in ("ml\\", "__MACOSX\\ml\\ratings.csv", "old\\movies.csv"):
            archive.writestr(name, "")
        for name, text in EDITIONS["ml-latest-small"].items():
            archive.writestr(f"ml\\{name}", text)
    assert cfrec.rows("recommend --data e.zip --user 1")[0]["title"] == "Été, L' (1990)"


def test_each_of_several_folders_brings_its_titles(cfrec):
    for folder, rows, movies in (("a", "1,1\n2,1\n2,2\n", "2,Two"), ("b", "2,3\n", "3,Three")):
        os.mkdir(folder)
        write(f"{folder}/ratings.csv", "userId,movieId\n" + rows)
        write(f"{folder}/movies.csv", f"movieId,title\n{movies}\n")
    rows = cfrec.rows("recommend --data a --data b --user 1")
    assert [row["title"] for row in rows] == ["Two", "Three"]


def test_another_file_beside_the_movies_gets_no_titles(cfrec):
    write("movies.csv", EDITIONS["ml-latest-small"]["movies.csv"])
    write("shop.csv", "customer,sku\n1,1\n2,1\n2,2\n")
    assert "title" not in cfrec.rows("recommend --data shop.csv --user 1")[0]


@pytest.mark.parametrize(
    "catalogue", ["2\tTwo\n", "price;Title;id\n9;Two;2\n", "Stock list\nsku,product_name\n2,Two\n"]
)
def test_a_catalogue_of_ones_own(cfrec, catalogue):
    write("ratings.csv", "1,1\n2,1\n2,2\n")
    assert (
        cfrec.rows(f"recommend --user 1 --catalog {write('c.txt', catalogue)}")[0]["title"] == "Two"
    )


def test_a_catalogue_of_other_items_is_an_error(cfrec):
    write("c.csv", "item,title\nx,Ex\n")
    cfrec.error("recommend --demo --user 0 --catalog c.csv", "c.csv", "none of the data's items")


def test_stats_says_how_the_file_was_read(cfrec):
    write(
        "ratings.csv",
        "sku;customer;rating;date\na;u;4;2024-01-31\na;u;2;2024-03-01\nb;v;4;2024-02-01\n",
    )
    (row,) = cfrec.rows("stats")
    expected = {"interactions": 2, "repeats_merged": 1, "density": 0.5, "separator": "semicolon"}
    assert (
        row.items()
        >= (expected | {"user_col": "customer", "last_time": "2024-03-01T00:00:00Z"}).items()
    )
    assert "Ratings\n  2  1  \N{FULL BLOCK}" in cfrec("stats --format table").stdout
