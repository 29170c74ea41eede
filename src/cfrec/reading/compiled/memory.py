"""Using memory again, as fresh pages are slow."""

from cfrec.data.memory import reserved as reserved


def with_room(values: memoryview, used: int, count: int, is_dense: bool = True) -> memoryview:
    """At least `count` long, with the first `used` values kept."""
    if count <= len(values):
        return values
    larger = reserved(values.format, 2 * count, is_dense)
    larger[:used] = values[:used]
    return larger


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, unless it is less than twice the largest block
    freed so far. This block is never touched.
    """
    bytes(2 << 20)
