"""Where results go, and in which format."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, Literal, get_args

from cfrec import progress
from cfrec.cli.formats import Formatter
from cfrec.cli.terminal import TerminalReporter, is_terminal
from cfrec.data.arrays import as_rows
from cfrec.errors import CfrecError
from cfrec.files import TEXT, extension, replacing
from cfrec.options import Options, option

_PAGE = 500  # rows aligned as one table; it bounds the memory that a long table takes


Format = Literal["table", "tsv", "csv", "json", "jsonl"]


class Printing(Options):
    title = "Output"

    format: Format | None = option(
        None,
        "NAME",
        "table, tsv, csv, json or jsonl. Default: a table on a terminal, the extension's "
        "format with -o, and otherwise tsv.",
    )
    no_header: bool = option(False, None, "Leave out the row of column names.")


class Destination(Printing):
    output: str = option(
        "-", "FILE", "Write to FILE, whole or not at all.", short="-o", writes=TEXT
    )

    @contextmanager
    def open(self, columns: Sequence[str]) -> Iterator["Writer"]:
        with _stdout() if self.output == "-" else replacing(self.output) as stream:
            writer = Writer(stream, self.chosen_format(), columns, not self.no_header)
            yield writer
            writer.finish()

    def write(self, columns: Sequence[str], rows: list[Any]) -> None:
        with self.open(columns) as writer:
            writer.write(writer.render(list(zip(*rows))))

    def chosen_format(self) -> str:
        if self.format:
            return self.format
        if self.output == "-":
            return "table" if is_terminal(sys.stdout) else "tsv"
        named = extension(self.output).replace("ndjson", "jsonl")
        return named if named in get_args(Format) else "tsv"


class Writer:
    """`render` turns columns into what `write` takes, and can be sent to workers."""

    def __init__(self, stream: BinaryIO, format: str, columns: Sequence[str], header: bool) -> None:
        self._stream, self._format, self._columns, self._header = stream, format, columns, header
        self._formatter = Formatter(format, columns)
        # A table is aligned a page at a time, so its rows come here unformatted.
        self.render: Callable[[Any], Any] = as_rows if format == "table" else self._formatter.render
        self._page: list[Any] = []
        self._started = False
        self._on_terminal = is_terminal(stream)
        self._opening = self._formatter.header() if header else b""

    def write(self, rendered: Any) -> None:
        if self._format == "table":
            self._page += rendered
            while len(self._page) >= _PAGE:
                self._write_page()
        elif self._format != "json":
            self._emit(rendered)
        elif rendered:
            self._emit((b",\n" if self._started else b"[\n") + rendered[:-1].replace(b"\n", b",\n"))

    def flush(self) -> None:
        if self._page:
            self._write_page()
        self._stream.write(self._opening)
        self._opening = b""
        self._stream.flush()

    def finish(self) -> None:
        if self._format == "json":
            self._emit(b"\n]\n" if self._started else b"[]\n")
        self.flush()

    def write_text(self, text: str) -> None:
        self._emit(text.encode(self.encoding, "replace"))

    @property
    def encoding(self) -> str:
        return sys.stdout.encoding if self._on_terminal else "utf-8"

    @property
    def width(self) -> int | None:
        if not self._on_terminal:
            return None
        return os.get_terminal_size(self._stream.fileno()).columns or 80

    def _write_page(self) -> None:
        from cfrec.cli.table import Style, render_table

        rows, self._page = self._page[:_PAGE], self._page[_PAGE:]
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        style = Style(self.width, self.encoding, self._on_terminal and not plain, self._header)
        self.write_text(
            "\n" * (self._started and self._header) + render_table(self._columns, rows, style)
        )

    def _emit(self, content: bytes) -> None:
        # The header waits for the first rows, so a run that fails early prints nothing.
        if self._on_terminal and isinstance(progress.reporter, TerminalReporter):
            progress.reporter.clear_bars()
        self._stream.write(self._opening + content)
        self._opening, self._started = b"", True
        if self._on_terminal:
            self._stream.flush()


def titled(columns: Sequence[str], has_titles: bool) -> Sequence[str]:
    """`columns` end with the title, which is kept only where titles are known."""
    return columns if has_titles else columns[:-1]


@contextmanager
def _stdout() -> Iterator[BinaryIO]:
    if sys.stdout is None:
        raise CfrecError("Standard output is closed. Name a file with -o.")
    try:
        yield sys.stdout.buffer
    except OSError as error:
        # Python would try the same bytes again on its way out.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise CfrecError(
            f"Cannot write to standard output: {error.strerror}. Check the free space."
        ) from error
