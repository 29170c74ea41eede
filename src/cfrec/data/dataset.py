"""Interactions together with what is known about their users and items."""

from collections.abc import Callable
from itertools import compress
from typing import Any, Protocol

from cfrec.data.arrays import Arrays, Texts, under, within
from cfrec.data.interactions import Interactions
from cfrec.errors import DataError, UsageError, named

# One text for each user or item, by column name. "|" separates the values in a cell.
Columns = dict[str, Texts]


class Memo(Protocol):
    """Keeps what was computed from one dataset for later runs."""

    def recall(self, key: str) -> Arrays | None: ...

    def keep(self, key: str, arrays: Arrays) -> None: ...


class Dataset:
    """Not a dataclass, as importing and making those is 3% of a quick run."""

    def __init__(
        self,
        interactions: Interactions,
        catalog: Columns | None = None,
        user_features: Columns | None = None,
        item_features: Columns | None = None,
        reading: dict[str, Any] | None = None,
    ) -> None:
        self.interactions = interactions
        self.catalog = catalog or {}  # "title" and "genres", where known
        self.user_features, self.item_features = user_features or {}, item_features or {}
        self.reading = reading or {}  # how the file was read
        self.inputs: tuple[str, ...] = ()
        # Models that it was updated from, whose permissions bind as those of `inputs` do.
        self.forebears: tuple[str, ...] = ()
        self.memo: Memo | None = None
        self.journal: Callable[[], Arrays] | None = None  # what `update` needs of the rows as read
        self.with_times: Callable[[], Dataset] | None = None  # reads it again, with its times

    def replace(self, **changes: Any) -> "Dataset":
        other = Dataset(self.interactions)
        vars(other).update(vars(self), **changes)
        return other

    def __repr__(self) -> str:
        data = self.interactions
        return f"<Dataset: {len(data.users)} users, {len(data.items)} items, {len(data)} rows>"

    def with_interactions(self, interactions: Interactions) -> "Dataset":
        """Other interactions over the same ids."""
        if interactions is self.interactions:
            return self
        return self.replace(interactions=interactions, memo=None, journal=None, with_times=None)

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
        data = self.replace(user_features={}, item_features={}, memo=None)
        if whole := self.journal:
            features = "tables.user_", "tables.item_"
            data.journal = lambda: {n: a for n, a in whole().items() if not n.startswith(features)}
        return data.without_idle_ids()

    def without_idle_ids(self) -> "Dataset":
        """Without the users and items that have neither a row nor a feature."""
        from cfrec.data.bulk import distinct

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
        return self.replace(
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
        tables = {
            table: {name: Texts(**within(f"{table}.{at}", arrays)) for at, name in enumerate(names)}
            for table, names in facts["columns"].items()
        }
        interactions = Interactions.unpack(facts["interactions"], arrays)
        data = cls(interactions, reading=facts["reading"], **tables)
        if journal := within("journal", arrays):
            data.journal = lambda: journal
        return data


def described(features: Columns) -> set[int]:
    """The users, or items, that have a feature."""
    return {at for cells in features.values() for at, cell in enumerate(cells) if cell}


def require_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise UsageError(f"Expected a Dataset, not {type(data).__name__}. Use load or from_rows.")
