"""A recommender as an archive."""

import os
from contextlib import suppress
from typing import Any

from cfrec.data.arrays import under, within
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, UsageError, either, named
from cfrec.files import StrPath
from cfrec.models.registry import make_settings
from cfrec.recommender import Recommender
from cfrec.store import archive
from cfrec.store.archive import Archive
from cfrec.version import __version__

_UNSAID: dict[str, Any] = {"notes": [], "first_skipped": None}


def pack(recommender: Recommender) -> Archive:
    facts, arrays = recommender.data.pack()
    # What was said of the lines when they were read may quote them.
    facts["reading"] = dict(sorted((facts["reading"] | _UNSAID).items()))
    settings = {"algo": recommender.settings.algo, **recommender.settings.values()}
    facts |= {"kind": "model", "cfrec": __version__, "settings": settings}
    return Archive(facts, {**arrays, **under("model", recommender.model.state)})


def is_model(path: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.isfile(path) and archive.facts_of(path).get("kind") == "model"
    return False


def open_model(path: StrPath, lazy: bool = True) -> Recommender:
    """Open a saved model. Without `lazy` all of it is verified now, which suits a batch."""
    name = os.fspath(path)
    saved = archive.read(name, lazy)
    if saved.facts.get("kind") == "clicks":
        raise DataError(
            f"{name} is a click model, which orders a recommender's lists and makes none. "
            f"Give it as {named('rerank')}{either('', ', opened with open_clicks()')}."
        )
    if saved.facts.get("kind") != "model":
        raise DataError(f"{name} is a cache entry, not a model. Make a model with cfrec fit.")
    facts, arrays = saved
    if facts["format"] < archive.VERSION:
        from cfrec.store import migrations

        facts, arrays = migrations.migrated(saved, name)
    try:
        settings = make_settings(**facts["settings"])
    except UsageError as error:
        raise DataError(
            f"{name} was saved by cfrec {facts['cfrec']} with a model or an option that this one "
            f"({__version__}) lacks. Upgrade cfrec, or fit the model again."
        ) from error
    data = Dataset.unpack(facts, arrays)
    data.inputs = (name,)
    if saved.facts["format"] == 1:
        data.journal = lambda: migrations.journal_of_format_1(data)
    return Recommender(data, settings).with_state(within("model", arrays))
