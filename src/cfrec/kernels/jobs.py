"""What a model may ask of an engine. Every engine gives the same bits."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cfrec.data.arrays import Lists, Row, Rows, view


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


class Cut(NamedTuple):
    """What one list may hold."""

    blocked: Sequence[int]
    permitted: bytes | None  # a flag for each item
    n: int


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
