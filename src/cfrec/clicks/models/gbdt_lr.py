"""GBDT+LR (He and others, 2014): each boosted tree's leaf is one more feature of a regression.

    score(x) = lr(x) + sum over the trees t of w[leaf(t, x)] / 10

`clicks.boosting` grows the trees. They see a row as a whole number in each of some slots.
"""

from typing import NamedTuple

from cfrec.clicks.examples import Examples, entries
from cfrec.jit.loops import Indexes, Singles, entry, signed

LEAF = 1 << 31  # marks a child that is no node, but a leaf's feature
NODE = 5  # numbers: its slot; the start and end of its set; its child if in the set, and if not
_LEAF_VALUE = 0.1  # the leaves are many and alike, and would otherwise learn before the features


class Slots(NamedTuple):
    """For each feature, the slot that it fills, and with which code. An empty slot holds 0."""

    places: Indexes
    codes: Indexes
    width: int


class Forest(NamedTuple):
    roots: Indexes
    nodes: Indexes  # a child comes after its parent
    sets: Indexes  # of codes, a bit for each


@entry
def tabulate(slots: Slots, rows: Examples, table: Singles) -> None:
    """Into zeros, a row after another."""
    for row in range(len(rows.offsets) - 1):
        first, end = entries(rows, row)
        for i in range(first, end):
            feature = rows.features[i]
            if slots.codes[feature]:
                table[row * slots.width + signed(slots.places[feature])] = slots.codes[feature]


@entry
def add_leaves(forest: Forest, table: Singles, rows: Examples, made: Examples) -> None:
    """Copies each row, with its leaves after it. A tree at a time, which stays in the cache."""
    count, trees = len(rows.offsets) - 1, len(forest.roots)
    for row in range(count):
        first, end = entries(rows, row)
        shift = made.offsets[row] - first
        for i in range(first, end):
            made.features[shift + i], made.values[shift + i] = rows.features[i], rows.values[i]
        made.offsets[row + 1] = shift + end + trees
    width = len(table) // max(count, 1)
    for tree in range(trees):
        for row in range(count):
            node = signed(forest.roots[tree])
            while node < LEAF:
                at = node * NODE
                code = int(table[row * width + signed(forest.nodes[at])])
                word = signed(forest.nodes[at + 1]) + (code >> 5)
                is_in = word < forest.nodes[at + 2] and signed(forest.sets[word]) >> (code & 31) & 1
                node = signed(forest.nodes[at + (3 if is_in else 4)])
            to = made.offsets[row + 1] - trees + tree
            made.features[to], made.values[to] = node - LEAF, _LEAF_VALUE
