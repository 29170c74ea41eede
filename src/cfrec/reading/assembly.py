"""Putting a Dataset together from a Log and the files around it."""

from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Literal

from cfrec.data.arrays import Texts
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, listed, named
from cfrec.reading import folding, vocabulary
from cfrec.reading.contents import MARKERS
from cfrec.reading.indexing import build_index
from cfrec.reading.log import IdColumn, Log, all_left_out
from cfrec.reading.misspellings import doubts
from cfrec.reading.options import ReadOptions

if TYPE_CHECKING:
    from cfrec.reading.attributes import Attributes


def assemble(
    log: Log,
    tables: Mapping[str, "Attributes"],
    options: ReadOptions,
    times: bool | Literal["if readable"],
) -> Dataset:
    _require_rows(log)
    if log.ratings and not options.event_col and _are_zeros_and_ones(log.ratings.values):
        log.facts["notes"].append(
            "The ratings are only 0 and 1. If 0 means no, use "
            f"{named('min_rating', 1)}; without it, a 0 links its user and item too."
        )
    heading = log.facts["columns"].get("rating", "")
    are_amounts = options.event_col or vocabulary.names_amounts(heading)
    log.facts["repeats"] = options.repeats or ("sum" if are_amounts else "latest")
    for column in (log.users, log.items):
        if options.fold_ids:
            folding.fold(column)
        else:
            log.facts["notes"] += folding.notes(column)
    catalog = tables.get("movies")
    if "catalog" in tables:
        catalog = _matching(tables["catalog"], "item", log, options)
    about: dict[str, Attributes] = {}
    for kind in ("user", "item"):
        if table := tables.get(f"{kind}_features"):
            about[kind] = _matching(table, kind, log, options)
        elif table := tables.get(f"{kind}_facts"):
            about[kind] = table
    more = [about[kind].ids if kind in about else () for kind in ("user", "item")]
    row_times = _row_times(log, needed=times != "if readable") if times else None
    titles = _commonest_titles(log.items, log.titles) if log.titles else None
    interactions = build_index(log, row_times, bool(times), *more)
    if options.fold_ids:
        interactions.users.fold()
        interactions.items.fold()
    data = Dataset(
        interactions,
        catalog.aligned(interactions.items) if catalog else {},
        about["user"].aligned(interactions.users) if "user" in about else {},
        about["item"].aligned(interactions.items) if "item" in about else {},
        log.facts,
    )
    if titles:
        given = data.catalog.pop("title", None) or repeat("")
        cells = (title or titles.get(item, "") for item, title in zip(interactions.items, given))
        data.catalog = {"title": Texts.of(cells), **data.catalog}
    return data


def _commonest_titles(items: IdColumn, titles: IdColumn) -> dict[str, str]:
    """Of equals the first by code point wins, so the order of the rows plays no part."""
    names, spellings = (list(map(str.strip, column.spellings)) for column in (items, titles))
    rows: Counter[tuple[str, str]] = Counter()
    for (item, title), count in Counter(zip(items.codes, titles.codes)).items():
        if spellings[title] not in MARKERS:
            rows[names[item], spellings[title]] += count
    return dict(sorted(sorted(rows, reverse=True), key=rows.__getitem__))


def _require_rows(log: Log) -> None:
    if log.facts.get("left_out") and not len(log):
        raise all_left_out(log.bad.source)
    if log.bad.skipped and not len(log):
        message = f"Every row of {log.bad.source} is bad; the first is {log.bad.first}."
        raise DataError(f"{message} {log.bad.first_advice}".strip())
    if not len(log):
        found = "a header but no rows" if log.facts["header"] else "no interactions"
        raise DataError(f"{log.bad.source} has {found}. Check the export that wrote it.")


def _are_zeros_and_ones(ratings: Sequence[float]) -> bool:
    return {0, 1}.issuperset(ratings[:1000]) and set(ratings) == {0, 1}


def _row_times(log: Log, needed: bool) -> "array[float] | None":
    problem = log.roles.time_problem
    if log.times:
        try:
            log.times.refuse_far_future(times := log.times.all())
            return times
        except DataError as error:
            problem = error.text
    if needed:
        absent = f"This needs times, and {log.bad.source} has no time column that cfrec knows."
        raise DataError(problem or f"{absent} Name it with {named('time_col')}.")
    if problem:
        log.facts["time_problem"] = problem
    return None


def _matching(attributes: "Attributes", kind: str, log: Log, options: ReadOptions) -> "Attributes":
    column = log.users if kind == "user" else log.items
    if options.fold_ids:
        attributes = attributes._replace(ids=folding.respelled(attributes.ids, column))
    rated = set(map(str.strip, column.spellings))
    found = doubts(attributes.source, kind, attributes.ids, rated.intersection, min(rated))
    log.facts["notes"] += found
    if rated.isdisjoint(attributes.ids):
        raise DataError(
            f"{attributes.source} has none of the data's {kind}s: its ids are "
            f"{listed(attributes.ids, 3) or 'missing'} and the data's are "
            f"{listed(column.spellings, 3)}. "
            + (found[0] if found else f"Head its id column '{kind}', and spell the ids alike.")
        )
    return attributes
