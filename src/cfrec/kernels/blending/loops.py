"""Measuring signals and blending them. Both engines run these loops."""

from math import inf, sqrt
from typing import NamedTuple

from cfrec.jit.loops import Bytes, Doubles, Indexes, Singles, Wholes, entry, loop, signed
from cfrec.kernels.compiled import heap
from cfrec.kernels.compiled.heap import Found
from cfrec.kernels.compiled.sums import Sparse, add_to, row_of
from cfrec.ranking import lowest_tie

TOP = 10  # a signal's scale is the mean of this many of its best sums
STRONGEST = 5.0  # times the scale; a seen item can be far above all that is new
NO_LEADER = 0xFFFFFFFF
_SEEN, _BLOCKED, _SCORED = 1, 2, 4
_LEAST = 1e-200


class Evidence(NamedTuple):
    """The positive sums of each signal, with a row for each query. Signals follow each other."""

    queries: int
    offsets: Wholes
    items: Indexes
    sums: Doubles
    scales: Doubles  # by row
    depth: int
    leaders: Indexes  # `depth` for each row: its best items, if possible unseen ones


class Mix(NamedTuple):
    """What the signals count for, for new items and for seen ones."""

    weights: Doubles  # two for each signal, as `part` takes them
    seen_weights: Doubles
    base: Doubles  # by item: the score before any signal. Minus infinity bars it
    seen_base: Doubles
    order: Indexes  # by falling base


class Scratch(NamedTuple):
    """One thread's own. Totals and marks are zero again after each query."""

    totals: Doubles
    marks: Bytes
    touched: Indexes
    best: Doubles


@loop
def part(strength: float, of_root: float, of_itself: float) -> float:
    """What a signal adds to a score. Its `strength` is its sum over its scale."""
    if strength > STRONGEST:
        strength = STRONGEST
    return of_root * sqrt(sqrt(strength)) + of_itself * strength


@entry
def measure(
    matrix: Sparse,
    weights: Sparse,
    seen: Sparse,
    signal: int,
    first: int,
    scratch: Scratch,
    evidence: Evidence,
) -> int:
    """Sums the rows that each query from `first` on weighs. Returns where room ran out."""
    totals, items, sums = scratch.totals, evidence.items, evidence.sums
    for query in range(first, evidence.queries):
        row = signal * evidence.queries + query
        start = end = evidence.offsets[row]
        if start + len(totals) > len(items):
            return query
        terms, factors = 0, weights.doubles[weights.starts[query] : weights.ends[query]]
        for own, factor in zip(row_of(weights, query), factors):
            terms += add_to(totals, matrix, own, factor)
        if 2 * terms > len(totals):
            for item, total in enumerate(totals):
                if total:
                    items[end], sums[end], totals[item] = item, total, 0.0
                    end += total > _LEAST
        else:
            for own in row_of(weights, query):
                for listed in row_of(matrix, own):
                    total = totals[listed]
                    if total:
                        items[end], sums[end], totals[listed] = listed, total, 0.0
                        end += total > _LEAST
        evidence.offsets[row + 1] = end
        leaders = evidence.leaders[row * evidence.depth : (row + 1) * evidence.depth]
        _mark(scratch.marks, row_of(seen, query), _SEEN)
        size = _lead(items[start:end], sums[start:end], scratch, leaders)
        _mark(scratch.marks, row_of(seen, query), 0)
        size = size or _lead(items[start:end], sums[start:end], scratch, leaders)
        scale = 0.0
        for total in scratch.best[: min(size, TOP)]:
            scale += total
        evidence.scales[row] = scale / TOP
    return evidence.queries


@entry
def blend(
    evidence: Evidence,
    mix: Mix,
    seen: Sparse,
    blocked: Sparse,
    permitted: Bytes,
    n: int,
    scratch: Scratch,
    found: Found,
) -> None:
    totals, marks = scratch.totals, scratch.marks
    for query in range(evidence.queries):
        _mark(marks, row_of(seen, query), _SEEN)
        _mark(marks, row_of(blocked, query), _BLOCKED)
        scored = scratch.touched[: _score(evidence, query, mix, row_of(seen, query), scratch)]
        start, size, floor = found.offsets[query], 0, -inf
        indexes, scores = found.indexes[start : start + n], found.scores[start : start + n]
        for item in scored:
            if totals[item] > floor and (not len(permitted) or permitted[item]):
                size, floor = _offer(indexes, scores, size, signed(item), totals[item])
        for item in mix.order:
            if mix.base[item] <= floor:
                break
            if not marks[item] and (not len(permitted) or permitted[item]):
                size, floor = _offer(indexes, scores, size, signed(item), mix.base[item])
        heap.sort(indexes, scores, size)
        found.offsets[query + 1] = start + size
        for item in scored:
            totals[item], marks[item] = 0.0, 0
        _mark(marks, row_of(blocked, query), 0)


@entry
def look_up(evidence: Evidence, wanted: Sparse, scratch: Scratch, strengths: Doubles) -> None:
    """For each signal in turn, its strength at each query's wanted items."""
    totals = scratch.totals
    for row, scale in enumerate(evidence.scales):
        signal, query = divmod(row, evidence.queries)
        start, end = evidence.offsets[row], evidence.offsets[row + 1]
        for item, total in zip(evidence.items[start:end], evidence.sums[start:end]):
            totals[item] = total
        at = signal * len(wanted.indexes) + wanted.starts[query]
        for place, item in enumerate(row_of(wanted, query)):
            if totals[item]:
                strengths[at + place] = totals[item] / scale
        for item in evidence.items[start:end]:
            totals[item] = 0.0


@entry
def tabulate(strengths: Doubles, count: int, features: Singles) -> None:
    """From `count` strengths of each signal, a row for each item of what the weights multiply."""
    width = len(features) // count
    for at, value in enumerate(strengths):
        signal, row = divmod(at, count)
        features[row * width + 2 * signal] = part(value, 1.0, 0.0)
        features[row * width + 2 * signal + 1] = part(value, 0.0, 1.0)


@loop
def _score(evidence: Evidence, query: int, mix: Mix, seen: Indexes, scratch: Scratch) -> int:
    """Scores the items that are seen or have a signal, and returns how many it has touched."""
    totals, marks, touched, count = scratch.totals, scratch.marks, scratch.touched, 0
    for item in seen:
        if marks[item] == _SEEN:
            totals[item], marks[item], touched[count] = mix.seen_base[item], _SEEN | _SCORED, item
            count += 1
    for signal in range(len(mix.weights) // 2):
        row = signal * evidence.queries + query
        start, end, scale = evidence.offsets[row], evidence.offsets[row + 1], evidence.scales[row]
        first, second = mix.weights[2 * signal], mix.weights[2 * signal + 1]
        seen_first, seen_second = mix.seen_weights[2 * signal], mix.seen_weights[2 * signal + 1]
        for item, total in zip(evidence.items[start:end], evidence.sums[start:end]):
            mark = marks[item]
            if not mark:
                totals[item], marks[item], touched[count] = mix.base[item], _SCORED, item
                count += 1
            if not mark or mark == _SCORED:
                totals[item] += part(total / scale, first, second)
            elif mark != _BLOCKED:
                totals[item] += part(total / scale, seen_first, seen_second)
    return count


@loop
def _lead(items: Indexes, sums: Doubles, scratch: Scratch, leaders: Indexes) -> int:
    """Lists the best unmarked items, with their sums in `scratch.best`. Returns how many."""
    best, size, floor = scratch.best[: len(leaders)], 0, 0.0
    for item, total in zip(items, sums):
        if total > floor and not scratch.marks[item]:
            size, floor = _offer(leaders, best, size, signed(item), total)
    heap.sort(leaders, best, size)
    return size


@loop
def _offer(
    indexes: Indexes, scores: Doubles, size: int, item: int, score: float
) -> tuple[int, float]:
    """The heap's new size, and a score that is too low to enter it."""
    size = heap.offer(indexes, scores, size, item, score)
    return size, lowest_tie(scores[0]) - _LEAST if size == len(scores) else -inf


@loop
def _mark(marks: Bytes, items: Indexes, mark: int) -> None:
    for item in items:
        marks[item] = mark
