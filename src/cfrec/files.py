"""Writing a file whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from cfrec.errors import CfrecError, UsageError

StrPath = str | os.PathLike[str]


def check_target(target: StrPath, inputs: Iterable[StrPath]) -> None:
    """Fail now, and not after the work, if `target` is an input or has no folder to go in."""
    if not os.path.exists(target) and not os.access(
        os.path.dirname(os.path.realpath(target)), os.W_OK
    ):
        raise CfrecError(
            f"Cannot write {target}: its folder is missing or read-only. Name another."
        )
    for path in inputs:
        with suppress(OSError):
            source = os.fstat(0) if path == "-" else os.stat(path)
            if stat.S_ISREG(source.st_mode) and os.path.samestat(source, os.stat(target)):
                raise UsageError(f"{target} is an input of this command. Write to another file.")


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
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
            target = os.path.realpath(path)
            old = os.stat(target) if os.path.exists(target) else None
            # The draft is never more open than the file that it replaces.
            with drafting(target, 0o600 if old else 0o666) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if old:
                    _inherit(file.name, old)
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


@contextmanager
def drafting(target: str, mode: int) -> Iterator[BinaryIO]:
    """A new file that takes the name `target` if all goes well, and is deleted if not."""
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            yield file
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _inherit(path: str, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        for owner in (-1, old.st_uid):  # anyone may keep a group of theirs; root, the owner too
            with suppress(OSError):
                os.chown(path, owner, old.st_gid)
    os.chmod(path, stat.S_IMODE(old.st_mode))
