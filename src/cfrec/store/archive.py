"""Named arrays and a JSON header in one checksummed file. docs/model-file.md has the layout."""

import json
import mmap
import os
import stat
import struct
import sys
from array import array
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple
from zlib import crc32

from cfrec.data.arrays import Arrays
from cfrec.errors import CfrecError, DataError

MAGIC = b"\x89CFREC\r\n"
VERSION = 2
BLOCK_SIZE = 1 << 14

# Magic, version, bytes of JSON, number of blocks, checksum of everything else before the arrays.
_PRELUDE = struct.Struct("<8sIIII")


class Archive(NamedTuple):
    facts: dict[str, Any]
    arrays: Arrays


def write(file: IO[bytes], archive: Archive) -> None:
    _require_little_endian()
    sections, offset, checksums, bodies = {}, 0, array("I"), []
    for name, values in archive.arrays.items():
        view = _view(values)
        body = view.cast("B") if len(view) else memoryview(b"")
        sections[name] = [view.format, offset, len(view), len(checksums)]
        checksums.extend(
            crc32(body[at : at + BLOCK_SIZE]) for at in range(0, len(body), BLOCK_SIZE)
        )
        bodies.append(body)
        offset += len(body) + -len(body) % 8
    header = json.dumps({"facts": archive.facts, "sections": sections, "size": offset}).encode()
    header += b" " * (-(len(header) + 4 * len(checksums)) % 8)
    head = header + checksums.tobytes()
    start = _PRELUDE.pack(MAGIC, VERSION, len(header), len(checksums), 0)[:-4]
    file.write(start + struct.pack("<I", crc32(head, crc32(start))) + head)
    for body in bodies:
        file.write(body)
        file.write(bytes(-len(body) % 8))


def size_of(archive: Archive) -> int:
    """The bytes that the arrays take."""
    return sum(_view(values).nbytes for values in archive.arrays.values())


def _view(values: Any) -> memoryview:
    return memoryview(values[:] if isinstance(values, Checked) else values)


def read(path: str, lazy: bool = False) -> Archive:
    """With `lazy`, each block is verified when it is first read, and not all of them now."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode) and status.st_size:
                return parse(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path, lazy)
            start = file.read(len(MAGIC))
            return parse(start + file.read() if start == MAGIC else start, path, lazy)
    except OSError as error:
        raise DataError(
            f"Cannot read {path}: {error.strerror}. Check the path, or make a model with cfrec fit."
        ) from error


def parse(content: bytes | mmap.mmap, name: str, lazy: bool = False) -> Archive:
    _require_little_endian()
    whole = memoryview(content)
    if whole[: len(MAGIC)] != MAGIC:
        raise DataError(
            f"{name} is not a cfrec model. Make one with cfrec fit; ratings go in --data."
        )
    if len(whole) < _PRELUDE.size:
        raise _broken(name, "truncated")
    _, version, header_size, blocks, checksum = _PRELUDE.unpack_from(whole)
    table_at = _PRELUDE.size + header_size
    body_at = table_at + 4 * blocks
    intact = crc32(whole[_PRELUDE.size : body_at], crc32(whole[: _PRELUDE.size - 4])) == checksum
    if version > VERSION:
        raise DataError(
            f"{name} has format {version}, from a newer cfrec{'' if intact else ' (or is damaged)'}"
            f"; this one reads format {VERSION}. Upgrade cfrec, or fit the model again."
        )
    if not intact:
        raise _broken(name, "truncated" if len(whole) < body_at else "damaged")
    header = json.loads(bytes(whole[_PRELUDE.size : table_at]))
    if len(whole) != body_at + header["size"]:
        raise _broken(name, "truncated" if len(whole) < body_at + header["size"] else "damaged")
    checksums = whole[table_at:body_at].cast("I")
    arrays: dict[str, Sequence[Any]] = {}
    for section, (code, offset, length, first_block) in header["sections"].items():
        body = whole[body_at + offset :][: length * struct.calcsize(code)]
        checked = Checked(body, code, checksums[first_block:], name)
        arrays[section] = checked if lazy else checked[:]
    return Archive(header["facts"] | {"format": version}, arrays)


class Checked(Sequence[Any]):
    """An array in a mapped file that verifies each block before anything is read from it."""

    def __init__(self, body: memoryview, code: Any, checksums: Sequence[int], name: str) -> None:
        self._body, self._checksums, self._name = body, checksums, name
        self._values: Any = body.cast(code)
        self._per_block = BLOCK_SIZE // self._values.itemsize
        self._verified = bytearray(-(-len(body) // BLOCK_SIZE))

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, at: Any) -> Any:
        values = self._values[at]
        if isinstance(at, slice):
            start, stop, _ = at.indices(len(self._values))
        else:
            start = at % len(self._values)
            stop = start + 1
        end = -(-stop // self._per_block)
        block = self._verified.find(0, start // self._per_block, end)
        while block >= 0:
            if crc32(self._body[block * BLOCK_SIZE :][:BLOCK_SIZE]) != self._checksums[block]:
                raise _broken(self._name, "damaged")
            self._verified[block] = 1
            block = self._verified.find(0, block, end)
        return values

    def __iter__(self) -> Iterator[Any]:
        values: Sequence[Any] = self[:]
        return iter(values)


def _broken(name: str, how: str) -> DataError:
    return DataError(f"The model {name} is {how}. Copy it again, or remake it with cfrec fit.")


def _require_little_endian() -> None:
    if sys.byteorder != "little":
        raise CfrecError("Model files need a little-endian machine. Use --data with --no-cache.")
