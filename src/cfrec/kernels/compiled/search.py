"""The neighbour search as loops.

A member's links are added up: their bitsets on bit planes, a tile at a time, and their lists into
counts. The k best so far set a floor, which says how large an overlap each degree needs. Whole
tiles and words fall short of that, and only the few members who do not get an exact similarity.

A damped overlap is only bounded in this way. The heap then holds lower bounds, and those whose
upper bound reaches its floor are worked out exactly at the end.
"""

from math import ceil
from typing import NamedTuple

from cfrec.jit.loops import Doubles, Indexes, Wholes, entry, loop, signed
from cfrec.kernels.compiled import heap, planes
from cfrec.kernels.compiled.heap import Found
from cfrec.kernels.compiled.layout import Layout, holds
from cfrec.kernels.compiled.planes import TILE, Planes
from cfrec.kernels.formulas import JACCARD, Formula, may_be_neighbour, similarity

WEIGHT_STEPS = 32  # a damped link of average weight counts this many units
_SLACK = 1e-6  # covers the rounding of sizes, and of sums that are not exact


class Scratch(NamedTuple):
    """One thread's own. What is counted in it is zero again after each search."""

    count_planes: Wholes
    weight_planes: Wholes
    spare: Wholes
    starts: Wholes  # of the bitsets to add
    counts: Indexes  # by position, as is the next
    sums: Doubles
    touched: Indexes
    contenders: Indexes  # positions, with the next beside them
    ceilings: Doubles


class Query(NamedTuple):
    links: Indexes
    itself: int
    own_size: float  # the member's part of the formula's denominator
    unit: float  # of the weight planes
    counts: Planes
    weights: Planes  # the counts again, if nothing is damped
    indexes: Indexes  # the heap
    scores: Doubles


class Standing(NamedTuple):
    size: int  # of the heap
    contenders: int
    # To reach the heap's floor, an overlap must be at least slope * size + base.
    slope: float
    base: float


@entry
def search(
    layout: Layout,
    formula: Formula,
    offsets: Wholes,
    links: Indexes,
    rows: Indexes,
    are_members: bool,
    k: int,
    scratch: Scratch,
    found: Found,
) -> None:
    for at, row in enumerate(rows):
        own, start, size = links[offsets[row] : offsets[row + 1]], found.offsets[at], 0
        if len(own) >= formula.min_overlap:
            indexes, scores = found.indexes[start : start + k], found.scores[start : start + k]
            query = _query(
                layout, formula, scratch, own, row if are_members else -1, indexes, scores
            )
            size = _nearest(layout, formula, scratch, query)
            heap.sort(indexes, scores, size)
        found.offsets[at + 1] = start + size


@loop
def _query(
    layout: Layout,
    formula: Formula,
    scratch: Scratch,
    links: Indexes,
    itself: int,
    indexes: Indexes,
    scores: Doubles,
) -> Query:
    degree, unit = len(links), 1.0
    weights = counts = Planes(scratch.count_planes, layout.words, planes.bit_length(degree))
    if formula.damping:
        total = 0.0
        for link in links:
            total += layout.weights[link]
        unit, depth = total / degree / WEIGHT_STEPS, planes.bit_length((WEIGHT_STEPS + 2) * degree)
        weights = Planes(scratch.weight_planes, layout.words, depth)
    return Query(links, itself, degree**formula.alpha, unit, counts, weights, indexes, scores)


@loop
def _nearest(layout: Layout, formula: Formula, scratch: Scratch, query: Query) -> int:
    """Returns the size of the heap."""
    touched, standing = _add_lists(layout, formula, scratch, query), Standing(0, 0, 0.0, 0.0)
    # Members of like degree are the likeliest neighbours, and so raise the floor soonest.
    tiles, home = -(-layout.words // TILE), 0
    while home + 1 < tiles and layout.degrees[(home + 1) * TILE * 64] > len(query.links):
        home += 1
    for turn in range(tiles):
        first = TILE * (home + turn if home + turn < tiles else tiles - 1 - turn)
        standing = _search_tile(layout, formula, scratch, query, standing, first)
    planes.clear(query.counts)
    if formula.damping:
        planes.clear(query.weights)
    for position in scratch.touched[:touched]:
        count, scratch.counts[position] = signed(scratch.counts[position]), 0
        low = high = float(count)
        if formula.damping:
            total, scratch.sums[position] = scratch.sums[position], 0.0
            low, high = total * (1 - _SLACK), total * (1 + _SLACK)
        if high >= standing.slope * layout.sizes[position] + standing.base:
            standing = _consider(
                layout, formula, scratch, query, standing, position, count, low, high
            )
    return _settle(layout, formula, scratch, query, standing) if formula.damping else standing.size


@loop
def _add_lists(layout: Layout, formula: Formula, scratch: Scratch, query: Query) -> int:
    """Returns how many positions beyond the bitsets it has touched."""
    touched, counts = 0, scratch.counts
    for link in query.links:
        at, end = layout.offsets[link], layout.offsets[link + 1]
        while at < end and layout.listed[at] < 64 * layout.words:
            planes.add_at(query.counts, signed(layout.listed[at]), 1)
            if formula.damping:
                planes.add_at(query.weights, signed(layout.listed[at]), _steps(layout, query, link))
            at += 1
        for position in layout.listed[at:end]:
            scratch.touched[touched] = position
            touched += counts[position] == 0
            counts[position] += 1
        if formula.damping:
            for position in layout.listed[at:end]:
                scratch.sums[position] += layout.weights[link]
    return touched


@loop
def _search_tile(
    layout: Layout, formula: Formula, scratch: Scratch, query: Query, standing: Standing, first: int
) -> Standing:
    end = min(first + TILE, layout.words)
    most = min(len(query.links), layout.degrees[64 * first] - formula.must_add)
    if most < formula.min_overlap or (
        not formula.damping and most < standing.slope * layout.sizes[64 * end - 1] + standing.base
    ):
        return standing
    for bit in range(-1, query.weights.depth if formula.damping else 0):
        starts = _bitsets_with(layout, scratch, query, bit)
        into = query.counts if bit < 0 else query.weights
        planes.add_bitsets(
            into, max(bit, 0), first, end - first, layout.bitsets, starts, scratch.spare
        )
    # After one that fell short, those of the same degree and count lose by their later ids.
    beaten_degree = beaten_count = 0
    per_unit = 1 / query.unit
    for word in range(first, end):
        last = 64 * word + 63
        least = max(1, ceil((standing.slope * layout.sizes[last] + standing.base) * per_unit))
        if layout.degrees[last] == beaten_degree:
            least = max(least, beaten_count + 1)
        reaching = planes.at_least(query.weights, word, least)
        if reaching and formula.min_overlap > 1:
            reaching &= planes.at_least(query.counts, word, formula.min_overlap)
        while reaching:
            bit, reaching = planes.lowest_bit(reaching), reaching & (reaching - 1)
            position, count = 64 * word + bit, planes.count_at(query.counts, word, bit)
            low = high = float(count)
            if formula.damping:  # each link's steps were rounded up
                steps = planes.count_at(query.weights, word, bit)
                low = (steps - count) * query.unit * (1 - _SLACK)
                high = steps * query.unit * (1 + _SLACK)
            standing = _consider(
                layout, formula, scratch, query, standing, position, count, low, high
            )
            degree = signed(layout.degrees[position])
            if not formula.damping and standing.size == len(query.scores):
                score = similarity(high, len(query.links), degree, formula)
                if score == query.scores[0] and layout.members[position] >= query.indexes[0]:
                    beaten_degree, beaten_count = degree, count
    return standing


@loop
def _bitsets_with(layout: Layout, scratch: Scratch, query: Query, bit: int) -> Wholes:
    """Where the bitsets start of all links, or of those with this bit in their steps."""
    count = 0
    for link in query.links:
        scratch.starts[count] = start = layout.bitset_of[link] * layout.words
        count += start > 0 and (bit < 0 or _steps(layout, query, link) >> bit & 1 > 0)
    scratch.starts[count : count + 8] = 0
    return scratch.starts[: (count + 7) & -8]


@loop
def _steps(layout: Layout, query: Query, link: int) -> int:
    return ceil(float(layout.weights[link]) / query.unit)


@loop
def _consider(
    layout: Layout,
    formula: Formula,
    scratch: Scratch,
    query: Query,
    standing: Standing,
    position: int,
    count: int,
    low: float,
    high: float,
) -> Standing:
    """For a member who shares `count` links, with an overlap from `low` to `high`."""
    member, other, degree = (
        layout.members[position],
        signed(layout.degrees[position]),
        len(query.links),
    )
    if member == query.itself or not may_be_neighbour(count, other, formula):
        return standing
    score, contenders = similarity(low, degree, other, formula), standing.contenders
    size = heap.offer(query.indexes, query.scores, standing.size, member, score)
    if formula.damping:
        scratch.contenders[contenders] = position
        scratch.ceilings[contenders] = similarity(min(high, 1.5 * count), degree, other, formula)
        contenders += 1
    floor = heap.floor_of(query.scores, size) * (1 - _SLACK)
    if formula.kind == JACCARD:  # each formula, solved for the overlap
        slope = floor / (1 + floor)
        return Standing(size, contenders, slope, slope * (degree + formula.shrink))
    return Standing(size, contenders, floor * query.own_size, floor * formula.shrink)


@loop
def _settle(
    layout: Layout, formula: Formula, scratch: Scratch, query: Query, standing: Standing
) -> int:
    """Fill the heap again, with exact similarities."""
    floor, size = heap.floor_of(query.scores, standing.size), 0
    for position, ceiling in zip(scratch.contenders[: standing.contenders], scratch.ceilings):
        if ceiling >= max(floor, heap.floor_of(query.scores, size)):
            overlap = lost = 0.0
            for link in query.links:  # a compensated sum, which rounds as fsum does
                weight = layout.weights[link] if holds(layout, link, signed(position)) else 0.0
                total = overlap + weight
                added = total - overlap
                overlap, lost = total, lost + ((overlap - (total - added)) + (weight - added))
            other = signed(layout.degrees[position])
            score = similarity(overlap + lost, len(query.links), other, formula)
            size = heap.offer(query.indexes, query.scores, size, layout.members[position], score)
    return size
