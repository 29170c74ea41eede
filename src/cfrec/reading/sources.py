"""Finding the ratings, and the files beside them, in a file, a folder or a zip."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cfrec import progress
from cfrec.errors import DataError, counted, listed

_COMPRESSED = re.compile(r"\.(gz|bz2|xz)$")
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
        return _plain_name(self.member or self.path)


class Located(NamedTuple):
    ratings: Source
    beside: dict[str, Source]  # MovieLens's files about movies and users, by name


def locate_all(paths: Sequence[str]) -> list[Located]:
    """A file that is named again is read once, in its last place."""
    found: dict[object, Located] = {}
    for located in map(locate, paths):
        identity = _identity(located.ratings)
        if found.pop(identity, None):
            progress.note(f"{located.ratings} is named more than once, and is read once.")
        found[identity] = located
    return list(found.values())


def named_together(sources: Sequence[Source]) -> str:
    if len(sources) <= 2:
        return " and ".join(map(str, sources))
    return f"{sources[0]} and {counted(len(sources) - 1, 'other file')}"


def locate(path: str) -> Located:
    if os.path.isdir(path):
        files = _files_in(path, (*_RATINGS_NAMES, *_SIDE_NAMES))
        for name in _RATINGS_NAMES:
            if name in files:
                return Located(files[name], {n: files[n] for n in _SIDE_NAMES if n in files})
        raise DataError(
            f"The folder {path} has none of {', '.join(_RATINGS_NAMES)}. "
            "Give --data the ratings file itself."
        )
    if not os.path.isfile(path) or path == "-":
        return Located(Source(path), {})
    if path.lower().endswith(".zip"):
        from cfrec.reading.streams import zip_members

        members = zip_members(Source(path))
        chosen = ratings_member(path, members)
        folder = _parts(chosen)[:-1]
        beside = {_plain_name(m): Source(path, m) for m in members if _parts(m)[:-1] == folder}
        return Located(Source(path, chosen), {n: beside[n] for n in _SIDE_NAMES if n in beside})
    return Located(Source(path), _files_in(os.path.dirname(path), _SIDE_NAMES))


def ratings_member(archive: str, members: list[str]) -> str:
    """The only file of a zip, or the only one with a MovieLens name."""
    documents = re.compile(r"readme|licen[sc]e", re.IGNORECASE)
    files = [member for member in members if not documents.match(_plain_name(member))]
    candidates = [member for member in files if _plain_name(member) in _RATINGS_NAMES] or files
    if len(candidates) != 1:
        raise DataError(
            f"Cannot tell which file in {archive} to read: it holds {listed(members) or 'none'}. "
            "Unzip it and name the file."
        )
    return candidates[0]


def demo_path() -> str:
    """The toy set: inside the package in a wheel, at the top of a checkout."""
    from importlib.resources import files

    packaged = str(files("cfrec.data") / "interests.csv")
    in_checkout = os.path.normpath(os.path.join(packaged, "../../../../data/interests.csv"))
    return packaged if os.path.exists(packaged) else in_checkout


def _plain_name(path: str) -> str:
    return _COMPRESSED.sub("", _parts(path)[-1])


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
