"""Working out a text table's separator, header and width from its first lines."""

import re
from collections.abc import Iterator, Sequence

from cfrec.errors import DataError, listed, named
from cfrec.reading import vocabulary
from cfrec.reading.header import HeaderFinder, has_row_names
from cfrec.reading.numbers import is_number
from cfrec.reading.options import SEPARATORS, ReadOptions
from cfrec.reading.records import BadLines, Block, Shortcut, Splitter, is_remark
from cfrec.reading.sample import MAX_COLUMNS, Line, Text, column_of, is_comment, usual_width
from cfrec.reading.shapes import Shape


class Table(Shape):
    """A file of rows and columns. `roles` are what its header may name."""

    is_file = True

    def __init__(
        self,
        text: Text,
        options: ReadOptions,
        roles: Sequence[str] = vocabulary.ROLES,
        takes_layouts: bool = True,
    ) -> None:
        if text.format:
            options = options.replace(has_header=text.has_header)
        self._text, headers = text, HeaderFinder(text.source, options, roles)
        samples = {sep: text.sample(sep) for sep in SEPARATORS.values() if sep in text.head}
        self.sep = text.sep or _choose_separator(text, samples, headers)
        rows = samples.get(self.sep) or text.sample(self.sep)
        if not rows:
            raise text.empty()
        header, self._unnamed = None, 0
        if (at := headers.find(rows)) is not None:
            top, rows, matrix = rows[at], rows[at + 1 :], options.layout == "matrix"
            short = matrix and rows and rows[0].fields == top.fields + 1 and len(rows[0]) > len(top)
            header = ["", *top] if short or has_row_names(top, rows) else [*top]
            if 2 * sum(row.fields == top.fields for row in rows) > len(rows):
                header += [""] * (_filled(rows, top.fields) - len(header))
                self._unnamed = 0 if matrix else top.fields - len(header)
            width = len(header)
            self._first_line = rows[0].number if rows else top.number + 1
        else:
            width = usual_width(rows)[0]
            while len(rows) > 1 and is_comment(rows[0], width):
                rows = rows[1:]
            if all(row.fields == rows[0].fields for row in rows):
                width = _filled(rows, rows[0].fields)
            self._first_line = rows[0].number
        if width > MAX_COLUMNS:
            raise DataError(
                f"{text.source} has over {MAX_COLUMNS:,} columns, which is the limit. "
                "Give each row one user and one item."
            )
        self.lines = [row for row in rows if not is_remark(row, width)]
        super().__init__(text.source, header, self.lines, width, takes_layouts)

    def blocks(self, bad: BadLines, shortcut: Shortcut | None = None) -> Iterator[Block]:
        return self.split(self._text.from_line(self._first_line), self._first_line, bad, shortcut)

    def split(
        self, blocks: Iterator[str], line: int, bad: BadLines, shortcut: Shortcut | None = None
    ) -> Iterator[Block]:
        splitter = Splitter(self.sep, self._text.quotes, self.source)
        return splitter.blocks(blocks, line, self.width, bad, self._unnamed, shortcut)

    def values(self, column: int) -> list[str]:
        """The sample's non-empty cells in one column."""
        return column_of(self.lines, column)

    def has_quoted_cells(self) -> bool:
        sep, head = re.escape(self.sep), self._text.head[:100_000]
        return '"' in head and bool(re.search(rf'(?m)(^|{sep})"[^"\n]*"({sep}|$)', head))


def _choose_separator(text: Text, samples: dict[str, list[Line]], headers: HeaderFinder) -> str:
    if not all(samples.values()):  # nothing but separators
        raise text.empty()
    shapes = {sep: usual_width(rows) for sep, rows in samples.items()}
    marked = [s for s, rows in samples.items() if s != " " and headers.named(rows) is not None]
    if not marked:
        marked = [sep for sep in samples if sep != " " and shapes[sep][0] > 1]
        headed = " " in samples and headers.named(samples[" "]) is not None
        if headed and not any(sep in samples[" "][0][0] for sep in marked):
            return " "
    if "," in marked and any(_commas_are_decimal(sep, rows) for sep, rows in samples.items()):
        marked.remove(",")
    if not marked and " " in samples and shapes[" "][1] < 0.9:  # lists of names with spaces
        used = {s: sum(len(r) > 1 for r in rows) for s, rows in samples.items() if s != " "}
        if used and 4 * max(used.values()) > len(samples[" "]):
            return max(used, key=used.__getitem__)
    if not marked:
        return " " if " " in samples or not samples else next(iter(samples))
    # Tabs are rare inside cells, so where they fit as well as another they win.
    fit = {sep: (round(shapes[sep][1], 1), sep == "\t", shapes[sep][0]) for sep in marked}
    winners = [sep for sep in marked if fit[sep] == max(fit.values())]
    if all(re.search(r"(^|\t)\d+ +[\d.]+(\t|$)", "\t".join(r)) for r in samples[winners[0]]):
        winners.append(" ")  # every row has a cell that looks like two numbers
    if len(winners) > 1:
        raise DataError(
            f"{text.source}: the separator could be any of {listed(winners)}. "
            f"Name it with {named('sep')}."
        )
    return winners[0]


def _filled(rows: list[Line], fields: int) -> int:
    """How many columns hold anything, in the rows that have so many fields."""
    return max((len(row) for row in rows if row.fields == fields), default=0)


def _commas_are_decimal(sep: str, rows: list[Line]) -> bool:
    """Whether, split at `sep`, commas appear only inside numbers after the two ids."""
    if sep == "," or usual_width(rows)[0] < 3:
        return False
    return all(
        column >= 2 and is_number(cell)
        for row in rows[len(rows) // 2 :]
        for column, cell in enumerate(row)
        if "," in cell
    )
