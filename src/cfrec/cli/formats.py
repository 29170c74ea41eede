"""Rows as TSV, CSV or JSON text. Workers run this, so the parent only has to write."""

import re
from collections.abc import Callable, Sequence
from json import JSONEncoder
from typing import Any, NamedTuple

_TSV_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_FORMULA = r"(?s)=|[-+@].*[(|!]"
_json_text = JSONEncoder(ensure_ascii=False).encode


def _csv_cell(text: str) -> str:
    if re.match(_FORMULA, text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\n\r]', text) else text


def _tsv_cell(text: str) -> str:
    return text.translate(_TSV_ESCAPES)


class Formatter(NamedTuple):
    """Columns beyond `columns` are dropped: that is how the title is left out."""

    format: str
    columns: Sequence[str]

    def header(self) -> bytes:
        return self.render(list(zip(self.columns))) if self.format in ("tsv", "csv") else b""

    def render(self, table: Sequence[Sequence[Any]]) -> bytes:
        """`table` is columns. One line a row; for `json`, the lines of `jsonl`."""
        if not (table and table[0]):
            return b""
        slots, columns = zip(*map(self._column, table[: len(self.columns)]))
        if self.format in ("tsv", "csv"):
            template = ("\t" if self.format == "tsv" else ",").join(slots) + "\n"
        else:
            template = "{" + ", ".join(f'"{n}": {s}' for n, s in zip(self.columns, slots)) + "}\n"
        return "".join(map(template.__mod__, zip(*columns))).encode(errors="backslashreplace")

    def _column(self, cells: Sequence[Any]) -> tuple[str, Sequence[Any]]:
        """A % slot and the values for it. Most columns need no work on each cell."""
        escape: Callable[[str], str]
        if self.format == "tsv":
            special, escape, plain, null = r"[\\\t\n\r]", _tsv_cell, "%s", ""
        elif self.format == "csv":
            special, escape, plain, null = r'[",\n\r=(|!]', _csv_cell, "%s", ""
        else:
            special, escape, plain, null = r'["\\\0-\x1f]', _json_text, '"%s"', "null"
        kinds = set(map(type, cells))
        if kinds == {int}:
            return "%d", cells
        if kinds == {float}:
            return "%.12g", cells
        if kinds == {str} and not re.search(special, "".join(cells)):
            return plain, cells
        text = {
            cell: null
            if cell is None
            else escape(cell)
            if isinstance(cell, str)
            else f"{cell:.12g}"
            for cell in set(cells)
        }
        return "%s", list(map(text.__getitem__, cells))
