"""Random logs in many dialects, with odd cells, and all that reading them gives."""

import gzip
from random import Random

import cfrec
from helpers import write

IDS = [
    str,
    lambda n: f"{n % 7:0{n % 5}}",
    lambda n: str(7**n),
    lambda n: "0" * (n % 3) + str(10**19 + n),
    lambda n: f"a-long-common-start-{n * 7919 % 101}",
    lambda n: "abcdefgh"[: 1 + n % 8] + "z" * (n // 8),
    lambda n: ["é", "É", "字", "😀", "٣", "\uffff", "x"][n % 7] + str(n // 7),
    lambda n: " " * (n % 2) + str(n // 4) + "\xa0" * (n // 2 % 2),
    lambda n: str(n) if n % 2 else f'Ab, "c":{n}',
]
RATINGS = [
    lambda rng: str(rng.randint(-1, 5)),
    lambda rng: rng.choice(["4", "4.0", " 3.5", "1e0"]),
    lambda rng: str(rng.random()) if rng.random() < 0.1 else "2",
]
TIMES = [
    lambda rng: str(rng.randrange(10**9, 10**9 + 50)),
    lambda rng: str(rng.randrange(10**9, 2 * 10**9) * 1000 ** rng.randrange(4) + 1),
    lambda rng: f"2024-01-{rng.randint(10, 28)}",
    lambda rng: f"202401{rng.randint(10, 28)}",
    lambda rng: str(45000 if rng.random() < 0.1 else 10**9),
]
ODD_CELLS = [
    *("", " ", "NULL", "null", "NA", "user", "# a", "---", "x" * 2001, "1.2E+11", "1,234", "1.234"),
    *('"', '"a"b', 'a"b', '""', ' "a"', '"a" ', '"a\nb"', "\n", "\t", ":", "\0", "9" * 25, "five"),
]


def random_file(rng, roles):
    sep = rng.choice([",", ",", "\t", ";", " ", "::", "|"])
    user, item, rating, time = map(rng.choice, (IDS, IDS, RATINGS, TIMES))
    owners = [rng.randrange(30) for _ in range(rng.choice([30, 300, 300]))]
    owners.sort(key=rng.choice([int, str, lambda _: 0]))
    items, quoted = rng.choice([20, 90]), rng.choice([0, 0, 0.01, 1])

    def written(cell):
        needs_quotes = sep in cell or '"' in cell or rng.random() < quoted
        return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell

    rows = [roles] * (rng.random() < 0.9)
    for owner in owners:
        cells = {"user": user(owner), "item": item(rng.randrange(items))}
        cells |= {"rating": rating(rng), "timestamp": time(rng)}
        rows.append([written(cells.get(role, role)) for role in roles])
    for _ in range(rng.choice([0, 0, 1, 3])):
        at = rng.randrange(len(rows) // 2, len(rows))
        odd = [*rows[at]]
        odd[rng.randrange(len(odd))] = rng.choice(ODD_CELLS)
        rows[at] = rng.choice([odd, odd, odd, odd, roles, [*odd, ""], odd[:1], ["# a remark"]])
    end = rng.choice(["", "", "", sep]) + rng.choice(["\n", "\r\n"])
    return rng.choice([bytes, gzip.compress])("".join(sep.join(r) + end for r in rows).encode())


def packed(data):
    facts, parts = data.pack()
    return facts, {name: (memoryview(a).format, bytes(a)) for name, a in parts.items()}


def outcome(paths, options):
    try:
        data = cfrec.load(paths, **options)
    except cfrec.DataError as error:
        return str(error)
    some = bytes(Random(1).choices([0, 1, 1], k=len(data.interactions)))
    part = data.with_interactions(data.interactions.select(some))
    return packed(data), packed(part.without_idle_ids())


def random_case(seed):
    """Files, and options to read them with."""
    write("about.csv", "item,colour\n1,red\nnew,blue\n")
    rng = Random(seed)
    roles = ["user", "item", *(r for r in ("rating", "timestamp", "x") if rng.random() < 0.6)]
    if rng.random() < 0.3:
        rng.shuffle(roles)
    paths = [write(f"{n}.csv", random_file(rng, roles)) for n in range(rng.choice([1, 1, 2]))]
    choices = {
        "skip_bad_lines": [True, True, False],
        "times": [False, "if readable"],
        "fold_ids": [False, False, True],
        "min_rating": [None, 2.5],
        "item_features": [None] * 5 + ["about.csv"],
    }
    options = {name: rng.choice(values) for name, values in choices.items()}
    return paths, options
