"""An array in fewer bytes: a byte that is the same in every element is stored once."""

from array import array
from struct import Struct
from typing import Any

_HEAD = Struct("<cQ")  # the type and the length


def narrowed(values: "array[Any]") -> bytes:
    """Each byte of the type in turn: 0 and its one value, or 1 and a value for each element."""
    whole, parts = values.tobytes(), [_HEAD.pack(values.typecode.encode(), len(values))]
    for place in range(values.itemsize if values else 0):
        plane = whole[place :: values.itemsize]
        parts += (b"\0", plane[:1]) if plane == plane[:1] * len(plane) else (b"\1", plane)
    return b"".join(parts)


def widened(stored: Any) -> "array[Any]":
    content = memoryview(stored[:])
    code, count = _HEAD.unpack_from(content)
    values = array(code.decode())
    whole, at = bytearray(count * values.itemsize), _HEAD.size
    for place in range(values.itemsize if count else 0):
        size = count if content[at] else 1
        whole[place :: values.itemsize] = bytes(content[at + 1 : at + 1 + size]) * (count // size)
        at += 1 + size
    values.frombytes(whole)
    return values
