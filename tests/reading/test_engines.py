"""Both engines give the same Dataset, notes and errors, whatever the file."""

import threading
from array import array
from random import Random

import pytest

import cfrec
from cfrec.data import arrays, bulk
from cfrec.jit import choice
from cfrec.reading import log, streams
from cfrec.reading.compiled import grouping, intake, spellings
from cfrec.reading.records import Splitter
from helpers import as_csv, both_engines, contents, needs_numba, write
from odd_files import IDS, outcome, packed, random_case


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_SIZE", 300)
    monkeypatch.setattr(intake, "BLOCKS_A_BATCH", 3)
    monkeypatch.setattr(intake, "MOST_REMEMBERED", 5)
    monkeypatch.setattr(log, "MOST_REMEMBERED", 5)
    for module in (arrays, grouping):
        monkeypatch.setattr(module, "AT_A_CALL", 16)
    for module in (spellings, grouping):
        monkeypatch.setattr(module, "AT_ONCE", 7)


@needs_numba
def test_random_files(small_steps, monkeypatch):
    results = 0
    for seed in range(250):
        paths, options = random_case(seed)
        monkeypatch.setenv("CFREC_ENGINE", "python")
        expected = outcome(paths, options)
        monkeypatch.setenv("CFREC_ENGINE", "compiled")
        assert outcome(paths, options) == expected, seed
        results += not isinstance(expected, str)
    assert 100 < results < 240


@needs_numba
@pytest.mark.parametrize(
    "line",
    [
        "{},{},4\n",
        "{}\t{}\t4\r\n",
        "{}::{}::4\n",
        "{} {} 4\n",
        "{},{},4,\n",
        '"{}","{}, ""b""","4"\n',
    ],
)
def test_plain_lines_never_reach_the_interpreter(line, monkeypatch):
    rng, threads = Random(0), threading.active_count()
    ids = [str(rng.randrange(10 ** rng.randint(1, 22))) for _ in range(40_000)]
    rows = [(rng.choice(["", "customer-"]) + name, rng.choice(ids)) for name in ids]
    path = write("f.csv", "".join(line.format(*row) for row in rows))
    options = {"has_header": False, "user_col": "1", "item_col": "2", "rating_col": "3"}
    monkeypatch.setenv("CFREC_ENGINE", "python")
    expected = packed(cfrec.load(path, **options))
    monkeypatch.setenv("CFREC_ENGINE", "compiled")
    monkeypatch.delattr(log.Log, "add")
    monkeypatch.delattr(arrays.Ids.__base__, "of")
    assert packed(cfrec.load(path, **options)) == expected
    assert threading.active_count() == threads


@needs_numba
def test_a_stream_changes_engine_midway(small_steps, monkeypatch):
    rows = [(n % 17, f"i{n % 29}", n % 5) for n in range(400)]
    path = write("f.csv", as_csv(rows))
    monkeypatch.setenv("CFREC_ENGINE", "compiled")
    assert choice.compiles(0)
    answers, split = iter([False] * 3), []
    plain = Splitter._plain
    monkeypatch.setattr(Splitter, "_plain", lambda *given: split.append(1) or plain(*given))
    monkeypatch.setattr(choice, "compiles", lambda _: next(answers, True))
    monkeypatch.setattr("cfrec.reading.shortcut.expected_size", lambda _: 0)
    assert contents(cfrec.load(path)) == {(str(user), item): value for user, item, value in rows}
    assert len(split) == 3


@both_engines
@pytest.mark.parametrize("user", ["--- x", "# 7", "% off"])
def test_a_user_who_looks_like_a_comment_costs_no_rows(user):
    path = write("f.csv", f"item,user\na,A\nb,{user}\nc,B\n")
    assert set(contents(cfrec.load(path))) == {("A", "a"), (user, "b"), ("B", "c")}


@both_engines
def test_a_bad_line_is_named_before_later_damage(small_steps):
    rows = "A,a,4\n" * 60
    with pytest.raises(cfrec.DataError, match="line 62: the rating"):
        cfrec.load(write("f.csv", f"user,item,rating\n{rows}B,b,x\n{rows}\0"))


@needs_numba
@pytest.mark.parametrize("layout", ["baskets", "adjacency"])
def test_lists_of_items(layout, small_steps, monkeypatch):
    for seed, name in enumerate(IDS[:-1]):
        rng = Random(seed)
        lines = (
            [f"u{user}"] * (layout == "adjacency")
            + [name(rng.randrange(60)) for _ in range(rng.randint(1, 9))]
            for user in range(80)
        )
        path = write("f.csv", "".join(",".join(line) + "\n" for line in lines))
        monkeypatch.setenv("CFREC_ENGINE", "python")
        expected = packed(cfrec.load(path, layout=layout))
        monkeypatch.setenv("CFREC_ENGINE", "compiled")
        assert packed(cfrec.load(path, layout=layout)) == expected, seed


@needs_numba
def test_parts_that_do_not_fit_are_refused_before_they_are_followed(monkeypatch):
    monkeypatch.setenv("CFREC_ENGINE", "compiled")
    indexes, past_the_end = array("I", [0, 9]), array("Q", [0, 1, 99])
    for misuse in (
        lambda: bulk.mapped([5, 6], indexes),
        lambda: bulk.distinct(indexes, 9),
        lambda: bulk.placed(indexes, indexes, 9),
        lambda: bulk.flagged(indexes, b"\1\1\1"),
        lambda: bulk.flagged_rows(arrays.Rows(past_the_end, indexes), b"\1\1"),
        lambda: arrays.Texts(past_the_end, b"ab").subset([1]),
        lambda: arrays.Texts(past_the_end, b"ab").subset([2]),
    ):
        with pytest.raises(cfrec.DataError, match="damaged"):
            misuse()
