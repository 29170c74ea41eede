"""The one path that every answer takes: ids in and out, seen items, filters and the fallback."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, SupportsFloat

from cfrec import progress
from cfrec.data import sparse
from cfrec.data.arrays import (
    MAX_MAGNITUDE,
    Arrays,
    Column,
    Lists,
    Picked,
    Row,
    Rows,
    Texts,
    gather,
    zeros,
)
from cfrec.data.dataset import Dataset, require_dataset
from cfrec.errors import UsageError, named, quoted
from cfrec.filters import NO_FILTERS, Filters, Length, Policy, make_policy
from cfrec.jit import choice
from cfrec.models import registry
from cfrec.models.base import Compares, Demand, Model, Predicts, Queries, Spread, Work
from cfrec.models.settings import Settings
from cfrec.names import Names, as_ids
from cfrec.ranking import best
from cfrec.results import Contribution, Match, Prediction, Recommendation


class Visitor(NamedTuple):
    """Someone who is not in the data. Without a history, only the fallback serves them."""

    name: str = "visitor"
    liked: Sequence[int] = ()
    ratings: Sequence[float] = ()  # of the liked items, if any were given
    disliked: Sequence[int] = ()


Member = int | Visitor  # whom a list is for


class Answers(NamedTuple):
    lists: Lists
    own: Sequence[int]  # how many of each list come from the model, and not from the fallback


class Recommender:
    """A model of one dataset, which is fitted as far as queries need.

    The keyword arguments are the options of the model that `algo` names.
    """

    def __init__(
        self, data: Dataset, algo: str | Settings = registry.DEFAULT, **options: Any
    ) -> None:
        require_dataset(data)
        settings = algo if isinstance(algo, Settings) else registry.make_settings(algo, **options)
        self.settings, self.data = settings, data.with_min_rating(settings.least_liked)
        if settings.needs_times:
            self.data.interactions.trusted_times()
        self.names, self._sources = (
            Names(self.data),
            Texts.of([settings.algo, registry.POPULAR.algo]),
        )
        self._model_class = registry.model_class(settings.algo)

    def recommend(
        self,
        user: object = None,
        n: int = 10,
        *,
        liked: Iterable[object] = (),
        filters: Filters = NO_FILTERS,
        fallback: str | None = None,
    ) -> list[Recommendation]:
        """The best n items for a user, or for a visitor who `liked` items or {item: rating}."""
        policy = make_policy(self.data, n, filters, fallback)
        members = [self.member(user, liked, policy.fallback)]
        self.fit(demand_of(members))
        return list(map(Recommendation, *self.columns(members, self.answer(members, policy))))

    def similar_users(self, user: object, n: int = 10) -> dict[str, float]:
        """{user: similarity}, most similar first."""
        return self._similar("user", user, n)

    def similar_items(self, item: object, n: int = 10) -> dict[str, float]:
        """{item: similarity}, most similar first."""
        return self._similar("item", item, n)

    def search(self, text: str, n: int = 10) -> list[Match]:
        """The items whose titles are most like `text`, and then the most popular first."""
        return self.names.search(str(text), Length(n=n).n)

    def explain(
        self, user: object = None, item: object = None, *, liked: Iterable[object] = ()
    ) -> list[Contribution]:
        """The parts of an item's score, largest first. They add up to the score."""
        members, names = [self.member(user, liked)], self.names
        (target,) = names.require("item", [item])
        self.fit(demand_of(members))
        terms, kind = self.model.terms(self._queries(members), target), self.model.explains_by
        if all(isinstance(term.because, int) for term in terms):
            terms.sort(key=lambda term: term.because)
        order, _ = best({at: term.contribution for at, term in enumerate(terms)}, len(terms) or 1)
        rows, subject = [], (*self._names_of(members), *names.of("item", [target]))
        for because, *numbers in map(terms.__getitem__, order):
            about = because if isinstance(because, int) and kind == "item" else target
            because = names.ids(kind)[because] if isinstance(because, int) else because
            rows.append(Contribution._make((*subject, because, *numbers, names.title(about))))
        return rows

    def predict(
        self, pairs: Iterable[tuple[object, object]], *, fallback: str | None = None
    ) -> list[Prediction]:
        """Ratings for (user, item) pairs. `fallback="average"` lets unknown ids through."""
        if fallback not in (None, "average"):
            raise UsageError("The fallback for predictions must be 'average', or none.")
        if not (self.settings.predicts_ratings and isinstance(self.model, Predicts)):
            rater = {"algo": registry.RATER.algo, **registry.RATER.changed()}
            raise UsageError(
                "This model ranks items and does not predict ratings. "
                f"Fit one with {' '.join(map(named, rater, rater.values()))}."
            )
        advice = f" To predict as for an average one, use {named('fallback', 'average')}."
        indexes, ids = [], []
        for kind, given in zip(("user", "item"), map(as_ids, zip(*pairs))):
            found = (
                self.names.find(kind, given)
                if fallback
                else self.names.require(kind, given, advice)
            )
            if set(found) == {None}:
                progress.warn(
                    f"None of the pairs' {kind}s is known; the first is {quoted(given[0])}."
                )
            indexes.append([-1 if at is None else at for at in found])
            known = self.names.ids(kind)
            ids.append([name if at is None else known[at] for name, at in zip(given, found)])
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

    def similar(self, kind: str, members: Sequence[int], n: int) -> Lists:
        assert isinstance(self.model, Compares)
        return self.model.similar(kind, members, n)

    def members(self, users: Iterable[object], fallback: bool) -> Sequence[Member]:
        """With a fallback, an unknown user is a visitor without a history."""
        given = as_ids(users)
        if fallback and all(given):
            found = zip(given, self.names.find("user", given))
            return [Visitor(name) if user is None else user for name, user in found]
        advice = f" For a new user, use {named('liked')} or {named('fallback', 'popular')}."
        return self.names.require("user", [""] if fallback else given, advice)

    def member(self, user: object, liked: Iterable[object] = (), fallback: bool = False) -> Member:
        history = as_ids(liked)
        if (user is None) == (not history):
            raise UsageError("Name either a user or the items that a visitor liked.")
        if not history:
            return self.members([user], fallback)[0]
        items = self.names.require("item", history)
        if not isinstance(liked, Mapping):
            return Visitor(liked=sorted(set(items)))
        rated = sorted(dict(zip(items, map(_as_rating, liked.values()))).items())
        good = {
            item: rating for item, rating in rated if rating >= (self.settings.least_liked or 0)
        }
        disliked = [item for item, _ in rated if item not in good]
        return Visitor(liked=list(good), ratings=list(good.values()), disliked=disliked)

    def answer(self, members: Sequence[Member], policy: Policy) -> Answers:
        """The lists of a block of members, for whom the model has been fitted."""
        n = min(policy.n, len(self.names.ids("item")))

        def top(block: Sequence[Member]) -> Lists:
            return self.model.top(self._queries(block, policy), n)

        users = demand_of(members).users
        if len(users) == len(members):
            lists = top(users)
        else:
            known = iter(top(users) if users else ())

            def row(member: Member) -> Row:
                if isinstance(member, int):
                    return next(known)
                return next(iter(top([member]))) if member.liked or member.disliked else ((), ())

            lists = Lists.of(map(row, members))
        own = lists.indexes.lengths
        if policy.fallback and min(own) < n:
            lists = self._filled(list(lists), members, policy._replace(n=n))
        return Answers(lists, own)

    def columns(self, members: Sequence[Member], answers: Answers) -> list[Column]:
        """The answers as the columns of `Recommendation`."""
        users = demand_of(members).users
        known = len(users) == len(members)
        owner, rank, filled = _numbered(
            answers.lists, users if known else range(len(members)), answers.own
        )
        owners = (
            self.names.column("user", owner) if known else gather(self._names_of(members), owner)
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

    def _names_of(self, members: Sequence[Member]) -> list[str]:
        users = self.names.ids("user")
        return [users[member] if isinstance(member, int) else member.name for member in members]

    def _queries(self, block: Sequence[Any], policy: Policy | None = None) -> Queries:
        """`block` is known users, or one visitor."""
        data, known = self.data.interactions, isinstance(block[0], int)
        items = data.by_user.take(block) if known else Rows.of([block[0].liked])
        blocked = items
        if policy and (not known or policy.hidden or policy.include_seen or data.below_min):
            blocked = Rows.of(self._blocked(member, policy) for member in block)
        permitted, ratings = policy and policy.permitted, () if known else block[0].ratings
        return Queries(block if known else None, items, blocked, permitted, ratings)

    def _blocked(self, member: Member, policy: Policy) -> Sequence[int]:
        if isinstance(member, int):
            seen, hidden = self.data.interactions.seen(member), policy.hidden.get(member, ())
        else:
            seen, hidden = [*member.liked, *member.disliked], policy.hidden.get(member.name, ())
        return hidden if policy.include_seen else [*seen, *hidden] if hidden else seen

    def _filled(self, rows: list[Row], members: Sequence[Member], policy: Policy) -> Lists:
        for fallback in self._fallbacks:
            short = [at for at, (items, _) in enumerate(rows) if len(items) < policy.n]
            blocked = Rows.of([*self._blocked(members[at], policy), *rows[at][0]] for at in short)
            strangers = Queries(None, Rows.of([()] * len(short)), blocked, policy.permitted)
            for at, (items, scores) in zip(short, fallback.top(strangers, policy.n)):
                rows[at] = [*rows[at][0], *items][: policy.n], [*rows[at][1], *scores][: policy.n]
        return Lists.of(rows)

    @cached_property
    def _fallbacks(self) -> list[Model[Any]]:
        """Popularity; and where that looks only at recent rows, all-time popularity after it."""
        liked = replace(self.data.with_min_rating(0), memo=None)
        recent = registry.POPULAR.replace(
            half_life=self.settings.half_life, window=self.settings.window
        )
        fallbacks = [Recommender(liked, each) for each in dict.fromkeys((recent, registry.POPULAR))]
        for fallback in fallbacks:
            fallback.fit(Demand())
        return [fallback.model for fallback in fallbacks]

    def _in_one_go(self, work: Work) -> list[Any]:
        work.prepare()
        starts = range(0, len(work.members), 100)  # so that Ctrl-C is heard
        return [work.function(self.model, work.members[at : at + 100]) for at in starts]

    def _similar(self, kind: str, member: object, n: int) -> dict[str, float]:
        asked = kind, self.names.require(kind, [member]), Length(n=n).n
        self.comparer.fit(Demand(similar=asked))
        ((neighbours, similarities),) = self.comparer.similar(*asked)
        return dict(zip(self.names.of(kind, neighbours), similarities))


def demand_of(members: Sequence[Member]) -> Demand:
    if isinstance(members, range):
        return Demand(members)
    liked = [item for member in members if isinstance(member, Visitor) for item in member.liked]
    return Demand([member for member in members if isinstance(member, int)], liked)


def _numbered(lists: Lists, owners: Sequence[int], own: Sequence[int]) -> list["array[int]"]:
    """For each row of the lists: its owner, its rank, and whether it is from the fallback."""
    rows = len(lists.values)
    columns = [zeros("I", rows) for _ in range(3)]
    number = choice.run(sparse.number_rows, rows * 3e-7)
    number(lists.indexes.offsets, array("I", owners), array("I", own), *columns)
    return columns


def _as_rating(value: object) -> float:
    if not isinstance(value, SupportsFloat) or not abs(float(value)) <= MAX_MAGNITUDE:
        raise UsageError(f"A rating must be a number within ±{MAX_MAGNITUDE:g}, not {value!r}.")
    return float(value)
