"""Batches and saving, for Python callers. The command line runs the same jobs."""

from collections.abc import Iterable, Iterator, Mapping

from cfrec.batch import jobs as batch_jobs
from cfrec.batch.runner import Runner
from cfrec.data.arrays import as_rows
from cfrec.files import StrPath, check_targets, replacing
from cfrec.filters import NO_FILTERS, Filters
from cfrec.models.base import Demand
from cfrec.permissions import Access
from cfrec.recommender import Recommender
from cfrec.results import Recommendation
from cfrec.store import archive, model_file


def recommend_many(
    recommender: Recommender,
    users: Iterable[object] | None = None,
    n: int = 10,
    *,
    filters: Filters = NO_FILTERS,
    fallback: str | None = None,
    rerank: object = None,
    context: Mapping[str, object] | None = None,
    candidates: int | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Iterator[Recommendation]:
    """Stream the lists of `users`, or of all users. `jobs=None` uses every core if that pays."""
    policy = recommender.sieve.policy(n, filters, fallback)
    policy = recommender.sieve.reranked(policy, rerank, context, candidates)
    everyone = range(len(recommender.names.ids("user")))
    members = everyone if users is None else recommender.members(users, policy.fallback)
    with Runner(jobs, scheduler) as runner:
        for rows, _ in batch_jobs.recommend(recommender, members, policy, as_rows, runner):
            yield from map(Recommendation._make, rows)


def save(
    recommender: Recommender, path: StrPath, *, jobs: int | None = 1, scheduler: str | None = None
) -> None:
    """Find all neighbours, or train, and write the model file whole or not at all.

    It is no more open than the files that the data came from; without any, only to its owner.
    """
    inputs = recommender.data.inputs
    check_targets([path], inputs)
    limits = list(map(Access.of, inputs + recommender.data.forebears)) or [Access()]
    if recommender.data.journal:
        recommender.data.journal()  # which frees the log before the fit takes memory
    with replacing(path, limits) as file, Runner(jobs, scheduler) as runner:
        batch_jobs.fit(recommender, Demand(everything=True), runner)()
        archive.write(file, model_file.pack(recommender))
