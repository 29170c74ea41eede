"""Ids and titles as people give them, and the indexes that stand for them: the one way across."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from cfrec import progress
from cfrec.data.arrays import Column, Ids, Picked
from cfrec.data.dataset import Dataset
from cfrec.errors import UnknownIdError, listed, quoted
from cfrec.results import Match

if TYPE_CHECKING:
    from cfrec.titles import Titles

_SHOWN = 8  # candidates in a message
_FEW = 3  # unknown names in a list that are worth a search for what was meant
_MANY = 20  # unknown codes that are no titles, after which no other code is tried
_NO_DIGITS = dict.fromkeys(b"0123456789")


class Names:
    """`kind` is "user" or "item". An item is named by its exact id, or else by its title."""

    def __init__(self, data: Dataset) -> None:
        self._ids = {"user": data.interactions.users, "item": data.interactions.items}
        self._interactions, titles = data.interactions, data.catalog.get("title")
        self._titles, self.has_titles = titles, titles is not None
        self.title = cache(lambda item: (titles[item] or None) if titles and item >= 0 else None)
        self._item = cache(data.interactions.items.__getitem__)

    def ids(self, kind: str) -> Ids:
        return self._ids[kind]

    def find(self, kind: str, given: Iterable[object]) -> list[int | None]:
        """An unknown name gives None. A title of several items, or a misspelt id, is an error."""
        names = as_ids(given)
        found = self._ids[kind].find_all(names)
        if kind == "item" and self.has_titles and None in found:
            titled = self._titled(names, found)
            found = [titled.get(name) if at is None else at for name, at in zip(names, found)]
        if None in found:
            self._refuse_misspelt(
                kind, [name for name, at in zip(names, found) if at is None], names
            )
        return found

    def require(self, kind: str, given: Iterable[object], advice: str = "") -> list[int]:
        """An unknown name is an error, which ends in `advice`."""
        names, indexes = as_ids(given), []
        for name, at in zip(names, self._ids[kind].find_all(names)):
            if at is None and kind == "item" and self.has_titles:
                at = self._only_match(name)
            if at is None:
                self._refuse_misspelt(kind, [name], ())
                raise UnknownIdError(self._unknown(kind, name) + advice)
            indexes.append(at)
        return indexes

    @cached_property
    def titles(self) -> "Titles":
        """The items' titles, or else their ids."""
        from cfrec.titles import titles_of

        return titles_of(self._titles or self._ids["item"])

    def search(self, text: str, n: int) -> list[Match]:
        """The best matches first, and among equals the items with the most users."""
        items, best = self._ids["item"], list[int]()
        offsets = self._interactions.by_item.offsets[:]
        by_id = [at for at in [items.find(text.strip())] if at is not None]
        for group in (by_id, *self.titles.search(text)):
            if len(best) < n:
                new = sorted(set(group).difference(best))
                best += sorted(new, key=lambda at: offsets[at] - offsets[at + 1])[: n - len(best)]
        return [Match(items[at], offsets[at + 1] - offsets[at], self.title(at)) for at in best]

    def _refuse_misspelt(self, kind: str, unknown: list[str], beside: Iterable[str]) -> None:
        """Or the customer 17450.0, asked for as 17450, would be served as a stranger."""
        from cfrec.reading.misspellings import surely_meant, told_apart

        typed = surely_meant(unknown)
        guesses = sorted(typed.keys() - set(beside))
        for meant, at in zip(guesses, self._ids[kind].find_all(guesses)):
            if at is not None:
                name, meant = told_apart(typed[meant], meant)
                raise UnknownIdError(
                    f"Unknown {kind} {name}, but the data has {meant}. "
                    "Ids are text: spell it as the data does."
                )

    def _titled(self, names: list[str], found: list[int | None]) -> dict[str, int]:
        """A name that differs only in its digits from one that is no title is an id too.

        So in a list of ids an unknown 300 is not the film, and costs no search.
        """
        shapes = [name if " " in name else name.translate(_NO_DIGITS) for name in names]
        of_ids = {shape for shape, at in zip(shapes, found) if at is not None}
        candidates, misses = {}, 0
        for name, shape in zip(names, shapes):
            if shape not in of_ids and (shape == name or misses < _MANY):
                if self.titles.matches(name):
                    candidates[name] = shape
                else:
                    of_ids.add(shape)
                    misses += shape != name
        missed = [name for name, at in zip(names, found) if at is None and name not in candidates]
        for name in missed if len(missed) <= _FEW else ():
            if (" " in name or name.isalpha()) and self.search(name, 1):
                progress.warn(self._unknown("item", name))
        titles = (name for name, shape in candidates.items() if shape not in of_ids)
        return {name: at for name in titles if (at := self._only_match(name)) is not None}

    def _only_match(self, name: str) -> int | None:
        found = self.titles.matches(name)
        if len(found) > 1:
            offsets = self._interactions.by_item.offsets
            found.sort(key=lambda at: offsets[at] - offsets[at + 1])
            raise UnknownIdError(
                f"{quoted(name)} is the title of {len(found):,} items: "
                f"{self._candidates(self.of('item', found[: _SHOWN + 1]))}. "
                "Name one by its id or its whole title."
            )
        return found[0] if found else None

    def _unknown(self, kind: str, name: str) -> str:
        start = f"Unknown {kind} {quoted(name)}."
        worded = kind == "item" and any(map(str.isalpha, name))
        if worded and (near := self.search(name, 5)):
            return f"{start} The nearest: {self._candidates([match.item for match in near])}."
        if worded and self.has_titles:
            start += " No title is like it."
        return (
            f"{start} The data's {kind}s are {listed(self._ids[kind], 3)}; "
            "ids are text, so 7 is not 007."
        )

    def _candidates(self, ids: list[str]) -> str:
        titles = map(self.title, self.require("item", ids))
        shown = [
            f"{t[:200]!r} (id {quoted(id)})" if t else quoted(id) for id, t in zip(ids, titles)
        ]
        return ", ".join(shown[:_SHOWN] + ["..."] * (len(shown) > _SHOWN))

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
