"""A job in a form that can travel to a worker that shares no memory with this process."""

from typing import Any, NamedTuple

from cfrec.batch.pool import ChunkFunction, Job
from cfrec.data.dataset import Dataset
from cfrec.recommender import Recommender
from cfrec.settings import Settings
from cfrec.store.archive import Archive


class Order(NamedTuple):
    """The small part of a job. The index and the model's state travel as archives."""

    settings: Settings
    function: ChunkFunction[Any]
    common: Any


def index_of(job: Job) -> Archive:
    return Archive(*job.recommender.data.pack())


def state_of(job: Job) -> Archive:
    return Archive({}, job.recommender.model.state())


def order_of(job: Job) -> Order:
    return Order(job.recommender.settings, job.function, job.common)


def rebuild(index: Archive, state: Archive, order: Order) -> Job:
    recommender = Recommender.restore(Dataset.unpack(*index), order.settings, state.arrays)
    return Job(recommender, order.function, order.common)
