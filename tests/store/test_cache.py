import os
import stat
import subprocess
import time
from pathlib import Path

import pytest

from cfrec import Recommender, load
from cfrec.kernels.python.search import Search
from cfrec.models import registry
from cfrec.reading import joining
from cfrec.store import cache
from helpers import ALGOS, CFREC, as_csv, random_rows, with_times, write

OLD = "user,item,rating\nA,a,1\nB,a,1\nB,b,4\n"
NEW = OLD.replace("4", "5")
QUERY = "recommend --user A"


@pytest.fixture(autouse=True)
def cache_small_files(own_folder, monkeypatch):
    monkeypatch.setattr(cache, "SMALLEST_INPUT", 0)
    write("ratings.csv", OLD)


@pytest.fixture(params=["just written", "settled"])
def age(request, monkeypatch):
    if request.param == "settled":
        monkeypatch.setattr(cache, "_SETTLING_NS", -(10**9))


@pytest.fixture
def parses(monkeypatch):
    calls, read_file = [], joining.read_files
    monkeypatch.setattr(joining, "read_files", lambda *args: calls.append(1) or read_file(*args))
    return calls


def fresh(cfrec, line=QUERY):
    found = cfrec(line).stdout
    assert found == cfrec(line + " --no-cache").stdout
    return found


@pytest.mark.parametrize("algo", ALGOS)
def test_a_second_query_neither_parses_nor_searches_nor_trains(
    cfrec, age, parses, algo, monkeypatch
):
    write("ratings.csv", as_csv(with_times(random_rows(1)), "user,item,rating,time"))
    line = f"recommend --user 20 --algo {algo} --min-rating 2"
    first = cfrec(line).stdout
    with monkeypatch.context() as patch:
        patch.delattr(Search, "_row")
        if not (model := registry.model_class(algo)).fits_in_parts:
            patch.setattr(model, "fit", None)
        assert cfrec(line).stdout == first
    assert len(parses) == 1
    for more in ("--user 0", "--k 2", "--user 0 --user 1", "--binary"):
        fresh(cfrec, f"{line} {more}")


def test_a_rewrite_of_the_same_size_with_its_mtime_restored(cfrec, age):
    before, status = fresh(cfrec), os.stat("ratings.csv")
    while os.stat("ratings.csv").st_ctime_ns == status.st_ctime_ns:
        write("ratings.csv", NEW)
    os.utime("ratings.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fresh(cfrec) != before
    assert len(cache.entries()) == 2  # the old version's entries are gone


@pytest.mark.parametrize("settles_between", [False, True])
def test_a_rewrite_within_one_clock_tick(cfrec, monkeypatch, settles_between):
    monkeypatch.setattr(cache, "stamp", lambda status: ())
    before = fresh(cfrec)
    write("ratings.csv", NEW)
    if settles_between:
        monkeypatch.setattr(cache, "_SETTLING_NS", -(10**9))
    assert fresh(cfrec) != before


def test_the_content_is_compared_only_until_the_file_has_settled(cfrec, monkeypatch, parses):
    first = cfrec(QUERY).stdout
    monkeypatch.setattr(cache, "_SETTLING_NS", -(10**9))
    assert cfrec(QUERY).stdout == first
    monkeypatch.delattr(cache._Inputs, "_content_digest")
    assert cfrec(QUERY).stdout == first
    assert len(parses) == 1


def test_a_file_that_changes_while_it_is_read_is_not_cached(cfrec, age, monkeypatch):
    read_file = joining.read_files
    with monkeypatch.context() as patch:
        patch.setattr(
            joining, "read_files", lambda *a: (read_file(*a), write("ratings.csv", NEW + "\n"))[0]
        )
        before = cfrec(QUERY).stdout
    assert not cache.entries()
    assert fresh(cfrec) != before


def test_reading_options_and_titles_count(cfrec, age):
    outputs = {fresh(cfrec), fresh(cfrec, QUERY + " --rating-col none")}
    for title in ("Up", "Heat"):
        write("movies.csv", f"movieId,title\nb,{title}\n")
        outputs.add(fresh(cfrec))
    assert len(outputs) == 4


def test_skipped_lines_are_reported_from_the_cache_too(cfrec):
    write("ratings.csv", OLD + "C,c,x\n")
    for _ in range(2):
        assert "Skipped 1 bad line" in cfrec(QUERY + " --skip-bad-lines").stderr
    cfrec.error(QUERY, "line 5")


def test_a_damaged_cache_changes_no_result(cfrec, age):
    expected = fresh(cfrec)
    for path in list(cache.entries()):
        content = Path(path).read_bytes()
        for at in range(0, len(content), 37):
            write(path, content[:at] + bytes([content[at] ^ 255]) + content[at + 1 :])
            assert cfrec(QUERY).stdout == expected
        assert cfrec("recommend --all-users").stdout.startswith(expected)
        write(path, content[:-9])
        assert cfrec(QUERY).stdout == expected


def test_a_cache_that_cannot_be_written_changes_no_result(cfrec, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(cache.archive, "write", full)
    assert "b" in fresh(cfrec)
    assert os.listdir("cache") == []
    monkeypatch.setenv("CFREC_CACHE_DIR", "ratings.csv/cache")
    assert "b" in fresh(cfrec)


def test_the_cache_is_private_bounded_and_clears_only_its_own(cfrec, monkeypatch):
    cfrec(QUERY + " --no-cache")
    assert not os.path.exists("cache")
    monkeypatch.setattr(cache, "limit_bytes", lambda: 20_000)
    for number in range(8):
        cfrec(f"stats --data {write(f'{number}.csv', as_csv(random_rows(number)))}")
    sizes = [status.st_size for status in cache.entries().values()]
    assert 1 < len(sizes) < 8
    assert sum(sizes) <= 20_000
    assert [stat.S_IMODE(os.stat(p).st_mode) & 0o077 for p in ("cache", *cache.entries())] == [
        0
    ] * (len(sizes) + 1)
    write("cache/notes.txt", "mine")
    assert f"entries  {len(sizes)}" in cfrec("cache info").stdout
    cfrec("cache clear")
    assert os.listdir("cache") == ["notes.txt"]


def remembers(name):
    return any(name.encode() in path.read_bytes() for path in Path("cache").iterdir())


@pytest.mark.parametrize(
    "next_run",
    ["stats --demo", "stats --data small.csv", "stats --data absent.csv", "cache info"],
)
@pytest.mark.parametrize("changed", ["edited", "deleted", "titles"])
def test_a_changed_source_is_forgotten_at_any_next_run(cfrec, age, monkeypatch, changed, next_run):
    write("ratings.csv", OLD + "erased,a,1\n")
    write("movies.csv", "movieId,title\nb,Up\n")
    os.mkdir("other")
    cfrec(QUERY)
    cfrec(f"stats --data {write('other/kept.csv', OLD + 'kept,a,1')}")
    assert remembers("erased")
    if changed == "edited":
        write("ratings.csv", OLD)
    else:
        os.unlink("ratings.csv" if changed == "deleted" else "movies.csv")
    monkeypatch.setattr(cache, "SMALLEST_INPUT", 10**6)
    write("small.csv", OLD)
    cfrec(next_run, status=int("absent" in next_run))
    assert (remembers("erased"), remembers("kept"), len(cache.entries())) == (False, True, 1)


def test_a_long_run_does_not_bring_an_old_source_back():
    model = Recommender(load("ratings.csv", cache=True))
    os.unlink("ratings.csv")
    cache.sweep()
    assert model.recommend("A")
    assert not cache.entries()


def test_entries_expire_unless_they_are_used(cfrec):
    cfrec(QUERY)
    for days, left in ((cache.EXPIRY_DAYS - 1, 2), (cache.EXPIRY_DAYS + 1, 0)):
        for path in cache.entries():
            os.utime(path, (time.time() - days * 86400,) * 2)
        cache.sweep()
        assert len(cache.entries()) == left


def test_entries_of_other_releases_go_and_are_never_used(cfrec, parses, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_RELEASE", "older")
        cfrec(QUERY)
    with open(f"cache/{'0' * 16}-{'0' * 16}-{'0' * 16}.{'0' * 16}.cache", "wb") as file:
        cache.archive.write(file, cache.Archive({"identity": "as 0.1.0 wrote it", "key": ""}, {}))
    old = cache.entries().keys()
    cfrec(QUERY)
    assert (len(old), len(parses), old & cache.entries().keys()) == (3, 2, set())


def test_eight_runs_race_on_a_cold_cache(cfrec):
    write("ratings.csv", as_csv(random_rows(1, 300, 200, 15_000)))
    line = "recommend --user 20 --algo itemcf"
    runs = [
        subprocess.Popen([*CFREC, *line.split()], stdout=-1, stderr=-1, text=True) for _ in range(8)
    ]
    assert {run.communicate() for run in runs} == {(fresh(cfrec, line), "")}
    assert {name.rpartition(".")[2] for name in os.listdir("cache")} == {"cache"}
