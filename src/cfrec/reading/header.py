"""Which of the first rows is the header, if any."""

import re
from collections.abc import Sequence

from cfrec.errors import DataError, listed, named
from cfrec.reading import vocabulary
from cfrec.reading.contents import NO_VALUE, TICKS
from cfrec.reading.numbers import is_number
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import COMMENT
from cfrec.reading.sample import MAX_COLUMNS, Line, column_of, is_comment, usual_width
from cfrec.reading.sources import Source
from cfrec.reading.times import looks_like_date


class HeaderFinder:
    def __init__(self, source: Source, options: ReadOptions, roles: Sequence[str]) -> None:
        """`roles` are what the header may name."""
        self._source, self._options, self._roles = source, options, roles
        given = (options.column(role) for role in vocabulary.ROLES)
        names = {vocabulary.plain(name) for name in given if name and not name.isdecimal()}
        self._given_names = names - {"none"}

    def _names(self, cells: list[str]) -> int:
        """How many columns of a row have names that we know or were given."""
        if len(cells) > MAX_COLUMNS or any(map(is_number, cells[:1])):
            return 0
        given = len(self._given_names & set(map(vocabulary.plain, cells)))
        return max(vocabulary.roles_named(cells, self._roles), 2 * given)

    def named(self, rows: list[Line]) -> int | None:
        """The first row that names two columns, if only titles and comments stand above it."""
        width = usual_width(rows)[0]
        like_rows = 0  # titles that happen to hold as many separators as a row
        for at, cells in enumerate(rows[:50]):
            comment = re.match(COMMENT, cells[0])
            if (len(cells) == width if comment else len(cells) > 1) and self._names(cells) >= 2:
                follower = rows[at + 1] if at + 1 < len(rows) else []
                if self._names(follower) < self._names(cells) or follower == cells:
                    return (
                        at if not like_rows or any(map(vocabulary.is_plain_name, cells)) else None
                    )
            elif len(cells) == width and not comment:
                like_rows += 1
                if like_rows > 3 or (any(map(is_number, cells)) and " " not in "".join(cells)):
                    break
        return None

    def find(self, rows: list[Line]) -> int | None:
        """A matrix has a header unless the options deny it, whatever its names are."""
        has_header, top = self._options.has_header, rows[0]
        if has_header is False:
            return None
        if self._options.layout == "matrix":
            return _top_of_matrix(rows)
        if (at := self.named(rows)) is not None:
            return at
        if has_row_names(top, rows[1:]) and not any(map(is_number, top)) and len(top) > 2:
            return 0
        width = usual_width(rows)[0]
        wide = (at for at, row in enumerate(rows) if len(row) >= width)
        at = next((at for at in wide if not is_comment(rows[at], width)), 0)
        cells, below = rows[at], rows[at + 1 :]
        if has_header or vocabulary.are_placeholders(cells, below) or _heads_a_matrix(cells, below):
            return at
        columns = [column_of(below, column) for column in range(min(len(cells), MAX_COLUMNS))]
        if any(is_number(cell) or cell in values for cell, values in zip(cells, columns)):
            return None
        # A word above a column of numbers or dates is its name.
        if any(
            re.fullmatch(r"[^\W\d]\D*", cell) or (re.match(r"[^\W\d]", cell) and len(values) > 9)
            for cell, values in zip(cells, columns)
            if cell not in NO_VALUE
            and values
            and all(is_number(value) or looks_like_date(value) for value in values)
        ):
            return at
        # So is a row of words, if all the ids under one of them have digits.
        if not re.search(r"\d", "".join(cells)) and any(
            cell not in NO_VALUE and len(values) > 9 and all(re.search(r"\d", v) for v in values)
            for cell, values in zip(cells, columns)
        ):
            return at
        if self._names(cells) and len(cells) > 1:
            if any(map(vocabulary.is_plain_name, cells)):
                return at
            raise DataError(
                f"{self._source}, line {rows[at].number}: cannot tell whether {listed(cells)} is a "
                f"header. Add {named('has_header', True)} or {named('has_header', False)}."
            )
        return None


def _top_of_matrix(rows: list[Line]) -> int:
    """The first row under any titles and comments."""
    width = max(len(row) for row in rows)
    wide = (at for at, row in enumerate(rows) if len(row) > 1 and 2 * row.fields > width)
    return next((at for at in wide if not re.match(r"#\s", rows[at][0])), 0)


def _heads_a_matrix(cells: list[str], below: list[Line]) -> bool:
    """A corner that is empty or says `user`, and then the items, which may well be numbers."""
    firsts = column_of(below, 0)
    corner = not cells[0] or (vocabulary.names_owner(cells[0]) and cells[0] not in firsts)
    if not corner or not len(set(cells)) == len(cells) > 3 or not 0 < len(firsts) == len(below):
        return False
    return not cells[0] or vocabulary.is_plain_name(cells[0]) or _names_over_values(cells, below)


def _names_over_values(cells: list[str], below: list[Line]) -> bool:
    values = {cell.lower() for row in below for cell in row[1:] if cell not in NO_VALUE}
    return not any(map(is_number, cells)) and all(v in TICKS or is_number(v) for v in values)


def has_row_names(header: list[str], rows: list[Line]) -> bool:
    """R's write.table names the rows in a column that the header leaves out."""
    if len(rows) < 2 or any(len(row) != len(header) + 1 for row in rows):
        return False
    if all(row[0] == str(number) for number, row in enumerate(rows, 1)):
        return True
    matrix = len(header) > 2 and not vocabulary.roles_named(header, ("user", "rating"))
    return matrix and _names_over_values(header, rows)
