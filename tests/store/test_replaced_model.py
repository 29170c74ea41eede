"""A model file that is written over, or renamed over, while it is in use."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from cfrec import DataError, open_model, recommend_many
from helpers import CFREC, as_csv, needs_linux, random_rows, write

pytestmark = needs_linux


def copy(name):
    write("live", Path(name).read_bytes())


def rename(name):
    os.replace(write("next", Path(name).read_bytes()), "live")


@pytest.fixture
def large(cfrec):
    for seed, name in enumerate(("old", "new")):
        write("ratings.csv", as_csv(random_rows(seed, 600, 300, 12_000)))
        cfrec(f"fit --jobs 1 -o {name}")
    write("empty", "")
    copy("old")


@pytest.mark.parametrize("other", ["new", "empty"])
def test_a_python_program_gets_the_old_answer_or_an_error(large, other):
    expected = list(recommend_many(open_model("old")))
    renamed = open_model("live")
    rename(other)
    rename("old")
    lazy, whole = open_model("live"), open_model("live", lazy=False)
    first = lazy.recommend("0")
    copy(other)
    assert list(recommend_many(renamed)) == list(recommend_many(whole)) == expected
    assert lazy.recommend("0") == first
    for jobs in (1, 2):
        with pytest.raises(DataError, match="written over"):
            list(recommend_many(lazy, jobs=jobs))


@pytest.mark.parametrize("other", ["new", "empty"])
def test_a_batch_with_workers_finishes_on_the_old_model(cfrec, large, other):
    line = "recommend --all-users --n 100 --model"
    with subprocess.Popen([*CFREC, *line.split(), "live", "--jobs", "2"], stdout=-1) as process:
        start = process.stdout.read(1)
        copy(other)
        output = start + process.stdout.read()
    assert (process.returncode, output.decode()) == (0, cfrec(f"{line} old --jobs 1").stdout)


@contextmanager
def coprocess(*options, **more):
    line = "recommend --model live --users-from - --n 1"
    pipes = {"stdin": -1, "stdout": -1, "stderr": -1, "text": True, "bufsize": 1}
    with subprocess.Popen([*CFREC, *line.split(), *options], **pipes, **more) as process:

        def ask(user):
            print(user, file=process.stdin)
            return process.stdout.readline().rstrip("\n").split("\t")[2::3]  # item and title

        process.stdout.readline()
        yield ask, process


@pytest.fixture
def small(cfrec):
    for name, rows in {
        "old": "A,a\nB,a\nB,banned\nB,x\n",
        "new": 'A,0\nA,1\nB,1\nB,banned\nB,y\n"A,B",1\n',
    }.items():
        write("names.csv", f"item,title\nx,{name} x\ny,{name} y\n")
        write("ratings.csv", "user,item\n" + rows)
        cfrec(f"fit --catalog names.csv --k {9 if name == 'old' else 5} -o {name}")
    copy("old")


@pytest.mark.parametrize("replace", [copy, rename])
def test_a_coprocess_takes_up_a_new_model_with_its_filters_and_titles(small, replace):
    reader, writer = os.pipe()  # a list that can be read only once
    os.write(writer, b"banned\n0\n")
    os.close(writer)
    with coprocess("--exclude-from", f"/dev/fd/{reader}", pass_fds=[reader]) as (ask, process):
        assert ask("A") == ["x", "old x"]
        replace("new")
        assert ask("A,B") == ask("A") == ["y", "new y"]
        replace("old")
        assert ask("A") == ["x", "old x"]
        assert process.communicate()[1].count("Now answering from the new live") == 2
    os.close(reader)
    assert process.returncode == 0


def test_a_coprocess_keeps_its_model_until_the_new_one_is_whole(small):
    old, new = Path("old").read_bytes(), Path("new").read_bytes()
    with coprocess("--exclude", "banned") as (ask, process):
        for content in (b"", new[:-100], new[:-100] + old[-100:]):
            write("live", content)
            assert ask("A") == ["x", "old x"]
        os.unlink("live")
        assert ask("A") == ["x", "old x"]
        copy("new")
        assert ask("A") == ["y", "new y"]
        assert "Still answering from the earlier model" in process.communicate()[1]


def test_a_coprocess_passes_over_a_model_that_contradicts_its_options(small):
    with coprocess("--exclude", "banned", "--k", "9") as (ask, process):
        rename("new")
        assert ask("A") == ["x", "old x"]
        assert "--k contradicts live" in process.communicate()[1]
