"""Sparse rows regrouped as dense batches, so that a batched matmul replaces a loop over rows."""

from typing import NamedTuple

import numpy as np

from cfrec.models.learned.arrays import Floats, Ints, Mask

# A batch's gathered vectors should stay in the processor's cache.
_CELLS_PER_BATCH = 1 << 19
_LONGEST_TO_SHORTEST = 1.3


class Batch(NamedTuple):
    """Rows of similar length, padded with column -1 and value 0."""

    rows: Ints
    columns: Ints
    values: Floats


def batch_rows(rows: Ints, columns: Ints, values: Floats, width: int) -> list[Batch]:
    """Batch the non-empty rows, for gathering vectors of `width` numbers."""
    counts = np.bincount(rows)
    # numpy sorts 16-bit keys by radix, several times faster.
    order = np.argsort(rows.astype(np.min_scalar_type(len(counts))), kind="stable")
    starts = np.cumsum(counts) - counts
    by_length = np.argsort(counts, kind="stable")
    lengths = counts[by_length]
    batches = []
    first = int(np.searchsorted(lengths, 1))
    while first < len(lengths):
        longest = int(lengths[first] * _LONGEST_TO_SHORTEST)
        room = max(1, _CELLS_PER_BATCH // (width * max(longest, 8)))
        last = min(int(np.searchsorted(lengths, longest, side="right")), first + room)
        members = by_length[first:last]
        offsets = np.arange(lengths[last - 1])
        real = offsets < counts[members, None]
        entries = order[np.where(real, starts[members, None] + offsets, 0)]
        padded_columns = np.where(real, columns[entries].astype(np.intp), -1)
        batches.append(Batch(members, padded_columns, values[entries] * real))
        first = last
    return batches


def batched_rows(batches: list[Batch], size: int) -> Mask:
    """Which of `size` rows are not empty."""
    return np.isin(np.arange(size), np.concatenate([batch.rows for batch in batches]))


def with_padding_row(table: Floats) -> Floats:
    """Append the row of zeros that column -1 selects."""
    return np.vstack([table, np.zeros((1, table.shape[1]), table.dtype)])


def sum_over_rows(batches: list[Batch], table: Floats, size: int) -> Floats:
    """For each of `size` rows, the sum of `table[c]` over its columns c."""
    padded = with_padding_row(table)
    sums = np.zeros((size, table.shape[1]))
    for batch in batches:
        sums[batch.rows] = np.ones(batch.columns.shape[1]) @ padded.take(batch.columns, axis=0)
    return sums
