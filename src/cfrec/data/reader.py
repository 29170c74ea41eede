"""Reading interactions into a Log: from rows and columns, from lists, or from Python values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, count, islice
from typing import Any

from cfrec.data import vocabulary
from cfrec.data.columns import Roles, roles_by_name, roles_by_position, roles_of_table
from cfrec.data.log import Log
from cfrec.data.options import SEPARATORS, ReadOptions
from cfrec.data.records import LAYOUT_ADVICE, BadLines, Block, Splitter
from cfrec.data.sample import Row, Text
from cfrec.data.sources import Source
from cfrec.data.table import Table
from cfrec.errors import DataError, UsageError, quoted

_ROWS_A_BLOCK = 5000


def read_file(source: Source, options: ReadOptions) -> Log:
    return read_text(Text(source, options), options, vocabulary.ROLES)


def read_text(text: Text, options: ReadOptions, roles: Sequence[str]) -> Log:
    is_ratings = "rating" in roles
    bad = BadLines(text.source, options.skip_bad_lines if is_ratings else None)
    if options.layout != "rows":
        return _read_lists(text, options, bad)
    table = Table(text, options)
    log = Log(roles_of_table(table, options, roles), options, bad, table.sep, table.header)
    advice = LAYOUT_ADVICE if is_ratings and not table.header else ""
    if advice:
        log.rating_advice = (
            "If the ratings are elsewhere, number the columns with --item-col and --rating-col; "
            f"if there are none, add --rating-col none. {advice}"
        )
    for block in table.blocks(bad, advice):
        log.add(block)
    return _finished(log, "rows", table.sep, table.header)


def read_values(rows: Iterable[Any], options: ReadOptions) -> Log:
    """Tuples in the order user, item, rating, time; or named tuples or dicts, by their names."""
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
    if any(name != "Index" and not re.fullmatch(r"_\d+", name) for name in names):
        roles = roles_by_name(bad.source, names, options, vocabulary.ROLES)
    else:
        values = [list(column) for column in zip(*map(cells_of, sample))]
        if names[:1] == ["Index"]:
            values[0] = []
        roles = roles_by_position(bad.source, values, options, vocabulary.ROLES)

    def records() -> Iterator[tuple[Any, ...]]:
        for number, cells in enumerate(map(cells_of, chain(sample, remaining)), 1):
            if len(cells) == width:
                yield number, *cells
            else:
                bad.report(number, f"expected {width} values but found {len(cells)}")

    log = Log(roles, options, bad)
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


def _read_lists(text: Text, options: ReadOptions, bad: BadLines) -> Log:
    """A basket a line, numbered from 1; or a user and then its items."""
    sep = text.sep or _list_separator(text)
    body = [row for row in text.sample(sep) if not re.match(r"#(\s|$)", row.cells[0])]
    if not body:
        raise text.empty()
    records = Splitter(sep, text.quotes).records(text.from_line(body[0].line), body[0].line)
    header = _has_list_header(text, body, options)
    baskets = map(str, count(1))

    def pairs() -> Iterator[tuple[int, str, str]]:
        for line, cells in islice(records, int(header), None):
            if cells is None:
                bad.report(line, "a quote is not closed")
                continue
            user, cells = ("", cells) if options.layout == "baskets" else (cells[0], cells[1:])
            items = list(filter(str.strip, cells))
            if items and options.layout == "baskets":
                user = next(baskets)
            for item in items:
                yield line, user, item

    log = Log(Roles({"user": 0, "item": 1}), options, bad, sep)
    _add_all(log, pairs())
    return _finished(log, options.layout, sep, body[0].cells if header else None)


def _has_list_header(text: Text, rows: list[Row], options: ReadOptions) -> bool:
    if options.has_header is not None:
        return options.has_header
    first, below = rows[0].cells, [row.cells for row in rows[1:]]
    numbered = vocabulary.are_placeholders(first, below)
    owned = bool(vocabulary.candidates("user", first[:1])) and all(
        first[0] not in row for row in below
    )
    problem = None
    if options.layout == "baskets" and (owned or (numbered and not first[0])) and len(first) > 1:
        problem = "its first column is not an item. Use --layout adjacency"
    elif options.layout == "adjacency" and all(": " in row.cells[0] for row in rows):
        problem = "a colon follows each user. Use one separator throughout"
    if problem:
        raise DataError(f"{text.source}, line {rows[0].line}: {problem}; or add --has-header no.")
    return numbered or owned or list(map(vocabulary.plain, first)) in (["items"], ["products"])


def _list_separator(text: Text) -> str:
    lines = [
        re.sub(r'"[^"]*"', "x", line).strip()
        for line in text.head.split("\n")[:1000]
        if line.strip() and not line.startswith("# ")
    ]
    spread = {sep: sum(sep in line for line in lines) for sep in SEPARATORS.values()}
    marked = max((sep for sep in spread if sep != " "), key=spread.__getitem__)
    if spread[marked] * 10 <= spread[" "]:
        return " "
    if len(lines) > 1 and all(line.count(marked) <= 1 for line in lines):
        for line in lines:
            if re.fullmatch(r"\w*\d([ ,]+\w*\d)+", line.partition(marked)[2].strip()):
                raise DataError(
                    f"{text.source}: the line {quoted(line)} seems to use two separators. "
                    "Use one, and name it with --sep (--sep space covers spaces and tabs)."
                )
    return marked


def _add_all(log: Log, records: Iterator[tuple[Any, ...]]) -> None:
    while rows := list(islice(records, _ROWS_A_BLOCK)):
        lines, *columns = zip(*rows)
        log.add(Block(columns, lines))


def _finished(log: Log, layout: str, sep: str | None, header: list[str] | None) -> Log:
    if log.ratings:
        advice = "Name the decimal mark with --decimal point or --decimal comma."
        log.ratings.read.settle(log.bad.source, advice)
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
