"""Files with many items a line: baskets, adjacency lists and matrices."""

import re
from collections.abc import Iterator
from itertools import count, islice, pairwise

from cfrec.data.arrays import gather
from cfrec.errors import DataError, named, quoted
from cfrec.reading import contents, vocabulary
from cfrec.reading.contents import GAPS, MARKERS, NO_RATING, NO_VALUE, TICKS, Kind
from cfrec.reading.faults import BRACKETS, are_many
from cfrec.reading.numbers import is_amount, is_number
from cfrec.reading.options import SEPARATORS, ReadOptions
from cfrec.reading.records import (
    ROWS_A_BLOCK,
    SECTIONS,
    BadLines,
    Block,
    Splitter,
    in_blocks,
    trimmed,
)
from cfrec.reading.sample import Line, Text, usual_width
from cfrec.reading.shapes import ANSWERS, Shape, layout_advice
from cfrec.reading.table import Table

_AS_ROWS = "If each line is one user and one item, leave out the layout option."
_ONLY_RATINGS = "Leave only the users and their ratings."
_COMMENT = re.compile(r"#(\s|$)|```")
_COLON = re.compile(r":(?: +|$)")  # after a user


class ListFile:
    """A basket a line, numbered from 1; or a user and then its items."""

    def __init__(self, text: Text, options: ReadOptions) -> None:
        self._text, self._owned = text, options.layout == "adjacency"
        self.numbers_users = not self._owned
        self.sep = text.sep or _list_separator(text)
        rows = [row for row in text.sample(self.sep) if not _COMMENT.match(row[0])]
        if not rows:
            raise text.empty()
        self._first_line = rows[0].number
        self._has_colons = self._owned and all(_COLON.search(row[0]) for row in rows)
        if self._has_colons:
            rows = [Line(row.number, _without_colon(row)) for row in rows]
        headed = _has_header(rows) if options.has_header is None else options.has_header
        self.header = rows[0] if headed else None
        body = rows[headed:]
        self._padding = MARKERS | _fillers(body)
        width = len(self.header) if self.header else usual_width(body)[0]
        shape = Shape(text.source, self.header, body, width)
        if shape.rows and (problem := self._misfit(shape)):
            raise DataError(f"{text.source}, line {self._first_line}: {problem}".strip())

    def _misfit(self, shape: Shape) -> str | None:
        """Why the lines plainly have another shape, and what to do."""
        if shape.has_lists():
            return BRACKETS
        if heading := shape.numbered_heading():
            return SECTIONS.format(quoted(heading))
        if shape.is_table() or (shape.names_a_table() and not (self._owned or shape.has_owners())):
            return f"its columns hold different things, which cannot all be items. {_AS_ROWS}"
        headed = not (shape.is_anonymous or shape.lists_items)
        repeats = shape.is_matrix() and 3 * shape.lines_with_repeats(self._padding) >= len(
            shape.rows
        )
        if shape.may_be_matrix and (headed or repeats or shape.has_holes()):
            return f"its cells are ratings and not items. {shape.advice()}"
        if shape.holds_answers():
            return f"its cells are answers and not items. {ANSWERS}"
        if shape.has_shared_times():
            advice = f"Remove that column, and use {named('layout', 'baskets')}."
            return f"its first column holds {shape.kind(0)}, not users or items. {advice}"
        sizes = [str(sum(cell not in self._padding for cell in row[1:])) for row in shape.rows]
        if shape.column(0) == sizes and len(sizes) > len(set(sizes)) > 2:
            return "its first column counts the items of each line. Remove that column."
        if not self._owned and shape.has_owners():
            return f"its first column is not an item. {layout_advice('adjacency')}"
        if self._owned and shape.is_baskets():
            return f"its first cells are items and not users. {layout_advice('baskets')}"
        cells = [cell for row in shape.rows for cell in row[1:]]
        if self._owned and cells and all(re.fullmatch(r"\d+:[\d.]+", cell) for cell in cells):
            return "a value follows each item. Write a user, an item and a rating a row."
        cells = [row[-1] for row in shape.rows if len(row) == 1 + self._owned]
        if len(cells) == len(shape.rows) and contents.hold_several(cells, plural=False):
            return "a cell holds several items. Use one separator throughout, without quotes."
        return None

    def _is_remark(self, cells: list[str]) -> bool:
        """A comment, or the header again."""
        if self.header and cells[0].strip() == self.header[0]:
            return trimmed(cells) == self.header
        return cells[0].startswith(("#", "`")) and bool(_COMMENT.match(cells[0]))

    def blocks(self, bad: BadLines) -> Iterator[Block]:
        lines, users, items = list[int](), list[str](), list[str]()
        for line, user, own in self._lists(bad):
            lines += [line] * len(own)
            users += [user] * len(own)
            items += own
            if len(items) >= ROWS_A_BLOCK:
                yield Block((users, items), lines)
                lines, users, items = [], [], []
        if items:
            yield Block((users, items), lines)

    def _lists(self, bad: BadLines) -> Iterator[tuple[int, str, list[str]]]:
        line, baskets, padding = self._first_line, map(str, count(1)), self._padding
        splitter = Splitter(self.sep, self._text.quotes, bad.source)
        records = splitter.records(self._text.from_line(line), line)
        for line, cells in islice(records, bool(self.header), None):
            if cells is None:
                bad.report(line, "a quote is not closed")
            elif cells and not self._is_remark(cells):
                cells = _without_colon(cells) if self._has_colons else cells
                items = cells[self._owned :]
                if not padding.isdisjoint(map(str.strip, items)):
                    items = [cell for cell in items if cell.strip() not in padding]
                if items:
                    yield line, cells[0] if self._owned else next(baskets), items


class MatrixFile:
    """A user a line and an item a column. An empty cell or 0 is no interaction."""

    def __init__(self, text: Text, options: ReadOptions) -> None:
        self._table = table = Table(text, options, ("user",))
        self.sep, self.header = table.sep, table.header
        names, indexed = table.header or [""] * table.width, int(table.has_index())
        owners = vocabulary.candidates("user", names)
        plain = [at for at in owners if vocabulary.is_plain_name(names[at])]
        has_users = plain or vocabulary.names_owner(names[indexed]) or not _holds_values(table)
        self._user = (plain or [indexed])[0] if has_users else None
        self.numbers_users = not has_users
        self._columns = [at for at in range(indexed, table.width) if at != self._user]
        self._items = [
            names[at] if self.header else str(n) for n, at in enumerate(self._columns, 1)
        ]
        if problem := self._misfit(table, options.has_header):
            raise DataError(f"{table.source}: {problem}")

    def _misfit(self, table: Table, has_header: bool | None) -> str | None:
        items, top = self._items, table.header or [""]
        odd_corner = bool(top[0]) and not vocabulary.names_owner(top[0])
        may_be_data = odd_corner and any(map(is_number, top))
        whole = Shape(table.source, None, [top] * may_be_data + table.rows, table.width)
        if table.names_a_table() or (whole.is_table() and (may_be_data or not table.header)):
            return f"its columns are not items. {_AS_ROWS}"
        if not items:
            return "found one column, but a matrix has one for each item."
        if are_many(sum(not row.fits(table.width) for row in table.lines), len(table.rows), False):
            return "the lines differ in length, as those of a matrix do not."
        for at in self._columns:
            words = [c for c in table.column(at) if c not in NO_RATING and c.lower() not in TICKS]
            if 2 * sum(map(is_amount, words)) < len(words) or table.kind(at) == Kind.EPOCH:
                advice = table.advice() or _ONLY_RATINGS
                return f"{table.label(at)} does not hold ratings. {advice} {table.shown()}"
        if problem := _off_the_scale(table, self._columns):
            return problem
        users = [] if self._user is None else list(filter(None, table.column(self._user)))
        if len(set(users)) < len(users) * 0.9:
            return f"a user has several lines, so this is no matrix. {_AS_ROWS}"
        if not table.header:
            return None
        values = {cell for row in table.rows for cell in row[1:]}
        unnamed = "" in items or len(set(items)) < len(items)
        numbers = all(map(is_number, filter(None, items))) and not contents.ascends(items)
        alike = unnamed or contents.kind_of(items) == Kind.SCALE or values & {*items}
        if numbers and alike and odd_corner and not has_header:
            advice = f"To number them from 1, add {named('has_header', False)}."
            return f"its first line does not name the items. {advice}"
        if unnamed:
            return "the header must name each item, and only once."
        has_values = table.rows and len(table.rows[0]) > 1
        if self._user == 0 and vocabulary.candidates("item", top[:1]) and has_values:
            return f"its lines are items ({quoted(top[0])}). Transpose it."
        for name in (items[-1], *users[-1:]):
            if vocabulary.plain(name) in ("total", "grandtotal", "all", "sum"):
                return f"{quoted(name)} sums up the others. Remove the totals."
        return None

    def blocks(self, bad: BadLines) -> Iterator[Block]:
        return in_blocks(self._records(bad))

    def _records(self, bad: BadLines) -> Iterator[tuple[int, str, str, str]]:
        users = map(str, count(1))
        for block in self._table.blocks(bad):
            for line, cells in zip(block.lines, zip(*block.columns)):
                if trimmed(cells) == self.header:
                    continue
                user = next(users) if self._user is None else cells[self._user]
                for item, cell in zip(self._items, gather(cells, self._columns)):
                    if cell not in NO_RATING:
                        value = TICKS.get(cell.strip().lower(), cell.strip())
                        if value not in NO_RATING and not re.fullmatch(
                            r"-?0*[.,]?0*(e\+0+)?", value
                        ):
                            yield line, user, item, value


def _without_colon(cells: list[str]) -> list[str]:
    user, *first_item = _COLON.split(cells[0], maxsplit=1)
    return [user, *filter(None, first_item), *cells[1:]]


def _off_the_scale(shape: Shape, columns: list[int]) -> str | None:
    """Among ratings of up to 10, a column of ages or a code such as 99 would outweigh them all."""
    values = {cell for at in columns for cell in shape.column(at)}
    large = {v for v in values if is_number(v) and abs(float(v.replace(",", "."))) > 10}
    holders = [at for at in columns if not large.isdisjoint(shape.column(at))]
    are_codes = all(re.fullmatch(r"-?9+[89]([.,]0+)?", value) for value in large)
    if are_codes and len(holders) > 1 and values - large - NO_RATING:
        advice = "If it stands for no rating, empty those cells."
        return f"{quoted(min(large))} lies far off the scale of the other ratings. {advice}"
    for at in holders if 2 * len(holders) < len(columns) else ():
        cells = [cell for cell in shape.column(at) if cell not in GAPS]
        if len(cells) > 3 and large.issuperset(cells):
            return f"{shape.label(at)} is not on the scale of the other columns. {_ONLY_RATINGS}"
    return None


def _holds_values(shape: Shape) -> bool:
    """Whether the first column is one more item, so that the lines have no names."""
    cells = shape.column(0)
    if shape.header and not shape.header[0]:
        return False
    if all(cell.lower() in ("0", "1", "true", "false", "") for cell in cells):
        return len(cells) > 1
    gaps = not NO_VALUE.isdisjoint(cells) or len(set(cells)) < len(cells)
    ticked = all(cell in GAPS or cell.lower() in TICKS for cell in cells)
    return gaps and (ticked or shape.kinds() <= {Kind.SCALE, Kind.NOTHING})


def _fillers(rows: list[Line]) -> set[str]:
    """Values such as NA or 0, if they only fill lines up to one length."""
    if all(row[-2:] == ["-1", "-2"] for row in rows):  # SPMF's ends of a basket and of a line
        return {"-1", "-2"}
    if len(set(map(len, rows))) != 1:
        return set()
    return {
        filler
        for filler in (*NO_VALUE, "0", "-1", "-", "?")
        if any(row[-2:] == [filler] * 2 for row in rows)
        and all(set(row[row.index(filler, 1) :]) == {filler} for row in rows if filler in row[1:])
    }


def _has_header(rows: list[Line]) -> bool:
    first, below = rows[0], rows[1:]
    if vocabulary.are_placeholders(first, below):
        return True
    even = len(below) > 1 and all(row.fields == first.fields for row in below)
    padded = even and len(first) > 3 and any(len(row) < len(first) for row in below)
    if padded and first[0] == "0" and contents.counts_rows(first):
        return True  # pandas numbers the columns
    if first[0] and any(first[0] in row for row in below) and first not in below:
        return False
    gaps = [b.number - a.number > 1 for a, b in pairwise(rows)]
    if len(first) == 1 and " " in first[0] and gaps[:2] == [True, False] and sum(gaps) == 1:
        return True  # a title, set off by an empty line
    shape = Shape("", first, below, len(first))
    return (
        vocabulary.names_owner(first[0])
        or (len(first) < 3 and vocabulary.plain(first[-1]) in ("items", "products"))
        or shape.names_a_table()
        or (shape.lists_items and not any(first[-1] in row for row in shape.rows))
        or (even and shape.may_be_matrix and not any(map(is_number, first)))
    )


def _list_separator(text: Text) -> str:
    lines = [
        re.sub(r'"[^"]*"', "x", line[:10_000]).strip()
        for line in text.head.split("\n")[:1000]
        if line.strip() and not line.startswith("# ")
    ]
    spread = {sep: sum(sep in line for line in lines) for sep in SEPARATORS.values()}
    marked = max((sep for sep in spread if sep != " "), key=spread.__getitem__)
    if spread[marked] * 10 <= spread[" "]:
        return " "
    if len(lines) > 1 and all(line.count(marked) <= 1 for line in lines):
        for line in lines:
            if re.fullmatch(r"\w*\d([ ,]+\w*\d)+", line.partition(marked)[2].strip()):
                advice = "Use one throughout"
                if marked == "\t" and "," not in line:
                    advice = f"Add {named('sep', 'space')}, which covers tabs too"
                raise DataError(
                    f"{text.source}: the line {quoted(line)} seems to use two separators. {advice}."
                )
    return marked
