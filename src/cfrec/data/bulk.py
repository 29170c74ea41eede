"""Work on whole arrays, as machine code where that pays."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, compress, pairwise
from typing import Any

from cfrec.data import moves
from cfrec.data.arrays import Rows, extend_mapped, like, stretches, unsound, view, zeros
from cfrec.jit.choice import compiled, compiles

_SECONDS = 20e-9  # that the interpreter takes for an element


def mapped(table: Sequence[int], keys: Sequence[int]) -> "array[int]":
    """`table[key]` for each key."""
    if compiles(len(keys) * _SECONDS):
        return take(array("I", table), keys, zeros("I", len(keys)))
    extend_mapped(values := array("I"), table, keys)
    return values


def distinct(keys: Sequence[int], width: int) -> set[int]:
    if compiles(len(keys) * _SECONDS):
        return set(compress(range(width), tallied(keys, width)))
    return set(keys)


def flagged(values: Any, flags: bytes) -> "array[Any]":
    if not compiles(len(flags) * _SECONDS):
        return like(values, compress(values, flags))
    if len(values) != len(flags):
        raise unsound()
    source, count = view(values), 0
    kept = zeros(source.format, int.from_bytes(flags).bit_count())
    for part in stretches(len(flags)):
        count = compiled(moves.keep_flagged)(
            _words(source[part]), kept.itemsize // 4, memoryview(flags)[part], _words(kept), count
        )
    return kept


def flagged_rows(rows: Rows, flags: bytes) -> Rows:
    if compiles(len(flags) * _SECONDS):
        offsets = zeros("Q", len(rows.offsets))
        _checked(moves.count_flagged, rows.offsets, flags, offsets)
    else:
        lengths = (flags.count(1, start, end) for start, end in pairwise(rows.offsets))
        offsets = array("Q", accumulate(lengths, initial=0))
    return Rows(offsets, flagged(rows.values, flags))


def at_least(values: Sequence[float], least: float) -> bytes:
    """A flag for each value."""
    if not compiles(len(values) * 2 * _SECONDS):
        return bytes(map(least.__le__, values))
    flags = bytearray(len(values))
    compiled(moves.flag_at_least)(*by_precision(values), least, flags)
    return bytes(flags)


def by_precision(values: Sequence[float]) -> tuple[Sequence[float], Sequence[float]]:
    """As singles and as doubles, of which one is empty: an entry takes only one type of each."""
    by_type = {"f": zeros("f", 0), "d": zeros("d", 0), view(values).format: values}
    return by_type["f"], by_type["d"]


# The rest is for use once `compiles` has said yes.


def take(table: "array[Any]", keys: Sequence[int], taken: "array[Any]") -> "array[Any]":
    for own_keys, own in _in_step(keys, taken):
        _checked(moves.take, _words(table), table.itemsize // 4, own_keys, _words(own))
    return taken


def placed(values: "array[Any]", places: Sequence[int], count: int) -> "array[Any]":
    """Of the values that have one place, the last gets it."""
    target = zeros(values.typecode, count)
    for own_places, own in _in_step(places, values):
        _checked(moves.put, _words(target), target.itemsize // 4, own_places, _words(own))
    return target


def tallied(keys: Sequence[int], width: int) -> "array[int]":
    tally(counts := zeros("Q", width), keys)
    return counts


def tally(counts: "array[int]", keys: Sequence[int]) -> None:
    for part in stretches(len(keys)):
        _checked(moves.tally, counts, view(keys)[part], zeros("I", 0))


def _in_step(keys: Sequence[int], values: Sequence[Any]) -> Iterator[tuple[memoryview, memoryview]]:
    assert len(keys) == len(values)
    return ((view(keys)[part], view(values)[part]) for part in stretches(len(keys)))


def _words(values: Any) -> memoryview:
    return memoryview(values).cast("B").cast("I")


def _checked(entry: Callable[..., int], *arguments: Any) -> None:
    if compiled(entry)(*arguments) < 0:
        raise unsound()
