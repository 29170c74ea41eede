"""Putting a Dataset together from a Log and the files around it."""

from typing import Literal

from cfrec.data import movielens
from cfrec.data.attributes import Attributes, read_catalog, read_features
from cfrec.data.dataset import Dataset
from cfrec.data.indexing import build_index
from cfrec.data.log import Log
from cfrec.data.options import ReadOptions
from cfrec.data.sources import Located, Source
from cfrec.errors import DataError, listed


def assemble(
    log: Log,
    located: Located | None,
    options: ReadOptions,
    times: bool | Literal["if readable"],
    features: bool,
) -> Dataset:
    require_rows(log)
    heading = log.facts["columns"].get("item", "")
    beside = movielens.side_files(located, heading) if located else {}
    movies = catalog = None
    if "item" in beside and (features or not options.catalog):
        movies = catalog = movielens.read_movies(beside["item"], log.items.spellings, options)
    if options.catalog:
        catalog = _matching(read_catalog(Source(options.catalog), options), log, "item")
    about: dict[str, Attributes] = {}
    if features:
        if movies:
            about["item"] = movielens.movie_features(movies)
        if "user" in beside:
            about["user"] = movielens.read_users(beside["user"], options)
        for kind, path in (("user", options.user_features), ("item", options.item_features)):
            if path:
                about[kind] = _matching(read_features(Source(path), kind, options), log, kind)
    more = [about[kind].ids if kind in about else () for kind in ("user", "item")]
    try:
        interactions = build_index(log, bool(times), *more)
    except DataError as error:
        if times != "if readable":
            raise
        interactions = build_index(log, False, *more)
        if log.times or log.roles.time_problem:
            log.facts["time_problem"] = str(error)
    return Dataset(
        interactions,
        catalog.aligned(interactions.items) if catalog else {},
        about["user"].aligned(interactions.users) if "user" in about else {},
        about["item"].aligned(interactions.items) if "item" in about else {},
        log.facts,
    )


def require_rows(log: Log) -> None:
    if log.bad.skipped and not len(log):
        raise DataError(
            f"Every row of {log.bad.source} is bad; the first is {log.bad.first}. "
            "Check --sep, --layout and the column options."
        )
    if not len(log):
        found = "a header but no rows" if log.facts["header"] else "no interactions"
        raise DataError(f"{log.bad.source} has {found}. Check the export that wrote it.")


def _matching(attributes: Attributes, log: Log, kind: str) -> Attributes:
    rated = (log.users if kind == "user" else log.items).spellings
    if set(attributes.ids).isdisjoint(map(str.strip, rated)):
        raise DataError(
            f"{attributes.source} has none of the data's {kind}s: its ids are "
            f"{listed(attributes.ids, 3) or 'missing'} and the data's are {listed(rated, 3)}. "
            f"Head its id column '{kind}', and spell the ids alike."
        )
    return attributes
