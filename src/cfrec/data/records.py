"""Splitting blocks of text into cells: plain blocks by `str.split`, the rest by `csv`."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from cfrec.data.streams import MAX_LINE_LENGTH
from cfrec.errors import DataError, quoted

LAYOUT_ADVICE = (
    "If each line is a basket, add --layout baskets; "
    "if it is a user and then its items, --layout adjacency."
)
# Stands in for a separator of several characters. Text with a NUL never gets this far.
_STAND_IN = "\0"


class Block(NamedTuple):
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]  # where each row starts


class BadLines:
    """Stops at the first bad row, or counts the rows skipped."""

    def __init__(self, source: object, skip: bool | None = None, unit: str = "line") -> None:
        """`skip` is None for a file to which --skip-bad-lines does not apply."""
        self.source, self.skip, self.unit = source, skip, unit
        self.skipped = 0
        self.first: str | None = None

    def place(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"

    def report(self, line: int, problem: str, advice: str = "") -> None:
        if not self.skip:
            remedy = "" if self.skip is None else ", or pass over it with --skip-bad-lines"
            message = f"{self.place(line)}: {problem}. Correct it{remedy}. {advice}"
            raise DataError(message.strip())
        self.skipped += 1
        self.first = self.first or f"{self.unit} {line}: {problem}"


def trimmed(cells: Sequence[str]) -> list[str]:
    """Cells without surrounding spaces, and without the empty ones at the end."""
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def _refuse_stray_quotes(
    bad: BadLines, line: int, spanned: list[str], sep: str, width: int
) -> None:
    """Two quotes that were meant as text would swallow the rows between them."""
    if all(text.count(sep) == width - 1 for text in spanned):
        raise DataError(
            f"{bad.place(line)}: a quoted cell runs over {len(spanned)} lines that each look like "
            "a row. Add --quotes no if quotes are plain text here, "
            "or --quotes yes if it is one cell."
        )


class Splitter:
    def __init__(self, sep: str, quotes: bool | None = None) -> None:
        self.sep, self._quotes = sep, quotes
        self._char = char = sep if len(sep) == 1 and sep.isascii() else _STAND_IN
        self._content = bytes(set(range(256)) - set(f"{char}\n".encode()))
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))

    def records(
        self, blocks: Iterator[str], line: int = 1
    ) -> Iterator[tuple[int, list[str] | None]]:
        """Each record with its line. Its cells are None where a quote does not close."""
        for text in blocks:
            lines = self._lines(text)
            yield from self._careful(lines, blocks, line)
            line += len(lines)

    def blocks(
        self, blocks: Iterator[str], line: int, width: int, bad: BadLines, advice: str = ""
    ) -> Iterator[Block]:
        """Rows of `width` cells, a block at a time."""
        for text in blocks:
            columns = self._quoted(text) if self._has_quotes(text) else self._plain(text)
            if len(columns) >= width and not any(map(any, columns[width:])):
                yield Block(columns[:width], range(line, line + len(columns[0])))
                line += len(columns[0])
                continue
            lines = self._lines(text)
            rows: list[list[str]] = []
            starts: list[int] = []
            for start, cells in self._careful(lines, blocks, line):
                if cells is not None and not "".join(cells).strip():
                    continue
                if cells and self._quotes is None and (runs_on := "".join(cells).count("\n")):
                    _refuse_stray_quotes(
                        bad,
                        start,
                        lines[start - line : start - line + runs_on + 1],
                        self._char,
                        width,
                    )
                if cells and len(cells) >= width and not "".join(cells[width:]).strip():
                    rows.append(cells[:width])
                    starts.append(start)
                    continue
                if rows and not bad.skip:  # an earlier row may hold the first fault
                    yield Block(list(zip(*rows)), starts)
                self._report(bad, start, cells, lines[start - line], width, advice)
            if rows:
                yield Block(list(zip(*rows)), starts)
            line += len(lines)

    def _report(
        self, bad: BadLines, line: int, cells: list[str] | None, text: str, width: int, advice: str
    ) -> None:
        shown = quoted(text.replace(_STAND_IN, self.sep))
        if cells is None:
            bad.report(
                line,
                f"a quote is not closed in {shown}",
                "If quotes are plain text here, add --quotes no." * (bad.skip is not None),
            )
        else:
            bad.report(line, f"expected {width} fields but found {len(cells)} in {shown}", advice)

    def _has_quotes(self, text: str) -> bool:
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

    def _careful(
        self, lines: list[str], more: Iterator[str], first_line: int
    ) -> Iterator[tuple[int, list[str] | None]]:
        """One record at a time. A quoted cell that runs on extends `lines` from `more`."""
        char, at = self._char, 0

        def feed(start: int) -> Iterator[str]:
            nonlocal at
            for index in count(start):
                if index == len(lines):
                    lines.extend(self._lines(next(more, "")))
                if index == len(lines):
                    return
                at = index + 1
                yield lines[index] + "\n"

        while at < len(lines):
            start, text = at, lines[at]
            cells: list[str] | None
            if not self._has_quotes(text):
                cells, at = text.split(char), at + 1
                if char == " ":
                    cells = list(filter(None, cells))
            else:
                try:
                    cells = next(self._reader(feed(start)))
                except csv.Error:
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
