"""A job in a form that can travel to a worker that shares no memory with this process."""

from typing import Any

from cfrec.batch.pool import Job
from cfrec.data.dataset import Dataset
from cfrec.jit import choice
from cfrec.recommender import Recommender
from cfrec.store.archive import Archive


def index_of(job: Job) -> Archive:
    return Archive(*job.recommender.data.pack(journal=False))


def state_of(job: Job) -> Archive:
    return Archive({}, job.recommender.model.state)


def order_of(job: Job) -> tuple[Any, ...]:
    """The small part of a job, which is pickled."""
    return job.recommender.settings, job.function, choice.asked_for()


def rebuild(index: Archive, state: Archive, order: tuple[Any, ...]) -> Job:
    settings, function, engine = order
    choice.set_engine(engine)
    return Job(Recommender(Dataset.unpack(*index), settings).with_state(state.arrays), function)
