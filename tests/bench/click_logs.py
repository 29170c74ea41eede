"""A generated click log, with the faults of a real one: click_logs.py ROWS RATE FILE [SEED]."""

import sys
from datetime import UTC, datetime
from math import exp, log, sin
from random import Random

HEADER = "row_id,clicked,user_id,item_id,slot,time,price,views,placement,tags,device,query"


def rows(count, rate, seed=0):
    """Each row's cells, and its true chance of a click. The world does not depend on `seed`."""
    world, rng = Random(1), Random(seed)

    def effects(size, spread):
        return [world.gauss(0, spread) for _ in range(size)]

    users, items = max(count // 40, 20), max(count // 200, 10)
    keen, good, placed = effects(users, 0.5), effects(items, 0.6), effects(200, 0.4)
    tagged = effects(30, 0.3)
    taste = [world.randrange(4) for _ in range(users)]
    tags = [sorted(world.sample(range(30), world.randint(1, 4))) for _ in range(items)]
    prices = [round(exp(world.gauss(3, 1.5)), 2) for _ in range(items)]
    for row in range(count):
        user, item = int(users * rng.random() ** 2), int(items * rng.random() ** 3)
        slot, placement, device = rng.randrange(10), rng.randrange(200), rng.randrange(3)
        time = datetime.fromtimestamp(1_700_000_000 + row * 2_000_000 // count, UTC)
        views = int(rng.paretovariate(0.5)) if rng.random() < 0.9 else ""
        price = prices[item] * rng.uniform(0.8, 1.2) * (1e6 if rng.random() < 0.001 else 1)
        odds = log(rate) - 0.6 + keen[user] + good[item] + placed[placement] - 0.12 * (slot - 4.5)
        odds += 0.4 * sin(time.hour / 3.8) - 0.2 * (log(prices[item]) - 3)
        odds += sum(tagged[tag] for tag in tags[item]) + (0.1 * min(log(views), 6) if views else 0)
        odds += 0.9 * (tags[item][0] % 4 == taste[user]) + 0.8 * ((slot + device) % 3 == 0) - 0.6
        chance = 1 / (1 + exp(-odds))
        cells = [row, int(rng.random() < chance), user, item, slot, f"{time:%Y-%m-%d %H:%M:%S}"]
        cells += [f"{price:.2f}", views, 7000 + placement, "|".join(f"t{t}" for t in tags[item])]
        yield (
            [*cells, ("phone", "tablet", "desk")[device], f"q{int(count * rng.random() ** 4)}"],
            chance,
        )


def write(count, rate, path, seed=0):
    with open(path, "w") as file:
        file.write(HEADER + "\n")
        file.writelines(",".join(map(str, cells)) + "\n" for cells, _ in rows(count, rate, seed))


if __name__ == "__main__":
    write(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3], *map(int, sys.argv[4:]))
