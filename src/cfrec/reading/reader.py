"""Reading interactions into a Log: from rows and columns, from lists, or from Python values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, islice
from typing import Any

from cfrec.errors import DataError, UsageError, named
from cfrec.reading import faults, vocabulary
from cfrec.reading.columns import Roles, find_roles
from cfrec.reading.layouts import ListFile, MatrixFile
from cfrec.reading.log import Log
from cfrec.reading.options import SEPARATORS, ReadOptions
from cfrec.reading.records import BadLines, Block, trimmed
from cfrec.reading.sample import Text
from cfrec.reading.shapes import Shape
from cfrec.reading.sources import Source
from cfrec.reading.table import Table

_ROWS_A_BLOCK = 5000


def read_file(source: Source, options: ReadOptions) -> Log:
    return read_text(Text(source, options), options, vocabulary.ROLES)


def read_text(text: Text, options: ReadOptions, roles: Sequence[str]) -> Log:
    is_ratings = "rating" in roles
    bad = BadLines(text.source, options.skip_bad_lines if is_ratings else None)
    if options.layout != "rows":
        lines = (MatrixFile if options.layout == "matrix" else ListFile)(text, options)
        own = ("user", "item", "rating")[: 2 + isinstance(lines, MatrixFile)]
        log = Log(Roles({role: at for at, role in enumerate(own)}), options, bad, lines.sep)
        _add_all(log, lines.records(bad))
        log = _finished(log, options.layout, lines.sep, lines.header)
        log.facts["numbered_users"] = lines.numbers_users
        return log
    table = Table(text, options)
    rows = [row.cells for row in table.rows]
    shape = Shape(text.source, table.header, rows, table.width, takes_layouts=is_ratings)
    faults.check_lines(table, shape, bad, ids_given=bool(options.user_col and options.item_col))
    log = _start(shape, options, roles, bad, table.sep)
    for block in table.blocks(bad):
        log.add(block)
    return _finished(log, "rows", table.sep, table.header)


def _start(
    shape: Shape, options: ReadOptions, roles: Sequence[str], bad: BadLines, sep: str = ","
) -> Log:
    found = find_roles(shape, options, roles)
    faults.plan_remedies(shape, found, bad)
    log = Log(found, options, bad, sep, list(shape.header) if shape.header else None)
    for ids in (log.users, log.items):
        at = found.columns[ids.role]
        ids.describe(shape.label(at), shape.column(at))
    return log


def read_values(rows: Iterable[Any], options: ReadOptions) -> Log:
    """Tuples in the order user, item, rating, time; or named tuples or dicts, by their names."""
    if options.layout != "rows":
        raise UsageError("Rows from Python hold one user and one item each, and take no layout.")
    remaining = iter(rows)
    sample = list(islice(remaining, 200))
    bad = BadLines("the data", options.skip_bad_lines, unit="row")
    if not sample:
        raise DataError("There are no rows to read.")
    first = sample[0]
    if isinstance(first, str | bytes) or not isinstance(first, Iterable):
        raise UsageError("Each row must be a tuple or a dict. For a DataFrame, use itertuples().")
    keys = list(first) if isinstance(first, Mapping) else None
    names = list(map(str, getattr(first, "_fields", ()) if keys is None else keys))

    def cells_of(row: Any) -> list[str]:
        return list(map(_cell, map(row.get, keys) if keys else row))

    width = len(cells_of(first))
    cells = [trimmed(cells_of(row)) for row in sample]
    header: list[str] | None = names or None
    if names and all(re.fullmatch(r"Index|_\d+", name) for name in names):
        header = ["", *map(str, range(width - 1))] if names[0] == "Index" else None
    elif not names and cells[1:] and vocabulary.is_header(cells[0]):  # as csv.reader gives it
        header = names = [cell.strip() for cell in cells_of(first)]
    shape = Shape(bad.source, header, list(filter(None, cells)), width, takes_layouts=False)
    log = _start(shape, options, vocabulary.ROLES, bad)

    def records() -> Iterator[tuple[Any, ...]]:
        for number, cells in enumerate(map(cells_of, chain(sample, remaining)), 1):
            if len(cells) == width:
                yield number, *cells
            else:
                bad.report(number, f"expected {width} values but found {len(cells)}")

    _add_all(log, records())
    return _finished(log, "rows", None, names or None)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Sized):
        raise UsageError("A cell must be one value. For a DataFrame, use itertuples().")
    text = str(int(value) if isinstance(value, bool) else value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text


def _add_all(log: Log, records: Iterator[tuple[Any, ...]]) -> None:
    while rows := list(islice(records, _ROWS_A_BLOCK)):
        lines, *columns = zip(*rows)
        log.add(Block(columns, lines))


def _finished(log: Log, layout: str, sep: str | None, header: list[str] | None) -> Log:
    bad = log.bad
    if faults.are_many(bad.misshapen, len(log) + bad.skipped):
        raise DataError(
            f"{bad.source}: {bad.misshapen:,} lines have another number of fields, too many to "
            f"pass over; the first bad one is {bad.first}. Give each row the same columns."
        )
    if log.ratings:
        point, comma = named("decimal", "point"), named("decimal", "comma")
        log.ratings.read.settle(bad.source, f"Name the decimal mark with {point} or {comma}.")
    columns = log.roles.columns.items() if layout == "rows" else ()
    log.facts = {
        "layout": layout,
        "separator": next((name for name in SEPARATORS if SEPARATORS[name] == sep), sep),
        "header": header is not None,
        "columns": {role: (header[at] if header else "") or str(at + 1) for role, at in columns},
        "notes": log.roles.notes + log.users.notes() + log.items.notes(),
        "rows": len(log),
        "skipped": log.bad.skipped,
        "first_skipped": log.bad.first,
    }
    return log
