"""The seam between the runner and the workers, local or on a cluster."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cfrec.recommender import Recommender


class Job(NamedTuple):
    recommender: Recommender
    function: Callable[[Recommender, Sequence[Any]], Any]

    def run(self, chunk: Sequence[Any]) -> Any:
        return self.function(self.recommender, chunk)


class Pool(NamedTuple):
    """Workers that hold a job. `submit` starts a chunk, and returns what waits for its result."""

    size: int
    submit: Callable[[Sequence[Any]], Callable[[], Any]]
