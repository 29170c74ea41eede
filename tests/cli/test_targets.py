"""Outputs that would be lost, or would destroy or misname something, are refused first."""

import os
from pathlib import Path

import pytest

from helpers import T, needs_linux, run, write

# The data is missing, so each refusal has come before the reading.
COMMANDS = ["recommend --user A", "similar --user A", "stats", "evaluate", "fit", "tune"]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("target", "why", "status"),
    [
        ("locked", "read-only", 1),
        ("link", "read-only", 1),
        ("newdir/", "a folder", 1),
        ("newdir/.", "a folder", 1),
        ("newdir/out", "missing", 1),
        ("locked/out", "Not a directory", 1),
        ("site.db", "real .db", 2),
        ("out.csv.GZ", "real .gz", 2),
        ("out.html", "real .html", 2),
    ],
)
def test_a_bad_target_is_refused_before_the_work(cfrec, command, target, why, status):
    os.chmod(write("locked", "old"), 0o444)
    os.symlink("locked", "link")
    cfrec.error(f"{command} --data absent.csv -o {target}", target, why, status=status)
    assert (sorted(os.listdir()), Path("locked").read_text()) == (["link", "locked"], "old")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("recommend --user 0 --format csv -o", "site.sqlite"),
        ("recommend --user 0 --format tsv -o", "book.xlsx"),
        ("recommend --user 0 -o", "shop.cfrec"),
        ("fit -o", "model.json"),
        ("evaluate --report", "report.pdf"),
    ],
)
def test_an_extension_must_be_true(cfrec, line, name):
    write(name, "old")
    cfrec.error(f"{line} {name} --demo", name, "would not be a real", status=2)
    assert Path(name).read_text() == "old"


@pytest.mark.parametrize("other", ["r", "./r", "here/r", "link"])
def test_two_outputs_cannot_share_a_file(cfrec, other):
    os.symlink(".", "here")
    os.symlink("r", "link")
    cfrec.error(f"evaluate --data absent.csv --report r -o {other}", other, "also", status=2)
    assert not os.path.exists("r")


@needs_linux
def test_redirected_output_counts_as_a_target():
    write("ratings.csv", T)
    for line, name in (("evaluate --report r.html", "r.html"), ("stats", "ratings.csv")):
        with open(name, "ab") as file:
            result = run(*line.split(), stdout=file)
        assert (result.returncode, b"Standard output is" in result.stderr) == (2, True)
    assert Path("ratings.csv").read_text() == T
    assert run("evaluate", "--demo", "--report", os.devnull, "-o", os.devnull).returncode == 0
