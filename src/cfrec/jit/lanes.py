"""Eight numbers that loops work on at once.

Compiled, they are singles in one vector register, and each operation rounds as IEEE 754 says, so
the result does not depend on the processor. A plain number counts for all eight.
"""

from array import array
from collections.abc import Callable, Iterable
from itertools import repeat
from operator import add, mul, sub

from cfrec.jit.loops import Singles

LANES = 8
ROOT_BITS = 0x5F37642F


def _each(operation: Callable[[float, float], float]) -> "Callable[[Lanes, Lanes | float], Lanes]":
    return lambda a, b: Lanes(map(operation, a.all, b.all if isinstance(b, Lanes) else repeat(b)))


class Lanes:
    def __init__(self, numbers: Iterable[float]) -> None:
        self.all = tuple(numbers)

    __add__, __sub__, __mul__ = _each(add), _each(sub), _each(mul)


def spread(number: float) -> Lanes:
    return Lanes([number] * LANES)


def load(values: Singles, at: int) -> Lanes:
    return Lanes(values[at : at + LANES])


def store(values: Singles, at: int, lanes: Lanes) -> None:
    for place, number in enumerate(lanes.all, at):
        values[place] = number


def inverse_root(lanes: Lanes) -> Lanes:
    """1 / sqrt(x) to within 3.5%, by halving the exponent. A true root is several times slower."""
    bits = array("I", array("f", lanes.all).tobytes())
    return Lanes(array("f", array("I", (ROOT_BITS - each // 2 for each in bits)).tobytes()))


def total(lanes: Lanes) -> float:
    return sum(lanes.all)
