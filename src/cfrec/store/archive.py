"""Named arrays and a JSON header in one checksummed file. docs/model-file.md has the layout."""

import io
import json
import mmap
import os
import stat
import struct
import sys
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import IO, Any, NamedTuple
from zlib import crc32

from cfrec.data.arrays import Arrays
from cfrec.errors import CfrecError, DataError, named

MAGIC = b"\x89CFREC\r\n"
VERSION = 2
BLOCK_SIZE = 1 << 14

# Magic, version, bytes of JSON, number of blocks, checksum of everything else before the arrays.
_PRELUDE = struct.Struct("<8sIIII")
# Gives the bytes at an offset: as many as asked for, or as there are.
Fetch = Callable[[int, int], bytes | memoryview]


class Archive(NamedTuple):
    facts: dict[str, Any]
    arrays: Arrays


def write(file: IO[bytes], archive: Archive) -> None:
    _require_little_endian()
    sections: dict[str, Any] = {}
    offset, checksums, bodies = 0, array("I"), []
    first_names: dict[int, str] = {}  # an array with several names is stored once
    for name, values in archive.arrays.items():
        if (first := first_names.setdefault(id(values), name)) != name:
            sections[name] = sections[first]
            continue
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


def as_bytes(archive: Archive) -> bytes:
    write(buffer := io.BytesIO(), archive)
    return buffer.getvalue()


def size_of(archive: Archive) -> int:
    """The bytes that the arrays take."""
    distinct = {id(values): values for values in archive.arrays.values()}
    return sum(_view(values).nbytes for values in distinct.values())


def _view(values: Any) -> memoryview:
    return memoryview(values[:] if isinstance(values, Checked) else values)


def read(path: str, lazy: bool = False, spare: Fetch | None = None) -> Archive:
    """A file, or standard input for "-", read into this process's own memory.

    What has been verified is thus safe from a later write to the file. With `lazy`, each block is
    read and verified when it is first used, and not all of them now; `spare` is asked for a
    damaged one.
    """
    name = "standard input" if path == "-" else path
    try:
        with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                start = b"".join(file.read(1) for _ in MAGIC)
                return parse(start + file.read() if start == MAGIC else start, name)
            if lazy or file.read(len(MAGIC)) != MAGIC:
                return _parse(
                    _OpenFile(file.fileno(), name).fetch, status.st_size, name, lazy, spare
                )
            file.seek(0)
            return parse(file.read(), name)
    except OSError as error:
        raise _unreadable(name, error) from error


def mapped(path: str) -> Archive:
    """Quicker than `read` and shared by processes, but only for files that nobody writes over."""
    with open(path, "rb") as file:
        empty = not os.fstat(file.fileno()).st_size
        return parse(b"" if empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path)


def facts_of(path: str) -> dict[str, Any]:
    """Only the facts, and unverified. A file that is no archive raises ValueError."""
    with open(path, "rb", buffering=0) as file:
        header_size = int.from_bytes(file.read(_PRELUDE.size)[12:16], "little")
        header = file.read(min(header_size, os.fstat(file.fileno()).st_size)).decode()
    # The facts come first, so the sections need not be parsed.
    facts: dict[str, Any] = json.JSONDecoder().raw_decode(header, len('{"facts": '))[0]
    return facts


def parse(content: bytes | mmap.mmap, name: str) -> Archive:
    whole = memoryview(content)
    return _parse(lambda at, count: whole[at : at + count], len(whole), name, lazy=False)


def _parse(fetch: Fetch, size: int, name: str, lazy: bool, spare: Fetch | None = None) -> Archive:
    _require_little_endian()
    prelude = fetch(0, _PRELUDE.size)
    if prelude[: len(MAGIC)] != MAGIC:
        raise DataError(
            f"{name} is not a cfrec model. Make one with cfrec fit; ratings go in {named('data')}."
        )
    if len(prelude) < _PRELUDE.size:
        raise _broken(name, "truncated")
    _, version, header_size, blocks, checksum = _PRELUDE.unpack(prelude)
    body_at = _PRELUDE.size + header_size + 4 * blocks
    head = memoryview(fetch(_PRELUDE.size, min(body_at - _PRELUDE.size, size)))
    intact = crc32(head, crc32(prelude[:-4])) == checksum
    if version > VERSION:
        raise DataError(
            f"{name} has format {version}, from a newer cfrec{'' if intact else ' (or is damaged)'}"
            f"; this one reads format {VERSION}. Upgrade cfrec, or fit the model again."
        )
    if not intact:
        raise _broken(name, "truncated" if size < body_at else "damaged")
    header = json.loads(bytes(head[:header_size]))
    if size != body_at + header["size"]:
        raise _broken(name, "truncated" if size < body_at + header["size"] else "damaged")
    checksums = head[header_size:].cast("I")
    arrays: dict[str, Sequence[Any]] = {}
    first_names: dict[object, str] = {}
    for section, (code, offset, length, first_block) in header["sections"].items():
        if (first := first_names.setdefault((code, offset, length), section)) != section:
            arrays[section] = arrays[first]
            continue
        size = length * struct.calcsize(code)
        stored = _Section(fetch, spare, body_at + offset, size, checksums[first_block:], name)
        arrays[section] = (
            Checked(stored, code) if lazy and length else stored.blocks(0, stored.size).cast(code)
        )
    return Archive(header["facts"] | {"format": version}, arrays)


class _Section(NamedTuple):
    fetch: Fetch
    spare: Fetch | None
    offset: int
    size: int
    checksums: Sequence[int]
    name: str

    def blocks(self, start: int, count: int) -> memoryview:
        """Verified bytes, from the start of one block to the end of another."""
        count = min(count, self.size - start)
        found = memoryview(self.fetch(self.offset + start, count))
        for at in range(0, count, BLOCK_SIZE):
            if crc32(found[at : at + BLOCK_SIZE]) != self.checksums[(start + at) // BLOCK_SIZE]:
                if self.spare:
                    return self._replace(fetch=self.spare, spare=None).blocks(start, count)
                raise _broken(self.name, "damaged, or was written over while in use")
        return found


class Checked(Sequence[Any]):
    """An array that copies each block from its file, and verifies it, when it is first read."""

    def __init__(self, stored: _Section, code: Any) -> None:
        self._stored = stored
        # Unlike a bytearray, anonymous memory costs nothing until it is written.
        self._memory = mmap.mmap(-1, stored.size, access=mmap.ACCESS_COPY)
        self._values: Any = memoryview(self._memory).toreadonly().cast(code)
        self._per_block = BLOCK_SIZE // self._values.itemsize
        self._loaded = bytearray(-(-stored.size // BLOCK_SIZE))

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            start, stop, step = at.indices(len(self._values))
            if step < 0:
                start, stop = stop + 1, start + 1
        else:
            start = at % len(self._values)
            stop = start + 1
        end = -(-stop // self._per_block)
        block = self._loaded.find(0, start // self._per_block, end)
        while block >= 0:
            self._memory[block * BLOCK_SIZE : (block + 1) * BLOCK_SIZE] = self._stored.blocks(
                block * BLOCK_SIZE, BLOCK_SIZE
            )
            self._loaded[block] = 1
            block = self._loaded.find(0, block, end)
        return self._values[at]

    def __iter__(self) -> Iterator[Any]:
        values: Sequence[Any] = self[:]
        return iter(values)


class _OpenFile:
    """Stays open while an array needs it, so a rename over its name changes nothing."""

    def __init__(self, descriptor: int, name: str) -> None:
        self._descriptor, self._name, self._lock = os.dup(descriptor), name, Lock()
        weakref.finalize(self, os.close, self._descriptor)

    def fetch(self, at: int, count: int) -> bytes:
        try:
            if hasattr(os, "pread"):  # forked workers share the file's position
                return os.pread(self._descriptor, count, at)
            with self._lock:
                os.lseek(self._descriptor, at, os.SEEK_SET)
                return os.read(self._descriptor, count)
        except OSError as error:
            raise _unreadable(self._name, error) from error


def _unreadable(name: str, error: OSError) -> DataError:
    return DataError(
        f"Cannot read {name}: {error.strerror}. Check the path, or make a model with cfrec fit."
    )


def _broken(name: str, how: str) -> DataError:
    return DataError(f"The model {name} is {how}. Copy it again, or remake it with cfrec fit.")


def _require_little_endian() -> None:
    if sys.byteorder != "little":
        raise CfrecError(f"Model files need a little-endian machine. Use {named('data')}.")
