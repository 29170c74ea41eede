"""Rows as the models see them, and the loops that make them from numbered cells."""

from typing import NamedTuple

from cfrec.jit.loops import Bytes, Indexes, Singles, Wholes, entry, loop, natural, signed


class Examples(NamedTuple):
    """Row r has the features, and their values, from offsets[r] to offsets[r + 1]."""

    offsets: Wholes
    features: Indexes
    values: Singles


class Labelled(NamedTuple):
    rows: Examples
    labels: bytes


class Codes(NamedTuple):
    """A column's cells, as the numbers of their spellings."""

    cells: Indexes
    offsets: Wholes  # none if each row has one cell


@loop
def entries(rows: Examples, row: int) -> tuple[int, int]:
    return natural(rows.offsets[natural(row)]), natural(rows.offsets[natural(row + 1)])


@loop
def _cells(codes: Codes, row: int) -> tuple[int, int]:
    if len(codes.offsets):
        return natural(codes.offsets[row]), natural(codes.offsets[row + 1])
    return row, row + 1


@entry
def tally(codes: Codes, rows: Indexes, labels: Bytes, shown: Indexes, clicked: Indexes) -> None:
    """For each spelling, how many of these rows have it, and how many of those were clicked."""
    for row in rows:
        first, end = _cells(codes, signed(row))
        for at in range(first, end):
            shown[codes.cells[at]] += 1
            clicked[codes.cells[at]] += labels[row]


@entry
def measure(codes: Codes, rows: Indexes, meanings: Examples, sizes: Wholes) -> None:
    """Adds to each row's size. `meanings` has the features of each spelling."""
    for place in range(len(rows)):
        first, end = _cells(codes, signed(rows[place]))
        for at in range(first, end):
            start, stop = entries(meanings, signed(codes.cells[at]))
            sizes[place] += stop - start


@entry
def place(sizes: Wholes) -> int:
    """Turns the sizes into starts, and returns the largest."""
    start = largest = 0
    for row in range(len(sizes)):
        size = sizes[row]
        sizes[row], start, largest = start, start + size, max(largest, size)
    return largest


@entry
def append(codes: Codes, rows: Indexes, meanings: Examples, made: Examples) -> None:
    """Writes each row's features at its offset, which moves on."""
    for place in range(len(rows)):
        first, end = _cells(codes, signed(rows[place]))
        to = natural(made.offsets[place])
        for at in range(first, end):
            start, stop = entries(meanings, signed(codes.cells[at]))
            while start < stop:  # nearly always once, so a vectorised loop would be slower
                made.features[to] = meanings.features[start]
                made.values[to] = meanings.values[start]
                start, to = start + 1, to + 1
        made.offsets[place] = to


@entry
def partition(codes: Codes, parts: Indexes, recoded: Indexes, bounds: Wholes, made: Codes) -> None:
    """Deals each spelling's cells to its part, under a new number. `bounds` has each part's first
    place in `made.cells`, and then room for its size. Each part's offsets follow the last one's.
    """
    count, width = len(codes.offsets), len(bounds) // 2
    for row in range(count):
        for part in range(width):
            made.offsets[part * count + row] = bounds[width + part]
        for at in range(codes.offsets[row], codes.offsets[min(row + 1, count - 1)]):
            part = signed(parts[codes.cells[at]])
            made.cells[bounds[part] + bounds[width + part]] = recoded[codes.cells[at]]
            bounds[width + part] += 1
