"""Checking where output is to go, and writing a file whole or not at all."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

from cfrec.errors import CfrecError, UsageError

if TYPE_CHECKING:
    from cfrec.permissions import Access

StrPath = str | os.PathLike[str]

TEXT = ("csv", "tsv", "json", "jsonl", "ndjson")
PAGE = ("html", "htm")
MODEL = ("cfrec",)
_OTHER_FORMATS = (
    "db db3 sqlite sqlite3 duckdb mdb accdb dbf sql xls xlsx xlsm xlsb ods numbers doc docx odt "
    "rtf ppt pptx pdf xml xhtml yaml yml toml parquet pq feather arrow orc avro h5 hdf5 npy npz "
    "pkl pickle joblib onnx pt safetensors rds rdata sav dta mat png jpg jpeg gif svg webp "
    "gz tgz bz2 xz zst lz4 zip 7z rar tar"
)


def extension(path: StrPath) -> str:
    return os.path.splitext(path)[1][1:].lower()


def check_extension(path: StrPath, own: Collection[str]) -> None:
    """Refuse a name that promises a format other than the `own` ones."""
    found = extension(path)
    if found not in own and found in (*TEXT, *PAGE, *MODEL, *_OTHER_FORMATS.split()):
        raise UsageError(
            f"{path} would not be a real .{found} file. Results are plain text (.csv, .tsv, .json "
            "or .jsonl) that other programs can convert; a model is .cfrec, and a report .html."
        )


def check_targets(targets: Iterable[StrPath | None], inputs: Iterable[StrPath] = ()) -> None:
    """Fail now, and not after the work, unless each of a command's outputs can be written without
    the loss of an input or of another output. "-" is the standard stream; None is passed over.
    """
    taken = {_identity(path, 0): "an input of this command" for path in inputs}
    for target in (os.fspath(target) for target in targets if target is not None):
        identity = _identity(target, 1)
        if identity and identity in taken:
            name = "Standard output" if target == "-" else target
            raise UsageError(f"{name} is {taken[identity]}. Write to another file.")
        taken[identity] = f"also where {'standard output' if target == '-' else target} goes"
        if target != "-" and (obstacle := _obstacle(target)):
            raise CfrecError(f"Cannot write {target or repr('')}: {obstacle}. Name another file.")


def _identity(path: StrPath, standard_stream: int) -> object:
    """Equal for all names of one file. None for a device or pipe, which loses nothing."""
    try:
        status = os.stat(standard_stream if path == "-" else path)
    except OSError:
        return None if path == "-" else os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _obstacle(target: str) -> str | None:
    if os.path.basename(target) in ("", ".", "..") or os.path.isdir(target):
        return "it names a folder"
    try:
        mode = os.stat(target).st_mode
    except FileNotFoundError:
        pass
    except OSError as error:
        return error.strerror
    else:
        if not stat.S_ISREG(mode) or _descriptor_named(target) is not None:
            return None
        if not (mode & 0o222 and os.access(target, os.W_OK)):  # root has access to anything
            return "it is read-only"
    if not os.access(os.path.dirname(os.path.realpath(target)), os.W_OK):
        return "its folder is missing or read-only"
    return None


@contextmanager
def replacing(path: StrPath, limits: Sequence["Access"] = ()) -> Iterator[BinaryIO]:
    """Write beside `path`, then rename over it. Devices, pipes and "-" are written directly.

    The file is open to nobody whom one of the `limits` keeps out.
    """
    from cfrec import permissions

    try:
        descriptor = 1 if path == "-" else _descriptor_named(os.fspath(path))
        if descriptor is not None:
            permissions.narrow(descriptor, limits)
            with open(os.dup(descriptor), "wb") as stream:
                yield stream
        elif os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:
                yield stream
        else:
            target = os.path.realpath(path)
            old = os.stat(target) if os.path.exists(target) else None
            # The draft is never more open than the finished file.
            with drafting(target, 0o600 if old or limits else 0o666) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                if old or limits:
                    permissions.settle(file.name, os.fspath(path), old, limits)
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


def stamp(status: os.stat_result) -> tuple[int, ...]:
    """What differs once a file has been written to or replaced."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def stamp_of(path: str | None) -> tuple[int, ...] | None:
    """None for all but a regular file."""
    with suppress(OSError):
        if path and path != "-" and stat.S_ISREG((status := os.stat(path)).st_mode):
            return stamp(status)
    return None
