"""The seam between the runner and the workers, local or on a cluster."""

from collections.abc import Callable, Sequence
from typing import Any

from cfrec.recommender import Recommender


class Job:
    def __init__(
        self, recommender: Recommender, function: Callable[[Recommender, Sequence[Any]], Any]
    ) -> None:
        self.recommender, self.function = recommender, function

    def run(self, chunk: Sequence[Any]) -> Any:
        return self.function(self.recommender, chunk)


class Pool:
    """Workers that hold a job. `submit` starts a chunk, and returns what waits for its result."""

    def __init__(self, size: int, submit: Callable[[Sequence[Any]], Callable[[], Any]]) -> None:
        self.size, self.submit = size, submit
