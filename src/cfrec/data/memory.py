"""Arrays straight from the system: only the pages that are written to take memory."""

import mmap
from contextlib import suppress
from struct import calcsize
from typing import Any

_HUGE_PAGE = 1 << 21


def reserved(code: Any, count: int, is_dense: bool = True) -> memoryview:
    """Zeros. Huge pages make look-ups all over a big array several times faster."""
    size = count * calcsize(code)
    try:
        memory = mmap.mmap(-1, size or 1, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise MemoryError from error
    if is_dense and size >= _HUGE_PAGE:
        with suppress(KeyError, OSError):
            memory.madvise(vars(mmap)["MADV_HUGEPAGE"])
    return memoryview(memory)[:size].cast(code)
