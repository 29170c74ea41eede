"""The one path that every answer takes: ids in and out, seen items, filters and the fallback."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import count, repeat
from typing import Any, NamedTuple

from cfrec import progress
from cfrec.data.arrays import Arrays, Ids
from cfrec.data.dataset import Dataset, require_dataset
from cfrec.errors import UsageError, quoted
from cfrec.filters import (
    NO_FILTERS,
    Filters,
    Policy,
    as_count,
    as_id,
    as_ids,
    as_rating,
    make_policy,
)
from cfrec.models import model_class
from cfrec.models.base import Model, Query
from cfrec.ranking import best
from cfrec.results import Contribution, Prediction, Recommendation
from cfrec.settings import Settings, make_settings

VISITOR = "visitor"


class Subject(NamedTuple):
    """Whom a list is for: a known user, a visitor with a history, or neither."""

    name: str
    user: int | None = None
    liked: Sequence[int] = ()
    ratings: Sequence[float] = ()  # of the liked items, if the visitor gave any
    disliked: Sequence[int] = ()


class Answer(NamedTuple):
    items: list[int]
    scores: list[float]
    own: int  # this many come from the model, and the rest from the fallback


class Recommender:
    """A model of one dataset. Neighbours are found as queries need them.

    The keyword arguments are the fields of `Settings`.
    """

    def __init__(self, data: Dataset, algo: str = "usercf", **settings: Any) -> None:
        require_dataset(data)
        self.settings = make_settings(algo=algo, **settings)
        liked = data.interactions.with_min_rating(self.settings.least_liked)
        self.data = data.with_interactions(liked)
        if self.settings.needs_times:
            liked.trusted_times()
        self._model_class = model_class(algo)
        self._state: Arrays | None = None
        self.item_name = cache(liked.items.__getitem__)
        titles = data.catalog.get("title")
        self.title = cache(lambda item: (titles[item] or None) if titles and item >= 0 else None)

    @classmethod
    def restore(cls, data: Dataset, settings: Settings, state: Arrays) -> "Recommender":
        """A recommender that starts from what another of the same data had worked out."""
        recommender = cls(data, **settings._asdict())
        recommender._state = state
        return recommender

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
        subject = self.subject(user, liked, policy.fallback)
        self._find_rows(subject)
        return list(map(Recommendation._make, self.rows(subject, self.answer(subject, policy))))

    def similar_users(self, user: object, n: int = 10) -> dict[str, float]:
        """{user: similarity}, most similar first."""
        return self._similar("user", user, n)

    def similar_items(self, item: object, n: int = 10) -> dict[str, float]:
        """{item: similarity}, most similar first."""
        return self._similar("item", item, n)

    def explain(
        self, user: object = None, item: object = None, *, liked: Iterable[object] = ()
    ) -> list[Contribution]:
        """The parts of an item's score, largest first. They add up to the score."""
        subject = self.subject(user, liked)
        target = self.ids("item").require(as_id(item), "item")
        self._find_rows(subject)
        terms = self.model.terms(self._query(subject, (), None), target)
        if all(isinstance(term.because, int) for term in terms):
            terms.sort(key=lambda term: term.because)
        order, _ = best({at: term.contribution for at, term in enumerate(terms)}, len(terms) or 1)
        rows = []
        for because, *numbers in map(terms.__getitem__, order):
            about = target
            if isinstance(because, int):
                about = because if self.model.explains_by == "item" else target
                because = self.ids(self.model.explains_by)[because]
            row = (subject.name, self.item_name(target), because, *numbers, self.title(about))
            rows.append(Contribution._make(row))
        return rows

    def predict(
        self, pairs: Iterable[tuple[object, object]], *, fallback: str | None = None
    ) -> list[Prediction]:
        """Ratings for (user, item) pairs. `fallback="average"` lets unknown ids through."""
        if fallback not in (None, "average"):
            raise UsageError("The fallback for predictions must be 'average', or none.")
        self.model.predict([], [])  # a model that cannot predict says so before any unknown id
        named = [(as_id(user), as_id(item)) for user, item in pairs]
        advice = " To predict as for an average one, use --fallback average."
        users, items = (
            self.indexes(kind, [pair[at] for pair in named], None if fallback else advice)
            for at, kind in enumerate(("user", "item"))
        )
        for kind, found, first in zip(("user", "item"), (users, items), named[0] if named else ()):
            if max(found) < 0:
                progress.warn(f"None of the pairs' {kind}s is known; the first is {quoted(first)}.")
        spelled = (
            self.ids(kind).spelled([pair[at] for pair in named])
            for at, kind in enumerate(("user", "item"))
        )
        predictions = zip(*spelled, self.model.predict(users, items), map(self.title, items))
        return list(map(Prediction._make, predictions))

    # What follows is for batches and the command line.

    @cached_property
    def model(self) -> Model:
        return self._make(self._model_class, self._state)

    @cached_property
    def _fallbacks(self) -> list[Model]:
        """Popularity; and where that looks only at recent rows, all-time popularity after it."""
        popular = model_class("popular")
        liked = self.data.with_interactions(self.data.interactions.with_min_rating(0))
        first = self._make(popular) if liked is self.data else popular(liked, self.settings)
        return [first, *[popular(liked, Settings("popular"))] * self.settings.needs_times]

    def ids(self, kind: str) -> Ids:
        return self.data.interactions.users if kind == "user" else self.data.interactions.items

    def indexes(self, kind: str, names: Sequence[str], advice: str | None = "") -> list[int]:
        """An unknown id is an error that ends in `advice`; or -1, if that is None."""
        found = self.ids(kind).find_all(names)
        if None in found and advice is not None:
            self.ids(kind).require(names[found.index(None)], kind, advice)
        return [-1 if index is None else index for index in found]

    def subject(
        self, user: object, liked: Iterable[object] = (), fallback: bool = False
    ) -> Subject:
        history = as_ids(liked)
        if (user is None) == (not history):
            raise UsageError("Name either a user or the items that a visitor liked.")
        if isinstance(liked, Mapping) and history:
            return self._rating_visitor(self.indexes("item", history), liked.values())
        if history:
            return Subject(VISITOR, None, sorted(set(self.indexes("item", history))))
        users = self.ids("user")
        (name,) = users.spelled([as_id(user)])
        if fallback and name:
            return Subject(name, users.find(name))
        advice = " For a new user, use --liked ITEM or --fallback popular."
        return Subject(name, users.require(name, "user", advice))

    def _rating_visitor(self, items: list[int], ratings: Iterable[object]) -> Subject:
        rated = sorted(dict(zip(items, map(as_rating, ratings))).items())
        least = self.settings.least_liked or 0
        liked = {item: rating for item, rating in rated if rating >= least}
        disliked = [item for item, _ in rated if item not in liked]
        return Subject(VISITOR, None, list(liked), list(liked.values()), disliked)

    def answer(self, subject: Subject, policy: Policy) -> Answer:
        n, blocked = policy.n, policy.hidden.get(subject.name, [])
        query = self._query(subject, blocked, policy.permitted, not policy.include_seen)
        known = subject.user is not None or subject.liked or subject.disliked
        items, scores = best(self.model.scores(query, n), n) if known else ([], [])
        own = len(items)
        for fallback in self._fallbacks if policy.fallback else ():
            if missing := n - len(items):
                rest = query._replace(blocked=[*query.blocked, *items])
                more_items, more_scores = best(fallback.scores(rest, missing), missing)
                items, scores = items + more_items, scores + more_scores
        return Answer(items, scores, own)

    def rows(self, subject: Subject, answer: Answer) -> list[tuple[Any, ...]]:
        """Plain tuples with the fields of `Recommendation`."""
        items, scores, own = answer
        sources = [self.settings.algo] * own + ["popular"] * (len(items) - own)
        names, titles = map(self.item_name, items), self.titles(items)
        return list(zip(repeat(subject.name), count(1), names, scores, sources, titles))

    def titles(self, items: Iterable[int]) -> Iterable[str | None]:
        return map(self.title, items) if "title" in self.data.catalog else repeat(None)

    def missing_rows(self, users: Sequence[int], liked: Sequence[int] = ()) -> list[int]:
        """The neighbour rows to find before these users, or this visitor, are scored."""
        model = self.model
        if model.kind is None:
            return []
        needed = liked if liked and model.kind == "item" else model.rows_needed(users)
        return model.axis(model.kind).table.missing(needed)

    def remember(self) -> None:
        """Hand what has been worked out to the cache, if the data came through one."""
        if self.data.memo and "model" in vars(self) and self.model.has_news():
            self.data.memo.keep(self._memo_key(self._model_class), self.model.state())

    def _make(self, kind: type[Model], state: Arrays | None = None) -> Model:
        if state is None and self.data.memo:
            state = self.data.memo.recall(self._memo_key(kind))
        return kind(self.data, self.settings, state)

    def _memo_key(self, kind: type[Model]) -> str:
        return repr([kind.__name__, *(getattr(self.settings, f) for f in kind.state_fields)])

    def _query(
        self, subject: Subject, hidden: Sequence[int], permitted: bytes | None, unseen: bool = False
    ) -> Query:
        data, user = self.data.interactions, subject.user
        items = subject.liked if user is None else data.by_user[user]
        seen = (
            () if not unseen else [*items, *subject.disliked] if user is None else data.seen(user)
        )
        return Query(user, items, [*seen, *hidden] if hidden else seen, permitted, subject.ratings)

    def _find_rows(self, subject: Subject) -> None:
        users = [] if subject.user is None else [subject.user]
        if missing := self.missing_rows(users, subject.liked):
            axis = self.model.axis(str(self.model.kind))
            axis.search.expect(missing)
            axis.table.add(axis.compute(missing))

    def _similar(self, kind: str, member: object, n: int) -> dict[str, float]:
        n = as_count(n)
        ids = self.ids(kind)
        neighbours, similarities = self.model.similar(kind, ids.require(as_id(member), kind), n)
        return dict(zip(map(ids.__getitem__, neighbours), similarities))
