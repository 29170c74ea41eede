"""The amount of a pair that has several rows: their sum, or the largest."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from operator import add

from cfrec.data.arrays import MAX_MAGNITUDE
from cfrec.errors import DataError, named

# `sum` rounds in another way since Python 3.12. This adds in the order of the rows.
COMBINE: dict[str, Callable[[Iterable[float]], float]] = {"sum": partial(reduce, add), "max": max}


def combined(
    rule: str, amounts: Sequence[float], parts: Iterable[tuple[int, Iterable[float]]]
) -> "array[float]":
    """With some positions worked out from their rows; as singles if that is exact."""
    doubles, combine = array("d", amounts), COMBINE[rule]
    for position, own in parts:
        doubles[position] = amount = combine(own)
        if abs(amount) > MAX_MAGNITUDE:
            raise DataError(
                f"The rows of one user and item add up to {amount:g}, past the limit of "
                f"{MAX_MAGNITUDE:g}. Use smaller units, or {named('repeats', 'max')}."
            )
    singles = array("f", doubles)
    return singles if array("d", singles) == doubles else doubles
