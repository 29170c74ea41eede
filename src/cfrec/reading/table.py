"""Working out a text table's separator, header and width from its first lines."""

import re
from collections.abc import Iterator, Sequence

from cfrec.errors import DataError, listed, named
from cfrec.reading import vocabulary
from cfrec.reading.header import HeaderFinder, has_row_names
from cfrec.reading.numbers import is_number
from cfrec.reading.options import SEPARATORS, ReadOptions
from cfrec.reading.records import BadLines, Block, Splitter, is_remark
from cfrec.reading.sample import MAX_COLUMNS, Row, Text, column_of, is_comment, usual_width


class Table:
    """A file of rows and columns. `roles` are what its header may name."""

    def __init__(
        self,
        text: Text,
        options: ReadOptions,
        roles: Sequence[str] = vocabulary.ROLES,
        matrix: bool = False,
    ) -> None:
        """A `matrix` has a header unless the options deny it, whatever its names are."""
        self._text, self._headers = text, HeaderFinder(text.source, options, roles)
        self.source = text.source
        samples = {sep: text.sample(sep) for sep in SEPARATORS.values() if sep in text.head}
        self.sep = text.sep or self._choose_separator(samples)
        rows = samples.get(self.sep) or text.sample(self.sep)
        if not rows:
            raise text.empty()
        self.header: list[str] | None = None
        self._unnamed = 0
        if matrix and options.has_header is not False:
            at: int | None = _top_of_matrix(rows)
        else:
            at = self._headers.find(rows, options.has_header)
        if at is not None:
            heading, rows = rows[at], rows[at + 1 :]
            short = (
                matrix
                and bool(rows)
                and all(
                    r.fields == heading.fields + 1 and len(r.cells) > len(heading.cells)
                    for r in rows[:1]
                )
            )
            self.header = [""] * (short or has_row_names(heading.cells, rows)) + heading.cells
            if 2 * sum(row.fields == heading.fields for row in rows) > len(rows):
                self.header += [""] * (_filled(rows, heading.fields) - len(self.header))
                self._unnamed = 0 if matrix else heading.fields - len(self.header)
            self.width = len(self.header)
            self._first_line = rows[0].line if rows else heading.line + 1
        else:
            self.width = usual_width(rows)[0]
            while len(rows) > 1 and is_comment(rows[0].cells, self.width):
                rows = rows[1:]
            if all(row.fields == rows[0].fields for row in rows):
                self.width = _filled(rows, rows[0].fields)
            self._first_line = rows[0].line
        self.rows = [row for row in rows if not is_remark(row.cells, self.width)]
        if self.width > MAX_COLUMNS:
            raise DataError(
                f"{self.source} has over {MAX_COLUMNS:,} columns, which is the limit. "
                "Give each row one user and one item."
            )

    def blocks(self, bad: BadLines) -> Iterator[Block]:
        splitter, line = Splitter(self.sep, self._text.quotes, self.source), self._first_line
        return splitter.blocks(self._text.from_line(line), line, self.width, bad, self._unnamed)

    def values(self, column: int) -> list[str]:
        """The sample's non-empty cells in one column."""
        return column_of(self.rows, column)

    def has_quoted_cells(self) -> bool:
        sep, head = re.escape(self.sep), self._text.head[:100_000]
        return '"' in head and bool(re.search(rf'(?m)(^|{sep})"[^"\n]*"({sep}|$)', head))

    def _choose_separator(self, samples: dict[str, list[Row]]) -> str:
        if not all(samples.values()):  # nothing but separators
            raise self._text.empty()
        shapes = {sep: usual_width(rows) for sep, rows in samples.items()}
        headed = [sep for sep, rows in samples.items() if self._headers.named(rows) is not None]
        marked = [sep for sep in headed if sep != " "]
        if not marked:
            marked = [sep for sep in samples if sep != " " and shapes[sep][0] > 1]
            if headed and not any(sep in samples[" "][0].cells[0] for sep in marked):
                return " "
        if "," in marked and any(_commas_are_decimal(sep, rows) for sep, rows in samples.items()):
            marked.remove(",")
        if not marked and " " in samples and shapes[" "][1] < 0.9:  # lists of names with spaces
            used = {
                s: sum(len(r.cells) > 1 for r in rows) for s, rows in samples.items() if s != " "
            }
            if used and 4 * max(used.values()) > len(samples[" "]):
                return max(used, key=used.__getitem__)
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
                f"Name it with {named('sep')}."
            )
        return winners[0]


def _filled(rows: list[Row], fields: int) -> int:
    """How many columns hold anything, in the rows that have so many fields."""
    return max((len(row.cells) for row in rows if row.fields == fields), default=0)


def _top_of_matrix(rows: list[Row]) -> int:
    """The first row under any titles and comments."""
    width = max(len(row.cells) for row in rows)
    wide = (at for at, row in enumerate(rows) if len(row.cells) > 1 and 2 * row.fields > width)
    return next((at for at in wide if not re.match(r"#\s", rows[at].cells[0])), 0)


def _commas_are_decimal(sep: str, rows: list[Row]) -> bool:
    """Whether, split at `sep`, commas appear only inside numbers after the two ids."""
    if sep == "," or usual_width(rows)[0] < 3:
        return False
    return all(
        column >= 2 and is_number(cell)
        for row in rows[len(rows) // 2 :]
        for column, cell in enumerate(row.cells)
        if "," in cell
    )
