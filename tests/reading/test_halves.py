"""A second process for a file's second half changes nothing but the time."""

import os
import sys

import pytest

import cfrec as api
from cfrec import machine
from cfrec.reading import halves, log, shortcut, streams
from helpers import as_csv, contents, write
from odd_files import outcome, random_case

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),  # of the test runner's threads
]
ROWS = [(f"u{row // 10}", f"i{row}", "2") for row in range(400)]


@pytest.fixture
def taken(monkeypatch):
    """A mark for each half that is taken from a second process."""
    marks, add = [], halves.SecondHalf._add
    monkeypatch.setenv("CFREC_ENGINE", "python")
    monkeypatch.setattr(streams, "BLOCK_SIZE", 200)
    monkeypatch.setattr(log, "_LONG_RUN", 3)
    monkeypatch.setattr(shortcut, "_WORTH_A_PROCESS", 1000)
    monkeypatch.setattr(machine.threading, "active_count", lambda: 1)
    monkeypatch.setattr(machine, "usable_cores", lambda: 2)
    monkeypatch.setattr(machine, "may_fork_unasked", True)
    monkeypatch.setattr(halves.SecondHalf, "_add", lambda *given: marks.append(add(*given)))
    return marks


def test_random_files(taken):
    for seed in range(150):
        case = random_case(seed)
        machine.may_fork_unasked = False
        expected = outcome(*case)
        machine.may_fork_unasked = True
        assert outcome(*case) == expected, seed
    assert len(taken) > 40


def test_a_cell_of_many_lines_may_lie_across_the_middle(taken):
    lines = "".join(f"x{row},y,1\n" for row in range(100))
    for at in range(180, 240, 10):
        rows = [*ROWS[:at], ("ann", f'"{lines}x,y"', "2"), *ROWS[at:]]
        data = api.load(write("log.csv", as_csv(rows)), quotes=True)
        assert contents(data).keys() == {(user, item.strip('"')) for user, item, _ in rows}
    assert len(taken) < 3
    taken.clear()
    rows = [("ann", f'"{lines[:400]}x,y"', "2"), *ROWS]
    assert len(api.load(write("log.csv", as_csv(rows)), quotes=True).interactions) == len(rows)
    assert taken


def test_either_half_may_show_what_the_other_half_s_decimal_mark_is(taken):
    for doubtful, sure in ((10, 390), (390, 10)):
        ratings = {doubtful: "1,250", sure: "2,5"}
        lines = (f"{user};{item};{ratings.get(at, 2)}\n" for at, (user, item, _) in enumerate(ROWS))
        text = "user;item;rating\n" + "".join(lines)
        assert contents(api.load(write("log.csv", text)))[ROWS[doubtful][:2]] == 1.25
        with pytest.raises(api.DataError, match="may mark decimals or thousands"):
            api.load(write("log.csv", text.replace("2,5", "2")))
    assert len(taken) == 4


def test_a_file_that_is_replaced_meanwhile_is_read_as_it_was(taken, monkeypatch):
    def replacing(work, aside=halves.aside):
        os.replace(write("new.csv", as_csv([(u, i, "5") for u, i, _ in ROWS])), "log.csv")
        return aside(work)

    monkeypatch.setattr(halves, "aside", replacing)
    assert set(contents(api.load(write("log.csv", as_csv(ROWS)))).values()) == {2}


@pytest.mark.parametrize("fault", ["pipe", "fork", "death"])
def test_the_first_process_reads_on_if_there_is_no_second(taken, monkeypatch, fault):
    def refuse():
        raise BlockingIOError

    if fault != "death":
        monkeypatch.setattr(os, fault, refuse)
    monkeypatch.setattr(halves.SecondHalf, "_rows", lambda *_: os.kill(os.getpid(), 9))
    assert len(contents(api.load(write("log.csv", as_csv(ROWS))))) == len(ROWS)


def test_an_error_leaves_no_process(taken, monkeypatch):
    children, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    with pytest.raises(api.DataError, match="line 212"):
        api.load(write("log.csv", as_csv([*ROWS[:210], ("ann", "tea", "five"), *ROWS])))
    with pytest.raises(ProcessLookupError):
        os.kill(*children, 0)


def test_only_the_command_line_forks_and_not_with_one_job(taken, cfrec):
    write("log.csv", as_csv(ROWS))
    machine.may_fork_unasked = False
    api.load("log.csv")
    cfrec("recommend --data log.csv --user u1 --jobs 1")
    assert not taken
    cfrec("recommend --data log.csv --user u1")
    assert taken
