"""The rows that answers are made of. Their fields are the columns of the command line."""

from typing import NamedTuple


class Recommendation(NamedTuple):
    user: str
    rank: int
    item: str
    score: float
    source: str
    title: str | None


class Match(NamedTuple):
    item: str
    users: int
    title: str | None
