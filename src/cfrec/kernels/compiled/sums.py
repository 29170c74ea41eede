"""The best of weighted sums of rows, as loops."""

from typing import NamedTuple

from cfrec.jit.loops import Bytes, Doubles, Indexes, Singles, Wholes, entry, loop, signed
from cfrec.kernels.compiled import heap
from cfrec.kernels.compiled.heap import Found
from cfrec.kernels.compiled.planes import lowest_bit
from cfrec.kernels.formulas import add_row

_LEAST_POSITIVE = 5e-324
_SORTED_BY_INSERTION = 24
_STRETCH = 32  # totals that are tested at once


class Sparse(NamedTuple):
    """Row r runs from starts[r] to ends[r]. Its values are in one array or the other, or all 1."""

    starts: Wholes
    ends: Wholes
    indexes: Indexes
    singles: Singles
    doubles: Doubles


class Scratch(NamedTuple):
    """One thread's own. Totals and marks are zero again after each sum."""

    totals: Doubles  # by item, padded to whole stretches
    rows: Indexes  # the terms in their order, with the next beside them
    factors: Doubles
    marks: Wholes  # a bit for each row of the matrix
    factor_of: Doubles


@entry
def top_sums(
    matrix: Sparse,
    weights: Sparse,
    ranked: bool,
    blocked: Sparse,
    permitted: Bytes,
    n: int,
    scratch: Scratch,
    found: Found,
) -> None:
    totals = scratch.totals
    for query in range(len(weights.starts)):
        rows, terms = scratch.rows[: _order_terms(weights, query, ranked, scratch)], 0
        for row, factor in zip(rows, scratch.factors):
            terms += add_to(totals, matrix, row, factor)
        for item in row_of(blocked, query):
            totals[item] = 0.0
        start, size, floor = found.offsets[query], 0, _LEAST_POSITIVE
        indexes, scores = found.indexes[start : start + n], found.scores[start : start + n]
        if 6 * terms > len(totals):
            for first in range(0, len(totals), _STRETCH):
                stretch, reaching = totals[first : first + _STRETCH], 0
                for at in range(_STRETCH):
                    reaching |= (stretch[at] >= floor) << at
                while reaching:
                    item, reaching = first + lowest_bit(reaching), reaching & (reaching - 1)
                    size, floor = _offer(indexes, scores, size, permitted, item, totals[item])
            totals[:] = 0.0
        else:
            for row in rows:
                for listed in row_of(matrix, row):
                    total, totals[listed] = totals[listed], 0.0
                    if total >= floor:
                        size, floor = _offer(
                            indexes, scores, size, permitted, signed(listed), total
                        )
        heap.sort(indexes, scores, size)
        found.offsets[query + 1] = start + size


@loop
def row_of(matrix: Sparse, row: int) -> Indexes:
    return matrix.indexes[matrix.starts[row] : matrix.ends[row]]


@loop
def add_to(totals: Doubles, matrix: Sparse, row: int, factor: float) -> int:
    items, start, end = row_of(matrix, row), matrix.starts[row], matrix.ends[row]
    if len(matrix.singles):
        add_row(totals, items, matrix.singles[start:end], factor)
    elif len(matrix.doubles):
        add_row(totals, items, matrix.doubles[start:end], factor)
    else:
        for item in items:
            totals[item] += factor
    return len(items)


@loop
def _offer(
    indexes: Indexes, scores: Doubles, size: int, permitted: Bytes, item: int, total: float
) -> tuple[int, float]:
    """The heap's new size and floor."""
    if not len(permitted) or permitted[item]:
        size = heap.offer(indexes, scores, size, item, total)
    return size, max(heap.floor_of(scores, size), _LEAST_POSITIVE)


@loop
def _order_terms(weights: Sparse, query: int, ranked: bool, scratch: Scratch) -> int:
    """As they are if they are ranked, and otherwise by row. Returns how many there are."""
    own, rows, factors = row_of(weights, query), scratch.rows, scratch.factors
    by_marks = not ranked and len(own) > _SORTED_BY_INSERTION
    for place, row in enumerate(own):
        at = weights.starts[query] + place
        factor = float(weights.singles[at]) if len(weights.singles) else weights.doubles[at]
        if by_marks:
            scratch.marks[row >> 6] |= 1 << (row & 63)
            scratch.factor_of[row] = factor
        else:
            while not ranked and place and rows[place - 1] > row:
                rows[place], factors[place], place = rows[place - 1], factors[place - 1], place - 1
            rows[place], factors[place] = row, factor
    if not by_marks:
        return len(own)
    count = 0
    for word, marks in enumerate(scratch.marks):
        scratch.marks[word] = 0
        while marks:
            marked, marks = 64 * word + lowest_bit(marks), marks & (marks - 1)
            rows[count], factors[count] = marked, scratch.factor_of[marked]
            count += 1
    return count
