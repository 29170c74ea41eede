"""Any split of a log into days, with repeats and forgetting, gives the model of a new fit."""

from pathlib import Path
from random import Random

import pytest

from cfrec.store import archive
from helpers import RATINGS, as_csv, both_engines, needs_numpy, write

VALUES = RATINGS | {"returns": lambda rng: rng.choice([-5, -1, 0.1, 0.7, 2, 3])}
QUERIES = "recommend --all-users", "similar --all-items", "stats"


def saved(path, journal):
    facts, arrays = archive.read(path)
    return facts, {n: bytes(a) for n, a in arrays.items() if journal or "journal" not in n}


class Shop:
    """Random settings, and day files that each have their own order of columns."""

    def __init__(self, seed, algo):
        self.rng = rng = Random(seed)
        self.fold, self.timed = rng.random() < 0.3, rng.random() < 0.7 or algo == "next"
        self.values = rng.choice([None, *VALUES.values()])
        self.size = rng.choice([9, 9, 300])  # few ids give many repeats
        self.options = [f"--algo {algo}", *["--fold-ids"] * self.fold]
        self.options += rng.choice([[], *([f"--repeats {r}"] for r in ("latest", "sum", "max"))])
        if self.values and rng.random() < 0.4:
            self.options += ["--min-rating 1"]
        if self.timed and algo != "fm" and rng.random() < 0.5:
            self.options += [rng.choice(["--half-life 3d", "--half-life 9d --window 5d"])]
        items, users = (list(map(f"{kind}{{}}".format, range(self.size + 2))) for kind in "iu")
        self.tables = {}
        if rng.random() < 0.4:
            self.tables["catalog"] = "item,title", [(item, f"Title {item}") for item in items]
        if algo == "fm":
            self.tables["item-features"] = "item,kind", [(i, rng.choice("abc")) for i in items]
            self.tables["user-features"] = "user,town", [(u, rng.choice("xyz")) for u in users]
        self.heads = ["user", "item", *["rating"] * bool(self.values), *["time"] * self.timed]
        if rng.random() < 0.4:
            self.heads.append("title")
        if rng.random() < 0.3:
            self.heads.append("shop")
            self.options.append("--where shop!=closed")
        self.days, self.is_sorted = [], rng.random() < 0.3

    def name(self, kind):
        kind = self.rng.choice([kind, kind.upper()]) if self.fold else kind
        return f"{kind}{self.rng.randrange(self.size)}"

    def add_day(self):
        rng = self.rng
        rows = [
            {
                "user": self.name("u"),
                "item": self.name("i"),
                "title": rng.choice(["Big mug", "Big mug ", "BIG MUG", "Big mug?"]),
                "shop": rng.choice(["open"] * 7 + ["closed"]),
                "rating": self.values and self.values(rng),
                "time": 1_700_000_000 + 86400 * rng.randrange(12),
            }
            for _ in range(rng.randint(12, 40))
        ]
        if self.is_sorted:
            rows.sort(key=lambda row: row["user"])
        self.days.append((rng.sample(self.heads, len(self.heads)), rows))
        return self.write_day(len(self.days) - 1)

    def write_day(self, day):
        heads, rows = self.days[day]
        return write(f"{day}.csv", as_csv([map(row.get, heads) for row in rows], ",".join(heads)))

    def drops(self, row):
        return "shop" in self.heads and row["shop"] == "closed"

    def forget(self, kind):
        name = self.rng.choice([row for row in self.days[-1][1] if not self.drops(row)])[kind]
        for _, rows in self.days:
            rows[:] = [r for r in rows if r[kind].lower() != name.lower() or self.drops(r)]
        for _, rows in self.tables.values():
            rows[:] = [row for row in rows if row[0] != name.lower()]
        return f"--forget-{kind} {name}"

    def fit(self, cfrec, path):
        files = [f"--data {self.write_day(day)}" for day in range(len(self.days))]
        for name, (header, rows) in self.tables.items():
            files += [f"--{name} {write(f'{name}.csv', as_csv(rows, header))}"]
        cfrec(f"fit {' '.join(files + self.options)} -o {path}")
        for file in Path().glob("*.csv"):
            file.unlink()


def check(cfrec, seed, algo):
    shop, forgot = Shop(seed, algo), False
    shop.add_day()
    shop.fit(cfrec, "m.cfrec")
    had_rows = "journal.users.codes" in archive.read("m.cfrec").arrays
    for _ in range(shop.rng.randint(1, 3)):
        words = [f"--data {shop.add_day()}" for _ in range(shop.rng.randint(1, 2))]
        erased = [shop.forget(kind) for kind in ("user", "item") if shop.rng.random() < 0.25]
        forgot |= bool(erased)
        cfrec(f"update --model m.cfrec {' '.join(words + erased)} -o m.cfrec")
    shop.fit(cfrec, "refit.cfrec")
    assert saved("m.cfrec", journal=False) == saved("refit.cfrec", journal=False)
    if had_rows and not forgot:
        assert Path("m.cfrec").read_bytes() == Path("refit.cfrec").read_bytes()
    for query in QUERIES:
        updated, refit = (cfrec(f"{query} --model {m}.cfrec").stdout for m in ("m", "refit"))
        assert updated == refit


@pytest.mark.parametrize("algo", ["usercf", "itemcf", "popular"])
@pytest.mark.parametrize("seed", range(15))
def test_counting_models(cfrec, seed, algo):
    check(cfrec, f"{algo}{seed}", algo)


@pytest.mark.parametrize("algo", ["next", "again", "auto"])
@pytest.mark.parametrize("seed", range(8))
def test_models_of_times_and_repeats(cfrec, seed, algo):
    check(cfrec, f"{algo}{seed}", algo)


@both_engines
@pytest.mark.parametrize("seed", range(6))
def test_on_each_engine(cfrec, seed):
    check(cfrec, seed, "itemcf")


@needs_numpy
@pytest.mark.parametrize("algo", ["ease", "fm"])
@pytest.mark.parametrize("seed", range(3))
def test_learned_models_train_again(cfrec, seed, algo):
    check(cfrec, seed, algo)
