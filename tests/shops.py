"""Made-up logs whose habits are known, for the models that should find them."""

from random import Random

DAY = 86400


def walkers(seed, users=150, items=60, steps=8):
    """Each mostly goes on to the item that comes seven later."""
    rng, rows = Random(seed), []
    for user in range(users):
        item, start = rng.randrange(items), rng.randrange(50)
        for step in range(steps):
            rows.append((f"u{user}", item, 1, DAY * (start + 9 * step)))
            item = (item + 7) % items if rng.random() < 0.85 else rng.randrange(items)
    return rows


def regulars(seed, users=120, items=80, visits=10):
    """Each has three staples, and otherwise buys what is in season."""
    rng, rows = Random(seed), []
    for user in range(users):
        staples = rng.sample(range(items), 3)
        for day in rng.sample(range(100), visits):
            in_season = items + day // 6 + rng.randrange(6)
            basket = {
                rng.choice(staples),
                in_season if rng.random() < 0.4 else rng.randrange(items),
            }
            rows += [(f"u{user}", item, 1, DAY * day) for item in basket]
    return rows


def clubs(seed, users=150, items=90):
    """Each rates mostly within one of three groups of items. There are no times."""
    rng, rated = Random(seed), {}
    for user in range(users):
        for _ in range(14):
            item = 3 * int(items / 3 * rng.random() ** 1.5) + (user + (rng.random() < 0.1)) % 3
            rated[f"u{user}", item] = rng.randint(1, 5)
    return [(*pair, rating) for pair, rating in rated.items()]
