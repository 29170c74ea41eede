"""A file as people save or type it gives the clean file's result, or an error naming the cause."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import zipfile
from random import Random

import pytest

import cfrec
from cfrec.reading import streams
from cfrec.reading.records import Splitter
from helpers import CFREC, as_csv, both_engines, contents, needs_linux, run, write

pytestmark = both_engines

ROWS = [("1", "a", 4), ("1", "b", 3.5), ("2", "a", 5), ("3", "c", 0.5)]
CLEAN = as_csv(ROWS)
BODY = CLEAN.partition("\n")[2]
EXPECTED = {(user, item): rating for user, item, rating in ROWS}
UNRATED = dict.fromkeys(EXPECTED, 1)


def read(content, name="f.csv", **options):
    return contents(cfrec.load(write(name, content), **options))


def each_line(template, header=None):
    lines = [template.format(*row, at=at) for at, row in enumerate(ROWS)]
    return "\n".join([header] * bool(header) + lines) + "\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


FORMS = {
    **{
        f"{sep!r} {label}": text.replace(",", sep)
        for sep in (",", "\t", ";", "|", "::", " ", "   ", " , ", ", ")
        for label, text in (("with a header", CLEAN), ("without", BODY))
    },
    "aligned": each_line("  {0:>3} {1:<4} {2} "),
    "quoted": each_line('"{0}","{1}","{2}"', '"user","item","rating"'),
    "quoted and spaced": each_line(' "{0}" , "{1}" , {2}'),
    "quoted between spaces": each_line('"{0}" "{1}" {2}'),
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": ",,\n" + CLEAN.replace("\n", "\n,,\n") + " , ,\n,\n",
    "no-break spaces": each_line("{0}\xa0,\xa0{1},{2}\xa0"),
    "a title": "Ratings export\n\n" + CLEAN,
    "a padded title": "Ratings export,,\nMade on 2024-01-02,,\n,,\n" + CLEAN,
    "a title with commas": "Ratings by user, item, and day\n" + CLEAN,
    "a title over semicolons": "Export, March 2024\n" + CLEAN.replace(",", ";"),
    "comments": "# made by hand\n# of users, items, ratings and more, 2024\n" + CLEAN,
    "comments without a header": "# made by hand\n% 3 3\n" + BODY,
    "a commented header": "# " + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "odd sep line": "\ufeffsep=~\r\n" + CLEAN.replace(",", "~"),
    "trailing column": CLEAN.replace("\n", ",\n"),
    "trailing column in rows only": each_line("{0},{1},{2},", "user,item,rating"),
    "trailing column in the header only": "user,item,rating,\n" + BODY,
    "trailing column without a header": BODY.replace("\n", ",\n"),
    "leading column": each_line(",{0},{1},{2}"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas throughout": each_line("{0};{1};{2:.1f}").replace(".", ","),
    "decimal commas and spaces": each_line("{0} {1} {2:.2f}").replace(".", ","),
    "quoted decimal commas": each_line('{0},{1},"{2}"').replace(".", ","),
    "exponents": each_line("{0},{1},{2:+e}"),
    "joined files": CLEAN + "\ufeff" + CLEAN,
    "MovieLens": each_line("{0},{1},{2},964982703", "userId,movieId,rating,timestamp"),
    "Book-Crossing": each_line('"{0}";"{1}";"{2}"', '"User-ID";"ISBN";"Book-Rating"'),
    "RecBole": each_line("{0}\t{1}\t{2}", "user_id:token\titem_id:token\trating:float"),
    "another order": each_line("{2},x,{1},{0}", "WEIGHT,note,SKU,Customer ID"),
    "ids beside names": each_line("{0},9,{1},n,{2}", "user,order_id,product_id,product,stars"),
    "a pandas index": each_line("{at},{0},{1},{2}", ",user,item,rating"),
    "a pandas index read back": each_line("{at},{0},{1},{2}", "Unnamed: 0,user,thing,rating"),
    "reviews over several lines": each_line(
        '{0},{1},{2},"So ""good"",\n\nyes"', "user,item,rating,text"
    ),
    "unreadable times": each_line("{0},{1},{2},soon", "user,item,rating,date"),
    "pandas without names": each_line("{at},{0},{1},{2}", ",0,1,2"),
    "R write.csv": each_line('"{at}",{0},"{1}",{2}', '"","V1","V2","V3"'),
    "R write.table": '"user" "item" "rating"\n'
    + "".join(f'"{n}" {u} "{i}" {r}\n' for n, (u, i, r) in enumerate(ROWS, 1)),
    "Spark": each_line("{0},{1},{2}", "_c0,_c1,_c2"),
    "German": each_line("{0};{1};{2}", "Kundennummer;Artikelnummer;Bewertung"),
    "Markdown": each_line("| {0} | {1} | {2} |", "| user | item | rating |\n|---|---|---:|"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"export.csv": CLEAN, "__MACOSX/._export.csv": "x", "README.txt": "x"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(form):
    assert read(FORMS[form]) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        each_line("{0},{1}"),
        each_line("{0},{1},964982703", "user,item,timestamp"),
        each_line("{0},{1},2024-01-31"),
        each_line("{0},{1},3,9.99", "customer_id,sku,quantity,price"),
    ],
)
def test_files_without_ratings(text):
    assert read(text) == UNRATED


@pytest.mark.parametrize(
    ("text", "options", "fragment", "expected"),
    [
        (each_line("{0},{1},964982703"), {"time_col": 3}, "time_col=3", UNRATED),
        (
            each_line("{0},{1},x,{2}", "user,sku,item_id,rating"),
            {"item_col": "SKU"},
            "item_col",
            EXPECTED,
        ),
        ("who,what,stars\n" + BODY, {"user_col": 1, "item_col": "what"}, "user_col", EXPECTED),
        (each_line("x,y,{0},{1},{2}"), {"user_col": 3, "item_col": 4}, "item_col", EXPECTED),
        (each_line("{0},{1},red"), {"rating_col": "none"}, "rating_col='none'", UNRATED),
        (CLEAN.replace(",", "~"), {"sep": "~"}, "\\bsep\\b", EXPECTED),
        ("1 7\t4\n", {"sep": "space"}, "\\bsep\\b", {("1", "7"): 4}),
        (
            'u\t"Up\t1\nv\t12"\t1\nw\tx\t1\n',
            {"quotes": False},
            "quotes=False",
            dict.fromkeys([("u", '"Up'), ("v", '12"'), ("w", "x")], 1),
        ),
        (
            each_line("{at},{0},7,3"),
            {"user_col": 2, "item_col": 3, "rating_col": "none"},
            "user_col",
            {(u, "7"): 1 for u in "123"},
        ),
        ("user,amount\n1,5\n", {"item_col": 2}, "item_col", {("1", "5"): 1}),
        ("a;b|c\n", {"sep": "|"}, "\\bsep\\b", {("a;b", "c"): 1}),
        ("ann,book\n", {"has_header": False}, "has_header", {("ann", "book"): 1}),
        ("u;i;1,234\n", {"decimal": "point"}, "decimal", {("u", "i"): 1234}),
        ("u;i;1.234\n", {"decimal": "comma"}, "decimal", {("u", "i"): 1234}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, "encoding", EXPECTED),
        (CLEAN.encode("utf-16-le"), {"encoding": "utf-16-le"}, "encoding", EXPECTED),
        ("Zoë,thé\n".encode("cp1252"), {"encoding": "cp1252"}, "encoding", {("Zoë", "thé"): 1}),
    ],
)
def test_what_cannot_be_told_names_the_option_that_settles_it(text, options, fragment, expected):
    with pytest.raises(cfrec.DataError, match=rf"(?s)f\.csv.*{fragment}"):
        read(text)
    assert read(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#1001,tea\n#1002,jam\n", [("#1001", "tea"), ("#1002", "jam")]),
        ("Ann Lee,Big Data\nBo Li,Deep Sea\n", [("Ann Lee", "Big Data"), ("Bo Li", "Deep Sea")]),
        ("u\tHello, World, Again\n", [("u", "Hello, World, Again")]),
        ('u\t"Weird Al" Yankovic\nu\t12" Mix\n', [("u", '"Weird Al" Yankovic'), ("u", '12" Mix')]),
        ("u,a|b,1\nv,c|d,1\n", [("u", "a|b"), ("v", "c|d")]),
        ("u1,034545104X\nu2,7\n", [("u1", "034545104X"), ("u2", "7")]),
        ("ann,tea\nstudent,book\n", [("ann", "tea"), ("student", "book")]),
        ("ann,book\nbob,book\n", [("ann", "book"), ("bob", "book")]),
    ],
)
def test_data_is_not_mistaken_for_markup(text, expected):
    assert read(text) == dict.fromkeys(expected, 1)


def test_baskets_and_adjacency_lists():
    baskets = 'whole milk,tea\n\ntea\n"jam, red",tea,tea,,\nbread,jam,egg,ham\n'
    assert set(read(baskets, layout="baskets")) == {
        *[("1", "whole milk"), ("1", "tea"), ("2", "tea"), ("3", "jam, red"), ("3", "tea")],
        *(("4", item) for item in ("bread", "jam", "egg", "ham")),
    }
    assert read("Item1,Item2\na,b\na,\nc\n", layout="baskets") == UNRATED
    with pytest.raises(cfrec.DataError, match="layout='adjacency'"):
        read("basket,item\n1,a\n1,b\n", layout="baskets")
    for text in ("1 a b\n2 a\n4\n3  c \n", "user,item1,item2\n1,a,b\n2,a,\n3,c,\n"):
        assert read(text, layout="adjacency") == UNRATED
    for text in (baskets, "1 7 8 9\n2 7\n", "a,b,c\nd,e,f\n"):
        with pytest.raises(cfrec.DataError, match="layout='baskets'"):
            read(text)


@needs_linux
def test_standard_input_and_process_substitution():
    write("f.csv", CLEAN)
    expected = run("recommend", "--data", "f.csv", "--all-users").stdout
    for form in ("gzip", "zip"):
        assert run("recommend", "--data", "-", "--all-users", input=FORMS[form]).stdout == expected
    script = '"$@" recommend --data <(cat f.csv) --all-users'
    assert subprocess.check_output(["bash", "-c", script, "-", *CFREC]) == expected != b""


def random_file(rng):
    sep, has_header = rng.choice(",\t;|"), rng.random() < 0.7
    names = ["7", "007", "NA", "Zoë", "千尋", "a b", "x1", "x2", "x3"]
    if has_header:
        names += ['say "hi"', "a,b", "a;b", "a|b", "two\nlines"]
    expected = {(rng.choice(names), rng.choice(names)): rng.randint(-4, 10) / 2 for _ in range(60)}
    comma = sep != "," and rng.random() < 0.3
    rows = [[u, i, str(r).replace(".", "," if comma else ".")] for (u, i), r in expected.items()]
    if has_header:
        order = rng.sample(range(4), 4)
        header = [
            rng.choice(["user", "User ID", "customer_id"]),
            rng.choice(["sku", "movieId"]),
            "Rating",
        ]
        rows = [[[*row, "note"][at] for at in order] for row in [header, *rows]]
    for _ in range(rng.choice([0, 3])):
        rows.insert(rng.randrange(len(rows)), [""] * rng.choice([0, 3]))
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=sep, quoting=quoting, lineterminator="\n").writerows(rows)
    content = rng.choice(["", "\ufeff"]) + text.getvalue().replace(
        "\n", rng.choice(["\n", "\r\n", "\r"])
    )
    return rng.choice([bytes, bytes, gzip.compress, bz2.compress, lzma.compress])(
        content.encode()
    ), expected


@pytest.mark.parametrize("block_size", [200, 1 << 16])
def test_random_dialects_read_back(block_size, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_SIZE", block_size)
    for seed in range(150):
        content, expected = random_file(Random(seed))
        assert read(content) == expected, seed


def test_damaged_bytes_give_a_result_or_a_clean_error():
    refused = 0
    for seed in range(600):
        rng = Random(seed)
        sound = rng.choice([random_file(rng)[0], rng.choice(list(FORMS.values())), FORMS["zip"]])
        content = bytearray(sound.encode() if isinstance(sound, str) else sound)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content) + 1)
            junk = rng.choice([rng.randbytes(1), b'"', b"\n", b",", b"", b"1e999", b" "])
            content[at : at + rng.choice([0, 1, 5, 999])] = junk
        options = rng.choice(
            [{}, {}, {"skip_bad_lines": True}, {"layout": "adjacency"}, {"times": True}]
        )
        try:
            assert read(bytes(content), **options)
        except cfrec.DataError as error:
            assert "f.csv" in str(error)
            refused += 1
    assert 100 < refused < 580


def test_the_block_reader_agrees_with_the_csv_path(monkeypatch):
    def outcome(text, skip):
        try:
            return read(text, skip_bad_lines=skip)
        except cfrec.DataError as error:
            return str(error)

    # A short row and a long row have the right number of cells between them.
    texts = [CLEAN + "4,5\n6,7,8,9\n", *(form for form in FORMS.values() if isinstance(form, str))]
    for seed in range(100):
        rng = Random(seed)
        rows = [
            rng.choices(
                ["1", "2", " 3", "", '"4"'], [9, 9, 3, 1, 1], k=rng.choice([2, 3, 3, 3, 3, 4])
            )
            for _ in range(6)
        ]
        texts.append(as_csv(rows))
    quick = [outcome(text, skip) for text in texts for skip in (False, True)]
    assert "line 6: expected 3 fields but found 2" in quick[0]
    assert quick[1] == EXPECTED
    monkeypatch.setattr(Splitter, "_plain", lambda self, text: [])
    monkeypatch.setattr(Splitter, "_quoted", lambda self, text: [])
    assert [outcome(text, skip) for text in texts for skip in (False, True)] == quick


def test_a_long_quoted_cell_is_read_and_the_limit_of_csv_stays():
    limit = csv.field_size_limit(1000)
    try:
        review = "so, " * 50_000
        data = cfrec.load(write("f.csv", f'user,item,review\nb,y,no\na,x,"{review}\nso"\n'))
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(limit)
    assert contents(data) == {("a", "x"): 1, ("b", "y"): 1}
