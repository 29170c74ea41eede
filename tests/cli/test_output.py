import csv
import io
import json
import os
import select
import stat
import struct
import subprocess
import threading
from pathlib import Path

import pytest

from cfrec.cli.table import Style, display_width, render_table
from helpers import CFREC, T, as_csv, needs_linux, random_rows, run, write

AWKWARD = [
    "=1+1",
    "+SUM(A1)",
    "@a|b",
    "-Ab3x",
    "@ann",
    "a\tb",
    "a\nb",
    "a\\b",
    'q"q',
    "x,y",
    "5%s",
    "\x1b[2J",
]


@pytest.fixture
def awkward():
    with open("ratings.csv", "w", newline="") as file:
        csv.writer(file).writerows([("user", "item"), ("me", "own"), *(("x", i) for i in AWKWARD)])
    return "recommend --user me --algo popular --n 99"


def test_the_default_off_a_terminal_is_tsv_with_twelve_digits(cfrec):
    row = "0\t1\tMapReduce\t0.566946709514\tusercf\n"
    assert (
        cfrec("recommend --demo --user 0 --n 1").stdout == "user\trank\titem\tscore\tsource\n" + row
    )
    assert cfrec("recommend --demo --user 0 --n 1 --no-header").stdout == row


@pytest.mark.parametrize(
    ("line", "columns"),
    [
        ("similar --item R", "item rank neighbour similarity"),
        ("similar --user 0", "user rank neighbour similarity"),
        ("explain --user 0 --item NoSQL", "user item because similarity rating contribution"),
        ("evaluate", "algo k precision recall ndcg map mrr hit_rate coverage"),
        ("stats", "users items interactions"),
    ],
)
def test_columns(cfrec, line, columns):
    assert cfrec(f"{line} --demo").stdout.replace("\t", " ").startswith(columns)


def test_json_is_exact(cfrec, awkward):
    rows = cfrec.rows(awkward)
    assert [row["item"] for row in rows] == sorted(AWKWARD)
    assert list(map(json.loads, cfrec(awkward + " --format jsonl").stdout.splitlines())) == rows


def test_tsv_escapes_tabs_newlines_and_backslashes(cfrec, awkward):
    cells = {line.split("\t")[2] for line in cfrec(awkward).stdout.splitlines()}
    assert {r"a\tb", r"a\nb", r"a\\b", "=1+1", "5%s"} < cells


def test_csv_defuses_formulas_only(cfrec, awkward):
    rows = csv.DictReader(io.StringIO(cfrec(awkward + " --format csv").stdout))
    assert {row["item"] for row in rows} == {*("'" + cell for cell in AWKWARD[:3]), *AWKWARD[3:]}


def test_tables_and_errors_show_no_control_characters(cfrec, awkward):
    assert cfrec(awkward + " --format table").stdout.replace("\n", "").isprintable()
    assert "\x1b" not in cfrec.error("recommend --user '\x1b[2J'") + cfrec.error(
        "stats --data '\x1b'"
    )


def test_a_table_aligns_wide_and_combining_characters():
    rows = [("千と千尋", 1.5), ("Ame\N{COMBINING ACUTE ACCENT}lie", 2.25), ("Up", 10.0)]
    lines = render_table(["item", "score"], rows, Style(None, "utf-8", False, True)).splitlines()
    assert lines[2:] == [
        "千と千尋   1.5000",
        "Ame\N{COMBINING ACUTE ACCENT}lie     2.2500",
        "Up        10.0000",
    ]


def test_a_narrow_table_clips_titles_and_stacks_columns():
    style = Style(40, "ascii", False, True)
    text = render_table(["user", "rank", "title"], [("u", 1, "long " * 30)], style)
    wide = render_table(list("abcdefgh"), [("x", "y", *[0.5] * 6)], style)
    assert max(map(display_width, (text + wide).splitlines())) <= 40
    assert text.endswith("~\n")
    assert wide.count("0.5000") == 6


@pytest.mark.parametrize(
    ("name", "start"),
    [("o.csv", "user,"), ("o.JSON", "[\n"), ("o.jsonl", "{"), ("o.txt", "user\t")],
)
def test_the_extension_picks_the_format(cfrec, name, start):
    assert cfrec(f"recommend --demo --user 0 -o {name}").stdout == ""
    assert Path(name).read_text().startswith(start)


def test_a_bad_row_leaves_the_old_file(cfrec):
    write("bad.csv", "user,item,rating\nA,a,4\nA,b,four\n")
    write("out.csv", "old")
    cfrec.error("recommend --data bad.csv --user A -o out.csv", "bad.csv", "line 3", "'four'")
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["bad.csv", "out.csv"]


@pytest.mark.parametrize("command", ["recommend --user A", "fit", "evaluate", "stats"])
def test_no_input_is_replaced_under_any_name(cfrec, command):
    write("ratings.csv", T)
    write("movies.csv", "movieId,title\na,Up\n")
    os.link("ratings.csv", "alias.csv")
    for target in ("alias.csv", "./movies.csv"):
        cfrec.error(f"{command} -o {target}", "input", status=2)
    assert Path("ratings.csv").read_text() == T


@pytest.mark.parametrize("command", ["recommend --demo --user 0", "fit --demo"])
def test_a_symlink_and_its_targets_permissions_survive(cfrec, command):
    os.chmod(write("target", "old"), 0o640)
    os.symlink("target", "link")
    cfrec(f"{command} -o link")
    assert os.path.islink("link")
    assert stat.S_IMODE(os.stat("target").st_mode) == 0o640
    assert os.path.getsize("target") > 100


@needs_linux
@pytest.mark.parametrize("command", ["recommend --demo --user 0", "fit --demo"])
def test_a_named_pipe_and_dev_stdout_are_written_in_place(cfrec, command):
    cfrec(f"{command} -o plain")
    expected, received = Path("plain").read_bytes(), []
    os.mkfifo("pipe")
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_bytes()))
    reader.start()
    cfrec(f"{command} -o pipe")
    reader.join()
    assert received == [expected]
    with open(write("log", "earlier\n"), "ab") as log:
        run(*command.split(), "-o", "/dev/stdout", stdout=log)
    assert Path("log").read_bytes() == b"earlier\n" + expected


@needs_linux
@pytest.mark.parametrize("command", ["recommend --all-users", "fit"])
def test_a_full_disk_leaves_the_old_file(command):
    import resource

    write("ratings.csv", as_csv(random_rows(1)))
    write("out", "old")

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = run(
        *command.split(), "-o", "out", preexec_fn=fill_up, env={"PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert (result.returncode, result.stderr[:23]) == (1, b"Error: Cannot write out")
    assert Path("out").read_text() == "old"
    assert sorted(os.listdir()) == ["out", "ratings.csv"]


@needs_linux
def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "wb") as full:
        result = run("recommend", "--demo", "--user", "0", stdout=full)
    assert result.returncode == 1
    assert result.stderr.startswith(b"Error: Cannot write to standard output")
    assert result.stderr.count(b"\n") == 1


def on_a_terminal(args, columns=80, **env):
    import fcntl
    import pty
    import termios

    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    base = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run(
        args, stdout=theirs, stderr=theirs, env=base | {"TERM": "xterm"} | env, check=True
    )
    shown = b""
    while select.select([ours], [], [], 0.1)[0]:
        shown += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


@needs_linux
def test_a_terminal_gets_a_table_in_colour_unless_told_otherwise():
    args = [*CFREC, "recommend", "--demo", "--user", "0", "--n", "1"]
    assert "\x1b[1muser  rank" in on_a_terminal(args)
    plain = on_a_terminal(args, NO_COLOR="1", PYTHONIOENCODING="ascii")
    assert plain.splitlines()[1:] == [
        "----  ----  ---------  ------  ------",
        "0        1  MapReduce  0.5669  usercf",
    ]


@needs_linux
def test_progress_bars_show_only_on_a_terminal():
    script = "from cfrec.cli import main, terminal; terminal._PATIENCE = 0; main()"
    args = [CFREC[0], "-c", script, "recommend", "--demo", "--all-users", "-o", "out.tsv"]
    assert "Recommending:" in on_a_terminal(args)
    assert on_a_terminal([*args, "--quiet"]) == ""
    assert b"Recommending" not in subprocess.run(args, capture_output=True, check=True).stderr
