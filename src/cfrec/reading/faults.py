"""Telling a table with a few bad lines, which may be skipped, from a file of another shape."""

import re
from itertools import pairwise

from cfrec.errors import DataError, named, quoted
from cfrec.reading.columns import Roles
from cfrec.reading.contents import MARKERS, NO_VALUE
from cfrec.reading.numbers import is_amount
from cfrec.reading.options import RATING_COL, UNRATED
from cfrec.reading.records import SECTIONS, BadLines, Remedy
from cfrec.reading.sample import UNCLOSED
from cfrec.reading.shapes import Shape
from cfrec.reading.table import Table

BRACKETS = "the lines hold lists in brackets. Write the items without brackets and quotes."


def check_lines(table: Table, bad: BadLines, ids_given: bool) -> None:
    """Refuse lines that are not one interaction each, whatever `skip_bad_lines` says."""
    if not (rows := table.lines):
        return
    place, first, width = bad.place(rows[0].number), rows[0], table.width
    heading = first[0] if table.has_sections() and not table.header else table.numbered_heading()
    if heading:
        raise DataError(f"{place}: {SECTIONS.format(quoted(heading))}")
    if not table.header and not ids_given and table.has_lists():
        raise DataError(f"{place}: {BRACKETS}")
    if all(row == [UNCLOSED] for row in rows[:2]):
        advice = bad.remedies.get("quote", Remedy()).advice
        raise DataError(f"{place}: a quote is not closed. {advice}".strip())
    if width < 2 and all(len(row) < 2 for row in rows):
        raise DataError(
            f"{place}: found one column in {quoted(first[0])}, but a row needs a user and an item. "
            f"{_separator_advice([row[0] for row in rows])}".strip()
        )
    if not table.is_anonymous and table.is_matrix():
        return
    odd = [row for row in rows if not row.fits(width)]
    # Empty cells may pad lists to one length.
    padded = not table.header and not ids_given and table.layouts and not table.may_be_matrix
    short = [row for row in rows if padded and _items(row, width) < min(3, width)]
    many = odd if are_many(len(odd), len(rows), bool(table.header)) else short
    if are_many(len(many), len(rows), bool(table.header)):
        row = many[0]
        found = row.fields if many is odd else _items(row, width)
        raise DataError(
            f"{bad.place(row.number)}: expected {width} fields but found {found} in "
            f"{quoted(table.sep.join(row))}. Too many lines differ in length for this to be "
            "one interaction a row. "
            + (table.advice() or "Give each row every column, and quote cells with a separator.")
        )
    if (odd or short) and table.layouts:
        bad.remedies |= dict.fromkeys(("fields", "item", "rating"), Remedy(False, table.advice()))
    elif len(odd) > max(2, len(rows) / 10):
        bad.remedies["fields"] = Remedy(False, f"{len(odd)} of the first lines are like it.")
    if table.has_quoted_cells():
        bad.remedies["quote"] = Remedy()


def plan_remedies(shape: Shape, roles: Roles, bad: BadLines) -> None:
    """Skipping is no remedy where much of a column is at fault."""
    if bad.skip is None:
        return
    for role in ("user", "item"):
        bad.remedies.setdefault(role, _for_missing_ids(shape, role, roles.columns[role]))
    if "rating" in roles.columns and "rating" not in bad.remedies:
        cells = shape.column(roles.columns["rating"])
        wrong = sum(cell not in NO_VALUE and not is_amount(cell) for cell in cells)
        if are_many(wrong, len(cells)):
            advice = f"Write the ratings as plain numbers, or name their column with {RATING_COL}."
            bad.remedies["rating"] = Remedy(False, f"{advice} {shape.shown()}")
        elif shape.header and are_many(sum(cell in NO_VALUE for cell in cells), len(cells)):
            advice = f"To keep the rows without a rating, and use no ratings, add {UNRATED}."
            bad.remedies["rating"] = Remedy(True, advice)


def _for_missing_ids(shape: Shape, role: str, at: int) -> Remedy:
    cells, heading = shape.column(at), shape.header[at] if shape.header else ""
    name = heading if re.fullmatch(r"[^\W\d][\w .-]{0,60}", heading) else at + 1
    advice = f"To leave out every row without one, add {named('where', f'{name}!=')}."
    empty = sum(cell in MARKERS for cell in cells)
    if 3 * empty >= len(cells) > empty > 1 and _written_once(cells):
        advice = f"If an empty cell stands for the one above it, fill the column down. {advice}"
    elif 2 * empty > len(cells):
        advice = f"It is missing in {empty} of the first {len(cells)} rows. {advice}"
    else:
        return Remedy(True, advice)
    # A long file may just start with a guest's order.
    skip = len(cells) > 150 and not _written_once(cells)
    other = f"Another column can be named with {named(f'{role}_col')}."
    return Remedy(skip, f"{advice} {other} {shape.shown()}")


def _items(cells: list[str], width: int) -> int:
    return sum(cell not in (NO_VALUE if width > 2 else MARKERS) for cell in cells)


def are_many(faults: int, rows: int, headed: bool = True) -> bool:
    return 3 * faults > rows and faults > headed


def _written_once(cells: list[str]) -> bool:
    """As in a report, where an id stands only on the first of its rows."""
    return bool(cells[0]) and "" in cells and not any(a and a == b for a, b in pairwise(cells))


def _separator_advice(lines: list[str]) -> str:
    """A mark that every line has equally often, and that is not usual inside an id."""
    for mark in dict.fromkeys(re.findall(r"[^\w\s\"'.@/#&()\[\]+-]+|\t", lines[0][:200])):
        if len({line.count(mark) for line in lines}) == 1 and not re.search(r"\d:\d\d", lines[0]):
            option = named("sep", "tab" if mark == "\t" else mark)
            return f"If {quoted(mark)} separates the columns, add {option}."
    return ""
