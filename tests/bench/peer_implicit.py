"""cfrec's usercf and itemcf with implicit. See peer_common.py for the arguments."""

import numpy as np
from implicit.nearest_neighbours import NearestNeighboursScorer, all_pairs_knn
from peer_common import K, N, main, without_self
from scipy.sparse import csr_matrix

DENSE_ITEMS = 20_000  # with more, a row of scores is mostly zeros


def top(scorer, matrix, row, count, unseen=False):
    """The largest entries of matrix[row] times the scorer's matrix."""
    start, end = matrix.indptr[row : row + 2]
    span = np.array([0, end - start], np.int32)
    return scorer.recommend(
        span, matrix.indices[start:end], matrix.data[start:end], K=count, remove_own_likes=unseen
    )


def stack(rows, found):
    columns, values = zip(*found)
    return np.repeat(rows, list(map(len, columns))), np.concatenate(columns), np.concatenate(values)


def neighbours(vectors, needed):
    sizes = np.diff(vectors.indptr)
    unit = csr_matrix((np.repeat(sizes**-0.5, sizes), vectors.indices, vectors.indptr))
    links = unit.T.tocsr()
    if needed is None:
        return without_self(all_pairs_knn(links, K + 1, show_progress=False).tocsr())
    # all_pairs_knn cannot be asked for some rows only; the scorer can. It takes its matrix to be
    # square, and writes out of bounds if it is not.
    links.resize(max(links.shape), max(links.shape))
    scorer = NearestNeighboursScorer(links)
    rows, columns, values = stack(needed, [top(scorer, unit, row, K + 1) for row in needed])
    return without_self(csr_matrix((values, (rows, columns)), (len(sizes), len(sizes))))


def usercf(ratings, row):
    # implicit filters seen items for item models only, so these are scored in dense blocks.
    similar = neighbours(ratings, None if row is None else [row]).astype(np.float32)
    rows = np.arange(ratings.shape[0]) if row is None else np.array([row])
    count, step = min(N, ratings.shape[1]), max(1, 1_000_000 // ratings.shape[1])
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        costs = (-similar[block] @ ratings).toarray()
        seen = ratings[block].tocoo()
        costs[seen.row, seen.col] = 0
        best = np.argpartition(costs, count - 1)[:, :count]
        yield np.repeat(block, count), best.ravel(), -np.take_along_axis(costs, best, 1).ravel()


def sparse_usercf(ratings, row):
    """The scorer gives enough items that N are left when the seen ones have been dropped."""
    similar = neighbours(ratings, None if row is None else [row])
    square, (users, items) = ratings.astype(np.float64), ratings.shape
    square.resize(max(users, items), max(users, items))
    scorer, sizes = NearestNeighboursScorer(square), np.diff(ratings.indptr)
    asked = range(users) if row is None else [row]
    found = stack(asked, [top(scorer, similar, user, N + sizes[user]) for user in asked])
    seen = np.repeat(np.arange(users), sizes) * items + ratings.indices
    order = np.lexsort((-found[2], found[0]))
    order = order[~np.isin(found[0] * items + found[1], seen)[order]]
    rows = found[0][order]
    order = order[np.arange(len(rows)) - rows.searchsorted(rows) < N]
    return [column[order] for column in found]


def recommend(algo, ratings, row):
    if algo == "usercf" and ratings.shape[1] > DENSE_ITEMS:
        return sparse_usercf(ratings, row)
    if algo == "usercf":
        return map(np.concatenate, zip(*usercf(ratings, row)))
    needed = None if row is None else ratings[row].indices
    scorer = NearestNeighboursScorer(neighbours(ratings.T.tocsr(), needed))
    rows = range(ratings.shape[0]) if row is None else [row]
    ratings = ratings.astype(np.float64)
    return stack(rows, [top(scorer, ratings, user, N, unseen=True) for user in rows])


if __name__ == "__main__":
    main(recommend)
