"""The one path that every answer takes, with ids in and out."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from cfrec import progress
from cfrec.answers import Answers, Lister
from cfrec.data import sparse
from cfrec.data.arrays import Arrays, Column, Lists, Picked, Texts, gather, zeros
from cfrec.data.dataset import Dataset, require_dataset
from cfrec.errors import UsageError, counted, listed, named, quoted
from cfrec.files import StrPath
from cfrec.filters import NO_FILTERS, Filters, Length, Policy, Sieve
from cfrec.jit import choice
from cfrec.members import (
    Member,
    Opinions,
    Visitor,
    demand_of,
    names_of,
    opinions,
    visitor,
)
from cfrec.models import registry
from cfrec.models.base import Compares, Demand, Model, Predicts, Spread, Work
from cfrec.models.settings import Settings
from cfrec.names import Names, as_ids
from cfrec.results import Match, Recommendation

if TYPE_CHECKING:
    from cfrec.explaining import Contribution
    from cfrec.predicting import Prediction


class Recommender:
    """A model of one dataset, which is fitted as far as queries need.

    The keyword arguments are the options of the model that `algo` names.
    """

    def __init__(
        self, data: Dataset, algo: str | Settings = registry.DEFAULT, **options: Any
    ) -> None:
        require_dataset(data)
        settings = algo if isinstance(algo, Settings) else registry.make_settings(algo, **options)
        data = data.timed() if settings.uses_times else data
        self.settings, self.data = settings, data.with_min_rating(settings.least_liked)
        if settings.needs_times:
            self.data.interactions.trusted_times()
        self.names, self._sources = (
            Names(self.data),
            Texts.of([settings.algo, registry.POPULAR.algo]),
        )
        self.sieve = Sieve(self.data, self.names)
        self._model_class = registry.model_class(settings.algo)

    def recommend(
        self,
        user: object = None,
        n: int = 10,
        *,
        liked: Iterable[object] = (),
        disliked: Iterable[object] = (),
        filters: Filters = NO_FILTERS,
        fallback: str | None = None,
        rerank: object = None,
        context: Mapping[str, object] | None = None,
        candidates: int | None = None,
    ) -> list[Recommendation]:
        """The best n items for a user, for a visitor who `liked` items or {item: rating}, or
        for a user with those on top of their own. Popularity needs nobody. `rerank` is a click
        model, which orders the best `candidates` for that `context`.
        """
        policy = self.sieve.policy(n, filters, fallback)
        policy = self.sieve.reranked(policy, rerank, context, candidates)
        members = [self.member(user, opinions(liked, disliked), policy.fallback)]
        self.fit(demand_of(members))
        return list(map(Recommendation, *self.columns(members, self.answer(members, policy))))

    def similar_users(self, user: object, n: int = 10) -> dict[str, float]:
        """{user: similarity}, most similar first."""
        return self._similar("user", user, self.sieve.policy(n, NO_FILTERS))

    def similar_items(
        self, item: object, n: int = 10, *, filters: Filters = NO_FILTERS
    ) -> dict[str, float]:
        """{item: similarity}, most similar first."""
        return self._similar("item", item, self.sieve.policy(n, filters))

    def search(self, text: str, n: int = 10) -> list[Match]:
        """The items whose titles are most like `text`, and then the most popular first."""
        return self.names.search(str(text), Length(n=n).n)

    def explain(
        self,
        user: object = None,
        item: object = None,
        *,
        liked: Iterable[object] = (),
        disliked: Iterable[object] = (),
    ) -> list["Contribution"]:
        """The parts of an item's score, largest first. They add up to the score."""
        return self.parts(self.member(user, opinions(liked, disliked)), item)

    def with_catalog(self, path: StrPath, encoding: str | None = None) -> "Recommender":
        """The same model, with the titles and genres of this file for the items that it has."""
        from cfrec.reading.recatalog import with_catalog

        data = with_catalog(self.data, path, encoding)
        return Recommender(data, self.settings).with_state(self.model.state)

    def predict(
        self, pairs: Iterable[tuple[object, object]], *, fallback: str | None = None
    ) -> list["Prediction"]:
        """Ratings for (user, item) pairs. `fallback="average"` lets unknown ids through."""
        if fallback not in (None, "average"):
            raise UsageError("The fallback for predictions must be 'average', or none.")
        if not (self.settings.predicts_ratings and isinstance(self.model, Predicts)):
            rater = {"algo": registry.RATER.algo, **registry.RATER.changed()}
            raise UsageError(
                "This model ranks items and does not predict ratings. "
                f"Fit one with {' '.join(map(named, rater, rater.values()))}."
            )
        from cfrec.predicting import Prediction, found_pairs

        ids, indexes = found_pairs(self.names, pairs, bool(fallback))
        if not ids:
            return []
        self.fit(Demand())
        titles = map(self.names.title, indexes[1])
        return list(map(Prediction, *ids, self.model.predict(*indexes), titles))

    # What follows is for batches and the command line.

    @cached_property
    def model(self) -> Model[Any]:
        kept = self.data.memo.recall(self.settings.fit_key()) if self.data.memo else None
        return self._model_class(self.data, self.settings, kept or {})

    def with_state(self, state: Arrays) -> "Recommender":
        """Start from what a model of the same data, whose settings serve these, has worked out."""
        self.model = self._model_class(self.data, self.settings, state)
        vars(self).pop("lister", None)
        return self

    def under(self, settings: Settings) -> "Recommender":
        """The same data under other settings, with what has been fitted if that serves them."""
        other = Recommender(self.data, settings)
        return other.with_state(self.model.state) if self.settings.serves(settings) else other

    def fit(self, demand: Demand, spread: Spread | None = None) -> None:
        """Work out what `demand` needs. Whatever is new goes to the cache, if the data has one."""
        model = self.model
        if self.settings.uses_ratings and not (self.settings.binary or demand.similar):
            self.data.interactions.trusted_ratings()
        if model.fits_in_parts or not model.state:
            before, model.state = model.state, model.fit(demand, spread or self._in_one_go)
            if self.data.memo and model.state is not before:
                self.data.memo.keep(self.settings.fit_key(), model.state)

    @cached_property
    def comparer(self) -> "Recommender":
        """What answers `similar`."""
        compares = issubclass(self._model_class, Compares)
        return self if compares else Recommender(self.data, registry.COMPARER)

    @cached_property
    def lister(self) -> Lister:
        return Lister(self.model)

    def similar(self, kind: str, members: Sequence[int], policy: Policy) -> Lists:
        if kind == "item":
            return self.lister.similar_items(members, policy)
        assert isinstance(self.model, Compares)
        return self.model.similar(kind, members, policy.n)

    def members(self, users: Iterable[object], fallback: bool) -> Sequence[Member]:
        """With a fallback, an unknown user is a visitor without a history."""
        given = as_ids(users)
        if fallback and all(given):
            found = zip(given, self.names.find("user", given))
            return [Visitor(name) if user is None else user for name, user in found]
        advice = f" For a new user, use {named('liked')} or {named('fallback', 'popular')}."
        return self.names.require("user", [""] if fallback else given, advice)

    def member(
        self,
        user: object,
        today: Opinions,
        fallback: bool = False,
        note: Callable[[str], object] = progress.note,
    ) -> Member:
        """With a fallback, what the data lacks is passed over, and a `note` says so."""
        who = Visitor() if user is None else self.members([user], fallback)[0]
        if not today:
            if user is not None or self.settings.algo != registry.POPULAR.algo:
                if user is None and not fallback:
                    raise UsageError(
                        "Name either a user or the items that a visitor liked. "
                        f"For the bestsellers, use {named('fallback', 'popular')}."
                    )
                return who
        elif user is not None and isinstance(who, Visitor):
            note(f"Passed over the unknown user {quoted(who.name)}.")
        items = self.known_items([item for item, _ in today], fallback, note)
        rated = [(item, rating) for item, (_, rating) in zip(items, today) if item is not None]
        if today and not rated:
            return who
        (name,), least = names_of(self.names, [who]), self.settings.least_liked or 0
        return visitor(
            self.data.interactions, name, who if isinstance(who, int) else None, rated, least
        )

    def known_items(
        self, given: Sequence[str], fallback: bool, note: Callable[[str], object]
    ) -> Sequence[int | None]:
        if not fallback:
            return self.names.require("item", given)
        found = self.names.find("item", given)
        if unknown := dict.fromkeys(name for name, at in zip(given, found) if at is None):
            note(f"Passed over {counted(len(unknown), 'unknown item')}: {listed(unknown, 5)}.")
        return found

    def answer(self, members: Sequence[Member], policy: Policy) -> Answers:
        return self.lister.answer(members, policy)

    def parts(self, member: Member, item: object) -> list["Contribution"]:
        from cfrec.explaining import contributions

        (target,) = self.names.require("item", [item])
        self.fit(demand_of([member]))
        return contributions(self.model, self.lister, self.names, member, target)

    def columns(self, members: Sequence[Member], answers: Answers) -> list[Column]:
        """The answers as the columns of `Recommendation`."""
        users = demand_of(members).users
        known = len(users) == len(members)
        owner, rank, filled = _numbered(
            answers.lists, users if known else range(len(members)), answers.own
        )
        owners = (
            self.names.column("user", owner)
            if known
            else gather(names_of(self.names, members), owner)
        )
        item, *rest, title = self._listed("item", answers.lists)
        return [
            owners,
            rank,
            item,
            *rest,
            Picked(self._sources, filled, list(self._sources).__getitem__),
            title,
        ]

    def similar_columns(self, kind: str, members: Sequence[int], lists: Lists) -> list[Column]:
        owner, rank, _ = _numbered(lists, members, lists.indexes.lengths)
        return [self.names.column(kind, owner), rank, *self._listed(kind, lists)]

    def _listed(self, kind: str, lists: Lists) -> list[Column]:
        listed = lists.indexes.values
        return [
            self.names.column(kind, listed),
            lists.values,
            self.names.title_column(kind, listed),
        ]

    def _in_one_go(self, work: Work) -> list[Any]:
        work.prepare()
        starts = range(0, len(work.members), 100)  # so that Ctrl-C is heard
        return [work.function(self.model, work.members[at : at + 100]) for at in starts]

    def _similar(self, kind: str, member: object, policy: Policy) -> dict[str, float]:
        members = self.names.require(kind, [member])
        self.comparer.fit(Demand(similar=(kind, members, policy.n)))
        ((neighbours, similarities),) = self.comparer.similar(kind, members, policy)
        return dict(zip(self.names.of(kind, neighbours), similarities))


def _numbered(lists: Lists, owners: Sequence[int], own: Sequence[int]) -> list["array[int]"]:
    """For each row of the lists: its owner, its rank, and whether it is from the fallback."""
    rows = len(lists.values)
    columns = [zeros("I", rows) for _ in range(3)]
    number = choice.run(sparse.number_rows, rows * 3e-7)
    number(lists.indexes.offsets, array("I", owners), array("I", own), *columns)
    return columns
