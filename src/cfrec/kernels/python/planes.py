"""Counting overlaps on bit planes, for dense data.

Each link is a bitset of its members. Adding the bitsets of a's links gives a's overlap c with
every b at once. A ladder of *levels* then picks the few b worth an exact similarity: those with
c / N(b)**beta above a level, which is one comparison of planes.
"""

from collections.abc import Callable, Sequence
from math import ceil, ldexp

from cfrec.data.arrays import gather
from cfrec.kernels.formulas import JACCARD
from cfrec.kernels.python import bitsets
from cfrec.kernels.python.bitsets import Planes
from cfrec.kernels.python.graph import Graph
from cfrec.ranking import lowest_tie

MAX_BITSET_BYTES = 768 << 20

_STEP_BITS = 5
_RUNGS_PER_OCTAVE = 1 << _STEP_BITS
_FRACTION_BITS = 8  # of N(b)**beta in fixed point
_FEW_LINKS = 32  # with more, long ties are rare
_WEIGHT_STEPS = 24  # a damped link of average weight counts this many units


class PlaneCounter:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        degrees = graph.members.degrees
        # With the largest members in the lowest bits, the bitsets of rare links stay short.
        self._members = sorted(range(len(degrees)), key=degrees.__getitem__, reverse=True)
        self._maker = bitsets.Maker(sorted(range(len(degrees)), key=self._members.__getitem__))
        self._largest = degrees[self._members[0]]
        self._bitsets: dict[int, int] = {}
        self._room = MAX_BITSET_BYTES
        self._ends = {degrees[member]: at + 1 for at, member in enumerate(self._members)}
        self._degrees = self._planes_of(lambda degree: degree)
        self._too_few = self._planes_of(lambda _: graph.formula.min_overlap - 1)
        self._multiples = self._multiples_of_sizes()
        self._lowest = -_RUNGS_PER_OCTAVE * (self._largest.bit_length() + 1)
        self._last_rung: dict[int, int] = {}

    def build_all(self) -> None:
        """Build the bitsets now, commonest link first, so that forked workers share them."""
        degrees = self._graph.links.degrees
        if len(self._bitsets) == len(degrees) or self._room <= 0:
            return
        rows, size = self._graph.members.rows, len(degrees) * len(self._members) // 8
        # Rough nanoseconds: what one table of them all takes, and what it saves.
        if 5 * size < 30 * len(rows.values) + 1000 * len(degrees) and size < self._room // 2:
            every = bitsets.transposed(map(rows.__getitem__, self._members), len(degrees))
            self._bitsets = dict(enumerate(every))
            return
        for link in sorted(range(len(degrees)), key=degrees.__getitem__, reverse=True):
            if self._room > 0:
                self._bitset(link)

    def candidates(self, links: Sequence[int], wanted: int) -> dict[int, float]:
        """Exact similarities of some members, among which are the best `wanted`."""
        planes, unit = self._overlaps(links)
        degree, damped = len(links), bool(self._graph.weights)
        rung, above = self._rung_with(
            wanted + (damped and self._graph.formula.must_add), planes, degree
        )
        found = self._similarities(links, planes, above, wanted)
        while rung > self._lowest:
            # Whoever is below the rung is no more similar than its ceiling. That settles the
            # plain cosine at once; other measures may have to step down.
            nth = lowest_tie(sorted(found.values())[-wanted]) if len(found) >= wanted else 0
            lower = rung if nth else max(self._lowest, rung - _RUNGS_PER_OCTAVE // 2)
            while nth and lower > self._lowest:
                if self._ceiling(degree, _level(lower) * unit) < nth:
                    break
                lower -= 1
            if lower == rung:
                break
            rung, known, above = lower, above, self._above(planes, lower)
            found |= self._similarities(links, planes, above ^ known, wanted)
        return found

    def _ceiling(self, degree: int, level: float) -> float:
        """The most similar that b can be if c / N(b)**beta is at most `level`."""
        formula = self._graph.formula
        own: float = degree**formula.alpha
        if formula.kind == JACCARD:  # N(a) + N(b) >= 2 sqrt(N(a) N(b))
            cosine = min(level / own, 1.9)
            return cosine / (2 - cosine)
        largest: float = self._largest**formula.beta
        return level * largest / (own * largest + formula.shrink)

    def _overlaps(self, links: Sequence[int]) -> tuple[Planes, float]:
        """The planes of every overlap, in some unit: exact, or rounded up where damped."""
        try:
            addends = gather(self._bitsets, links)
        except KeyError:
            addends = list(map(self._bitset, links))
        formula, unit = self._graph.formula, 1.0
        counts = planes = (
            [] if formula.damping and formula.min_overlap == 1 else bitsets.tally([addends])
        )
        if formula.damping:
            weights = gather(self._graph.weights, links)
            unit = sum(weights) / len(weights) / _WEIGHT_STEPS
            terms = [(ceil(weight / unit), addend) for weight, addend in zip(weights, addends)]
            planes = bitsets.weighted_tally(terms)
        # Whoever cannot be a neighbour is counted as sharing nothing, to spare exact scores.
        if counts and (formula.must_add or formula.min_overlap > 1):
            eligible = bitsets.unequal(counts, self._degrees) if formula.must_add else -1
            if formula.min_overlap > 1:
                eligible &= bitsets.exceeding(counts, self._too_few)
            planes = [plane & eligible for plane in planes]
        return planes, unit

    def _bitset(self, link: int) -> int:
        bitset = self._bitsets.get(link)
        if bitset is None:
            bitset = self._maker.bitset(self._graph.links.rows[link])
            if self._room > 0:
                self._bitsets[link] = bitset
                self._room -= bitset.__sizeof__()
        return bitset

    def _rung_with(self, wanted: int, planes: Planes, degree: int) -> tuple[int, int]:
        """A rung with `wanted` members above it, or a few more; and those members."""
        low, above = self._lowest, None
        high = _RUNGS_PER_OCTAVE * len(planes)
        peers = (degree * degree).bit_length()  # members of like degree end on like rungs
        rung, stride = self._last_rung.get(peers, 0), 4
        while high - low > 1:
            if not low < rung < high:
                rung = (low + high) // 2
            members = self._above(planes, rung)
            count = members.bit_count()
            if count < wanted:
                high, rung = rung, rung - stride
            else:
                low, above, rung = rung, members, rung + stride
                if count <= wanted * 1.4:
                    break
            stride *= 2
        self._last_rung[peers] = low
        return low, self._above(planes, low) if above is None else above

    def _above(self, planes: Planes, rung: int) -> int:
        """Members with c > level * N(b)**beta. Rounding errs toward letting a member in."""
        octave, step = divmod(rung, _RUNGS_PER_OCTAVE)
        shift = _STEP_BITS + _FRACTION_BITS - octave
        limits = self._multiples[step]
        return bitsets.exceeding(planes, limits[shift:] if shift >= 0 else [0] * -shift + limits)

    def _similarities(
        self, links: Sequence[int], planes: Planes, among: int, wanted: int
    ) -> dict[int, float]:
        if len(links) <= _FEW_LINKS and not self._graph.weights:
            among = self._without_surplus_ties(planes, among, wanted)
        positions = bitsets.positions(among)
        counts = () if self._graph.weights else bitsets.counts_at(planes, positions)
        return self._graph.similarities(links, gather(self._members, positions), counts)

    def _without_surplus_ties(self, planes: Planes, among: int, wanted: int) -> int:
        """Of members with one degree and one count, only the first few by id can be wanted."""
        kept = 0
        while among.bit_count() > 4 * wanted:
            first = (among & -among).bit_length() - 1
            alike = among & (1 << self._ends[self._graph.members.degrees[self._members[first]]]) - 1
            for plane in planes:
                alike &= plane if plane >> first & 1 else ~plane
            among, span = among ^ alike, wanted
            while (
                lowest := alike & (1 << first + span) - 1
            ) != alike and lowest.bit_count() < wanted:
                span *= 2
            kept |= lowest
        return kept | among

    def _planes_of(self, function: Callable[[int], int]) -> Planes:
        """The planes of a function of each member's degree."""
        runs = zip(self._ends.items(), [0, *self._ends.values()])
        return bitsets.weighted_tally(
            [(function(degree), (1 << end) - (1 << start)) for (degree, end), start in runs]
        )

    def _multiples_of_sizes(self) -> list[Planes]:
        """The planes of N(b)**beta times each level of one octave. Other octaves are shifts."""
        beta = self._graph.formula.beta
        planes = self._planes_of(lambda degree: int(ldexp(degree**beta, _FRACTION_BITS)))
        return [
            bitsets.weighted_tally([(factor << bit, plane) for bit, plane in enumerate(planes)])
            for factor in range(_RUNGS_PER_OCTAVE, 2 * _RUNGS_PER_OCTAVE)
        ]


def _level(rung: int) -> float:
    octave, step = divmod(rung, _RUNGS_PER_OCTAVE)
    return ldexp(1 + step / _RUNGS_PER_OCTAVE, octave)
