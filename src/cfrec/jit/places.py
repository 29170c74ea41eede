"""Where machine code is kept, and under which name."""

import os
import re
import zlib
from contextlib import suppress
from functools import cache

from cfrec.jit.loops import Group
from cfrec.machine import cache_folder

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
BESIDE_THE_SOURCE = os.path.join(PACKAGE, "jit", "__pycache__")


def writable_folder() -> str | None:
    for folder, mode in ((BESIDE_THE_SOURCE, 0o755), (cache_folder(), 0o700)):
        with suppress(OSError):
            os.makedirs(folder, mode, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


def path_in(folder: str, group: Group, machine: str) -> str:
    name = f"{group.name}-{source_stamp(group)}-{zlib.crc32(machine.encode()):08x}.engine"
    return os.path.join(folder, name)


def engines_in(folder: str) -> dict[str, os.stat_result]:
    """Those of any group, any source and any machine."""
    found = {}
    with suppress(OSError), os.scandir(folder) as listing:
        for entry in listing:
            if re.fullmatch(r"[a-z]+-[0-9a-f]{16}-[0-9a-f]{8}\.engine", entry.name):
                found[entry.path] = entry.stat(follow_symlinks=False)
    return found


@cache
def source_stamp(group: Group) -> str:
    source = b""
    for module in (
        "jit.build",
        "jit.loops",
        "jit.objects",
        "jit.lanes",
        "jit.vectors",
        *group.modules,
    ):
        with open(os.path.join(PACKAGE, *module.split(".")) + ".py", "rb") as file:
            source += file.read()
    return f"{zlib.crc32(source):08x}{zlib.adler32(source):08x}"
