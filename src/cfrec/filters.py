"""Which items a list may hold."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, Self

from cfrec.data.arrays import Lists
from cfrec.data.dataset import Dataset
from cfrec.errors import UsageError, named
from cfrec.names import Names, as_ids
from cfrec.options import Options, option

if TYPE_CHECKING:
    from cfrec.genres import Cap, Genres


class Length(Options):
    title = "The list"

    n: int = option(10, "N", "Items in each list.", low=1)


class Filling(Length):
    fallback: Literal["popular"] | None = option(
        None, "", "Fill short lists, and serve unknown users, from popularity."
    )


class Variety(Options):
    title = Length.title

    max_per_genre: int | None = option(None, "N", "List at most N items of any one genre.", low=1)


class Reranking(Options):
    title = "Reranking, with the clicks extra"

    candidates: int | None = option(
        None, "N", "How many of the best items to reorder; never under n. Default: 100.", low=1
    )


class Reranker(Protocol):
    """What `clicks.rerank` makes of a click model."""

    depth: int

    def given(
        self,
        context: Mapping[str, object],
        candidates: int | None = ...,
        fallback: bool = ...,
        note: Callable[[str], object] = ...,
    ) -> Self: ...

    def complete(self) -> Self: ...

    def __call__(self, members: Sequence[Any], candidates: Lists, n: int) -> Lists: ...


class Filters(NamedTuple):
    """All of these apply together, before the cut to n. Unknown ids are harmless."""

    exclude: Collection[object] = ()
    only: Collection[object] | None = None
    exclude_pairs: Collection[tuple[object, object]] = ()  # (user, item)
    genres: Collection[str] = ()  # an item needs any one of them
    include_seen: bool = False
    exclude_genres: Collection[str] = ()  # an item may have none of them
    max_per_genre: int | None = None


NO_FILTERS = Filters()


class Policy(NamedTuple):
    """How lists are cut, with the filters turned into indexes once for a whole batch."""

    n: int
    permitted: bytes | None
    hidden: dict[int | str, list[int]]  # by user; by id for unknown users, who may get a fallback
    include_seen: bool
    fallback: bool
    cap: "Cap | None" = None
    rerank: Reranker | None = None


class Sieve:
    """Turns filters into policies for one dataset."""

    def __init__(self, data: Dataset, names: Names) -> None:
        self._data, self._names = data, names
        self._genres: Genres | None = None
        self._reranker: tuple[object, Reranker] | None = None  # with its click model

    def policy(self, n: int, filters: Filters, fallback: Any = None) -> Policy:
        filling, names = Filling(n=n, fallback=fallback), self._names
        hidden = defaultdict(list)
        if columns := list(zip(*filters.exclude_pairs)):
            users, items = map(as_ids, columns)
            for name, user, at in zip(users, names.find("user", users), names.find("item", items)):
                if at is not None:
                    hidden[name if user is None else user].append(at)
        most = Variety(max_per_genre=filters.max_per_genre).max_per_genre
        cap = self._genres_for("max_per_genre").cap(most) if most else None
        permitted, fills = self.permitted(filters), bool(filling.fallback)
        return Policy(filling.n, permitted, dict(hidden), filters.include_seen, fills, cap)

    def reranked(
        self, policy: Policy, model: Any, context: Mapping[str, object] | None, depth: int | None
    ) -> Policy:
        """With a click model, if there is one."""
        if model is None and (context, depth) == (None, None):
            return policy
        if not hasattr(model, "reranker"):
            raise UsageError(
                f"{named('rerank')} must be a click model, from open_clicks() or fit_clicks()."
            )
        if not self._reranker or self._reranker[0] is not model:
            self._reranker = model, model.reranker(self._data, {})
        reranker = self._reranker[1].given(context or {}, depth, policy.fallback)
        return policy._replace(rerank=reranker.complete())

    def permitted(self, filters: Filters, among: bytes | None = None) -> bytes | None:
        """A flag for each item, or None if all are permitted."""
        excluded = self._indexes(filters.exclude)
        wanted, unwanted = as_ids(filters.genres or ()), as_ids(filters.exclude_genres or ())
        if not (excluded or wanted or unwanted) and filters.only is None:
            return among
        flags = bytearray(among or b"\1" * len(self._names.ids("item")))
        if filters.only is not None:
            before, flags = flags, bytearray(len(flags))
            for item in self._indexes(filters.only):
                flags[item] = before[item]
        for item in excluded:
            flags[item] = 0
        if wanted:
            flags = self._genres_for("genre").only(wanted, flags)
        if unwanted:
            flags = self._genres_for("exclude_genre").without(unwanted, flags)
        return bytes(flags)

    def _indexes(self, items: Iterable[object]) -> list[int]:
        return [index for index in self._names.find("item", items) if index is not None]

    def _genres_for(self, option: str) -> "Genres":
        from cfrec.genres import Genres

        self._genres = self._genres or Genres(self._data, option)
        return self._genres


def make_policy(data: Dataset, n: int, filters: Filters, fallback: Any) -> Policy:
    return Sieve(data, Names(data)).policy(n, filters, fallback)
