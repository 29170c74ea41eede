"""Who may open a file that cfrec writes."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cfrec import progress


class Access(NamedTuple):
    """Whom an input lets in. Without arguments, nobody is known to be let in."""

    mode: int = 0
    owner: int | None = None
    group: int | None = None

    @classmethod
    def of(cls, path: str) -> "Access":
        """A pipe does not say where its data came from, nor a mode what an ACL allows."""
        with suppress(OSError):
            status = os.stat(0 if path == "-" else path)
            if stat.S_ISREG(status.st_mode) and not _has_acl(path):
                return cls(status.st_mode, status.st_uid, status.st_gid)
        return cls()

    def widest_mode(self, group: int) -> int:
        """For a file of `group`. Its owner can always write it, so that it can be made again."""
        if group == self.group:
            return 0o700 | self.mode & 0o077
        everybody = self.mode & self.mode >> 3 & 0o007
        return 0o700 | everybody << 3 | everybody


def settle(draft: str, target: str, old: os.stat_result | None, limits: Sequence[Access]) -> None:
    """Give a draft the permissions of the file that it replaces, as far as `limits` allow."""
    if old and hasattr(os, "chown"):
        # Anyone may keep a group of theirs; root, the owner too, if the inputs are open to them.
        may_own = all(old.st_uid == limit.owner or limit.mode & 0o004 for limit in limits)
        for owner in (-1, old.st_uid if may_own else -1):
            with suppress(OSError):
                os.chown(draft, owner, old.st_gid)
    wanted = stat.S_IMODE(old.st_mode) if old else 0o666 & ~_umask()
    mode = _within(limits, wanted, os.stat(draft).st_gid)
    os.chmod(draft, mode)
    if old and wanted & ~mode & 0o044 and os.name == "posix":
        progress.warn(f"{target} now has mode {mode:o}, not {wanted:o}: its data is that private.")


def narrow(descriptor: int, limits: Sequence[Access]) -> None:
    """The same limits for a file that the shell has opened."""
    status = os.fstat(descriptor)
    if limits and stat.S_ISREG(status.st_mode) and os.name == "posix":
        mode = _within(limits, stat.S_IMODE(status.st_mode), status.st_gid)
        if mode != stat.S_IMODE(status.st_mode):
            os.chmod(descriptor, mode)


def _within(limits: Sequence[Access], mode: int, group: int) -> int:
    for limit in limits:
        mode &= limit.widest_mode(group)
    return mode


def _has_acl(path: str) -> bool:
    try:
        return "system.posix_acl_access" in os.listxattr(0 if path == "-" else path)
    except (AttributeError, OSError):  # not Linux, or a file system without ACLs
        return False


def _umask() -> int:
    os.umask(current := os.umask(0o077))
    return current
