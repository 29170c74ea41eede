"""A source as blocks of whole lines of text, unpacked and decoded."""

import io
import os
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from importlib import import_module
from itertools import islice
from typing import Any

from cfrec import progress
from cfrec.errors import DataError, either, named
from cfrec.reading.sources import SPREADSHEET, Source, opened, unzipped

MAX_LINE_LENGTH = 16_000_000
BLOCK_SIZE = 1 << 16
_PACKING = 4  # how many times smaller a packed log usually is

# Each mark runs on to a byte or a shape that no table has.
_COMPRESSIONS = {
    rb"\x1f\x8b\x08": "gzip",
    rb"BZh[1-9](1AY&SY|\x17)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
}
_UNPACK = either(f"Pipe it in: {{}} FILE | cfrec ... {named('data', '-')}", "Unpack it first")
_PARQUET = rb"PAR1[\0-\x08\x15]"
JSON_REMARK = "(#|//|```)"
_OBJECT = r'\{\s*"(\\.|[^"\\])*"\s*:'
_NOT_TEXT = {
    _PARQUET: "Parquet, which is read only as a table, from an unpacked file of its own",
    rb"\xd0\xcf\x11\xe0": SPREADSHEET,
    rb"(?s).{256}\0ustar": f"a tar archive. {_UNPACK.format('tar -xOf')}",
    rb"\s*\[\s*" + _OBJECT.encode(): "one JSON array. Write an object a line, with jq -c '.[]'",
    rb"\x89CFREC\r\n": f"a cfrec model. Open it with {named('model')}",
    rb"SQLite format 3\0": "an SQLite database. Export a table with sqlite3 -csv -header",
    rb"\x28\xb5\x2f\xfd": f"compressed with zstd. {_UNPACK.format('zstd -dc')}",
}


def text_blocks(source: Source, encoding: str | None) -> Generator[str, None, None]:
    """Each block ends with a newline, and every line end has become one."""
    with opened(source, encoding) as file, ExitStack() as stack:
        size = os.fstat(file.fileno()).st_size if file.seekable() else None
        advance = stack.enter_context(progress.task(f"Reading {source.name}", size, "B"))
        text = stack.enter_context(io.TextIOWrapper(_unpacked(source, file), codec(encoding)))
        done = 0
        while block := text.read(BLOCK_SIZE):
            rest = text.readline(MAX_LINE_LENGTH)
            if len(rest) == MAX_LINE_LENGTH:
                raise line_too_long(source)
            block += rest
            if "\0" in block:
                raise DataError(
                    f"{source} holds NUL bytes, so it is binary, damaged or in another encoding. "
                    f"If it is UTF-16 text, add {named('encoding', 'utf-16')}, or "
                    f"{named('encoding', 'utf-16-le')} if it has no byte order mark."
                )
            # Files joined with cat have a byte order mark at the start of each part.
            block = block.replace("\ufeff", "")
            yield block if block.endswith("\n") else block + "\n"
            position = file.tell() if size else done + len(block)
            advance(position - done)
            done = position


class Lookahead(Iterator[str]):
    """Blocks that can be seen before their turn. An error in reading one waits for its turn."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._ahead = blocks, deque[str]()
        self._error: DataError | None = None
        self.taken = 0

    def __next__(self) -> str:
        self.taken += 1
        if self._ahead:
            return self._ahead.popleft()
        if self._error:
            raise self._error
        return next(self._blocks)

    def peek(self, count: int) -> list[str]:
        try:
            self._ahead.extend(islice(self._blocks, max(0, count - len(self._ahead))))
        except DataError as error:
            self._error = error
        return list(islice(self._ahead, count))

    def drop(self, count: int) -> None:
        for _ in range(count):
            next(self)


def expected_size(source: Source) -> int:
    """About how much text a file holds, or 0 for a stream."""
    with suppress(OSError):
        if source.path != "-" and os.path.isfile(source.path):
            with open(source.path, "rb") as file:
                start = file.read(16)
            is_packed = any(re.match(magic, start) for magic in (*_COMPRESSIONS, rb"PK\x03\x04"))
            return os.path.getsize(source.path) * (_PACKING if is_packed else 1)
    return 0


def binary_format(source: Source) -> str | None:
    """A file that a library reads, which needs to seek in it."""
    with suppress(OSError):
        if source.path != "-" and not source.member and os.path.isfile(source.path):
            with open(source.path, "rb") as file:
                start = file.read(5)
            if re.match(_PARQUET, start):
                return "Parquet"
            if start.startswith(b"PK\3\4") and source.name.lower().endswith((".xlsx", ".xlsm")):
                return "xlsx"
    return None


def are_json_lines(head: str) -> bool:
    start = head[:5000]
    return "{" in start and bool(re.match(rf"(\s|{JSON_REMARK}.*\n)*+{_OBJECT}", start))


def codec(encoding: str | None) -> str:
    return "utf-8-sig" if encoding in (None, "utf-8") else str(encoding)


def line_too_long(source: Source) -> DataError:
    return DataError(
        f"{source} has a line of over {MAX_LINE_LENGTH:,} characters, which is the limit. "
        "Check that it is text with one record a line."
    )


def _unpacked(source: Source, file: io.BufferedReader) -> Any:
    stream: Any = file
    if source.member or file.peek(4)[:4] in (b"PK\3\4", b"PK\5\6"):
        stream = unzipped(source, file)
    for magic, module in _COMPRESSIONS.items():
        if re.match(magic, stream.peek(16)):
            stream = import_module(module).open(stream)
            break
    for magic, kind in _NOT_TEXT.items():
        if re.match(magic, stream.peek(512)):
            raise DataError(f"{source} is {kind}.")
    return stream
