"""Which items a list may hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, Literal, NamedTuple

from cfrec.data.dataset import Dataset
from cfrec.names import Names, as_ids
from cfrec.options import Options, option


class Length(Options):
    title = "The list"

    n: int = option(10, "N", "Items in each list.", low=1)


class Filling(Length):
    fallback: Literal["popular"] | None = option(
        None, "", "Fill short lists, and serve unknown users, from popularity."
    )


class Filters(NamedTuple):
    """All of these apply together, before the cut to n. Unknown ids are harmless."""

    exclude: Collection[object] = ()
    only: Collection[object] | None = None
    exclude_pairs: Collection[tuple[object, object]] = ()  # (user, item)
    genres: Collection[str] = ()  # an item needs any one of them
    include_seen: bool = False


NO_FILTERS = Filters()


class Policy(NamedTuple):
    """How lists are cut, with the filters turned into indexes once for a whole batch."""

    n: int
    permitted: bytes | None
    hidden: dict[int | str, list[int]]  # by user; by id for unknown users, who may get a fallback
    include_seen: bool
    fallback: bool


def make_policy(data: Dataset, n: int, filters: Filters, fallback: Any) -> Policy:
    filling, names = Filling(n=n, fallback=fallback), Names(data)

    def indexes(items: Iterable[object]) -> set[int]:
        return {index for index in names.find("item", items) if index is not None}

    permitted, excluded = None, indexes(filters.exclude)
    allowed = None if filters.only is None else indexes(filters.only)
    if genres := as_ids(filters.genres or ()):
        in_genres = set(data.items_in_genres(genres))
        allowed = in_genres if allowed is None else allowed & in_genres
    if excluded or allowed is not None:
        flags = bytearray([allowed is None]) * len(data.interactions.items)
        for item in allowed or ():
            flags[item] = 1
        for item in excluded:
            flags[item] = 0
        permitted = bytes(flags)
    hidden = defaultdict(list)
    if columns := list(zip(*filters.exclude_pairs)):
        users, items = map(as_ids, columns)
        for name, user, at in zip(users, names.find("user", users), names.find("item", items)):
            if at is not None:
                hidden[name if user is None else user].append(at)
    return Policy(filling.n, permitted, dict(hidden), filters.include_seen, bool(filling.fallback))
