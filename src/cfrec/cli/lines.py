"""Loops that put cells together into lines. `formats` says what stands in and between them."""

from math import inf
from typing import NamedTuple

from cfrec.digits import twelve_digits
from cfrec.jit.loops import Bytes, Doubles, Indexes, Wholes, entry, loop, natural, signed

LONGEST_NUMBER = 19
_PLUS, _MINUS, _POINT, _ZERO, _E = b"+-.0e"


class Cells(NamedTuple):
    """Cell r is text indexes[r]; or text r, if there are no indexes."""

    offsets: Wholes
    text: Bytes
    indexes: Indexes


@entry
def spell_wholes(values: Indexes, cells: Cells) -> None:
    """As %d."""
    for row, value in enumerate(values):
        length, limit = 1, 10
        while value >= limit:
            length, limit = length + 1, limit * 10
        cells.offsets[row + 1] = _put(cells.text, cells.offsets[row], signed(value), length)


@entry
def spell_floats(values: Doubles, cells: Cells) -> int:
    """As %.12g. Returns 0 if it meets what is not a finite number, or is 0, with its two signs."""
    text, at = cells.text, 0
    for row, value in enumerate(values):
        if not 0 < abs(value) < inf:
            return 0
        text[at] = _MINUS
        at += value < 0
        digits, exponent = twelve_digits(abs(value))
        plain = -4 <= exponent < 12
        whole = exponent + 1 if plain else 1  # digits before the point
        if whole > 0:
            end = _put(text, at + 1, digits, 12)
            for place in range(at, at + whole):
                text[place] = text[place + 1]
        else:
            end, whole = _put(text, at, digits, 14 - whole), 1
        text[at + whole] = _POINT
        while text[end - 1] == _ZERO:
            end -= 1
        at = end - (text[end - 1] == _POINT)
        if not plain:
            text[at], text[at + 1] = _E, _MINUS if exponent < 0 else _PLUS
            at = _put(text, at + 2, abs(exponent), 3 if abs(exponent) > 99 else 2)
        cells.offsets[row + 1] = at
    return 1


@entry
def measure(cells: Cells, after: int, lengths: Wholes) -> int:
    """Add each cell's length, and what comes after it. Returns 0 if a cell is not there."""
    for row in range(len(lengths)):
        index = signed(cells.indexes[row]) if len(cells.indexes) else row
        if index + 1 >= len(cells.offsets):
            return 0
        start, end = cells.offsets[index], cells.offsets[index + 1]
        if not 0 <= start <= end <= len(cells.text):
            return 0
        lengths[row] += end - start + after
    return 1


@entry
def place(lengths: Wholes) -> int:
    """Turn the lines' lengths into their starts, and return the total."""
    total = 0
    for row, length in enumerate(lengths):
        lengths[row], total = total, total + length
    return total


@entry
def append(cells: Cells, after: Bytes, ends: Wholes, lines: Bytes) -> None:
    for row in range(len(ends)):
        index = signed(cells.indexes[row]) if len(cells.indexes) else row
        cell = cells.text[cells.offsets[index] : cells.offsets[index + 1]]
        line = lines[ends[row] : ends[row] + len(cell) + len(after)]
        for place in range(len(cell)):
            line[place] = cell[place]
        for place in range(len(after)):
            line[len(cell) + place] = after[place]
        ends[row] += len(line)


@loop
def _put(text: Bytes, at: int, number: int, length: int) -> int:
    """With leading zeros. Returns where it ends."""
    for place in range(at + length - 1, at - 1, -1):
        tens = natural(number) // 10
        text[natural(place)], number = _ZERO + number - 10 * tens, tens
    return at + length
