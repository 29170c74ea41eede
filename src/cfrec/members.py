"""Whom a list is for: a user as the data has them, or someone who comes with items."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from typing import NamedTuple, SupportsFloat

from cfrec.data.arrays import MAX_MAGNITUDE, Rows
from cfrec.data.interactions import Interactions
from cfrec.errors import UsageError
from cfrec.filters import Policy
from cfrec.models.base import Demand, Queries
from cfrec.names import Names, as_ids

DISLIKE = -1.0
Opinions = list[tuple[str, float | None]]  # items with their ratings; None is a plain like


class Visitor(NamedTuple):
    """Someone whose history is not the data's: a stranger, or a `user` with today's items."""

    name: str = "visitor"
    liked: Sequence[int] = ()  # today's, and then the rest of the user's
    ratings: Sequence[float] = ()  # of today's
    disliked: Sequence[int] = ()
    seen: Sequence[int] = ()  # neither liked nor disliked
    user: int | None = None
    asks_model: bool = False  # else only the fallback serves them
    today: Sequence[int] = ()  # the liked ones in the order given, with any repeats


Member = int | Visitor


def opinions(liked: Iterable[object], disliked: Iterable[object] = ()) -> Opinions:
    items = as_ids(liked)
    ratings = map(_as_rating, liked.values()) if isinstance(liked, Mapping) else [None] * len(items)
    return [*zip(items, ratings), *((item, DISLIKE) for item in as_ids(disliked))]


def visitor(
    data: Interactions,
    name: str,
    user: int | None,
    rated: Sequence[tuple[int, float | None]],
    least: float,
) -> Visitor:
    """A dislike outweighs a like of the same item, and a rating a plain like."""
    today: dict[int, float | None] = {}
    for item, rating in rated:
        if (earlier := today.get(item)) is None or (earlier >= 0 and rating is not None):
            today[item] = rating
    given = {item: rating for item, rating in today.items() if rating is not None}
    liked = sorted(item for item in today if given.get(item, least) >= least)
    disliked = sorted(item for item, rating in given.items() if rating < 0)
    seen = [item for item, rating in given.items() if 0 <= rating < least]
    own: dict[int, float] = {}
    if user is not None:
        items, span = data.by_user[user], data.by_user.span(user)
        own = dict(zip(items, data.ratings[span] if data.ratings else [1.0] * len(items)))
        seen += data.below_min[user] if data.below_min else ()
    known = own | {item: given[item] for item in liked if item in given}
    usual = fsum(known.values()) / len(known) if any(known.values()) else 1.0
    ratings = [known.get(item, usual) for item in liked]
    in_order = [item for item, _ in rated if given.get(item, least) >= least]
    liked += [item for item in own if item not in today]
    return Visitor(name, liked, ratings, disliked, seen, user, True, in_order)


def demand_of(members: Sequence[Member]) -> Demand:
    if isinstance(members, range):
        return Demand(members)
    liked = [item for member in members if isinstance(member, Visitor) for item in member.liked]
    return Demand([member for member in members if isinstance(member, int)], liked)


def names_of(names: Names, members: Sequence[Member]) -> list[str]:
    users = names.ids("user")
    return [users[member] if isinstance(member, int) else member.name for member in members]


def of_users(data: Interactions, users: Sequence[int], policy: Policy | None = None) -> Queries:
    items = blocked = data.by_user.take(users)
    if policy and (policy.hidden or policy.include_seen or data.below_min):
        blocked = Rows.of(barred(data, user, policy) for user in users)
    return Queries(users, items, blocked, policy.permitted if policy else None)


def of_member(data: Interactions, member: Member, policy: Policy | None = None) -> Queries:
    if isinstance(member, int):
        return of_users(data, [member], policy)
    items, user = Rows.of([member.liked]), member.user
    blocked = Rows.of([barred(data, member, policy)]) if policy else items
    permitted = policy.permitted if policy else None
    if user is not None and not member.ratings and len(member.liked) == len(data.by_user[user]):
        return Queries([user], items, blocked, permitted)  # today changes none of their likes
    return Queries(None, items, blocked, permitted, member.ratings, user, member.today)


def barred(data: Interactions, member: Member, policy: Policy) -> Sequence[int]:
    """The items that this member's list must not hold."""
    if isinstance(member, int):
        seen, hidden = data.seen(member), policy.hidden.get(member, ())
    else:
        pairs = policy.hidden.get(member.name if member.user is None else member.user, ())
        seen, hidden = [*member.liked, *member.seen], [*pairs, *member.disliked]
    return hidden if policy.include_seen else [*seen, *hidden] if hidden else seen


def _as_rating(value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, SupportsFloat) or not abs(value) <= MAX_MAGNITUDE:  # type: ignore[arg-type]
        raise UsageError(f"A rating must be a number within ±{MAX_MAGNITUDE:g}, not {value!r:.60}.")
    return float(value)
