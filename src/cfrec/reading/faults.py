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


def check_lines(table: Table, shape: Shape, bad: BadLines, ids_given: bool) -> None:
    """Refuse lines that are not one interaction each, whatever `skip_bad_lines` says."""
    if not table.rows:
        return
    place, first = bad.place(table.rows[0].line), table.rows[0].cells
    heading = first[0] if shape.has_sections() and not table.header else shape.numbered_heading()
    if heading:
        raise DataError(f"{place}: {SECTIONS.format(quoted(heading))}")
    if not table.header and not ids_given and shape.has_lists():
        raise DataError(f"{place}: {BRACKETS}")
    if all(row.cells == [UNCLOSED] for row in table.rows[:2]):
        raise DataError(
            f"{place}: a quote is not closed. {bad.remedies.get('quote', Remedy()).advice}".strip()
        )
    if table.width < 2 and all(len(row.cells) < 2 for row in table.rows):
        raise DataError(
            f"{place}: found one column in {quoted(first[0])}, but a row needs a user and an item. "
            f"{_separator_advice([row.cells[0] for row in table.rows])}".strip()
        )
    if not shape.is_anonymous and shape.is_matrix():
        return
    odd = [row for row in table.rows if not row.fits(table.width)]
    # Empty cells may pad lists to one length.
    padded = not table.header and not ids_given and shape.layouts and not shape.may_be_matrix
    filled = min(3, table.width)
    short = [row for row in table.rows if padded and _items(row.cells, table.width) < filled]
    many = odd if are_many(len(odd), len(table.rows), bool(table.header)) else short
    if are_many(len(many), len(table.rows), bool(table.header)):
        row = many[0]
        found = row.fields if many is odd else _items(row.cells, table.width)
        raise DataError(
            f"{bad.place(row.line)}: expected {table.width} fields but found {found} in "
            f"{quoted(table.sep.join(row.cells))}. Too many lines differ in length for this to be "
            "one interaction a row. "
            + (shape.advice() or "Give each row every column, and quote cells with a separator.")
        )
    if (odd or short) and shape.layouts:
        bad.remedies["fields"] = bad.remedies["item"] = bad.remedies["rating"] = Remedy(
            False, shape.advice()
        )
    elif len(odd) > max(2, len(table.rows) / 10):
        bad.remedies["fields"] = Remedy(False, f"{len(odd)} of the first lines are like it.")
    if table.has_quoted_cells():
        bad.remedies["quote"] = Remedy()


def plan_remedies(shape: Shape, roles: Roles, bad: BadLines) -> None:
    """Skipping is no remedy where much of a column is at fault."""
    if bad.skip is None:
        return
    for role in ("user", "item"):
        cells = shape.column(roles.columns[role])
        empty = sum(cell in MARKERS for cell in cells)
        if role in bad.remedies or not empty:
            continue
        if 3 * empty >= len(cells) > empty > 1 and _written_once(cells):
            advice = "If an empty cell stands for the one above it, fill the column down."
        elif 2 * empty > len(cells):
            advice = f"It is missing in {empty} of the first {len(cells)} rows."
        else:
            continue
        # A long file may just start with a guest's order.
        skip = len(cells) > 150 and not _written_once(cells)
        advice += f" Another column can be named with {named(f'{role}_col')}. {shape.shown()}"
        bad.remedies[role] = Remedy(skip, advice)
    if "rating" in roles.columns and "rating" not in bad.remedies:
        cells = shape.column(roles.columns["rating"])
        wrong = sum(cell not in NO_VALUE and not is_amount(cell) for cell in cells)
        if are_many(wrong, len(cells)):
            advice = f"Write the ratings as plain numbers, or name their column with {RATING_COL}."
            bad.remedies["rating"] = Remedy(False, f"{advice} {shape.shown()}")
        elif shape.header and are_many(sum(cell in NO_VALUE for cell in cells), len(cells)):
            advice = f"To keep the rows without a rating, and use no ratings, add {UNRATED}."
            bad.remedies["rating"] = Remedy(True, advice)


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
