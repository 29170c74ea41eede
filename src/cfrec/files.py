"""Writing a file whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from cfrec.errors import CfrecError, UsageError

StrPath = str | os.PathLike[str]


def refuse_to_replace(target: StrPath, inputs: Iterable[StrPath]) -> None:
    for path in inputs:
        with suppress(OSError):
            source = os.fstat(0) if path == "-" else os.stat(path)
            if stat.S_ISREG(source.st_mode) and os.path.samestat(source, os.stat(target)):
                raise UsageError(f"{target} is an input of this command. Write to another file.")


@contextmanager
def replacing(path: StrPath, mode: int = 0o666, durable: bool = True) -> Iterator[BinaryIO]:
    """Write beside `path`, then rename over it. Devices and pipes are written directly."""
    try:
        descriptor = _descriptor_named(os.fspath(path))
        if descriptor is not None:
            with open(os.dup(descriptor), "wb") as stream:
                yield stream
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:
                yield stream
        else:
            yield from _replace(os.path.realpath(path), mode, durable)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CfrecError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check the folder, its permissions and the free space."
        ) from error


def _descriptor_named(path: str) -> int | None:
    """The descriptor behind /dev/stdout and its kin: the shell may be appending to that file."""
    for _ in range(8):
        folder, name = os.path.split(os.path.abspath(path))
        if name.isdigit() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _replace(target: str, mode: int, durable: bool) -> Iterator[BinaryIO]:
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.part")
    old = os.stat(target) if os.path.exists(target) else None
    first_mode = 0o600 if old else mode  # never more open than the file it replaces
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, first_mode)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if old:
            if hasattr(os, "chown"):
                for owner in (-1, old.st_uid):  # anyone may keep a group of theirs; root, the owner
                    with suppress(OSError):
                        os.chown(draft, owner, old.st_gid)
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
