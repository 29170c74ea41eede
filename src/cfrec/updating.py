"""A model and new files as the model of them all."""

import os
from collections.abc import Iterable
from typing import Any, Literal

from cfrec import progress
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, UsageError, counted, named, quoted
from cfrec.files import StrPath
from cfrec.loading import gc_paused, inputs_of, note_what_was_left_out
from cfrec.names import as_ids
from cfrec.reading import journal
from cfrec.reading.forgetting import forget
from cfrec.reading.joining import read_files
from cfrec.reading.log import Log
from cfrec.reading.options import ReadOptions
from cfrec.reading.rules import comparison, weights_of
from cfrec.reading.side_tables import read_side_tables
from cfrec.reading.sources import Source, locate_all, named_together
from cfrec.recommender import Recommender
from cfrec.store.model_file import is_model, open_model


def update(
    model: Recommender | StrPath,
    data: StrPath | Iterable[StrPath] = (),
    *,
    forget_users: Iterable[object] = (),
    forget_items: Iterable[object] = (),
    **reading: Any,
) -> Recommender:
    """What a fit on the model's files and then on `data` would give, less those forgotten.

    `reading` takes the fields of `ReadOptions`, for where the new files differ from the old.
    """
    old = model if isinstance(model, Recommender) else open_model(model, lazy=False)
    name = "the model" if isinstance(model, Recommender) else os.fspath(model)
    if old.data.journal is None:
        raise DataError(f"The rows of {name} were not kept, so it cannot be updated. Fit it again.")
    past = journal.past_of(old.data.journal(), name)
    options = _options(past, reading, name, old.data)
    own_features = options.user_features or options.item_features
    if own_features and not old.settings.uses_features:
        raise UsageError(f"A {old.settings.algo} model takes no features. Leave them out.")
    paths = [os.fspath(each) for each in ([data] if isinstance(data, str | os.PathLike) else data)]
    apart = [os.path.join(folder, file) for folder in paths for file in past.side_names]
    located = locate_all(paths, apart + options.side_files())
    sources = [each.ratings for each in located]
    past.receipts.expect(sources)
    new = past.receipts.unknown(sources)
    if again := [source for source in sources if source not in new]:
        progress.note(f"Nothing is added from {named_together(again)}: {name} has that already.")
    with gc_paused():
        log = journal.log_of(old.data.journal(), old.data.reading, options, name)
        if new:
            _add(log, new, past._replace(options=options), old.data.reading)
        log.facts["skipped"] += old.data.reading["skipped"]
        features = bool(own_features or old.data.user_features or old.data.item_features)
        tables = read_side_tables(log, located, options, features, past.tables)
        for kind, given in (("user", forget_users), ("item", forget_items)):
            if ids := as_ids(given):
                forget(log, tables, kind, ids, options.fold_ids)
        if not len(log):
            raise DataError("That would forget every row. Delete the model instead.")
        timed: bool | Literal["if readable"] = old.data.interactions.times is not None
        timed = timed or (old.settings.uses_times and "if readable")
        fresh = journal.assemble_with_journal(
            log, past._replace(options=options, tables=tables), timed
        )
    if past.gaps:
        progress.warn(
            f"The first rows of {name} come from a model of format 1, which did not keep all that "
            f"an exact update needs: {'; '.join(past.gaps)}. One new fit ends this."
        )
    models = tuple(filter(is_model, old.data.inputs))
    fresh.inputs = tuple(path for path in old.data.inputs if path not in models)
    fresh.inputs += inputs_of(located, options)
    # Rows from Python came from no file, and "" is open to nobody.
    fresh.forebears = old.data.forebears + models or (() if old.data.inputs else ("",))
    return Recommender(fresh.with_min_rating(old.data.interactions.min_rating), old.settings)


def _add(whole: Log, sources: list[Source], past: journal.Past, reading: dict[str, Any]) -> None:
    before = len(whole)

    def take(source: Source, log: Log) -> None:
        _check_columns(log, _last_headings(reading))
        past.receipts.keep_news(source, log, whole)

    read_files(sources, past.options, take, whole)
    note_what_was_left_out(whole.facts, named_together(sources))
    progress.note(f"Added {counted(len(whole) - before, 'row')} of {named_together(sources)}.")


def _options(past: journal.Past, given: dict[str, Any], name: str, old: Dataset) -> ReadOptions:
    options = past.options.replace(**{n: v for n, v in given.items() if v is not None})
    for option, value in options.values().items():
        own = getattr(past.options, option)
        if option == "where" and old.interactions.times:  # every row so far has had a time
            time = _last_headings(old.reading).get("time")
            own, value = (
                [c for c in each if comparison(c) != (time, "!=", "")] for each in (own, value)
            )
        # The rows of format 1 were selected by other tools, if at all.
        if not (
            _means_the_same(option, own, value) or (option == "where" and past.gaps and not own)
        ):
            shown = " and ".join(map(quoted, own)) if option == "where" else quoted(str(own))
            raise UsageError(
                f"{named(option)} would change what the rows mean: {name} was fitted "
                f"{f'with {shown}' if own else 'without it'}. "
                "Leave the option out, or fit the model again."
            )
    return options


def _means_the_same(option: str, old: Any, new: Any) -> bool:
    """A condition may name its column anew, and new events may get weights."""
    if old == new:
        return True
    if option == "where":
        return sorted(comparison(c)[1:] for c in old) == sorted(comparison(c)[1:] for c in new)
    if option == "event_weights":
        return bool(old) and weights_of(old).items() <= weights_of(new).items()
    return option not in ("repeats", "fold_ids")


def _last_headings(reading: dict[str, Any]) -> dict[str, str]:
    """By role, of the last file that was read."""
    headings: dict[str, str] = reading.get("files", [reading])[-1]["columns"]
    return headings


def _check_columns(log: Log, headings: dict[str, str]) -> None:
    """Another column may take a role only from one that is gone."""
    for role in ("user", "item", "rating"):
        was, now = headings.get(role), log.facts["columns"].get(role)
        if was and now and was != now and was in (log.header or ()):
            raise DataError(
                f"The model's {role} column is {quoted(was)}, which {log.bad.source} has too, so "
                f"{quoted(now)} means something else. Use {named(f'{role}_col', was)}, or fit the "
                "model again."
            )
