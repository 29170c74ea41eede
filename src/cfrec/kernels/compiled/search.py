"""The neighbour search as loops.

A member's links are added up: their bitsets on bit planes, a tile at a time, and their lists into
counts. The k best so far set a floor, which says how large an overlap each degree needs. Whole
tiles and words fall short of that, and only the few members who do not get an exact similarity.

A damped overlap is only bounded in this way. The heap then holds lower bounds, and those whose
upper bound reaches its floor are worked out exactly at the end.
"""

from math import ceil
from typing import NamedTuple

from cfrec.jit.loops import Bytes, Doubles, Indexes, Wholes, entry, loop, signed
from cfrec.kernels.compiled import heap, planes
from cfrec.kernels.compiled.heap import Found
from cfrec.kernels.compiled.layout import Layout, holds
from cfrec.kernels.compiled.planes import TILE, Planes
from cfrec.kernels.formulas import JACCARD, Formula, may_be_neighbour, similarity

WEIGHT_STEPS = 32  # a damped link of average weight counts this many units
GRADES = 256
_FEW_BITSETS = 4
_SLACK = 1e-6  # covers the rounding of sizes, and of sums that are not exact


class Scratch(NamedTuple):
    """One thread's own. What is counted in it is zero again after each search."""

    count_planes: Wholes
    weight_planes: Wholes
    spare: Wholes
    starts: Wholes  # of the bitsets to add
    counts: Indexes  # by position, as is the next
    sums: Doubles
    touched: Indexes  # positions, with the next beside them
    grades: Bytes
    tally: Indexes  # of the grades
    picked: Indexes
    contenders: Indexes  # positions, with the next beside them
    ceilings: Doubles


class Query(NamedTuple):
    links: Indexes
    itself: int
    # With only a few bitsets, a member who is met in a list is looked up in each of them, and the
    # planes count bitsets alone. With more, the lists are added to the planes.
    probes: bool
    most: int  # the highest count that the planes can reach
    own_size: float  # the member's part of the formula's denominator
    per_unit: float  # what an overlap of 1 counts on the weight planes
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
    # A member who tied with the floor and lost. Later ones of that degree and count do too.
    beaten: int
    beaten_count: int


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
    degree, per_unit, bitsets = len(links), 1.0, 0
    for link in links:
        bitsets += layout.bitset_of[link] > 0
    probes = bitsets <= _FEW_BITSETS and not formula.damping
    most = bitsets if probes else degree
    weights = counts = Planes(scratch.count_planes, layout.words, planes.bit_length(most))
    if formula.damping:
        total = 0.0
        for link in links:
            total += layout.weights[link]
        per_unit = WEIGHT_STEPS * degree / total
        depth = planes.bit_length((WEIGHT_STEPS + 2) * degree)
        weights = Planes(scratch.weight_planes, layout.words, depth)
    own_size = degree**formula.alpha
    return Query(links, itself, probes, most, own_size, per_unit, counts, weights, indexes, scores)


@loop
def _nearest(layout: Layout, formula: Formula, scratch: Scratch, query: Query) -> int:
    """Returns the size of the heap."""
    touched = scratch.touched[: _add_lists(layout, formula, scratch, query)]
    starts, standing = _bitsets_with(layout, scratch, query, -1), Standing(0, 0, 0.0, 0.0, 0, 0)
    if query.probes and query.most:
        _probe(layout, scratch, touched, starts[: query.most])
    standing = _search_lists(layout, formula, scratch, query, standing, touched)
    # Members of like degree are the likeliest neighbours, and so raise the floor soonest.
    tiles, home = -(-layout.words // TILE) if query.most else 0, 0
    while home + 1 < tiles and layout.degrees[(home + 1) * TILE * 64] > len(query.links):
        home += 1
    for turn in range(tiles):
        first = TILE * (home + turn if home + turn < tiles else tiles - 1 - turn)
        size = min(TILE, layout.words - first)
        most = min(query.most, signed(layout.degrees[64 * first]) - formula.must_add)
        hopeful = bool(formula.damping) or most >= _least(layout, query, standing, first, size)
        if hopeful:
            _add_tile(layout, formula, scratch, query, starts, first, size)
            standing = _search_tile(layout, formula, scratch, query, standing, first, size)
        if hopeful or not query.probes:
            planes.clear(query.counts, first, size)
        if formula.damping:
            planes.clear(query.weights, first, size)
    for position in touched:
        scratch.counts[position] = 0
    for position in touched[: len(touched) if formula.damping else 0]:
        scratch.sums[position] = 0.0
    return _settle(layout, formula, scratch, query, standing) if formula.damping else standing.size


@loop
def _add_lists(layout: Layout, formula: Formula, scratch: Scratch, query: Query) -> int:
    """Returns how many positions it has counted in `scratch`, and not on the planes."""
    touched, counts = 0, scratch.counts
    for link in query.links:
        at, end = layout.offsets[link], layout.offsets[link + 1]
        while not query.probes and at < end and layout.listed[at] < 64 * layout.words:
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
def _probe(layout: Layout, scratch: Scratch, touched: Indexes, starts: Wholes) -> None:
    for start in starts:
        bitset = layout.bitsets[start : start + layout.words]
        for position in touched:
            if position >> 6 < layout.words:
                scratch.counts[position] += bitset[position >> 6] >> (position & 63) & 1


@loop
def _search_lists(
    layout: Layout,
    formula: Formula,
    scratch: Scratch,
    query: Query,
    standing: Standing,
    touched: Indexes,
) -> Standing:
    """The k or so with the best rough grades go first, and leave a floor that few others reach."""
    counts, sizes, grades, tally = scratch.counts, layout.sizes, scratch.grades, scratch.tally
    scale = (GRADES - 1) * len(query.links) ** (
        0.0 if formula.kind == JACCARD else formula.beta - 1
    )
    pass_mark, passed = 0, len(touched)
    if passed > len(query.scores) + 8:
        tally[:] = 0
        for at, position in enumerate(touched):
            grades[at] = grade = min(
                GRADES - 1, int(scale * counts[position] / sizes[position >> 6])
            )
            tally[grade] += 1
        pass_mark, passed = GRADES, 0
        while passed <= len(query.scores):
            pass_mark -= 1
            passed += tally[pass_mark]
    for first_round in range(1, -1 if passed < len(touched) else 0, -1):
        picked, slope, base = 0, standing.slope, standing.base
        for at, position in enumerate(touched):
            scratch.picked[picked] = position
            if first_round:
                picked += grades[at] >= pass_mark
            else:
                high = (
                    scratch.sums[position] * (1 + _SLACK) if formula.damping else counts[position]
                )
                picked += (grades[at] < pass_mark) & (high >= slope * sizes[position >> 6] + base)
        for place in scratch.picked[:picked]:
            count = signed(counts[place])
            low = high = float(count)
            if formula.damping:
                low, high = scratch.sums[place] * (1 - _SLACK), scratch.sums[place] * (1 + _SLACK)
            standing = _consider(
                layout, formula, scratch, query, standing, signed(place), count, low, high
            )
    return standing


@loop
def _add_tile(
    layout: Layout,
    formula: Formula,
    scratch: Scratch,
    query: Query,
    starts: Wholes,
    first: int,
    size: int,
) -> None:
    for bit in range(-1, query.weights.depth if formula.damping else 0):
        if formula.damping:
            starts = _bitsets_with(layout, scratch, query, bit)
        into = query.counts if bit < 0 else query.weights
        planes.add_bitsets(into, max(bit, 0), first, size, layout.bitsets, starts, scratch.spare)


@loop
def _least(layout: Layout, query: Query, standing: Standing, first: int, size: int) -> int:
    """What the weight planes must hold for a member of these words to have a chance."""
    last = 64 * (first + size) - 1
    least = max(
        1, ceil((standing.slope * float(layout.sizes[last >> 6]) + standing.base) * query.per_unit)
    )
    if 64 * first > standing.beaten and layout.degrees[last] == layout.degrees[standing.beaten]:
        return max(least, standing.beaten_count + 1)
    return least


@loop
def _search_tile(
    layout: Layout,
    formula: Formula,
    scratch: Scratch,
    query: Query,
    standing: Standing,
    first: int,
    size: int,
) -> Standing:
    hopeful = scratch.spare[:size]
    planes.all_at_least(query.weights, first, _least(layout, query, standing, first, size), hopeful)
    for word in range(first, first + size):
        if not hopeful[word - first]:
            continue
        least = _least(layout, query, standing, word, 1)
        reaching = planes.at_least(query.weights, word, least)
        if reaching and formula.min_overlap > 1:
            reaching &= planes.at_least(query.counts, word, formula.min_overlap)
        while reaching:
            bit, reaching = planes.lowest_bit(reaching), reaching & (reaching - 1)
            position, count = 64 * word + bit, planes.count_at(query.counts, word, bit)
            low = high = float(count)
            if formula.damping:  # each link's steps were rounded up
                steps = planes.count_at(query.weights, word, bit)
                low = (steps - count) / query.per_unit * (1 - _SLACK)
                high = steps / query.per_unit * (1 + _SLACK)
            if not (query.probes and scratch.counts[position]):  # or else it has been seen to
                standing = _consider(
                    layout, formula, scratch, query, standing, position, count, low, high
                )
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
    return ceil(float(layout.weights[link]) * query.per_unit)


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
    beaten, beaten_count = standing.beaten, standing.beaten_count
    full = size == len(query.scores) and not formula.damping
    if full and score == query.scores[0] and member >= query.indexes[0]:
        beaten, beaten_count = position, count
    floor = heap.floor_of(query.scores, size) * (1 - _SLACK)
    slope, base = floor * query.own_size, floor * formula.shrink
    if formula.kind == JACCARD:  # each formula, solved for the overlap
        slope = floor / (1 + floor)
        base = slope * (degree + formula.shrink)
    return Standing(size, contenders, slope, base, beaten, beaten_count)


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
