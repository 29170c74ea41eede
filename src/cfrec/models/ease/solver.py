"""EASE (Steck, 2019): the ridge regression of each item on all the others.

    G = X' diag(w) X,    P = (G + regularization I + dropout diag(G))^-1
    B[i, j] = -P[i, j] / P[j, j] / (users of j)^discount,    B[j, j] = 0

X is 0/1. A user's weight w is (length of history)^-damping, scaled to leave the trace of G as it
was, so that the heaviest users do not decide everything. `dropout` penalises popular items more,
as dropping inputs at random would. `discount` favours rarer items. With all three at 0 this is
the model of the paper.
A user's scores are the sum of the rows of B for the items in their history.
"""

from collections.abc import Callable

import numpy as np

from cfrec.models.ease.inverse import BLOCK, invert_in_place
from cfrec.models.learned.arrays import Floats, Ints, require_finite, strict_arithmetic

DAMPING = 0.5
DROPOUT = 1.5
DISCOUNT = 0.1

_USERS_PER_CHUNK = 2048
_PAIRS_PER_CHUNK = 1 << 20
# A history with this share of the items costs as much by pairs as by a dense product.
_DENSE_SHARE = 0.025


def peak_bytes(item_count: int, interaction_count: int) -> int:
    """An upper estimate of the memory that `fit_ease` allocates."""
    strips = 4 * item_count * (_USERS_PER_CHUNK + 4 * BLOCK)
    return 4 * item_count**2 + strips + 48 * (_PAIRS_PER_CHUNK + interaction_count)


def tick_count(item_count: int) -> int:
    return -(-item_count // BLOCK)


def fit_ease(
    indptr: Ints, items: Ints, kept: Ints, regularization: float, tick: Callable[[], object]
) -> Floats:
    """B as float32, from a CSR of histories; row and column j stand for item `kept[j]`."""
    position = np.full(max(items.max(initial=0), kept.max(initial=0)) + 1, -1, np.int32)
    position[kept] = np.arange(len(kept))
    columns = position[items]
    kept_indptr = np.concatenate([[0], np.cumsum(columns >= 0)])[indptr]
    columns = columns[columns >= 0]
    popularity = np.maximum(np.bincount(columns, minlength=len(kept)), 1.0)
    with strict_arithmetic():
        matrix = _lower_gram(kept_indptr, columns, len(kept))
        np.fill_diagonal(matrix, (1 + DROPOUT) * matrix.diagonal() + regularization)
        invert_in_place(matrix, tick)
        matrix /= (-matrix.diagonal() * popularity**DISCOUNT).astype(np.float32)
        np.fill_diagonal(matrix, 0)
        require_finite(matrix.sum(axis=1))
    return matrix


def _lower_gram(indptr: Ints, columns: Ints, size: int) -> Floats:
    """G, right in its lower triangle at least."""
    gram = np.zeros((size, size), np.float32)
    lengths = np.diff(indptr)
    weights = np.maximum(lengths, 1.0) ** -DAMPING
    if len(columns):
        weights *= len(columns) / (weights * lengths).sum()
    is_long = lengths > _DENSE_SHARE * size
    for length in np.flatnonzero(np.bincount(lengths[~is_long & (lengths > 0)])):
        users = np.flatnonzero(lengths == length)
        _add_pairs(gram, columns, indptr[users], int(length), float(weights[users[0]]))
    long_users = np.flatnonzero(is_long)
    for start in range(0, len(long_users), _USERS_PER_CHUNK):
        _add_product(gram, indptr, columns, long_users[start : start + _USERS_PER_CHUNK], weights)
    return gram


def _add_pairs(gram: Floats, columns: Ints, starts: Ints, length: int, weight: float) -> None:
    later, earlier = np.tril_indices(length)
    step = max(1, _PAIRS_PER_CHUNK // len(later))
    for first in range(0, len(starts), step):
        entries = starts[first : first + step, None] + np.arange(length)
        histories = np.sort(columns[entries].astype(np.intp), axis=1)
        cells = histories[:, later] * len(gram) + histories[:, earlier]
        np.add.at(gram.reshape(-1), cells.ravel(), np.float32(weight))


def _add_product(gram: Floats, indptr: Ints, columns: Ints, users: Ints, weights: Floats) -> None:
    dense = np.zeros((len(users), len(gram)), np.float32)
    for row, user in enumerate(users):
        dense[row, columns[indptr[user] : indptr[user + 1]]] = np.sqrt(weights[user])
    for start in range(0, len(gram), BLOCK):
        stop = start + BLOCK
        gram[start:stop, :stop] += dense[:, start:stop].T @ dense[:, :stop]
