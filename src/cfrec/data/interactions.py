"""Who has what: the id tables and both inverted indexes."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, compress, pairwise
from typing import Any

from cfrec.data.arrays import Arrays, Ids, Rows, gather, under, within
from cfrec.errors import DataError


@dataclass(eq=False, repr=False)
class Interactions:
    """`ratings` and `times` run beside `by_user.values`. A user's items are in no set order."""

    users: Ids
    items: Ids
    by_user: Rows
    ratings: Sequence[float] | None = None
    times: Sequence[float] | None = None
    # What --min-rating left out: these items still count as seen.
    min_rating: float | None = None
    below_min: Rows | None = None
    has_negatives: bool = False
    newest: float | None = None
    # Why the latest of two ratings could not be told. It stops only those who use ratings.
    rating_problem: str | None = None

    def __len__(self) -> int:
        return len(self.by_user.values)

    @cached_property
    def by_item(self) -> Rows:
        return self.by_user.transposed(len(self.items))

    def seen(self, user: int) -> Sequence[int]:
        items = self.by_user[user]
        return [*items, *self.below_min[user]] if self.below_min else items

    def trusted_ratings(self) -> Sequence[float] | None:
        if self.rating_problem:
            raise DataError(self.rating_problem)
        return self.ratings

    def trusted_times(self) -> Sequence[float]:
        if self.times is None:
            raise DataError(
                "This needs the time of each interaction. Name the column with --time-col "
                "(in Python, load the data with times=True)."
            )
        return self.times

    def select(self, keep: bytes) -> "Interactions":
        """The interactions whose flag in `keep` is 1, over the same ids."""

        def kept(values: Sequence[float] | None) -> "array[float] | None":
            return None if values is None else array("d", compress(values, keep))

        ratings, times = kept(self.ratings), kept(self.times)
        return Interactions(
            self.users,
            self.items,
            self._rows_where(keep),
            ratings,
            times,
            has_negatives=self.has_negatives,
            newest=max(times) if times else None,
            rating_problem=self.rating_problem,
        )

    def with_min_rating(self, least: float | None) -> "Interactions":
        if least is None or least == self.min_rating:
            return self
        if self.min_rating is not None:
            raise DataError(f"This data holds only ratings of {self.min_rating:g} or more.")
        ratings = self.trusted_ratings() or array("f", [1]) * len(self)
        keep = bytes(map(float(least).__le__, ratings))
        liked = self.select(keep)
        liked.min_rating, liked.newest = least, self.newest
        liked.below_min = self._rows_where(inverted(keep))
        return liked

    def without_idle_ids(self) -> tuple["Interactions", list[int]]:
        """Without the users and items that have no rows; and the old index of each item left."""
        items = list(compress(range(len(self.items)), self.by_item.lengths))
        renumbered = dict(zip(items, range(len(items))))
        rows = Rows.of(gather(renumbered, row) for row in self.by_user if row)
        users = self.users.subset(compress(range(len(self.users)), self.by_user.lengths))
        return replace(self, users=users, items=self.items.subset(items), by_user=rows), items

    def _rows_where(self, keep: bytes) -> Rows:
        lengths = (keep.count(1, start, end) for start, end in pairwise(self.by_user.offsets))
        values = array("I", compress(self.by_user.values, keep))
        return Rows(array("Q", accumulate(lengths, initial=0)), values)

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        arrays: dict[str, Sequence[Any]] = {}
        for name in ("users", "items", "by_user", "by_item", "below_min"):
            if (part := getattr(self, name)) is not None:
                arrays |= under(name, part.arrays())
        for name in ("ratings", "times"):
            if (values := getattr(self, name)) is not None:
                arrays[name] = values
        facts = ("min_rating", "has_negatives", "newest", "rating_problem")
        return {name: getattr(self, name) for name in facts}, arrays

    @classmethod
    def unpack(cls, facts: dict[str, Any], arrays: Arrays) -> "Interactions":
        below_min = within("below_min", arrays)
        interactions = cls(
            Ids(**within("users", arrays)),
            Ids(**within("items", arrays)),
            Rows(**within("by_user", arrays)),
            arrays.get("ratings"),
            arrays.get("times"),
            below_min=Rows(**below_min) if below_min else None,
            **facts,
        )
        interactions.by_item = Rows(**within("by_item", arrays))
        return interactions


def inverted(flags: bytes) -> bytes:
    return flags.translate(bytes.maketrans(b"\0\1", b"\1\0"))
