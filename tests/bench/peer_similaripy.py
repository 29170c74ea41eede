"""cfrec's usercf and itemcf with similaripy. See peer_common.py for the arguments."""

import numpy as np
import similaripy
from peer_common import K, N, main, without_self
from scipy.sparse import csr_matrix


def recommend(algo, ratings, row):
    # similaripy drops zeros in place, but a rating of 0 is still a link and a seen item.
    if ratings.data.all():
        seen = ratings
    else:
        seen = csr_matrix((np.ones_like(ratings.data), ratings.indices, ratings.indptr), copy=True)
    own = None if row is None else [row]
    if algo == "usercf":
        vectors, links, needed = seen, None, own
    else:
        vectors, links = seen.T.tocsr(), seen
        needed = None if row is None else seen[row].indices
    similar = similaripy.cosine(
        vectors, links, k=K + 1, binary=True, target_rows=needed, verbose=False, format_output="csr"
    )
    similar = without_self(similar)
    left, right = (similar, ratings) if algo == "usercf" else (ratings, similar)
    best = similaripy.dot_product(
        left, right, k=N, target_rows=own, filter_cols=seen, verbose=False
    )
    return best.row, best.col, best.data


if __name__ == "__main__":
    main(recommend)
