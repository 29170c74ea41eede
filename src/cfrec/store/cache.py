"""The automatic cache: parsed files, and what models have worked out from them.

An entry is found by the size, inode, and modification and change times of its input files. Those
cannot tell two writes within one clock tick apart, so an entry made from a file that has only
just changed also carries a digest of the content. The digest is checked on each use, until it has
matched once after the file settled.

Entries hold people's histories, so none outlives its source: each use of the cache starts with
a sweep.

The cache only ever saves time: whatever goes wrong in here counts as a miss.
"""

import os
import re
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from cfrec.data.arrays import Arrays
from cfrec.data.dataset import Dataset
from cfrec.errors import CfrecError, UsageError
from cfrec.files import drafting, stamp, stamp_of
from cfrec.machine import cache_folder, is_ours
from cfrec.store import archive
from cfrec.store.archive import Archive
from cfrec.version import __version__

DEFAULT_LIMIT_MB = 2048
SMALLEST_INPUT = 100_000  # bytes; anything smaller is parsed as quickly as it is looked up
EXPIRY_DAYS = 14  # since an entry was last used

# Raise the last part when the same files and options come to give another entry.
_RELEASE = __version__, archive.VERSION, 4
_SETTLING_NS = 2_500_000_000  # the coarsest file systems keep time in steps of 2 s
_ABANDONED_AFTER = 3600  # seconds, for drafts left by a killed run
_REST_PER_WRITE = 100  # times as long as the write took
_OWN_FILE = r"\.?[0-9a-f]{16}-[0-9a-f]{16}[-.].*(cache|part)"


def limit_bytes() -> int:
    text = os.environ.get("CFREC_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise UsageError(f"CFREC_CACHE_MB must be a whole number of megabytes, not {text!r}.")
    return int(text) << 20


def entries() -> dict[str, os.stat_result]:
    """The cache's files, least recently used first. Others in the folder are left alone."""
    found = {}
    with suppress(OSError), os.scandir(cache_folder()) as listing:
        for entry in listing:
            if re.fullmatch(_OWN_FILE, entry.name):
                with suppress(OSError):
                    found[entry.path] = entry.stat()
    return dict(sorted(found.items(), key=lambda pair: pair[1].st_mtime_ns))


def sweep() -> None:
    """Delete the entries that have expired, or are not of their sources as these are now."""
    stamp_now = cache(lambda path: stamp(os.stat(path)))
    now, current = time.time(), set()
    for path, status in entries().items():
        if not is_ours(status):
            continue
        prefix = os.path.basename(path).lstrip(".")[:33]
        life = _ABANDONED_AFTER if path.endswith(".part") else EXPIRY_DAYS * 86400
        if prefix not in current:  # one entry vouches for all of the same sources
            with suppress(OSError, ValueError, LookupError, TypeError):
                places = archive.facts_of(path)["sources"]
                current.add(_prefix(places, map(stamp_now, places)))
        if prefix not in current or abs(now - status.st_mtime) > life:
            with suppress(OSError):
                os.unlink(path)


def cached(paths: Sequence[str], how: str, parse: Callable[[], Dataset], lazy: bool) -> Dataset:
    """`parse()`, or its stored result if `paths` and `how` they are read are as they were.

    With `lazy`, only what is used of that is read, which suits a single query.
    """
    sweep()
    if "-" in paths:
        return parse()
    try:
        inputs = _Inputs(paths, how, parse if lazy else None)
        found = inputs.lookup() if inputs.worth_caching else None
    except OSError:
        return parse()  # which says what is wrong with the file
    if found:
        data = Dataset.unpack(*found)
    else:
        data = parse()
        if not (inputs.worth_caching and inputs.unchanged()):
            return data
        inputs.store("", Archive(*data.pack()))
    data.memo = inputs
    return data


class _Inputs:
    def __init__(self, paths: Sequence[str], how: str, parse: Callable[[], Dataset] | None) -> None:
        """Given `parse` to make good any damage that shows later, the dataset is read lazily."""
        self._paths, self._parse, self._remade = paths, parse, b""
        now = time.time_ns()
        statuses = [os.stat(path) for path in paths]
        self._stamps = list(map(stamp, statuses))
        self.worth_caching = (
            all(stat.S_ISREG(status.st_mode) for status in statuses)
            and sum(status.st_size for status in statuses) >= SMALLEST_INPUT
        )
        changed = max(max(status.st_mtime_ns, status.st_ctime_ns) for status in statuses)
        # Windows keeps no change time, so there the content is always compared.
        self._settled = now - changed > _SETTLING_NS and sys.platform != "win32"
        self._places = list(map(os.path.realpath, paths))
        self._identity = repr([_RELEASE, self._places, self._stamps, how])
        self._stem = f"{_prefix(self._places, self._stamps)}-{_short(self._identity)}"
        self._digest = ""
        self._next_write: dict[str, float] = {}

    def lookup(self) -> Archive | None:
        if self._settled and (found := self._load("")):
            return found
        unproven = [path for path in entries() if f"{self._stem}+" in path]
        if self._settled and not unproven:
            return None
        self._digest = self._content_digest()
        found = self._load("")
        if self._settled:
            for path in unproven:
                with suppress(OSError):
                    if self._digest in path:
                        os.replace(path, path.replace(self._digest, ""))
                    else:
                        os.unlink(path)
            self._digest = ""
        return found

    def unchanged(self) -> bool:
        with suppress(OSError):
            return self._same_stamps() and (
                not self._digest or self._digest == self._content_digest()
            )
        return False

    def _same_stamps(self) -> bool:
        return list(map(stamp_of, self._paths)) == self._stamps

    def recall(self, key: str) -> Arrays | None:
        found = self._load(key)
        return found.arrays if found else None

    def keep(self, key: str, arrays: Arrays) -> None:
        """A state that grows with every query is written only now and then."""
        started = time.monotonic()
        # A long run must not bring back what a sweep has deleted.
        if started >= self._next_write.get(key, 0) and self._same_stamps():
            self.store(key, Archive({}, arrays))
            self._next_write[key] = started + _REST_PER_WRITE * (time.monotonic() - started)

    def store(self, key: str, entry: Archive) -> None:
        limit, size = limit_bytes(), archive.size_of(entry)
        if size > limit:
            return
        with suppress(OSError, CfrecError):
            os.makedirs(cache_folder(), 0o700, exist_ok=True)
            self._evict(limit - size)
            with drafting(self._path(key), 0o600) as file:
                archive.write(file, self._labelled(key, entry))
            self._evict(limit)  # `size` left the header out

    def _labelled(self, key: str, entry: Archive) -> Archive:
        own = {"sources": self._places, "identity": self._identity, "key": key}
        return Archive(entry.facts | own, entry.arrays)

    def _fetch_afresh(self, at: int, count: int) -> bytes:
        if self._parse and not self._remade:
            entry = Archive(*self._parse().pack())
            self._remade = archive.as_bytes(self._labelled("", entry))
            if self.unchanged():
                self.store("", entry)
        return self._remade[at : at + count]

    def _path(self, key: str) -> str:
        return os.path.join(cache_folder(), f"{self._stem}{self._digest}.{_short(key)}.cache")

    def _load(self, key: str) -> Archive | None:
        path = self._path(key)
        with suppress(OSError, CfrecError):
            if not is_ours(os.lstat(path)):
                return None
            lazy = self._parse and not key
            found = archive.read(path, True, self._fetch_afresh) if lazy else archive.mapped(path)
            if (found.facts.get("identity"), found.facts.get("key")) == (self._identity, key):
                with suppress(OSError):
                    os.utime(path)
                return found
        return None

    def _evict(self, room: int) -> None:
        """Drop the least recently used entries that do not fit in `room`."""
        for path, status in reversed(entries().items()):
            if not path.endswith(".part") and (room := room - status.st_size) < 0:
                with suppress(OSError):
                    os.unlink(path)

    def _content_digest(self) -> str:
        import hashlib

        digest = hashlib.sha256()
        for path in self._paths:
            with open(path, "rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return "+" + digest.hexdigest()[:32]


def _prefix(places: list[str], stamps: Iterable[tuple[int, ...]]) -> str:
    """How the names of all entries start that this release makes of these files."""
    return f"{_short(repr(places))}-{_short(repr([_RELEASE, *stamps]))}"


def _short(text: str) -> str:
    """For file names only: the entry itself holds the whole text."""
    encoded = text.encode(errors="backslashreplace")
    return f"{zlib.crc32(encoded):08x}{zlib.adler32(encoded):08x}"
