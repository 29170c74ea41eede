"""Awkward forms of a user,item,rating CSV, for the survey: variants.py RATINGS.csv FOLDER"""

import gzip
import random
import sys
from collections import Counter
from pathlib import Path


def main(source, folder):
    head, *lines = Path(source).read_text().splitlines()
    rows = [line.split(",") for line in lines]
    users, items = (list(dict.fromkeys(row[i] for row in rows)) for i in (0, 1))
    rng, partial = random.Random(0), Path(f"{folder}.partial")
    (partial / "titled").mkdir(parents=True, exist_ok=True)

    def write(name, *parts):
        with (gzip.open if name.endswith(".gz") else open)(partial / name, "wb") as file:
            for part in parts:
                file.write(("\n".join(part) + "\n").encode())

    def pad(row):  # as many columns as the set has
        return ",".join([*row, "4", "1000000000"][: len(rows[0])])

    write("gzip.csv.gz", [head], lines)
    write("shuffled.csv", [head], rng.sample(lines, len(lines)))
    write("quoted.csv", [head], ('"' + '","'.join(row) + '"' for row in rows))
    write("strings.csv", [head], (",".join([f"user-{u}", f"item-{i}", *r]) for u, i, *r in rows))
    many = (items + [str(900_000_000 + i) for i in range(10_000)])[:10_000]
    write("heavy-user.csv", [head], lines, (pad(("999999999", item)) for item in many))
    write("common-item.csv", [head], lines, (pad((user, "999999999")) for user in users))
    write("titled/ratings.csv", [head], lines)
    genres = "Action", "Comedy", "Drama", "Horror", "Romance", "Western"
    films = (f"{item},Film {item} (1999),{'|'.join(rng.sample(genres, 2))}" for item in items)
    write("titled/movies.csv", ["movieId,title,genres"], films)
    # The first user's most popular unseen item is likely to have a score to explain.
    seen = {row[1] for row in rows if row[0] == users[0]}
    write("unseen.txt", [Counter(r[1] for r in rows if r[1] not in seen).most_common(1)[0][0]])
    write("some-users.txt", rng.sample(users, min(100, len(users))))
    write("half-items.txt", rng.sample(items, len(items) // 2))
    write("few-items.txt", rng.sample(items, min(50, len(items))))
    pairs = (f"{user},{rng.choice(items)}" for user in users for _ in range(10))
    write("pairs.csv", ["user,item"], pairs)
    partial.replace(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
