"""What a model may ask of an engine. Every engine gives the same bits."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from cfrec.data.arrays import Arrays, Lists, Row, Rows, extend, view


class Flat(NamedTuple):
    """Row r of a matrix runs from starts[r] to ends[r]. Without values, each is 1."""

    starts: Sequence[int]
    ends: Sequence[int]
    indexes: Sequence[int]
    values: Sequence[float] | None

    @classmethod
    def of(cls, rows: Rows, values: Sequence[float] | None) -> "Flat":
        return cls(view(rows.offsets)[:-1], view(rows.offsets)[1:], rows.values, values)


class Matrix(Protocol):
    """Sparse rows over the items."""

    # For each item, the rows that hold it, if that is at hand.
    @property
    def holders(self) -> Rows | None: ...

    def __len__(self) -> int: ...

    def __getitem__(self, row: int) -> Row: ...

    def flat(self) -> Flat:
        """All rows at once; the same object for as long as they stay the same."""


class Table:
    """A matrix that is held whole, as a model's state has it. Without values, each is 1."""

    holders = None

    def __init__(
        self, offsets: Sequence[int], items: Sequence[int], values: Sequence[float] | None
    ) -> None:
        self._rows, self._values = Rows(offsets, items), values
        self._flat: Flat | None = None

    @classmethod
    def of(cls, lists: Lists) -> "Table":
        return cls(lists.indexes.offsets, lists.indexes.values, lists.values)

    def arrays(self) -> Arrays:
        values = {} if self._values is None else {"values": self._values}
        return {"offsets": self._rows.offsets, "items": self._rows.values, **values}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> Row:
        items = self._rows[row]
        if self._values is None:
            return items, [1.0] * len(items)
        return items, self._values[self._rows.span(row)]

    def flat(self) -> Flat:
        self._flat = self._flat or Flat.of(self._rows, self._values)
        return self._flat


def joined(chunks: Iterable[Lists]) -> Lists:
    offsets, items, values = array("Q", [0]), array("I"), array("d")
    for chunk in chunks:
        offsets.extend(len(items) + end for end in chunk.indexes.offsets[1:])
        extend(items, chunk.indexes.values)
        extend(values, chunk.values)
    return Lists(Rows(offsets, items), values)


class Cut:
    """What one list may hold. `permitted` has a flag for each item."""

    def __init__(self, blocked: Sequence[int], permitted: bytes | None, n: int) -> None:
        self.blocked, self.permitted, self.n = blocked, permitted, n


class Finder(Protocol):
    """Finds neighbours. *Members* are compared by their *links*: users by items, or the reverse."""

    def expect(self, members: Sequence[int]) -> bool:
        """Build now what these members will need. True if threads can share the work."""

    def neighbours(self, members: Sequence[int], k: int) -> Lists:
        """The k most similar to each member, best first."""

    def nearest(self, links: Rows, k: int) -> Lists:
        """Likewise for outsiders, who have these links."""


class Summer(Protocol):
    """Takes the best of a weighted sum of a matrix's rows."""

    def expect(self, sums: int) -> bool:
        """Build now what this many sums will need. True if threads can share the work."""

    def top_sums(self, weights: Lists, blocked: Rows, permitted: bytes | None, n: int) -> Lists:
        """For each list of (row, weight), the n items with the best positive sums, best first.

        An item needs its flag in `permitted`, and must not be among that list's `blocked`.
        The last digit of a sum depends on the order of its terms. That is the order of the list
        if it is ranked, and otherwise the order of the rows.
        """
