"""Python's big integers as vector registers.

A bitset is an integer with one bit for each position. A vector of counts is a list of bitsets,
its *planes*: plane p holds bit p of every count. One `^` or `&` then works on all positions.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice, starmap, zip_longest
from operator import or_, xor

from cfrec.data.arrays import gather

Planes = list[int]

_BIT_OF_DIGIT = [128 >> digit for digit in range(8)]
_NONZERO = bytes([0] + [1] * 255)
_SET_BITS = [[bit for bit in range(8) if byte >> bit & 1] for byte in range(256)]
_DIGIT_AT = [(b"0" * 2**bit + b"1" * 2**bit) * (128 >> bit) for bit in range(8)]


class Maker:
    """Makes bitsets of members, each of whom has a position of its own."""

    def __init__(self, positions: Sequence[int]) -> None:
        self._digits = len(positions) // 8 * 8 + 8
        self._digit_of = [self._digits - 1 - position for position in positions]  # from the left

    def bitset(self, members: Sequence[int]) -> int:
        digit_of = self._digit_of
        if len(members) * 40 > self._digits:  # dense enough to spell out
            digits = bytearray(b"0") * self._digits
            for member in members:
                digits[digit_of[member]] = 49
            return int(digits, 2)
        packed = bytearray(self._digits // 8)
        for digit in gather(digit_of, members):
            packed[digit >> 3] |= _BIT_OF_DIGIT[digit & 7]
        return int.from_bytes(packed)


def transposed(rows: Iterable[Sequence[int]], width: int) -> list[int]:
    """For each value below `width`, the bitset of the rows that hold it. For dense rows."""
    table, remaining = bytearray(), iter(rows)
    while eight := list(islice(remaining, 8)):
        column = [0] * width
        for bit, row in zip(reversed(_BIT_OF_DIGIT), eight):
            for value in row:
                column[value] += bit
        table += bytearray(column)
    return [int.from_bytes(table[value::width], "little") for value in range(width)]


def positions(bitset: int) -> list[int]:
    packed = bitset.to_bytes(bitset.bit_length() // 8 + 1, "little")
    find = packed.translate(_NONZERO).find
    found = []
    byte = find(1)
    while byte >= 0:
        for bit in _SET_BITS[packed[byte]]:
            found.append(byte * 8 + bit)
        byte = find(1, byte + 1)
    return found


def tally(columns: Iterable[Sequence[int]]) -> Planes:
    """Add bitsets position by position; those in columns[p] count 2**p each."""
    planes: Planes = []
    remaining = iter(columns)
    carries: Iterable[int] = ()
    count = 0
    while (column := next(remaining, None)) is not None or count:
        count += len(column or ())
        carries = _add(chain(carries, column or ()), count, planes, len(planes))
        planes.append(0)
        count //= 2
    deque(carries, 0)
    while planes and not planes[-1]:
        planes.pop()
    return planes


def _add(addends: Iterator[int], count: int, planes: Planes, plane: int) -> Iterator[int]:
    """Sum `count` bitsets into one plane. Each carry is passed up while it is still in cache."""
    total = next(addends) if count % 2 else 0
    for a, b in zip(addends, addends):  # a full adder
        half = total ^ a
        yield total & a | half & b
        total = half ^ b
    planes[plane] = total


def weighted_tally(terms: Sequence[tuple[int, int]]) -> Planes:
    """The sum of weight * bitset over (weight, bitset) terms with whole weights."""
    bits = max(terms, default=(0, 0))[0].bit_length()
    return tally([bitset for weight, bitset in terms if weight >> bit & 1] for bit in range(bits))


def exceeding(planes: Planes, limits: Planes) -> int:
    """The positions whose count is above their limit."""
    above = 0
    for count, limit in zip_longest(planes, limits, fillvalue=0):
        above ^= (count ^ limit) & (above ^ count)  # the highest plane that differs decides
    return above


def unequal(planes: Planes, others: Planes) -> int:
    """The positions where two vectors of counts differ."""
    return reduce(or_, starmap(xor, zip_longest(planes, others, fillvalue=0)), 0)


def counts_at(planes: Planes, wanted: Sequence[int]) -> list[int]:
    """Read the counts at some positions, given in ascending order."""
    if not wanted:
        return []
    size = wanted[-1] // 8 + 1
    keep = (1 << 8 * size) - 1
    # With the planes end to end, one strided slice holds every bit of a count.
    stack = b"".join([(plane & keep).to_bytes(size, "little") for plane in reversed(planes)])
    return [int(stack[at >> 3 :: size].translate(_DIGIT_AT[at & 7]), 2) for at in wanted]
