"""Reading the tables about users and items that go with a log."""

from collections.abc import Mapping, Sequence

from cfrec.reading import movielens
from cfrec.reading.attributes import Attributes, read_catalog, read_features, stacked
from cfrec.reading.log import Log
from cfrec.reading.options import ReadOptions
from cfrec.reading.sources import Located, Source


def read_side_tables(
    log: Log,
    located: Sequence[Located],
    options: ReadOptions,
    features: bool,
    earlier: Mapping[str, Attributes] = {},
) -> dict[str, Attributes]:
    """By option name, and MovieLens's as "movies", "item_facts" and "user_facts".

    An option's table replaces an `earlier` one, and MovieLens's add to theirs.
    """
    own, tables = options.with_headings(log.facts), dict(earlier)
    beside = movielens.side_files(located, own.item_col or "")

    def add(name: str, new: list[Attributes]) -> None:
        whole = stacked([tables[name], *new] if name in tables else new)
        rows = dict(zip(whole.ids, range(len(whole.ids))))  # an id's last row counts
        columns = {head: [cells[r] for r in rows.values()] for head, cells in whole.columns.items()}
        tables[name] = Attributes(whole.source, list(rows), columns)

    if beside["item"] and (features or not (options.catalog or "catalog" in tables)):
        add("movies", [movielens.read_movies(s, log.items.spellings, own) for s in beside["item"]])
        if features:
            tables["item_facts"] = movielens.movie_features(tables["movies"])
    if options.catalog:
        tables["catalog"] = read_catalog(Source(options.catalog), own, log.items.spellings)
    if features and beside["user"]:
        add("user_facts", [movielens.read_users(s, own) for s in beside["user"]])
    for column in (log.users, log.items) if features else ():
        if path := getattr(options, name := f"{column.role}_features"):
            tables[name] = read_features(Source(path), column.role, own, column.spellings)
    return dict(sorted(tables.items()))
