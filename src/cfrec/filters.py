"""Which items a list may hold."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple, SupportsFloat, SupportsIndex

from cfrec.data.dataset import Dataset
from cfrec.data.numbers import MAX_MAGNITUDE
from cfrec.errors import UsageError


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
    hidden: dict[str, list[int]]  # by user id, since unknown users can have a fallback list
    include_seen: bool
    fallback: bool


def make_policy(data: Dataset, n: int, filters: Filters, fallback: str | None) -> Policy:
    n = as_count(n)
    if fallback not in (None, "popular"):
        raise UsageError("The fallback must be 'popular', or none.")
    items = data.interactions.items

    def indexes(names: Iterable[object]) -> set[int]:
        return {index for index in items.find_all(as_ids(names)) if index is not None}

    permitted = None
    excluded = indexes(filters.exclude)
    if excluded or filters.only is not None or filters.genres:
        allowed = None if filters.only is None else indexes(filters.only)
        if filters.genres:
            in_genres = set(data.items_in_genres(as_ids(filters.genres)))
            allowed = in_genres if allowed is None else allowed & in_genres
        flags = bytearray([allowed is None]) * len(items)
        for item in allowed or ():
            flags[item] = 1
        for item in excluded:
            flags[item] = 0
        permitted = bytes(flags)
    hidden = defaultdict(list)
    if filters.exclude_pairs:
        users, names = map(as_ids, zip(*filters.exclude_pairs))
        for user, index in zip(data.interactions.users.spelled(users), items.find_all(names)):
            if index is not None:
                hidden[user].append(index)
    return Policy(n, permitted, dict(hidden), filters.include_seen, fallback is not None)


def as_count(n: object) -> int:
    if not isinstance(n, SupportsIndex) or operator.index(n) < 1:
        raise UsageError(f"n must be a whole number of at least 1, not {n!r}.")
    return operator.index(n)


def as_rating(value: object) -> float:
    if not isinstance(value, SupportsFloat) or not abs(float(value)) <= MAX_MAGNITUDE:
        raise UsageError(f"A rating must be a number within ±{MAX_MAGNITUDE:g}, not {value!r}.")
    return float(value)


def as_id(value: object) -> str:
    return str(value).strip()


def as_ids(values: Iterable[object]) -> list[str]:
    """One string is one id, not a list of characters."""
    return [as_id(values)] if isinstance(values, str | int) else list(map(as_id, values))
