"""Rows as TSV, CSV or JSON text. Workers run this, so the parent only has to write."""

import re
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import eq
from typing import Any, NamedTuple

from cfrec.data.arrays import Column, Picked, Texts, unsound, view, zeros
from cfrec.jit import choice
from cfrec.jit.choice import compiled

_TSV_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_FORMULA = r"(?s)=|[-+@].*[(|!]"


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

    def render(self, table: Sequence[Column]) -> bytes:
        """`table` is columns. One line a row; for `json`, the lines of `jsonl`."""
        if not (table and table[0]):
            return b""
        table = table[: len(self.columns)]
        flat = all(isinstance(cells, Picked | array) for cells in table)
        if flat and choice.compiles(len(table[0]) * 1e-6) and (text := self._joined(table)):
            return text
        slots, columns = zip(*map(self._column, map(list, table)))
        lines = map(self._template(slots).__mod__, zip(*columns))
        return "".join(lines).encode(errors="backslashreplace")

    def _template(self, slots: Sequence[str]) -> str:
        if self.format in ("tsv", "csv"):
            return ("\t" if self.format == "tsv" else ",").join(slots) + "\n"
        return "{" + ", ".join(f'"{n}": {s}' for n, s in zip(self.columns, slots)) + "}\n"

    def _joined(self, table: Sequence[Any]) -> bytes | None:
        """The same lines from machine code; None if a cell is of a kind that it leaves to us."""
        from cfrec.cli import lines

        rows, slots, columns = len(table[0]), [], []
        for cells in table:
            if isinstance(cells, Picked):
                slot, texts = _escaped(self._replace(columns=()), cells.texts)
                columns.append(
                    lines.Cells(texts.encoded.offsets, texts.encoded.values, cells.indexes)
                )
            else:
                text = bytearray(rows * lines.LONGEST_NUMBER + 1)
                slot, spelled = "%s", lines.Cells(zeros("q", rows + 1), text, zeros("I", 0))
                columns.append(spelled)
                if cells.typecode == "I":
                    compiled(lines.spell_wholes)(cells, spelled)
                elif not compiled(lines.spell_floats)(cells, spelled):
                    return None
            slots.append(slot)
        nothing = lines.Cells(zeros("q", 2), b"", zeros("I", rows))  # for what comes before all
        parts = list(zip([nothing, *columns], self._template(slots).encode().split(b"%s")))
        parts, ends = parts[not parts[0][1] :], zeros("q", rows)
        if not all(compiled(lines.measure)(cells, len(after), ends) for cells, after in parts):
            raise unsound()
        text = bytearray(compiled(lines.place)(ends))
        for cells, after in parts:
            compiled(lines.append)(cells, after, ends, text)
        return bytes(text)

    def _column(self, cells: Sequence[Any]) -> tuple[str, Sequence[Any]]:
        """A % slot and the values for it. Most columns need no work on each cell."""
        escape: Callable[[str], str]
        if self.format == "tsv":
            special, escape, plain, null = r"[\\\t\n\r]", _tsv_cell, "%s", ""
        elif self.format == "csv":
            special, escape, plain, null = r'[",\n\r=(|!]', _csv_cell, "%s", ""
        else:
            from json.encoder import encode_basestring

            special, escape, plain, null = r'["\\\0-\x1f]', encode_basestring, '"%s"', "null"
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


@lru_cache(8)
def _escaped(formatter: Formatter, texts: Texts) -> tuple[str, Texts]:
    """A slot, and all the texts as they go into it."""
    offsets, encoded = view(texts.encoded.offsets), view(texts.encoded.values)
    whole = [str(encoded, "utf-8")]
    slot, cells = formatter._column(whole)
    if cells is whole and not any(map(eq, offsets, offsets[1:])):
        return slot, Texts(offsets, encoded)
    slot, cells = formatter._column([text or None for text in texts])
    return slot, Texts.of(cells)
