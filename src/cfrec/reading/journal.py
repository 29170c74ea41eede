"""What a model keeps of its log, so that reading can go on where it stopped.

The journal holds the rows as they were read: before ids are folded, repeats merged or low ratings
left out. Where the index already is those rows, it shares the index's arrays.
"""

import json
from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, repeat
from os.path import basename
from typing import Any, Literal, NamedTuple

from cfrec.data.arrays import Arrays, Rows, Texts, like, under, within
from cfrec.data.dataset import Dataset
from cfrec.data.interactions import Interactions
from cfrec.data.narrowing import halved, narrowed, restored, widened
from cfrec.errors import DataError
from cfrec.reading.assembly import assemble
from cfrec.reading.attributes import Attributes
from cfrec.reading.columns import Roles
from cfrec.reading.joining import read_files
from cfrec.reading.kept_times import KeptTimes
from cfrec.reading.log import Log
from cfrec.reading.options import ReadOptions, SideFiles
from cfrec.reading.receipts import Receipts
from cfrec.reading.records import BadLines
from cfrec.reading.selecting import renumber
from cfrec.reading.side_tables import read_side_tables
from cfrec.reading.sources import Located
from cfrec.reading.times import TimeColumn

_SAMPLE = 1000


class Past(NamedTuple):
    """All but the rows."""

    options: ReadOptions
    receipts: Receipts
    tables: dict[str, Attributes]
    gaps: Sequence[str] = ()  # what a model of an older format did not keep
    side_names: Sequence[str] = ()  # of the tables' files, which are no part of a folder's log


def read(
    located: Sequence[Located],
    options: ReadOptions,
    times: bool | Literal["if readable"],
    features: bool,
) -> Dataset:
    receipts, sources = Receipts(), [each.ratings for each in located]
    receipts.expect(sources)
    log = read_files(sources, options, receipts.note)
    tables = read_side_tables(log, located, options, features)
    return assemble_with_journal(log, Past(options, receipts, tables), times)


def assemble_with_journal(log: Log, past: Past, times: bool | Literal["if readable"]) -> Dataset:
    rows: dict[str, Any] = {}
    for name, column in log.id_columns().items():  # indexing uses them up
        rows[f"{name}.spellings"] = "\0".join(column.spellings).encode()
        rows[f"{name}.codes"] = column.codes[:]
    count = len(log)
    data = assemble(log, past.tables, past.options, times)
    index = data.interactions
    if _has_every_row(index, log, past, count) and _is_in_index_order(log, rows["users.codes"]):
        rows.clear()
    for name, column in log.id_columns().items():
        column.codes = array("I")
        if rows:
            rows[f"{name}.codes"] = narrowed(rows[f"{name}.codes"])
    data.journal = _Draft(log, past, index, rows, count)
    return data


class _Draft:
    """Times are packed and files digested only if the data is saved."""

    def __init__(
        self, log: Log, past: Past, index: Interactions, rows: dict[str, Any], count: int
    ) -> None:
        """There are no `rows` if the index has them all, in their order."""
        self._parts: Any = log, past, index, rows, count
        self._arrays: Arrays = {}

    def __call__(self) -> Arrays:
        if self._parts:
            self._arrays, self._parts = _written(*self._parts), None
        return self._arrays


def _written(log: Log, past: Past, index: Interactions, rows: dict[str, Any], count: int) -> Arrays:
    times: array[float] | None = None
    cells: list[str] = []
    if log.times and (index.times or (log.ratings and index.repeats == "latest")):
        times, cells = _kept_times(log.times, count)
    # Text is too slow to rearrange.
    if not rows or (_has_every_row(index, log, past, count) and not cells):
        rows = _indexed_rows(index, index.ratings if log.ratings else None)
        times = log.in_index_order(times) if times and not cells else times
    elif log.ratings:
        rows["ratings"] = narrowed(log.ratings.values)
    return rows | _rest(
        past._replace(options=past.options.replace(repeats=index.repeats)),
        log.roles,
        times,
        cells,
        log.times.date_orders() if log.times and times else [],
    )


def _has_every_row(index: Interactions, log: Log, past: Past, count: int) -> bool:
    return len(index) == count and len(log.id_columns()) == 2 and not past.options.fold_ids


def _is_in_index_order(log: Log, users: "array[Any]") -> bool:
    """Users are numbered as they appear, so a few rows tell of most logs that they are not."""
    samples = users[:_SAMPLE].tolist(), users[:: len(users) // _SAMPLE + 1].tolist()
    return all(each == sorted(each) for each in samples) and log.in_index_order(users) == users


def of_index(
    index: Interactions, options: dict[str, Any], tables: dict[str, Attributes], gaps: list[str]
) -> Arrays:
    """The journal of a log that had just these rows."""
    roles = Roles(
        {r: at for at, r in enumerate(("user", "item", "rating")[: 2 + bool(index.ratings)])}
    )
    past = Past(ReadOptions(**options), Receipts(), tables, gaps)
    times = None if index.times is None else array("d", index.times)
    return _indexed_rows(index, index.ratings) | _rest(past, roles, times, [], [])


def _indexed_rows(index: Interactions, ratings: Sequence[float] | None) -> dict[str, Any]:
    rows: dict[str, Any] = {} if ratings is None else {"index.ratings": ratings}
    for name in ("users", "items", "by_user"):
        rows |= under(f"index.{name}", getattr(index, name).arrays())
    return rows


def _rest(
    past: Past, roles: Roles, times: "array[float] | None", cells: list[str], date_orders: list[str]
) -> dict[str, Any]:
    options = {n: v for n, v in past.options.changed().items() if n not in SideFiles.declared}
    facts = {
        "options": options,
        "receipts": past.receipts.written(),
        "places": roles.columns,
        "time_problem": roles.time_problem,
        "date_orders": date_orders,
        "gaps": past.gaps,
        "side_names": sorted({*past.side_names, *map(basename, past.options.side_files())}),
    }
    arrays: dict[str, Any] = {"facts": _encoded(facts)}
    for name, table in past.tables.items():
        arrays[f"tables.{name}"] = _encoded([table.ids, table.columns])
    if times is not None:
        arrays |= {"times": narrowed(times), "time_cells": halved(cells)}
    return arrays


def _kept_times(column: TimeColumn, count: int) -> tuple["array[float]", list[str]]:
    """Seconds for the first rows, and the text of the rest, as parsing would slow every fit.

    Only 20240131 must be parsed now: it is a date if its whole file is like that.
    """
    if any(block.file.is_compact and block.text.strip("\0 ") for block in column.blocks):
        with suppress(DataError):
            return column.at(array("I", range(count))), []
    earlier = column.earlier if isinstance(column, KeptTimes) else array("d")
    return earlier, [block.text for block in column.blocks]


def _encoded(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="surrogatepass")


def _decoded(stored: Any) -> Any:
    return json.loads(bytes(stored[:]))


def past_of(journal: Arrays, name: str) -> Past:
    known = _decoded(journal["facts"])
    tables = {
        kind: Attributes(f"The {kind.replace('_', ' ')} table in {name}", *_decoded(stored))
        for kind, stored in within("tables", journal).items()
    }
    options, receipts = ReadOptions(**known["options"]), Receipts(known["receipts"])
    return Past(options, receipts, tables, known["gaps"], known["side_names"])


def log_of(journal: Arrays, reading: dict[str, Any], options: ReadOptions, name: str) -> Log:
    """The log as it was when the last of its files had been read."""
    known, index = _decoded(journal["facts"]), within("index", journal)
    log = Log(Roles(known["places"]), options, BadLines(name), ",")
    log.roles.time_problem = known["time_problem"]
    log.facts = reading | {"notes": [], "skipped": 0}
    for role, column in log.id_columns().items():
        column.grouped = False
        if index:
            by_user = Rows(**within("by_user", index))
            owners = chain.from_iterable(map(repeat, range(len(by_user)), by_user.lengths))
            column.codes = array("I", owners if role == "users" else bytes(by_user.values[:]))
            renumber(column, list(Texts(index[f"{role}.offsets"], index[f"{role}.values"])))
        else:
            spellings = bytes(journal[f"{role}.spellings"][:]).decode().split("\0")
            column.spellings.number(spellings)
            column.codes = widened(journal[f"{role}.codes"])
    if log.ratings:
        own: Any = index.get("ratings")
        values = widened(journal["ratings"]) if own is None else like(own, bytes(own[:]))
        log.ratings.values, log.ratings.has_negatives = values, min(values) < 0
    log.times = None
    if "times" in journal:
        log.times = KeptTimes(log.bad, options, widened(journal["times"]), known["date_orders"])
        row = len(log.times.earlier) + 1
        for text in restored(journal["time_cells"]):
            log.times.add_joined(text, range(row, row := row + text.count("\0") + 1))
    return log
