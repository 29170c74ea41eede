"""What this machine offers: cores, and a place for a cache."""

import os
import sys
import threading

may_fork_unasked = False  # as the command line does, but a library must not


def may_work_aside() -> bool:
    """Forking is safe on Linux without threads."""
    is_safe = sys.platform == "linux" and threading.active_count() == 1
    return may_fork_unasked and is_safe and usable_cores() > 1


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    try:  # a container may be allowed less time than the cores it sees
        with open("/sys/fs/cgroup/cpu.max") as file:
            quota, period = map(int, file.read().split())
        cores = min(cores, -(-quota // period))
    except (OSError, ValueError):
        pass
    return cores


def cache_folder() -> str:
    if chosen := os.environ.get("CFREC_CACHE_DIR"):
        return chosen
    if sys.platform == "win32":
        return os.path.join(
            os.environ.get("LOCALAPPDATA", os.path.expanduser("~")), "cfrec", "Cache"
        )
    if sys.platform == "darwin":
        return os.path.expanduser("~/Library/Caches/cfrec")
    base = os.environ.get("XDG_CACHE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "cfrec")


def is_ours(status: os.stat_result) -> bool:
    """In a shared folder, another user's file could say anything."""
    return not hasattr(os, "getuid") or status.st_uid == os.getuid()
