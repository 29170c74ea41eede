"""Rewrite a ratings file as the CSV that both sides read: convert.py IN OUT.csv [adjacency|timed]

Takes plain or gzipped text, with or without a header, whose first columns are user, item and
perhaps rating. The last of repeated pairs wins, because the peers would add them up. `timed`
adds a column of seeded timestamps, as MovieLens has.
"""

import csv
import gzip
import random
import re
import sys
from itertools import chain
from pathlib import Path
from urllib.parse import quote

WHOLE = re.compile(r"0|[1-9][0-9]{0,8}")
ML_1M_TIMES = 956_700_000, 1_046_400_000  # April 2000 to February 2003


def read(file):
    first = file.readline()
    separator = next((s for s in ("::", "\t", ",", ";", "|") if s in first), None)
    lines = filter(str.strip, chain([first], file))
    if separator in ("::", None):
        return (line.split(separator) for line in lines)
    return csv.reader(lines, delimiter=separator)


def is_header(row):
    if len(row) > 2:
        return not re.fullmatch(r"[-+.\deE\s]+", row[2])
    return not any(map(str.isdigit, "".join(row)))


def main(source, out, layout="rows"):
    opener = gzip.open if source.endswith(".gz") else open
    with opener(source, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
        rows = read(file)
        if layout == "adjacency":
            rows = ([user, item] for user, *items in rows for item in items)
        first = next(rows)
        rows = rows if is_header(first) else chain([first], rows)
        pairs = {(row[0].strip(), row[1].strip()): "".join(row[2:3]).strip() for row in rows}
    # Ids are whole numbers throughout or plain text throughout, so one row shows a peer the types.
    whole = all(WHOLE.fullmatch(user) and WHOLE.fullmatch(item) for user, item in pairs)
    partial = Path(f"{out}.partial")
    with partial.open("w") as file:
        rng, timed = random.Random(0), layout == "timed"
        head = "userId,movieId,rating" if len(first) > 2 else "user,item"
        print(head + ",timestamp" * timed, file=file)
        for pair, rating in pairs.items():
            ids = pair if whole else ["x" + quote(x, errors="surrogateescape") for x in pair]
            time = f",{rng.randrange(*ML_1M_TIMES)}" if timed else ""
            file.write(",".join([*ids, rating][: len(first)]) + time + "\n")
    partial.replace(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
