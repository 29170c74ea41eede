"""Do these lists agree, ties aside? check.py usercf|itemcf RATINGS.csv USER|all A.tsv B.tsv ...

Every user's scores are compared between the files. They may rightly differ where neighbours tie at
the cut to K, so for those users an independent float64 calculation gives each item the least and
the most it can score under any choice among the tied, and every file must stay within both. Without
a tie the two bounds are equal. Up to SAMPLE users who differ are checked so, and a few who agree.
"""

import csv
import random
import sys
from collections import defaultdict

import numpy as np
from peer_common import K, N, load
from scipy.sparse import csr_matrix

SAMPLE = 300
# The peers work in float32: they cannot order similarities closer than TIE, and sums drift.
TIE, DRIFT = 1e-6, 2e-5


def read_lists(path):
    lists = defaultdict(list)
    with open(path, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            lists[row["user"]].append((row["item"], float(row["score"])))
    return dict(lists)


def same(a, b):
    """Equal scores rank by rank, and an item that both hold has one score."""
    other = dict(b)
    return len(a) == len(b) and all(
        max(abs(x - y), abs(x - other.get(item, x))) <= DRIFT * x for (item, x), (_, y) in zip(a, b)
    )


def neighbours(vectors, needed):
    """Two similarity matrices: those in the top K for sure, and those tied for the last places."""
    ones = csr_matrix((np.ones(vectors.nnz, np.int32), vectors.indices, vectors.indptr))
    links, sizes = ones.T.tocsr(), np.diff(ones.indptr).astype(float)
    sure, tied = [], []
    for start in range(0, len(needed), 200):
        block = needed[start : start + 200]
        shared = ones[block] @ links
        for a, begin, end in zip(block, shared.indptr, shared.indptr[1:]):
            others, counts = shared.indices[begin:end], shared.data[begin:end]
            others, counts = others[others != a], counts[others != a]
            values = counts / np.sqrt(sizes[a] * sizes[others])
            first_out, last_in = 0, np.inf
            if len(values) > K:
                first_out, last_in = np.partition(values, (-K - 1, -K))[[-K - 1, -K]]
            inside = values > first_out * (1 + TIE)
            for found, mask in (sure, inside), (tied, ~inside & (values >= last_in * (1 - TIE))):
                found.append((values[mask], np.full(mask.sum(), a), others[mask]))
    for found in sure, tied:
        values, rows, columns = map(np.concatenate, zip(*found))
        yield csr_matrix((values, (rows, columns)), (len(sizes), len(sizes)))


def bounds(algo, ratings, rows):
    """For each user, the least and the most that each item can score; 0 for seen items."""
    gains, losses = ratings.maximum(0), ratings.minimum(0)
    if algo == "usercf":
        sure, tied = neighbours(ratings, rows)
        parts = [sure[rows] @ ratings, tied[rows] @ losses, tied[rows] @ gains]
    else:
        sure, tied = neighbours(ratings.T.tocsr(), np.unique(ratings[rows].indices))
        parts = [ratings[rows] @ sure, losses[rows] @ tied, gains[rows] @ tied]
    for i, row in enumerate(rows):
        base, down, up = (part[i].toarray()[0] for part in parts)
        low, high = base + down, base + up
        low[ratings[row].indices] = high[ratings[row].indices] = 0
        yield low, high


def fault(listed, low, high, column_of):
    columns, scores = [column_of[item] for item, _ in listed], [score for _, score in listed]
    if len(set(columns)) != len(columns) or len(columns) > N or scores != sorted(scores)[::-1]:
        return "the list is too long, out of order, or repeats an item"
    slack = DRIFT * high.max()
    for (item, score), column in zip(listed, columns):
        if score <= 0 or not low[column] - slack <= score <= high[column] + slack:
            return f"item {item} scores {score}, outside {low[column]:.7g} to {high[column]:.7g}"
    better = np.delete(low, columns).max(initial=0)
    if better > (scores[-1] if len(scores) == N else 0) + slack:
        return f"an item that scores at least {better:.7g} is missing"
    return None


def main(algo, data, who, *paths):
    ratings, users, items = load(data)
    row_of, column_of = ({str(x): i for i, x in enumerate(ids)} for ids in (users, items))
    asked = list(row_of) if who == "all" else [who]
    files = {path: read_lists(path) for path in paths}
    for path, lists in files.items():
        if lists.keys() - asked:
            sys.exit(f"{path}: has users who were not asked for")
    first, *rest = files.values()
    agree, differ = [], []
    for user in asked:
        alike = all(same(first.get(user, []), other.get(user, [])) for other in rest)
        (agree if alike else differ).append(user)
    rng = random.Random(0)
    sample = rng.sample(differ, min(len(differ), SAMPLE)) + rng.sample(agree, min(len(agree), 20))
    for user, (low, high) in zip(sample, bounds(algo, ratings, [row_of[u] for u in sample])):
        for path, lists in files.items():
            if problem := fault(lists.get(user, []), low, high, column_of):
                sys.exit(f"{path}: user {user}: {problem}")
    ties = f"{len(differ):,} of {len(asked):,} differ; {min(len(differ), SAMPLE)} traced to ties"
    print(ties if differ else "equal")


if __name__ == "__main__":
    main(*sys.argv[1:])
