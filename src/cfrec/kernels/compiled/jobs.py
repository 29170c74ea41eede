"""The two jobs on machine code: arrays are checked here, and each thread gets its scratch."""

import threading
from array import array
from collections.abc import Sequence
from typing import Any

from cfrec.data.arrays import Lists, Rows, unsound, zeros
from cfrec.jit.choice import compiled
from cfrec.kernels.compiled import search, sums
from cfrec.kernels.compiled.heap import collected
from cfrec.kernels.compiled.layout import lay_out
from cfrec.kernels.compiled.planes import MOST_PLANES, TILE
from cfrec.kernels.compiled.views import as_sparse, checked
from cfrec.kernels.formulas import Formula
from cfrec.kernels.jobs import Flat, Matrix


class CompiledFinder:
    def __init__(self, links_of: Rows, members_of: Rows, formula: Formula) -> None:
        self._links_of, self._formula = links_of, formula
        self._layout, self._own = lay_out(links_of, members_of, formula), threading.local()

    def expect(self, members: Sequence[int]) -> bool:
        return True

    def neighbours(self, members: Sequence[int], k: int) -> Lists:
        if members and not 0 <= min(members) <= max(members) < len(self._links_of):
            raise unsound()
        return self._search(self._links_of, members, True, k)

    def nearest(self, links: Rows, k: int) -> Lists:
        links.require_sound(len(self._layout.bitset_of))
        return self._search(links, range(len(links)), False, k)

    def _search(self, links: Rows, rows: Sequence[int], are_members: bool, k: int) -> Lists:
        k = min(k, len(self._links_of))
        asked = links.offsets, links.values, array("I", rows), are_members, k, self._scratch()
        return collected(len(rows), k, compiled(search.search), self._layout, self._formula, *asked)

    def _scratch(self) -> Any:
        if not hasattr(self._own, "scratch"):
            layout = self._layout
            width, links = len(layout.degrees), len(layout.bitset_of)
            damped = bool(self._formula.damping)
            depth = ((search.WEIGHT_STEPS + 2) * links).bit_length() + 3
            self._own.scratch = search.Scratch(
                count_planes=zeros("q", layout.words * depth),
                weight_planes=zeros("q", layout.words * depth * damped),
                spare=zeros("q", MOST_PLANES * TILE),
                starts=zeros("q", links + 8),
                counts=zeros("I", width),
                sums=zeros("d", width * damped),
                touched=zeros("I", width + 1),
                grades=zeros("B", width + 1),
                tally=zeros("I", search.GRADES),
                picked=zeros("I", width + 1),
                contenders=zeros("I", width * damped),
                ceilings=zeros("d", width * damped),
            )
        return self._own.scratch


class CompiledSummer:
    def __init__(self, matrix: Matrix, width: int) -> None:
        self._matrix, self._width, self._own = matrix, width, threading.local()
        self._checked: Flat | None = None

    def expect(self, sums: int) -> bool:
        self._flat()
        return True

    def top_sums(self, weights: Lists, blocked: Rows, permitted: bytes | None, n: int) -> Lists:
        height, n = len(self._matrix), min(n, self._width)
        terms = checked(Flat.of(weights.indexes, weights.values), height)
        barred = checked(Flat.of(blocked, None), self._width, longest=len(blocked.values))
        if not hasattr(self._own, "scratch"):
            self._own.scratch = sums.Scratch(
                totals=zeros("d", -(-self._width // 64) * 64),
                rows=zeros("I", height),
                factors=zeros("d", height),
                marks=zeros("q", height // 64 + 1),
                factor_of=zeros("d", height),
            )
        asked = terms, weights.ranked, barred, permitted or b"", n, self._own.scratch
        return collected(len(weights), n, compiled(sums.top_sums), self._flat(), *asked)

    def _flat(self) -> sums.Sparse:
        flat = self._matrix.flat()
        if flat is not self._checked:
            if len(flat.starts) != len(self._matrix):
                raise unsound()
            checked(flat, self._width)
            self._checked = flat
        return as_sparse(flat)
