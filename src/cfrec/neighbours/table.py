"""Neighbour rows that are kept: k for each member, and only for members that were asked for."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from threading import Lock
from typing import Any, NamedTuple

from cfrec.data.arrays import Arrays, extend

Row = tuple[Sequence[int], Sequence[float]]

_TYPECODES = {"starts": "Q", "sizes": "I", "neighbours": "I", "similarities": "d"}
_MISSING = 0xFFFFFFFF


class NewRows(NamedTuple):
    """Rows end to end, compact enough to send between processes."""

    members: Sequence[int]
    sizes: "array[int]"
    neighbours: "array[int]"
    similarities: "array[float]"

    @classmethod
    def of(cls, members: Sequence[int], rows: Iterable[Row]) -> "NewRows":
        new = cls(members, array("I"), array("I"), array("d"))
        for neighbours, similarities in rows:
            new.sizes.append(len(neighbours))
            extend(new.neighbours, neighbours)
            extend(new.similarities, similarities)
        return new


class NeighbourTable:
    def __init__(self, width: int, k: int, stored: Arrays | None = None) -> None:
        self.k = k
        self.grew = False
        self._lock = Lock()
        self._arrays: dict[str, Any] = dict(stored or {}) or {
            "starts": array("Q", [0]) * width,
            "sizes": array("I", [_MISSING]) * width,
            "neighbours": array("I"),
            "similarities": array("d"),
        }

    def arrays(self) -> Arrays:
        return self._arrays

    def missing(self, members: Iterable[int]) -> list[int]:
        sizes = self._arrays["sizes"]
        return [member for member in members if sizes[member] == _MISSING]

    def rows(self, members: Iterable[int], k: int, search: Callable[[int, int], Row]) -> list[Row]:
        """The first k of each row, which is best first; `search` finds what is not kept."""
        starts, sizes, neighbours, similarities = map(self._arrays.__getitem__, _TYPECODES)
        rows = []
        for member in members:
            size = sizes[member]
            if size == _MISSING or k > size >= self.k:
                rows.append(search(member, k))
            else:
                start = starts[member]
                end = start + (size if size < k else k)
                rows.append((neighbours[start:end], similarities[start:end]))
        return rows

    def add(self, new: NewRows) -> None:
        with self._lock:
            if not self.grew:  # stored arrays are read-only
                self._arrays = {
                    name: array(code, bytes(self._arrays[name][:]))
                    for name, code in _TYPECODES.items()
                }
                self.grew = True
            arrays = self._arrays
            start = len(arrays["neighbours"])
            arrays["neighbours"] += new.neighbours
            arrays["similarities"] += new.similarities
            for member, size in zip(new.members, new.sizes):
                arrays["starts"][member], arrays["sizes"][member] = start, size
                start += size
