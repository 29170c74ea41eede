"""Who has what: the id tables and both inverted indexes."""

from array import array
from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import Any

from cfrec.data.arrays import Arrays, Ids, Rows, gather, under, within
from cfrec.errors import DataError, named


class Interactions:
    """`ratings` and `times` run beside `by_user.values`. A user's items are in no set order."""

    def __init__(
        self,
        users: Ids,
        items: Ids,
        by_user: Rows,
        ratings: Sequence[float] | None = None,
        times: Sequence[float] | None = None,
    ) -> None:
        self.users, self.items, self.by_user = users, items, by_user
        self.ratings, self.times = ratings, times
        # If times were asked for: the earlier rows of repeated pairs, oldest first.
        # Where repeats are combined, it has all the rows of those pairs, in the order of the log.
        self.superseded: Interactions | None = None
        # Dislikes, and what `min_rating` left out: these items still count as seen.
        self.min_rating: float | None = None
        self.below_min: Rows | None = None
        self.has_negatives = False
        self.newest: float | None = None
        # Why the latest of two ratings could not be told. It stops only those who use ratings.
        self.rating_problem: str | None = None
        self.repeats = "latest"  # or "sum" or "max": what rating a repeated pair has

    def replace(self, **changes: Any) -> "Interactions":
        """A copy, without what has been worked out from the rows."""
        other = Interactions(self.users, self.items, self.by_user)
        vars(other).update({name: vars(self)[name] for name in vars(other)}, **changes)
        return other

    def __len__(self) -> int:
        return len(self.by_user.values)

    @cached_property
    def by_item(self) -> Rows:
        return self.by_user.transposed(len(self.items))

    @cached_property
    def unliked_items(self) -> list[int]:
        """The items that have rows, but only dislikes or ratings under the minimum."""
        disliked = set(self.below_min.values) if self.below_min else ()
        return [item for item in disliked if not self.by_item.lengths[item]]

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
                "This needs the time of each interaction. Load the data with "
                f"{named('times', True)}, and name the column with {named('time_col')}."
            )
        return self.times

    def select(self, keep: bytes) -> "Interactions":
        """The interactions whose flag in `keep` is 1, over the same ids."""
        from cfrec.data.bulk import flagged, flagged_rows

        def kept(values: Any) -> "array[float] | None":
            return None if values is None else flagged(values, keep)

        ratings, times = kept(self.ratings), kept(self.times)
        return self.replace(
            by_user=flagged_rows(self.by_user, keep),
            ratings=ratings,
            times=times,
            superseded=None,
            newest=max(times) if times else None,
        )

    def with_min_rating(self, least: float | None) -> "Interactions":
        """Lower ratings are no links, but stay seen."""
        lowest = self.min_rating
        if lowest is None:
            lowest = -inf if self.has_negatives else 0
        if least is None or least <= lowest:
            return self
        from cfrec.data.bulk import at_least, flagged_rows

        ratings = self.trusted_ratings() or array("f", [1]) * len(self)
        keep = at_least(ratings, float(least))
        liked, below = self.select(keep), flagged_rows(self.by_user, inverted(keep))
        if self.below_min:
            below = Rows.of([*old, *new] for old, new in zip(self.below_min, below))
        liked.min_rating, liked.below_min, liked.newest = least, below, self.newest
        if earlier := self.superseded:
            pairs = zip(earlier.by_user, liked.by_user)
            flags = b"".join(bytes(map(set(own).__contains__, old)) for old, own in pairs if old)
            if earlier.ratings:  # a return is no purchase
                flags = bytes(map(min, flags, at_least(earlier.ratings, 0.0)))
            liked.superseded = earlier.select(flags)
        return liked

    def among(self, users: Sequence[int], items: Sequence[int]) -> "Interactions":
        """Over these ascending users and items alone, who must hold every row."""
        from cfrec.data.bulk import mapped

        renumbered = [0] * len(self.items)
        for index, item in enumerate(items):
            renumbered[item] = index
        offsets = array("Q", [*gather(self.by_user.offsets, users), len(self)])
        return self.replace(
            users=self.users.subset(users),
            items=self.items.subset(items),
            by_user=Rows(offsets, mapped(renumbered, self.by_user.values)),
            superseded=self.superseded and self.superseded.among(users, items),
        )

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        arrays = self._arrays("users", "items", "by_user", "by_item", "below_min")
        if self.superseded:
            arrays |= under("superseded", self.superseded._arrays("by_user"))
        facts = ("min_rating", "has_negatives", "newest", "rating_problem", "repeats")
        return {name: getattr(self, name) for name in facts}, arrays

    def _arrays(self, *parts: str) -> dict[str, Sequence[Any]]:
        arrays: dict[str, Sequence[Any]] = {}
        for name in parts:
            if (part := getattr(self, name)) is not None:
                arrays |= under(name, part.arrays())
        beside = {"ratings": self.ratings, "times": self.times}
        return arrays | {name: values for name, values in beside.items() if values is not None}

    @classmethod
    def unpack(cls, facts: dict[str, Any], arrays: Arrays) -> "Interactions":
        users, items = Ids(**within("users", arrays)), Ids(**within("items", arrays))

        def rows_of(own: Arrays) -> "Interactions":
            by_user = Rows(**within("by_user", own))
            return cls(users, items, by_user, own.get("ratings"), own.get("times"))

        interactions = rows_of(arrays).replace(**facts)
        interactions.by_item = Rows(**within("by_item", arrays))
        if below_min := within("below_min", arrays):
            interactions.below_min = Rows(**below_min)
        if earlier := within("superseded", arrays):
            interactions.superseded = rows_of(earlier)
        return interactions


def inverted(flags: bytes) -> bytes:
    return flags.translate(bytes.maketrans(b"\0\1", b"\1\0"))
