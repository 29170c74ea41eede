"""Catalogues, features, lists and pairs, and text that looks like something else."""

import io
import tarfile

import pytest

import cfrec
from cfrec.genres import Genres
from helpers import CASES, contents, needs_numpy, write


def titles(ratings, catalogue, **options):
    data = cfrec.load(write("r.csv", ratings), catalog=write("c.csv", catalogue), **options)
    return list(data.catalog["title"])


@pytest.mark.parametrize("name", ["09-catalog-isbn.csv", "09-catalog-unnamed.csv"])
def test_catalogues_of_books(name):
    data = cfrec.load(CASES / "09-ratings.csv", catalog=CASES / name)
    assert list(data.catalog["title"]) == ["First", "Second"]


@pytest.mark.parametrize(
    ("heading", "catalogue"),
    [
        ("StockCode", "Stock,StockCode,Description\n2,1,One\n1,2,Two\n"),
        ("stock_code", "Stock,StockCode,Description\n2,1,One\n1,2,Two\n"),
        ("isbn", "book_id,ISBN,title\n2,1,One\n1,2,Two\n"),
        ("thing", "id,thing,name\n2,1,One\n1,2,Two\n"),
        ("product", "product_id,product,title\n1,x,One\n2,y,Two\n"),
    ],
)
def test_the_column_named_like_the_datas_is_the_id(heading, catalogue):
    assert titles(f"user,{heading}\nu,1\nu,2\n", catalogue) == ["One", "Two"]


def test_the_advice_for_two_id_columns_works():
    with pytest.raises(cfrec.DataError, match=r"'book_id', 'isbn'\. Head the right one 'item'"):
        titles("u,1\nu,2\n", "book_id,isbn,title\n2,1,One\n1,2,Two\n")
    assert titles("u,1\nu,2\n", "book_id,item,title\n2,1,One\n1,2,Two\n") == ["One", "Two"]


def test_features_are_keyed_like_the_data():
    write("r.csv", "member_id,isbn\n1,1\n2,2\n")
    write("u.csv", "account_id,member_id,city\n2,1,Oslo\n1,2,Rome\n")
    write("i.csv", "book_id,isbn,kind\n2,1,poem\n1,2,play\n")
    data = cfrec.load("r.csv", user_features="u.csv", item_features="i.csv")
    assert list(data.user_features["city"]) == ["Oslo", "Rome"]
    assert list(data.item_features["kind"]) == ["poem", "play"]


def test_features_as_people_type_them():
    write("r.csv", "u,1\nu,2\nu,3\n")
    rows = "1,Tea|caf\xe9,$2.50,1 kg\n2,tea,NA,900 g\n3,cafe\u0301; tea,$4,1 kg\n"
    data = cfrec.load("r.csv", item_features=write("f.csv", "item,kind,price,size\n" + rows))
    assert {name: list(cells) for name, cells in data.item_features.items()} == {
        "kind": ["tea|caf\xe9", "tea", "caf\xe9;tea"],
        "price": ["2.50", "NA", "4"],
        "size": ["1 kg", "900 g", "1 kg"],
    }


def test_a_genre_in_two_unicode_forms_is_one():
    write("c.csv", "item,genres\n1,caf\xe9\n2,tea\n3,cafe\u0301\n")
    data = cfrec.load(write("r.csv", "u,1\nu,2\nu,3\n"), catalog="c.csv")
    assert [at for at, own in enumerate(Genres(data, "genre").of_item) if "caf\xe9" in own] == [
        0,
        2,
    ]


@needs_numpy
def test_pairs_are_keyed_like_the_data(cfrec):
    write("ratings.csv", "user_id,isbn,rating\n1,1,5\n2,1,4\n2,2,3\n")
    write("p.csv", "book_id,isbn,account,user_id\n1,2,2,1\n")
    cfrec("fit --algo fm --objective rating -o m.cfrec")
    for source in ("", "--model m.cfrec"):
        assert cfrec.pairs(f"predict {source} --pairs p.csv", "user", "item") == [("1", "2")]


def test_the_advice_on_encodings_covers_chinese_and_japanese(cfrec):
    cfrec.error(f"stats --data {CASES / '11-gbk.csv'}", "--encoding", "gbk", "shift_jis")


@pytest.mark.parametrize(
    "text",
    [
        "u," + "x" * 251 + "\nv,mustard\n",
        "u," + "x" * 251 + "\nv,mustar  \n",
        "BZh9,a\nv,b\n",
        "PAR1,a\nPK,b\n",
        "\u2030CFREC,a\nv,b\n",
        "\xfd7zXZ,a\nv,b\n",
        '{"x"},a\nv,b\n',
    ],
)
def test_text_is_not_taken_for_another_format(text):
    assert len(contents(cfrec.load(write("r.csv", text.encode("cp1252")), encoding="cp1252"))) == 2


@pytest.mark.parametrize("kind", [tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_archive_is_still_told(cfrec, kind):
    with tarfile.open("r.tgz", "w:gz", format=kind) as archive:
        archive.addfile(tarfile.TarInfo("r.csv"), io.BytesIO())
    cfrec.error("stats --data r.tgz", "tar archive")


SHOP = "user,item\nann,12\nbob,12\nbob,103\nbob,caf\xe9\nbob,Jam\nbob,0042\n"


@pytest.mark.parametrize("option", ["--exclude-from", "--only-from", "--catalog"])
@pytest.mark.parametrize(
    ("name", "message", "status"),
    [
        ("103.0", "'103.0', but the data has '103'", 1),
        ("1.03E+02", "save them as text", 1),
        ("\uff11\uff10\uff13", "--fold-ids", 1),
        ("cafe\u0301", r"'cafe\u0301', but the data has 'caf\xe9'", 1),
        ("jam", "'jam', but the data has 'Jam'", 0),
        ("0103", "leading zeros", 0),
    ],
)
def test_an_id_that_was_saved_in_another_spelling(cfrec, option, name, message, status):
    write("ratings.csv", SHOP)
    write("f.csv", f"item,title\n12,A\n{name},B\n" if option == "--catalog" else f"12\n{name}\n")
    assert message in cfrec(f"recommend --user ann {option} f.csv", status).stderr


def test_a_round_id_that_a_spreadsheet_wrote_as_a_power_of_ten(cfrec):
    write("ratings.csv", "user,item\nann,7\nbob,7\nbob,200\n")
    cfrec.error(f"recommend --user ann --exclude-from {write('f', '2E+02')}", "has '200'")


def test_a_list_that_lost_its_leading_zeros(cfrec):
    write("ratings.csv", "user,item\nann,007\nbob,007\nbob,042\n")
    said = cfrec(f"recommend -q --user ann --exclude-from {write('f', '42')}").stderr
    assert "'42', but the data has '042'" in said


def test_other_unknown_ids_are_harmless(cfrec):
    write("ratings.csv", SHOP)
    write("f.csv", "sep=;\nitem\n103\n103.0\nJam\njam\n12.5\ngone\n")
    result = cfrec("recommend --user ann --exclude-from f.csv")
    assert (result.stderr, result.stdout.count("usercf")) == ("", 2)
