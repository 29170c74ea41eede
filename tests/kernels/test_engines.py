"""The compiled engine gives the Python engine's bytes, on data too large for the oracle."""

import math
import struct
from array import array
from random import Random

import pytest

from cfrec import Recommender, from_rows
from cfrec.cli.formats import Formatter
from cfrec.jit import choice
from cfrec.store import archive
from helpers import as_csv, needs_numba, random_rows, real, write

pytestmark = needs_numba


def assert_same_bytes(cfrec, line):
    python, compiled = (cfrec(f"{line} --engine {name}").stdout for name in ("python", "compiled"))
    assert python.count("\n") > 1
    assert python.splitlines() == compiled.splitlines()


@pytest.fixture
def shop():
    """Several tiles of users, of every size; some items that most have, and many that few do."""
    rng = Random(0)
    rows = [
        (user, int(3000 * rng.random() ** 5), rng.randint(-1, 10) / 2, 10**9 + rng.randrange(10**6))
        for user in range(9000)
        for _ in range(int(rng.paretovariate(1.1)) % 500)
    ]
    write("ratings.csv", as_csv(rows, "user,item,rating,timestamp"))
    names = ["Up", "", "Tab\tbed", '"Weird ""Al"""', "=1+1", "Été 100%s", "a\\b"]
    titles = [(item, rng.choice(names), rng.choice("xy")) for item in range(2500)]
    write("items.csv", as_csv(titles, "item,title,genre"))
    write("some.txt", "".join(f"{item}\n" for item in range(0, 3000, 3)))
    write(
        "pairs.csv",
        as_csv([(rng.randrange(9000), rng.randrange(9)) for _ in range(9000)], "user,item"),
    )


@pytest.mark.parametrize("algo", ["usercf", "itemcf"])
@pytest.mark.parametrize(
    "options",
    [
        "--format jsonl --catalog items.csv --genre x --fallback popular",
        "--format csv --catalog items.csv --only-from some.txt --exclude-pairs pairs.csv --k 3",
        "--catalog items.csv --include-seen --binary --similarity jaccard --shrink 2 --n 40",
        "--damping log --min-overlap 2 --log-scale --exponent 20 --exclude 0",
        "--damping linear --alpha 1 --beta 0.65 --half-life 1h --k 100",
        "--alpha 1 --min-rating 3 --jobs 1",
    ],
)
def test_lists(cfrec, shop, algo, options):
    assert_same_bytes(cfrec, f"recommend --all-users --shard 3/9 --algo {algo} {options}")


@pytest.mark.parametrize(
    "line",
    [
        "similar --all-users --shard 1/5",
        "similar --all-items --damping log --catalog items.csv --format json",
        "recommend --liked 0 --liked 7 --liked 2000",
        "evaluate --algo itemcf --k 3,20 --normalize sum --split time",
        "tune --algo itemcf --trials 4 -o m.cfrec",
    ],
)
def test_other_commands(cfrec, shop, line):
    assert_same_bytes(cfrec, line)


def test_model_files_are_the_same(cfrec, shop, tmp_path):
    for name in ("python", "compiled"):
        cfrec(f"fit --algo itemcf --no-cache --engine {name} -o {name}.cfrec")
    assert (tmp_path / "python.cfrec").read_bytes() == (tmp_path / "compiled.cfrec").read_bytes()
    assert_same_bytes(cfrec, "recommend --all-users --model python.cfrec --k 7")


@pytest.mark.parametrize("algo", ["usercf", "itemcf"])
@pytest.mark.parametrize(
    "data",
    ["ml-100k", "lastfm/user_artists.dat", "filmtrust/ratings.txt", "groceries/groceries.csv"],
)
def test_real_sets(cfrec, data, algo):
    layout = "baskets" if "groceries" in data else "rows"
    assert_same_bytes(
        cfrec, f"recommend --all-users --data {real(data)} --layout {layout} --algo {algo}"
    )


def test_numbers_are_spelled_as_printf_does(monkeypatch):
    rng = Random(0)
    values = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(20_000)]
    values += [
        rng.randrange(10 ** rng.randint(1, 14)) / 10 ** rng.randint(0, 18) for _ in range(20_000)
    ]
    halves = [
        (10 * rng.randrange(10**11, 10**12) + 5) * 10.0 ** rng.randint(-20, 6) for _ in range(9000)
    ]
    edges = [
        float(f"{digits}e{power}") for power in range(-323, 308) for digits in (1, 9.999999999995)
    ]
    values += [math.nextafter(value, to) for value in halves + edges for to in (0, value, math.inf)]
    values = [value for value in values if 0 < abs(value) < math.inf]
    monkeypatch.setenv("CFREC_ENGINE", "compiled")
    monkeypatch.setattr(Formatter, "_column", None)  # so that the Python engine cannot step in
    lines = Formatter("tsv", ["x"]).render([array("d", values)]).decode().split()
    assert lines == [f"{value:.12g}" for value in values]
    wholes = [0, 9, 10, 99, 100, 2**32 - 1]
    assert Formatter("csv", ["n"]).render([array("I", wholes)]).split() == [
        b"%d" % n for n in wholes
    ]


@pytest.mark.parametrize("algo", ["usercf", "itemcf", "popular"])
def test_a_model_whose_parts_do_not_fit_is_refused_before_a_kernel_runs(cfrec, algo):
    """Its checksums are right, as they are if a faulty program wrote it."""
    write("ratings.csv", as_csv(random_rows(1)))
    cfrec(f"fit --algo {algo} -o m.cfrec")
    saved = archive.read("m.cfrec")
    wild = {
        "usercf": ["by_user.values", "by_user.offsets", "model.neighbours", "ratings"],
        "itemcf": ["by_user.values", "model.neighbours", "model.starts", "model.similarities"],
        "popular": ["items.offsets"],
    }
    for name in wild[algo]:
        values = array(saved.arrays[name].format, saved.arrays[name])
        if values.typecode in "fd":
            del values[len(values) // 2 :]
        else:
            values[1] = 2**31
        with open("bad.cfrec", "wb") as file:
            archive.write(file, archive.Archive(saved.facts, {**saved.arrays, name: values}))
        cfrec.error("recommend --all-users --model bad.cfrec --engine compiled", "damaged")


def test_a_first_search_is_priced_without_the_interpreters_planes(monkeypatch):
    """They are not built yet, so one user of dense data is a walk through every list."""
    rng = Random(0)
    data = from_rows([(u, i) for u in range(300) for i in rng.sample(range(300), 200)])
    model, prices = Recommender(data), []
    assert data.interactions.by_item
    monkeypatch.setattr(choice, "compiles", prices.append)
    model.similar_users(0)
    assert max(prices, default=0) > 200 * 200 * 50e-9
