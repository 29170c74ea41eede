"""Bringing a model of an earlier format up to this one, a format a step."""

from array import array
from math import inf
from typing import Any

from cfrec import progress
from cfrec.data.arrays import Arrays, Rows
from cfrec.data.dataset import Columns, Dataset
from cfrec.data.interactions import Interactions
from cfrec.store.archive import VERSION, Archive


def migrated(saved: Archive, name: str) -> Archive:
    for step in range(saved.facts["format"], VERSION):
        saved = _STEPS[step](saved, name)
    return saved


def _from_format_1(saved: Archive, name: str) -> Archive:
    """There, any user could be a peer, and a dislike was a link. Such a fit is set aside."""
    settings, data = saved.facts["settings"], saved.facts["interactions"]
    reading = saved.facts["reading"]
    reading |= {"repeats": "latest", "numbered_users": reading["layout"] == "baskets" or None}
    kept_dislikes = settings["min_rating"] is None or settings["min_rating"] < 0
    linked_dislikes = data["has_negatives"] and kept_dislikes and settings["objective"] != "rating"
    if not (linked_dislikes or settings["algo"] == "usercf"):
        return saved
    progress.note(f"{name} was saved under older scoring rules. Fit it again to make it quick.")
    facts = saved.facts | {"interactions": data | {"rating_problem": None}}
    return Archive(facts, {n: a for n, a in saved.arrays.items() if not n.startswith("model.")})


def journal_of_format_1(data: Dataset) -> Arrays:
    """Its index is taken for its rows, and what that cannot tell is listed."""
    from cfrec.reading import journal
    from cfrec.reading.attributes import Attributes
    from cfrec.reading.vocabulary import names_amounts

    index, reading = data.interactions, data.reading
    columns = reading["columns"]
    rows, ratings, times = _with_low_rows(index)
    gaps = ["its files, so one that is given again counts again"]
    if ratings and "time" in columns and (index.below_min or not times):
        gaps.append("the times of ratings, so a new rating replaces an old one even if it is older")
        times = times or array("d", [-inf]) * len(ratings)
    if index.times:
        gaps.append("the earlier rows of repeated pairs, which a split by time would use")
    if ratings and names_amounts(columns.get("rating", "")):
        gaps.append("the amounts of repeated rows, so the latest counts and not their sum")
    if index.below_min:
        gaps.append("the ratings under the minimum")
    if data.catalog:
        gaps.append("the titles of items that had no rows, unless the catalogue is given again")

    def table(ids: list[str], cells: Columns) -> Attributes:
        return Attributes("", ids, {name: list(texts) for name, texts in cells.items()})

    tables = {
        name: table(list(ids), cells)
        for name, ids, cells in (
            ("item_facts", index.items, data.item_features),
            ("movies", index.items, data.catalog),
            ("user_facts", index.users, data.user_features),
        )
        if cells
    }
    options = {"layout": reading["layout"], "repeats": "latest"}
    options["skip_bad_lines"] = bool(reading["skipped"])
    if reading["layout"] == "rows":
        options |= {f"{role}_col": name for role, name in columns.items()}
        options.setdefault("rating_col", "none")
    whole = Interactions(index.users, index.items, rows, ratings, times)
    return journal.of_index(whole, options, tables, gaps)


def _with_low_rows(index: Interactions) -> tuple[Rows, Any, Any]:
    """A row under the minimum gets some such rating, and a time before all others."""
    below = index.below_min
    if below is None:
        return index.by_user, index.ratings, index.times

    def joined(values: Any, low: float) -> Any:
        whole = array("d")
        for user, own in enumerate(below if values is not None else ()):
            whole.extend([*values[index.by_user.span(user)], *[low] * len(own)])
        return whole or None

    rows = Rows.of(map(index.seen, range(len(index.users))))
    low = min(-1.0, (index.min_rating or 0) - 1) if index.has_negatives else 0.0
    times = joined(index.times, -inf)
    if times and index.newest is not None and max(times) < index.newest:  # ages count from it
        times[times.index(-inf)] = index.newest
    return rows, joined(index.ratings, low), times


_STEPS = {1: _from_format_1}
