"""Small data sets, and ways to run the command line."""

import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest

import cfrec
from cfrec.models.registry import MODELS

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"  # made-up files of the kinds that are easily misread
CFREC = [sys.executable, "-m", "cfrec"]
T = "user,item\nA,a\nA,b\nA,d\nB,a\nB,c\nC,b\nC,e\nD,c\nD,d\nD,e\n"

needs_numpy = pytest.mark.skipif(not find_spec("numpy"), reason="needs the models extra")
needs_numba = pytest.mark.skipif(not find_spec("numba"), reason="needs the fast extra")
both_engines = pytest.mark.usefixtures("engine")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")
ALGOS = [
    pytest.param(algo, marks=needs_numpy) if each.extra else algo for algo, each in MODELS.items()
]

RATINGS = {
    "ones": lambda rng: 1,
    "stars": lambda rng: rng.randint(1, 10) / 2,
    "signed": lambda rng: rng.randint(-2, 2),
    "zeros": lambda rng: rng.randint(0, 1),
    "fractions": lambda rng: rng.random(),
    "plays": lambda rng: int(rng.paretovariate(0.6)),
}


def random_rows(seed, users=30, items=25, rows=250, ratings="stars"):
    """Skewed, with repeats, many ties, mixed kinds of id, users whose items are all another's,
    and a user who shares nothing.
    """
    rng = Random(seed)

    def pick(count, prefix):
        number = int(count * rng.random() ** 2)
        return f"{prefix}{number}" if number % 4 == 3 else str(number)

    made = [(pick(users, "u"), pick(items, "i"), RATINGS[ratings](rng)) for _ in range(rows)]
    for copy in range(users // 5):
        original = rng.choice(made)[0]
        own = sorted({item for user, item, _ in made if user == original})
        part = rng.sample(own, min(len(own), rng.choice([1, 2, 3, 999])))
        made += [(f"copy{copy}", item, RATINGS[ratings](rng)) for item in part]
    return [*made, ("loner", "rarity", 1)]


def with_times(rows, days=40):
    """A time for each row that follows from its cells. Many are equal."""
    return [(*row, 1_700_000_000 + 86400 * Random(repr(row)).randrange(days)) for row in rows]


def data_for(algo, rows):
    """With times for a model that uses them."""
    if not MODELS[algo].settings.uses_times:
        return cfrec.from_rows(rows)
    return cfrec.from_rows(with_times([(*row, 1)[:3] for row in rows]), times=True)


def as_csv(rows, header="user,item,rating"):
    return "".join(f"{line}\n" for line in [header, *(",".join(map(str, row)) for row in rows)])


def write(name, content):
    """Into the test's own folder, which is the current one."""
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(name)


def contents(data):
    """{(user, item): rating} of a Dataset."""
    index = data.interactions
    ratings = iter(index.ratings or [1] * len(index))
    return {
        (user, index.items[item]): next(ratings)
        for user, items in zip(index.users, index.by_user)
        for item in items
    }


def assert_same_list(found, expected):
    assert [name for name, _ in found] == [name for name, _ in expected]
    assert [value for _, value in found] == pytest.approx([v for _, v in expected], rel=1e-11)


def run(*args, env=None, **options):
    """cfrec as a process of its own."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    environment = os.environ | (env or {})
    command = [*CFREC, *map(str, args)]
    return subprocess.run(command, stderr=subprocess.PIPE, env=environment, timeout=120, **options)


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def real(name):
    """A path in the folder of real data sets, or a skip."""
    folder = os.environ.get("CFREC_TEST_DATA")
    if not folder or not (Path(folder) / name).exists():
        pytest.skip(f"needs {name} in the folder that CFREC_TEST_DATA names")
    return str(Path(folder) / name)
