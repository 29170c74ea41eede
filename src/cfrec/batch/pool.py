"""The seam between the runner and the workers, local or on a cluster."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from cfrec.recommender import Recommender

T = TypeVar("T")
# Takes the recommender, what is common to the whole job, and one chunk of members.
ChunkFunction = Callable[[Recommender, Any, Sequence[Any]], T]


class Job(NamedTuple):
    recommender: Recommender
    function: ChunkFunction[Any]
    common: Any

    def run(self, chunk: Sequence[Any]) -> Any:
        return self.function(self.recommender, self.common, chunk)


class Pool(NamedTuple):
    """Workers that hold a job. `submit` starts a chunk, and returns what waits for its result."""

    size: int
    submit: Callable[[Sequence[Any]], Callable[[], Any]]
