"""The engine on real processes: when it is used, how it is kept, and how it fails.

Most tests run a copy of the package whose builder hands over code that has been compiled already.
"""

import ast
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from cfrec.cli import COMMANDS
from cfrec.clicks.engine import CLICKS
from cfrec.jit import places
from cfrec.jit.loops import FAST, MODULES
from helpers import CFREC, as_csv, needs_linux, needs_numba, random_rows, run, wait_for, write
from processes import heed_signals, members_of_group, with_start_method

pytestmark = needs_linux

SMALL = "recommend", "--demo", "--all-users"
COMPILED = *SMALL, "--engine", "compiled"
BIG = "recommend", "--data", "big.csv", "--all-users", "--no-cache"
ONCE = b"Compiling the fast engine, which takes some seconds. This happens once.\n"
KEPT = Path("site/cfrec/jit/__pycache__")
IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


@pytest.fixture(autouse=True)
def auto(own_folder, monkeypatch):
    monkeypatch.delenv("CFREC_ENGINE")


@pytest.fixture
def big():
    """Worth compiling for, by the number of its users alone."""
    write_big(25_000, 20_000)


@pytest.fixture
def site(monkeypatch):
    """A fresh install."""
    shutil.copytree(places.PACKAGE, "site/cfrec", ignore=shutil.ignore_patterns("*.engine"))
    shutil.copy(Path(places.PACKAGE).parents[1] / "data/interests.csv", "site/cfrec/data")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"))


@pytest.fixture
def code():
    """The real machine code, compiled now unless it has been kept."""
    pytest.importorskip("llvmlite", reason="needs the fast extra")
    from cfrec.jit import objects

    return objects.packed(objects.kept() or objects.built())


@pytest.fixture
def quick_builder(code, site):
    source = os.path.abspath(write("code", code))
    write(
        "site/cfrec/jit/build.py",
        f"import sys; sys.stdout.buffer.write(open({source!r}, 'rb').read())",
    )


@pytest.fixture
def lists(cfrec):
    return cfrec(" ".join(SMALL) + " --engine python").stdout.encode()


def write_big(users, items):
    rng = Random(0)
    rows = [(user, item, 1) for user in range(users) for item in rng.sample(range(items), 2)]
    write("big.csv", as_csv(rows))


def succeeded(*args, **options):
    result = run(*args, **options)
    assert result.returncode == 0, result.stderr
    return result


def python(script, *args):
    return subprocess.run([sys.executable, "-c", script, *args], capture_output=True, text=True)


def engines(folder=KEPT):
    return sorted(Path(folder).glob("*.engine"))


def read_only():
    """Permissions would not stop root."""
    shutil.rmtree(KEPT, ignore_errors=True)
    write(KEPT, "")


def test_only_a_big_job_loads_the_engine_and_none_imports_numba(code, big):
    def imported(*args):
        said = succeeded(*args, env=IMPORTS).stderr.decode()
        return set(re.findall(r"(?m) (numba|numpy|llvmlite|cfrec.kernels.compiled.jobs)$", said))

    assert imported(*SMALL) == set()
    assert imported(*BIG) == {"llvmlite", "cfrec.kernels.compiled.jobs"}
    query = "recommend", "--data", "big.csv", "--user", "0"
    succeeded(*query)
    assert imported(*query) == set()


def test_the_first_big_job_says_that_it_compiles_once(quick_builder, big):
    assert ONCE not in succeeded(*SMALL).stderr
    first, second = succeeded(*BIG), succeeded(*BIG)
    assert first.stderr.startswith(ONCE)
    assert (first.stderr.count(ONCE), len(engines())) == (1, 1)
    assert b"engine" not in second.stderr
    assert first.stdout == second.stdout != b""


@needs_numba
def test_many_small_jobs_look_for_the_code_once(site):
    script = """
from cfrec.jit import choice, objects
objects.kept = lambda group: print("looked")
for _ in range(100):
    assert not choice.compiles(0.01)
"""
    assert python(script).stdout == "looked\n"


def test_a_read_only_install_keeps_it_in_the_cache_until_that_is_cleared(quick_builder, lists):
    read_only()
    runs = [succeeded(*COMPILED) for _ in range(2)]
    assert [(ONCE in each.stderr, each.stdout) for each in runs] == [(True, lists), (False, lists)]
    assert len(engines("cache")) == 1
    write("cache/steam.engine", "not ours")
    assert b"entries  1\n" in succeeded("cache", "info").stdout
    assert succeeded("cache", "clear").stderr == b"Deleted 1 file.\n"
    assert os.listdir("cache") == ["steam.engine"]


def test_it_works_with_nowhere_to_keep_it(quick_builder, lists):
    read_only()
    write("cache", "")
    result = succeeded(*COMPILED)
    assert (b"no folder to keep it in" in result.stderr, result.stdout) == (True, lists)


def test_racing_first_runs_keep_one_whole_file(quick_builder, code, lists):
    racers = [subprocess.Popen([*CFREC, *COMPILED, "-q"], stdout=-1, stderr=-1) for _ in range(4)]
    assert [(*each.communicate(), each.returncode) for each in racers] == [(lists, b"", 0)] * 4
    assert [path.read_bytes() for path in KEPT.iterdir() if path.suffix != ".pyc"] == [code]


def test_damaged_code_is_made_again(quick_builder, code, lists):
    succeeded(*COMPILED)
    [path], middle = engines(), len(code) // 2
    flipped = code[:middle] + bytes([code[middle] ^ 1]) + code[middle + 1 :]
    for damaged in (flipped, code[:middle], b""):
        path.write_bytes(damaged)
        result = succeeded(*COMPILED)
        assert (ONCE in result.stderr, result.stdout, path.read_bytes()) == (True, lists, code)


def test_code_of_another_user_is_not_run(quick_builder):
    if os.getuid():
        pytest.skip("needs root, to give a file away")
    read_only()
    succeeded(*COMPILED)
    os.chown(*engines("cache"), 12345, -1)
    assert ONCE in succeeded(*COMPILED).stderr


def test_changed_source_is_compiled_again_and_the_old_code_goes(quick_builder):
    succeeded(*COMPILED)
    before = engines()
    with open("site/cfrec/ranking.py", "a") as file:
        file.write("# changed\n")
    assert ONCE in succeeded(*COMPILED).stderr
    assert len(engines()) == 1 and engines() != before


def test_a_change_in_any_listed_module_gives_another_stamp(site, monkeypatch):
    monkeypatch.setattr(places, "PACKAGE", "site/cfrec")
    modules = [*MODULES, "jit.build", "jit.loops", "jit.objects", "jit.vectors"]
    stamp = places.source_stamp
    stamps = {stamp.__wrapped__(FAST)}
    for module in modules:
        with open(f"site/cfrec/{module.replace('.', '/')}.py", "a") as file:
            file.write("\n")
        stamps.add(stamp.__wrapped__(FAST))
    assert len(stamps) == len(modules) + 1


def test_every_module_with_a_loop_is_listed():
    marked = {
        ".".join(path.relative_to(places.PACKAGE).with_suffix("").parts)
        for path in Path(places.PACKAGE).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        for mark in getattr(node, "decorator_list", ())
        if ast.unparse(mark).rpartition(".")[2] in ("loop", "entry")
    }
    assert marked - {*MODULES, *CLICKS.modules} == {"jit.loops"}


@needs_numba
@pytest.mark.parametrize("package", ["numba", "llvmlite"])
def test_a_broken_numba_stops_compiled_and_not_auto(site, big, package):
    write(f"site/{package}.py", "raise ImportError('it is broken')")
    result = run(*COMPILED, "-q")
    assert (result.returncode, result.stdout) == (1, b"")
    assert re.fullmatch(rb"Error: .*it is broken.*use --engine python\.\n", result.stderr)
    result = succeeded(*BIG)
    assert len(re.findall(rb"it is broken.* Going on without it", result.stderr)) == 1
    assert (result.stdout.count(b"\n") > 10_000, engines()) == (True, [])


def test_without_the_extra_only_a_long_job_ends_with_a_hint(big):
    script = "import sys; sys.modules['numba'] = None; import cfrec.cli as c; c.main()"
    said = python(script, *BIG).stderr.splitlines()
    assert [line for line in said if "pip install '.[fast]'" in line] == [said[-1]]
    short = python(script, *SMALL)
    assert (short.returncode, "fast" in short.stderr) == (0, False)


def test_a_bad_engine_in_the_environment_is_named(cfrec, monkeypatch):
    monkeypatch.setenv("CFREC_ENGINE", "turbo")
    cfrec.error("stats --demo", "CFREC_ENGINE must be auto, python or", "'turbo'", status=2)
    cfrec("stats --demo --engine python")


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"cache", "clicks"}))
def test_every_command_takes_an_engine(cfrec, command):
    cfrec.error(f"{command} --engine turbo", "'turbo' is not one of 'auto'", status=2)


def stopped(command, is_busy, send, number):
    """The status and the messages of a run that is signalled once it is busy."""
    write("out.tsv", "old")
    before = sorted(os.listdir())
    process = subprocess.Popen(command, stderr=-1, start_new_session=True, preexec_fn=heed_signals)
    try:
        wait_for(lambda: is_busy(process.pid))
        send(process.pid, number)
        errors = process.communicate(timeout=5)[1]
        wait_for(lambda: not members_of_group(process.pid), 5)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert (sorted(os.listdir()), Path("out.tsv").read_text()) == (before, "old")
    return process.returncode, errors


STOPS = [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]


@pytest.mark.parametrize(("send", "number"), STOPS)
def test_a_signal_ends_a_compiled_batch(code, send, number):
    def is_writing(_):
        return any(path.stat().st_size for path in Path().glob(".out.tsv*"))

    write_big(50_000, 900)
    options = "--k 300 --n 500 --jobs 2 --engine compiled -o out.tsv"
    assert stopped([*CFREC, *BIG, *options.split()], is_writing, send, number) == (
        128 + number,
        b"",
    )


@needs_numba
@pytest.mark.parametrize(("send", "number"), [*STOPS, (os.kill, signal.SIGKILL)])
def test_a_signal_ends_a_compilation(site, send, number):
    def is_compiling(leader):
        builders = [pid for pid, line in members_of_group(leader).items() if "jit.build" in line]
        return builders and all(
            "_typeconv" in Path(f"/proc/{p}/maps").read_text() for p in builders
        )

    status = -number if number == signal.SIGKILL else 128 + number
    assert stopped([*CFREC, *COMPILED], is_compiling, send, number) == (status, ONCE)
    assert [path for path in KEPT.iterdir() if path.suffix != ".pyc"] == []


def test_a_program_may_use_numba_itself(code):
    write("ratings.csv", as_csv(random_rows(1)))
    result = python("""
import cfrec, numba
def lists(engine):
    cfrec.set_engine(engine)
    return list(cfrec.recommend_many(cfrec.Recommender(cfrec.load("ratings.csv"))))
double = numba.njit(lambda x: 2 * x)
print(double(2), lists("compiled") == lists("python") != [], double(0.5), double(4))
""")
    assert (result.stdout, result.stderr) == ("4 True 1.0 8\n", "")


@pytest.mark.parametrize(("told", "other"), [("compiled", "python"), ("python", "compiled")])
def test_spawned_workers_are_told_the_engine(code, told, other):
    command = [*with_start_method("spawn"), *SMALL, "--algo", "popular", "--jobs", "2"]
    environment = os.environ | IMPORTS | {"CFREC_ENGINE": other}
    said = subprocess.run(
        [*command, "--engine", told], env=environment, capture_output=True, check=True
    ).stderr
    assert (said.count(b" llvmlite\n") > 1) == (told == "compiled")


def test_local_workers_do_not_each_compile(quick_builder):
    write_big(600, 600)
    script = "import cfrec.cli, cfrec.jit.choice as c; c._WORTH_LOADING = c._WORTH_COMPILING = 0.02"
    result = python(f"{script}; cfrec.cli.main()", *BIG, "--algo=popular", "--n=400", "--jobs=2")
    assert (result.returncode, engines()) == (0, [])


@needs_numba
def test_a_checked_engine_dies_of_a_bad_index(site, monkeypatch):
    with open("site/cfrec/jit/loops.py", "a") as file:
        file.write("""
FAST = Group("fast", ("jit.loops",))
@entry
def element(values: Bytes, index: int) -> int:
    return values[index]
""")
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    result = python("""
import resource
from cfrec.jit import choice, loops
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
choice.set_engine("compiled")
for index in (1, 2):
    print(choice.run(loops.element, 0)(b"ab", index), flush=True)
""")
    assert result.stdout == "98\n", result.stderr
    assert -result.returncode in (signal.SIGILL, signal.SIGTRAP)
