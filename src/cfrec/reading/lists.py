"""Files of ids, one a line, and files of (user, item) pairs."""

import codecs
import re
from collections.abc import Callable, Iterator

from cfrec.data.arrays import Ids, gather
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, quoted
from cfrec.reading import vocabulary
from cfrec.reading.misspellings import check_spellings
from cfrec.reading.options import ReadOptions
from cfrec.reading.reader import read_text
from cfrec.reading.sample import EmptyFileError, Text
from cfrec.reading.sources import Source, opened
from cfrec.reading.streams import MAX_LINE_LENGTH, codec, line_too_long, text_blocks
from cfrec.reading.table import Table


def read_ids(path: str, known: Ids, kind: str, encoding: str | None) -> list[str]:
    lines = "".join(text_blocks(Source(path), encoding)).split("\n")
    ids = _ids(Source(path), lines, 1, known, kind)
    check_spellings(Source(path), kind, ids, known)
    return ids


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


def _ids(source: Source, lines: list[str], first_line: int, known: Ids, kind: str) -> list[str]:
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
                if name.startswith("# ") or (
                    heading and (name == "sep=" or vocabulary.roles_named([name], (kind, "id")))
                ):
                    continue
                cells = [] if match else re.split(r"[,;\t|]", name)
                if any(known.find(cell.strip(' "')) is not None for cell in cells):
                    raise DataError(
                        f"{source}, line {line}: {quoted(name)} has several cells. "
                        f"List one {kind} id a line, and nothing else."
                    )
        if name:
            ids.append(name)
    return ids
