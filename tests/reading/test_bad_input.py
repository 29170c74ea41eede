import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import pytest

from cfrec.reading import log, streams
from helpers import as_csv, both_engines, random_rows, write

pytestmark = both_engines

GOOD = "user,item,rating\nA,a,4\n"


@pytest.mark.parametrize(
    ("row", "fragment"),
    [
        (",b,4", "user id is missing"),
        ("B, ,4", "item id is missing"),
        ("B,b,", "rating is empty"),
        ("B,b,four", "'four'"),
        ("B,b,nan", "'nan'"),
        ("B,b,-inf", "'-inf'"),
        ("B,b,1e999", "'1e999'"),
        ("B,b,1_0", "'1_0'"),
        ("B,b", "found 2 in 'B,b'"),
        ("B,b,4,5", "found 4"),
        ('B,"b,4', "quote is not closed"),
        (f"B,{'b' * 2001},4", "limit of 2000"),
    ],
)
def test_a_bad_row_stops_the_run_or_is_skipped_and_counted(cfrec, row, fragment):
    write("r.csv", f"{GOOD}{row}\nC,c,1\n")
    cfrec.error("stats --data r.csv", "r.csv, line 3", fragment, "--skip-bad-lines")
    result = cfrec("stats --data r.csv --skip-bad-lines --no-header --quiet")
    assert result.stdout.startswith("2\t2\t2\t")
    assert "Skipped 1 bad line" in result.stderr


def test_line_numbers_hold_across_blocks_titles_and_quoted_newlines(cfrec, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_SIZE", 64)
    write("r.csv", "Title\n\n" + GOOD + 'B,"x\ny",1\n\n' * 50 + "C,c,1\n" * 50 + "D,d,?\nE\n")
    cfrec.error("stats --data r.csv", "line 205", "'?'")


@pytest.mark.parametrize(
    ("content", "fragment"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        ("user,item,rating\n", "a header but no rows"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save As"),
        ('[{"user": "A", "item": "a"}]\n', "JSON"),
        (b"r.csv".ljust(257, b"\0") + b"ustar", "tar archive"),
        ("user,item\nA,a\nitem,user\nb,B\n", "line 3: the header comes again"),
        ("user,item\nA,a\n# by Bo, 2024\n", "line 3"),
        ("user,item,rating\nA,a,4,5\nB,a,3,5\n", "line 2: expected 3"),
        (b"A,caf\xe9\n", "--encoding"),
    ],
)
def test_files_that_hold_no_ratings(cfrec, content, fragment):
    cfrec.error(f"stats --data {write('r.csv', content)}", "r.csv", fragment)


def test_a_spreadsheet_is_named_whatever_its_extension(cfrec):
    for name in ("r.xlsx", "r.csv", "r.zip"):
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("xl/workbook.xml", "<x/>")
        cfrec.error(f"stats --data {name}", name, "xlsx")


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zipfile])
def test_a_truncated_archive(cfrec, module):
    text = as_csv(random_rows(1, rows=3000))
    if module is zipfile:
        with zipfile.ZipFile("r", "w") as archive:
            archive.writestr("r.csv", text)
    else:
        write("r", module.compress(text.encode()))
    write("r", Path("r").read_bytes()[:-30])
    cfrec.error("stats --data r --skip-bad-lines", "truncated")


def test_an_endless_line_is_refused_at_the_limit(cfrec):
    write("r.gz", gzip.compress(b"x" * 10**7) * 2000)  # 20 GB when unpacked
    cfrec.error("stats --data r.gz", "16,000,000 characters")


def test_too_many_rows_or_columns(cfrec, monkeypatch):
    cfrec.error("stats --data " + write("wide.csv", "1," * 20_000), "10,000 columns")
    monkeypatch.setattr(log, "MAX_ROWS", 10)
    cfrec.error("stats --data " + write("long.csv", as_csv(random_rows(1))), "limit of 10 rows")
