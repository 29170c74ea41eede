"""The pairs that ratings are predicted for."""

from collections.abc import Iterable
from typing import NamedTuple

from cfrec import progress
from cfrec.errors import named, quoted
from cfrec.names import Names, as_ids


class Prediction(NamedTuple):
    user: str
    item: str
    prediction: float
    title: str | None


def found_pairs(
    names: Names, pairs: Iterable[tuple[object, object]], fallback: bool
) -> tuple[list[list[str]], list[list[int]]]:
    """The columns of ids, and of indexes. With a fallback, an unknown id has the index -1."""
    advice = f" To predict as for an average one, use {named('fallback', 'average')}."
    indexes, ids = [], []
    for kind, given in zip(("user", "item"), map(as_ids, zip(*pairs))):
        found = names.find(kind, given) if fallback else names.require(kind, given, advice)
        if set(found) == {None}:
            progress.warn(f"None of the pairs' {kind}s is known; the first is {quoted(given[0])}.")
        indexes.append([-1 if at is None else at for at in found])
        known = names.ids(kind)
        ids.append([name if at is None else known[at] for name, at in zip(given, found)])
    return ids, indexes
