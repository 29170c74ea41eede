"""Working out a text table's separator, header and width from its first lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from cfrec.data import vocabulary
from cfrec.data.numbers import is_number
from cfrec.data.options import SEPARATORS, ReadOptions
from cfrec.data.records import LAYOUT_ADVICE, BadLines, Block, Splitter, trimmed
from cfrec.data.sources import Source
from cfrec.data.streams import text_blocks
from cfrec.data.times import looks_like_date
from cfrec.errors import DataError, listed

MAX_COLUMNS = 10_000
_SAMPLE_ROWS = 200
_COMMENT = r"\s*(#|%|//)"
_DECLARED_SEPARATOR = r'(?i)\s*"?sep=(.)"?[,;\t ]*\n'


class EmptyFileError(DataError):
    pass


class Row(NamedTuple):
    line: int
    cells: list[str]


class Text:
    """An open text file, with its first block at hand to judge it by."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.quotes = source, options.quotes
        self._blocks = text_blocks(source, options.encoding)
        self._skipped = 0
        for head in self._blocks:
            if head.strip():
                break
            self._skipped += head.count("\n")
        else:
            raise self.empty()
        self.head = head
        self.sep = options.sep
        if declared := re.match(_DECLARED_SEPARATOR, self.head):
            self.sep = self.sep or declared[1]
            self.head = "\n" * declared[0].count("\n") + self.head[declared.end() :]

    def empty(self) -> EmptyFileError:
        return EmptyFileError(f"{self.source} is empty. Check the export that wrote it.")

    def sample(self, sep: str) -> list[Row]:
        records = Splitter(sep, self.quotes).records(iter([self.head]), self._skipped + 1)
        rows = (Row(line, trimmed(['"'] if cells is None else cells)) for line, cells in records)
        return list(islice((row for row in rows if row.cells), _SAMPLE_ROWS))

    def from_line(self, line: int) -> Iterator[str]:
        rest = self.head.split("\n", line - 1 - self._skipped)[-1]
        return chain(filter(None, [rest]), self._blocks)


class Table:
    """A file of rows and columns. `roles` are what its header may name."""

    def __init__(
        self, text: Text, options: ReadOptions, roles: Sequence[str] = vocabulary.ROLES
    ) -> None:
        self._text, self._roles = text, roles
        self.source = text.source
        given = (options.column(role) for role in vocabulary.ROLES)
        self._given_names = {
            vocabulary.plain(name) for name in given if name and not name.isdecimal()
        } - {"none"}
        samples = {sep: text.sample(sep) for sep in SEPARATORS.values() if sep in text.head}
        self.sep = text.sep or self._choose_separator(samples)
        rows = samples.get(self.sep) or text.sample(self.sep)
        if not rows:
            raise text.empty()
        self.header: list[str] | None = None
        at = self._find_header(rows, options.has_header)
        if at is not None:
            heading, self.rows = rows[at], rows[at + 1 :]
            self.header = [""] * _has_row_names(heading.cells, self.rows) + heading.cells
            self.width = len(self.header)
            self._first_line = self.rows[0].line if self.rows else heading.line + 1
        else:
            self.width = _usual_width(rows)[0]
            while len(rows) > 1 and _is_comment(rows[0].cells, self.width):
                rows = rows[1:]
            self.rows, self._first_line = rows, rows[0].line
        if self.width > MAX_COLUMNS:
            raise DataError(f"{self.source} has over {MAX_COLUMNS:,} columns. {LAYOUT_ADVICE}")

    def blocks(self, bad: BadLines, advice: str = "") -> Iterator[Block]:
        splitter, line = Splitter(self.sep, self._text.quotes), self._first_line
        return splitter.blocks(self._text.from_line(line), line, self.width, bad, advice)

    def values(self, column: int) -> list[str]:
        """The sample's non-empty cells in one column."""
        return _column(self.rows, column)

    def is_ragged(self) -> bool:
        return len(self.rows) > 3 and _usual_width(self.rows)[1] < 0.6

    def _names(self, cells: list[str]) -> int:
        """How many columns of a row have names that we know or were given."""
        if len(cells) > MAX_COLUMNS or any(map(is_number, cells[:1])):
            return 0
        given = len(self._given_names & set(map(vocabulary.plain, cells)))
        return max(vocabulary.roles_named(cells, self._roles), 2 * given)

    def _named_header(self, rows: list[Row]) -> int | None:
        """The first row that names two columns, if only titles and comments stand above it."""
        width = _usual_width(rows)[0]
        for at, row in enumerate(rows[:50]):
            cells, comment = row.cells, re.match(_COMMENT, row.cells[0])
            if (len(cells) == width if comment else len(cells) > 1) and self._names(cells) >= 2:
                follower = rows[at + 1].cells if at + 1 < len(rows) else []
                if self._names(follower) < self._names(cells) or follower == cells:
                    return at
            elif len(cells) == width and not comment and not _is_prose(cells):
                break
        return None

    def _choose_separator(self, samples: dict[str, list[Row]]) -> str:
        if not all(samples.values()):  # nothing but separators
            raise self._text.empty()
        shapes = {sep: _usual_width(rows) for sep, rows in samples.items()}
        headed = [sep for sep, rows in samples.items() if self._named_header(rows) is not None]
        marked = [sep for sep in headed if sep != " "]
        if not marked:
            marked = [sep for sep in samples if sep != " " and shapes[sep][0] > 1]
            if headed and not any(sep in samples[" "][0].cells[0] for sep in marked):
                return " "
        if "," in marked and any(_commas_are_decimal(sep, rows) for sep, rows in samples.items()):
            marked.remove(",")
        if not marked:
            return " " if " " in samples or not samples else next(iter(samples))
        # Tabs are rare inside cells, so where they fit as well as another they win.
        fit = {sep: (round(shapes[sep][1], 1), sep == "\t", shapes[sep][0]) for sep in marked}
        winners = [sep for sep in marked if fit[sep] == max(fit.values())]
        if all(
            re.search(r"(^|\t)\d+ +[\d.]+(\t|$)", "\t".join(r.cells)) for r in samples[winners[0]]
        ):
            winners.append(" ")  # every row has a cell that looks like two numbers
        if len(winners) > 1:
            raise DataError(
                f"{self.source}: the separator could be any of {listed(winners)}. "
                "Name it with --sep."
            )
        return winners[0]

    def _find_header(self, rows: list[Row], has_header: bool | None) -> int | None:
        if has_header is False:
            return None
        at = self._named_header(rows)
        if at is not None:
            return at
        width = _usual_width(rows)[0]
        wide = (at for at, row in enumerate(rows) if len(row.cells) >= width)
        at = next((at for at in wide if not _is_comment(rows[at].cells, width)), 0)
        cells, below = rows[at].cells, rows[at + 1 :]
        if has_header or vocabulary.are_placeholders(cells, [row.cells for row in below]):
            return at
        columns = [_column(below, column) for column in range(min(len(cells), MAX_COLUMNS))]
        if any(is_number(cell) or cell in values for cell, values in zip(cells, columns)):
            return None
        # A word above a column of numbers or dates is its name.
        if any(
            re.fullmatch(r"[^\W\d]\D*", cell) or (re.match(r"[^\W\d]", cell) and len(values) > 9)
            for cell, values in zip(cells, columns)
            if values and all(is_number(value) or looks_like_date(value) for value in values)
        ):
            return at
        if self._names(cells) and len(cells) > 1:
            plainly_a_name = r"(?i)[\W_]id$|[a-z](?-i:I)d$|^(user|item|id|title|sku)$"
            if any(re.search(plainly_a_name, cell) for cell in cells):
                return at
            raise DataError(
                f"{self.source}, line {rows[at].line}: cannot tell whether {listed(cells)} is a "
                "header. Add --has-header yes or --has-header no."
            )
        return None


def _has_row_names(header: list[str], rows: list[Row]) -> bool:
    """R's write.table numbers the rows in a column that the header leaves out."""
    return len(rows) > 1 and all(
        len(row.cells) == len(header) + 1 and row.cells[0] == str(number)
        for number, row in enumerate(rows, 1)
    )


def _column(rows: list[Row], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells) and row.cells[column]]


def _usual_width(rows: list[Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    body = [row for row in rows if not re.match(_COMMENT + r"(\s|$)", row.cells[0])] or rows
    # Title lines have one cell; in a short file they must not outvote the table.
    titles = next((at for at, row in enumerate(body[:5]) if len(row.cells) > 1), 0)
    widths = Counter(len(row.cells) for row in body[titles:])
    width, times = widths.most_common(1)[0]
    return width, times / widths.total()


def _is_comment(cells: list[str], width: int) -> bool:
    """`#1001` in a row of the usual width is an id."""
    marker = re.match(_COMMENT + r"(\s|$)?", cells[0])
    return marker is not None and (len(cells) != width or marker[2] is not None)


def _is_prose(cells: list[str]) -> bool:
    """A title that happens to hold as many separators as a row."""
    return any(" " in cell for cell in cells) or not any(map(is_number, cells))


def _commas_are_decimal(sep: str, rows: list[Row]) -> bool:
    """Whether, split at `sep`, commas appear only inside numbers after the two ids."""
    if sep == "," or _usual_width(rows)[0] < 3:
        return False
    return all(
        column >= 2 and is_number(cell)
        for row in rows[len(rows) // 2 :]
        for column, cell in enumerate(row.cells)
        if "," in cell
    )
