"""The batch jobs, and the chunk functions that workers run for them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from cfrec.batch.runner import Runner
from cfrec.filters import Policy
from cfrec.neighbours.table import NewRows
from cfrec.recommender import Recommender, Subject

T = TypeVar("T")
# Turns a chunk's rows into what travels back from a worker, such as finished text.
Render = Callable[[list[tuple[Any, ...]]], T]
# A known user's index, or anybody else.
Member = int | Subject

_ROWS_A_CHUNK = 20_000


@dataclass
class Summary:
    users: int = 0
    short: int = 0
    empty: int = 0
    fallback_rows: int = 0
    items: set[int] = field(default_factory=set)

    def add(self, other: "Summary") -> None:
        self.users += other.users
        self.short += other.short
        self.empty += other.empty
        self.fallback_rows += other.fallback_rows
        self.items |= other.items


def members_named(recommender: Recommender, names: Sequence[str], fallback: bool) -> list[Member]:
    found = zip(names, recommender.ids("user").find_all(names))
    return [recommender.subject(name, (), fallback) if at is None else at for name, at in found]


def find_neighbours(recommender: Recommender, members: Sequence[int], runner: Runner) -> None:
    """Find and keep these rows of the model's neighbour table."""
    if not members:
        return
    kind = str(recommender.model.kind)
    axis = recommender.model.axis(kind)
    for rows in runner.map(
        recommender,
        _neighbour_rows,
        kind,
        members,
        task=("Finding neighbours", recommender.model.explains_by),
        largest=_largest_chunk(10 * _ROWS_A_CHUNK, axis.table.k),
        prepare=lambda: axis.search.expect(members),
    ):
        axis.table.add(rows)
    if len(members) > 1000:
        axis.release()


def fit(recommender: Recommender, runner: Runner) -> None:
    """Work out everything that a saved model holds."""
    model = recommender.model
    model.expect(())
    if model.kind:
        axis = model.axis(model.kind)
        find_neighbours(recommender, axis.table.missing(range(axis.width)), runner)


def recommend(
    recommender: Recommender,
    members: Sequence[Member],
    policy: Policy,
    render: Render[T],
    runner: Runner,
) -> Iterator[tuple[T, Summary]]:
    users = members if isinstance(members, range) else [m for m in members if isinstance(m, int)]
    liked = (
        [] if users is members else [i for m in members if isinstance(m, Subject) for i in m.liked]
    )
    find_neighbours(recommender, recommender.missing_rows(users, liked), runner)
    yield from runner.map(
        recommender,
        _recommend_chunk,
        (policy, render),
        members,
        task=("Recommending", "user"),
        largest=_largest_chunk(_ROWS_A_CHUNK, min(policy.n, len(recommender.ids("item")))),
        prepare=partial(recommender.model.expect, users),
    )


def similar(
    recommender: Recommender,
    kind: str,
    members: Sequence[int],
    n: int,
    render: Render[T],
    runner: Runner,
) -> Iterator[T]:
    return runner.map(
        recommender,
        _similar_chunk,
        (kind, n, render),
        members,
        task=("Finding neighbours", kind),
        largest=_largest_chunk(_ROWS_A_CHUNK, min(n, len(recommender.ids(kind)))),
        prepare=partial(recommender.model.expect_similar, kind, members, n),
    )


def _largest_chunk(rows: int, rows_each: int) -> int:
    return min(1000, rows // rows_each + 1)


def _neighbour_rows(recommender: Recommender, kind: str, members: Sequence[int]) -> NewRows:
    return recommender.model.axis(kind).compute(members)


def _recommend_chunk(
    recommender: Recommender, common: tuple[Policy, Render[T]], members: Sequence[Member]
) -> tuple[T, Summary]:
    policy, render = common
    users, rows, summary = recommender.ids("user"), [], Summary(len(members))
    for member in members:
        subject = Subject(users[member], member) if isinstance(member, int) else member
        answer = recommender.answer(subject, policy)
        rows += recommender.rows(subject, answer)
        summary.empty += not answer.items
        summary.short += 0 < len(answer.items) < policy.n
        summary.fallback_rows += len(answer.items) - answer.own
        summary.items.update(answer.items)
    return render(rows), summary


def _similar_chunk(
    recommender: Recommender, common: tuple[str, int, Render[T]], members: Sequence[int]
) -> T:
    kind, n, render = common
    name = recommender.item_name if kind == "item" else recommender.ids(kind).__getitem__
    rows: list[tuple[Any, ...]] = []
    for member in members:
        neighbours, similarities = recommender.model.similar(kind, member, n)
        count = len(neighbours)
        titles = recommender.titles(neighbours) if kind == "item" else [None] * count
        names = map(name, neighbours)
        rows += zip([name(member)] * count, range(1, count + 1), names, similarities, titles)
    return render(rows)
