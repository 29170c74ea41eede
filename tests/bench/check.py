"""Is each side right by its own rule? check.py usercf|itemcf RATINGS.csv USER|all OURS.tsv PEER...

The scores of up to COMPARED users are compared between the files. They may rightly differ where
neighbours tie at the cut to K, and under usercf, where cfrec alone passes over users who have no
item that the user lacks. So an independent float64 calculation, by each side's rule, gives each
item the least and the most it can score under any choice among the tied, and every file must stay
within both. Without a tie the two bounds are equal. SAMPLE users are checked so, first those who
differ.
"""

import random
import sys
from collections import defaultdict

import numpy as np
from peer_common import K, N, load
from scipy.sparse import csr_matrix

COMPARED, SAMPLE = 20_000, 300
# The peers work in float32: they cannot order similarities closer than TIE, and sums drift.
TIE, DRIFT = 1e-6, 2e-5


def read_lists(path, asked, compared):
    lists = defaultdict(list)
    with open(path, encoding="utf-8") as file:
        head = file.readline().split()
        item, score = head.index("item"), head.index("score")
        for line in file:
            user = line[: line.index("\t")]
            if user in compared:
                cells = line.rstrip("\n").split("\t")
                lists[user].append((cells[item], float(cells[score])))
            elif user not in asked:
                sys.exit(f"{path}: has user {user}, who was not asked for")
    return dict(lists)


def same(a, b):
    """Equal scores rank by rank, and an item that both hold has one score."""
    other = dict(b)
    return len(a) == len(b) and all(
        max(abs(x - y), abs(x - other.get(item, x))) <= DRIFT * x for (item, x), (_, y) in zip(a, b)
    )


def neighbours(vectors, needed, with_more=False):
    """Two similarity matrices: those in the top K for sure, and those tied for the last places."""
    ones = csr_matrix((np.ones(vectors.nnz, np.int32), vectors.indices, vectors.indptr))
    links, sizes = ones.T.tocsr(), np.diff(ones.indptr).astype(float)
    sure, tied = [], []
    for start in range(0, len(needed), 200):
        block = needed[start : start + 200]
        shared = ones[block] @ links
        for a, begin, end in zip(block, shared.indptr, shared.indptr[1:]):
            others, counts = shared.indices[begin:end], shared.data[begin:end]
            eligible = counts < sizes[others] if with_more else others != a
            others, counts = others[eligible], counts[eligible]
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


def bounds(algo, ratings, rows, with_more):
    """For each user, the least and the most that each item can score; 0 for seen items."""
    gains, losses = ratings.maximum(0), ratings.minimum(0)
    if algo == "usercf":
        sure, tied = neighbours(ratings, rows, with_more)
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
    asked, rng = row_of if who == "all" else {who}, random.Random(0)
    compared = rng.sample(list(asked), min(len(asked), COMPARED))
    files = {path: read_lists(path, asked, set(compared)) for path in paths}
    ours, *rest = files.values()
    agree, differ = [], []
    for user in compared:
        alike = rest and all(same(ours.get(user, []), other.get(user, [])) for other in rest)
        (agree if alike else differ).append(user)
    sample = (differ[: SAMPLE - 20] + agree + differ[SAMPLE - 20 :])[:SAMPLE]
    rows = [row_of[user] for user in sample]
    rules = {True: paths[:1], False: paths[1:]} if algo == "usercf" else {False: paths}
    for with_more, judged in rules.items():
        for user, (low, high) in zip(sample, bounds(algo, ratings, rows, with_more)):
            for path in judged:
                if problem := fault(files[path].get(user, []), low, high, column_of):
                    sys.exit(f"{path}: user {user}: {problem}")
    checked = f"{len(sample)} right by each side's rule"
    if not rest:
        print(f"no peer finished; {len(sample)} of cfrec's lists are right")
    else:
        print(f"{len(differ):,} of {len(compared):,} differ; {checked}" if differ else "equal")


if __name__ == "__main__":
    main(*sys.argv[1:])
