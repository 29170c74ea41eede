"""Ids as people give them, and the indexes that stand for them inside: the one way across."""

from collections.abc import Iterable, Sequence
from functools import cache

from cfrec.data.arrays import Column, Ids, Picked
from cfrec.data.dataset import Dataset
from cfrec.errors import UnknownIdError, listed, quoted


class Names:
    """`kind` is "user" or "item"."""

    def __init__(self, data: Dataset) -> None:
        self._ids = {"user": data.interactions.users, "item": data.interactions.items}
        titles = data.catalog.get("title")
        self._titles, self.has_titles = titles, titles is not None
        self.title = cache(lambda item: (titles[item] or None) if titles and item >= 0 else None)
        self._item = cache(data.interactions.items.__getitem__)

    def ids(self, kind: str) -> Ids:
        return self._ids[kind]

    def find(self, kind: str, given: Iterable[object]) -> list[int | None]:
        return self._ids[kind].find_all(as_ids(given))

    def require(self, kind: str, given: Iterable[object], advice: str = "") -> list[int]:
        """An unknown id is an error, which ends in `advice`."""
        names = as_ids(given)
        found = self.find(kind, names)
        if None in found:
            raise UnknownIdError(
                f"Unknown {kind} {quoted(names[found.index(None)])}. The data's {kind}s are "
                f"{listed(self._ids[kind], 3)}; ids are text, so 7 is not 007.{advice}"
            )
        return [index for index in found if index is not None]

    def of(self, kind: str, indexes: Sequence[int]) -> list[str]:
        return list(map(self._item if kind == "item" else self._ids[kind].__getitem__, indexes))

    def column(self, kind: str, indexes: Sequence[int]) -> Picked:
        ids = self._ids[kind]
        return Picked(ids, indexes, self._item if kind == "item" else cache(ids.__getitem__))

    def title_column(self, kind: str, indexes: Sequence[int]) -> Column:
        if kind == "item" and self._titles is not None:
            return Picked(self._titles, indexes, self.title)
        return [None] * len(indexes)


def as_ids(values: Iterable[object]) -> list[str]:
    """One string is one id, not a list of characters."""
    return [str(each).strip() for each in ([values] if isinstance(values, str | int) else values)]
