"""A click log as columns of numbered spellings, from tables or from files in LIBFFM's format."""

import os
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

from cfrec import progress
from cfrec.clicks import engine, libffm
from cfrec.clicks.column import Column, Origin
from cfrec.clicks.intake import MAX_COLUMNS, Intake, Lines
from cfrec.data.arrays import gather
from cfrec.errors import DataError, UsageError, counted, listed, named, quoted
from cfrec.reading import faults, vocabulary
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines
from cfrec.reading.sample import Text
from cfrec.reading.sources import Frame, Source, locate_all, named_together
from cfrec.reading.table import Table

_LABEL_NAMES = "(is|was|has)?click(ed)?", "label|target|y", "clicks|converted|conversion|response"
_LABELS = dict.fromkeys(("1", "+1", "true", "t", "yes", "y"), 1)
_LABELS |= dict.fromkeys(("0", "-1", "false", "f", "no", "n"), 0)


class Log:
    """`data` is a path, several that are one log, or a DataFrame.

    `hint` is a column's name, which helps to find the header under any titles.
    """

    def __init__(self, data: Any, options: ReadOptions, hint: str | None = None) -> None:
        engine.start()
        self._lines, self._options = Lines(), options
        sources = _sources(data)
        self.name = named_together(sources)
        # What is no file is as private as a pipe.
        self.inputs = tuple(os.devnull if isinstance(p, Frame) else p for p, _ in sources)
        self.is_libffm = False
        intake: Intake | libffm.Intake | None = None
        for source in sources:
            text = Text(source, options)
            if intake is None:
                self.is_libffm = libffm.is_format(text.head)
                intake = (libffm.Intake if self.is_libffm else Intake)(self._lines)
            if isinstance(intake, Intake):
                intake.add(_table(text, options, hint), text.bad)
            else:
                intake.add(text)
            _note_skipped(text.bad, self._lines.rows)
        assert intake
        self.size = self._lines.rows
        columns = intake.columns(Origin(self._lines.place, options))
        self.columns = {column.name: column for column in columns}
        if not self.is_libffm:
            self._drop(set(self._blank_rows()) | set(self._rows_of_headings()))
        if not self.size:
            raise DataError(f"{self.name} has no rows. Check the export that wrote it.")

    def find(self, name: str) -> Column | None:
        """Case, spaces and punctuation count only if they must."""
        names = list(self.columns)
        found = vocabulary.columns_called(name, names)
        return self.columns[names[found[0]]] if len(found) == 1 else None

    def named_by(self, option: str, name: str) -> Column:
        """By its heading, or its number from 1."""
        numbered = {str(at): column for at, column in enumerate(self.columns.values(), 1)}
        if column := self.find(name) or numbered.get(name):
            return column
        raise DataError(f"{named(option)} {quoted(name)} names no column. {self.shown()}")

    def shown(self) -> str:
        return f"{self.name} has the columns {listed(self.columns, 30)}."

    def label_column(self, name: str | None) -> Column:
        if self.is_libffm:
            return self.columns[libffm.LABEL]
        if name is not None:
            return self.named_by("label_col", name)
        for pattern in _LABEL_NAMES:
            found = [name for name in self.columns if re.fullmatch(pattern, vocabulary.plain(name))]
            if len(found) == 1:
                return self.columns[found[0]]
            if found:
                break
        raise DataError(f"Name the column of clicks with {named('label_col')}. {self.shown()}")

    def labels(self, column: Column) -> bytes:
        """0 or 1 for each row. Both must occur."""
        if column.name.casefold() in _LABELS.keys() - {"t", "f", "y", "n"}:
            raise DataError(f"{self.name} needs a header that names its columns. {self.shown()}")
        words = [
            re.sub(r"[.,]0+$", "", word.casefold().replace("\u2212", "-")) for word in column.words
        ]
        known = [_LABELS.get(word, 2) for word in words]
        labels = _recoded(column.codes.cells, known)
        if 2 in labels:
            code = column.codes.cells[labels.index(2)]
            problem = (
                f"the label {quoted(column.spellings[code])} is not 0/1, -1/1, true/false or yes/no"
            )
            if not self._options.skip_bad_lines or self.is_libffm:
                raise DataError(
                    f"{column.place(code)}: {problem}. Correct it, or name another column with "
                    f"{named('label_col')}."
                )
            skipped = counted(labels.count(2), "row")
            progress.warn(f"Skipped {skipped}; the first is {column.place(code)}: {problem}.")
            self._drop({row for row, label in enumerate(labels) if label == 2})
            labels = labels.replace(b"\2", b"")
        if {"0", "-1"} <= set(words):
            raise DataError(
                f"{self.name}: the labels in {quoted(column.name)} hold both 0 and -1, which may "
                "mean different things. Keep one of them for rows without a click."
            )
        if not 0 < labels.count(1) < len(labels):
            raise DataError(
                f"{self.name} has one class only: {'every' if 1 in labels else 'no'} row is a "
                f"click, by {quoted(column.name)}. A click model needs rows of both kinds."
            )
        return labels

    def _blank_rows(self) -> Iterator[int]:
        return self._rows_of(dict.fromkeys(self.columns.values(), ""))

    def _rows_of_headings(self) -> Iterator[int]:
        """As where files were joined with cat."""
        return self._rows_of({c: c.name for c in self.columns.values() if not is_unnamed(c.name)})

    def _rows_of(self, cells: Mapping[Column, str]) -> Iterator[int]:
        rows: Sequence[int] = range(self.size)
        ordered = sorted(cells, key=lambda column: len(column.spellings))
        if ordered and all(cells[column] in map(str.strip, column.spellings) for column in ordered):
            for column in ordered:
                fits = [cell.strip() == cells[column] for cell in column.spellings]
                rows = list(compress(rows, gather(fits, gather(column.codes.cells, rows))))
            yield from rows

    def _drop(self, rows: set[int]) -> None:
        if not rows:
            return
        kept = array("I", (row for row in range(self.size) if row not in rows))
        for column in self.columns.values():
            column.keep(kept)
        self.size = len(kept)


def is_unnamed(name: str) -> bool:
    """Such as the index that pandas writes."""
    return bool(re.fullmatch(r"(Unnamed: \d+)?( ?\(\d+\))?", name))


def _recoded(codes: Sequence[int], table: list[int]) -> bytes:
    if len(table) > 256:
        return bytes(map(table.__getitem__, codes))
    return bytes(memoryview(codes).cast("B")[::4]).translate(bytes(table).ljust(256))  # type: ignore[arg-type]


def _sources(data: Any) -> list[Source]:
    if frame := Frame.of(data, "the data"):
        return [Source(frame)]
    given = [data] if isinstance(data, str | os.PathLike) else data
    paths = list(given) if isinstance(given, Iterable) else []
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise UsageError("A click log is a path, a list of paths or a DataFrame.")
    return [located.ratings for located in locate_all([str(os.fspath(path)) for path in paths])]


def _table(text: Text, options: ReadOptions, hint: str | None) -> Table:
    if hint and text.head.lstrip().partition("\n")[0].strip(' "') == hint:
        text.sep = text.sep or ","  # a lone column, whose cells may hold spaces
    elif not text.sep:  # cells that are empty at a line's end, and lists, mislead the usual guess
        widths = {
            sep: {row.fields for row in text.sample(sep)} for sep in ",;\t" if sep in text.head
        }
        regular = [sep for sep, own in widths.items() if len(own) == 1 and own != {1}]
        text.sep = regular[0] if len(regular) == 1 else None
    table = Table(text, options.replace(has_header=True, rating_col=hint), (), False)
    if table.width > MAX_COLUMNS:
        raise DataError(f"{text.source} has over {MAX_COLUMNS:,} columns, which is the limit.")
    return table


def _note_skipped(bad: BadLines, rows: int) -> None:
    if faults.are_many(bad.misshapen, rows + bad.skipped):
        raise DataError(
            f"{bad.source}: {bad.misshapen:,} lines have another number of fields, too many to "
            f"pass over; the first is {bad.first}. Give each row the same columns."
        )
    if bad.skipped:
        lines = counted(bad.skipped, "bad line")
        progress.warn(f"Skipped {lines} of {bad.source}; the first is {bad.first}.")
