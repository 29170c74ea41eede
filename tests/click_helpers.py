"""A small shop's click log, in which what is liked depends on the device."""

from importlib.util import find_spec
from random import Random

import pytest

from helpers import as_csv, write

needs_clicks = pytest.mark.skipif(
    not (find_spec("numba") and find_spec("lightgbm")), reason="needs the clicks extra"
)
HEADER = "clicked,user,item,device,age,genres,price"
USERS, ITEMS = 30, 24


def age(user):
    return 18 + 2 * user


def genres(item):
    return "|".join(sorted({"abc"[item % 3], "abc"[item // 8]}))


def price(item):
    return f"{1.5 * item + 0.25}"


def shown(count=1500, seed=0):
    rng, rows = Random(seed), []
    for _ in range(count):
        user, item, device = rng.randrange(USERS), rng.randrange(ITEMS), rng.randrange(2)
        chance = 0.1 + 0.5 * (item % 2 == device) + 0.3 * (item < 8)
        cells = f"u{user}", f"i{item}", ("phone", "desk")[device], age(user), genres(item)
        rows.append((int(rng.random() < chance), *cells, price(item)))
    return rows


def write_shown(name="shown.csv", count=1500, seed=0):
    return write(name, as_csv(shown(count, seed), HEADER))
