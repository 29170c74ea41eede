"""Seeded synthetic ratings: generate.py SHAPE OUT.csv [SEED]

The shapes are 100k, 1m, 10m, 25m, shop, pairs, twins-USERS and baskets-USERS.
"""

import sys
from collections import namedtuple
from pathlib import Path

import numpy as np

# A user has 20 ratings plus a log-normal number, with this `median` and at most `most` in all.
# The item of rank r is drawn with weight (r + flat) ** -slope * exp(-r / tail).
Shape = namedtuple("Shape", "users items rows median most flat slope tail")
SHAPES = {
    "100k": Shape(943, 1_682, 100_000, 65, 737, 20, 0.6, 500),
    "1m": Shape(6_040, 3_706, 1_000_209, 96, 2_314, 20, 0.6, 1_100),
    "10m": Shape(69_878, 10_677, 10_000_054, 69, 7_359, 70, 1.05, 2_900),
    "25m": Shape(162_541, 59_047, 25_000_095, 71, 32_202, 260, 1.65, 10_000),
}
TASTES = 12


def activity(rng, shape):
    """The number of ratings of each user; they add up to shape.rows."""
    mean, median = shape.rows / shape.users - 20, shape.median - 20
    extra = rng.lognormal(np.log(median), np.sqrt(2 * np.log(mean / median)), shape.users)
    for _ in range(20):  # capping lowers the mean, and rescaling lifts some over the cap again
        extra = np.minimum(extra * mean / extra.mean(), shape.most - 21)
    counts = 20 + extra.astype(np.int64)
    counts[rng.choice(shape.users, shape.rows - counts.sum(), replace=False)] += 1
    return counts


def draw(rng, weights, cdf, count):
    """`count` distinct items, each next one drawn by weight from those that are left."""
    tries = 2 * count
    while tries < len(weights) // 2:
        drawn = cdf.searchsorted(rng.random(tries) * cdf[-1])
        first = np.unique(drawn, return_index=True)[1]
        if len(first) >= count:
            return drawn[np.sort(first)[:count]]
        tries *= 2
    # Heavy users would mostly draw repeats; a race of exponential clocks is equivalent.
    return np.argpartition(rng.exponential(size=len(weights)) / weights, count)[:count]


def movielens(rng, shape):
    rank = np.arange(shape.items)
    popularity = (rank + shape.flat) ** -shape.slope * np.exp(-rank / shape.tail)
    affinity = rng.normal(0, 0.8, (TASTES, shape.items))
    weights = popularity * np.exp(affinity)
    cdfs = weights.cumsum(axis=1)
    counts, taste = activity(rng, shape), rng.integers(TASTES, size=shape.users)
    user = np.repeat(np.arange(shape.users), counts)
    item = np.concatenate([draw(rng, weights[t], cdfs[t], c) for t, c in zip(taste, counts)])

    # Items that nobody drew take the place of a few ratings of well-known ones.
    held = np.bincount(item, minlength=shape.items)
    missing = np.flatnonzero(held == 0)
    item[rng.choice(np.flatnonzero(held[item] > 100), len(missing), replace=False)] = missing

    quality = rng.normal(0, 0.4, shape.items) + 0.12 * np.log(popularity / popularity[300])
    stars = 3.55 + quality[item] + rng.normal(0, 0.4, shape.users)[user]
    stars += 0.3 * affinity[taste[user], item] + rng.normal(0, 0.8, shape.rows)
    halves = np.clip(np.rint(2 * stars), 1, 10).astype(np.int8)

    # Like the real ids, these have gaps and do not follow popularity.
    item = 1 + rng.choice(3 * shape.items, shape.items, replace=False)[item]
    order = np.argsort(user << 32 | item)
    return "userId,movieId,rating", "%d,%d,%.1f", (user + 1, item[order], halves[order] / 2)


def shop(rng, users=1_000_000, items=300_000, rows=5_000_000):
    def column(size, weights, length):  # every id once, then by weight
        more = rng.choice(size, length - size, p=weights / weights.sum())
        return np.concatenate([rng.permutation(size), more])

    spare = rows + rows // 10  # repeated pairs are dropped
    user = column(users, rng.lognormal(0, 1.1, users), spare)
    item = column(items, 1 / (np.arange(items) + 10), spare)
    kept = rng.permutation(np.sort(np.unique(user * items + item, return_index=True)[1])[:rows])
    user_ids = rng.choice(16**10, users, replace=False)
    item_ids = rng.choice(10**7, items, replace=False)
    return "user,item", "c%010x,SKU-%07d", (user_ids[user[kept]], item_ids[item[kept]])


def baskets(rng, users, items, sizes):
    """Each user has a few items, all equally likely."""
    held = [rng.choice(items, size, replace=False) for size in rng.choice(sizes, users)]
    return (
        "user,item",
        "%d,%d",
        (np.repeat(np.arange(users), list(map(len, held))), np.concatenate(held)),
    )


def made(name, rng):
    match name.split("-"):
        case ["shop"]:
            return shop(rng)
        case ["pairs"]:
            return baskets(rng, 300_000, 10_000, [2])
        case ["twins", users]:
            return baskets(rng, int(users), 2, [2])
        case ["baskets", users]:
            return baskets(rng, int(users), 50, [1, 2, 3, 4])
    return movielens(rng, SHAPES[name])


def main(name, out, seed=0):
    rng = np.random.default_rng(int(seed))
    header, form, columns = made(name, rng)
    partial = Path(f"{out}.partial")
    with partial.open("w") as file:
        print(header, file=file)
        for start in range(0, len(columns[0]), 100_000):
            rows = zip(*(column[start : start + 100_000].tolist() for column in columns))
            print("\n".join(map(form.__mod__, rows)), file=file)
    partial.replace(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
