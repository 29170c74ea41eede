"""Finding and opening the ratings, and the files beside them, in a file, a folder or a zip."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

from cfrec import progress
from cfrec.errors import DataError, counted, either, listed, named

SPREADSHEET = (
    "a spreadsheet or document that cannot be read as it is. Use Save As > CSV UTF-8; a table "
    "may also be an .xlsx file"
)
_NOT_DATA = r"/$|(^|/)(\.[^./]|__MACOSX)"  # a zip's folders and hidden files
_RATINGS_NAMES = ("ratings.csv", "ratings.dat", "u.data")
_SIDE_NAMES = ("movies.csv", "movies.dat", "u.item", "users.dat", "u.user")


class Source(NamedTuple):
    path: str
    member: str | None = None  # inside a zip

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else self.path
        return f"{name}/{self.member}" if self.member else name

    @property
    def name(self) -> str:
        return re.sub(r"\.(gz|bz2|xz)$", "", _parts(self.member or self.path)[-1])


class Frame(str):
    """Stands where a path would, for a DataFrame. Its text is what messages call it."""

    table: Any

    @classmethod
    def of(cls, value: Any, name: str) -> "Frame | None":
        if not hasattr(value, "itertuples"):
            return None
        frame = cls(name)
        frame.table = value
        return frame

    def __str__(self) -> str:
        return self


class Located(NamedTuple):
    ratings: Source
    beside: dict[str, Source]  # MovieLens's files about movies and users, by name


def locate_all(paths: Sequence[str], side_files: Iterable[str] = ()) -> list[Located]:
    """A file that is named again is read once, in its last place."""
    found: dict[object, Located] = {}
    apart = {_identity(Source(path)) for path in side_files}
    for located in (each for path in paths for each in _locate(path, apart)):
        identity = _identity(located.ratings)
        if found.pop(identity, None):
            progress.note(f"{located.ratings} is named more than once, and is read once.")
        found[identity] = located
    return list(found.values())


def named_together(sources: Sequence[Source]) -> str:
    if len(sources) <= 2:
        return " and ".join(map(str, sources))
    return f"{sources[0]} and {counted(len(sources) - 1, 'other file')}"


def _locate(path: str, apart: set[object]) -> list[Located]:
    """The files that are `apart` are no part of a folder's log."""
    if not os.path.isdir(path):
        return [_locate_file(path)]
    beside = _files_in(path, _SIDE_NAMES)
    for ratings in _files_in(path, _RATINGS_NAMES).values():
        if not beside and len(os.listdir(path)) > 1:
            progress.note(f"Of the folder {path}, only {ratings.name} is read.")
        return [Located(ratings, beside)]
    from cfrec.reading.folders import log_files

    apart = apart | set(map(_identity, beside.values()))
    files = log_files(path, lambda file: _identity(Source(file)) in apart)
    return [_locate_file(file, beside) for file in files]


def _locate_file(path: str, in_folder: dict[str, Source] | None = None) -> Located:
    if not os.path.isfile(path) or path == "-":
        return Located(Source(path), {})
    if path.lower().endswith(".zip"):
        with opened(Source(path)) as file, _archive(Source(path), file) as (_, members):
            chosen = _ratings_member(path, members)
        folder = _parts(str(chosen.member))[:-1]
        beside = {m.name: m for m in members if _parts(str(m.member))[:-1] == folder}
        return Located(chosen, {name: beside[name] for name in _SIDE_NAMES if name in beside})
    if in_folder is None:
        in_folder = _files_in(os.path.dirname(path), _SIDE_NAMES)
    return Located(Source(path), in_folder)


def demo_path() -> str:
    """The toy set: inside the package in a wheel, at the top of a checkout."""
    # Importing importlib.resources would make the whole run a tenth slower.
    packaged = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", "interests.csv")
    in_checkout = os.path.normpath(os.path.join(packaged, "../../../../data/interests.csv"))
    return packaged if os.path.exists(packaged) else in_checkout


@contextmanager
def opened(source: Source, encoding: str | None = None) -> Iterator[io.BufferedReader]:
    """What can go wrong between a path and its text becomes a clear error."""
    piped = source.path == "-"
    if piped and sys.stdin is None:
        raise DataError("Standard input is closed. Name a file in place of -.")
    try:
        with open(sys.stdin.fileno() if piped else source.path, "rb", closefd=not piped) as file:
            yield file
    except UnicodeError as error:
        files = either("a command's files", "the files of one call")
        raise DataError(
            f"{source} is not {encoding or 'UTF-8'} text ({getattr(error, 'reason', error)}). "
            f"Name its encoding with {named('encoding')}, such as cp1252 or latin-1 (Western), "
            f"utf-16 (utf-16-le without a byte order mark), gbk (Chinese) or shift_jis "
            f"(Japanese); it applies to all of {files}."
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise DataError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
        # These are imported on demand, so their errors are known by module.
        unpacking = type(error).__module__ in ("_lzma", "zipfile", "zlib")
        if unpacking or isinstance(error, OSError | EOFError):
            raise DataError(
                f"{source} is truncated or damaged ({error}). Copy or download it again."
            ) from error
        raise


def unzipped(source: Source, file: IO[bytes]) -> Any:
    with _archive(source, file) as (archive, members):
        return archive.open(source.member or _ratings_member(str(source), members).member)


@contextmanager
def _archive(source: Source, file: IO[bytes]) -> Iterator[tuple[Any, list[Source]]]:
    """A ZipFile, and the files in it."""
    from zipfile import ZipFile

    try:
        with ZipFile(file if file.seekable() else io.BytesIO(file.read())) as archive:
            names = archive.namelist()
            if {"xl/workbook.xml", "[Content_Types].xml", "content.xml"} & set(names):
                raise DataError(f"{source} is {SPREADSHEET}.")
            names = [name for name in names if not re.search(_NOT_DATA, name.replace("\\", "/"))]
            yield archive, [Source(source.path, name) for name in names]
    except (RuntimeError, ValueError, IndexError) as error:  # encrypted, or an unknown method
        raise DataError(f"Cannot unzip {source} ({error}). Unzip it by hand.") from error


def _ratings_member(archive: str, members: list[Source]) -> Source:
    """The only file of a zip, or the only one with a MovieLens name."""
    files = [member for member in members if not re.match("(?i)readme|licen[sc]e", member.name)]
    candidates = [member for member in files if member.name in _RATINGS_NAMES] or files
    if len(candidates) != 1:
        held = listed(str(each.member) for each in members) or "none"
        raise DataError(
            f"Cannot tell which file in {archive} to read: it holds {held}. "
            "Unzip it and name the file."
        )
    return candidates[0]


def _parts(path: str) -> list[str]:
    """Some Windows tools write a zip's paths with backslashes."""
    return re.split(r"[/\\]", path)


def _identity(source: Source) -> object:
    """The same for all the names and links of one file."""
    with suppress(OSError):
        if source.path != "-" and (status := os.stat(source.path)).st_ino:
            return status.st_dev, status.st_ino, source.member
    return source


def _files_in(folder: str, names: tuple[str, ...]) -> dict[str, Source]:
    return {
        name: Source(path)
        for name in names
        for ending in (".xz", ".bz2", ".gz", "")  # the last one found wins
        if os.path.isfile(path := os.path.join(folder, name + ending))
    }
