"""Interactions together with what is known about their users and items."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Protocol

from cfrec.data.arrays import Arrays, Texts, under, within
from cfrec.data.bulk import distinct
from cfrec.data.interactions import Interactions
from cfrec.errors import DataError, UsageError, named

# One text for each user or item, by column name. "|" separates the values in a cell.
Columns = dict[str, Texts]


class Memo(Protocol):
    """Keeps what was computed from one dataset for later runs."""

    def recall(self, key: str) -> Arrays | None: ...

    def keep(self, key: str, arrays: Arrays) -> None: ...


@dataclass(eq=False, repr=False)
class Dataset:
    interactions: Interactions
    catalog: Columns = field(default_factory=dict)  # "title" and "genres", where known
    user_features: Columns = field(default_factory=dict)
    item_features: Columns = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)  # how the file was read
    inputs: tuple[str, ...] = ()
    memo: Memo | None = None
    journal: Callable[[], Arrays] | None = None  # what `update` needs of the rows as they were read
    # Models that it was updated from, whose permissions bind as those of `inputs` do.
    forebears: tuple[str, ...] = ()
    with_times: "Callable[[], Dataset] | None" = None  # reads it again, if times were not asked for

    def __repr__(self) -> str:
        data = self.interactions
        return f"<Dataset: {len(data.users)} users, {len(data.items)} items, {len(data)} rows>"

    def with_interactions(self, interactions: Interactions) -> "Dataset":
        """Other interactions over the same ids."""
        if interactions is self.interactions:
            return self
        return replace(self, interactions=interactions, memo=None, journal=None, with_times=None)

    def timed(self) -> "Dataset":
        """With its times and repeats, if it has any. Going without times is never a guess."""
        data = self.with_times() if self.with_times else self
        if problem := data.reading.get("time_problem"):
            raise DataError(f"{problem} To go without times, use {named('time_col', 'none')}.")
        return data

    def with_min_rating(self, least: float | None) -> "Dataset":
        data = self.with_interactions(self.interactions.with_min_rating(least))
        data.journal = self.journal
        return data

    def without_features(self) -> "Dataset":
        """As if read without features: ids that only they brought are gone too."""
        data = replace(self, user_features={}, item_features={}, memo=None)
        if whole := self.journal:
            features = "tables.user_", "tables.item_"
            data.journal = lambda: {n: a for n, a in whole().items() if not n.startswith(features)}
        return data.without_idle_ids()

    def without_idle_ids(self) -> "Dataset":
        """Without the users and items that have neither a row nor a feature."""
        data = self.interactions
        active = compress(range(len(data.users)), data.by_user.lengths)
        users = sorted({*active, *described(self.user_features)})
        items = sorted(
            distinct(data.by_user.values, len(data.items)) | described(self.item_features)
        )
        if (len(users), len(items)) == (len(data.users), len(data.items)):
            return self
        tables = (self.catalog, items), (self.user_features, users), (self.item_features, items)
        catalog, user_features, item_features = (
            {name: cells.subset(kept) for name, cells in table.items()} for table, kept in tables
        )
        return replace(
            self,
            interactions=data.among(users, items),
            catalog=catalog,
            user_features=user_features,
            item_features=item_features,
            memo=None,
        )

    def pack(self, journal: bool = True) -> tuple[dict[str, Any], Arrays]:
        facts, index = self.interactions.pack()
        arrays = dict(index)
        names = {}
        for table in ("catalog", "user_features", "item_features"):
            columns: Columns = getattr(self, table)
            names[table] = list(columns)
            for number, texts in enumerate(columns.values()):
                arrays |= under(f"{table}.{number}", texts.arrays())
        if journal and self.journal:
            arrays |= under("journal", self.journal())
        return {"interactions": facts, "columns": names, "reading": self.reading}, arrays

    @classmethod
    def unpack(cls, facts: dict[str, Any], arrays: Arrays) -> "Dataset":
        tables: dict[str, Any] = {
            table: {name: Texts(**within(f"{table}.{at}", arrays)) for at, name in enumerate(names)}
            for table, names in facts["columns"].items()
        }
        if journal := within("journal", arrays):
            tables["journal"] = lambda: journal
        interactions = Interactions.unpack(facts["interactions"], arrays)
        return cls(interactions, reading=facts["reading"], **tables)


def described(features: Columns) -> set[int]:
    """The users, or items, that have a feature."""
    return {at for cells in features.values() for at, cell in enumerate(cells) if cell}


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise UsageError(f"Expected a Dataset, not {type(data).__name__}. Use load or from_rows.")
