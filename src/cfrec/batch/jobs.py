"""The batch jobs, and the chunk functions that workers run for them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, count
from typing import Any, TypeVar

from cfrec.answers import Answers
from cfrec.batch.runner import Runner
from cfrec.data.arrays import Column, zeros
from cfrec.filters import Policy
from cfrec.jit import choice
from cfrec.members import Member, demand_of
from cfrec.models.base import Demand, Work
from cfrec.recommender import Recommender

T = TypeVar("T")
# Turns a chunk's columns into what travels back from a worker, such as finished text.
Render = Callable[[list[Column]], T]


class Summary:
    def __init__(self) -> None:
        self.users = self.short = self.empty = self.fallback_rows = 0
        self._items: set[int] = set()
        self._tallies = zeros("Q", 0)  # by item, in place of the set, which would hold threads up

    def add(self, answers: Answers, n: int, items: int) -> None:
        listed = answers.lists.indexes
        empty = listed.lengths.count(0)
        self.users += len(listed)
        self.empty += empty
        self.short += len(listed) - listed.lengths.count(n) - empty
        self.fallback_rows += len(listed.values) - sum(answers.own)
        if choice.compiles(len(listed.values) * 50e-9):
            from cfrec.data.bulk import tally

            self._tallies += zeros("Q", items - len(self._tallies))
            tally(self._tallies, listed.values)
        else:
            self._items.update(listed.values)

    def items(self) -> int:
        """How many have been listed."""
        return len(self._items.union(compress(count(), self._tallies)))


def fit(recommender: Recommender, demand: Demand, runner: Runner) -> Callable[[], bool]:
    """Fit on the runner's workers. Returns what prepares the model for them."""

    def spread(work: Work) -> Iterator[Any]:
        return runner.map(recommender, work._replace(function=partial(_of_model, work.function)))

    recommender.fit(demand, spread)
    return partial(recommender.model.expect, demand)


def recommend(
    recommender: Recommender,
    members: Sequence[Member],
    policy: Policy,
    render: Render[Any] | None,
    runner: Runner,
    again: bool = False,
) -> Iterator[tuple[Any, Answers]]:
    prepare = fit(recommender, demand_of(members)._replace(again=again), runner)
    function, each = (
        partial(_lists, policy, render),
        min(policy.n, len(recommender.names.ids("item"))),
    )
    return runner.map(recommender, Work(function, members, "Recommending", "user", each, prepare))


def similar(
    recommender: Recommender,
    kind: str,
    members: Sequence[int],
    policy: Policy,
    render: Render[T],
    runner: Runner,
) -> Iterator[T]:
    comparer, n = recommender.comparer, policy.n
    prepare = fit(comparer, Demand(similar=(kind, members, n)), runner)
    function, each = (
        partial(_neighbours, kind, policy, render),
        min(n, len(comparer.names.ids(kind))),
    )
    return runner.map(comparer, Work(function, members, "Finding neighbours", kind, each, prepare))


def _of_model(function: Callable[..., T], recommender: Recommender, chunk: Sequence[Any]) -> T:
    return function(recommender.model, chunk)


def _lists(
    policy: Policy, render: Render[T] | None, recommender: Recommender, members: Sequence[Member]
) -> tuple[T | None, Answers]:
    answers = recommender.answer(members, policy)
    return render(recommender.columns(members, answers)) if render else None, answers


def _neighbours(
    kind: str, policy: Policy, render: Render[T], recommender: Recommender, members: Sequence[int]
) -> T:
    lists = recommender.similar(kind, members, policy)
    return render(recommender.similar_columns(kind, members, lists))
