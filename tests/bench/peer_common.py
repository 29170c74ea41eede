"""What the peer scripts share: arguments, reading, saved arrays and writing.

    peer_NAME.py usercf|itemcf DATA OUT.tsv USER|all [pandas|numpy]

DATA is a CSV with a header and distinct (user, item[, rating[, time]]) rows, or a folder of arrays
from peer_save.py. The last argument picks the CSV reader. Neither reader converts the times.
"""

import os
import sys

import numpy as np
from scipy.sparse import csr_matrix

K, N = 30, 10


def read_pandas(path, types):
    import pandas as pd

    frame = pd.read_csv(
        path, header=0, names=list(types), usecols=range(len(types)), dtype=types, na_filter=False
    )
    return frame, pd.factorize


def read_numpy(path, types):
    """Whole-number ids only, but it spares the import of pandas."""

    def factorize(ids):
        if ids.max() > 10 * len(ids):
            return np.unique(ids, return_inverse=True)[::-1]
        used = np.bincount(ids) > 0
        return (used.cumsum(dtype=np.int32) - 1)[ids], np.flatnonzero(used)

    columns = {"usecols": range(len(types)), "dtype": list(types.items())}
    return np.loadtxt(path, delimiter=",", skiprows=1, **columns), factorize


def load(path, reader="pandas"):
    """The users x items matrix of ratings, the user ids and the item ids."""
    if os.path.isdir(path):
        data, indices, indptr, users, items = (
            np.load(f"{path}/{name}.npy", mmap_mode="c")
            for name in ("data", "indices", "indptr", "users", "items")
        )
        return csr_matrix((data, indices, indptr), (len(users), len(items))), users, items
    with open(path, encoding="utf-8") as file:
        file.readline()
        cells = file.readline().strip().split(",")
    whole = cells[0].isdigit()
    ids = np.int32 if whole else object
    types = dict(zip(("user", "item", "rating")[: len(cells)], (ids, ids, np.float32)))
    table, factorize = (read_numpy if whole and reader == "numpy" else read_pandas)(path, types)
    (rows, users), (columns, items) = factorize(table["user"]), factorize(table["item"])
    rows, columns = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    values = np.asarray(table["rating"]) if "rating" in types else np.ones(len(rows), np.float32)
    return csr_matrix((values, (rows, columns))), np.asarray(users), np.asarray(items)


def without_self(similar):
    """Cut rows of K + 1 neighbours, in CSR form, to K."""
    sizes = np.diff(similar.indptr)
    rows = np.repeat(np.arange(len(sizes)), sizes)
    similar.data[similar.indices == rows] = 0
    similar.eliminate_zeros()
    # Self can lose its place only to K + 1 exact twins, and then any of them may go.
    similar.data[similar.indptr[:-1][np.diff(similar.indptr) > K]] = 0
    similar.eliminate_zeros()
    return similar


def main(recommend):
    """`recommend(algo, ratings, row or None)` gives user rows, item columns and scores."""
    algo, path, out, who, *reader = sys.argv[1:]
    ratings, users, items = load(path, *reader)
    row = None
    if who != "all":
        row = int(np.flatnonzero(users == (int(who) if who.isdigit() else who))[0])
    rows, columns, scores = recommend(algo, ratings, row)
    order = np.lexsort((-scores, rows))
    order = order[scores[order] > 0]
    rows = rows[order]
    ranks = np.arange(1, len(rows) + 1) - rows.searchsorted(rows)
    table = users[rows], ranks, items[columns[order]], scores[order]
    with open(out, "w", encoding="utf-8") as file:
        file.write("user\trank\titem\tscore\n")
        file.write("".join(map("%s\t%d\t%s\t%.7g\n".__mod__, zip(*(c.tolist() for c in table)))))
