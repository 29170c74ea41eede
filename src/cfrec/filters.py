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

    permitted = None
    excluded = indexes(filters.exclude)
    if excluded or filters.only is not None or filters.genres:
        allowed = None if filters.only is None else indexes(filters.only)
        if filters.genres:
            in_genres = set(data.items_in_genres(as_ids(filters.genres)))
            allowed = in_genres if allowed is None else allowed & in_genres
        flags = bytearray([allowed is None]) * len(data.interactions.items)
        for item in allowed or ():
            flags[item] = 1
        for item in excluded:
            flags[item] = 0
        permitted = bytes(flags)
    hidden = defaultdict(list)
    if filters.exclude_pairs:
        users, items = map(as_ids, zip(*filters.exclude_pairs))
        for name, user, at in zip(users, names.find("user", users), names.find("item", items)):
            if at is not None:
                hidden[name if user is None else user].append(at)
    return Policy(filling.n, permitted, dict(hidden), filters.include_seen, bool(filling.fallback))
