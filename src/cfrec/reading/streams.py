"""A source as blocks of whole lines of text, unpacked and decoded."""

import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import IO, TYPE_CHECKING, Any

from cfrec import progress
from cfrec.errors import DataError
from cfrec.reading.sources import Source, ratings_member

if TYPE_CHECKING:
    from zipfile import ZipFile

MAX_LINE_LENGTH = 16_000_000
BLOCK_SIZE = 1 << 16

_NOT_DATA = r"/$|(^|/)(\.[^./]|__MACOSX)"  # a zip's folders and hidden files
# Each mark runs on to a byte or a shape that no table has.
_COMPRESSIONS = {
    rb"\x1f\x8b\x08": "gzip",
    rb"BZh[1-9](1AY&SY|\x17)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
}
_SPREADSHEET = "an Excel (xlsx, xls) or ods spreadsheet. Export it with Save As > CSV UTF-8"
_PARQUET = (
    "a Parquet file. Convert it to CSV, for example with "
    "pandas.read_parquet('in.parquet').to_csv('out.csv', index=False)"
)
_NOT_TEXT = {
    rb"PAR1[\0-\x08\x15]": _PARQUET,
    rb"\xd0\xcf\x11\xe0": _SPREADSHEET,
    rb"(?s).{256}\0ustar": "a tar archive. Pipe it in: tar -xOf FILE | cfrec ... --data -",
    rb'\s*(\[\s*)?\{\s*"(\\.|[^"\\])*"\s*:': (
        "JSON. Convert it to CSV, as with jq -r '[.user, .item] | @csv'"
    ),
    rb"\x89CFREC\r\n": "a cfrec model. Open it with --model",
    rb"SQLite format 3\0": "an SQLite database. Export a table with sqlite3 -csv -header",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd. Pipe it in: zstd -dc FILE | cfrec ... --data -",
}


def text_blocks(source: Source, encoding: str | None) -> Generator[str, None, None]:
    """Each block ends with a newline, and every line end has become one."""
    with reading(source, encoding), ExitStack() as stack:
        file = stack.enter_context(open_bytes(source))
        size = os.fstat(file.fileno()).st_size if file.seekable() else None
        advance = stack.enter_context(progress.task(f"Reading {source.name}", size, "B"))
        text = io.TextIOWrapper(_unpacked(source, file, stack), codec(encoding))
        done = 0
        while block := text.read(BLOCK_SIZE):
            rest = text.readline(MAX_LINE_LENGTH)
            if len(rest) == MAX_LINE_LENGTH:
                raise line_too_long(source)
            block += rest
            if "\0" in block:
                raise DataError(
                    f"{source} holds NUL bytes, so it is binary, damaged or in another encoding. "
                    "If it is UTF-16 text, add --encoding utf-16."
                )
            # Files joined with cat have a byte order mark at the start of each part.
            block = block.replace("\ufeff", "")
            yield block if block.endswith("\n") else block + "\n"
            position = file.tell() if size else done + len(block)
            advance(position - done)
            done = position


def codec(encoding: str | None) -> str:
    return "utf-8-sig" if encoding in (None, "utf-8") else str(encoding)


def open_bytes(source: Source) -> io.BufferedReader:
    if source.path == "-":
        if sys.stdin is None:
            raise DataError("Standard input is closed. Name a file in place of -.")
        return open(sys.stdin.fileno(), "rb", closefd=False)
    return open(source.path, "rb")


def line_too_long(source: Source) -> DataError:
    return DataError(
        f"{source} has a line of over {MAX_LINE_LENGTH:,} characters, which is the limit. "
        "Check that it is text with one record a line."
    )


@contextmanager
def reading(source: Source, encoding: str | None = None) -> Iterator[None]:
    """Turn what can go wrong between a path and its text into a clear error."""
    try:
        yield
    except UnicodeError as error:
        raise DataError(
            f"{source} is not {encoding or 'UTF-8'} text ({getattr(error, 'reason', error)}). "
            "Name its encoding with --encoding, such as cp1252 or latin-1 (Western), utf-16, "
            "gbk (Chinese) or shift_jis (Japanese); it applies to all of a command's files."
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise DataError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
        # lzma and zipfile are imported on demand, so their errors are known by module.
        unpacking = type(error).__module__ in ("_lzma", "zipfile")
        if unpacking or isinstance(error, OSError | EOFError | zlib.error):
            raise DataError(
                f"{source} is truncated or damaged ({error}). Copy or download it again."
            ) from error
        raise


def zip_members(source: Source) -> list[str]:
    with reading(source), open_bytes(source) as file:
        return _members(source, _from_zip(source, lambda: _open_zip(file)))


def _unpacked(source: Source, file: io.BufferedReader, stack: ExitStack) -> IO[bytes]:
    stream: Any = file
    if source.name.lower().endswith((".xlsx", ".xlsm", ".ods", ".parquet")):
        kind = _PARQUET if source.name.lower().endswith(".parquet") else _SPREADSHEET
        raise DataError(f"{source} is {kind}.")
    if source.member or file.peek(4)[:4] in (b"PK\3\4", b"PK\5\6"):
        archive = stack.enter_context(_from_zip(source, lambda: _open_zip(file)))
        member = source.member or ratings_member(str(source), _members(source, archive))
        stream = stack.enter_context(_from_zip(source, lambda: archive.open(member)))
    for magic, module in _COMPRESSIONS.items():
        if re.match(magic, stream.peek(16)):
            stream = stack.enter_context(import_module(module).open(stream))
            break
    for magic, kind in _NOT_TEXT.items():
        if re.match(magic, stream.peek(512)):
            raise DataError(f"{source} is {kind}.")
    unpacked: IO[bytes] = stream
    return unpacked


def _open_zip(file: io.BufferedReader) -> "ZipFile":
    from zipfile import ZipFile

    return ZipFile(file if file.seekable() else io.BytesIO(file.read()))


def _from_zip(source: Source, action: Callable[[], Any]) -> Any:
    try:
        return action()
    except (RuntimeError, ValueError, IndexError) as error:  # encrypted, or an unknown method
        raise DataError(f"Cannot unzip {source} ({error}). Unzip it by hand.") from error


def _members(source: Source, archive: "ZipFile") -> list[str]:
    names = archive.namelist()
    if {"xl/workbook.xml", "[Content_Types].xml", "content.xml"} & set(names):
        raise DataError(f"{source} is {_SPREADSHEET}.")
    return [name for name in names if not re.search(_NOT_DATA, name.replace("\\", "/"))]
