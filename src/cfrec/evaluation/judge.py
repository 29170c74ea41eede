"""Scoring settings on one fold, through the same path as `recommend`."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from math import ceil, fsum, log1p, sqrt
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

from cfrec.batch import jobs
from cfrec.batch.runner import Runner
from cfrec.data.arrays import gather
from cfrec.data.dataset import described
from cfrec.data.interactions import Interactions
from cfrec.errors import DataError, named
from cfrec.evaluation.entries import several
from cfrec.evaluation.metrics import ListScores, score_list
from cfrec.evaluation.splits import Fold
from cfrec.filters import Filters, make_policy
from cfrec.members import Visitor
from cfrec.models.base import Predicts
from cfrec.models.registry import POPULAR
from cfrec.models.settings import Settings
from cfrec.names import Names
from cfrec.recommender import Recommender

_KEPT_FITS = 4
HEAD_PERCENTS = (1, 2, 5, 10, 20, 50, 100)


class Case(NamedTuple):
    """One test user."""

    name: str
    user: int | None  # in the training set's ids
    has_rows: bool  # in the training set
    relevant: frozenset[int]
    total: int


class Rules(NamedTuple):
    """What is the same for every model of a comparison."""

    n: int
    popularity: Settings  # says what is liked, and serves the users who have no training rows
    fallback: str | None
    include_seen: bool


def make_rules(
    n: int, values: Mapping[str, Any], fallback: str | None, include_seen: bool
) -> Rules:
    """`values` are the model options that were given. Of several minimums the lowest counts."""
    given = {name: several(values.get(name)) for name in ("min_rating", "half_life", "window")}
    shared = {name: own[0] if len(own) == 1 else None for name, own in given.items()}
    shared["min_rating"] = min(given["min_rating"], key=lambda least: least or 0)
    return Rules(n, POPULAR.replace(**shared), fallback, include_seen)


class Outcome(NamedTuple):
    metrics: dict[str, float]
    unknown_users: int
    ndcg_by_user: dict[str, float]
    # The share of the recommendations that go to the most popular HEAD_PERCENTS of the items.
    by_popularity: list[float]
    settings: Settings  # as they were for this kind of split


class Judge:
    def __init__(self, fold: Fold, rules: Rules, runner: Runner, by_features: bool) -> None:
        """`by_features` says that some model of the comparison can serve users from features."""
        self._fold, self._rules, self._runner = fold, rules, runner
        least = rules.popularity.least_liked
        self.train = fold.train.with_min_rating(least)
        filters = Filters(include_seen=rules.include_seen)
        self._policy = make_policy(self.train, rules.n, filters, rules.fallback)
        self._kept: deque[Recommender] = deque(maxlen=_KEPT_FITS)
        names, test = Names(self.train), fold.test
        self._user_of = names.ids("user").find_all(list(test.users))
        items = names.ids("item").find_all(list(test.items))  # ids only, never titles
        self._item_of = [-1 if at is None else at for at in items]
        liked = test.with_min_rating(least)
        self.cases = list(self._cases(liked))
        self.repeated = len(liked) - sum(case.total for case in self.cases)
        if not self.cases:
            raise DataError(
                "Every test pair is also in the training set, so there is nothing new to find. "
                f"To judge repeats, add {named('include_seen', True)}."
                if self.repeated
                else f"Every test row is a dislike, or is under {named('min_rating')}."
            )
        self._described = described(self.train.user_features) if by_features else set()
        self.serves_unknown = bool(rules.fallback) or any(
            case.user in self._described and not case.has_rows for case in self.cases
        )

    def _cases(self, liked: Interactions) -> Iterator[Case]:
        rows_of = self._fold.train.interactions.by_user.lengths
        for name, user, items in zip(liked.users, self._user_of, liked.by_user):
            relevant = gather(self._item_of, items)
            if items and user is not None and not self._rules.include_seen:
                seen = set(self.train.interactions.seen(user))
                relevant = [item for item in relevant if item not in seen]
            if relevant:
                has_rows = user is not None and rows_of[user] > 0
                yield Case(name, user, has_rows, frozenset(relevant), len(relevant))

    def sample(self, most: int, seed: int) -> None:
        """Judge by this many users at most."""
        random = Random(seed).random
        self.cases = sorted(sorted(self.cases, key=lambda _: random())[:most])

    def outcome(self, settings: Settings, with_features: bool = True) -> Outcome:
        by_features = self._described if settings.uses_features and with_features else ()
        users = [
            case.user
            for case in self.cases
            if case.user is not None and (case.has_rows or case.user in by_features)
        ]
        if self._fold.kind and self.train.interactions.times:
            settings = settings.for_split(self._fold.kind)
        recommender = self._recommender(settings, with_features)
        chunks = jobs.recommend(recommender, users, self._policy, None, self._runner, again=True)
        lists = chain.from_iterable(answers.lists.indexes for _, answers in chunks)
        own: dict[int | None, Sequence[int]] = dict(zip(users, lists, strict=True))
        outcome = self._judged(
            [own.get(case.user, self._for_unknown) for case in self.cases], settings
        )
        if settings.predicts_ratings:
            outcome.metrics.update(self._rating_errors(recommender))
        return outcome

    @cached_property
    def _for_unknown(self) -> Sequence[int]:
        """Under every model, the list of a user whom the model knows nothing of."""
        policy = self._policy._replace(fallback=self.serves_unknown)
        answers = Recommender(self.train, self._rules.popularity).answer([Visitor("")], policy)
        return answers.lists.indexes[0]

    def _recommender(self, settings: Settings, with_features: bool) -> Recommender:
        """Neighbours that were found for one k serve every smaller k, and any weighting."""
        for kept in self._kept:
            if kept.settings.serves(settings):
                self._kept.remove(kept)
                self._kept.append(kept)
                return kept.under(settings)
        train = self._fold.train if settings.predicts_ratings else self.train
        if not with_features:
            train = train.replace(user_features={}, item_features={})
        recommender = Recommender(train.replace(memo=None), settings)
        if recommender.model.fits_in_parts:  # others are too large to keep
            self._kept.append(recommender)
        return recommender

    def _judged(self, lists: list[Sequence[int]], settings: Settings) -> Outcome:
        scores = [
            score_list(items, case.relevant, case.total, self._policy.n)
            for items, case in zip(lists, self.cases)
        ]
        metrics: dict[str, float] = dict(zip(ListScores._fields, map(fmean, zip(*scores))))
        degrees = self.train.interactions.by_item.lengths
        held = sorted(filter(degrees.__getitem__, range(len(degrees))), key=lambda i: -degrees[i])
        shown = Counter(chain.from_iterable(lists))
        rows = shown.total() or 1
        metrics["coverage"] = sum(item in shown for item in held) / (len(held) or 1)
        hits = sum(len(case.relevant.intersection(items)) for items, case in zip(lists, self.cases))
        metrics["pooled_recall"] = hits / sum(case.total for case in self.cases)
        metrics["popularity"] = fsum(log1p(degrees[i]) * count for i, count in shown.items()) / rows
        heads = (held[: ceil(len(held) * percent / 100)] for percent in HEAD_PERCENTS)
        bands = [sum(shown[item] for item in head) / rows for head in heads]
        ndcg = {case.name: score.ndcg for case, score in zip(self.cases, scores)}
        unknown = sum(not case.has_rows for case in self.cases)
        return Outcome(metrics, unknown, ndcg, bands, settings)

    def _rating_errors(self, recommender: Recommender) -> dict[str, float]:
        test, model = self._fold.test, recommender.model
        ratings = test.trusted_ratings()
        if ratings is None:
            advice = f"Name them with {named('rating_col')}."
            raise DataError(f"The test set has no ratings to compare with. {advice}")
        owners = (-1 if user is None else user for user in self._user_of)
        users = list(chain.from_iterable(map(repeat, owners, test.by_user.lengths)))
        assert isinstance(model, Predicts)
        predictions = model.predict(users, gather(self._item_of, test.by_user.values[:]))
        errors = [abs(prediction - rating) for prediction, rating in zip(predictions, ratings)]
        return {"rmse": sqrt(fmean([error * error for error in errors])), "mae": fmean(errors)}
