"""Ordering a recommender's candidates by their probability of a click.

Each column of the click model is filled from one side: the context, the user or the item.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import pairwise
from typing import NamedTuple, Self

from cfrec import progress
from cfrec.clicks.column import Column, Origin
from cfrec.clicks.encoder import Encoder, Part
from cfrec.data.arrays import Lists, Texts, extend, gather, unsound, zeros
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, UnknownIdError, UsageError, either, listed, named, quoted
from cfrec.filters import Reranking
from cfrec.members import Member
from cfrec.ranking import best
from cfrec.reading import vocabulary
from cfrec.reading.attributes import Attributes
from cfrec.reading.formats.cells import cell
from cfrec.reading.options import ReadOptions

_CANDIDATES = 100
_SIDES = "user", "item"


class _Filling(NamedTuple):
    side: str
    part: Part  # with a cell for each of that side, and no rows yet


class Reranker:
    """A click model, with what it needs to know of one dataset's users and items."""

    def __init__(
        self,
        encoder: Encoder,
        roles: Mapping[str, str],
        chances: Callable[[Sequence[Part]], Sequence[float]],
        data: Dataset,
        files: Mapping[str, Attributes],
    ) -> None:
        """`files` are tables of features by side, which come before the dataset's own."""
        self._encoder, self._chances = encoder, chances
        self._items = len(data.interactions.items)
        self.depth = min(_CANDIDATES, self._items)
        self._fillings: dict[int, _Filling] = {}  # by field
        self._doubtful: set[str] = set()  # columns that both sides have
        self._ids = {
            side: roles.get(side) or _like_the_data(encoder, data, side) for side in _SIDES
        }
        users = list(data.interactions.users)
        # Users whom the recommender does not know come after its own, and last of all nobody.
        known = {w for f in encoder.fields if f.column == self._ids["user"] for w in f.words}
        known.update(files["user"].ids if "user" in files else ())
        strangers = sorted(known.difference(users, [""]))
        self._strangers = {name: at for at, name in enumerate(strangers, len(users))}
        self._nobody = len(users) + len(strangers)
        names = {"user": [*users, *strangers, ""], "item": list(data.interactions.items)}
        for column in encoder.columns:
            found = {
                side: cells
                for side in _SIDES
                if column not in self._ids.values() or column == self._ids[side]
                for cells in [self._cells(column, side, names[side], data, files.get(side))]
                if cells is not None
            }
            if len(found) > 1:
                self._doubtful.add(column)
            elif found:
                self._take(column, *found.popitem(), len(users))
            elif "genres" in data.catalog and vocabulary.candidates("genres", [column]):
                own = self._filled(column, "item", _padded(data.catalog["genres"], self._items))
                if not any(encoder.knows_none(at, each.part.meanings) for at, each in own.items()):
                    self._fillings |= own

    def _cells(
        self, column: str, side: str, names: list[str], data: Dataset, file: Attributes | None
    ) -> list[str] | None:
        if column == self._ids[side]:
            return names
        if file and (heading := _heading(column, side, file.columns)):
            cells = dict(zip(file.ids, file.columns[heading]))
            return [cells.get(name, "") for name in names]
        table = data.user_features if side == "user" else data.catalog | data.item_features
        if heading := _heading(column, side, table):
            return _padded(table[heading], len(names))
        return None

    def _take(self, column: str, side: str, cells: list[str], users: int) -> None:
        own = self._filled(column, side, cells)
        self._fillings |= own
        is_id = column == self._ids[side]
        cells = cells[:users] if is_id and side == "user" else cells
        for at, (_, (_, _, meanings)) in own.items():
            if is_id:  # without the strangers, whom it knows
                meanings = meanings._replace(features=meanings.features[: len(cells)])
            if self._encoder.knows_none(at, meanings):
                problem = (
                    f"The click model knows none of the {side}s' values for {quoted(column)}, "
                    f"such as {listed(dict.fromkeys(cells), 2)}. {self._encoder.hint(at)}"
                )
                if is_id and side == "item":
                    raise DataError(f"{problem} Spell the ids alike in both logs.")
                progress.warn(problem)
            elif is_id:
                new, count = meanings.features.count(self._encoder.firsts[at]), len(cells)
                if 2 * new > count:
                    progress.note(
                        f"The click model does not know {new:,} of the {count:,} {side}s."
                    )

    def _filled(self, name: str, side: str, cells: Sequence[str]) -> dict[int, _Filling]:
        place = "The context" if side == "context" else f"The {side}s' features"
        column = Column.of(name, cells, Origin(lambda _: place, ReadOptions()))
        return {
            at: _Filling(side, Part(column.codes, (), self._encoder.meanings(at, column)))
            for at, field in enumerate(self._encoder.fields)
            if field.column == name
        }

    def given(
        self,
        context: Mapping[str, object],
        candidates: int | None = None,
        fallback: bool = False,
        note: Callable[[str], object] = progress.note,
    ) -> Self:
        """With this context on top of its own. With a fallback, an unknown value gets a `note`."""
        if not isinstance(context, Mapping):
            raise UsageError(f"{named('context')} must be a dict, such as {{'device': 'phone'}}.")
        other, columns = copy(self), self._encoder.columns
        other._fillings = dict(self._fillings)
        other.depth = min(Reranking(candidates=candidates).candidates or self.depth, self._items)
        for name, value in context.items():
            found = vocabulary.columns_called(str(name), columns)
            if len(found) != 1 or columns[found[0]] in self._ids.values():
                free = [column for column in columns if column not in self._ids.values()]
                raise UsageError(
                    f"The click model takes no context called {quoted(str(name))}. "
                    + (f"It takes {listed(free, 30)}." if free else "It takes none.")
                )
            text = cell(value).strip()
            own = self._filled(columns[found[0]], "context", [text])
            other._fillings |= own
            for at, filling in own.items():
                if self._encoder.unknown(at, filling.part.meanings, [text]):
                    self._unknown(at, text, fallback, note)
        return other

    def _unknown(self, at: int, text: str, fallback: bool, note: Callable[[str], object]) -> None:
        field = self._encoder.fields[at]
        problem = f"The click model does not know {quoted(text)} for {quoted(field.column)}."
        if not (fallback or (field.is_open and not field.starts)):
            hint = self._encoder.hint(at)
            raise UnknownIdError(f"{problem} {hint} An empty value stands for any other.")
        note(f"{problem} It counts as any other value.")

    def complete(self) -> Self:
        """Refuses to go on without a column, or with nothing that tells items apart."""
        fields = self._encoder.fields
        lacking = (field.column for at, field in enumerate(fields) if at not in self._fillings)
        if missing := list(dict.fromkeys(lacking)):
            for column in self._doubtful.intersection(missing):
                raise DataError(
                    f"Both the users' and the items' features have {quoted(column)}, which the "
                    "click model needs. Rename the one that its log does not mean."
                )
            raise UsageError(
                f"The click model needs {listed(missing, 30)}, which nothing supplies. Give each "
                f"in {either(named('context', 'NAME=VALUE'), named('context'))}, "
                "where an empty value means unknown; "
                f"or as a column of {named('user_features')} or {named('item_features')}."
            )
        if all(filling.side != "item" for filling in self._fillings.values()):
            raise DataError(
                "The click model gets nothing about the items, so it cannot order them. Fit it "
                f"with {named('item_col')}, or give its columns in {named('item_features')}."
            )
        return self

    def __call__(self, members: Sequence[Member], candidates: Lists, n: int) -> Lists:
        """The best n of each member's candidates, with their probabilities."""
        lists = candidates.indexes
        users = (
            array("I", [user]) * size for user, size in zip(self._users(members), lists.lengths)
        )
        extend(items := array("I"), lists.values)
        if max(items, default=0) >= self._items:  # machine code would not notice
            raise unsound()
        rows = {
            "user": array("I", b"".join(users)),
            "item": items,
            "context": zeros("I", len(items)),
        }
        fillings = gather(self._fillings, range(len(self._fillings)))
        chances = self._chances([part._replace(rows=rows[side]) for side, part in fillings])
        spans = pairwise(lists.offsets)
        return Lists.of(best(dict(zip(items[a:b], chances[a:b])), n) for a, b in spans)

    def _users(self, members: Sequence[Member]) -> Iterator[int]:
        for member in members:
            if isinstance(member, int):
                yield member
            else:
                stranger = self._strangers.get(member.name, self._nobody)
                yield stranger if member.user is None else member.user


def _padded(cells: Texts, count: int) -> list[str]:
    return [*cells, *[""] * (count - len(cells))]


def _like_the_data(encoder: Encoder, data: Dataset, side: str) -> str | None:
    at = vocabulary.column_like(data.reading.get("columns", {}).get(side), encoder.columns)
    return None if at is None else encoder.columns[at]


def _heading(column: str, side: str, headings: Iterable[str]) -> str | None:
    """The log's `user_age` is also the users' `age`."""
    names = list(headings)
    found = vocabulary.columns_called(column, names)
    found = found or vocabulary.columns_called(column, [f"{side}_{name}" for name in names])
    return names[found[0]] if found else None
