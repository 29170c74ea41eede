"""From a model's rankings to lists: dislikes, reranking, the cap on genres, and the fallback."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cfrec.data.arrays import Lists, Row, Rows
from cfrec.filters import Policy
from cfrec.members import Member, Visitor, barred, demand_of, of_member, of_users
from cfrec.models import registry
from cfrec.models.base import Compares, Model, Queries

if TYPE_CHECKING:
    from cfrec.dislikes import Dislikes

T = TypeVar("T")
# The best `policy.n` for each of some members, among the items that the policy permits.
Ranker = Callable[[Sequence[T], Policy], Lists]
_CAPPED_DEPTH = 4  # times n: how far down a ranking a cap looks at one go


class Answers(NamedTuple):
    lists: Lists
    own: Sequence[int]  # how many of each list come from the model, and not from the fallback


class Lister:
    def __init__(self, model: Model[Any]) -> None:
        self._model, self._data = model, model.interactions

    def answer(self, members: Sequence[Member], policy: Policy) -> Answers:
        """The lists of a block of members, for whom the model has been fitted."""
        policy = policy._replace(n=min(policy.n, len(self._data.items)))
        own = policy._replace(include_seen=policy.include_seen or self._model.settings.lists_seen)
        return self.filled(_cut(self._ranked, members, own), members, policy)

    def similar_items(self, items: Sequence[int], policy: Policy) -> Lists:
        model = self._model
        assert isinstance(model, Compares)

        def ranked(some: Sequence[int], cut: Policy) -> Lists:
            if cut.permitted is None:
                return model.similar("item", some, cut.n)
            return model.similar_among(some, cut.n, cut.permitted)

        return _cut(ranked, items, policy._replace(n=min(policy.n, len(self._data.items))))

    def filled(self, lists: Lists, members: Sequence[Member], policy: Policy) -> Answers:
        """With the fallback, if the policy has one."""
        own, n = lists.indexes.lengths, policy.n
        if not policy.fallback or min(own) >= n:
            return Answers(lists, own)
        rows = list(lists)

        def ranked(fallback: Model[Any], places: Sequence[int], cut: Policy) -> Lists:
            blocked = Rows.of(
                [*barred(self._data, members[at], cut), *rows[at][0]] for at in places
            )
            strangers = Queries(None, Rows.of([()] * len(places)), blocked, cut.permitted)
            return self._top(fallback, strangers, [members[at] for at in places], cut.n)

        for fallback in self._fallbacks:
            short = [at for at, (items, _) in enumerate(rows) if len(items) < n]
            more = _cut(
                partial(ranked, fallback),
                short,
                policy,
                lambda at: rows[at][0],
                members.__getitem__,
            )
            for at, (items, scores) in zip(short, more):
                rows[at] = [*rows[at][0], *items][:n], [*rows[at][1], *scores][:n]
        return Answers(Lists.of(rows), own)

    @cached_property
    def dislikes(self) -> "Dislikes":
        from cfrec.dislikes import Dislikes

        return Dislikes(self._data)

    def _ranked(self, members: Sequence[Member], policy: Policy) -> Lists:
        model, users = self._model, demand_of(members).users
        lists = model.top(of_users(self._data, users, policy), policy.n) if users else Lists.of(())
        if len(users) == len(members):
            return lists
        known = iter(lists)

        def row(member: Member) -> Row:
            if isinstance(member, int):
                return next(known)
            if not member.asks_model:
                return (), ()
            (own,) = self._top(model, of_member(self._data, member, policy), [member], policy.n)
            return own

        return Lists.of(map(row, members))

    def _top(self, model: Model[Any], queries: Queries, members: Sequence[Member], n: int) -> Lists:
        """After what the members' dislikes take away."""
        disliked = [member.disliked if isinstance(member, Visitor) else () for member in members]
        if not any(disliked):
            return model.top(queries, n)
        from cfrec.dislikes import lowered

        losses = list(map(self.dislikes.losses, disliked))
        rows = model.top(queries, n + max(map(len, losses)))
        return Lists.of(lowered(row, own, n) for row, own in zip(rows, losses))

    @cached_property
    def _fallbacks(self) -> list[Model[Any]]:
        """Popularity; and where that looks only at recent rows, all-time popularity after it."""
        liked, settings = (
            self._model.data.with_min_rating(0).replace(memo=None),
            self._model.settings,
        )
        recent = registry.POPULAR.replace(half_life=settings.half_life, window=settings.window)
        popular = registry.model_class(recent.algo)
        return [popular.fitted(liked, each) for each in dict.fromkeys((recent, registry.POPULAR))]


def _reranked(
    ranked: Ranker[T], who: Callable[[T], Member], members: Sequence[T], policy: Policy
) -> Lists:
    assert policy.rerank
    candidates = ranked(members, policy._replace(n=max(policy.n, policy.rerank.depth)))
    return policy.rerank(list(map(who, members)), candidates, policy.n)


def _cut(
    ranked: Ranker[T],
    members: Sequence[T],
    policy: Policy,
    before: Callable[[T], Sequence[int]] = lambda member: (),
    who: Callable[[Any], Member] = lambda member: member,
) -> Lists:
    """Each member's ranking under the cap, which also counts the items that are listed `before`."""
    depth = policy.n * _CAPPED_DEPTH
    if policy.rerank:
        ranked, depth = partial(_reranked, ranked, who), max(policy.n, policy.rerank.depth)
    if (cap := policy.cap) is None:
        return ranked(members, policy)
    deep = policy._replace(n=depth)

    def again(member: T, permitted: bytes) -> Row:
        (row,) = ranked([member], deep._replace(permitted=permitted))
        return row

    return Lists.of(
        cap.walk(row, deep.n, partial(again, member), policy.permitted, before(member), policy.n)
        for member, row in zip(members, ranked(members, deep))
    )
