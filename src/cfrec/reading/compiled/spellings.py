"""A column's distinct spellings in a hash table, without an object for each."""

import os
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain

from cfrec.data.arrays import stretches, zeros
from cfrec.data.memory import reserved
from cfrec.jit.choice import compiled
from cfrec.reading.compiled import hashing
from cfrec.reading.compiled.cells import PADDING, Cells, find_joined
from cfrec.reading.compiled.memory import with_room
from cfrec.reading.spellings import Spellings

AT_ONCE = 1 << 14  # spellings that are strings at one time


class HashedSpellings(Spellings):
    """None may hold a NUL, as none from a file does."""

    def __init__(self) -> None:
        secret = int.from_bytes(os.urandom(8), signed=True) | 1
        slots, keys, offsets, text = (memoryview(zeros(code, 1)) for code in "IqqB")
        self.table = hashing.Table(slots, keys, offsets, text, secret)
        self._count = 0
        self._scratch = hashing.Scratch(*(zeros("q", hashing.GROUP) for _ in range(3)))
        self._as_set: set[str] = set()  # the first so many, once somebody asks

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        parts = stretches(len(self), AT_ONCE)
        return chain.from_iterable(self._joined(p.start, p.stop).split("\0") for p in parts)

    def __contains__(self, spelling: object) -> bool:
        self._as_set.update(self.since(len(self._as_set)))
        return spelling in self._as_set

    def since(self, known: int) -> list[str]:
        return self._joined(known, len(self)).split("\0") if known < len(self) else []

    def forget_since(self, known: int) -> None:
        self._reslot(known, free=True)
        self._count = known
        if known < len(self._as_set):
            self._as_set.clear()

    def names(self) -> str:
        return super().names() if self.are_padded() else self._joined(0, len(self))

    def are_padded(self) -> bool:
        """Whether any has spaces around it."""
        for part in stretches(len(self), AT_ONCE):
            text = self._joined(part.start, part.stop)
            if text.split(maxsplit=1) != [text]:
                own = text.split("\0")
                if list(map(str.strip, own)) != own:
                    return True
        return False

    def number(self, cells: Sequence[str]) -> "array[int]":
        codes = array("I")
        for part in stretches(len(cells), AT_ONCE):
            own = cells[part]
            text = "\0".join(own).encode() + bytes(1 + PADDING)
            found = Cells(zeros("I", len(own)), zeros("I", len(own)))
            compiled(find_joined)(text, len(text) - PADDING, found)
            codes += self.number_cells(text, found)
        return codes

    def number_cells(self, text: bytes | memoryview, cells: Cells) -> "array[int]":
        codes = zeros("I", len(cells.starts))
        self._make_room(len(codes), len(text))
        self._count = compiled(hashing.number)(
            self.table, self._count, text, cells, self._scratch, codes
        )
        return codes

    def _joined(self, first: int, end: int) -> str:
        offsets = self.table.offsets
        return str(self.table.text[offsets[first] : offsets[end]][:-1], "utf-8")

    def _make_room(self, cells: int, size: int) -> None:
        count, most, (slots, keys, offsets, text, secret) = len(self), len(self) + cells, self.table
        keys, offsets = (with_room(each, count + 1, most + 1) for each in (keys, offsets))
        text = with_room(text, offsets[count], offsets[count] + size + PADDING)
        self.table = hashing.Table(slots, keys, offsets, text, secret)
        if 2 * most > len(slots):
            self.table = self.table._replace(slots=reserved("I", 2 << most.bit_length()))
            self._reslot(0, free=False)

    def _reslot(self, first: int, free: bool) -> None:
        for part in stretches(len(self) - first):
            compiled(hashing.reslot)(self.table, first + part.start, first + part.stop, free)
