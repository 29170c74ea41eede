"""Scoring settings on one fold, through the same path as `recommend`."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from math import ceil, fsum, log1p, sqrt
from random import Random
from typing import Any, NamedTuple

from cfrec.batch import jobs
from cfrec.batch.runner import Runner
from cfrec.data.arrays import Arrays, gather
from cfrec.data.dataset import described
from cfrec.data.interactions import Interactions
from cfrec.errors import DataError
from cfrec.evaluation.metrics import ListScores, mean, score_list
from cfrec.evaluation.splits import Fold
from cfrec.filters import Filters, Policy, make_policy
from cfrec.models import model_class
from cfrec.recommender import Recommender, Subject
from cfrec.settings import NEIGHBOUR_ALGOS, Settings, make_settings

_KEPT_TABLES = 4
HEAD_PERCENTS = (1, 2, 5, 10, 20, 50, 100)


class Case(NamedTuple):
    """One test user."""

    name: str
    user: int | None  # in the training set's ids
    relevant: frozenset[int]
    total: int


class Rules(NamedTuple):
    """What is the same for every model of a comparison."""

    n: int
    popularity: Settings  # says what is liked, and serves the users who have no training rows
    fallback: str | None = None
    include_seen: bool = False


def make_rules(
    n: int, values: Mapping[str, Any], fallback: str | None = None, include_seen: bool = False
) -> Rules:
    """`values` are the model options that were given."""
    shared = {name: values.get(name) for name in ("min_rating", "half_life", "window")}
    return Rules(n, make_settings(algo="popular", **shared), fallback, include_seen)


@dataclass
class Outcome:
    metrics: dict[str, float]
    users: int
    unknown_users: int
    ndcg_by_user: dict[str, float]
    # The share of the recommendations that go to the most popular HEAD_PERCENTS of the items.
    by_popularity: list[float]


class Judge:
    def __init__(self, fold: Fold, rules: Rules, runner: Runner, algos: Collection[str]) -> None:
        """`algos` are all that will be compared."""
        self._fold, self._rules, self._runner = fold, rules, runner
        least = rules.popularity.least_liked
        self.train = fold.train.with_interactions(fold.train.interactions.with_min_rating(least))
        filters = Filters(include_seen=rules.include_seen)
        self._policy = make_policy(self.train, rules.n, filters, rules.fallback)
        self._tables: dict[tuple[object, ...], tuple[int, Arrays]] = {}
        known, test = self.train.interactions, fold.test
        self._user_of = known.users.find_all(list(test.users))
        self._item_of = [-1 if at is None else at for at in known.items.find_all(list(test.items))]
        liked = test.with_min_rating(least)
        self.cases = list(self._cases(liked))
        self.repeated = len(liked) - sum(case.total for case in self.cases)
        if not self.cases:
            raise DataError(
                "Every test pair is also in the training set, so there is nothing new to find. "
                "To judge repeats, add --include-seen."
                if self.repeated
                else "Every test row is a dislike, or is under --min-rating."
            )
        self._described = described(self.train.user_features) if "fm" in algos else set()
        self.serves_unknown = bool(rules.fallback) or any(
            case.user in self._described and not self._has_rows(case) for case in self.cases
        )

    def _cases(self, liked: Interactions) -> Iterator[Case]:
        for name, user, items in zip(liked.users, self._user_of, liked.by_user):
            relevant = gather(self._item_of, items)
            if items and user is not None and not self._rules.include_seen:
                seen = set(self.train.interactions.seen(user))
                relevant = [item for item in relevant if item not in seen]
            if relevant:
                yield Case(name, user, frozenset(relevant), len(relevant))

    def sample(self, most: int, seed: int) -> None:
        """Judge by this many users at most."""
        random = Random(seed).random
        self.cases = sorted(sorted(self.cases, key=lambda _: random())[:most])

    def outcome(self, settings: Settings, with_features: bool = True) -> Outcome:
        by_features = self._described if settings.algo == "fm" and with_features else ()
        users = [
            case.user
            for case in self.cases
            if case.user is not None and (self._has_rows(case) or case.user in by_features)
        ]
        if settings.algo in NEIGHBOUR_ALGOS:
            recommender = self._with_neighbours(settings, users)
        else:
            train = self._fold.train if settings.objective == "rating" else self.train
            bare = replace(train, user_features={}, item_features={}, memo=None)
            recommender = Recommender(train if with_features else bare, **settings._asdict())
        chunks = self._runner.map(
            recommender,
            _lists,
            self._policy,
            users,
            task=(f"Scoring {settings.algo}", "user"),
            prepare=partial(recommender.model.expect, users),
        )
        own: dict[int | None, list[int]] = dict(
            zip(users, chain.from_iterable(chunks), strict=True)
        )
        outcome = self._judged([own.get(case.user, self._for_unknown) for case in self.cases])
        if settings.objective == "rating":
            outcome.metrics |= self._rating_errors(recommender)
        return outcome

    def _has_rows(self, case: Case) -> bool:
        return (
            case.user is not None and self._fold.train.interactions.by_user.lengths[case.user] > 0
        )

    @cached_property
    def _for_unknown(self) -> list[int]:
        """Under every model, the list of a user whom the model knows nothing of."""
        if not self.serves_unknown:
            return []
        popular = Recommender(self.train, **self._rules.popularity._asdict())
        return popular.answer(Subject(""), self._policy._replace(fallback=True)).items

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

    def _judged(self, lists: list[list[int]]) -> Outcome:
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
        unknown = len(lists) - sum(map(self._has_rows, self.cases))
        return Outcome(metrics, len(lists), unknown, ndcg, bands)

    def _rating_errors(self, recommender: Recommender) -> dict[str, float]:
        test = self._fold.test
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


def _lists(recommender: Recommender, policy: Policy, users: Sequence[int]) -> list[list[int]]:
    return [recommender.answer(Subject("", user), policy).items for user in users]
