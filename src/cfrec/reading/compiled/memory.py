"""Arrays straight from the system: only the pages that are written to take memory."""

import mmap
from contextlib import suppress
from struct import calcsize
from typing import Any

_HUGE_PAGE = 1 << 21


def reserved(code: Any, count: int, is_dense: bool = True) -> memoryview:
    """Zeros. Huge pages make look-ups all over a big array several times faster."""
    size = count * calcsize(code)
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if is_dense and size >= _HUGE_PAGE:
        with suppress(KeyError, OSError):
            memory.madvise(vars(mmap)["MADV_HUGEPAGE"])
    return memoryview(memory).cast(code)


def with_room(values: memoryview, used: int, count: int, is_dense: bool = True) -> memoryview:
    """At least `count` long, with the first `used` values kept."""
    if count <= len(values):
        return values
    larger = reserved(values.format, 2 * count, is_dense)
    larger[:used] = values[:used]
    return larger
