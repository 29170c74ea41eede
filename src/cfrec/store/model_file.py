"""A recommender as an archive."""

import os

from cfrec import __version__, progress
from cfrec.data.arrays import under, within
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError
from cfrec.files import StrPath
from cfrec.recommender import Recommender
from cfrec.settings import Settings
from cfrec.store import archive
from cfrec.store.archive import Archive


def pack(recommender: Recommender) -> Archive:
    facts, arrays = recommender.data.pack()
    facts |= {"kind": "model", "cfrec": __version__, "settings": recommender.settings._asdict()}
    return Archive(facts, {**arrays, **under("model", recommender.model.state())})


def open_model(path: StrPath, lazy: bool = True) -> Recommender:
    """Open a saved model. Without `lazy` all of it is verified now, which suits a batch."""
    name = os.fspath(path)
    facts, arrays = archive.read(name, lazy)
    if facts.get("kind") != "model":
        raise DataError(f"{name} is a cache entry, not a model. Make a model with cfrec fit.")
    data = Dataset.unpack(facts, arrays)
    data.inputs = (name,)
    settings, state = Settings(**facts["settings"]), within("model", arrays)
    if facts["format"] == 1 and _follows_old_rules(data, settings):
        progress.note(f"{name} was saved under older scoring rules. Fit it again to make it quick.")
        data.interactions.rating_problem, state = None, {}
    return Recommender.restore(data, settings, state)


def _follows_old_rules(data: Dataset, settings: Settings) -> bool:
    """In format 1, any user could be a peer, and a dislike was a link."""
    least = settings.least_liked
    dislikes = (
        data.interactions.has_negatives and least is not None and least != settings.min_rating
    )
    return dislikes or settings.algo == "usercf"
