"""Questions as JSON, one a line, each with a line for an answer."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any

from cfrec.answers import Answers
from cfrec.data.arrays import Lists
from cfrec.errors import CfrecError, UsageError, quoted
from cfrec.filters import Filters, Policy
from cfrec.members import Visitor, opinions
from cfrec.models import registry
from cfrec.models.base import Demand
from cfrec.names import as_ids
from cfrec.recommender import Recommender

LONGEST_LINE = 1_000_000  # bytes
LONGEST_LIST = 10_000
_ID_TYPES = {str, int}


def _is_id(value: Any) -> bool:
    return type(value) in _ID_TYPES


def _are_ids(value: Any) -> bool:
    return type(value) is list and _ID_TYPES.issuperset(map(type, value))


def _are_likes(value: Any) -> bool:
    rated = type(value) is dict and {int, float}.issuperset(map(type, value.values()))
    return rated or _are_ids(value)


def _is_context(value: Any) -> bool:
    return type(value) is dict and all(
        type(each) not in (dict, list) or _are_ids(each) for each in value.values()
    )


_ID, _IDS = (_is_id, "a string or a whole number"), (_are_ids, "a list of strings or whole numbers")
_KEYS = {
    "user": _ID,
    "liked": (_are_likes, "a list of items, or an object of items and their ratings"),
    "disliked": _IDS,
    "exclude": _IDS,
    "only": _IDS,
    "genres": _IDS,
    "n": (
        lambda n: type(n) is int and 1 <= n <= LONGEST_LIST,
        f"a whole number from 1 to {LONGEST_LIST}",
    ),
    "similar_to": _ID,
    "context": (_is_context, "an object of strings, numbers, or lists of those"),
}
_AS_KEYS = {"genre": "genres"} | {key: key for key in _KEYS}  # by option
# Spells the options in a message as the process takes them, but for those that are given.
Speller = Callable[[str, Mapping[str, str]], str]


def lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only enough to tell that."""
    while line := stream.readline(LONGEST_LINE + 1):
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith(b"\n"):
            rest = stream.readline(LONGEST_LINE + 1)
        yield line


class Responder:
    """A query's filters narrow those of `policy`."""

    def __init__(self, recommender: Recommender, policy: Policy, spell: Speller) -> None:
        self.recommender, self.policy, self._spell = recommender, policy, spell
        # Once for all, as a fit for each query would write the cache each time.
        users, items = (range(len(recommender.names.ids(kind))) for kind in ("user", "item"))
        recommender.fit(Demand(liked=items))
        recommender.model.expect(Demand(users))  # no one query is worth the quicker engine

    def respond(self, line: bytes) -> bytes:
        try:
            answer = self._answer(_parsed(line))
        except CfrecError as error:
            answer = {"error": self._spell(error.text, _AS_KEYS)}
        return json.dumps(answer).encode() + b"\n"

    def _answer(self, query: dict[str, Any]) -> dict[str, Any]:
        recommender, policy, notes = self.recommender, self.policy, list[str]()
        filters = Filters(query.get("exclude", ()), query.get("only"), (), query.get("genres", ()))
        permitted = recommender.sieve.permitted(filters, policy.permitted)
        policy = policy._replace(n=query.get("n", policy.n), permitted=permitted)
        if "similar_to" in query:
            recommender = recommender.comparer
            answers = self._similar(query["similar_to"], policy._replace(rerank=None), notes)
        else:
            if rerank := policy.rerank:
                rerank = rerank.given(query.get("context", {}), None, policy.fallback, notes.append)
                policy = policy._replace(rerank=rerank.complete())
            elif query.get("context"):
                raise UsageError("context is for a click model, and this process has none.")
            today = opinions(query.get("liked", ()), query.get("disliked", ()))
            member = recommender.member(query.get("user"), today, policy.fallback, notes.append)
            answers = recommender.answer([member], policy)
        ((listed, scores),), (own,), names = answers.lists, answers.own, recommender.names
        sources = [recommender.settings.algo] * own + [registry.POPULAR.algo] * (len(listed) - own)
        items: list[dict[str, Any]] = [
            {"item": item, "score": float(f"{score:.12g}"), "source": source}
            for item, score, source in zip(names.of("item", listed), scores, sources)
        ]
        for row, item in zip(items, listed if names.has_titles else ()):
            row["title"] = names.title(item)
        if notes:
            return {"items": items, "note": self._spell(" ".join(notes), _AS_KEYS)}
        return {"items": items}

    def _similar(self, name: object, policy: Policy, notes: list[str]) -> Answers:
        recommender = self.recommender
        found = recommender.known_items(as_ids([name]), policy.fallback, notes.append)
        items = [item for item in found if item is not None]
        lists = (
            recommender.comparer.similar("item", items, policy) if items else Lists.of([((), ())])
        )
        others = policy._replace(include_seen=False, hidden={})
        return recommender.lister.filled(lists, [Visitor(seen=items)], others)


def _parsed(line: bytes) -> dict[str, Any]:
    """Without the keys whose value is null."""
    if len(line) > LONGEST_LINE:
        raise UsageError(f"The line has over {LONGEST_LINE:,} bytes, which is the limit.")
    try:
        query = json.loads(line.decode().removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The line is not JSON in UTF-8: {error}.") from None
    if not isinstance(query, dict):
        raise UsageError('A query must be an object, such as {"user": "7", "n": 5}.')
    for key, value in query.items():
        if key not in _KEYS:
            raise UsageError(f"Unknown key {quoted(key)}. The keys are {', '.join(_KEYS)}.")
        fits, wanted = _KEYS[key]
        if value is not None and not fits(value):
            raise UsageError(f"{key} must be {wanted}.")
    query = {key: value for key, value in query.items() if value is not None}
    is_personal = "user" in query or any(map(query.get, ("liked", "disliked", "context")))
    if "similar_to" in query and is_personal:
        raise UsageError(
            "similar_to is the same for everyone: leave out user, liked, disliked and context."
        )
    return query
