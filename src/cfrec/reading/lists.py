"""Files of ids, one a line or in a table's id column, and files of (user, item) pairs."""

import codecs
import re
from collections.abc import Callable, Iterator

from cfrec.data.arrays import Ids, gather
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, quoted
from cfrec.reading import vocabulary
from cfrec.reading.attributes import find_id_column
from cfrec.reading.misspellings import check_spellings
from cfrec.reading.options import ReadOptions
from cfrec.reading.reader import read_text
from cfrec.reading.records import BadLines
from cfrec.reading.sample import EmptyFileError, Text
from cfrec.reading.sources import Source, opened
from cfrec.reading.streams import MAX_LINE_LENGTH, codec, line_too_long
from cfrec.reading.table import Table

_SEPARATOR = r"[,;\t|]"
IsTitle = Callable[[str], bool]  # "10,000 BC" is no row of the item 10


class _ListText(Text):
    def lines(self) -> list[str]:
        return "".join(["\n" * self._skipped, self.head, *self._blocks]).split("\n")


def read_ids(
    path: str,
    data: Dataset,
    kind: str,
    encoding: str | None,
    is_title: IsTitle = lambda line: False,
) -> list[str]:
    source = Source(path)
    known = data.interactions.users if kind == "user" else data.interactions.items
    options = ReadOptions(encoding=encoding).with_headings(data.reading).for_side_file(kind)
    try:
        text = _ListText(source, options)
    except EmptyFileError:
        return []
    if _is_table(text, known, kind, options.column(kind), is_title):
        ids = _id_cells(Table(text, options, (kind, "id")), set(known), kind, options.column(kind))
    else:
        ids = _ids(source, text.lines(), 1, known, kind, options.column(kind), is_title)
    check_spellings(source, kind, ids, known)
    return ids


def _is_table(text: Text, known: Ids, kind: str, heading: str | None, is_title: IsTitle) -> bool:
    """An id or a title may hold a comma, so it takes a heading, or ids among cells throughout."""
    lines = [line.strip() for line in text.head.split("\n", 50)[:-1]]
    lines = [line for line in lines if line and not line.startswith("# ")]
    rows = [[cell.strip(' "') for cell in re.split(_SEPARATOR, line)] for line in lines]
    if not rows or len(rows[0]) < 2 or known.find(lines[0].strip(',;\t "')) is not None:
        return False
    if _names_ids(rows[0], kind, heading):
        return any(rows[0][1:]) or any(cell for row in rows for cell in row[1:])
    several = (
        any(row[1:]) and not re.fullmatch(r'"[^"]*"', line) for row, line in zip(rows, lines)
    )
    has_ids = any(known.find(cell) is not None for row in rows for cell in row)
    return has_ids and all(several) and not is_title(lines[0])


def _names_ids(cells: list[str], kind: str, heading: str | None) -> bool:
    alike = vocabulary.column_like(heading, cells)
    return alike is not None or bool(vocabulary.roles_named(cells, (kind, "id")))


def _id_cells(table: Table, known: set[str], kind: str, heading: str | None) -> list[str]:
    """Each id once."""
    if table.header and _names_ids(table.header, kind, heading):
        columns = [find_id_column(table, table.header, kind, heading, known)]
    else:
        columns = [at for at in range(table.width) if not known.isdisjoint(table.values(at))]
    if len(columns) != 1:
        raise DataError(
            f"{table.source} has several columns, and its {kind} ids could be in more than one. "
            f"Head the right one '{kind}', or list one {kind} id a line."
        )
    blocks = table.blocks(BadLines(table.source, None))
    cells = (cell.strip() for block in blocks for cell in block.columns[columns[0]])
    return list(dict.fromkeys(filter(None, cells)))


def id_bursts(known: Callable[[], Ids], kind: str, encoding: str | None) -> Iterator[list[str]]:
    """Ids from standard input, in the groups in which they arrive. `known` is asked for each."""
    source, pending, line = Source("-"), "", 1
    decoder = codecs.getincrementaldecoder(codec(encoding))()
    with opened(source, encoding) as stream:
        while arrived := stream.read1(1 << 20):
            *lines, pending = re.split(r"\r\n?|\n", pending + decoder.decode(arrived))
            if len(pending) > MAX_LINE_LENGTH:
                raise line_too_long(source)
            yield _ids(source, lines, line, known(), kind)
            line += len(lines)
        yield _ids(source, [pending + decoder.decode(b"", True)], line, known(), kind)


def read_pairs(path: str, options: ReadOptions, data: Dataset) -> list[tuple[str, str]]:
    """The user and item columns of a file, which has its own separator and header.

    Columns named like the data's come first.
    """
    options = options.with_headings(data.reading)
    own = ReadOptions(encoding=options.encoding)
    try:
        text = Text(Source(path), own)
        header = Table(text, options.for_side_file("user", "item")).header or []
        user, item = (
            None if (at := vocabulary.column_like(name, header)) is None else header[at]
            for name in (options.user_col, options.item_col)
        )
        log = read_text(text, own.replace(user_col=user, item_col=item), ("user", "item"))
    except EmptyFileError:
        return []
    users, items = (
        gather(list(map(str.strip, column.spellings)), column.codes)
        for column in (log.users, log.items)
    )
    check_spellings(Source(path), "user", users, data.interactions.users)
    check_spellings(Source(path), "item", items, data.interactions.items)
    return list(zip(users, items))


def _ids(
    source: Source,
    lines: list[str],
    first_line: int,
    known: Ids,
    kind: str,
    column: str | None = None,
    is_title: IsTitle = lambda line: False,
) -> list[str]:
    names = [line.strip() for line in lines]
    ids: list[str] = []
    for line, (name, index) in enumerate(zip(names, known.find_all(names)), first_line):
        if index is None and name:
            # A spreadsheet adds quotes and empty cells; a line that is not an id may have them.
            name = name.rstrip(",;\t ")
            if match := re.fullmatch(r'"((?:[^"]|"")*)"', name):
                name = match[1].replace('""', '"').strip()
            if known.find(name) is None:
                heading = first_line == 1 and not ids
                if name.startswith(("# ", "```")) or (
                    heading and (name == "sep=" or _names_ids([name], kind, column))
                ):
                    continue
                cells = [] if match else re.split(_SEPARATOR, name)
                has_id = any(known.find(cell.strip(' "')) is not None for cell in cells)
                if has_id and not is_title(name):
                    raise DataError(
                        f"{source}, line {line}: {quoted(name)} has several cells. "
                        f"List one {kind} id a line, and nothing else."
                    )
        if name:
            ids.append(name)
    return ids
