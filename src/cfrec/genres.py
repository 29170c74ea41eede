"""The items' genres: sets of items by genre, and the cap on one genre in a list.

A set of items is a number with a byte for each item, so that sets combine without a loop.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from cfrec.data.arrays import Row
from cfrec.data.dataset import Dataset
from cfrec.errors import UnknownIdError, listed, named, quoted


class Genres:
    """Case plays no part. `option` is the one that needs the genres."""

    def __init__(self, data: Dataset, option: str) -> None:
        if "genres" not in data.catalog:
            raise UnknownIdError(
                f"{named(option)} needs genres, and this data has none. "
                f"Give a file with a genres column as {named('catalog')}."
            )
        cells = list(data.catalog["genres"])
        split = {cell: frozenset(cell.casefold().split("|")) - {""} for cell in set(cells)}
        self.of_item = list(map(split.__getitem__, cells))
        self._known: set[str] = set().union(*split.values())
        self._sets: dict[str, int] = {}

    def only(self, names: Iterable[str], flags: bytes | bytearray) -> bytearray:
        return bytearray((int.from_bytes(flags) & self._items_in(names)).to_bytes(len(flags)))

    def without(self, names: Iterable[str], flags: bytes | bytearray) -> bytearray:
        return bytearray((int.from_bytes(flags) & ~self._items_in(names)).to_bytes(len(flags)))

    def cap(self, most: int) -> "Cap":
        return Cap(self, most)

    def _items_in(self, names: Iterable[str]) -> int:
        """The items that have any of these genres."""
        return reduce(or_, (self._items(name.casefold()) for name in names), 0)

    def _items(self, genre: str) -> int:
        if genre not in self._known:
            raise UnknownIdError(
                f"Unknown genre {quoted(genre)}. The genres are {listed(sorted(self._known), 25)}."
            )
        if genre not in self._sets:
            self._sets[genre] = int.from_bytes(bytes([genre in own for own in self.of_item]))
        return self._sets[genre]


class Cap(NamedTuple):
    """A list takes each next best item, unless one of its genres has `most` items already."""

    genres: Genres
    most: int

    def walk(
        self,
        row: Row,
        depth: int,
        again: Callable[[bytes], Row],
        permitted: bytes | None,
        before: Sequence[int],
        n: int,
    ) -> Row:
        """What follows the items `before` in a list of n.

        `row` is the best `depth` items, and `again` gives as many among others that are flagged.
        """
        of_item = self.genres.of_item
        counts = Counter(genre for item in before for genre in of_item[item])
        full = {genre for genre, count in counts.items() if count >= self.most}
        items: list[int] = []
        scores: list[float] = []
        while True:
            for item, score in zip(*row):
                if full.isdisjoint(own := of_item[item]):
                    items.append(item)
                    scores.append(score)
                    if len(before) + len(items) >= n:
                        return items, scores
                    for genre in own:
                        counts[genre] += 1
                        if counts[genre] == self.most:
                            full.add(genre)
            if len(row[0]) < depth:
                return items, scores
            flags = self.genres.without(full, permitted or b"\1" * len(of_item))
            for item in items:
                flags[item] = 0
            row = again(bytes(flags)) if 1 in flags else ((), ())
