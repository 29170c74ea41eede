"""How a function says that numba may compile it.

A *loop* is plain Python over numbers, flat arrays and named tuples of those. It allocates nothing,
raises nothing, and calls only other loops, `math` and `lanes`. Compiled, it checks no bounds, and
its whole numbers wrap at 64 bits. numba cannot type a `:=` in a condition.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# Any flat buffer of that type: an array, a memoryview or bytes.
Bytes = Annotated[Any, "B"]
Indexes = Annotated[Any, "I"]
Wholes = Annotated[Any, "q"]  # "Q" arrays serve too
Singles = Annotated[Any, "f"]
Doubles = Annotated[Any, "d"]


class Group:
    """Modules whose loops are compiled and kept together, and again when any of them changes."""

    def __init__(self, name: str, modules: tuple[str, ...]) -> None:
        self.name, self.modules = name, modules


# Every module with loops, but for those of the click models, which have a group of their own.
MODULES = (
    "digits",
    "ranking",
    "data.moves",
    "data.sparse",
    "reading.epochs",
    "reading.repeats",
    "reading.compiled.cells",
    "reading.compiled.hashing",
    "reading.compiled.sorting",
    "kernels.formulas",
    "kernels.compiled.heap",
    "kernels.compiled.layout",
    "kernels.compiled.planes",
    "kernels.compiled.search",
    "kernels.compiled.sums",
    "kernels.followers",
    "kernels.blending.loops",
    "models.auto.likelihood",
    "cli.lines",
)
FAST = Group("fast", MODULES)
LOOPS: dict[Callable[..., Any], bool] = {}  # each with whether it is an entry


def loop(function: F) -> F:
    LOOPS[function] = False
    return function


def entry(function: F) -> F:
    """A loop that Python calls, through `choice`. It returns a whole number or nothing."""
    LOOPS[function] = True
    return function


@loop
def signed(index: int) -> int:
    """An element of `Indexes` as an ordinary int: numba adds signed to unsigned as floats."""
    return index + 0


@loop
def natural(index: int) -> int:
    """Tells the compiler that an index is not negative, which saves a test at each use."""
    return index & (2**62 - 1)


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"
