"""What a model may ask of an engine. Every engine gives the same bits."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from cfrec.data.arrays import Lists, Row, Rows


class Matrix(Protocol):
    """Sparse rows over the items."""

    # For each item, the rows that hold it, if that is at hand.
    @property
    def holders(self) -> Rows | None: ...

    def __len__(self) -> int: ...

    def __getitem__(self, row: int) -> Row: ...


class Cut(NamedTuple):
    """What one list may hold."""

    blocked: Sequence[int]
    permitted: bytes | None  # a flag for each item
    n: int


class Finder(Protocol):
    """Finds neighbours. *Members* are compared by their *links*: users by items, or the reverse."""

    def expect(self, members: Sequence[int]) -> None:
        """Build now what these members will need, for workers to share."""

    def neighbours(self, members: Sequence[int], k: int) -> Lists:
        """The k most similar to each member, best first."""

    def nearest(self, links: Rows, k: int) -> Lists:
        """Likewise for outsiders, who have these links."""


class Summer(Protocol):
    """Takes the best of a weighted sum of a matrix's rows."""

    def expect(self, sums: int) -> None:
        """Build now what this many sums will need, for workers to share."""

    def top_sums(self, weights: Lists, blocked: Rows, permitted: bytes | None, n: int) -> Lists:
        """For each list of (row, weight), the n items with the best positive sums, best first.

        An item needs its flag in `permitted`, and must not be among that list's `blocked`.
        The last digit of a sum depends on the order of its terms. That is the order of the list
        if it is ranked, and otherwise the order of the rows.
        """
