"""Rows as an aligned table for people to read."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from unicodedata import category, east_asian_width

from cfrec.cli.terminal import printable

_GAP = "  "
_SHORTEST_TITLE = 16


class Style(NamedTuple):
    width: int | None  # of the terminal, if it is one
    encoding: str
    bold: bool
    header: bool


class _Column(NamedTuple):
    cells: list[str]  # the heading first
    width: int
    numeric: bool


def display_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_char_width, text))


def render_table(names: Sequence[str], rows: Sequence[Sequence[Any]], style: Style) -> str:
    columns = [_column(name, [row[at] for row in rows], style) for at, name in enumerate(names)]
    if rows:
        columns = [column for column in columns if any(column.cells[1:])]
    if style.width is None:
        return _lines(columns, style)
    naming = 3 if "because" in names else 2
    if columns[-1].cells[0] in ("title", "settings"):
        room = style.width - _total(columns[:-1]) - len(_GAP)
        if room < _SHORTEST_TITLE or columns[-1].cells[0] == "settings":
            room = style.width - _total(columns[:naming]) - len(_GAP)
        columns[-1] = _clipped(columns[-1], max(room, _SHORTEST_TITLE), style)
    # What does not fit goes into further tables, each led by the columns that name the row.
    lead, groups = columns[:naming], [columns[:naming]]
    for column in columns[naming:]:
        if _total([*groups[-1], column]) > style.width and len(groups[-1]) > len(lead):
            groups.append(list(lead))
        groups[-1].append(column)
    return "\n".join(_lines(group, style) for group in groups)


def _char_width(char: str) -> int:
    if category(char) in ("Mn", "Me", "Cf") or "\u1160" <= char <= "\u11ff":  # joins the one before
        return 0
    return 2 if east_asian_width(char) in "WF" else 1


def _column(name: str, values: list[Any], style: Style) -> _Column:
    numbers = [abs(value) for value in values if isinstance(value, float)]
    if all(number.is_integer() and number < 1e15 for number in numbers):
        spec = ".0f" if name in ("score", "rating", "contribution") else ".4f"
    elif name == "rating" and all((2 * number).is_integer() for number in numbers):
        spec = ".1f"
    else:
        spec = ".4f" if 0.005 < max(numbers) < 1e9 else ".3e"

    def show(value: Any) -> str:
        if isinstance(value, str):
            return printable(value).encode(style.encoding, "replace").decode(style.encoding)
        return "" if value is None else format(value, spec if isinstance(value, float) else "")

    cells = [name, *map(show, values)]
    numeric = any(isinstance(value, int | float) for value in values)
    return _Column(cells, max(map(display_width, cells)), numeric)


def _clipped(column: _Column, width: int, style: Style) -> _Column:
    mark = symbol("\N{HORIZONTAL ELLIPSIS}", "~", style.encoding)

    def clip(cell: str) -> str:
        if display_width(cell) <= width:
            return cell
        cell = cell[:width]
        while display_width(cell) >= width:
            cell = cell[:-1]
        return cell + mark

    return _Column(list(map(clip, column.cells)), min(width, column.width), column.numeric)


def _total(columns: list[_Column]) -> int:
    return sum(column.width for column in columns) + len(_GAP) * (len(columns) - 1)


def symbol(fancy: str, plain: str, encoding: str) -> str:
    return fancy if fancy.encode(encoding, "ignore") else plain


def _lines(columns: list[_Column], style: Style) -> str:
    def padded(cell: str, column: _Column) -> str:
        padding = " " * (column.width - display_width(cell))
        return padding + cell if column.numeric else cell + padding

    heading, *body = (
        _GAP.join(map(padded, cells, columns)).rstrip()
        for cells in zip(*(column.cells for column in columns))
    )
    if style.header:
        dash = symbol("\N{BOX DRAWINGS LIGHT HORIZONTAL}", "-", style.encoding)
        rule = _GAP.join(dash * column.width for column in columns)
        body[:0] = (
            [f"\x1b[1m{heading}\x1b[0m", f"\x1b[2m{rule}\x1b[0m"] if style.bold else [heading, rule]
        )
    return "".join(line + "\n" for line in body)
