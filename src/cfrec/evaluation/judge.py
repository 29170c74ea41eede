"""Scoring settings on one fold, through the same path as `recommend`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, fsum, log1p, sqrt
from random import Random
from typing import NamedTuple

from cfrec import progress
from cfrec.batch import jobs
from cfrec.batch.runner import Runner
from cfrec.data.arrays import Arrays, gather
from cfrec.errors import DataError, counted
from cfrec.evaluation.metrics import ListScores, mean, score_list
from cfrec.evaluation.splits import Fold
from cfrec.filters import Filters, Policy, make_policy
from cfrec.models import model_class
from cfrec.recommender import Recommender, Subject
from cfrec.settings import NEIGHBOUR_ALGOS, Settings

_KEPT_TABLES = 4
HEAD_PERCENTS = (1, 2, 5, 10, 20, 50, 100)


class Case(NamedTuple):
    """One test user."""

    name: str
    user: int | None  # in the training set's ids
    relevant: frozenset[int]
    total: int


@dataclass
class Outcome:
    metrics: dict[str, float]
    users: int
    unknown_users: int
    ndcg_by_user: dict[str, float]
    # The share of the recommendations that go to the most popular HEAD_PERCENTS of the items.
    by_popularity: list[float]


class Judge:
    def __init__(
        self,
        fold: Fold,
        n: int,
        runner: Runner,
        min_rating: float | None = None,
        fallback: str | None = None,
    ) -> None:
        self._fold, self._runner = fold, runner
        self.train = fold.train.with_interactions(
            fold.train.interactions.with_min_rating(min_rating)
        )
        self._policy = make_policy(self.train, n, Filters(), fallback)
        self._tables: dict[tuple[object, ...], tuple[int, Arrays]] = {}
        known, test = self.train.interactions, fold.test.with_min_rating(min_rating)
        self._test = test
        self._user_of = known.users.find_all(list(test.users))
        self._item_of = [-1 if at is None else at for at in known.items.find_all(list(test.items))]
        self.cases = [
            Case(name, user, frozenset(gather(self._item_of, items)), len(items))
            for name, user, items in zip(test.users, self._user_of, test.by_user)
            if items
        ]
        known_already = sum(
            len(case.relevant.intersection(known.by_user[case.user]))
            for case in self.cases
            if case.user is not None
        )
        if known_already:
            progress.warn(
                f"{counted(known_already, 'test row')} also in the training set can only be "
                "missed, as seen items are never listed."
            )
        if not self.cases:
            raise DataError("No test row has --min-rating or more. Lower it.")

    def sample(self, most: int, seed: int) -> None:
        """Judge by this many users at most."""
        random = Random(seed).random
        self.cases = sorted(sorted(self.cases, key=lambda _: random())[:most])

    def outcome(self, settings: Settings, with_features: bool = True) -> Outcome:
        subjects = [
            self._subject(case, settings.algo == "fm" and with_features) for case in self.cases
        ]
        users = [subject.user for subject in subjects if subject.user is not None]
        if settings.algo in NEIGHBOUR_ALGOS:
            recommender = self._with_neighbours(settings, users)
        else:
            bare = replace(self.train, user_features={}, item_features={}, memo=None)
            recommender = Recommender(self.train if with_features else bare, **settings._asdict())
        chunks = self._runner.map(
            recommender,
            _lists,
            self._policy,
            subjects,
            task=(f"Scoring {settings.algo}", "user"),
            prepare=partial(recommender.model.expect, users),
        )
        outcome = self._judged([items for chunk in chunks for items in chunk], len(users))
        if settings.objective == "rating":
            outcome.metrics |= self._rating_errors(recommender)
        return outcome

    def _subject(self, case: Case, by_features: bool) -> Subject:
        """A user with no training rows is unknown, unless FM can go by features."""
        if case.user is not None and self._fold.train.interactions.by_user.lengths[case.user]:
            return Subject(case.name, case.user)
        columns = self.train.user_features.values() if by_features else ()
        described = case.user is not None and any(cells[case.user] for cells in columns)
        return Subject(case.name, case.user if described else None)

    def _with_neighbours(self, settings: Settings, users: list[int]) -> Recommender:
        """Neighbours that were found for one k serve every smaller k, and any weighting."""
        fields = model_class(settings.algo).state_fields
        key = (settings.algo, *(getattr(settings, name) for name in fields if name != "k"))
        k, state = self._tables.pop(key, (0, {}))
        if k < settings.k:
            finder = Recommender(self.train, **settings._asdict())
            rows = users if settings.algo == "usercf" else finder.missing_rows(users)
            jobs.find_neighbours(finder, rows, self._runner)
            k, state = settings.k, finder.model.state()
        self._tables[key] = k, state
        if len(self._tables) > _KEPT_TABLES:
            del self._tables[next(iter(self._tables))]
        return Recommender.restore(self.train, settings, state)

    def _judged(self, lists: list[list[int]], known_users: int) -> Outcome:
        scores = [
            score_list(items, case.relevant, case.total, self._policy.n)
            for items, case in zip(lists, self.cases)
        ]
        metrics: dict[str, float] = dict(zip(ListScores._fields, map(mean, zip(*scores))))
        del metrics["hits"]
        degrees = self.train.interactions.by_item.lengths
        held = sorted(filter(degrees.__getitem__, range(len(degrees))), key=lambda i: -degrees[i])
        shown = Counter(item for items in lists for item in items)
        rows = shown.total() or 1
        metrics["coverage"] = sum(item in shown for item in held) / (len(held) or 1)
        metrics["pooled_recall"] = sum(s.hits for s in scores) / sum(c.total for c in self.cases)
        metrics["popularity"] = fsum(log1p(degrees[i]) * count for i, count in shown.items()) / rows
        heads = (held[: ceil(len(held) * percent / 100)] for percent in HEAD_PERCENTS)
        bands = [sum(shown[item] for item in head) / rows for head in heads]
        ndcg = {case.name: score.ndcg for case, score in zip(self.cases, scores)}
        return Outcome(metrics, len(lists), len(lists) - known_users, ndcg, bands)

    def _rating_errors(self, recommender: Recommender) -> dict[str, float]:
        test = self._test
        ratings = test.trusted_ratings()
        if ratings is None:
            raise DataError(
                "The test set has no ratings to compare with. Name them with --rating-col."
            )
        users = [
            -1 if user is None else user
            for user, count in zip(self._user_of, test.by_user.lengths)
            for _ in range(count)
        ]
        predictions = recommender.model.predict(
            users, gather(self._item_of, test.by_user.values[:])
        )
        errors = [abs(prediction - rating) for prediction, rating in zip(predictions, ratings)]
        return {"rmse": sqrt(mean([error * error for error in errors])), "mae": mean(errors)}


def _lists(
    recommender: Recommender, policy: Policy, subjects: Sequence[Subject]
) -> list[list[int]]:
    return [recommender.answer(subject, policy).items for subject in subjects]
