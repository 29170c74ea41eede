"""Counts for 64 members a word, as bit planes: plane p holds bit p of every count."""

from typing import NamedTuple

from cfrec.data.moves import lowest_bit as lowest_bit
from cfrec.jit.loops import Wholes, loop

TILE = 128  # words that are added up together; their planes stay in the fastest cache
MOST_PLANES = 48


class Planes(NamedTuple):
    words: Wholes  # plane after plane
    width: int  # words in a plane
    depth: int  # planes in use


@loop
def bit_length(number: int) -> int:
    length = 0
    while number >> length:
        length += 1
    return length


@loop
def clear(planes: Planes, first: int, size: int) -> None:
    for plane in range(planes.depth):
        _tile(planes, plane, first, size)[:] = 0


@loop
def count_at(planes: Planes, word: int, bit: int) -> int:
    count = 0
    for plane in range(planes.depth):
        count |= (planes.words[plane * planes.width + word] >> bit & 1) << plane
    return count


@loop
def at_least(planes: Planes, word: int, least: int) -> int:
    """The members of a word whose count reaches `least`."""
    reaching = 0 if least >> planes.depth else -1
    for plane in range(planes.depth if reaching else 0):
        reaching = _compare(reaching, planes.words[plane * planes.width + word], least >> plane)
    return reaching


@loop
def all_at_least(planes: Planes, first: int, least: int, reaching: Wholes) -> None:
    """Likewise for a tile."""
    reaching[:] = -1
    for plane in range(planes.depth):
        bits = _tile(planes, plane, first, len(reaching))
        for word in range(len(reaching)):
            reaching[word] = _compare(reaching[word], bits[word], least >> plane)


@loop
def _compare(reaching: int, bits: int, least: int) -> int:
    """One plane more, from the lowest up: the highest that differs decides."""
    return (bits & reaching) | (((least & 1) - 1) & (bits | reaching))


@loop
def add_at(planes: Planes, position: int, amount: int) -> None:
    at, bit = position >> 6, position & 63
    for _ in range(planes.depth):
        amount += planes.words[at] >> bit & 1
        planes.words[at] = planes.words[at] & ~(1 << bit) | (amount & 1) << bit
        at, amount = at + planes.width, amount >> 1
        if not amount:
            break


@loop
def add_bitsets(
    planes: Planes,
    lowest: int,
    first: int,
    size: int,
    bitsets: Wholes,
    starts: Wholes,
    spare: Wholes,
) -> None:
    """Add one tile of the bitsets at `starts`, eight at a time, each worth 2**lowest.

    The first bitset of all is empty, and pads `starts`. The carry out of each eight waits in
    `spare` for a second of its weight, as in a binary counter.
    """
    ones, twos = _tile(planes, lowest, first, size), _tile(planes, lowest + 1, first, size)
    fours, tiles = _tile(planes, lowest + 2, first, size), bitsets[first:]
    rounds = len(starts) >> 3
    for done in range(rounds):
        at, waiting = 8 * done, lowest_bit(~done)
        carry = spare[waiting * TILE :]
        a, b, c = tiles[starts[at] :], tiles[starts[at + 1] :], tiles[starts[at + 2] :]
        d, e, f = tiles[starts[at + 3] :], tiles[starts[at + 4] :], tiles[starts[at + 5] :]
        g, h = tiles[starts[at + 6] :], tiles[starts[at + 7] :]
        for word in range(size):
            one, first_two = _add(ones[word], a[word], b[word])
            one, second_two = _add(one, c[word], d[word])
            two, first_four = _add(twos[word], first_two, second_two)
            one, first_two = _add(one, e[word], f[word])
            ones[word], second_two = _add(one, g[word], h[word])
            twos[word], second_four = _add(two, first_two, second_two)
            fours[word], carry[word] = _add(fours[word], first_four, second_four)
        for level in range(waiting):
            _add_to(_tile(planes, lowest + 3 + level, first, size), spare[level * TILE :], carry)
    carry = spare[(MOST_PLANES - 1) * TILE :]
    carry[:size] = 0
    for level in range(planes.depth - lowest - 3 if rounds else 0):
        left = spare[level * TILE :] if rounds >> level & 1 else bitsets[0:]
        _add_to(_tile(planes, lowest + 3 + level, first, size), left, carry)


@loop
def _tile(planes: Planes, plane: int, first: int, size: int) -> Wholes:
    start = plane * planes.width + first
    return planes.words[start : start + size]


@loop
def _add_to(plane: Wholes, addend: Wholes, carry: Wholes) -> None:
    for word in range(len(plane)):
        plane[word], carry[word] = _add(plane[word], addend[word], carry[word])


@loop
def _add(a: int, b: int, c: int) -> tuple[int, int]:
    """A full adder: the sum and the carry."""
    either = a ^ b
    return either ^ c, (a & b) | (either & c)
