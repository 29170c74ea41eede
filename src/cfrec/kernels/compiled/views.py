"""Matrices in the form that loops take."""

from typing import Any

from cfrec.data.arrays import require_sound, unsound, view, zeros
from cfrec.kernels.compiled.sums import Sparse
from cfrec.kernels.jobs import Flat


def checked(flat: Flat, width: int, longest: int = 0) -> Sparse:
    require_sound(flat.starts, flat.ends, flat.indexes, width, longest)
    if flat.values is not None and len(flat.values) != len(flat.indexes):
        raise unsound()
    return as_sparse(flat)


def as_sparse(flat: Flat) -> Sparse:
    values: dict[str, Any] = {"f": zeros("f", 0), "d": zeros("d", 0)}
    if flat.values is not None:
        values[view(flat.values).format] = view(flat.values)
    return Sparse(flat.starts, flat.ends, flat.indexes, values["f"], values["d"])
