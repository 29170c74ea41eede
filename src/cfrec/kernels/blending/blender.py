"""Running the loops on either engine: arrays are checked here, and each thread has its scratch."""

import threading
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from cfrec.data.arrays import Lists, Rows, require_sound, unsound, view, zeros
from cfrec.jit import choice
from cfrec.kernels.blending import loops
from cfrec.kernels.blending.loops import NO_LEADER, Evidence, Mix, Scratch
from cfrec.kernels.compiled.heap import collected
from cfrec.kernels.compiled.sums import Sparse
from cfrec.kernels.compiled.views import as_sparse, checked
from cfrec.kernels.jobs import Flat, Matrix

MOST_LEADERS = 20
_SECONDS_A_QUERY = 0.005  # for the interpreter
_CELLS_AT_ONCE, _MOST_QUERIES = 1 << 22, 64
# A signal's sums: for each query, rows of the matrix with their weights.
Source = tuple[Matrix, Lists]


class Blender:
    def __init__(self, width: int) -> None:
        self._width, self._is_compiled, self._own = width, False, threading.local()
        self._sound: dict[int, Flat] = {}  # the last matrix of each signal
        self._sound_mix: Mix | None = None
        self.block = min(_MOST_QUERIES, _CELLS_AT_ONCE // max(width, 1) + 1)  # queries at once

    def expect(self, queries: int) -> bool:
        """True if threads can share the work."""
        if not self._is_compiled and choice.compiles(queries * _SECONDS_A_QUERY):
            self._is_compiled, self._own = True, threading.local()
        return self._is_compiled

    def evidence(self, sources: Sequence[Source], seen: Rows, depth: int = loops.TOP) -> Evidence:
        """It is good until this thread asks for the next."""
        self.expect(len(seen))
        own, rows = self._scratch(), len(sources) * len(seen)
        offsets, leaders = (
            zeros("Q", rows + 1),
            memoryview(array("I", [NO_LEADER]) * (rows * depth)),
        )
        found = Evidence(len(seen), offsets, own.items, own.sums, zeros("d", rows), depth, leaders)
        histories = self._rows(seen)
        for signal, (matrix, weights) in enumerate(sources):
            terms = self._sparse(Flat.of(weights.indexes, array("d", weights.values)), len(matrix))
            asked, done = (self._matrix(signal, matrix), terms, histories, signal), 0
            while (done := self._run(loops.measure)(*asked, done, own.scratch, found)) < len(seen):
                own.items, own.sums = own.items * 2, own.sums * 2
                found = found._replace(items=own.items, sums=own.sums)
        return found

    def top(
        self,
        evidence: Evidence,
        mix: Mix,
        seen: Rows,
        blocked: Rows,
        permitted: bytes | None,
        n: int,
    ) -> Lists:
        """For each query the best n of all items that are permitted and not blocked."""
        if self._is_compiled and mix is not self._sound_mix:
            require_sound(zeros("Q", 0), zeros("Q", 0), mix.order, self._width)
            self._sound_mix = mix
        weights = {len(mix.weights), len(mix.seen_weights)}
        if {len(mix.base), len(mix.seen_base)} != {self._width} or weights != {
            2 * len(evidence.scales) // evidence.queries
        }:
            raise unsound()
        n, scratch = min(n, self._width), self._scratch().scratch
        asked = self._rows(seen), self._rows(blocked), permitted or b"", n, scratch
        return collected(len(seen), n, self._run(loops.blend), evidence, mix, *asked)

    def strengths(self, evidence: Evidence, wanted: Rows) -> "array[float]":
        """For each signal in turn, its strength at each query's wanted items."""
        found = zeros("d", len(evidence.scales) // evidence.queries * len(wanted.values))
        self._run(loops.look_up)(evidence, self._rows(wanted), self._scratch().scratch, found)
        return found

    def features(self, strengths: "array[float]", count: int) -> "array[float]":
        """From `count` strengths of each signal, a row for each item."""
        found = zeros("f", 2 * len(strengths))
        if count:
            self._run(loops.tabulate)(strengths, count, found)
        return found

    def _run(self, entry: Callable[..., Any]) -> Callable[..., Any]:
        return choice.compiled(entry) if self._is_compiled else entry

    def _scratch(self) -> Any:
        own, width = self._own, self._width
        if not hasattr(own, "scratch"):
            totals = zeros("d", width) if self._is_compiled else [0.0] * width
            best = memoryview(zeros("d", MOST_LEADERS))
            own.scratch = Scratch(totals, bytearray(width), zeros("I", width), best)
            own.items, own.sums = zeros("I", 2 * width), zeros("d", 2 * width)
        return own

    def _matrix(self, signal: int, matrix: Matrix) -> Sparse:
        flat = matrix.flat()
        if self._is_compiled and flat is not self._sound.get(signal):
            if len(flat.starts) != len(matrix):
                raise unsound()
            checked(flat, self._width)
            self._sound[signal] = flat
        return as_sparse(flat._replace(indexes=view(flat.indexes)))

    def _rows(self, rows: Rows) -> Sparse:
        return self._sparse(Flat.of(rows, None), self._width)

    def _sparse(self, flat: Flat, width: int) -> Sparse:
        return checked(flat, width, len(flat.indexes)) if self._is_compiled else as_sparse(flat)
