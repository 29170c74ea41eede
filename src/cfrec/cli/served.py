"""What `recommend` answers from: a model and its filters, which follow a replaced model file."""

from collections.abc import Callable
from typing import Protocol

from cfrec import progress
from cfrec.data.dataset import Dataset
from cfrec.errors import CfrecError, UnknownIdError, UsageError, named, quoted
from cfrec.files import stamp_of
from cfrec.filters import Filling, Filters, Length, Reranker, Reranking, Variety
from cfrec.options import option
from cfrec.reading.options import ReadOptions
from cfrec.recommender import Recommender


class Stock(Variety, Length):
    """The filters that need no user."""

    exclude: tuple[str, ...] = option((), "ITEM", "Never list this item.")
    exclude_from: tuple[str, ...] = option(
        (), "FILE", "Never list these items: one a line, or a table."
    )
    only_from: str | None = option(None, "FILE", "List only these items: one a line, or a table.")
    genre: tuple[str, ...] = option((), "NAME", "List only this genre, or any of several.")
    exclude_genre: tuple[str, ...] = option((), "NAME", "Never list an item of this genre.")

    def filters(self, recommender: Recommender, reading: ReadOptions) -> Filters:
        exclude, only = list(self.exclude), None
        if exclude and recommender.names.has_titles:  # a misspelt title would be listed after all
            found = recommender.names.find("item", exclude)
            try:
                recommender.names.require(
                    "item", [x for x, at in zip(exclude, found) if at is None]
                )
            except UnknownIdError as error:
                progress.note(f"Not excluded: {error.text}")
        if self.exclude_from or self.only_from is not None:
            from cfrec.reading.lists import read_ids

            names = recommender.names

            def is_title(line: str) -> bool:
                worded = names.has_titles and any(map(str.isalpha, line))
                return worded and bool(names.titles.matches(line))

            for path in self.exclude_from:
                exclude += read_ids(path, recommender.data, "item", reading.encoding, is_title)
            if self.only_from is not None:
                only = read_ids(
                    self.only_from, recommender.data, "item", reading.encoding, is_title
                )
            _note_if_all_unknown(recommender, "excluded items", exclude)
            _note_if_all_unknown(recommender, "allowed items", only or [])
        return Filters(exclude, only, (), self.genre, False, self.exclude_genre, self.max_per_genre)


class Listing(Stock, Filling):
    exclude_pairs: tuple[str, ...] = option(
        (), "FILE", "Rows of user, item: hide that item from that user."
    )
    include_seen: bool = option(False, None, "Also list what the user already has.")

    def filters(self, recommender: Recommender, reading: ReadOptions) -> Filters:
        filters, pairs = super().filters(recommender, reading), []
        for path in self.exclude_pairs:
            from cfrec.reading.lists import read_pairs

            pairs += read_pairs(path, reading, recommender.data)
        _note_if_all_unknown(recommender, "pairs' items", [item for _, item in pairs])
        return filters._replace(exclude_pairs=pairs, include_seen=self.include_seen)


class Rerank(Reranking):
    rerank: str | None = option(
        None, "FILE", "Order the best candidates by this click model's probability."
    )
    context: tuple[str, ...] = option(
        (), "NAME=VALUE", "A column of the click model that is the same for every list."
    )

    def check(self) -> None:
        for name in self.changed() if self.rerank is None else ():
            raise UsageError(f"{named(name)} goes with {named('rerank')}.")
        self.pairs()

    def pairs(self) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for text in self.context:
            name, sign, value = map(str.strip, text.partition("="))
            if not sign:
                raise UsageError(f"--context takes NAME=VALUE, not {quoted(text)}.")
            if pairs.setdefault(name, value) != value:
                raise UsageError(f"--context gives {quoted(name)} twice. Join a list with |.")
        return pairs


def _note_if_all_unknown(recommender: Recommender, what: str, names: list[str]) -> None:
    if names and set(recommender.names.find("item", names)) == {None}:
        progress.note(f"None of the {what} is in the data; the first is {quoted(names[0])}.")


class Clicks(Protocol):
    path: str
    stamp: tuple[int, ...] | None

    def reranker(self, data: Dataset, fallback: bool, reopen: bool) -> Reranker: ...


class Served:
    def __init__(
        self,
        open: Callable[[], Recommender],
        path: str | None,
        listing: Listing,
        reading: ReadOptions,
        clicks: Clicks | None = None,
    ) -> None:
        """`path` is the model file that `open` reads, if any."""
        self._open, self._path, self._listing, self._clicks = open, path, listing, clicks
        # Before the reading, so that no change is missed.
        self._stamps = {path: stamp_of(path)} | ({clicks.path: clicks.stamp} if clicks else {})
        recommender = open()
        self._filters = listing.filters(recommender, reading)  # read once: a list may be a pipe
        self._take_up(recommender)

    def refresh(self) -> Recommender:
        """Take up a new model file, once it is whole and suits the options."""
        for path, earlier in self._stamps.items():
            if (now := stamp_of(path)) not in (None, earlier):
                self._stamps[path] = now
                try:
                    is_own = path == self._path
                    self._take_up(self._open() if is_own else self.recommender, not is_own)
                except CfrecError as error:
                    progress.warn(f"Still answering from the earlier model. {error.text}")
                else:
                    progress.note(f"Now answering from the new {path}.")
        return self.recommender

    def _take_up(self, new: Recommender, new_clicks: bool = False) -> None:
        policy = new.sieve.policy(self._listing.n, self._filters, self._listing.fallback)
        if self._clicks:
            rerank = self._clicks.reranker(new.data, policy.fallback, new_clicks)
            policy = policy._replace(rerank=rerank)
        self.recommender, self.policy = new, policy
