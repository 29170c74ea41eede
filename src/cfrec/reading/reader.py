"""Reading interactions into a Log: from rows and columns, from lists, or from Python values."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any

from cfrec.errors import DataError, UsageError
from cfrec.reading import faults, vocabulary
from cfrec.reading.columns import Roles, find_roles
from cfrec.reading.log import Log
from cfrec.reading.numbers import DECIMAL_ADVICE
from cfrec.reading.options import SEPARATORS, ReadOptions
from cfrec.reading.records import BadLines, Block, in_blocks, trimmed
from cfrec.reading.sample import Text
from cfrec.reading.shapes import Shape
from cfrec.reading.shortcut import Shortcuts, hash_ids_if_it_pays
from cfrec.reading.table import Table


def read_text(text: Text, options: ReadOptions, roles: Sequence[str] = vocabulary.ROLES) -> Log:
    is_ratings = "rating" in roles
    bad = text.bad if is_ratings else BadLines(text.source, None, text.bad.unit)
    if options.layout != "rows":
        from cfrec.reading.layouts import ListFile, MatrixFile

        file = (MatrixFile if options.layout == "matrix" else ListFile)(text, options)
        own = roles[: 3 if options.layout == "matrix" else 2]
        log = Log(Roles({role: at for at, role in enumerate(own)}), options, bad, file.sep)
        hash_ids_if_it_pays(log, text.source)
        for block in file.blocks(bad):
            log.add(block)
        _finish(log, options.layout, file.sep, file.header)
        log.facts["numbered_users"] = file.numbers_users
        return log
    table = Table(text, options, takes_layouts=is_ratings)
    faults.check_lines(table, bad, ids_given=bool(options.user_col and options.item_col))

    def read_part(blocks: Iterator[str], line: int) -> Log:
        strict = BadLines(text.source)
        split = table.split(blocks, line, strict)
        return _filled(table, lambda _: split, options, roles, strict, table.sep)

    def blocks(log: Log) -> Iterator[Block]:
        # A shortcut takes each row that it splits, so it cannot serve a selection.
        shortcut = None if options.selects else Shortcuts(log, text, read_part, stack)
        return table.blocks(bad, shortcut)

    with ExitStack() as stack:
        log = _filled(table, blocks, options, roles, bad, table.sep)
    return _finish(log, "rows", text.format or table.sep, table.header)


def _filled(
    shape: Shape,
    blocks: Callable[[Log], Iterator[Block]],
    options: ReadOptions,
    roles: Sequence[str],
    bad: BadLines,
    sep: str,
) -> Log:
    if not options.selects:
        log = _start(shape, options, roles, bad, sep)
        for block in blocks(log):
            log.add(block)
        return log
    from cfrec.reading.selection import Selection

    selection = Selection(shape, options, bad, sep)
    log = _start(selection.sample(), options, roles, bad, sep)
    for block in map(selection.kept, blocks(log)):
        if block.lines:
            log.add(block)
    selection.finish()
    log.facts["left_out"] = selection.left_out
    return log


def _start(
    shape: Shape, options: ReadOptions, roles: Sequence[str], bad: BadLines, sep: str
) -> Log:
    log = Log(find_roles(shape, options, roles), options, bad, sep)
    faults.plan_remedies(shape, log.roles, bad)
    log.header = shape.header
    for ids in (log.users, log.items):
        ids.describe(shape, log.roles.columns[ids.role])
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
        raise UsageError("Each row must be a tuple or a dict. Or give a DataFrame.")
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

    def records() -> Iterator[tuple[Any, ...]]:
        for number, cells in enumerate(map(cells_of, chain(sample, remaining)), 1):
            if len(cells) == width:
                yield number, *cells
            else:
                bad.report(number, f"expected {width} values but found {len(cells)}")

    log = _filled(shape, lambda _: in_blocks(records()), options, vocabulary.ROLES, bad, ",")
    return _finish(log, "rows", None, names or None)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Sized):
        raise UsageError("A cell must be one value. Give a DataFrame as it is.")
    text = str(int(value) if isinstance(value, bool) else value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text


def _finish(log: Log, layout: str, sep: str | None, header: list[str] | None) -> Log:
    bad = log.bad
    if faults.are_many(bad.misshapen, len(log) + bad.skipped + log.facts.get("left_out", 0)):
        raise DataError(
            f"{bad.source}: {bad.misshapen:,} lines have another number of fields, too many to "
            f"pass over; the first bad one is {bad.first}. Give each row the same columns."
        )
    if log.ratings:
        log.ratings.read.settle(bad.source, DECIMAL_ADVICE)
    columns = log.roles.columns.items() if layout == "rows" else ()
    log.facts |= {
        "layout": layout,
        "separator": next((name for name in SEPARATORS if SEPARATORS[name] == sep), sep),
        "header": header is not None,
        "columns": {role: (header[at] if header else "") or str(at + 1) for role, at in columns},
        "notes": log.roles.notes + log.users.notes() + log.items.notes(),
        "rows": len(log),
        "skipped": bad.skipped,
        "first_skipped": bad.first,
    }
    return log
