"""Seeded draws. Each is a hash of the seed and its own number."""

from cfrec.jit.loops import Bytes, Indexes, Singles, Wholes, entry, loop, signed

_ODD = 0x2545F4914F6CDD1D


@loop
def draw(seed: int, number: int) -> float:
    """Evenly from 0 up to 1."""
    word = (seed * _ODD + number + 1) * _ODD
    word = (word ^ (word >> 32)) * _ODD
    word = (word ^ (word >> 29)) * _ODD
    return ((word >> 11) & (2**53 - 1)) / 2.0**53


@entry
def scatter(values: Singles, seed: int, reach: float) -> None:
    for at in range(len(values)):
        values[at] = (2 * draw(seed, at) - 1) * reach


@entry
def permute(order: Indexes, seed: int) -> None:
    """Fills it with the numbers from 0, in a random order."""
    for at in range(len(order)):
        other = int(draw(seed, at) * (at + 1))
        order[at] = order[other]
        order[other] = at


@entry
def deal(rows: Indexes, labels: Bytes, wanted: Wholes, kept: Indexes, held: Indexes) -> None:
    """The first so many rows of each label are held, and the others kept."""
    taken = 0
    for at in range(len(rows)):
        label = signed(labels[rows[at]])
        if wanted[label]:
            held[taken], taken = rows[at], taken + 1
            wanted[label] -= 1
        else:
            kept[at - taken] = rows[at]
