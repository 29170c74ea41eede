"""The inverted index as the compiled search reads it.

Members stand in *positions*: most links first, and then by id. Where common links meet the first
positions, a link's holders are a bitset. All its other holders are a list.
"""

from typing import NamedTuple

from cfrec.data.arrays import Rows, unsound, zeros
from cfrec.data.memory import reserved
from cfrec.jit.choice import compiled
from cfrec.jit.loops import Doubles, Indexes, Wholes, entry, loop, signed
from cfrec.kernels.formulas import JACCARD, Formula, link_weight, may_be_neighbour

_BITS_PER_STEP = 320  # adding so many bits costs about one step along a list
_SCANNED_PER_STEP = 512  # and so does scanning so many positions
_BITSET_BYTES_PER_LINK, _BITSET_BYTES_ANYWAY = 8, 32 << 20


class Layout(NamedTuple):
    members: Indexes  # by position, as is the next
    degrees: Indexes
    sizes: Doubles  # the least in each word of what the degree adds to the formula's denominator
    words: int  # in a bitset
    bitsets: Wholes  # the first one is empty
    bitset_of: Indexes  # for each link; 0 if it has none
    offsets: Wholes  # of each link's list
    listed: Indexes
    weights: Doubles  # of each link, if they are damped


def lay_out(links_of: Rows, members_of: Rows, formula: Formula) -> Layout:
    width, links, rows = len(links_of), len(members_of), (links_of.offsets, links_of.values)
    links_of.require_sound(links)
    members_of.require_sound(width)
    if len(members_of.values) != len(links_of.values):
        raise unsound()
    padded = -(-width // 64) * 64
    members, degrees, sizes = zeros("I", width), zeros("I", padded), zeros("d", padded // 64)
    starts = zeros("I", links + 2)
    del members[compiled(_order)(links_of.offsets, formula, starts, members, degrees, sizes) :]
    holders, weights = zeros("I", links), zeros("d", links if formula.damping else 0)
    compiled(_weigh)(members_of.offsets, formula, holders, weights)
    bitset_of = zeros("I", links)
    words, count = _choose_bitsets(links_of, members, holders, bitset_of)
    offsets, bitsets = zeros("q", links + 1), reserved("q", (count + 1) * words)
    layout = Layout(
        members, degrees, sizes, words, bitsets, bitset_of, offsets, zeros("I", 0), weights
    )
    compiled(_fill_bitsets)(members_of.offsets, members_of.values, zeros("I", width), layout)
    layout = layout._replace(listed=reserved("I", compiled(_measure_lists)(*rows, layout)))
    compiled(_fill_lists)(*rows, layout)
    return layout


def _choose_bitsets(
    links_of: Rows, members: Indexes, holders: Indexes, bitset_of: Indexes
) -> tuple[int, int]:
    """The words in each, and how many there are."""
    words = compiled(_words_worth_having)(links_of.offsets, links_of.values, members, holders)
    room = max(_BITSET_BYTES_ANYWAY, _BITSET_BYTES_PER_LINK * len(links_of.values))
    least = 64 * words // _BITS_PER_STEP + 1 if words else 2**32
    while (count := compiled(number_bitsets)(holders, least, bitset_of)) * 8 * words > room:
        least += least // 4 + 1
    return words, count


@loop
def holds(layout: Layout, link: int, position: int) -> bool:
    if _is_a_bit(layout, link, position):
        word = layout.bitsets[layout.bitset_of[link] * layout.words + (position >> 6)]
        return bool(word >> (position & 63) & 1)
    low, high = layout.offsets[link], layout.offsets[link + 1]
    end = high
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if layout.listed[middle] < position else (low, middle)
    return bool(low < end and layout.listed[low] == position)


@loop
def _is_a_bit(layout: Layout, link: int, position: int) -> bool:
    return bool(position < 64 * layout.words and layout.bitset_of[link])


@entry
def _order(
    offsets: Wholes,
    formula: Formula,
    starts: Indexes,
    members: Indexes,
    degrees: Indexes,
    sizes: Doubles,
) -> int:
    """A counting sort. Returns how many have links enough to be anybody's neighbour."""
    most = len(starts) - 2
    for member in range(len(members)):
        starts[most - (offsets[member + 1] - offsets[member]) + 1] += 1
    for at in range(1, len(starts)):
        starts[at] += starts[at - 1]
    for member in range(len(members)):
        degree = offsets[member + 1] - offsets[member]
        members[starts[most - degree]], degrees[starts[most - degree]] = member, degree
        starts[most - degree] += 1
    eligible = 0
    for position in range(len(degrees)):  # the last word is padded with the last member's degree
        degrees[position] = degrees[min(position, len(members) - 1)]
        eligible += may_be_neighbour(formula.min_overlap, degrees[position], formula)
    for word in range(len(sizes)):
        degree = degrees[min(64 * word + 63, max(eligible - 1, 0))]
        sizes[word] = degree ** (1.0 if formula.kind == JACCARD else formula.beta)
    return min(eligible, len(members))


@entry
def _weigh(offsets: Wholes, formula: Formula, holders: Indexes, weights: Doubles) -> None:
    for link in range(len(holders)):
        holders[link] = offsets[link + 1] - offsets[link]
    for link in range(len(weights)):
        weights[link] = link_weight(holders[link], formula)


@entry
def _words_worth_having(offsets: Wholes, links: Indexes, members: Indexes, holders: Indexes) -> int:
    """When each member is searched for, a link is added as often as it has holders."""
    width = len(members)
    cost = width / _SCANNED_PER_STEP  # of one position, in steps
    for count in holders:
        cost += count / _BITS_PER_STEP if count * _BITS_PER_STEP > width else count**2 / width / 4
    gain, best, words = 0.0, 0.0, 0
    for position in range(0, width, 8):  # a sample
        member, steps = members[position], 0
        for link in links[offsets[member] : offsets[member + 1]]:
            steps += holders[link]
        gain += steps - cost
        if gain > best:
            best, words = gain, position // 64 + 1
    return words


@entry
def number_bitsets(holders: Indexes, least: int, bitset_of: Indexes) -> int:
    count = 0
    for link in range(len(holders)):
        count += holders[link] >= least
        bitset_of[link] = count if holders[link] >= least else 0
    return count


@entry
def _fill_bitsets(offsets: Wholes, holders: Indexes, after: Indexes, layout: Layout) -> None:
    """One at a time, as it then stays in the cache. `after` gets each member's position plus 1."""
    for position, member in enumerate(layout.members[: 64 * layout.words]):
        after[member] = position + 1
    for link in range(len(layout.bitset_of)):
        first = signed(layout.bitset_of[link]) * layout.words
        if first:
            for holder in holders[offsets[link] : offsets[link + 1]]:
                position = signed(after[holder]) - 1
                if position >= 0:
                    layout.bitsets[first + (position >> 6)] |= 1 << (position & 63)


@entry
def _measure_lists(offsets: Wholes, links: Indexes, layout: Layout) -> int:
    """Leaves the end of each link's list in its offset, and returns the end of the last."""
    for position, member in enumerate(layout.members):
        for link in links[offsets[member] : offsets[member + 1]]:
            if not _is_a_bit(layout, link, position):
                layout.offsets[link] += 1
    for link in range(1, len(layout.offsets)):
        layout.offsets[link] += layout.offsets[link - 1]
    return int(layout.offsets[-1])


@entry
def _fill_lists(offsets: Wholes, links: Indexes, layout: Layout) -> None:
    """From the back, so that each ends up ascending, with its offset at its start."""
    for position in range(len(layout.members) - 1, -1, -1):
        member = layout.members[position]
        for link in links[offsets[member] : offsets[member + 1]]:
            if not _is_a_bit(layout, link, position):
                layout.offsets[link] -= 1
                layout.listed[layout.offsets[link]] = position
