"""Splitting blocks of text into cells: plain blocks by `str.split`, the rest by `csv`."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from threading import Lock
from typing import Any, NamedTuple, Self

from cfrec.errors import DataError, named, quoted
from cfrec.reading.streams import MAX_LINE_LENGTH, Lookahead

ROWS_A_BLOCK = 5000  # where rows are gathered one by one
MAX_CELLS = 1_000_000  # in one line
SECTIONS = (
    "lines such as {} head the rows below them, so a row does not hold both of its ids. "
    "Write the heading's id on each row."
)
HEADING = (  # 17:, [user 17] or # user 17
    r"(?i)(\w+ )?[\w-]*\d ?:|\[[^\W\d]+ ?\d+\]"
    r"|#+ ?(user|customer|item|movie|product)[ _]?(id)?\W*\d+:?"
)
COMMENT = r"\s*(#|%|//)"
# Stands in for a separator of several characters. Text with a NUL never gets this far.
_STAND_IN = "\0"
_UNQUOTED, _SKIP = named("quotes", False), named("skip_bad_lines", True)
_CSV_LIMIT = Lock()
Record = tuple[int, list[str] | None]  # a line's number, and its cells unless a quote is left open
# Takes the plain blocks that come next, given their line, width and fields. Gives the line after.
Shortcut = Callable[["Splitter", Lookahead, int, int, int], int]


class Block(NamedTuple):
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]  # where each row starts

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> Self:
        """Each row is its line's number and then its cells."""
        lines, *columns = zip(*rows)
        return cls(columns, lines)


def in_blocks(records: Iterator[tuple[Any, ...]]) -> Iterator[Block]:
    while rows := list(islice(records, ROWS_A_BLOCK)):
        yield Block.of(rows)


class Remedy(NamedTuple):
    """What to advise for one kind of bad line."""

    skipping: bool = True
    advice: str = ""


class BadLines:
    """Stops at the first bad row, or counts the rows skipped."""

    def __init__(self, source: object, skip: bool | None = None, unit: str = "line") -> None:
        """`skip` is None for a file to which `skip_bad_lines` does not apply."""
        self.source, self.skip, self.unit = source, skip, unit
        self.skipped = 0
        self.first: str | None = None
        self.first_advice = ""
        self.misshapen = 0  # how many of the skipped had another number of fields
        self.remedies: dict[str, Remedy] = {}
        if skip is not None:
            self.remedies["quote"] = Remedy(
                True, f"If quotes are plain text here, add {_UNQUOTED}."
            )

    def place(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"

    def header_in_another_order(self, line: int) -> DataError:
        return DataError(
            f"{self.place(line)}: the header comes again, in another order. "
            "Give the joined files the same columns."
        )

    def report(self, line: int, problem: str, fault: str = "") -> None:
        """`fault` is a role, "fields" or "quote"."""
        skipping, advice = self.remedies.get(fault, Remedy())
        if not self.skip:
            if skipping:
                remedy = "" if self.skip is None else f", or pass over it with {_SKIP}"
                advice = f"Correct it{remedy}. {advice}"
            raise DataError(f"{self.place(line)}: {problem}. {advice}".strip())
        self.skipped += 1
        self.misshapen += fault == "fields"
        if not self.first:
            self.first, self.first_advice = f"{self.unit} {line}: {problem}", advice


def is_remark(cells: Sequence[str], width: int) -> bool:
    """A comment that cannot be taken for a row, as `#1001` or `# 7,tea` can."""
    cells = trimmed(cells)
    if len(cells) == 1 and cells[0].startswith("```"):  # a table pasted from Markdown
        return True
    marker = re.match(COMMENT + r"[#%/]*(\s|$)?", cells[0]) if cells else None
    if not marker or len(cells) == width or re.fullmatch(HEADING, cells[0][:100]):
        return False
    return marker[2] is not None or (len(cells) == 1 and " " in cells[0])


def last_line(text: str) -> int:
    return text.rfind("\n", 0, -1) + 1


def end_of_cells(text: str, start: int, sep: str, most: int) -> int | None:
    """Where the line at `start` has had `most` cells, if it goes on. Nothing is split for this."""
    if text.count(sep, start) < most:
        return None
    mark = re.escape(sep)
    rest = rf"[^{mark}\n]*+" if len(sep) == 1 else rf"(?:(?!{mark}).)*+"
    cells = re.compile(rf'(?:(?>(?:"[^"\n]*+")*){rest}{mark}){{{most}}}+').match(text, start)
    return cells.end() if cells else None


def trimmed(cells: Sequence[str]) -> list[str]:
    """Cells without surrounding spaces, and without the empty ones at the end."""
    stripped = list(map(str.strip, cells))
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _first_record(reader: Iterator[list[str]]) -> list[str]:
    """`csv` has one limit on a cell's length for the whole process, so it is put back at once."""
    with _CSV_LIMIT:
        limit = csv.field_size_limit(MAX_LINE_LENGTH)
        try:
            return next(reader)
        finally:
            csv.field_size_limit(limit)


class Splitter:
    def __init__(self, sep: str, quotes: bool | None, source: object) -> None:
        self.sep, self._quotes, self._source = sep, quotes, source
        self._char = char = sep if len(sep) == 1 and sep.isascii() else _STAND_IN
        self._content = bytes(set(range(256)) - set(f"{char}\n".encode()))

    def records(self, blocks: Iterator[str], line: int) -> Iterator[Record]:
        for text in map(self._within_limit, blocks):
            lines = self._lines(text)
            yield from self._careful(lines, blocks, line)
            line += len(lines)

    def blocks(
        self,
        blocks: Iterator[str],
        line: int,
        width: int,
        bad: BadLines,
        unnamed: int = 0,
        shortcut: Shortcut | None = None,
    ) -> Iterator[Block]:
        """Rows of `width` cells, a block at a time. `unnamed` more columns are passed over."""
        first_line, heading, blocks = line, None, Lookahead(blocks)
        while True:
            if shortcut:
                line = shortcut(self, blocks, line, width, width + unnamed)
            if not (text := self._within_limit(next(blocks, ""))):
                return
            columns = self._quoted(text) if self.has_quotes(text) else self._plain(text)
            if len(columns) == width + unnamed or (
                len(columns) >= width and not any(map(any, columns[width:]))
            ):
                yield Block(columns[:width], range(line, line + len(columns[0])))
                line += len(columns[0])
                continue
            lines = self._lines(text)
            rows = []
            for start, cells in self._careful(lines, blocks, line):
                if cells is not None and (
                    not "".join(cells).strip() or (len(cells) != width and is_remark(cells, width))
                ):
                    continue
                if cells and self._quotes is None and (runs_on := "".join(cells).count("\n")):
                    spanned = lines[start - line : start - line + runs_on + 1]
                    self._refuse_stray_quotes(bad.place(start), spanned, width)
                if cells and (
                    len(cells) == width + unnamed
                    or (len(cells) >= width and not "".join(cells[width:]).strip())
                ):
                    rows.append((start, *cells[:width]))
                    continue
                if cells and len(cells) == 1:  # a first line is no title if its like comes again
                    form = re.sub(r"\d+", "0", cells[0][:100])
                    if form == heading:
                        raise DataError(f"{bad.place(start)}: {SECTIONS.format(quoted(cells[0]))}")
                    heading = form if start == first_line and "0" in form else heading
                if rows and not bad.skip:  # an earlier row may hold the first fault
                    yield Block.of(rows)
                shown = quoted(lines[start - line].replace(_STAND_IN, self.sep))
                if cells is None:
                    bad.report(start, f"a quote is not closed in {shown}", "quote")
                else:
                    problem = f"expected {width + unnamed} fields but found {len(cells)}"
                    bad.report(start, f"{problem} in {shown}", "fields")
            if rows:
                yield Block.of(rows)
            line += len(lines)

    def _refuse_stray_quotes(self, place: str, spanned: list[str], width: int) -> None:
        """Two quotes that were meant as text would swallow the rows between them."""
        if all(text.count(self._char) == width - 1 for text in spanned):
            raise DataError(
                f"{place}: a quoted cell runs over {len(spanned)} lines that each look like a row. "
                f"Add {_UNQUOTED} if quotes are plain text here, "
                f"or {named('quotes', True)} if it is one cell."
            )

    def _within_limit(self, text: str) -> str:
        """Only the last line of a block can be long."""
        if len(text) > MAX_CELLS and end_of_cells(text, last_line(text), self.sep, MAX_CELLS):
            raise DataError(
                f"{self._source} has a line of over {MAX_CELLS:,} cells, which is the limit. "
                "Check that it has one record a line."
            )
        return text

    def has_quotes(self, text: str) -> bool:
        return self._quotes is not False and '"' in text

    def _plain(self, text: str) -> Sequence[Sequence[str]]:
        """The columns of a block without quotes, or none unless all its lines are equally wide."""
        char = self._char
        text = text.replace(self.sep, char)
        if char == " " and (text[0] == " " or any(s in text for s in ("  ", " \n", "\n ", "\t"))):
            text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
        # What is left without the content shows every line's width: a short line and a long
        # one cannot make up for each other.
        skeleton = text.encode().translate(None, self._content)
        width = skeleton.index(b"\n") + 1
        if skeleton != skeleton[:width] * (len(skeleton) // width):
            return []
        cells = text.replace("\n", char).split(char)
        cells.pop()
        return [cells[column::width] for column in range(width)]

    def _quoted(self, text: str) -> Sequence[Sequence[str]]:
        """Likewise for a block with quotes, if each line is one record."""
        if self._char == _STAND_IN:
            return []
        lines = self._lines(text)
        try:
            columns = list(zip(*self._reader(iter(lines)), strict=True))
        except (csv.Error, ValueError):
            return []
        return columns if columns and len(columns[0]) == len(lines) else []

    def _lines(self, text: str) -> list[str]:
        lines = text.replace(self.sep, self._char).split("\n")[:-1]
        if self._char == " ":
            return [line.replace("\t", " ").strip(" ") for line in lines]
        return lines

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._char, skipinitialspace=True, strict=True)

    def _careful(self, lines: list[str], more: Iterator[str], first_line: int) -> Iterator[Record]:
        """One record at a time. A quoted cell that runs on extends `lines` from `more`."""
        char, at = self._char, 0
        doomed = 0  # a quote that is open at the end of a line before this one is known to fail

        def feed(start: int) -> Iterator[str]:
            nonlocal at
            for index in count(start):
                if index == len(lines):
                    lines.extend(self._lines(next(more, "")))
                if index == len(lines):
                    return
                at = index + 1
                yield lines[index] + "\n"
                if at < doomed:
                    return

        while at < len(lines):
            start, text = at, lines[at]
            cells: list[str] | None
            if not self.has_quotes(text):
                cells, at = text.split(char), at + 1
                if char == " ":
                    cells = list(filter(None, cells))
            else:
                try:
                    cells = _first_record(self._reader(feed(start)))
                except csv.Error:
                    doomed = max(doomed, at)
                    cells, at = self._as_typed(text), start + 1
                if cells and char == _STAND_IN:
                    cells = [cell.replace(char, self.sep) for cell in cells]
            yield first_line + start, cells

    def _as_typed(self, text: str) -> list[str] | None:
        """Lines that strict CSV refuses: `"a" , b`, and `"Weird Al" Yankovic` left unquoted."""
        char = re.escape(self._char)
        cell = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *?|([^{char}]*+)){char}')
        cells = []
        for match in cell.finditer(text + self._char):
            inside, bare = match.groups()
            if bare and bare.startswith('"') and bare.count('"') % 2:
                return None
            cells.append(bare if inside is None else inside.replace('""', '"'))
        return cells
