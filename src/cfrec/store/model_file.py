"""A recommender as an archive."""

import os

from cfrec import __version__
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
    return Recommender.restore(data, Settings(**facts["settings"]), within("model", arrays))
