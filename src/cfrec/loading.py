"""Getting a Dataset: from a path, through the cache if asked, or from Python rows."""

import functools
import gc
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from cfrec import progress
from cfrec.data.dataset import Dataset
from cfrec.errors import UsageError, counted
from cfrec.files import StrPath
from cfrec.machine import cache_folder
from cfrec.reading.options import ReadOptions
from cfrec.reading.sources import Frame, Located, Source, demo_path, locate_all, named_together


def load(
    path: StrPath | Iterable[StrPath],
    *,
    times: bool | Literal["if readable"] = False,
    features: bool = False,
    min_rating: float | None = None,
    cache: bool | Literal["lazily"] = False,
    updatable: bool = True,
    **reading: Any,
) -> Dataset:
    """Read a ratings file, a MovieLens folder or zip, or "-" for standard input; or a list of
    these as one log.

    `times` keeps each interaction's time, for recency and splits by time. `features` reads
    MovieLens's user and movie features, for `fm`. `updatable` keeps what `update` needs of the
    rows. `reading` takes the fields of `ReadOptions`.
    """
    options = ReadOptions(**reading)
    features = features or bool(options.user_features or options.item_features)
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    located = locate_all([os.fspath(each) for each in paths], options.side_files())
    if not located:
        raise UsageError("The list of files to load is empty.")
    ratings = [each.ratings for each in located]
    inputs = inputs_of(located, options)

    def parse() -> Dataset:
        # Imported here because a run that is served from the cache never parses.
        from cfrec.reading.assembly import assemble
        from cfrec.reading.joining import read_files

        with gc_paused():
            if updatable:
                from cfrec.reading import journal

                data = journal.read(located, options, times, features)
            else:
                log, tables = read_files(ratings, options), {}
                if (
                    options.side_files()
                    or options.has_frames()
                    or any(each.beside for each in located)
                ):
                    from cfrec.reading.side_tables import read_side_tables

                    tables = read_side_tables(log, located, options, features)
                data = assemble(log, tables, options, times)
            return data.with_min_rating(min_rating)

    # The toy set is too small to keep, so all that the cache does for it is sweep.
    is_idle = inputs == (demo_path(),) and not os.path.isdir(cache_folder())
    if cache and not (is_idle or options.has_frames()):
        from cfrec.store.cache import cached

        data = cached(
            inputs,
            repr([located, options, times, features, min_rating, updatable]),
            parse,
            cache == "lazily",
        )
    else:
        data = parse()
    data.inputs = inputs
    if not times and all(map(os.path.isfile, inputs)):
        asked = {"features": features, "min_rating": min_rating, "cache": cache, **reading}
        again = functools.partial(
            load,
            list(map(os.path.abspath, paths)),
            times="if readable",
            updatable=updatable,
            **asked,
        )
        data.with_times = functools.cache(again)
    note_what_was_left_out(data.reading, named_together(ratings))
    return data


def from_rows(
    rows: Iterable[Any], *, times: bool | Literal["if readable"] = False, **reading: Any
) -> Dataset:
    """Read (user, item[, rating[, time]]) tuples; or named tuples, dicts or a DataFrame, by their
    names.
    """
    from cfrec.reading.journal import Past, assemble_with_journal
    from cfrec.reading.reader import read_text, read_values
    from cfrec.reading.receipts import Receipts
    from cfrec.reading.sample import Text
    from cfrec.reading.side_tables import read_side_tables

    options = ReadOptions(**reading)
    with gc_paused():
        frame = Frame.of(rows, "the data")
        log = (
            read_text(Text(Source(frame), options), options)
            if frame
            else read_values(rows, options)
        )
        tables = read_side_tables(log, [], options, features=True)
        return assemble_with_journal(log, Past(options, Receipts(), tables), times)


def inputs_of(located: Sequence[Located], options: ReadOptions) -> tuple[str, ...]:
    ratings = (each.ratings for each in located)
    beside = (source for each in located for source in each.beside.values())
    return tuple(
        dict.fromkeys([*(source.path for source in (*ratings, *beside)), *options.side_files()])
    )


def note_what_was_left_out(reading: dict[str, Any], name: str) -> None:
    if skipped := reading["skipped"]:
        first = reading["first_skipped"]
        progress.warn(f"Skipped {counted(skipped, 'bad line')} of {name}; the first is {first}.")
    for note in reading["notes"]:
        progress.note(f"{name}: {note}")


@contextmanager
def gc_paused() -> Iterator[None]:
    """Building an index makes millions of objects and no cycles."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
