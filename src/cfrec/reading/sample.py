"""The first lines of a text file, by which it is judged."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain, islice, starmap

from cfrec.errors import DataError
from cfrec.files import stamp_of
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import COMMENT, BadLines, Splitter, end_of_cells, last_line, trimmed
from cfrec.reading.sources import Frame, Source
from cfrec.reading.streams import are_json_lines, binary_format, text_blocks

MAX_COLUMNS = 10_000
UNCLOSED = '"'  # the one cell of a sampled line whose quote does not close
_SAMPLE_ROWS = 200
_DECLARED_SEPARATOR = r'(?i)\s*"?sep=(.)"?[,;\t ]*\n'
# Its banner, any comments, and the line that gives the matrix's size.
_MATRIX_MARKET = r"(?i)%%\w+ +matrix +coordinate +\w+ +general(%.*\n|\s)++.*\n"


class EmptyFileError(DataError):
    pass


class Line(list[str]):
    """A line's cells, without the empty ones at the end. `fields` counts those too."""

    def __init__(self, number: int, cells: list[str] | None) -> None:
        cells = [UNCLOSED] if cells is None else cells
        super().__init__(trimmed(cells))
        self.number, self.fields = number, len(cells)

    def fits(self, width: int) -> bool:
        return len(self) <= width <= self.fields


class Text:
    """An open text file, with its first block at hand to judge it by. Other formats become CSV."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.quotes = source, options.quotes
        self.sep, self.has_header = options.sep, options.has_header
        self._options, self._stamp = options, stamp_of(source.path)
        self.bad = BadLines(source, options.skip_bad_lines)
        self.format, self._skipped = binary_format(source), 0
        self._blocks = self._opened(options)
        self.head = self._first_block()
        if not self.format and are_json_lines(self.head):
            from cfrec.reading.formats import json_lines

            text, line = chain([self.head], self._blocks), self._skipped + 1
            self._blocks = json_lines.blocks(text, line, source, self.bad)
            self._headed("JSON lines", True)
            self.head = self._first_block()
        if self.format:
            self.sep, self.quotes = ",", True
        elif declared := re.match(_DECLARED_SEPARATOR, self.head):
            self.sep = self.sep or declared[1]
            self._pass_over(declared)
        if self.head.startswith("%%MatrixMarket"):
            if not (preamble := re.match(_MATRIX_MARKET, self.head)):
                raise DataError(
                    f"{source} is a Matrix Market file, but not a list of every entry. "
                    "Save it in the form 'coordinate', with the symmetry 'general'."
                )
            self._pass_over(preamble)

    def _opened(self, options: ReadOptions) -> Iterator[str]:
        source = self.source
        if not (self.format or isinstance(source.path, Frame)):
            return text_blocks(source, options.encoding)
        from cfrec.reading.formats import frames, parquet, workbook

        self.bad.unit = "row"
        if isinstance(source.path, Frame):
            self._headed("DataFrame", frames.has_header(source.path.table))
            return frames.blocks(source.path.table)
        if self.format == "xlsx":
            return workbook.blocks(source, options.sheet)
        self._headed("Parquet", True)
        return parquet.blocks(source)

    def _headed(self, format: str, has_header: bool) -> None:
        """A header that is no line of the source takes no number."""
        self.format, self.has_header = format, has_header
        self._skipped -= has_header

    def _first_block(self) -> str:
        for head in self._blocks:
            if head.strip():
                return head
            self._skipped += head.count("\n")
        raise self.empty()

    def _pass_over(self, start: re.Match[str]) -> None:
        self.head = "\n" * start[0].count("\n") + self.head[start.end() :]

    def reopened(self) -> "Text":
        return Text(self.source, self._options)

    def is_unchanged(self) -> bool:
        """Since before it was opened."""
        return self._stamp is not None and self._stamp == stamp_of(self.source.path)

    def close(self) -> None:
        assert isinstance(self._blocks, Generator)
        self._blocks.close()

    def empty(self) -> EmptyFileError:
        return EmptyFileError(f"{self.source} is empty. Check the export that wrote it.")

    def sample(self, sep: str) -> list[Line]:
        """A line that is past the limit of columns is cut short just after it."""
        end = end_of_cells(self.head, last_line(self.head), sep, MAX_COLUMNS + 1)
        head = self.head[:end] + "\n" if end else self.head
        records = Splitter(sep, self.quotes, self.source).records(iter([head]), self._skipped + 1)
        return list(islice(filter(None, starmap(Line, records)), _SAMPLE_ROWS))

    def from_line(self, line: int) -> Iterator[str]:
        rest = self.head.split("\n", line - 1 - self._skipped)[-1]
        return chain(filter(None, [rest]), self._blocks)


def column_of(rows: list[Line], column: int) -> list[str]:
    return [row[column] for row in rows if column < len(row) and row[column]]


def usual_width(rows: list[Line]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    is_remark = re.compile(COMMENT + r"(\s|$)").match
    body = [row for row in rows if not is_remark(row[0])] or rows
    # Title lines have one cell; in a short file they must not outvote the table.
    titles = next((at for at, row in enumerate(body[:5]) if len(row) > 1), 0)
    widths = Counter(len(row) for row in body[titles:])
    width, times = widths.most_common(1)[0]
    return width, times / widths.total()


def is_comment(cells: list[str], width: int) -> bool:
    """`#1001` in a row of the usual width is an id."""
    marker = re.match(COMMENT + r"(\s|$)?", cells[0])
    return marker is not None and (len(cells) != width or marker[2] is not None)
