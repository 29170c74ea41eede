"""Array types and checks shared by the solvers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def require_finite(*arrays: Floats | Ints) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise FloatingPointError("training produced numbers that are not finite")


@contextmanager
def strict_arithmetic() -> Iterator[None]:
    """Report every numerical breakdown as FloatingPointError, not as a warning or a NaN."""
    try:
        with np.errstate(all="raise", under="ignore"):
            yield
    except np.linalg.LinAlgError as error:
        raise FloatingPointError(f"training broke down: {error}") from error


def run_starts(keys: Ints) -> Ints:
    """Where each run of equal keys begins."""
    return np.flatnonzero(np.diff(keys, prepend=-1))
